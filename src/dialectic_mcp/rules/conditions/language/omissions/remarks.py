"""Remarks: whole phrases and sentences that only introduce a bound or sign off after it.

`mark` is the punctuation that ends a part, and `following` is the part after it.
"""

from dialectic_mcp.rules.conditions.language.omissions.harmless import is_harmless
from dialectic_mcp.rules.conditions.language.omissions.small_talk import asks_for_more, is_small_talk
from dialectic_mcp.rules.conditions.language.tokens import BOUND_PARTS, DENIALS, Sense, Tag, Token, text_of
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class

_ASSENT = word_class("assent")
_COURTESIES = word_class("courtesies")
_AROUND_COURTESY = word_class("around_a_courtesy")
_FINITE_VERBS = word_class("finite_verbs")
_FUNCTION_WORDS = word_class("function_words")
_MODALS = word_class("modals")
_SPEAKERS = word_class("speakers")
_TERM_NAMES = word_class("term_names")
_BEFORE_PAST_VERB = word_class("before_a_past_verb")
_PAST_ENDINGS = tuple(word_class("past_endings"))
_NOT_PAST = word_class("not_past")
_SUBJECT_OPENERS = word_class("determiners") | _SPEAKERS | {"my", "your", "it", "there"}
_FUTURE = frozenset({"will", "must", "shall"})


def is_opening(part: list[Token], mark: str, following: list[Token]) -> bool:
    """Whether a part before a bound is small talk that promises nothing of its own."""
    words = {token.text for token in part}
    if not _is_all_small_talk(part) or words <= {"out", "off"}:
        return False
    # In "a summary, and risk under 0.5" the summary is promised too.
    if following and following[0].text in ("and", "plus") and words & _TERM_NAMES:
        return False
    promises = mark != ":" and bool(words & _FUTURE) and not words & _ASSENT
    return not promises


def is_closing(part: list[Token]) -> bool:
    """Whether a part is a courtesy or a comment on the term.

    Small talk alone is not enough, since after a bound even that can qualify it, as "on request" does.
    """
    core = [token for token in part if token.text not in _AROUND_COURTESY]
    if core and all(token.text in _COURTESIES or token.value is Sense.LEAD_IN for token in core):
        return part[0].text != "then"
    text = text_of(part)
    if pattern("asks_opinion").fullmatch(text):
        return True
    if not _is_all_small_talk(part) or _FUTURE.intersection(text.split()):
        return False
    return bool(pattern("comment").match(text))


def is_preamble(part: list[Token], mark: str, following: list[Token]) -> bool:
    """Whether a part is a harmless statement that gives the reason for the bound, looks back, or assents."""
    if len(part) < 2 or any(token.tag in BOUND_PARTS for token in part):
        return False
    words = [token.text for token in part]
    after_comma = following[0].text if following and mark == "," else ""
    if after_comma in ("so", "therefore", "hence"):
        fits = _is_statement(words) and not pattern("obligation").search(text_of(part))
    elif _MODALS.intersection(words):
        fits = False
    elif mark in (".", ";") and {"was", "were"}.intersection(words[1:]):
        points_ahead = {"that", "which", "these", "follows"}.intersection(words[1:])
        fits = _is_statement(words) and not points_ahead
    else:
        is_finished = mark in (".", ";", "!", "—", "-", "and") or after_comma == "and"
        fits = _is_personal(part, is_finished)
    return fits and is_harmless(part)


def looks_back(tokens: list[Token]) -> bool:
    """Whether the speaker tells of something done, as in "I found the cause" and "I have misread the log"."""
    subject, *rest = text_of(tokens[:4]).split()
    verb = next((word for word in rest if word not in _BEFORE_PAST_VERB), "")
    return subject in _SPEAKERS and verb.endswith(_PAST_ENDINGS) and verb not in _NOT_PAST


def _is_all_small_talk(part: list[Token]) -> bool:
    return bool(part) and all(map(is_small_talk, part)) and not asks_for_more(part)


def _is_statement(words: list[str]) -> bool:
    """Whether the words open with a subject, and not as an order does."""
    if words[0] in _SUBJECT_OPENERS:
        return True
    return words[0] not in _FUNCTION_WORDS and words[1] in _FINITE_VERBS


def _is_personal(part: list[Token], is_finished: bool) -> bool:
    """Whether a part says what the speakers did or grant.

    What they did has to be a finished sentence, or the bound may be its object: "I declined: ...".
    """
    words = [token.text for token in part]
    if words[0] not in ("i", "we", "you", "that") or "to" in words or "nothing" in words:
        return False
    if any(token.value in DENIALS or token.tag is Tag.COUNT for token in part):
        return False
    if not is_finished:
        return words[1] in ("accept", "agree", "hear", "understand")
    return looks_back(part) or not _ASSENT.isdisjoint(words[1:3])
