"""Labels: short names before a colon or a dash, such as "Failure budget:"."""

from itertools import pairwise

from dialectic_mcp.rules.conditions.language.omissions.harmless import is_harmless
from dialectic_mcp.rules.conditions.language.omissions.small_talk import asks_for_more, is_small_talk
from dialectic_mcp.rules.conditions.language.tokens import SUBJECTS, Sense, Tag, Token
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class
from dialectic_mcp.rules.conditions.language.vocabulary.stems import stem

_LONGEST = 9
_DETERMINERS = word_class("determiners")
_DISTANCING = word_class("distancing_words")
_FUNCTION_WORDS = word_class("function_words")
_STATISTICS = word_class("statistics")
_TERM_NAMES = word_class("term_names")
_THINGS = word_class("things")
_JUDGING_ENDINGS = tuple(word_class("judging_endings"))
_LABEL_NOUNS = _TERM_NAMES | word_class("topics") | word_class("ideals")
_REMEDIES = word_class("topics") | {"budget", "control", "guard"}


def is_label(part: list[Token], following: list[Token], surely_tracked: bool) -> bool:
    """Whether a part names a term or its topic, with no owner, time or doubt.

    Where the quantity is surely the server's, any plain word may qualify the name.
    """
    if not 0 < len(part) <= _LONGEST:
        return False
    if any(token.text in _DISTANCING for token in part) or asks_for_more(part):
        return False
    if all(token.tag is Tag.UNKNOWN and token.text in _FUNCTION_WORDS for token in part):
        return False
    # "Failure condition: confidence above 0.9" says what to avoid. "Risk control: ..." names a topic.
    if _names_other_quantity(part, following) and part[-1].text not in _REMEDIES:
        return False
    may_be_qualified = surely_tracked and _is_label_noun(_head(part)) and part[0].text not in _DETERMINERS
    return all(
        is_small_talk(token)
        or _is_label_noun(token)
        or token.tag in SUBJECTS
        or _is_numbering(part, place)
        or (may_be_qualified and _is_plain_qualifier(token))
        for place, token in enumerate(part)
    )


def kept_of_label(label: list[Token], following: list[Token]) -> list[Token]:
    """Give what the bound needs of its label. In "risk cap for this task: 0.6" that is "risk cap"."""
    if _has_subject(following) or not _has_subject(label):
        return []
    if any(token.tag is Tag.UNKNOWN and not is_small_talk(token) for token in label):
        return label
    return [token for token in label if token.tag in SUBJECTS or token.tag is Tag.MODIFIER]


def _has_subject(tokens: list[Token]) -> bool:
    return any(token.tag in SUBJECTS for token in tokens)


def _names_other_quantity(label: list[Token], following: list[Token]) -> bool:
    """Whether the label and what follows both name quantities, and share none."""
    named = {token.value.strip("|") for token in label if token.tag in (Tag.METRIC, Tag.COUNT)}
    bounded = {token.value.strip("|") for token in following if token.tag in SUBJECTS}
    return bool(named and bounded) and named.isdisjoint(bounded)


def _head(label: list[Token]) -> Token:
    """Find a label's main noun: the word before "of", or else the last."""
    for token, after in pairwise(label):
        if after.text == "of":
            return token
    return label[-1]


def _is_label_noun(token: Token) -> bool:
    """Whether a token names a term, a topic or a quality."""
    if token.text in _LABEL_NOUNS or token.value in (Sense.CAP, Sense.FLOOR):
        return True
    return token.text.endswith(("ity", "ness"))


def _is_numbering(label: list[Token], place: int) -> bool:
    """Whether a figure only numbers the terms, as in "two things" and "rule 3"."""
    if not label[place].text.isdigit():
        return False
    if place:
        before = label[place - 1]
        # "Step 2" would put the term off until after step 1.
        if before.text == "step" or not is_small_talk(before):
            return False
    near = label[max(place - 1, 0) : place + 3]
    return any(token.text in _TERM_NAMES or token.value is Sense.LEAD_IN for token in near)


def _is_plain_qualifier(token: Token) -> bool:
    """Whether an unknown word gives a term no other owner, no time and no standing such as "provisional"."""
    text = token.text
    if token.tag is not Tag.UNKNOWN or not text.replace("-", "").isalpha():
        return False
    if text in _FUNCTION_WORDS or text in _STATISTICS or stem(text) in _THINGS:
        return False
    if pattern("time_word").search(text) or text.endswith(_JUDGING_ENDINGS) or text.startswith(("un", "non")):
        return False
    return is_harmless([token])
