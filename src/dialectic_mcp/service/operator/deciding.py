"""The operator steps in: deciding, reviewing, pausing and resuming.

`by` is the name on an operator's token. Whoever opens the database directly has none.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from dialectic_mcp.rules.agents import approvals, pauses
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.eisv.step import Cause
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.review import flow, matters, offers
from dialectic_mcp.rules.review.model import OPERATOR, Review, Seat
from dialectic_mcp.rules.review.moves import Antithesis, Ending, Synthesis, require_within_limits
from dialectic_mcp.rules.review.subjects import WorkSubject
from dialectic_mcp.rules.review.table import Act, Role
from dialectic_mcp.service.agents import pausing, revoking
from dialectic_mcp.service.operator import defects
from dialectic_mcp.service.operator.commands import NO_TERMS, VERSION_DIGITS
from dialectic_mcp.service.replies import SessionReply
from dialectic_mcp.service.reviews import actions, opening, outcomes, referee, review_views
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import agent_queries, review_queries
from dialectic_mcp.store.kinds import AGENT

TAKING_THE_SEAT = "The operator read the evidence and took the seat."


def seat_of(by: str | None) -> Seat:
    """Return the operator's seat, under the name that the record gives this operator."""
    return replace(OPERATOR, name=f"{OPERATOR.name} {by}") if by else OPERATOR


def decide(
    work: Work,
    session_id: str,
    outcome: Literal["resume", "block"],
    reason: str,
    conditions: Sequence[str] = (),
    terms_id: str | None = None,
    *,
    version: str | None = None,
    by: str | None = None,
) -> SessionReply:
    """Settle an open review, or by a block take back an approval that is not used yet.

    Without `conditions`, a resume adopts the latest terms that still pass, if they are still `terms_id`.
    In a review of work, a resume needs the work to be still `version`.
    """
    require_reason(reason, conditions)
    if conditions and outcome == "block":
        raise Refusal("invalid_argument", "a block sets no conditions. Leave --condition out.")
    review = work.review(session_id)
    author = work.lock(review)
    if outcome == "block" and any(each.review_id == review.id for each in approvals.unused(author, work.now)):
        _take_back(work, review, reason, by)
        return review_views.session(work, review, None)
    review = _open_review(work, session_id)
    if outcome == "resume" and _is_stale(terms_id, review.terms_id or NO_TERMS):
        raise Refusal(
            "stale_terms",
            f"the terms of review {review.id} have changed since that command was shown. Nothing changed. "
            f"Read them with `dialectic show {review.id}`, which also gives the command for them.",
        )
    if outcome == "resume":
        _require_version(review, version)
    settle(work, review, outcome, reason, conditions or None, by=by)
    return review_views.session(work, review, None)


def review_as_operator(
    work: Work, session_id: str, move: Antithesis | Synthesis | Ending, *, by: str | None = None
) -> SessionReply:
    """Make a reviewer's move as the operator.

    An antithesis takes the seat from whoever has it. The other moves need the seat.
    """
    listed = move.concerns if isinstance(move, Antithesis) else getattr(move, "conditions", ())
    require_within_limits(move.reasoning, listed)
    review = _open_review(work, session_id)
    if not isinstance(move, Antithesis) and review.reviewer_kind != "operator":
        raise Refusal("not_your_move", "you do not have the seat of this review. Give an antithesis first.")
    role = Role.OPERATOR if isinstance(move, Antithesis) else Role.REVIEWER
    referee.play(work, review, referee.Speaker(role, seat_of(by)), move)
    return review_views.session(work, review, None)


def has_seat(review: Review | SessionReply) -> bool:
    """Say whether the operator is the reviewer, in a review that has reached synthesis."""
    return review.reviewer_kind == "operator" and review.phase == "synthesis"


def answer_as_operator(
    work: Work,
    session_id: str,
    move: Synthesis,
    concerns: tuple[str, ...] = (),
    contradicts: tuple[str, ...] = (),
    *,
    by: str | None = None,
) -> SessionReply:
    """Give a synthesis, after an antithesis if there are concerns or the seat has to be taken. All or nothing."""
    review = work.review(session_id)
    if concerns or contradicts or not has_seat(review):
        review_as_operator(work, review.id, Antithesis(TAKING_THE_SEAT, concerns, contradicts), by=by)
    if not review.reviewer_may_move:
        raise Refusal(
            "not_your_move",
            f"review {review.id} waits for its author. Wait, or end it with: dialectic decide {review.id}",
        )
    try:
        return review_as_operator(work, review.id, move, by=by)
    except Refusal as refusal:
        if refusal.code != "stale_terms":
            raise
        raise Refusal(
            refusal.code,
            f"say which terms you mean: either --terms-id {review.terms_id} for the latest, "
            f"which `dialectic show {review.id}` lists, or your own with --condition.",
        ) from None


def argue(
    work: Work,
    session_id: str,
    move: Antithesis | Synthesis,
    typed_defects: Sequence[str] = (),
    concerns: tuple[str, ...] = (),
    contradicts: tuple[str, ...] = (),
    *,
    version: str | None = None,
    by: str | None = None,
) -> SessionReply:
    """Make either move with defects as they were typed, if the work is still the `version` that was read.

    `concerns` and `contradicts` go before a synthesis.
    """
    _require_version(_open_review(work, session_id), version)
    move = replace(move, defects=defects.read(work, session_id, typed_defects))
    if isinstance(move, Antithesis):
        return review_as_operator(work, session_id, move, by=by)
    return answer_as_operator(work, session_id, move, concerns, contradicts, by=by)


def pause(work: Work, name: str, reason: str, *, by: str | None = None) -> Agent:
    """Pause an agent.

    This replaces any earlier pause, blocks that one's review, and revokes the approvals of all whom it holds.
    """
    require_reason(reason)
    agent = work.agent(name, by_prefix=True)
    work.tx.lock(agent)
    if review := _review_of_pause(work, agent):
        settle(work, review, "block", reason, None, by=by)
    drafted = pauses.draft(agent, new_id(), Cause("operator", "The operator paused this agent."), work.now)
    pausing.impose(work, agent, replace(drafted, note=reason))
    _sign(work, agent, "pause", by)
    for member in agent_queries.family_of(work.tx, agent.root_id):
        # A member that has a pause of its own is held by this one too.
        if pauses.reaches(agent, member, fleet=work.tx.get(AGENT, agent.root_id).fleet):
            revoking.revoke(work, member, lambda _: True)
    return agent


def resume(
    work: Work,
    name: str,
    reason: str,
    conditions: Sequence[str] = (),
    pause_id: str | None = None,
    *,
    by: str | None = None,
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
    if _is_stale(pause_id, agent.pause.id):
        raise Refusal(
            "stale_terms",
            f"{agent.name} is now under another pause than the one that command was for. Nothing changed. "
            "`dialectic inbox` shows it, with its own command.",
        )
    # Terms are followed up in a review, so setting some opens one.
    review = (
        opening.review_for(work, agent, opening.ReviewRequest())
        if conditions
        else _review_of_pause(work, agent)
    )
    if review is None:
        outcomes.lift(work, agent, reason=reason)
        _sign(work, agent, "resume", by)
    else:
        settle(work, review, "resume", reason, conditions, by=by)
    pauses.pass_on_reason(agent, reason)
    work.tx.log(agent, of_agents.ReasonPassedOn(), work.now)
    return agent, review_views.session(work, review, None) if review else None


def require_reason(reason: str, conditions: Sequence[str] = ()) -> None:
    """Refuse an empty reason, and a reason or conditions that are too large."""
    require_within_limits(reason, conditions)
    if not reason.strip():
        raise Refusal("invalid_argument", "the reason is empty. Say why, for the record.")


def _is_stale(seen: str | None, present: str) -> bool:
    """Say whether an id was given and is not the present one. An empty one, as from an unset variable, is not."""
    return seen is not None and seen.strip().lower() != present


def _require_version(review: Review, seen: str | None) -> None:
    """Refuse if a version of the work was given, whole or as a command has it, and is not the present one."""
    if seen is None:
        return
    if not isinstance(review.subject, WorkSubject):
        raise Refusal("invalid_argument", "this is no review of work. Leave --work-version out.")
    if _is_stale(seen.strip()[:VERSION_DIGITS], review.subject.version[:VERSION_DIGITS]):
        raise Refusal(
            "stale_terms",
            f"the work has changed since it was shown. Nothing changed. Read it with `dialectic show {review.id}`.",
        )


def _sign(work: Work, agent: Agent, act: Literal["pause", "resume"], by: str | None) -> None:
    """Record which operator has just paused or resumed an agent, where no review says so."""
    if by:
        work.tx.log(agent, of_agents.SteppedIn(agent=seat_of(by).name, act=act), work.now)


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


def settle(
    work: Work,
    review: Review,
    outcome: Literal["resume", "block"],
    reason: str,
    texts: Sequence[str] | None,
    *,
    by: str | None = None,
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
        review.subject.accept(OPERATOR.key)
    flow.finish(review, Role.OPERATOR, Act.DECIDE, work.now, outcome, "operator")
    conditions = [each.text for each in review.terms] if outcome == "resume" else None
    event = of_reviews.Decided(
        agent=seat_of(by).name, outcome=outcome, reasoning=reason, conditions=conditions
    )
    work.tx.log(review, event, work.now)
    outcomes.carry_out(work, review)
    if outcome == "block":
        _block_other_spellings(work, review, reason, by)


def _take_back(work: Work, review: Review, reason: str, by: str | None) -> None:
    """Turn an approval that was not used into the operator's block."""
    review.outcome, review.ended_by, review.resolved_at = "block", "operator", work.now
    work.tx.log(
        review, of_reviews.Decided(agent=seat_of(by).name, outcome="block", reasoning=reason), work.now
    )
    revoking.after_block(work, review)
    _block_other_spellings(work, review, reason, by)


def _block_other_spellings(work: Work, blocked: Review, reason: str, by: str | None) -> None:
    """Block the author's open reviews of the same action too, or a peer could still approve it there."""
    for other in review_queries.open_with(work.tx, blocked.author_id):
        if other.is_open and other.author_id == blocked.author_id and actions.is_alike(other, blocked):
            settle(work, other, "block", reason, None, by=by)
