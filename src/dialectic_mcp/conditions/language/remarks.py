"""Whole phrases and sentences that only introduce a bound or sign off after it."""

import re

from dialectic_mcp.conditions.language.asides import is_harmless
from dialectic_mcp.conditions.language.claims import LIMITS
from dialectic_mcp.conditions.language.lexer import Word, text_of
from dialectic_mcp.conditions.language.lexicon import DETERMINERS, GRAMMAR
from dialectic_mcp.conditions.language.talk import (
    COURTESIES,
    MODALS,
    NOUNS,
    SPEAKERS,
    has_strings,
    is_talk,
)

_ASSENT = frozenset({
    "accept", "acknowledge", "agree", "appreciate", "fair", "hear", "know", "realise", "realize", "right", "see",
    "seems", "sense", "sounds", "understand", "works",
})  # fmt: skip
_FUTURE = frozenset({"will", "must", "shall"})
_OBLIGATION = re.compile(r" (?:will|must|shall|(?:is|are|has|have|needs?) to) ")
_SUITS = r"(?:works|helps|is (?:ok|okay|enough|acceptable))"
_ASKS_OPINION = re.compile(
    rf"(?:(?:let me know|tell me) (?:(?:if|whether) (?:that|this) {_SUITS}|what you think)"
    rf"|(?:i )?hope (?:that|this) {_SUITS})(?: for you)? |if you please "
)
_COMMENT = re.compile(
    r"(?:and |so )?(?:(?:that|this|it) (?:is|seems|sounds|works|should|would)|you have my|sounds?|works?|happy"
    r"|(?:i|we) (?:am|are|think|believe|reckon|promise|swear|agree|commit|accept|appreciate|stand"
    r"|can (?:do|live|commit|agree|manage))"
    r"|(?:does|would|how does|how is) (?:that|this)|what do you|(?:those|these) are|as (?:\S+ )?\w+ed(?= $)"
    r"|(?:is|are) (?:that|this|we|you) (?:ok|okay|fair|acceptable|good|a deal|enough)) (?!.*\bfirst )"
)


def is_opening(part: list[Word], mark: str, following: list[Word]) -> bool:
    """Whether it is only talk. In "a summary, and risk under 0.5" it is something else that is promised."""
    texts = {word.text for word in part}
    listed = bool(following) and following[0].text in ("and", "plus") and bool(texts & NOUNS)
    promises = mark != ":" and bool(texts & _FUTURE) and not texts & _ASSENT
    return _is_all_talk(part) and not texts <= {"out", "off"} and not listed and not promises


def is_closing(part: list[Word]) -> bool:
    """After a bound even plain words can qualify it ("on request"), so only a courtesy or a comment goes."""
    polite = [word for word in part if word.text not in ("and", "i", "you", "very", "much")]
    if polite and all(word.text in COURTESIES or word.value == "lead" for word in polite):
        return part[0].text != "then"
    text = text_of(part)
    if _ASKS_OPINION.fullmatch(text):
        return True
    return _is_all_talk(part) and not _FUTURE.intersection(text.split()) and bool(_COMMENT.match(text))


def is_preamble(part: list[Word], mark: str, following: list[Word]) -> bool:
    """Whether it is a statement that gives the reason for the bound, looks back, or assents."""
    if len(part) < 2 or any(word.kind in LIMITS for word in part):
        return False
    texts = [word.text for word in part]
    joint = following[0].text if following and mark == "," else ""
    if joint in ("so", "therefore", "hence"):
        fits = _is_statement(texts) and not _OBLIGATION.search(text_of(part))
    elif MODALS.intersection(texts):
        fits = False
    elif mark in (".", ";") and {"was", "were"}.intersection(texts[1:]):
        fits = _is_statement(texts) and not {"that", "which", "these", "follows"}.intersection(texts[1:])
    else:
        fits = _is_personal(part, ends=mark in (".", ";", "!", "—", "-", "and") or joint == "and")
    return fits and is_harmless(part)


def looks_back(words: list[Word]) -> bool:
    """As in "I found the cause" and "I have misread the log"."""
    subject, *rest = text_of(words[:4]).split()
    verb = next((text for text in rest if text not in ("have", "now", "just", "already", "finally")), "")
    past = verb.endswith(("ed", "en", "read", "ound", "ade")) and verb not in (
        "need",
        "open",
        "proceed",
        "read",
    )
    return subject in SPEAKERS and past


def _is_all_talk(part: list[Word]) -> bool:
    return bool(part) and all(map(is_talk, part)) and not has_strings(part)


def _is_statement(texts: list[str]) -> bool:
    """Whether the words open with a subject, and not as an order does."""
    if texts[0] in DETERMINERS or texts[0] in SPEAKERS or texts[0] in ("my", "your", "it", "there"):
        return True
    return texts[0] not in GRAMMAR and texts[1] in ("is", "are", "was", "were", "has", "have")


def _is_personal(part: list[Word], ends: bool) -> bool:
    """What the speakers did or grant. It has to end, or the bound may be what was done: "I declined: ..."."""
    texts = [word.text for word in part]
    doubts = (
        "to" in texts
        or "nothing" in texts
        or any(word.value in ("not", "block") or word.kind == "COUNT" for word in part)
    )
    if doubts or texts[0] not in ("i", "we", "you", "that"):
        return False
    if not ends:
        return texts[1] in ("accept", "agree", "hear", "understand")
    return looks_back(part) or not _ASSENT.isdisjoint(texts[1:3])
