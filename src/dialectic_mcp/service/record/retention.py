"""What a prune keeps, however old it is. These rules are pure."""

from dataclasses import dataclass, field

from dialectic_mcp.rules.agents import approvals, pauses
from dialectic_mcp.rules.agents.model import Agent, Presence
from dialectic_mcp.rules.gate.patterns import spelling_key
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import matters
from dialectic_mcp.rules.review.model import Review

# How many events before a pause or an open review are its evidence.
EVIDENCE = 100


@immutable
class Horizon:
    """The present, and the time before which things are old."""

    now: float
    before: float


@dataclass
class ReviewSieve:
    """Decides on one author's reviews, which it must be shown from the oldest on."""

    author: Agent
    # Whether the author was seen since the horizon.
    at_work: bool
    horizon: Horizon
    # What the latest review that stays has blocked.
    blocked: set[object] = field(default_factory=set)

    def keeps(self, review: Review, changed_at: float) -> bool:
        """Say whether a review stays, given the time of its last event.

        The review that overturned a block stays with it, or the block would be the last word again.
        """
        topic = spelling_key(review.action) if review.action else review.matter
        overturns = review.outcome != "block" and topic in self.blocked
        if not (changed_at >= self.horizon.before or overturns or self._is_needed(review, changed_at)):
            return False
        if review.outcome == "block":
            self.blocked.add(topic)
        else:
            self.blocked.discard(topic)
        return True

    def _is_needed(self, review: Review, changed_at: float) -> bool:
        author, pause = self.author, self.author.pause
        return (
            review.is_open
            or any(each.state == "pending" for each in review.agreed)
            or any(each.review_id == review.id for each in author.terms)
            or any(each.review_id == review.id for each in approvals.unused(author, self.horizon.now))
            # Findings refer to their disputes.
            or review.finding_id is not None
            or _is_operators_block(review)
            # It is about the present pause, or its terms were breached by the step that brought that.
            or (
                pause is not None and (review.matter == matters.pause_matter(pause) or changed_at >= pause.at)
            )
            or (self.at_work and _counts_against_a_retry(review))
        )


def _is_operators_block(review: Review) -> bool:
    """Say whether it is a block by the operator, or one that hands such a block on."""
    seats = [seat.kind for seat in (review.seat, review.past.reviewer) if seat]
    by_operator = review.ended_by == "operator" or review.past.by_operator or "operator" in seats
    return review.outcome == "block" and by_operator


def _counts_against_a_retry(review: Review) -> bool:
    """Say whether a new review of the same matter would inherit a refusal. A pause never comes back."""
    refused = review.was_refused or (review.outcome == "block" and review.past.blocks > 0)
    return refused and review.pause is None


def agents_in(review: Review) -> set[str]:
    """Return the ids of all agents that a review refers to."""
    earlier = review.past.reviewer.agent_id if review.past.reviewer else None
    named = (review.author_id, review.family, review.reviewer_id, earlier, review.first_offer)
    return {key for key in (*named, *review.defenders) if key}


def is_conversation(agent: Agent, seen: Presence, proof: str | None) -> bool:
    """Say whether only a host has named this agent, which has no token. `proof` is its last check-in's.

    Format 1 did not note how an agent is known, so there the proof and the hook's watch tell.
    """
    of_format_1 = seen.known_by is None and seen.watched_at is not None and proof == "host"
    return agent.id != agent.root_id or seen.known_by == "conversation" or of_format_1


def has_clean_slate(agent: Agent, now: float) -> bool:
    """Say whether a new agent in its place would be bound by no less, and allowed no less."""
    paused_lately = any(now - at < pauses.DAY for at in agent.recent_pauses)
    bound = agent.pause or agent.terms or agent.fleet or agent.breaches_in_a_row or paused_lately
    return not (bound or approvals.unused(agent, now))
