"""An agent's pauses: why each began, and who lifted it for what reason."""

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events.of_agents import Paused, Resumed
from dialectic_mcp.rules.events.of_reviews import Decided
from dialectic_mcp.service.replies import View, timestamp
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import pause_queries, review_queries

MOST_PAUSES = 10
# No index finds pauses among an agent's events, so only this many are searched.
SEARCHED = 5_000


class PastPause(View):
    """One pause. With no `lifted_at`, it still holds or a later pause took its place."""

    at: str
    reason: str
    operator_note: str | None = None
    lifted_at: str | None = None
    # The review that lifted it, and the operator's reason if the operator did.
    session_id: str | None = None
    operator_reason: str | None = None


def held_by_relatives(work: Work) -> list[Agent]:
    """List the agents that only a relative's pause holds, but for the retired."""
    relatives = pause_queries.relatives_of_paused(work.tx)
    return [each for each in relatives if not each.retired and work.hold_on(each)]


def latest(work: Work, agent: Agent) -> list[PastPause]:
    """List an agent's latest pauses, oldest first."""
    last = work.tx.version(agent)
    return between(work, agent, last - SEARCHED, last)


def between(work: Work, agent: Agent, first: int, last: int) -> list[PastPause]:
    """List the last pauses that began among the agent's events with these numbers, oldest first."""
    found: list[PastPause] = []
    for each in pause_queries.pauses_and_resumes(work.tx, agent.id, first, last, 2 * MOST_PAUSES):
        event = each.event
        if isinstance(event, Paused):
            found.append(PastPause(at=timestamp(each.at), reason=event.reason, operator_note=event.note))
        elif found:
            found[-1].lifted_at = timestamp(each.at)
            found[-1].session_id = event.session_id
            found[-1].operator_reason = _operator_reason(work, event)
    return found[-MOST_PAUSES:]


def _operator_reason(work: Work, resumed: Resumed) -> str | None:
    """Return why the operator lifted a pause, directly or by deciding its review."""
    if resumed.reason or resumed.session_id is None:
        return resumed.reason
    events = (each.event for each in review_queries.events_of(work.tx, resumed.session_id))
    return next((event.reasoning for event in events if isinstance(event, Decided)), None)
