"""An event, as `watch` follows those of all agents and reviews, and as a timeline lists one agent's."""

from dataclasses import dataclass

from pydantic import Field

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import Event, of_agents, of_findings, of_reviews
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.replies import StepView, View, timestamp
from dialectic_mcp.service.views import agents, inbox
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, event_queries, review_list_queries, tail
from dialectic_mcp.store.excerpt_queries import Stored
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.tail import Committed, Position

EVENTS_A_PAGE = 60

# The events of an agent that are shown: the word for each, and what is said if it has no text of its own.
_OWN_EVENTS: dict[type[Event], tuple[str, str]] = {
    of_agents.Registered: ("joined", ""),
    of_agents.CheckedIn: ("check-in", ""),
    of_agents.Denied: ("denied", ""),
    of_agents.UserAsked: ("request", "The user made a request."),
    of_agents.TurnEnded: ("sent back", ""),
    of_agents.Paused: ("paused", ""),
    of_agents.Resumed: ("resumed", "The pause was lifted."),
    of_agents.SteppedIn: ("operator", ""),
    of_agents.Retired: ("retired", ""),
    of_agents.Returned: ("returned", "It worked again, which ended its retirement."),
    of_agents.ApprovalUsed: ("approval", "It used its approval."),
    of_agents.ApprovalRevoked: ("revoked", "Its approval was taken back."),
}
# A timeline has these too. They are no news to `watch`, which has the events of reviews themselves.
_TIMELINE_EVENTS = _OWN_EVENTS | {
    of_agents.Checkpoint: ("pruned", "Its events up to here were pruned."),
    of_agents.Contested: ("review", "It took a rejection to review."),
    of_agents.WentAhead: ("review", "Its review ended in resume."),
    of_agents.EvidenceGiven: ("evidence", "It gave evidence for a term."),
    of_agents.TermJudged: ("judged", "A term was judged."),
    of_agents.DeadlineCame: ("deadline", "The time of a term ran out."),
}


class EventView(View):
    """One event. `outcome` and `ended_by` are set if it ended or escalated a review."""

    at: str
    event: str
    agent: str
    session_id: str | None = None
    verdict: str | None = None
    agrees: bool | None = None
    condition_id: str | None = None
    text: str | None = None
    outcome: str | None = None
    ended_by: str | None = None
    metrics: dict[str, float] | None = None
    # What a hook saw of the call, for as long as that is kept.
    step: StepView | None = None
    # What happened, in a word and in a sentence.
    word: str = Field(exclude=True)
    sentence: str = Field("", exclude=True)


@dataclass(frozen=True)
class Timeline:
    """A page of an agent's events by their numbers, newest first. `older` is the next page's `before`."""

    events: dict[int, EventView]
    older: int | None


@dataclass(frozen=True)
class Totals:
    """The counts that `watch` shows below its events. `inbox` stops at `inbox.MOST_COUNTED`."""

    inbox: int
    paused: int
    open: int


def start(work: Work, earlier: int) -> Position:
    """Return a position from which the `earlier` latest events are still to come."""
    return tail.before_latest(work.tx, earlier)


def after(work: Work, position: Position) -> tuple[list[EventView], Position]:
    """Return what has happened since `position`, and the position to ask from next."""
    rows, position = tail.after(work.tx, position, work.now)
    return [_view(work, row) for row in rows if _is_news(row) and _is_kept(work, row)], position


def version(work: Work) -> int:
    """Return a number that changes whenever anything is recorded."""
    return event_queries.version(work.tx)


def totals(work: Work) -> Totals:
    """Count the inbox's items, the paused agents and the open reviews."""
    paused = agent_list_queries.count_paused(work.tx) + len(agents.held_by_relatives(work))
    return Totals(inbox.count(work), paused, review_list_queries.count_open(work.tx))


def timeline(work: Work, agent: Agent, before: int | None = None) -> Timeline:
    """Return a page of the agent's events: the latest, or those below the number `before`."""
    rows = event_queries.before(work.tx, agent.id, before or work.tx.version(agent) + 1, EVENTS_A_PAGE)
    shown = {seq: _view(work, row) for seq, row in rows.items() if _is_among(row.event, _TIMELINE_EVENTS)}
    is_pruned_below = any(isinstance(row.event, of_agents.Checkpoint) for row in rows.values())
    has_older = len(rows) == EVENTS_A_PAGE and min(rows) > 1 and not is_pruned_below
    return Timeline(shown, min(rows) if has_older else None)


def _is_among(event: Event, shown: dict[type[Event], tuple[str, str]]) -> bool:
    if isinstance(event, of_agents.TurnEnded):
        return event.sent_back is not None
    return type(event) in shown


def _is_news(row: Committed) -> bool:
    if row.thing == REVIEW.name:
        return not isinstance(row.event, of_reviews.TermsBound)
    return isinstance(row.event, of_findings.Recorded) or _is_among(row.event, _OWN_EVENTS)


def _is_kept(work: Work, row: Committed) -> bool:
    """Say whether the event's thing is still there. On PostgreSQL a prune can commit between two queries."""
    if row.thing == REVIEW.name:
        return work.tx.find(REVIEW, row.key) is not None
    return row.thing != AGENT.name or work.tx.find(AGENT, row.key) is not None


def _view(work: Work, row: Committed) -> EventView:
    event = row.event
    word, stock = _TIMELINE_EVENTS.get(type(event), (event.name.removeprefix("term_").replace("_", " "), ""))
    view = EventView(
        at=timestamp(row.at), event=event.name, agent="", text=event.gist, word=word, sentence=""
    )
    if isinstance(event, of_findings.Recorded):
        view.event = view.word = "finding"
        view.agent, view.text = event.agent, row.changed["summary"]
    elif row.thing == REVIEW.name:
        _fill_from_review(work, row, view)
    else:
        _fill_from_agent(work, row, view)
    view.sentence = view.sentence or view.text or stock
    return view


def _fill_from_review(work: Work, row: Committed, view: EventView) -> None:
    view.agent = work.tx.get(REVIEW, row.key).author
    view.session_id = row.key
    view.outcome, view.ended_by = row.changed.get("outcome"), row.changed.get("ended_by")
    match event := row.event:
        case of_reviews.SynthesisMade():
            view.agent, view.agrees = event.agent, event.agrees
            view.word = "agrees" if event.agrees else "disagrees"
        case of_reviews.MoveMade() | of_reviews.Decided():
            view.agent = event.agent
        case of_reviews.Noted():
            view.agent, view.condition_id = event.agent or view.agent, event.condition_id


def _fill_from_agent(work: Work, row: Committed, view: EventView) -> None:
    view.agent = work.tx.get(AGENT, row.key).name
    view.session_id = getattr(row.event, "session_id", None)
    excerpt = evidence.excerpt_of(work, row.key, row.request_key)
    match event := row.event:
        case of_agents.CheckedIn():
            view.verdict, view.metrics = event.verdict, event.metrics
            view.step = evidence.step_view(Stored(row.at, "step", excerpt)) if excerpt else None
            view.word = _result(event, view.step) or view.word
        case of_agents.Denied() if excerpt:
            view.step = evidence.step_view(Stored(row.at, "denied", excerpt))
            view.sentence = excerpt.why or ""
        case of_agents.UserAsked() if excerpt:
            view.text = excerpt.request
        case of_agents.Paused(note=None):
            cause = evidence.excerpt_of(work, row.key, row.changed["pause"]["cause"].get("step"))
            view.text = quoted(event.reason, cause)
        case of_agents.SteppedIn():
            view.text = f"{'Paused' if event.act == 'pause' else 'Resumed'} by {event.agent}."


def _result(event: of_agents.CheckedIn, step: StepView | None) -> str | None:
    """Say how a step came out, if that is known. A hook reports an exit code, and an agent an outcome."""
    if event.verdict == "reject":
        return "rejected"
    if event.exit_code or event.outcome == "failure" or (step and step.error):
        return "failed"
    return "ok" if event.exit_code == 0 or event.outcome == "success" else None
