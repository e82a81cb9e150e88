"""What a report shows. Every list has a limit, so that the size of the database hardly matters."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.model import Agent, Status
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import Event
from dialectic_mcp.rules.events.of_agents import Paused
from dialectic_mcp.rules.review.model import Agreed, Review
from dialectic_mcp.service.agents import agent_views, evidence
from dialectic_mcp.service.operator import inbox, overview, past_pauses
from dialectic_mcp.service.operator.operator_views import InboxItem
from dialectic_mcp.service.replies import ConditionView, StepView
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import history_queries, operator_queries, pause_queries, review_queries, withdrawals
from dialectic_mcp.store.chain import Logged

MOST_AGENTS = 24
MOST_REVIEWS = 50
MOST_NEEDS = 20
# How many of an agent's events a chart covers: at most, and before and after a review.
MOST_EVENTS = 200
BEFORE, AFTER = 30, 8
# Of a wait with more events than this, only the first and last few are drawn.
LONG_WAIT, EDGE = 40, 8
MOST_AGREEMENTS = 10
LATEST_STEPS = 5


@dataclass(frozen=True)
class History:
    """A stretch of an agent's events, and the terms to draw on it, each with the time when it was agreed."""

    events: list[Logged[Event]]
    terms: list[tuple[float, Agreed]]
    earlier_left_out: bool
    later_left_out: bool
    # The numbers of the events that are left out of the middle of each long wait.
    folds: list[range] = field(default_factory=list)
    pauses: list[past_pauses.PastPause] = field(default_factory=list)
    older_terms_left_out: bool = False


@dataclass(frozen=True)
class AgentReport:
    """One agent's section of a fleet's report."""

    name: str
    status: Status
    held_because: str | None
    check_ins: int
    record: dict[str, int]
    conditions: list[ConditionView]
    steps: list[StepView]
    history: History


@dataclass(frozen=True)
class ReviewReport:
    """A review, with its author's history around it, as of the time `at`."""

    at: float
    story: overview.Story
    history: History


@dataclass(frozen=True)
class FleetReport:
    """The totals, the inbox, and the most notable agents and reviews, as of the time `at`."""

    at: float
    # Over the whole database: agents, paused, retired, reviews, open, and reviews by outcome and by follow-up.
    # `paused` includes the `held`, whom a relative's pause holds. `block` leaves out the `withdrawn`.
    totals: dict[str, int]
    needs: list[InboxItem]
    more_needs: bool
    agents: list[AgentReport]
    reviews: list[ReviewReport]


def of_review(work: Work, session_id: str) -> ReviewReport:
    """Gather the report of the review that this id, or start of one, names."""
    return _review(work, work.review(session_id))


def of_fleet(work: Work) -> FleetReport:
    """Gather the report of the whole fleet.

    Paused agents and open reviews come first, then the latest of each.
    """
    needs = inbox.items(work, MOST_NEEDS + 1)
    ranked = chain(
        review_queries.listed(work.tx, "open"), review_queries.newest(work.tx, ~review_queries.OPEN)
    )
    held = past_pauses.held_by_relatives(work)
    return FleetReport(
        at=work.now,
        totals=_totals(work, len(held)),
        needs=needs[:MOST_NEEDS],
        more_needs=len(needs) > MOST_NEEDS,
        agents=[_agent(work, each) for each in _agents_of_note(work, held)],
        reviews=[found for each in islice(ranked, MOST_REVIEWS) if (found := _unless_pruned(work, each))],
    )


def _totals(work: Work, held: int) -> dict[str, int]:
    stored, withdrawn = history_queries.totals(work.tx), withdrawals.count(work.tx)
    return stored | {
        "paused": stored["paused"] + held,
        "held": held,
        "block": stored["block"] - withdrawn,
        "withdrawn": withdrawn,
    }


def _agents_of_note(work: Work, held: list[Agent]) -> list[Agent]:
    """Choose the agents to show: the paused, then those whom their pauses hold, then those seen last."""
    ranked = history_queries.agents_of_note(work.tx, MOST_AGENTS)
    paused = [each for each in ranked if each.pause]
    chosen = {each.id: each for each in (*paused, *held, *ranked)}
    return list(chosen.values())[:MOST_AGENTS]


def _agent(work: Work, agent: Agent) -> AgentReport:
    hold = work.hold_on(agent)
    held_because = None
    if hold:
        whose = "" if hold.agent is agent else f"The pause on {hold.agent.name} holds it. "
        held_because = (
            f"{whose}{evidence.cause_of(work, hold.agent.id, hold.pause)} {hold.pause.note or ''}".strip()
        )
    return AgentReport(
        name=agent.name,
        status=pauses.status(agent, hold),
        held_because=held_because,
        check_ins=agent.eisv.check_ins,
        record=agent_views.record(agent),
        conditions=agent_views.terms_in_force(work, agent),
        steps=evidence.steps(work, agent.id, work.now, work.now, LATEST_STEPS),
        history=latest_history(work, agent),
    )


def latest_history(work: Work, agent: Agent) -> History:
    """Gather an agent's latest events. What is folded out of a long pause does not count toward the limit."""
    last = work.tx.version(agent)
    marks = pause_queries.pauses_and_resumes(
        work.tx, agent.id, last - past_pauses.SEARCHED, last, MOST_EVENTS
    )
    ends = [*(each.seq for each in marks), last]
    first = last - MOST_EVENTS + 1
    folds: list[range] = []
    for mark, end in reversed(list(zip(marks, ends[1:], strict=True))):
        if isinstance(mark.event, Paused) and end - EDGE >= first and (fold := _fold(mark.seq, end)):
            folds.insert(0, fold)
            first -= len(fold)
    agreements = list(islice(operator_queries.latest_with_terms(work.tx, agent.id), MOST_AGREEMENTS + 1))
    return replace(
        _history(work, agent, first, last, folds, agreements[:MOST_AGREEMENTS]),
        pauses=past_pauses.latest(work, agent),
        older_terms_left_out=len(agreements) > MOST_AGREEMENTS,
    )


def _unless_pruned(work: Work, review: Review) -> ReviewReport | None:
    """Gather a review's report, unless it is gone. On PostgreSQL a prune can commit between two queries."""
    try:
        return _review(work, review)
    except (Refusal, LookupError):
        if review_queries.by_prefix(work.tx, review.id):
            raise
        return None


def _review(work: Work, review: Review) -> ReviewReport:
    """Gather one review's report.

    Its chart runs from shortly before its cause to shortly after its last term was settled.
    """
    author = work.author(review)
    seq_at = partial(history_queries.last_seq_at, work.tx, author.id)
    began = seq_at(review.pause.at if review.pause else review.opened_at)
    fold = _fold(began, seq_at(review.resolved_at or work.now))
    first = began - BEFORE
    last = first + MOST_EVENTS - 1 + len(fold)
    if review.resolved_at and all(each.settled_at for each in review.agreed):
        ended = max([review.resolved_at, *(each.settled_at or 0.0 for each in review.agreed)])
        last = min(last, seq_at(ended) + AFTER)
    history = replace(
        _history(work, author, first, last, [fold] if fold else [], [review]),
        pauses=past_pauses.between(work, author, first, last),
    )
    return ReviewReport(work.now, overview.story(work, review.id), history)


def _fold(began: int, ended: int) -> range:
    """Return the numbers of the events to leave out of a wait between these two: none, if it is short."""
    if ended - began <= LONG_WAIT:
        return range(0)
    return range(began + EDGE + 1, ended - EDGE)


def _history(
    work: Work, agent: Agent, first: int, last: int, folds: list[range], agreements: list[Review]
) -> History:
    """Read the events from `first` to `last`, but for those in `folds`."""
    starts = [first, *(fold.stop for fold in folds)]
    ends = [*(fold.start - 1 for fold in folds), last]
    events = []
    for start, end in zip(starts, ends, strict=True):
        events += history_queries.events_between(work.tx, agent.id, start, end)
    return History(
        events=events,
        terms=[(review.resolved_at or 0.0, each) for review in agreements for each in review.agreed],
        # An agent's first event is its registration.
        earlier_left_out=first > 2,
        later_left_out=last < work.tx.version(agent),
        folds=folds,
    )
