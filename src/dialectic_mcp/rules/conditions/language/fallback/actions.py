"""Finding the verb of a clause in free English."""

from dialectic_mcp.rules.conditions.language.vocabulary import word_class
from dialectic_mcp.rules.conditions.language.vocabulary.stems import VERBS, stem

_ACTIONS = word_class("actions")
_AUXILIARIES = word_class("auxiliaries")
_DETERMINERS = word_class("determiners")
_PRAISE = word_class("praise")
# "Back" is the verb of "back up the database".
_PASSED_OVER = (word_class("function_words") - {"back"}) | word_class("openers")


def split_action(words: list[str]) -> tuple[str, list[str]]:
    """Give the stem of a clause's verb, or "" if it has none, and the words that say what it is done to."""
    start = 0
    while start < len(words) and _comes_before_verb(words, start):
        start += 1
    if start == len(words):
        return "", []
    first, rest = stem(words[start]), words[start + 1 :]
    # "Keep monitoring it" and "keep an eye on it" have no end. "Continue migrating it" is an action.
    if first in ("keep", "continue") and rest and (rest[0].endswith("ing") or rest[:2] == ["an", "eye"]):
        if first == "continue" and stem(rest[0]) in _ACTIONS:
            return stem(rest[0]), rest[1:]
        return "continue", rest[1:]
    if _is_delegated(words, start):
        return next((word for word in rest if word in _ACTIONS), ""), words[start:]
    if first in VERBS and not _is_subject(words, start):
        return first, rest
    return _split_statement(words, start)


def _comes_before_verb(words: list[str], place: int) -> bool:
    """Whether a word only leads up to the verb, as each does in "I will be sure to"."""
    word, ahead = words[place], words[place + 1 : place + 3]
    if word == "be":
        return ahead[:1] == ["sure"]
    # "Commit to fixing it" leads up to a verb, and "commit to the branch" does not.
    if word in ("commit", "plan", "remember", "try"):
        return ahead[:1] == ["to"] and _DETERMINERS.isdisjoint(ahead[1:])
    is_adverb = word.endswith("ly") and word not in VERBS
    return word in _PASSED_OVER or is_adverb or not word[0].isalnum()


def _is_delegated(words: list[str], start: int) -> bool:
    """Whether the action is somebody else's, as in "have somebody approve it"."""
    if start == 0:
        # A clause with nothing before its verb counts if its last word but one is "have".
        return words[-2:-1] == ["have"]
    return "have" in words[max(start - 2, 0) : start]


def _is_subject(words: list[str], place: int) -> bool:
    """Whether a word that could be a verb is a noun here, as in "the build" and "tests must"."""
    ahead = words[place + 1 : place + 3]
    if place > 0 and words[place - 1] in _DETERMINERS:
        return True
    return "should" in ahead or not _AUXILIARIES.isdisjoint(ahead[:1])


def _split_statement(words: list[str], start: int) -> tuple[str, list[str]]:
    """Find the verb after an auxiliary, as in "the schema is documented" and "the hook must reject it"."""
    for place in range(start + 1, len(words)):
        if words[place - 1] not in _AUXILIARIES or words[place] in _PRAISE:
            continue
        verb = stem(words[place])
        if verb in VERBS and verb != "be":
            return verb, words[:place] + words[place + 1 :]
    return "", words
