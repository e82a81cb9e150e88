"""What a review is known by, as a precedent and when it looks for its own."""

import math
from collections.abc import Iterable
from functools import lru_cache

from dialectic_mcp.rules.knowledge.words import FILLER, stem, words
from dialectic_mcp.rules.review.model import Review

# An action may be a megabyte long. Its start says what it is.
ACTION_START = 2000
# How much of a text is read in order to compare it with others.
GIST = 600
# The least likeness of a precedent. A review with another trigger has to share more.
ALIKE, ALIKE_ACROSS_TRIGGERS = 0.3, 0.55
# Any account of any trouble may have these words.
_GENERIC = frozenset(
    map(
        stem,
        "fail failure error problem issue wrong stuck try trying retry retrying attempt same again keep kept "
        "run ran step bash command exit code not no because after before still time".split(),
    )
)


def headline(review: Review) -> list[str | None]:
    """What is particular to this review. The recorded cause is not: it reads alike for every stuck agent."""
    own = review.subject.headline
    return [review.root_cause, review.issue, own and own[:ACTION_START]]


def reasoning(review: Review) -> list[str]:
    """Return the texts of the author's claims."""
    return [claim.text for claim in review.claims]


def rest(review: Review) -> list[str | None]:
    """Return the texts that are indexed after the headline: the argument, the terms and the recorded cause."""
    return [
        *reasoning(review),
        review.synthesis,
        *(concern.text for concern in review.concerns),
        *(term.text for term in review.terms),
        review.pause.cause.reason if review.pause else None,
    ]


def gist(review: Review) -> str:
    """Join the starts of a review's headline and reasoning, as the query for its precedents."""
    return " ".join(text[:GIST] for text in [*headline(review), " ".join(reasoning(review))] if text)


def topics(review: Review) -> set[frozenset[str]]:
    """The telling words of each part of its headline, and of its whole case."""
    parts = [_topic(text[:GIST]) for text in headline(review) if text]
    whole = _topic(" ".join(reasoning(review))[:GIST]).union(*parts)
    return {each for each in [*parts, whole] if each}


def closest(review: Review, candidates: Iterable[Review]) -> list[Review]:
    """Keep the candidates that are about the same trouble as `review`, the most alike first.

    Rarity does not count here: the words of a trouble that keeps coming back are common ones.
    """
    own, rated = topics(review), []
    for past in candidates:
        shares = [len(a & b) / math.sqrt(len(a) * len(b)) for b in topics(past) for a in own]
        likeness = max(shares, default=0)
        least = ALIKE if past.trigger == review.trigger else ALIKE_ACROSS_TRIGGERS
        if likeness >= least:
            rated.append((likeness, past))
    return [past for _, past in sorted(rated, key=lambda each: -each[0])]


@lru_cache(maxsize=512)
def _topic(text: str) -> frozenset[str]:
    said = words(text, asking=True)
    telling = (word for word in said if len(word) > 1 and word not in FILLER and not word.isdigit())
    return frozenset(map(stem, telling)) - _GENERIC
