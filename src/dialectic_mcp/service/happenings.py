"""What happens to agents and reviews, as it happens."""

from dataclasses import dataclass

from dialectic_mcp.replies import timestamp
from dialectic_mcp.service import inbox
from dialectic_mcp.service.operator_replies import Happening
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import tail, tallies
from dialectic_mcp.store.kinds import AGENT, FINDING, REVIEW
from dialectic_mcp.store.tail import Logged, Position

# An agent's other events only mirror one of its review's.
_OF_AGENTS = ("registered", "check_in", "paused", "resumed", "approval_used")
_TEXTS = ("summary", "action", "issue_description", "root_cause", "reasoning", "note", "reason")
MOST_COUNTED = 100


@dataclass(frozen=True)
class Totals:
    """`inbox` stops at `MOST_COUNTED`."""

    inbox: int
    paused: int
    open: int


def start(work: Work, earlier: int) -> Position:
    """A position from which the `earlier` latest events are still to come."""
    return tail.before_latest(work.tx, earlier)


def after(work: Work, position: Position) -> tuple[list[Happening], Position]:
    logged, position = tail.after(work.tx, position, work.now)
    return [_happening(work, each) for each in logged if _is_told(each)], position


def totals(work: Work) -> Totals:
    waiting = len(inbox.items(work, MOST_COUNTED))
    return Totals(waiting, tallies.paused_agents(work.tx), tallies.open_reviews(work.tx))


def _is_told(event: Logged) -> bool:
    if event.thing == AGENT.name:
        return event.kind in _OF_AGENTS
    if event.thing == FINDING.name:
        return event.kind == "recorded"
    return event.thing == REVIEW.name and event.kind != "terms_bound"


def _happening(work: Work, event: Logged) -> Happening:
    data = event.data
    if event.thing == FINDING.name:
        return Happening(
            at=timestamp(event.at), event="finding", agent=data["agent"], text=event.changed["summary"]
        )
    if event.thing == AGENT.name:
        agent, session_id = work.tx.get(AGENT, event.key).name, data.get("session_id")
    else:
        agent, session_id = data.get("agent") or work.tx.get(REVIEW, event.key).author, event.key
    return Happening(
        at=timestamp(event.at),
        event=event.kind,
        agent=agent,
        session_id=session_id,
        text=next((data[key] for key in _TEXTS if data.get(key)), None),
        **{key: data.get(key) for key in ("verdict", "agrees", "condition_id", "metrics")},
        **{key: event.changed.get(key) for key in ("outcome", "ended_by")},
    )
