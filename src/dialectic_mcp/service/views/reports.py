"""What a report gathers. Every list has a limit, so that the size of the database hardly matters."""

from itertools import chain, islice

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.replies import StepView
from dialectic_mcp.service.views import activity, agents, history, inbox, reviews
from dialectic_mcp.service.views.agents import AgentSummary, Wanted
from dialectic_mcp.service.views.history import History
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, review_list_queries, review_queries

MOST_AGENTS = 24
MOST_REVIEWS = 50
MOST_NEEDS = 20
MOST_INTERVENTIONS = 30
LATEST_STEPS = 5


@immutable
class AgentReport:
    """One agent's section of a fleet's report."""

    agent: AgentSummary
    steps: list[StepView]
    history: History


@immutable
class ReviewReport:
    """A review, with its author's history around it, as of the time `at`."""

    at: float
    review: reviews.ReviewView
    history: History


@immutable
class AgentCounts:
    """How many agents there are. The retired are in none of the other counts."""

    total: int
    paused: int
    # Those of the paused that only a relative's pause holds.
    held: int
    retired: int


@immutable
class FleetReport:
    """The latest interventions, the totals, the inbox, and the most notable agents and reviews, as of the time `at`."""

    at: float
    # Of the last week.
    intervention_counts: dict[activity.Kind, int]
    interventions: list[activity.Intervention]
    agent_counts: AgentCounts
    review_counts: review_list_queries.ReviewCounts
    needs: list[inbox.InboxItem]
    more_needs: bool
    agents: list[AgentReport]
    reviews: list[ReviewReport]


def of_review(work: Work, session_id: str) -> ReviewReport:
    """Gather the report of the review that this id, or start of one, names."""
    review = work.review(session_id)
    return ReviewReport(work.now, reviews.by_id(work, review.id), history.around(work, review))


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
        intervention_counts=activity.counts(work, activity.WEEK),
        interventions=activity.listed(work, None, MOST_INTERVENTIONS, with_retired=False),
        agent_counts=_agent_counts(work),
        review_counts=review_list_queries.counts(work.tx),
        needs=needs[:MOST_NEEDS],
        more_needs=len(needs) > MOST_NEEDS,
        agents=[_agent(work, each) for each in _agents_of_note(work)],
        reviews=[found for each in islice(ranked, MOST_REVIEWS) if (found := _unless_pruned(work, each))],
    )


def _agent_counts(work: Work) -> AgentCounts:
    held = len(agents.held_by_relatives(work))
    return AgentCounts(
        total=agent_list_queries.count(work.tx, retired=False),
        paused=agent_list_queries.count_paused(work.tx) + held,
        held=held,
        retired=agent_list_queries.count(work.tx, retired=True),
    )


def _agents_of_note(work: Work) -> list[AgentSummary]:
    """Choose the agents to show: the paused, then those whom their pauses hold, then those seen last."""
    paused = sorted(
        agents.listed(work, Wanted(status="paused")), key=lambda each: (bool(each.held_by), each.agent)
    )
    others = [each for each in agents.listed(work, Wanted(), MOST_AGENTS) if each.status != "paused"]
    return [*paused, *others][:MOST_AGENTS]


def _agent(work: Work, summary: AgentSummary) -> AgentReport:
    agent = work.agent(summary.agent)
    steps = evidence.steps(work, agent.id, work.now, work.now, LATEST_STEPS)
    return AgentReport(summary, steps, history.latest(work, agent))


def _unless_pruned(work: Work, review: Review) -> ReviewReport | None:
    """Gather a review's report, unless it is gone. On PostgreSQL a prune can commit between two queries."""
    try:
        return of_review(work, review.id)
    except (Refusal, LookupError):
        if review_queries.by_prefix(work.tx, review.id):
            raise
        return None
