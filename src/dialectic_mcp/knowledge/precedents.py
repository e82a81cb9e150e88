"""What a review is known by, as a precedent and when it looks for its own."""

from dialectic_mcp.review.model import Review

# An action may be a megabyte long. Its start says what it is.
ACTION_START = 2000


def headline(review: Review) -> list[str | None]:
    """What is particular to this review. The recorded cause is not: it reads alike for every stuck agent."""
    return [review.root_cause, review.doing, review.issue, review.action and review.action[:ACTION_START]]


def reasoning(review: Review) -> list[str]:
    return [claim.text for claim in review.claims]


def rest(review: Review) -> list[str | None]:
    return [
        *reasoning(review),
        *(concern.text for concern in review.concerns),
        *(term.text for term in review.terms),
        review.pause.cause.reason if review.pause else None,
    ]
