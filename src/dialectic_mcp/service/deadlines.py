"""What the passing of time does to a review or to an agent's terms."""

from dialectic_mcp.rules.agents import probation
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.review import flow
from dialectic_mcp.rules.review.deadlines import overdue_evidence
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import pausing
from dialectic_mcp.service.reviews import referee
from dialectic_mcp.service.work import Work
from dialectic_mcp.store.kinds import AGENT, REVIEW


def settle(work: Work, kind: str, key: str) -> None:
    """Apply the deadlines of the agent or review with this id."""
    if kind == AGENT.name:
        settle_agent(work, work.tx.get(AGENT, key))
    else:
        settle_review(work, work.tx.get(REVIEW, key))


def settle_agent(work: Work, agent: Agent) -> None:
    """Settle the terms whose deadline has come, or suspend them while a relative's pause holds the agent."""
    due = probation.next_deadline(agent)
    if due is None or due > work.now:
        return
    work.tx.lock(agent)
    if work.hold_on(agent):
        agent.suspended = True
        work.tx.log(agent, of_agents.TermsSuspended(), work.now)
    else:
        pausing.settle_terms(work, agent, probation.expire(agent, work.now), of_agents.DeadlineCame())


def settle_review(work: Work, review: Review) -> None:
    """Advance an open review past its deadline, or hand a resolved one's unjudged evidence to the operator."""
    due = flow.next_deadline(review)
    if due is None or due > work.now:
        return
    work.lock(review)
    if review.is_open:
        referee.advance(work, review)
        return
    for each in overdue_evidence(review, work.now):
        each.unjudged = True
        note = "Nobody judged the evidence, so it goes to the operator."
        work.tx.log(review, of_reviews.EvidenceUnjudged(condition_id=each.id, note=note), work.now)
