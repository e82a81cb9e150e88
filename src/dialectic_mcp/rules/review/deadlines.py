"""What it means for a review when its deadline comes, and when it has waited so long that it is abandoned."""

from typing import Literal

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import seats
from dialectic_mcp.rules.review.model import Agreed, Review
from dialectic_mcp.rules.review.table import Stage


@immutable
class Lapse:
    """What follows from a missed deadline, and the note that says so in the transcript."""

    then: Literal["pass_seat", "drop_model", "time_out", "keep_seat"]
    note: str


def lapse(review: Review, deadline: float) -> Lapse:
    """Decide what the deadline of an open review does. A slow reviewer loses its seat only to another."""
    if review.stage is Stage.SEAT_OPEN:
        return Lapse("pass_seat", "No agent took the seat in time.")
    if review.whose_move == "reviewer" and review.reviewer_kind == "model":
        return Lapse("drop_model", "No server got an answer from the model in time.")
    if review.of_work and review.whose_move == "reviewer":
        return Lapse("pass_seat", "The reviewer fell silent.")
    if deadline >= last_moment(review):
        return Lapse("time_out", "The move did not come in time.")
    if seats.stand_in(review):
        return Lapse("pass_seat", "The reviewer fell silent.")
    return Lapse("keep_seat", "The reviewer is slow, and no other may act.")


def last_moment(review: Review) -> float:
    """Return the time by which the move that is due must come, whoever has the seat."""
    return review.since + review.limits.move_timeout


def overdue_evidence(review: Review, now: float) -> list[Agreed]:
    """List the terms whose evidence the reviewer has left unjudged for too long."""
    return [
        each
        for each in review.unjudged_evidence
        if not each.unjudged and (each.evidence_at or 0.0) + review.limits.evidence_timeout <= now
    ]


def abandoned_before(policy: seats.SeatPolicy, now: float) -> float:
    """Return the time before which whatever still waits counts as abandoned."""
    return now - policy.abandoned_after if policy.abandoned_after else 0.0


def is_abandoned(review: Review, policy: seats.SeatPolicy, now: float) -> bool:
    """Say whether the review, or once it has ended all its evidence, has waited too long to be offered.

    It stays as it is: the operator sees it, and an agent that asks for it may still take it.
    `Review.since` would not do: a deadline that is noticed a month late starts a new stage only then.
    """
    given = [each.evidence_at or 0.0 for each in review.unjudged_evidence]
    return max([review.opened_at, *given]) < abandoned_before(policy, now)
