"""The model's answer: its schema, reading it, and the moves that it stands for."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo

from dialectic_mcp.reviewers import quoting
from dialectic_mcp.reviewers.calls import ModelFailure
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import praise, text
from dialectic_mcp.rules.review.model import Severity
from dialectic_mcp.rules.review.moves import Antithesis, Ending, RaisedDefect, Synthesis
from dialectic_mcp.service.reviews.model_turns import ModelTurn, ReviewerMove

Verdict = Literal["agree", "disagree", "block", "escalate"]


def _object(**properties: Any) -> dict[str, Any]:
    """Build the schema of an object.

    Strict structured output wants every property required, and no others.
    """
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_TEXT = {"type": "string"}
# Models write in this order, so the verdict comes after its reasons.
SCHEMA = _object(
    analysis=_TEXT,
    concerns={"type": "array", "items": _object(text=_TEXT, claim=_TEXT)},
    defects={
        "type": "array",
        "items": _object(
            path=_TEXT, quote=_TEXT, text=_TEXT, severity={"type": "string", "enum": list(get_args(Severity))}
        ),
    },
    addresses={"type": "array", "items": _TEXT},
    conditions={"type": "array", "items": _TEXT},
    reasoning=_TEXT,
    verdict={"type": "string", "enum": list(get_args(Verdict))},
)
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_FIELDS = "|".join(SCHEMA["properties"])
_START = re.compile(rf'(?:```(?:json)?\s*)?\{{\s*"(?:{_FIELDS})"', re.IGNORECASE)


def _clean(words: str, info: ValidationInfo) -> str:
    assert info.context, "an answer is read with read_answer"
    return str(info.context["hide"](words)).strip()


def _lowered(value: object) -> str:
    return str(value).strip().lower()


Words = Annotated[str, AfterValidator(_clean)]


class AnsweredConcern(BaseModel):
    """One objection of the model, and the id of the claim that it contradicts."""

    model_config = ConfigDict(extra="forbid")
    text: Words
    claim: Words = ""


class AnsweredDefect(BaseModel):
    """A fault that the model finds in changes or a document."""

    model_config = ConfigDict(extra="forbid")
    path: Words | None = None
    quote: Words
    text: Words
    severity: Annotated[Severity, BeforeValidator(_lowered)] = "major"


class ModelAnswer(BaseModel):
    """What the model answers, in the shape of `SCHEMA`."""

    # An unknown key may be the conditions under another name, and the verdict may rest on them.
    model_config = ConfigDict(extra="forbid")
    analysis: Words
    concerns: tuple[AnsweredConcern, ...] = ()
    defects: tuple[AnsweredDefect, ...] = ()
    addresses: tuple[Words, ...] = ()
    conditions: tuple[Words, ...] = ()
    reasoning: Words
    verdict: Annotated[Verdict, BeforeValidator(_lowered)]


def read_answer(said: str, hide: Callable[[str], str]) -> ModelAnswer:
    """Parse one JSON value, bare or in one code fence. Every text in it passes through `hide`."""
    said = said.strip()
    fenced = _FENCE.fullmatch(said)
    value = fenced[1] if fenced else said
    try:
        answer = ModelAnswer.model_validate_json(value, context={"hide": hide})
    except ValidationError as error:
        raise _failure(error, said) from None
    json.loads(value, object_pairs_hook=_require_each_key_once)
    return answer


def without_narration(said: str) -> str:
    """Drop what a model with tools says on the way to its answer.

    All from the first start of an answer is kept. So one that it only quotes, before its own or with words after
    it, does not parse.
    """
    start = _START.search(said)
    return said[start.start() :] if start else said


def _failure(error: ValidationError, said: str) -> ModelFailure:
    first = error.errors()[0]
    if first["type"] != "json_invalid":
        where = ".".join(map(str, first["loc"]))
        return ModelFailure("unparsable", "The answer does not fit the schema.", f"{where}: {first['msg']}")
    if said and "EOF while parsing" in first["msg"]:
        return ModelFailure("truncated", "The answer breaks off before its end.", said)
    return ModelFailure("unparsable", "The answer is not one JSON value.", said)


def _require_each_key_once(pairs: list[tuple[str, Any]]) -> None:
    """Fail on an object that has a key twice.

    Of two verdicts, a JSON reader would keep the last without a word.
    """
    if len(dict(pairs)) < len(pairs):
        raise ModelFailure("unparsable", "The answer gives a field twice.")


def moves_of(answer: ModelAnswer, turn: ModelTurn, *, repaired: bool = False) -> list[ReviewerMove]:
    """Turn an answer into the moves that it stands for.

    The first answer is the antithesis and a position at once, which saves a call and a race.
    """
    concerns = [each for each in answer.concerns if each.text]
    defects = tuple(
        RaisedDefect(each.text, _as_in_work(each.quote, turn), each.severity, each.path or None)
        for each in answer.defects
    )
    if turn.session.subject is None:
        # Only work can have defects. Elsewhere they are plain concerns.
        concerns += [AnsweredConcern.model_construct(text=each.text, claim="") for each in defects]
        defects = ()
    known = [each.id for each in turn.session.concerns]
    if turn.first:
        claims = _known([each.claim for each in concerns], "claim", [each.id for each in turn.session.claims])
        texts = tuple(each.text for each in concerns)
        antithesis = Antithesis(
            answer.analysis or answer.reasoning, texts, claims, defects=defects, keep_unquoted=repaired
        )
        # A first answer can close only what was carried over from the last review of the work.
        closed = _known(answer.addresses, "concern", known) if turn.session.subject else ()
        reasoning = answer.reasoning or answer.analysis
        if turn.work and not praise.gives_reason(reasoning, ""):
            # The analysis has what was checked, so a curt verdict is not worth a second run.
            reasoning = f"{reasoning} {answer.analysis}"
        return [antithesis, _position(answer, turn, reasoning, closed)]
    # Only an antithesis raises concerns, so later ones are told as reasoning.
    parts = dict.fromkeys([answer.analysis, *(each.text for each in concerns), answer.reasoning])
    position = _position(
        answer, turn, "\n".join(filter(None, parts)), _known(answer.addresses, "concern", known)
    )
    if isinstance(position, Ending):
        return [position]
    return [replace(position, defects=defects, keep_unquoted=repaired)]


def _position(
    answer: ModelAnswer, turn: ModelTurn, reasoning: str, answered: tuple[str, ...]
) -> Synthesis | Ending:
    """Turn the model's verdict into a synthesis or an ending."""
    if answer.verdict in ("block", "escalate"):
        return Ending(answer.verdict, reasoning)
    agrees, conditions = answer.verdict == "agree", tuple(filter(None, answer.conditions))
    terms_id = turn.session.terms_id if agrees and not conditions else None
    return Synthesis(reasoning, agrees, conditions, terms_id, answered)


def _as_in_work(quote: str, turn: ModelTurn) -> str:
    """Take the prompt's margin and escapes off a quote, unless the work itself has them."""
    texts = turn.work.texts.values() if turn.work else ()
    if any(quote in each.new or quote in each.old for each in texts):
        return quote
    return quoting.unescaped(quote.removeprefix("| "))


def _known(given: Sequence[str], noun: str, known: Sequence[str]) -> tuple[str, ...]:
    """Normalise the ids that the model gave, or drop them all if one is wrong.

    Wrong ids are not worth a second call: without any, claims are inferred and concerns stay open.
    """
    try:
        return tuple(text.read_ids(given, noun, known, noun))
    except Refusal:
        return ()
