"""What a resolved review does to its author, and what settled terms do to their review."""

from dialectic_mcp.agents import pauses, probation
from dialectic_mcp.agents.model import Agent
from dialectic_mcp.agents.probation import Settled
from dialectic_mcp.eisv.policy import forgive
from dialectic_mcp.review.model import Agreed, Review
from dialectic_mcp.service import disputes
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.kinds import REVIEW


def carry_out(work: Work, review: Review) -> None:
    """The one place where a resume takes effect, whoever reviewed. Call it once, as the review resolves."""
    if review.finding_id:
        disputes.settle(work, review)
    author = work.author(review)
    if review.was_refused and review.action and pauses.revoke_approvals(author, review.action):
        work.tx.log(author, "approval_revoked", work.now, {"session_id": review.id})
    if review.outcome != "resume":
        return
    # A review settles only the pause that it was opened for.
    lifts = review.pause is not None and author.pause is not None and author.pause.id == review.pause.id
    if lifts:
        lift(work, author, review_id=review.id)
    if review.action is not None:
        pauses.approve(author, review.id, review.action, work.now, review.limits.move_timeout)
    if review.reject:
        author.eisv = forgive(author.eisv, review.reject)
        probation.forgive(author, review.reject.number)
        if author.eisv.check_ins == review.reject.number:
            author.verdict, author.reason = "proceed", "The reject was taken back."

    review.agreed = [Agreed(f"{review.id}.{n}", condition) for n, condition in enumerate(review.terms, 1)]
    binding, wait = lifts or review.action is not None, review.limits.evidence_timeout
    for each in review.agreed:
        probation.bind(author, each.id, review.id, each.condition, work.now, binding=binding, wait=wait)
    work.tx.log(author, "go_ahead", work.now, {"session_id": review.id})
    if review.agreed:
        work.tx.log(review, "terms_bound", work.now, {"terms_id": review.terms_id})


def lift(work: Work, agent: Agent, *, review_id: str | None = None, reason: str | None = None) -> None:
    """End the agent's pause, and start the terms of those whom it held again."""
    held = [
        member
        for member in agent_queries.family_under_terms(work.tx, agent.root_id)
        if member is agent or work.hold_on(member)
    ]
    pauses.lift(agent)
    work.tx.log(agent, "resumed", work.now, {"session_id": review_id, "reason": reason})
    for member in held:
        if not work.hold_on(member):
            work.tx.lock(member)
            lost = probation.restart(member, work.live(member), work.now)
            work.tx.log(member, "terms_restarted", work.now, {})
            record_results(work, lost)


def record_results(work: Work, results: list[Settled]) -> None:
    for result in results:
        review = work.tx.get(REVIEW, result.term.review_id)
        work.tx.lock(review)
        agreed = next(each for each in review.agreed if each.id == result.term.id)
        agreed.state, agreed.note, agreed.settled_at = (
            "met" if result.met else "breached",
            result.note,
            work.now,
        )
        work.tx.log(
            review, f"term_{agreed.state}", work.now, {"condition_id": agreed.id, "note": result.note}
        )
