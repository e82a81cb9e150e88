"""Leaving out asides and reasons, but only those that cannot change what is promised."""

from dialectic_mcp.rules.conditions.language.omissions.harmless import is_harmless, opens_reason
from dialectic_mcp.rules.conditions.language.refusals import Unreadable
from dialectic_mcp.rules.conditions.language.tokens import (
    BANDS,
    MOVES,
    PUNCTUATION,
    Sense,
    Tag,
    Token,
    text_of,
)
from dialectic_mcp.rules.conditions.language.vocabulary import pattern

_HIDDEN_TERM = "An aside or reason seems to hold an exception, a condition or a further promise."

_CLOSING_BRACKET = {"(": ")", "[": "]"}
# The tags that a bound can end with, before its window.
_BOUND_ENDS = BANDS | {
    Tag.NUMBER, Tag.POSTFIX, Tag.PASS, Tag.TESTS, Tag.COUNT, Tag.EVERY, Tag.SIGN, Tag.DURATION, Tag.GAP,
    Tag.BAN,
}  # fmt: skip
_UNDERTAKING = MOVES | {Sense.KEEP, Sense.NOT}


def without_asides(tokens: list[Token]) -> list[Token]:
    """Leave out the asides, whether in brackets or in the running text."""
    return _without_running_asides(_without_brackets(tokens))


def _without_brackets(tokens: list[Token]) -> list[Token]:
    """Leave out each pair of brackets, and with it what it holds if that is an aside."""
    kept: list[Token] = []
    opened_at = None
    for token in tokens:
        if opened_at is None or token.text != _CLOSING_BRACKET[kept[opened_at].text]:
            if opened_at is None and token.text in _CLOSING_BRACKET:
                opened_at = len(kept)
            kept.append(token)
            continue
        inside = kept[opened_at + 1 :]
        del kept[opened_at:]
        opened_at = None
        if _is_aside(inside):
            continue
        if any(inner.tag is Tag.JOINER for inner in inside):
            raise Unreadable(_HIDDEN_TERM)
        kept += inside
    return kept


def _without_running_asides(tokens: list[Token]) -> list[Token]:
    """Leave out each aside that runs to the next punctuation mark, from another or from the end of a bound."""
    kept: list[Token] = []
    after_bound = after_window = False
    place = 0
    while place < len(tokens):
        if end := _end_of_aside(tokens, place, kept, after_bound, after_window):
            place = end
            continue
        token = tokens[place]
        after_bound = after_bound or token.tag in _BOUND_ENDS
        after_window = after_window or token.tag is Tag.WINDOW
        kept.append(token)
        place += 1
    return kept


def _end_of_aside(
    tokens: list[Token], start: int, kept: list[Token], after_bound: bool, after_window: bool
) -> int | None:
    """Find the end of the aside that starts here, if one does. Refuse a reason that cannot be left out."""
    first = tokens[start]
    set_off = _is_set_off(first, kept)
    if not set_off and not (after_bound and _may_end_bound(kept[-1])):
        return None
    if first.tag is Tag.JOINER and first.text != "with":
        return None
    opening = tokens[start : start + 4]
    is_reason = opens_reason(opening)
    if not is_reason and not set_off:
        return None
    if is_reason and after_bound and not after_window and _needs_window(opening, kept):
        raise Unreadable(_HIDDEN_TERM)
    end = _next_punctuation(tokens, start)
    if _is_aside(tokens[start:end]) and not _sets_topic(tokens[start:end], tokens[end : end + 8]):
        return end
    if is_reason and (after_bound or first.tag is Tag.UNKNOWN):
        raise Unreadable(_HIDDEN_TERM)
    return None


def _is_set_off(token: Token, kept: list[Token]) -> bool:
    """Whether a token opens the text or follows punctuation. An "and" will do before "thanks" and "sorry"."""
    if not kept or kept[-1].value in PUNCTUATION:
        return True
    return token.text in ("thanks", "sorry") and kept[-1].text == "and"


def _may_end_bound(token: Token) -> bool:
    """Whether a clause could be complete after this token."""
    if token.tag in _BOUND_ENDS or token.tag is Tag.WINDOW:
        return True
    return token.text in ("again", "throughout", "at all times")


def _next_punctuation(tokens: list[Token], start: int) -> int:
    """Find the place of the first punctuation mark after `start`, or else the end of the text."""
    for place in range(start + 1, len(tokens)):
        if tokens[place].value in PUNCTUATION:
            return place
    return len(tokens)


def _needs_window(reason: list[Token], kept: list[Token]) -> bool:
    """Whether what looks like a reason is one only after a window.

    With none, "confidence above 0.9 to proceed" is a gate, and "by retraining it" is about something else.
    """
    if reason[0].text != "to":
        return reason[0].text == "by"
    undertakes = any(token.value in _UNDERTAKING for token in kept[-8:])
    return not undertakes and not pattern("to_show").match(text_of(reason))


def _sets_topic(aside: list[Token], following: list[Token]) -> bool:
    """Whether an aside names what a later "it" is, as in "entropy is 1.4 now, so get it below 0.9"."""
    tags = [token.tag for token in aside if token.tag is not Tag.MODIFIER]
    return tags == [Tag.METRIC, Tag.ORIGIN] and any(token.value is Sense.IT for token in following)


def _is_aside(tokens: list[Token]) -> bool:
    """Whether the tokens are a harmless reason or observation."""
    return (opens_reason(tokens) or _is_observation(tokens)) and is_harmless(tokens)


def _is_observation(tokens: list[Token]) -> bool:
    """Whether the tokens say how things were or are, in words that the grammar could not take for a clause."""
    if not any(token.tag in (Tag.UNKNOWN, Tag.ORIGIN) or token.text == "it" for token in tokens):
        return False
    return bool(pattern("observation").match(text_of(tokens)))
