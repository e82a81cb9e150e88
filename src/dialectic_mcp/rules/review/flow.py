"""Moving a review through the table. Every change of stage goes through `step`."""

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.model import EndedBy, Outcome, Review
from dialectic_mcp.rules.review.table import TABLE, Act, Role, Stage, allows

_WAITS_FOR = {
    "author": "the author",
    "reviewer": "the reviewer",
    "either": "a synthesis from either side",
}
_TOOLS = {
    Act.THESIS: "submit_thesis",
    Act.ANTITHESIS: "submit_antithesis",
    Act.OFFER: "submit_synthesis",
}


def fits(review: Review, role: Role, act: Act) -> bool:
    """Say whether this role may take this act now. A review takes only one thesis."""
    return allows(review.stage, role, act) and not (act is Act.THESIS and review.claims)


def require(review: Review, role: Role, act: Act) -> None:
    """Refuse an act that this role may not take now."""
    if not fits(review, role, act):
        raise out_of_turn(review, role)


def out_of_turn(review: Review, role: Role) -> Refusal:
    """Build the refusal of a move out of turn: whom the review waits for, and what to call instead."""
    if not review.is_open:
        message = f"review {review.id} has ended. Read the result with get_session."
    elif review.phase == "escalated":
        message = (
            f"review {review.id} waits for the operator. Call get_session for the command to show the user."
        )
    else:
        own = [tool for act, tool in _TOOLS.items() if fits(review, role, act)]
        remedy = f"Call {own[0]}." if own else "Call get_session with wait_seconds=50 to wait for your turn."
        whom = _WAITS_FOR[review.whose_move]
        message = f"review {review.id} is in phase {review.phase} and waits for {whom}. {remedy}"
    return Refusal("not_your_move", message)


def step(review: Review, role: Role, act: Act, now: float) -> None:
    """Move the review to the stage that the table gives for this act, and set that stage's deadline."""
    review.stage = TABLE[review.stage][role, act]
    review.since = now
    review.deadline = None if (wait := _patience(review)) is None else now + wait
    if review.phase not in ("escalated", "resolved"):
        review.outcome = review.ended_by = None


def finish(review: Review, role: Role, act: Act, now: float, outcome: Outcome, ended_by: EndedBy) -> None:
    """Take a step that resolves or escalates. An internal review has no outcome."""
    step(review, role, act, now)
    review.outcome = outcome if review.mode == "external" else None
    review.ended_by = ended_by
    if not review.is_open:
        review.resolved_at = now
        for concern in review.concerns:
            concern.open = concern.open or (concern.assumed and outcome != "resume")
            if concern.open and review.of_work and outcome == "resume":
                concern.close("accepted")


def time_out(review: Review, at: float) -> None:
    """End a review whose move never came: block if the author alone was due, and otherwise escalate."""
    if review.of_work and review.stage is Stage.EITHER_DUE:
        finish(review, Role.SERVER, Act.BLOCK, at, "block", "timeout")
        return
    outcome: Outcome = "block" if review.whose_move == "author" else "escalate"
    finish(review, Role.SERVER, Act.TIMEOUT, at, outcome, "timeout")


def _patience(review: Review) -> float | None:
    """Return how many seconds the present stage may last, or None if it has no deadline."""
    limits = review.limits
    if review.phase in ("escalated", "resolved"):
        return None
    if review.stage is Stage.SEAT_OPEN:
        return None if review.of_work else limits.peer_wait
    if review.whose_move == "reviewer" and review.reviewer_kind == "model":
        return limits.model_wait
    if review.whose_move == "reviewer" and review.reviewer_id and not (review.resisted or review.of_work):
        return min(limits.peer_wait, limits.move_timeout)
    return limits.move_timeout


def next_deadline(review: Review) -> float | None:
    """Return the next time at which something happens to the review by itself."""
    if review.is_open:
        return review.deadline
    given = [each.evidence_at or 0.0 for each in review.unjudged_evidence if not each.unjudged]
    return min(given) + review.limits.evidence_timeout if given else None


def needs_operator(review: Review) -> bool:
    """Say whether the review waits for the operator's decision, move or judgement of evidence."""
    return (
        review.phase == "escalated"
        or (review.reviewer_kind == "operator" and review.reviewer_may_move)
        or any(each.unjudged for each in review.unjudged_evidence)
    )


def reopen_assumed(review: Review) -> None:
    """Open again the concerns that were closed only because a side agreed without naming them."""
    for concern in review.concerns:
        if concern.assumed:
            concern.open, concern.assumed = True, False
