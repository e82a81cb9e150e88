"""Taking modifiers out of the sequence, so that the grammar need not list the places where they may stand."""

from dialectic_mcp.rules.conditions.language.refusals import BAD_SHAPE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import (
    LIGHT_PUNCTUATION,
    Joiner,
    Sense,
    Tag,
    Token,
    Value,
    full_stop,
)

_ATTACHED = frozenset({Tag.MODIFIER, Tag.ORIGIN})
_STRENGTH: dict[Value, int] = {joiner: strength for strength, joiner in enumerate(Joiner)}
_NEED_NO_CLAUSE = frozenset({Sense.LEAD_IN, Sense.TO, Sense.IT, Sense.APIECE})


def with_modifiers_attached(tokens: list[Token]) -> list[Token]:
    """Attach each modifier to the terminal after it or, at the end of a clause, to the one before it.

    Filler is dropped, and joiners in a row become one. The terminals other than joiners are copies, so later
    steps may change them.
    """
    terminals: list[Token] = []
    waiting: list[Token] = []
    # The added stop ends the last clause as any other is ended.
    for token in [*tokens, full_stop()]:
        if token.tag in _ATTACHED:
            if token.value is not Sense.FILLER:
                waiting.append(token)
        elif token.tag is not Tag.JOINER:
            terminals.append(Token(token.tag, token.value, token.text, tuple(waiting), about=token.about))
            waiting = []
        elif terminals and terminals[-1].tag is not Tag.JOINER:
            terminals[-1].after = tuple(waiting)
            waiting = []
            terminals.append(token)
        else:
            if not _carry_over(waiting, token, at_start=not terminals):
                _require_idle(waiting)
                waiting = []
            if terminals and _STRENGTH[token.value] > _STRENGTH[terminals[-1].value]:
                terminals[-1] = token
    if terminals and terminals[-1].value is Joiner.OR:
        raise Unreadable(BAD_SHAPE)
    return terminals[:-1]


def _carry_over(modifiers: list[Token], joiner: Token, at_start: bool) -> bool:
    """Whether modifiers with no clause of their own belong to the next, as in "Keep: entropy below 0.8"."""
    if joiner.value not in LIGHT_PUNCTUATION:
        return False
    # After a clause, "currently 1.4" speaks of that clause.
    return at_start or any(modifier.tag is not Tag.ORIGIN for modifier in modifiers)


def _require_idle(modifiers: list[Token]) -> None:
    """Refuse modifiers that belong to no clause, unless they say nothing about one, as in "Agreed."."""
    for modifier in modifiers:
        if modifier.tag is Tag.MODIFIER and modifier.value not in _NEED_NO_CLAUSE:
            raise Unreadable(BAD_SHAPE)
