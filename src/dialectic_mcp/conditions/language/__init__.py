"""Reading one condition's text. Pure and deterministic; docs/language.md is the reference.

The steps: `spelling` evens out how it was typed, `lexer` looks it up in the `vocabulary`, `asides` drops
what does not bind, `syntax` applies the grammar, `limits` and `windows` give the meaning. A text that is
not read is tried again without its `framing` and with unknown `verbs`. Failing that it goes to `tracked`,
and then to `concreteness`.
"""

from dialectic_mcp.conditions.language.asides import without_asides
from dialectic_mcp.conditions.language.claims import Claim
from dialectic_mcp.conditions.language.concreteness import is_concrete
from dialectic_mcp.conditions.language.framing import unframed
from dialectic_mcp.conditions.language.lexer import Unreadable, Word, words_of
from dialectic_mcp.conditions.language.limits import claim_of, is_alarm
from dialectic_mcp.conditions.language.spelling import spell
from dialectic_mcp.conditions.language.syntax import phrases_of
from dialectic_mcp.conditions.language.tracked import bounds_tracked, mentions
from dialectic_mcp.conditions.language.verbs import with_guessed_verbs
from dialectic_mcp.conditions.language.windows import clauses_of
from dialectic_mcp.conditions.reading import Clause, Parsed

_REMEDY = (
    "Write each bound plainly, such as 'S < 0.8 within 5 check-ins', and anything else as its own condition."
)
_VAGUE = "Nobody could check this yet. Give a number to stay above or below, or an action and the thing it is done to."


def parse(text: str) -> Parsed:
    """What a text says. Any text gets an answer."""
    line = spell(text)
    words = words_of(line)
    try:
        return Parsed("measured", _read(words))
    except Unreadable as reason:
        if bounds_tracked(words):
            detail = f"This bounds a tracked quantity, but could not be read in full. {reason} {_REMEDY}"
            return Parsed("vague", problem="unreadable", detail=detail, mentions=mentions(words))
    if is_concrete(text, line):
        return Parsed("attested")
    return Parsed("vague", problem="vague", detail=_VAGUE, mentions=mentions(words))


def _read(words: list[Word]) -> tuple[Clause, ...]:
    try:
        return _clauses(words)
    except Unreadable:
        bare = unframed(with_guessed_verbs(words))
        if bare == words:
            raise
        clauses = _clauses(bare)
        if is_alarm(clauses):
            raise
        return clauses


def _clauses(words: list[Word]) -> tuple[Clause, ...]:
    claims: list[Claim] = []
    for phrase in phrases_of(without_asides(words)):
        claims.append(claim_of(phrase, claims[-1] if claims else None))
    return clauses_of(claims)
