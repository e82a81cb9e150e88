"""Sorting the words that say what a verb acts on, from the most particular to the least."""

import re
from enum import Enum, auto
from functools import lru_cache

from dialectic_mcp.rules.conditions.language.vocabulary import word_class
from dialectic_mcp.rules.conditions.language.vocabulary.stems import stem

# "retry_count", "config.yaml", "src/app/", "v2"
_IDENTIFIER = re.compile(r"_|\w\w\.[a-z]|/\w*+[/.]|[a-z][0-9]")
_ACTIONS = word_class("actions")
_COMPARING = word_class("comparing_words")
_FUNCTION_WORDS = word_class("function_words")
_IDEALS = word_class("ideals")
_NOTIONS = word_class("notions")
_PRAISE = word_class("praise")
_THINGS = word_class("things")
_WATCHING = word_class("watching_verbs")
_IDEAS = _IDEALS | _NOTIONS
_EMPTY_VERBS = word_class("attitudes") | word_class("light_verbs")
_EMPTY_WORDS = _FUNCTION_WORDS | _PRAISE | _IDEAS | {"%", "x", ","}


class Sort(Enum):
    """What a word does to make an object particular."""

    IDENTIFIER = auto()  # a file, a name from code, or a figure that measures something
    THING = auto()  # "migration"
    UNLISTED = auto()  # any other word that could be a noun
    NOTION = auto()  # "approach"
    IDEAL = auto()  # "rigour"
    PRAISE = auto()  # "better"
    EMPTY = auto()  # "the"


def sorts_of(words: list[str], verb: str, names: set[str]) -> list[Sort]:
    """Sort each word of a verb's object. `names` are the words that the text set as code."""
    sorts = []
    for place, word in enumerate(words):
        if word in names:
            sort = Sort.IDENTIFIER
        elif word.lstrip("-.")[:1].isdigit():
            sort = Sort.IDENTIFIER if _is_measure(words, place, verb) else Sort.EMPTY
        else:
            sort = _listed_sort(word)
        if sort is Sort.PRAISE and verb in _ACTIONS and _picks_out_thing(words, place):
            sort = Sort.EMPTY
        sorts.append(sort)
    return sorts


def head_of(words: list[str], sorts: list[Sort]) -> Sort | None:
    """Give the sort of the last noun in the first noun phrase, which is what the verb acts on."""
    head = None
    for word, sort in zip(words, sorts, strict=True):
        if head and word in _FUNCTION_WORDS:
            break
        if sort not in (Sort.EMPTY, Sort.PRAISE):
            head = sort
    return head


@lru_cache(maxsize=4096)
def _listed_sort(word: str) -> Sort:
    """Sort a word by itself, whatever stands around it."""
    if _IDENTIFIER.search(word):
        return Sort.IDENTIFIER
    is_comparative = word.endswith("er") and (word[:-1] in _PRAISE or word[:-2] in _PRAISE)
    if word in _PRAISE or is_comparative:
        return Sort.PRAISE
    base = stem(word)
    if base in _THINGS:
        return Sort.THING
    if base in _IDEALS or word.endswith(("ness", "ism", "ship")):
        return Sort.IDEAL
    if base in _NOTIONS or word.endswith(("ity", "ance", "ence")):
        return Sort.NOTION
    if len(word) <= 2 or not word[0].isalpha() or word.endswith("ly"):
        return Sort.EMPTY
    if word in _FUNCTION_WORDS or base in _EMPTY_VERBS:
        return Sort.EMPTY
    return Sort.UNLISTED


def _picks_out_thing(words: list[str], place: int) -> bool:
    """Whether a word of praise only says which sort of thing is meant, as in "a clean build"."""
    if not place or words[place - 1] not in ("a", "an", "the") or words[place].endswith("er"):
        return False
    return not _THINGS.isdisjoint(words[place + 1 : place + 3])


def _is_measure(words: list[str], place: int, verb: str) -> bool:
    """Whether a figure measures something other than zeal or the passing of time."""
    ahead = words[place + 1 : place + 4]
    unit = ahead[0] if ahead else ""
    if _is_figure_of_speech(words, place, unit) or "checkin" in ahead[:2]:
        return False
    # "10 times better", "100% effort"
    if unit in ("%", "times") and any(word in _PRAISE or word in ("as", "effort") for word in ahead):
        return False
    if unit == "minutes":
        is_window = place > 0 and words[place - 1] in ("next", "for", "within")
        return verb in _WATCHING or not is_window
    if verb in _ACTIONS:
        return True
    if unit.isalpha() and unit not in _FUNCTION_WORDS:
        return stem(unit) not in _IDEAS
    return _IDEAS.isdisjoint([unit, *words[max(place - 2, 0) : place]])


def _is_figure_of_speech(words: list[str], place: int, unit: str) -> bool:
    """Whether a figure is compared with nothing and counts nothing, as in "this one" and "give it 110%"."""
    if _COMPARING.intersection(words[max(place - 2, 0) : place]):
        return False
    if words[place] != "1" and unit not in ("%", "times", "x"):
        return False
    near = words[max(place - 3, 0) : place + 4]
    return all(word[0].isdigit() or stem(word) in _EMPTY_WORDS for word in near)
