"""An event, as `watch` follows those of all agents and reviews, and as a timeline lists one agent's."""

import math
from itertools import islice

from pydantic import Field

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import Event, of_agents, of_findings, of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.replies import StepView, View, timestamp
from dialectic_mcp.service.views import agents, inbox
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, event_queries, review_list_queries, tail
from dialectic_mcp.store.excerpt_queries import Stored
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.tail import Committed, Position

EVENTS_A_PAGE = 60
MOST_SUBAGENTS = 30
MOST_AGREEMENTS = 50
# What a timeline can be narrowed to. Of check-ins, only failures are landmarks.
NARROWINGS: dict[str, type[Event] | None] = {
    "": None,
    "failed": of_agents.CheckedIn,
    "denied": of_agents.Denied,
}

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
    of_agents.UserTold: ("told you", "The user was shown a notice."),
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
    # In a conversation's timeline: the subagent whose event it is.
    subagent: str | None = Field(default=None, exclude=True)
    # What happened, in a word and in a sentence.
    word: str = Field(exclude=True)
    sentence: str = Field("", exclude=True)


@immutable
class Timeline:
    """A page of a conversation's events, each under an id, newest first. `older` is the next page's `before`."""

    events: dict[str, EventView]
    older: float | None


@immutable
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


def timeline(work: Work, agent: Agent, before: float | None = None, only: str = "") -> Timeline:
    """Return a page of the events of an agent and its subagents: the latest, or those before a time.

    `only` is one of `NARROWINGS`.
    """
    family = [agent, *agent_list_queries.subagents(work.tx, agent, MOST_SUBAGENTS)]
    rows = [row for each in family for row in _before(work, each, before, NARROWINGS[only])]
    rows.sort(key=lambda row: (row.at, row.seq), reverse=True)
    page, rest = rows[:EVENTS_A_PAGE], rows[EVENTS_A_PAGE:]
    # The next page starts at a time, so the events of one moment have to stay together.
    if rest and page[0].at > rest[0].at:
        page = [row for row in page if row.at > rest[0].at]
    shown = {}
    for row in (row for row in page if _is_among(row.event, _TIMELINE_EVENTS)):
        view = shown[f"{row.key}-{row.seq}"] = _view(work, row)
        view.subagent = view.agent.removeprefix(agent.name).removeprefix("/") or None
    return Timeline(shown, page[-1].at if rest else None)


def _before(work: Work, agent: Agent, before: float | None, kind: type[Event] | None) -> list[Committed]:
    """Read a page of one agent's events, and one more, which tells whether another page follows."""
    last = work.tx.version(agent)
    if before:
        last = event_queries.last_seq_at(work.tx, agent.id, math.nextafter(before, 0))
    if kind:
        return event_queries.landmarks_before(work.tx, agent.id, kind, last + 1, EVENTS_A_PAGE + 1)
    return event_queries.before(work.tx, agent.id, last + 1, EVENTS_A_PAGE + 1)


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
        at=timestamp(row.at),
        event=event.name,
        agent="",
        text=event.gist,
        word=word,
        sentence="",
        subagent=None,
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
        case of_agents.UserTold() if excerpt:
            view.text = excerpt.summary
        case of_agents.TermJudged():
            _fill_from_verdict(work, row, view)
        case of_agents.SteppedIn():
            view.text = f"{'Paused' if event.act == 'pause' else 'Resumed'} by {event.agent}."


def _fill_from_verdict(work: Work, row: Committed, view: EventView) -> None:
    """Say which term was judged, and how. Only its review has that, under the same time."""
    for review in islice(review_list_queries.latest_with_terms(work.tx, row.key), MOST_AGREEMENTS):
        for term in review.agreed:
            if term.settled_at == row.at:
                view.word, view.session_id, view.condition_id = term.state, review.id, term.id
                view.text = f"Judged {'met' if term.state == 'met' else 'not met'}: {term.condition.text}"
                return


def _result(event: of_agents.CheckedIn, step: StepView | None) -> str | None:
    """Say how a step came out, if that is known. A hook reports an exit code, and an agent an outcome."""
    if event.verdict == "reject":
        return "rejected"
    if event.exit_code or event.outcome == "failure" or (step and step.error):
        return "failed"
    return "ok" if event.exit_code == 0 or event.outcome == "success" else None
