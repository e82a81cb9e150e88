"""Whether somebody could check a text: whether it says what happens, to what, or when.

Each word of a clause counts for or against it. One checkable clause is enough, because a reviewer judges the rest.
"""

from collections import Counter

from dialectic_mcp.rules.conditions.language.fallback.words import EVERY_VERB, Sort, sorts_of
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class
from dialectic_mcp.rules.regexes import regex

# A name set in code marks or written in camel case.
_CODE_NAME = regex(r"`([^`\s]++)[^`]*+`|\b([A-Za-z][a-z]++[A-Z][a-z]\w*+)")
_CLAUSE_ENDS = frozenset(".;:!?—\n")
_COORDINATORS = word_class("coordinators")
_SINGLING_OUT = word_class("determiners") | {"no"}

# For each sort of word, its weight and how many such words count. The limits keep mere length from deciding.
# They were fitted to tests/conditions/everyday.txt.
_WEIGHTS = {
    Sort.IDENTIFIER: (30, 1),
    Sort.FIGURE: (16, 1),
    Sort.THING: (12, 2),
    Sort.ACTION: (8, 1),
    Sort.OCCASION: (6, 2),
    Sort.PERSON: (5, 2),
    Sort.UNLISTED: (4, 4),
    Sort.NOTION: (-1, 1),
    Sort.QUALITY: (-11, 3),
    Sort.ATTITUDE: (-10, 1),
    Sort.IDEAL: (-17, 3),
    Sort.PRAISE: (-27, 3),
}
# What a word such as "the" adds, by singling something out.
_DEFINITE = 2
_ENOUGH = 13


def is_concrete(text: str, line: str) -> bool:
    """Whether somebody could check a text. `line` is its spelling, which has lost case and code marks."""
    names = {
        (found[1] or found[2]).lower() for found in _CODE_NAME.finditer(text) if found[0] != text.strip()
    }
    # The "more" of "more than 3" is no praise.
    words = [word for word in pattern("comparative").sub(" over ", line).split(" ") if word]
    return any(_weight(_without_purpose(clause), names) >= _ENOUGH for clause in _clauses(words))


def _clauses(words: list[str]) -> list[list[str]]:
    """Cut the words at the end of each sentence, before each further verb, and before a means ("by fixing")."""
    clauses: list[list[str]] = [[]]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        joins = word in _COORDINATORS and (following in EVERY_VERB or following in ("i", "we"))
        gives_means = word == "by" and following.endswith("ing")
        if word in _CLAUSE_ENDS or joins or gives_means:
            clauses.append([])
        else:
            clauses[-1].append(word)
    return [clause for clause in clauses if clause]


def _without_purpose(clause: list[str]) -> list[str]:
    """Cut a clause off at "so that" or the like, unless that is how it opens."""
    line = f" {' '.join(clause)} "
    if purpose := pattern("purpose").search(line, 2):
        line = line[: purpose.start()]
    return line.split()


def _weight(clause: list[str], names: set[str]) -> int:
    """Add up the weights of a clause's words."""
    counts = Counter(sorts_of(clause, names))
    total = sum(weight * min(counts[sort], most) for sort, (weight, most) in _WEIGHTS.items())
    return total if _SINGLING_OUT.isdisjoint(clause) else total + _DEFINITE
