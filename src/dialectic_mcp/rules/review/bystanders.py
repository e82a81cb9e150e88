"""Which of the agents that may review are invited to a seat, and which are worth waiting for.

Every open window of a host, and every chat, is an agent, and most know nothing of each other's work. Such a
bystander may take a seat, but nobody asks it to, and its assent approves no action. Its delegates are bystanders
too. Who may review at all is in `seats.py`.
"""

from dialectic_mcp.rules.agents.model import Agent, Presence
from dialectic_mcp.rules.review.deadlines import is_abandoned
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.seats import RECENTLY, SeatPolicy


def is_bystander(seen: Presence, policy: SeatPolicy) -> bool:
    """Say whether an agent is known only by its host's word, and the operator has named no reviewers.

    Once there is a list, it decides alone: `seats.bar` keeps out whoever it does not match.
    """
    return seen.by_hosts_word and policy.reviewers is None


def is_invited(review: Review, agent: Agent, seen: Presence, policy: SeatPolicy, now: float) -> bool:
    """Say whether to tell an agent of this seat. A bystander must have asked for reviews, or have a stake."""
    if agent.retired or is_abandoned(review, policy, now):
        return False
    return _is_expected(seen, policy, now) or _has_a_stake(review, agent, seen)


def is_awaited(review: Review, agent: Agent, seen: Presence, policy: SeatPolicy, now: float) -> bool:
    """Say whether to keep this seat open for an agent. A bystander must have asked, whatever its stake."""
    if seen.known_by == "revoked_token" or agent.retired or is_abandoned(review, policy, now):
        return False
    # A chat registers through the root of its connection, so that root was seen because the author was.
    if seen.known_by == "client" and agent.id == review.family and not _defends(review, agent):
        return False
    return _is_expected(seen, policy, now)


def _is_expected(seen: Presence, policy: SeatPolicy, now: float) -> bool:
    """Say whether there is reason to think that the agent will come and review."""
    has_asked = seen.asked_at is not None and now - seen.asked_at <= RECENTLY
    return has_asked or not is_bystander(seen, policy)


def _has_a_stake(review: Review, agent: Agent, seen: Presence) -> bool:
    """Say whether its finding is disputed, it blocked the matter before, or the author registered it to review."""
    earlier = review.past.reviewer
    if _defends(review, agent) or (earlier is not None and earlier.key == agent.id):
        return True
    is_own_delegate = agent.root_id == review.family and agent.id != agent.root_id
    return is_own_delegate and seen.known_by == "conversation" and not seen.watched


def _defends(review: Review, agent: Agent) -> bool:
    """Say whether the review disputes this agent's finding."""
    return agent.id == review.first_offer or agent.id in review.defenders
