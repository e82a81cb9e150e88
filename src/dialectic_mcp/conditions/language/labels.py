"""A short name before a colon or a dash, such as "Failure budget:"."""

import re
from itertools import pairwise

from dialectic_mcp.conditions.language.asides import is_harmless
from dialectic_mcp.conditions.language.lexer import SUBJECTS, Word
from dialectic_mcp.conditions.language.lexicon import DETERMINERS, GRAMMAR, IDEALS, STATISTICS, THINGS, stem
from dialectic_mcp.conditions.language.talk import DISTANCING, NOUNS, TOPICS, has_strings, is_talk

_LONGEST = 9
# The endings of words that judge a term ("provisional", "scrapped") or say whose it is.
_NOT_TOPICS = ("ed", "al", "ive", "ary", "ble", "or", "mate", "ish", "ly")
_TIME = re.compile(r"day|night|time|hour|week|phase|stage|morning|evening|^(?:pre|post|mid)-")
_REMEDIES = TOPICS | {"budget", "control", "guard"}


def is_label(part: list[Word], following: list[Word], ours: bool) -> bool:
    """Whether it names a term or its topic, with no owner, time or doubt.

    Where the quantity is surely `ours`, any plain word may qualify the name.
    """
    if not 0 < len(part) <= _LONGEST or any(word.text in DISTANCING for word in part) or has_strings(part):
        return False
    if all(word.kind == "other" and word.text in GRAMMAR for word in part):
        return False
    named = {word.value.strip("|") for word in part if word.kind in ("METRIC", "COUNT")}
    bounded = {word.value.strip("|") for word in following if word.kind in SUBJECTS}
    # "Failure condition: confidence above 0.9" says what to avoid. "Risk control: ..." names a topic.
    if named and bounded and not named & bounded and part[-1].text not in _REMEDIES:
        return False
    head = next((word for word, after in pairwise(part) if after.text == "of"), part[-1])
    headed = ours and _is_name(head) and part[0].text not in DETERMINERS
    return all(
        is_talk(word)
        or _is_name(word)
        or word.kind in SUBJECTS
        or _is_numbering(part, place)
        or (headed and _is_plain(word))
        for place, word in enumerate(part)
    )


def left_of_label(label: list[Word], following: list[Word]) -> list[Word]:
    """In "risk cap for this task: 0.6" the label holds the quantity and the side."""
    if _has_subject(following) or not _has_subject(label):
        return []
    if any(word.kind == "other" and not is_talk(word) for word in label):
        return label
    return [word for word in label if word.kind in SUBJECTS or word.kind == "cue"]


def _has_subject(part: list[Word]) -> bool:
    return any(word.kind in SUBJECTS for word in part)


def _is_name(word: Word) -> bool:
    text = word.text
    listed = text in NOUNS or text in TOPICS or text in IDEALS or word.value in ("cap", "floor")
    return listed or text.endswith(("ity", "ness"))


def _is_numbering(part: list[Word], place: int) -> bool:
    """As in "two things" and "rule 3". "Step 2" would put the term off until after step 1."""
    before = part[max(place - 1, 0)]
    named = any(word.text in NOUNS or word.value == "lead" for word in part[max(place - 1, 0) : place + 3])
    return part[place].text.isdigit() and named and before.text != "step" and (not place or is_talk(before))


def _is_plain(word: Word) -> bool:
    text = word.text
    if word.kind != "other" or text in GRAMMAR or text in STATISTICS or not text.replace("-", "").isalpha():
        return False
    if stem(text) in THINGS or _TIME.search(text):
        return False
    return not text.endswith(_NOT_TOPICS) and not text.startswith(("un", "non")) and is_harmless([word])
