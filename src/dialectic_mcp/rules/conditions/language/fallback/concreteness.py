"""Whether a text names an action and something that a reviewer could inspect.

Each clause is weighed: what its verb does, against how particular its object is. One clause that names
a thing is enough, because a reviewer will judge the rest. Clauses that name none must outnumber the vague ones.
"""

import re
from enum import Enum, auto

from dialectic_mcp.rules.conditions.language.fallback.actions import split_action
from dialectic_mcp.rules.conditions.language.fallback.objects import Sort, head_of, sorts_of
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class
from dialectic_mcp.rules.conditions.language.vocabulary.stems import VERBS, stem

# A name set in code marks or written in camel case.
_CODE_NAME = re.compile(r"`([^`\s]++)[^`]*+`|\b([A-Za-z][a-z]++[A-Z][a-z]\w*+)")
_CLAUSE_ENDS = frozenset(".;:!?—\n")
_COORDINATORS = word_class("coordinators")
_ACTIONS = word_class("actions")
_ATTITUDES = word_class("attitudes")
_WATCHING = word_class("watching_verbs")
_WRITING = word_class("writing_verbs")
_SINGLING_OUT = word_class("determiners") | {"before", "after", "until", "no"}

# What the object of a clause has to weigh, by its verb.
_NEEDED_BY_ACTION = 1
_NEEDED_BY_OTHER_VERB = 3
_NEEDED_BY_ATTITUDE = 5


class _Rating(Enum):
    """What one clause does for its text."""

    NAMED = auto()  # It acts on an identifier or a known sort of thing.
    PLAIN = auto()  # It acts on some other thing.
    NEUTRAL = auto()
    VAGUE = auto()


def is_concrete(text: str, line: str) -> bool:
    """Whether somebody could check a text. `line` is its spelling, which has lost case and code marks."""
    names = {
        (found[1] or found[2]).lower() for found in _CODE_NAME.finditer(text) if found[0] != text.strip()
    }
    # The "more" of "more than 3" is no praise.
    words = [word for word in pattern("comparative").sub(" over ", line).split(" ") if word]
    ratings = []
    for clause in _clauses(words):
        rating = _rate(clause, names)
        if rating is _Rating.NAMED:
            return True
        ratings.append(rating)
    return ratings.count(_Rating.PLAIN) > ratings.count(_Rating.VAGUE)


def _clauses(words: list[str]) -> list[list[str]]:
    """Cut the words at the end of each sentence, before each further verb, and before a means ("by fixing")."""
    clauses: list[list[str]] = [[]]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        joins = word in _COORDINATORS and (following in VERBS or following in ("i", "we"))
        gives_means = word == "by" and following.endswith("ing") and stem(following) in _ACTIONS
        if word in _CLAUSE_ENDS or joins or gives_means:
            clauses.append([])
        else:
            clauses[-1].append(word)
    return [clause for clause in clauses if clause]


def _rate(clause: list[str], names: set[str]) -> _Rating:
    """Weigh one clause."""
    verb, words = split_action(_without_purpose(clause))
    sorts = sorts_of(words, verb, names)
    is_action = verb in _ACTIONS
    is_attitude = verb in _ATTITUDES and not is_action
    is_named = Sort.IDENTIFIER in sorts or Sort.THING in sorts
    if Sort.IDENTIFIER not in sorts:
        if is_attitude and (verb in _WATCHING or sorts.count(Sort.THING) < 2):
            return _Rating.NEUTRAL if is_named else _Rating.VAGUE
        if verb not in _WRITING and _acts_on_idea(words, sorts, is_action):
            return _Rating.VAGUE

    weight = _weight_for(sorts, is_action or is_named)
    balance = weight - _weight_against(sorts, is_action)
    if _SINGLING_OUT.intersection(words):
        balance += 1
    if weight > 0 and balance >= _weight_needed(verb):
        return _Rating.NAMED if is_named else _Rating.PLAIN
    if Sort.PRAISE in sorts or Sort.IDEAL in sorts:
        return _Rating.VAGUE
    return _Rating.NEUTRAL


def _without_purpose(clause: list[str]) -> list[str]:
    """Cut a clause off at "so that" or the like, unless that is how it opens."""
    line = f" {' '.join(clause)} "
    if purpose := pattern("purpose").search(line, 2):
        line = line[: purpose.start()]
    return line.split()


def _acts_on_idea(words: list[str], sorts: list[Sort], is_action: bool) -> bool:
    """Whether what the verb acts on is an idea, with no thing in the clause to pin it to."""
    head = head_of(words, sorts)
    if Sort.THING in sorts:
        return head is Sort.IDEAL and not is_action
    if Sort.IDEAL in sorts or (head is Sort.NOTION and words[0] in ("my", "our")):
        return True
    return not is_action and sorts.count(Sort.NOTION) > 1


def _weight_for(sorts: list[Sort], trust_unlisted: bool) -> int:
    """Add up what makes an object particular. Unlisted words count for less with no action or thing by them."""
    unlisted = sorts.count(Sort.UNLISTED)
    weight_of_unlisted = min(unlisted, 6) if trust_unlisted else min(unlisted, 3) - 1
    return 6 * sorts.count(Sort.IDENTIFIER) + 2 * sorts.count(Sort.THING) + weight_of_unlisted


def _weight_against(sorts: list[Sort], is_action: bool) -> int:
    """Add up what makes an object a matter of opinion."""
    praise = 4 * sorts.count(Sort.PRAISE)
    if is_action:
        return praise + sorts.count(Sort.IDEAL)
    return praise + 2 * sorts.count(Sort.IDEAL) + sorts.count(Sort.NOTION)


def _weight_needed(verb: str) -> int:
    """Give the weight that the object of this verb has to reach."""
    if verb in _ACTIONS:
        return _NEEDED_BY_ACTION
    if verb in _ATTITUDES:
        return _NEEDED_BY_ATTITUDE
    return _NEEDED_BY_OTHER_VERB
