"""Whether words can be left out without changing what is promised."""

from dialectic_mcp.rules.conditions.language.tokens import (
    BANDS,
    COMPARISONS,
    Preposition,
    Sense,
    Tag,
    Token,
    text_of,
)
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class

_ACTIONS = word_class("actions")
_FUNCTION_WORDS = word_class("function_words")
_REPORTING = word_class("reporting_words")


def opens_reason(tokens: list[Token]) -> bool:
    """Whether the tokens open as a reason ("because"), a purpose ("to prove") or a means ("by fixing") does."""
    if len(tokens) > 1 and tokens[0].text == "to" and tokens[1].tag is Tag.UNKNOWN:
        verb = tokens[1].text
        if verb.isalpha() and verb not in _ACTIONS and verb not in _FUNCTION_WORDS:
            return True
    text = text_of(tokens[:4])
    return bool(pattern("reason").match(text) or pattern("means").match(text))


def is_harmless(tokens: list[Token]) -> bool:
    """Whether the tokens hold no exception, condition, denial or further promise."""
    text = " " + text_of(tokens)
    if pattern("hedge").search(text) or pattern("narrowing").search(text) or pattern("retreat").search(text):
        return False
    in_the_past = bool(pattern("past_tense").search(text))
    # The word that opens a reason, as in "after reading the log", sets no circumstance for the bound.
    start = 1 if opens_reason(tokens) else 0
    if not in_the_past and pattern("circumstance").search(text, start):
        return False
    if pattern("denial").search(text) and not text.startswith((" so ", " to ", " in order ")):
        return False
    return not any(_starts_promise(tokens, place, in_the_past) for place in range(len(tokens)))


def _starts_promise(tokens: list[Token], place: int, in_the_past: bool) -> bool:
    """Whether a bound, a window or a further action starts here."""
    token = tokens[place]
    is_last = place == len(tokens) - 1
    following = token if is_last else tokens[place + 1]
    if token.tag in BANDS or (token.tag in COMPARISONS and following.tag in (Tag.NUMBER, Tag.DURATION)):
        # "Entropy was above 1.2" reports a value.
        return not any(earlier.text in _REPORTING for earlier in tokens[max(place - 2, 0) : place])
    if token.tag is Tag.WINDOW:
        looks_ahead = token.value is Preposition.WITHIN or "next" in token.text
        return not in_the_past or looks_ahead or (is_last and "checkin" in token.text)
    if token.tag is Tag.JOINER or token.text in ("then", "also"):
        return (
            following.text in _ACTIONS
            or following.value is Sense.KEEP
            or following.tag in (Tag.TESTS, Tag.NO)
        )
    if token.tag in (Tag.NO, Tag.NUMBER):
        return following.tag is Tag.COUNT and not in_the_past
    return token.tag in (Tag.EVERY, Tag.POSTFIX, Tag.BAN)
