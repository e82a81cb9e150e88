"""The quantities and limits that one clause states, with negation and direction worked in."""

import math
from decimal import Decimal

from dialectic_mcp.conditions.language.claims import (
    EXTREMES,
    LIMITS,
    MOVES,
    Bound,
    Claim,
    is_bare_count,
    up_to,
)
from dialectic_mcp.conditions.language.lexer import BANDS, Unreadable, Word
from dialectic_mcp.conditions.language.negation import NEGATION, is_negated
from dialectic_mcp.conditions.language.syntax import SHAPE, Phrase
from dialectic_mcp.conditions.reading import Clause

DIRECTION = "It does not say plainly on which side of a value the quantity must be."
CHANGE = "It gives a change or a permission, where a level to stay above or below is needed."
COUNT = "A count can only have an upper limit of its own, as a plain number."

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_BETTER = {"E": ">=", "I": ">=", "S": "<=", "risk": "<=", "|V|": "<=", "|E-I|": "<="}
_SIDES = {"fall": "<", "down": "<", "rise": ">", "up": ">"}


def claim_of(phrase: Phrase, previous: Claim | None) -> Claim:
    if not all(math.isfinite(number) for word in phrase.words for number in word.numbers):
        raise Unreadable("A number is too large to read.")
    claim = Claim(phrase, [cue.value for word in phrase.words for cue in word.before + word.after])
    claim.negated = is_negated(claim, previous)
    if claim.negated or claim.has("keep", "each") or _stops_short(phrase):
        claim.verb = "keep"
    elif claim.has("cap", "floor"):
        claim.verb = "cap"
    elif claim.has(*MOVES, "down") or (claim.has("up") and phrase.rule != "tally"):
        claim.verb = "move"
    if claim.has("abs") and phrase.rule not in ("level", "difference"):
        raise Unreadable(SHAPE)
    _RULES[phrase.rule](claim, previous)
    return claim


def is_alarm(clauses: tuple[Clause, ...]) -> bool:
    """Whether a metric is bounded only on its bad side, as a warning or a permission would put it."""
    sides = {(clause.quantity, clause.op[0]) for clause in clauses}
    return any(name in _BETTER and (name, _BETTER[name][0]) not in sides for name, _ in sides)


def _stops_short(phrase: Phrase) -> bool:
    """In "entropy goes no higher than 1.2" the verb tells of no move to make."""
    return any(
        word.text.startswith("no ") and word.before and word.before[-1].text.startswith(("go", "get"))
        for word in phrase.words[1:]
        if word.kind == "CMP"
    )


def _level(claim: Claim, previous: Claim | None) -> None:
    claim.subjects = _subjects(claim, previous)
    limit = claim.phrase.all(*LIMITS)[-1]
    if "time" in limit.text or limit.text == "once":
        raise Unreadable(SHAPE)
    if "%" in limit.text and {"S", "V", "|V|"}.intersection(claim.subjects):
        raise Unreadable("A percentage is ambiguous for a quantity that does not run from 0 to 1.")
    if (
        claim.has("abs")
        or limit.value in ("±", "zero")
        or (limit.kind == "AROUND" and limit.numbers[1] == 0 and claim.subjects == ["V"])
    ):
        if claim.subjects not in (["V"], ["|V|"], ["|E-I|"]):
            raise Unreadable(SHAPE)
        claim.subjects = [f"|{claim.subjects[0].strip('|')}|"]
    if limit.kind in BANDS:
        _band(claim, limit)
    elif limit.kind == "SIGN" and claim.subjects != ["V"]:
        raise Unreadable(DIRECTION)
    else:
        claim.bounds = [_bound(claim, limit)]


def _subjects(claim: Claim, previous: Claim | None) -> list[str]:
    phrase = claim.phrase
    metrics, joints = phrase.all("METRIC"), [joint.value for joint in phrase.all("JOINT")]
    if not metrics:
        if not previous or previous.phrase.rule != "level" or not phrase.all("CMP", "AMOUNT", "POST", *BANDS):
            raise Unreadable(SHAPE)
        return previous.subjects
    if joints and (
        joints[-1] not in ("and", "or") or "stop" in joints or ("or" in joints and not claim.negated)
    ):
        raise Unreadable(NEGATION if "or" in joints else SHAPE)
    # In "lower S and keep E above 0.5" the bound is not meant for both.
    if any(metric.after for metric in metrics[:-1]) or any(
        cue.value in ("keep", "not", "lead", *MOVES) for metric in metrics[1:] for cue in metric.before
    ):
        raise Unreadable(SHAPE)
    # After its value, a name may be a unit ("5 V") or a manner ("with 90% confidence").
    if (
        up_to(phrase, {"NUM"})
        and metrics[0] not in up_to(phrase, {"NUM"})
        and (phrase.joint == "with" or len(metrics[0].text) == 1)
    ):
        raise Unreadable(SHAPE)
    return [metric.value for metric in metrics]


def _band(claim: Claim, limit: Word) -> None:
    if claim.negated or claim.has("may", "only"):
        raise Unreadable(NEGATION)
    first, second = limit.numbers[0], limit.numbers[-1]
    if limit.kind == "NEAR" and limit.value != "zero":
        if sorted([*claim.subjects, *([] if limit.value == "both" else [limit.value])]) != ["E", "I"]:
            raise Unreadable(SHAPE)
        claim.subjects = ["|E-I|"]
    if limit.kind == "NEAR" or (limit.kind == "AROUND" and second == 0 and claim.subjects[0].startswith("|")):
        claim.bounds = [("<=", first)]
        return
    if limit.kind != "RANGE":
        centre, margin = (
            Decimal(repr(number))
            for number in ((first, second) if limit.kind == "MARGIN" else (second, first))
        )
        first, second = float(centre - margin), float(centre + margin)
    elif limit.text.count("%") == 1 and first > 1:
        first = float(Decimal(repr(first)) / 100)
    if not math.isfinite(first - second):
        raise Unreadable("A number is too large to read.")
    claim.bounds = [(">=", min(first, second)), ("<=", max(first, second))]


def _bound(claim: Claim, limit: Word) -> Bound:
    value = 0.0 if limit.kind == "SIGN" else limit.numbers[0]
    stated = claim.phrase.all("CMP", "AMOUNT", "POST", "SIGN")
    sides = {_SIDES[cue] for cue in claim.cues if cue in _SIDES}
    extremes = {EXTREMES[cue] for cue in claim.cues if cue in EXTREMES}
    if stated:
        op = _stated(claim, stated[0], sides)
    elif len(extremes) == 1 and not sides and not claim.has("only"):
        op = next(iter(extremes))
    else:
        op = _destination(claim, limit, sides)
    if any(side != op[0] for side in sides):
        raise Unreadable(DIRECTION)
    op = _OPPOSITE[op] if claim.negated else op
    if claim.has("only") or any(extreme[0] != op[0] for extreme in extremes):
        raise Unreadable(DIRECTION)
    if (
        claim.has("may", "ever")
        and not claim.negated
        and not (extremes and not stated)
        and not (stated and stated[0].kind == "AMOUNT" and op == "<=")
    ):
        raise Unreadable(CHANGE)
    return op, value


def _stated(claim: Claim, comparison: Word, sides: set[str]) -> str:
    better = {_BETTER.get(subject) for subject in claim.subjects}
    if (
        comparison.kind in ("AMOUNT", "POST")
        and claim.has("fall", "rise", "up", "down")
        and not _arrives(claim)
    ):
        raise Unreadable(CHANGE)
    if (
        comparison.kind == "AMOUNT"
        and not _arrives(claim)
        and any(
            cue.text.startswith(("improv", "mov", "drift", "recover"))
            for word in claim.phrase.words
            for cue in word.before
        )
    ):
        raise Unreadable(CHANGE)
    if comparison.value in _OPPOSITE:
        return comparison.value
    if comparison.value == "better" and better in ({"<="}, {">="}):
        return str(better.pop())
    if comparison.value == "worse":
        if not claim.negated or better not in ({"<="}, {">="}):
            raise Unreadable(DIRECTION)
        return _OPPOSITE[str(better.pop())]
    if comparison.value == "past" and len(sides) == 1:
        return next(iter(sides))
    # "Reach" and "past" point upward, which is plain only where up is the aim or, negated, the danger.
    if comparison.value != "better" and better == {"<=" if claim.negated else ">="}:
        return ">=" if comparison.value == "reach" else ">"
    raise Unreadable(DIRECTION)


def _arrives(claim: Claim) -> bool:
    """Whether "to" stands just before the limit, which makes it a level and not a step."""
    cues = [cue.value for cue in up_to(claim.phrase, LIMITS)[-1].before]
    return cues[-1:] == ["to"]


def _destination(claim: Claim, limit: Word, sides: set[str]) -> str:
    """The side meant by "down to 0.8" or "from 1.4 to 0.8"."""
    starts = [cue.numbers[0] for cue in limit.before if cue.kind == "FROM"]
    if starts and starts[0] != limit.numbers[0] and claim.verb == "move":
        sides = sides | {"<" if limit.numbers[0] < starts[0] else ">"}
    better = {_BETTER.get(subject, "") for subject in claim.subjects}
    if not sides and claim.verb == "move" and "" not in better:
        sides = {op[0] for op in better}
    if len(sides) != 1 or not _arrives(claim) or claim.has("keep"):
        raise Unreadable(DIRECTION)
    op = f"{next(iter(sides))}="
    if (
        not claim.has("fall", "rise")
        and not starts
        and {_BETTER.get(subject) for subject in claim.subjects} != {op}
    ):
        raise Unreadable(DIRECTION)
    return op


def _chain(claim: Claim, _: Claim | None) -> None:
    ops, numbers = [word.value for word in claim.phrase.all("CMP")], claim.phrase.all("NUM")
    claim.subjects = [claim.phrase.all("METRIC")[0].value]
    plain = not any(
        word.value or ("%" in word.text and claim.subjects[0] in ("S", "V", "|V|")) for word in numbers
    )
    if claim.negated or claim.has("may") or not plain or {op[0] for op in ops} not in ({"<"}, {">"}):
        raise Unreadable(DIRECTION)
    if claim.phrase.all("CMP")[0].text[0] not in "<>":
        raise Unreadable(DIRECTION)
    claim.bounds = [
        (op, word.numbers[0]) for op, word in zip([_MIRROR[ops[0]], *ops[1:]], numbers, strict=True)
    ]


def _difference(claim: Claim, previous: Claim | None) -> None:
    limit = claim.phrase.all(*LIMITS)[-1]
    if sorted(_subjects(claim, previous)) != ["E", "I"] or limit.kind != "NUM":
        raise Unreadable(SHAPE)
    claim.subjects = ["|E-I|"]
    claim.bounds = [_bound(claim, limit)]


def _tally(claim: Claim, previous: Claim | None) -> None:
    phrase = claim.phrase
    claim.subjects = [phrase.all("COUNT", "FREE")[0].value]
    if is_bare_count(phrase):
        listed = previous and previous.phrase.rule == "tally" and previous.bounds == [("<=", 0)]
        if not claim.negated and not (listed and phrase.joint != "stop" and not phrase.words[0].before):
            raise Unreadable(COUNT)
        claim.bounds = [("<=", 0.0)]
        return
    limit = phrase.all(*LIMITS)[-1]
    if (
        limit.kind not in ("NUM", "NO", "FREE")
        or limit.value == "±"
        or "%" in limit.text
        or claim.has("each")
    ):
        raise Unreadable(COUNT)
    if _is_other_than_a_count(phrase, limit):
        raise Unreadable(COUNT)
    value = limit.numbers[0] if limit.kind == "NUM" else 0.0
    op = _upper_limit(claim, default="<=" if value == 0 else "")
    if claim.has("fall", "rise") and phrase.all("AMOUNT") and not _arrives(claim):
        raise Unreadable(CHANGE)
    claim.bounds = [("<=", float(math.floor(value) if op == "<=" else math.ceil(value) - 1))]


def _is_other_than_a_count(phrase: Phrase, limit: Word) -> bool:
    """As in "no 2 consecutive check-ins fail" and "repeat at most 3 times"."""
    windows = phrase.all("WINDOW")
    if not windows:
        return phrase.words[0].text in ("repeat", "reject") and not phrase.all("CMP")
    return limit.kind == "NO" and phrase.words[1] is windows[0] and windows[0].text[0].isdigit()


def _upper_limit(claim: Claim, default: str) -> str:
    stated = [word.value for word in claim.phrase.all("CMP", "AMOUNT", "POST")]
    capped = claim.has("cap", "max", "only") or (_arrives(claim) and claim.has("up", "keep", "fall", "down"))
    op = {"reach": ">=", "past": ">"}.get(stated[0], stated[0]) if stated else "<=" if capped else default
    op = _OPPOSITE.get(op, "") if claim.negated else op
    if op not in ("<", "<=") or len(stated) > 1 or claim.has("floor", "min"):
        raise Unreadable(COUNT if claim.phrase.rule == "tally" else DIRECTION)
    return op


def _tests(claim: Claim, _: Claim | None) -> None:
    if claim.verb in ("keep", "cap") or claim.has("may", "only", "ever", "max", "min"):
        raise Unreadable("Tests can be promised to pass once by a deadline, not to keep passing or to fail.")
    claim.subjects, claim.bounds = ["tests"], [("<=", 0.0)]


def _cadence(claim: Claim, _: Claim | None) -> None:
    if not claim.phrase.all("EVERY"):
        # "Never let 15 minutes pass without a check-in" states the first gap that is too long.
        _upper_limit(
            claim,
            default=">="
            if claim.negated and "without" in claim.phrase.all("GAP", "CHECKIN")[0].text
            else "<=",
        )
    elif claim.negated or claim.has("may", "only", "cap", "max", "up"):
        raise Unreadable(DIRECTION)
    claim.subjects = ["cadence"]
    claim.bounds = [("<=", claim.phrase.all("EVERY", "SPAN")[0].numbers[-1])]


_RULES = {
    "level": _level,
    "chain": _chain,
    "difference": _difference,
    "tally": _tally,
    "tests": _tests,
    "cadence": _cadence,
}
