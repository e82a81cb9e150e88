"""What happens to agents and reviews, as it happens."""

from dataclasses import dataclass

from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import of_agents, of_findings, of_reviews
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.operator import inbox, retelling
from dialectic_mcp.service.operator.operator_views import Happening
from dialectic_mcp.service.operator.past_pauses import held_by_relatives
from dialectic_mcp.service.replies import StepView, timestamp
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import tail, tallies
from dialectic_mcp.store.excerpt_queries import Sort, Stored
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.tail import Committed, Position

# An agent's other events only mirror one of its review's.
_OF_AGENTS = (
    of_agents.Registered,
    of_agents.CheckedIn,
    of_agents.Denied,
    of_agents.UserAsked,
    of_agents.Paused,
    of_agents.Resumed,
    of_agents.SteppedIn,
    of_agents.Retired,
    of_agents.Returned,
    of_agents.ApprovalUsed,
    of_agents.ApprovalRevoked,
)
MOST_COUNTED = 100


@dataclass(frozen=True)
class Totals:
    """The counts that `watch` shows below its events. `inbox` stops at `MOST_COUNTED`."""

    inbox: int
    paused: int
    open: int


def start(work: Work, earlier: int) -> Position:
    """A position from which the `earlier` latest events are still to come."""
    return tail.before_latest(work.tx, earlier)


def after(work: Work, position: Position) -> tuple[list[Happening], Position]:
    """Return what has happened since `position`, and the position to ask from next."""
    logged, position = tail.after(work.tx, position, work.now)
    return [_happening(work, each) for each in logged if _is_told(each) and _is_kept(work, each)], position


def totals(work: Work) -> Totals:
    """Count the inbox's items, the paused agents and the open reviews."""
    waiting = len(inbox.items(work, MOST_COUNTED))
    paused = tallies.paused_agents(work.tx) + len(held_by_relatives(work))
    return Totals(waiting, paused, tallies.open_reviews(work.tx))


def _is_told(row: Committed) -> bool:
    if isinstance(row.event, of_agents.TurnEnded):
        return row.event.sent_back is not None
    if row.thing == REVIEW.name:
        return not isinstance(row.event, of_reviews.TermsBound)
    return isinstance(row.event, (*_OF_AGENTS, of_findings.Recorded))


def _is_kept(work: Work, row: Committed) -> bool:
    """Say whether the event's thing is still there. On PostgreSQL a prune can commit between two queries."""
    if row.thing == REVIEW.name:
        return work.tx.find(REVIEW, row.key) is not None
    return row.thing != AGENT.name or work.tx.find(AGENT, row.key) is not None


def _happening(work: Work, row: Committed) -> Happening:
    event, at = row.event, timestamp(row.at)
    if isinstance(event, of_findings.Recorded):
        return Happening(at=at, event="finding", agent=event.agent, text=row.changed["summary"])
    if row.thing == AGENT.name:
        told = Happening(at=at, event=event.name, agent=work.tx.get(AGENT, row.key).name)
    else:
        author = work.tx.get(REVIEW, row.key).author
        told = Happening(at=at, event=event.name, agent=author, session_id=row.key)
        told.outcome, told.ended_by = row.changed.get("outcome"), row.changed.get("ended_by")
    told.text = event.gist
    match event:
        case of_agents.CheckedIn():
            told.verdict, told.metrics = event.verdict, event.metrics
            told.step = _step(work, row, "step") if event.observed else None
        case of_agents.Denied():
            told.step = _step(work, row, "denied")
        case of_agents.UserAsked():
            asked = evidence.excerpt_of(work, row.key, row.request_key)
            told.text = asked.request if asked else None
        case of_agents.Paused(note=None):
            excerpt = evidence.excerpt_of(work, row.key, row.changed["pause"]["cause"].get("step"))
            told.text = quoted(event.reason, excerpt)
        case of_agents.SteppedIn():
            told.text = retelling.who_stepped_in(event)
        case of_agents.Resumed() | of_agents.ApprovalUsed() | of_agents.ApprovalRevoked():
            told.session_id = event.session_id
        case of_reviews.SynthesisMade():
            told.agent, told.agrees = event.agent, event.agrees
        case of_reviews.MoveMade() | of_reviews.Decided():
            told.agent = event.agent
        case of_reviews.Noted():
            told.agent, told.condition_id = event.agent or told.agent, event.condition_id
    return told


def _step(work: Work, row: Committed, sort: Sort) -> StepView | None:
    excerpt = evidence.excerpt_of(work, row.key, row.request_key)
    return evidence.step_view(Stored(row.at, sort, excerpt)) if excerpt else None
