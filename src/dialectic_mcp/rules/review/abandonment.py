"""When a review has waited so long that no agent is told of it any more.

It stays as it is: the operator sees it, and an agent that asks for it may still take it.
"""

from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.seats import Policy


def cutoff(policy: Policy, now: float) -> float:
    """Return the time before which whatever still waits counts as abandoned."""
    return now - policy.abandoned_after if policy.abandoned_after else 0.0


def is_abandoned(review: Review, policy: Policy, now: float) -> bool:
    """Say whether the review, or once it has ended all its evidence, has waited since before the cutoff.

    `Review.since` would not do: a deadline that is noticed a month late starts a new stage only then.
    """
    given = [each.evidence_at or 0.0 for each in review.unjudged_evidence]
    return max([review.opened_at, *given]) < cutoff(policy, now)
