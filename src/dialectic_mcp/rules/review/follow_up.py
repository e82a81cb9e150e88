"""What a resume does to the review's author, and what the agreed terms later do to the review."""

from dialectic_mcp.rules.agents import probation
from dialectic_mcp.rules.agents.breaches import Agreement, Breach
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.probation import Settled
from dialectic_mcp.rules.conditions.reading import PASSES
from dialectic_mcp.rules.review.model import Agreed, Review


def settles_pause(review: Review, author: Agent) -> bool:
    """Say whether the author's present pause is the one that the review was opened for."""
    return review.pause is not None and author.pause is not None and author.pause.id == review.pause.id


def must_pass(review: Review) -> bool:
    """Say whether the review's terms ask that a check pass."""
    return any(reading.quantity in PASSES for each in review.terms for reading in each.readings)


def go_ahead(review: Review, author: Agent, now: float, *, lifted: bool) -> None:
    """Give the author what a resume grants, and put it under the agreed terms.

    The terms bind, so that a breach pauses, if they `lifted` a pause or came with an approval.
    """
    review.subject.grant(author, review.id, now, now + review.limits.move_timeout)
    review.agreed = [Agreed(f"{review.id}.{n}", condition) for n, condition in enumerate(review.terms, 1)]
    binding, wait = lifted or review.subject.terms_bind, review.limits.evidence_timeout
    for each in review.agreed:
        probation.bind(
            author, each.id, review.id, each.condition, now, binding=binding, wait=wait, answers=review.pause
        )


def record(review: Review, result: Settled, now: float) -> None:
    """Write down in the review that one of its terms was met or breached."""
    agreed = next(each for each in review.agreed if each.id == result.term.id)
    agreed.state = "met" if result.met else "breached"
    agreed.note, agreed.settled_at = result.note, now


def agreement(review: Review, breach: Breach) -> Agreement:
    """Return what a pause for breaching this review's terms has to remember of it."""
    answered = review.pause.to_rule_out if review.pause and review.pause.automatic else None
    readings = tuple(reading for each in review.agreed for reading in each.condition.readings)
    return Agreement(answered, readings, breach.red or (review.pause.red if review.pause else None))
