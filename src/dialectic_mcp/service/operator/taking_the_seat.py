"""The operator's turn as a reviewer: an antithesis, a synthesis, or both at once."""

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.replies import SessionReply
from dialectic_mcp.service.work import Work

TAKING_THE_SEAT = "The operator read the evidence and took the seat."


def has_seat(session: SessionReply) -> bool:
    """Whether the operator is the reviewer, in a review that has reached synthesis."""
    return session.reviewer_kind == "operator" and session.phase == "synthesis"


def answer(
    work: Work,
    session_id: str,
    move: Synthesis,
    concerns: tuple[str, ...] = (),
    contradicts: tuple[str, ...] = (),
    *,
    by: str | None = None,
) -> SessionReply:
    """A synthesis, after an antithesis if there are concerns or the seat has to be taken. All or nothing."""
    review = work.review(session_id)
    if concerns or contradicts or not (review.reviewer_kind == "operator" and review.phase == "synthesis"):
        deciding.review_as_operator(
            work, review.id, Antithesis(TAKING_THE_SEAT, concerns, contradicts), by=by
        )
    if not review.reviewer_may_move:
        raise Refusal(
            "not_your_move",
            f"review {review.id} waits for its author. Wait, or end it with: dialectic decide {review.id}",
        )
    try:
        return deciding.review_as_operator(work, review.id, move, by=by)
    except Refusal as refusal:
        if refusal.code != "stale_terms":
            raise
        raise Refusal(
            refusal.code,
            f"say which terms you mean: either --terms-id {review.terms_id} for the latest, "
            f"which `dialectic show {review.id}` lists, or your own with --condition.",
        ) from None
