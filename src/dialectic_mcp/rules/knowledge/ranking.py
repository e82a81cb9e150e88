"""Ranking a bounded number of candidates, which the database's index supplies."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import combinations

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.knowledge.words import DIVIDER, stem

# What a search may spend on words that must occur together: index entries for each text that it fetches.
ENTRIES_A_TEXT = 1000
MOST_GROUPS = 7
# BM25's constants, and how many words of the rest a word of the headline is worth.
SATURATION, LENGTH_EFFECT, HEADLINE = 1.2, 0.3, 3
# In words. It is fixed, which keeps the scores of different indexes comparable.
USUAL_LENGTH = 30
# A match below this share of the best score is weak.
WEAK = 1 / 3


@dataclass
class Postings:
    """Some of the texts that hold a term, by number, and about how many do."""

    numbers: set[int]
    count: int


@immutable
class Match:
    """The id of a finding or a review, and how well it fits the query."""

    id: str
    score: float


def weights(counts: Mapping[str, int], total: int) -> dict[str, float]:
    """Weigh each term that occurs by BM25's inverse document frequency: the rarer, the heavier."""
    return {
        term: math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))
        for term, count in counts.items()
        if count
    }


def groups(found: Mapping[str, Postings], depth: int) -> list[tuple[str, ...]]:
    """Terms to look up together, because each alone has too many texts to fetch."""
    common = [term for term, each in found.items() if each.count > len(each.numbers)]
    common.sort(key=lambda term: found[term].count)
    chosen: list[tuple[str, ...]] = []
    left = ENTRIES_A_TEXT * depth
    # A sample can leave even the rarest of them with too few texts to fill a reply.
    alone = [(term,) for term in common[:1] if len(found[term].numbers) < depth]
    for group in (*alone, *_from_strict_to_loose(common)):
        cost = sum(found[term].count for term in group)
        if cost <= left and group not in chosen and len(chosen) < MOST_GROUPS:
            chosen.append(group)
            left -= cost
    return chosen


def _from_strict_to_loose(terms: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in (8, 5, 4, 3):
        if len(terms) > 1:
            yield tuple(terms[:size])
    yield from combinations(terms[:3], 2)


def shortlist(found: Mapping[str, Postings], weight: Mapping[str, float], size: int) -> list[int]:
    """The texts known to hold the most telling terms; among equals, the newest."""
    known: dict[int, float] = defaultdict(float)
    for term, each in found.items():
        for number in each.numbers:
            known[number] += weight.get(term, 0.0)
    return nlargest(size, known, key=lambda number: (known[number], number))


def scores(
    texts: Mapping[int, str], found: Mapping[str, Postings], weight: Mapping[str, float]
) -> dict[int, float]:
    """BM25 of the start of each text. A term that the index found further on counts once."""
    roots = {term: stem(term) for term in weight}
    known: dict[int, set[str]] = defaultdict(set)
    for term, root in roots.items():
        for number in texts.keys() & found[term].numbers:
            known[number].add(root)
    by_root = {root: weight[term] for term, root in roots.items()}
    return {number: _score(text, by_root, known[number]) for number, text in texts.items()}


def _score(text: str, weight: Mapping[str, float], known: set[str]) -> float:
    """Compute one text's BM25. `known` has the stems that the index found anywhere in it."""
    headline, _, rest = text.partition(DIVIDER)
    first, second = list(map(stem, headline.split())), list(map(stem, rest.split()))
    length = min((len(first) + len(second)) / USUAL_LENGTH, 3)
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length)
    parts = []
    for root in known | (weight.keys() & (first + second)):
        times = HEADLINE * first.count(root) + second.count(root) or 1
        parts.append(weight[root] * times / (times + damping))
    # Exact, so that equal texts tie in whatever order the set gives their terms.
    return math.fsum(parts)


def strong(matches: Sequence[Match]) -> list[Match]:
    """Drop the matches that score far below the best."""
    best = max((match.score for match in matches), default=0.0)
    return [match for match in matches if match.score >= WEAK * best]


def by_merit(live: Sequence[Match], retired: Sequence[Match]) -> list[Match]:
    """The order in which matches earn a place: live ones first, but no weak one before a strong one."""
    return list(dict.fromkeys([*strong([*live, *retired]), *live, *retired]))
