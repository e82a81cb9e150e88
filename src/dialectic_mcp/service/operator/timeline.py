"""One agent's timeline: its commands, errors, denials, pauses and metrics, newest first."""

from dataclasses import dataclass, replace

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import Event, of_agents
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.operator import retelling
from dialectic_mcp.service.replies import StepView
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import console_queries
from dialectic_mcp.store.console_queries import Past
from dialectic_mcp.store.excerpt_queries import Stored

EVENTS_A_PAGE = 60

# The word for each event that is told by one, and what is said if the event has no text of its own.
_TOLD: dict[type[Event], tuple[str, str]] = {
    of_agents.Registered: ("joined", "It was seen for the first time."),
    of_agents.Checkpoint: ("pruned", "Its events up to here were pruned."),
    of_agents.CheckedIn: ("check-in", ""),
    of_agents.Denied: ("denied", ""),
    of_agents.UserAsked: ("request", "The user made a request."),
    of_agents.TurnEnded: ("sent back", ""),
    of_agents.Paused: ("paused", ""),
    of_agents.Resumed: ("resumed", "The pause was lifted."),
    of_agents.SteppedIn: ("operator", ""),
    of_agents.Retired: ("retired", ""),
    of_agents.Returned: ("returned", "It worked again, which ended its retirement."),
    of_agents.Contested: ("review", "It took a rejection to review."),
    of_agents.WentAhead: ("review", "Its review ended in resume."),
    of_agents.ApprovalUsed: ("approval", "It used its approval."),
    of_agents.ApprovalRevoked: ("revoked", "Its approval was taken back."),
    of_agents.EvidenceGiven: ("evidence", "It gave evidence for a term."),
    of_agents.TermJudged: ("judged", "A term was judged."),
    of_agents.DeadlineCame: ("deadline", "The time of a term ran out."),
}


@dataclass(frozen=True)
class Moment:
    """One line of a timeline. `step` has what a hook saw, for as long as that is kept."""

    seq: int
    at: float
    word: str
    text: str
    session_id: str | None = None
    step: StepView | None = None
    why_held: str | None = None
    verdict: str | None = None
    metrics: dict[str, float] | None = None


@dataclass(frozen=True)
class Timeline:
    """A page of moments. `older` is the `before` of the next page, if there is one."""

    moments: list[Moment]
    older: int | None


def of_agent(work: Work, agent: Agent, before: int | None = None) -> Timeline:
    """Tell a page of the agent's events: the latest, or those below the number `before`."""
    events = console_queries.events_before(
        work.tx, agent.id, before or work.tx.version(agent) + 1, EVENTS_A_PAGE
    )
    moments = [_moment(work, agent, each) for each in events if _is_told(each.event)]
    is_start = any(isinstance(each.event, of_agents.Checkpoint) for each in events)
    has_older = len(events) == EVENTS_A_PAGE and events[-1].seq > 1 and not is_start
    return Timeline(moments, events[-1].seq if has_older else None)


def _is_told(event: Event) -> bool:
    if isinstance(event, of_agents.TurnEnded):
        return event.sent_back is not None
    return type(event) in _TOLD


def _result(event: of_agents.CheckedIn, step: StepView | None) -> str | None:
    """Say how a step came out, if that is known. A hook reports an exit code, and an agent an outcome."""
    if event.exit_code or event.outcome == "failure" or (step and step.error):
        return "failed"
    return "ok" if event.exit_code == 0 or event.outcome == "success" else None


def _moment(work: Work, agent: Agent, past: Past) -> Moment:
    event = past.event
    word, stock = _TOLD[type(event)]
    moment = Moment(past.seq, past.at, word, event.gist or stock, getattr(event, "session_id", None))
    excerpt = evidence.excerpt_of(work, agent.id, past.key)
    match event:
        case of_agents.CheckedIn():
            step = evidence.step_view(Stored(past.at, "step", excerpt)) if excerpt else None
            word = _result(event, step) or word
            return replace(moment, word=word, step=step, verdict=event.verdict, metrics=event.metrics)
        case of_agents.Denied() if excerpt:
            step = evidence.step_view(Stored(past.at, "denied", excerpt))
            return replace(moment, step=step, why_held=excerpt.why or event.summary)
        case of_agents.UserAsked() if excerpt and excerpt.request:
            return replace(moment, text=excerpt.request)
        case of_agents.Paused(note=None):
            cause = evidence.excerpt_of(work, agent.id, past.changed["pause"]["cause"].get("step"))
            return replace(moment, text=quoted(event.reason, cause))
        case of_agents.SteppedIn():
            return replace(moment, text=retelling.who_stepped_in(event))
    return moment
