"""Taking back approvals that were not used yet. The review of one that has run out may have been pruned."""

from collections.abc import Callable

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent, Approval
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.work import Work
from dialectic_mcp.store.kinds import REVIEW


def revoke(work: Work, agent: Agent, which: Callable[[Approval], bool]) -> bool:
    """Take back the agent's approvals that `which` picks, and say whether there were any."""
    if not any(map(which, agent.approvals)):
        return False
    work.tx.lock(agent)
    for each in approvals.revoke(agent, which):
        work.tx.log(agent, of_agents.ApprovalRevoked(session_id=each.review_id), work.now)
    return True


def after_block(work: Work, blocked: Review) -> None:
    """Take back the author's approvals of a blocked action, in any spelling."""
    action = blocked.action or ""

    def is_blocked(approval: Approval) -> bool:
        review = work.tx.find(REVIEW, approval.review_id)
        return review is not None and approvals.is_same_action(review.action or "", action)

    revoke(work, work.author(blocked), is_blocked)
