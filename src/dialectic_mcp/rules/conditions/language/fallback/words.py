"""Sorting the words of a clause in free English, by what each does to make it checkable."""

from enum import Enum, auto
from functools import lru_cache

from dialectic_mcp.rules.conditions.language.vocabulary import word_class
from dialectic_mcp.rules.conditions.language.vocabulary.stems import NOUNS, VERBS, stem
from dialectic_mcp.rules.regexes import regex

# "retry_count", "config.yaml", "src/app/", "v2"
_IDENTIFIER = regex(r"_|\w\w\.[a-z]|/\w*+[/.]|[a-z][0-9]")
_ACTIONS = word_class("actions") | word_class("everyday_actions")
_ATTITUDES = word_class("attitudes") | word_class("everyday_attitudes")
_THINGS = word_class("things") | word_class("everyday_things")
_IDEALS = word_class("ideals") | word_class("everyday_ideals")
_PRAISE = word_class("praise") | word_class("everyday_praise")
_NOTIONS = word_class("notions")
_PEOPLE = word_class("people")
_OCCASIONS = word_class("occasions")
_AUXILIARIES = word_class("auxiliaries")
_FUNCTION_WORDS = word_class("function_words")
_BEFORE_NOUNS = word_class("determiners") | {"my", "our", "your", "of"}
# "Back" is the verb of "back up the database".
_BEFORE_VERBS = (_FUNCTION_WORDS - {"back"}) | word_class("openers")
_NOUNS = NOUNS | _THINGS | _IDEALS | _PEOPLE
EVERY_VERB = VERBS | _ACTIONS | _ATTITUDES


class Sort(Enum):
    """What a word does in its clause."""

    ACTION = auto()  # the verb, if somebody could witness it: "signs"
    ATTITUDE = auto()  # the verb, if nobody could: "appreciate"
    IDENTIFIER = auto()  # a file, or a name from code
    FIGURE = auto()  # "30 days"
    THING = auto()  # "invoice"
    PERSON = auto()  # "client"
    UNLISTED = auto()  # any other word that could be a noun
    OCCASION = auto()  # "before", "Friday"
    NOTION = auto()  # "approach"
    IDEAL = auto()  # "rigour"
    PRAISE = auto()  # "better"
    QUALITY = auto()  # praise that may only say which thing is meant: "a clean needle"
    EMPTY = auto()  # "the"


def sorts_of(words: list[str], names: set[str]) -> list[Sort]:
    """Sort each word of a clause. `names` are the words that the text set as code."""
    sorts = [Sort.IDENTIFIER if word in names else _listed_sort(word) for word in words]
    if (verb := _place_of_verb(words)) is not None and sorts[verb] is not Sort.IDENTIFIER:
        sorts[verb] = _sort_of_verb(words[verb])
    return [_in_context(words, sorts, place) for place in range(len(words))]


def _stem(word: str) -> str:
    return stem(word, EVERY_VERB, _NOUNS)


def _place_of_verb(words: list[str]) -> int | None:
    """Find the verb of an order ("sign it"), or else of a statement ("the client signs", "it is signed")."""
    has_subject = False
    for place, (before, word, after) in enumerate(zip(["", *words], words, [*words[1:], ""], strict=False)):
        if _leads_up(word, after):
            continue
        is_listed = _stem(word) in EVERY_VERB
        if before in _BEFORE_NOUNS or after in _AUXILIARIES:
            is_verb = False
        elif has_subject:
            is_finite = word.endswith(("s", "ed")) or before.endswith("s") or before in _BEFORE_VERBS
            is_verb = is_listed and is_finite and word not in _PRAISE
        else:
            is_verb = is_listed or after in _BEFORE_NOUNS - {"of", "that"}
        if is_verb:
            return place
        has_subject = True
    return None


def _leads_up(word: str, following: str) -> bool:
    """Whether a word only leads up to the verb, as each does in "I really agree to keep monitoring"."""
    if word == "agree":
        return following == "to"
    if word == "keep":
        return following.endswith("ing")
    return word in _BEFORE_VERBS or (word.endswith("ly") and word not in EVERY_VERB)


def _sort_of_verb(word: str) -> Sort:
    """Sort a verb. The vague ones are few and listed, so one that is in no list is an action: "defrost"."""
    base = _stem(word)
    if base in _ACTIONS or base not in EVERY_VERB:
        return Sort.ACTION
    return Sort.ATTITUDE if base in _ATTITUDES else Sort.EMPTY


@lru_cache(maxsize=4096)
def _listed_sort(word: str) -> Sort:
    """Sort a word by itself, whatever stands around it."""
    base = _stem(word)
    if word.lstrip("-.")[:1].isdigit():
        return Sort.FIGURE
    if _IDENTIFIER.search(word):
        return Sort.IDENTIFIER
    is_comparative = word.endswith("er") and (word[:-1] in _PRAISE or word[:-2] in _PRAISE)
    if word in _PRAISE or is_comparative:
        return Sort.PRAISE
    for listed, sort in ((_OCCASIONS, Sort.OCCASION), (_PEOPLE, Sort.PERSON), (_THINGS, Sort.THING)):
        if base in listed or word in listed:
            return sort
    if base in _IDEALS or word.endswith(("ness", "ism", "ship")):
        return Sort.IDEAL
    if base in _NOTIONS or word.endswith(("ity", "ance", "ence", "ly")):
        return Sort.NOTION
    is_small = len(word) <= 2 or not word[0].isalpha() or word in _FUNCTION_WORDS
    if is_small or (base in EVERY_VERB and base not in _ACTIONS):
        return Sort.EMPTY
    return Sort.UNLISTED


def _in_context(words: list[str], sorts: list[Sort], place: int) -> Sort:
    """Correct the sort of a word by its neighbours."""
    sort, before = sorts[place], words[place - 1] if place else ""
    qualifies_noun = sorts[place + 1 : place + 2] in ([Sort.THING], [Sort.IDEAL])
    if sort is Sort.FIGURE and not _is_measure(words, place):
        return Sort.EMPTY
    if sort in (Sort.IDEAL, Sort.NOTION) and qualifies_noun:  # "a stress test"
        return Sort.UNLISTED
    if sort is Sort.PRAISE and before in ("a", "an", "the", "any") and place + 1 < len(words):
        return Sort.QUALITY
    if sort is Sort.NOTION and before in ("my", "our"):  # "my assumptions"
        return Sort.IDEAL
    return sort


def _is_measure(words: list[str], place: int) -> bool:
    """Whether a figure measures something, unlike those in "this one", "give 110%" and "for 5 check-ins"."""
    ahead = words[place + 1 : place + 3]
    if len(words) == 1 or "checkin" in ahead or words[place - 1] in ("next", "each"):
        return False
    if words[place] != "1" and ahead[:1] not in (["%"], ["times"], ["x"]):
        return True
    if place and words[place - 1] in ("above", "below", "least", "most", "over", "under"):
        return True
    near = [word for word in words[max(place - 4, 0) : place + 4] if word not in EVERY_VERB]
    return any(_listed_sort(word) in (Sort.THING, Sort.UNLISTED) for word in near)
