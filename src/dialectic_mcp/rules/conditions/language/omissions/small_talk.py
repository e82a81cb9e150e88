"""Small talk: the words with which people offer, ask for and name a term. They do not change its promise."""

from dialectic_mcp.rules.conditions.language.tokens import Sense, Token, text_of
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class

_SMALL_TALK = word_class("term_names") | word_class("offering_words") | word_class("linking_words")
_IDLE_SENSES = frozenset({Sense.FILLER, Sense.LEAD_IN, Sense.TO, Sense.IT, Sense.SO})
_ACTIONS = word_class("actions")
_BEFORE_ORDER = word_class("before_an_order")
_OBJECT_OPENERS = word_class("determiners") | {"it", "my", "your"}


def is_small_talk(token: Token) -> bool:
    return token.text in _SMALL_TALK or token.value in _IDLE_SENSES


def has_reservation(tokens: list[Token]) -> bool:
    """Whether small talk waits for somebody's consent, or limits the promise to a while."""
    return bool(pattern("reservation").search(text_of(tokens)))


def asks_for_more(tokens: list[Token]) -> bool:
    """Whether small talk has a reservation, or uses one of its words as an order, as in "review the plan"."""
    if has_reservation(tokens):
        return True
    # An order may stand at the start, as it may after "and".
    texts = ["and", *(token.text for token in tokens)]
    return any(
        before in _BEFORE_ORDER and verb in _ACTIONS and after in _OBJECT_OPENERS
        for before, verb, after in zip(texts, texts[1:], texts[2:], strict=False)
    )
