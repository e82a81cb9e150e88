"""Passing over an unknown word where its place shows it to be a verb, and the rest settles the meaning."""

from dialectic_mcp.rules.conditions.language.tokens import Preposition, Sense, Tag, Token
from dialectic_mcp.rules.conditions.language.vocabulary import word_class

_BEFORE_VERB = word_class("before_a_verb")
_NEVER_GUESSED = (
    word_class("actions")
    | word_class("attitudes")
    | word_class("function_words")
    | word_class("praise")
    | word_class("statistics")
    | word_class("distancing_words")
    | word_class("term_names")
    | word_class("misleading_verbs")
) - word_class("steering_verbs")
_DIRECTIONS = ("back", "up", "down")


def with_guessed_verbs(tokens: list[Token]) -> list[Token]:
    """Turn unknown verbs into filler, if no window needs a verb to give it its meaning."""
    windows = [token for token in tokens if token.tag is Tag.WINDOW]
    if not windows or not all(map(_needs_no_verb, windows)):
        return tokens
    guessed = list(tokens)
    for place, token in enumerate(tokens):
        if _may_be_verb(token) and _is_place_of_verb(tokens, place):
            guessed[place] = Token(Tag.MODIFIER, Sense.FILLER, token.text)
    return guessed


def _needs_no_verb(window: Token) -> bool:
    """Whether a window says by itself that the bound is the server's, and whether it is held or reached."""
    return window.value in (Preposition.FOR, Preposition.WITHIN) and "checkin" in window.text


def _may_be_verb(token: Token) -> bool:
    """Whether a token is an unknown word with no ending, of which nothing else is known."""
    if token.tag is not Tag.UNKNOWN or not token.text.isalpha() or token.text in _NEVER_GUESSED:
        return False
    return not token.text.endswith(("ly", "ed", "ing", "s"))


def _is_place_of_verb(tokens: list[Token], place: int) -> bool:
    """Whether a word stands as in "entropy must not stray above" or "I will wrestle entropy down to"."""
    ahead = tokens[place + 1 : place + 4]
    after_auxiliary = place > 0 and tokens[place - 1].text in _BEFORE_VERB
    next_tags = [token.tag for token in ahead if token.text not in (*_DIRECTIONS, "to")]
    if after_auxiliary and next_tags[:1] == [Tag.COMPARISON]:
        return True
    if len(ahead) < 3:
        return False
    has_determiner = ahead[0].text in ("my", "your", "the")
    if not after_auxiliary and not (has_determiner and place == 0):
        return False
    metric, direction = ahead[1:] if has_determiner else ahead[:2]
    return metric.tag is Tag.METRIC and direction.text in _DIRECTIONS
