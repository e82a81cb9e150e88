"""What a resolved review does to its author, and what settled terms do to their review."""

from collections.abc import Sequence

from dialectic_mcp.rules.agents import pauses, probation
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.probation import Settled
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.review import follow_up
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import revoking
from dialectic_mcp.service.findings import disputes
from dialectic_mcp.service.reviews import frozen_work
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW


def carry_out(work: Work, review: Review) -> None:
    """Apply a review's outcome to its author and any disputed finding. Call it once, as the review resolves.

    This is the one place where a resume takes effect, whoever reviewed.
    """
    if review.finding_id:
        disputes.settle(work, review)
    frozen_work.after_end(work, review)
    author = work.author(review)
    if review.was_refused and review.action:
        revoking.after_block(work, review)
    if review.outcome != "resume":
        return
    lifted = follow_up.settles_pause(review, author)
    if lifted:
        lift(work, author, review_id=review.id, must_pass=follow_up.must_pass(review))
    follow_up.go_ahead(review, author, work.now, lifted=lifted)
    _bind_client(work, review, author)
    work.tx.log(author, of_agents.WentAhead(session_id=review.id), work.now)
    if review.agreed:
        work.tx.log(review, of_reviews.TermsBound(terms_id=review.terms_id), work.now)


def _bind_client(work: Work, review: Review, chat: Agent) -> None:
    """Hand a chat's prohibitions on calls to its client, since a relay cannot tell which chat makes a call."""
    on_calls = [
        term for term in chat.terms if any(each.reading.quantity == "no_call" for each in term.trackers)
    ]
    if not on_calls or chat.id == chat.root_id or not work.is_relayed(chat):
        return
    client = work.tx.get(AGENT, chat.root_id)
    work.tx.lock(client)
    probation.hand_over(chat, client, on_calls, work.now)
    work.tx.log(client, of_agents.WentAhead(session_id=review.id), work.now)


def lift(
    work: Work,
    agent: Agent,
    *,
    review_id: str | None = None,
    reason: str | None = None,
    must_pass: bool = False,
) -> None:
    """End the agent's pause, and start the terms of those whom it held again."""
    held = [
        member
        for member in agent_queries.family_under_terms(work.tx, agent.root_id)
        if member is agent or work.hold_on(member)
    ]
    pauses.lift(agent, must_pass=must_pass)
    work.tx.log(agent, of_agents.Resumed(session_id=review_id, reason=reason), work.now)
    for member in held:
        if not work.hold_on(member):
            work.tx.lock(member)
            lost = probation.restart(member, work.live(member), work.now)
            work.tx.log(member, of_agents.TermsRestarted(), work.now)
            record_results(work, lost)


def record_results(work: Work, results: Sequence[Settled]) -> None:
    """Write each settled term into the review that agreed it."""
    for result in results:
        review = work.tx.get(REVIEW, result.term.review_id)
        work.tx.lock(review)
        follow_up.record(review, result, work.now)
        event = of_reviews.TermMet if result.met else of_reviews.TermBreached
        work.tx.log(review, event(condition_id=result.term.id, note=result.note), work.now)
    broken = {each.term.review_id for each in results if not each.met}
    for review_id in broken:
        revoking.revoke(
            work, work.author(work.tx.get(REVIEW, review_id)), lambda each: each.review_id in broken
        )
