"""What a report shows. Every list has a limit, so that the size of the database hardly matters."""

from dataclasses import dataclass
from itertools import chain, islice

from dialectic_mcp.agents import pauses
from dialectic_mcp.agents.model import Agent, Status
from dialectic_mcp.events import Event
from dialectic_mcp.replies import ConditionView, StepView
from dialectic_mcp.review.model import Agreed, Review
from dialectic_mcp.service.agents import agent_views, evidence
from dialectic_mcp.service.operator import inbox, overview
from dialectic_mcp.service.operator.operator_views import InboxItem
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import history_queries, operator_queries, review_queries
from dialectic_mcp.store.chain import Logged

MOST_AGENTS = 24
MOST_REVIEWS = 50
MOST_NEEDS = 20
# How many of an agent's events a chart covers: at most, and before and after a review.
MOST_EVENTS = 200
BEFORE, AFTER = 30, 8
MOST_AGREEMENTS = 10
LATEST_STEPS = 5


@dataclass(frozen=True)
class History:
    """A stretch of an agent's events, and the terms to draw on it, each with the time when it was agreed."""

    events: list[Logged[Event]]
    terms: list[tuple[float, Agreed]]
    earlier_left_out: bool
    later_left_out: bool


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
    # Over the whole database: agents, paused, reviews, open, and reviews by outcome and by follow-up.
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
    return FleetReport(
        at=work.now,
        totals=history_queries.totals(work.tx),
        needs=needs[:MOST_NEEDS],
        more_needs=len(needs) > MOST_NEEDS,
        agents=[_agent(work, each) for each in history_queries.agents_of_note(work.tx, MOST_AGENTS)],
        reviews=[_review(work, each) for each in islice(ranked, MOST_REVIEWS)],
    )


def _agent(work: Work, agent: Agent) -> AgentReport:
    hold, last = work.hold_on(agent), work.tx.version(agent)
    agreements = list(islice(operator_queries.latest_with_terms(work.tx, agent.id), MOST_AGREEMENTS))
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
        history=_history(work, agent, last - MOST_EVENTS + 1, last, agreements),
    )


def _review(work: Work, review: Review) -> ReviewReport:
    """Gather one review's report.

    Its chart runs from shortly before its cause to shortly after its last term was settled.
    """
    author = work.author(review)
    began = review.pause.at if review.pause else review.opened_at
    first = history_queries.last_seq_at(work.tx, author.id, began) - BEFORE
    last = first + MOST_EVENTS - 1
    if review.resolved_at and all(each.settled_at for each in review.agreed):
        ended = max([review.resolved_at, *(each.settled_at or 0.0 for each in review.agreed)])
        last = min(last, history_queries.last_seq_at(work.tx, author.id, ended) + AFTER)
    return ReviewReport(
        work.now, overview.story(work, review.id), _history(work, author, first, last, [review])
    )


def _history(work: Work, agent: Agent, first: int, last: int, agreements: list[Review]) -> History:
    return History(
        events=history_queries.events_between(work.tx, agent.id, first, last),
        terms=[(review.resolved_at or 0.0, each) for review in agreements for each in review.agreed],
        # An agent's first event is its registration.
        earlier_left_out=first > 2,
        later_left_out=last < work.tx.version(agent),
    )
