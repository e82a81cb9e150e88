"""The operator steps in: deciding, reviewing, pausing and resuming."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from dialectic_mcp.agents import pauses
from dialectic_mcp.agents.model import Agent
from dialectic_mcp.conditions.check import check, recheck
from dialectic_mcp.eisv.step import Cause
from dialectic_mcp.errors import Refusal
from dialectic_mcp.events import of_reviews
from dialectic_mcp.replies import SessionReply
from dialectic_mcp.review import flow, matters, offers
from dialectic_mcp.review.model import OPERATOR, Review
from dialectic_mcp.review.moves import Antithesis, Ending, Synthesis, require_within_limits
from dialectic_mcp.review.table import Act, Role
from dialectic_mcp.service.agents import pausing
from dialectic_mcp.service.reviews import opening, outcomes, referee, review_views
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import review_queries


def decide(
    work: Work,
    session_id: str,
    outcome: Literal["resume", "block"],
    reason: str,
    conditions: Sequence[str] = (),
) -> SessionReply:
    """Settle an open review. Without `conditions`, a resume adopts the latest terms that still pass."""
    require_reason(reason, conditions)
    if conditions and outcome == "block":
        raise Refusal("invalid_argument", "a block sets no conditions. Leave --condition out.")
    review = _open_review(work, session_id)
    _decide(work, review, outcome, reason, conditions or None)
    return review_views.session(work, review, None)


def review_as_operator(work: Work, session_id: str, move: Antithesis | Synthesis | Ending) -> SessionReply:
    """Make a reviewer's move as the operator.

    An antithesis takes the seat from whoever has it. The other moves need the seat.
    """
    listed = move.concerns if isinstance(move, Antithesis) else getattr(move, "conditions", ())
    require_within_limits(move.reasoning, listed)
    review = _open_review(work, session_id)
    if not isinstance(move, Antithesis) and review.reviewer_kind != "operator":
        raise Refusal("not_your_move", "you do not have the seat of this review. Give an antithesis first.")
    role = Role.OPERATOR if isinstance(move, Antithesis) else Role.REVIEWER
    referee.play(work, review, referee.Speaker(role, OPERATOR), move)
    return review_views.session(work, review, None)


def pause(work: Work, name: str, reason: str) -> Agent:
    """Pause an agent. This replaces any earlier pause, and blocks that one's review."""
    require_reason(reason)
    agent = work.agent(name, by_prefix=True)
    work.tx.lock(agent)
    if review := _review_of_pause(work, agent):
        _decide(work, review, "block", reason, None)
    drafted = pauses.draft(agent, new_id(), Cause("operator", "The operator paused this agent."), work.now)
    pausing.impose(work, agent, replace(drafted, note=reason))
    return agent


def resume(
    work: Work, name: str, reason: str, conditions: Sequence[str] = ()
) -> tuple[Agent, SessionReply | None]:
    """Lift an agent's pause, on exactly these conditions. Also returns the review that this resolved."""
    require_reason(reason, conditions)
    agent = work.agent(name, by_prefix=True)
    work.tx.lock(agent)
    if agent.pause is None:
        hold = work.hold_on(agent)
        remedy = (
            f"The pause on {hold.agent.name} holds it: resume that agent" if hold else "Nothing needs doing"
        )
        raise Refusal("invalid_argument", f"{agent.name} is not paused. {remedy}.")
    # Terms are followed up in a review, so setting some opens one.
    review = (
        opening.review_for(work, agent, opening.Request()) if conditions else _review_of_pause(work, agent)
    )
    if review is None:
        outcomes.lift(work, agent, reason=reason)
        return agent, None
    _decide(work, review, "resume", reason, conditions)
    return agent, review_views.session(work, review, None)


def require_reason(reason: str, conditions: Sequence[str] = ()) -> None:
    """Refuse an empty reason, and a reason or conditions that are too large."""
    require_within_limits(reason, conditions)
    if not reason.strip():
        raise Refusal("invalid_argument", "the reason is empty. Say why, for the record.")


def _open_review(work: Work, session_id: str) -> Review:
    """Load and lock a review. Refuses one that is internal or has ended."""
    review = work.review(session_id)
    work.lock(review)
    if review.mode == "internal":
        raise Refusal(
            "not_eligible", f"review {review.id} is internal: it decides nothing, and needs no operator."
        )
    if not review.is_open:
        raise Refusal(
            "not_your_move", f"review {review.id} has already ended in {review.outcome}. Nothing changed."
        )
    return review


def _review_of_pause(work: Work, agent: Agent) -> Review | None:
    if agent.pause is None:
        return None
    return review_queries.open_on(work.tx, agent.id, matters.pause_matter(agent.pause))


def _decide(
    work: Work, review: Review, outcome: Literal["resume", "block"], reason: str, texts: Sequence[str] | None
) -> None:
    """End a review by the operator's decision, and carry out the outcome.

    A resume takes `texts` as its terms, or with None the latest terms that still pass their check.
    """
    author = work.lock(review)
    live = work.live(author)
    review.hear(author.pause)
    if outcome == "resume":
        if texts is None:
            checked = zip(review.terms, recheck(review.terms, live), strict=True)
            terms = [agreed for agreed, now in checked if not now.problem]
        else:
            terms = check(texts, live)
            offers.vet(terms, None, live)
        offers.table(review, offers.make_offer(review, terms))
    flow.finish(review, Role.OPERATOR, Act.DECIDE, work.now, outcome, "operator")
    conditions = [each.text for each in review.terms] if outcome == "resume" else None
    event = of_reviews.Decided(agent=OPERATOR.name, outcome=outcome, reasoning=reason, conditions=conditions)
    work.tx.log(review, event, work.now)
    outcomes.carry_out(work, review)
