"""What each page of the console gathers. Every list is cut into pages, so the size of the record hardly matters."""

from collections import Counter
from dataclasses import replace
from typing import Generic, TypeVar

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.findings import searching
from dialectic_mcp.service.replies import FindingView
from dialectic_mcp.service.views import (
    activity,
    agent_detail,
    agents,
    cases,
    copies,
    events,
    history,
    inbox,
    reports,
    reviews,
)
from dialectic_mcp.service.views.agent_detail import AgentDetail, ApprovalView
from dialectic_mcp.service.views.cases import Case
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, event_queries
from dialectic_mcp.undo.copies import Copies

T = TypeVar("T")

ROWS_A_PAGE = 25
# What each state that a list can be narrowed to stands for: a status and retirement, or a status and an outcome.
AGENT_STATES = {
    "": agents.Wanted(),
    "paused": agents.Wanted(status="paused"),
    "probation": agents.Wanted(status="probation"),
    "retired": agents.Wanted(retired=True),
}
REVIEW_STATES = {
    "": ("all", None),
    "open": ("open", None),
    "escalated": ("open", "escalate"),
    "resumed": ("all", "resume"),
    "blocked": ("all", "block"),
}


@immutable
class Listing(Generic[T]):
    """One page of a list, numbered from 1."""

    rows: list[T]
    number: int
    has_more: bool


@immutable
class InboxScreen:
    """The cases that wait, how many each project has, and the latest approvals that can still be revoked.

    With no case, it has the activity in their place.
    """

    cases: list[Case]
    has_more: bool
    projects: Counter[str]
    approvals: list[ApprovalView]
    activity: "ActivityScreen | None"
    has_agents: bool


@immutable
class ActivityScreen:
    """The counts of the last week, a page of interventions, and the projects to narrow them to."""

    counts: dict[activity.Kind, int]
    page: Listing[activity.Intervention]
    projects: list[str]


@immutable
class AgentScreen:
    """An agent, the case for pausing or resuming it, and its past."""

    agent: AgentDetail
    case: Case
    history: history.History
    timeline: events.Timeline
    subagents: list[str]


@immutable
class ReviewScreen:
    """A review's report, what can be settled in it, and its approval if that can still be revoked."""

    report: reports.ReviewReport
    cases: list[Case]
    approvals: list[ApprovalView]


def of_inbox(work: Work, limit: int, project: str | None = None, store: Copies | None = None) -> InboxScreen:
    """Gather the first `limit` cases that need a person, and after them those that wait for an agent's answer."""
    found = inbox.items(work, limit + 1, project)
    answered = [item for item in inbox.answered(work) if project in (None, item.project)]
    resumed = event_queries.lately_resumed(work.tx)
    return InboxScreen(
        cases=[cases.of_item(work, item) for item in [*found[:limit], *answered]],
        has_more=len(found) > limit,
        projects=inbox.projects(work),
        approvals=[each for agent in resumed for each in agent_detail.unused_approvals(work, agent)],
        activity=None if found or project else of_activity(work, None, None, 1, store),
        has_agents=agent_list_queries.any_exists(work.tx),
    )


def of_activity(
    work: Work, kind: activity.Kind | None, project: str | None, number: int, store: Copies | None = None
) -> ActivityScreen:
    """Gather a page of the interventions of one kind and in one project. None means any.

    With a `store`, its copies of work are among them.
    """
    skip, limit = _bounds(number)
    copied = copies.of_losses(store) if store else []
    found = activity.listed(work, None, limit, skip=skip, kind=kind, project=project, copied=copied)
    return ActivityScreen(
        activity.counts(work, activity.WEEK), _listing(found, number), activity.projects(work)
    )


def of_agents(work: Work, state: str, words: str, number: int) -> Listing[agents.AgentSummary]:
    """List the agents in a state of `AGENT_STATES` that have these words.

    Subagents are inside their conversations, unless a state is asked for or no conversation has the words.
    """
    skip, limit = _bounds(number)
    wanted = replace(AGENT_STATES[state], words=words, subagents=bool(state))
    found = agents.listed(work, wanted, limit, skip)
    if words and not found:
        found = agents.listed(work, replace(wanted, subagents=True), limit, skip)
    return _listing(found, number)


def of_agent(work: Work, name: str, before: float | None, only: str, until: int | None) -> AgentScreen:
    """Gather one agent's page. `before` and `only` narrow its timeline, and `until` moves its chart back."""
    agent = agents.named(work, name)
    return AgentScreen(
        agent=agent_detail.by_name(work, agent.name),
        case=cases.of_agent(agent),
        history=history.latest(work, agent, until),
        timeline=events.timeline(work, agent, before, only),
        subagents=[each.name for each in agent_list_queries.subagents(work.tx, agent, events.MOST_SUBAGENTS)],
    )


def of_reviews(
    work: Work, query: str, state: str, name: str, age: float | None, number: int
) -> Listing[reviews.ListedReview]:
    """List the reviews in a state of `REVIEW_STATES`, of an agent, and of an age in seconds. Empty means any."""
    skip, limit = _bounds(number)
    status, outcome = REVIEW_STATES[state]
    found = reviews.listed(
        work, limit, skip=skip, query=query, status=status, outcome=outcome, agent=name or None, age=age
    )
    return _listing(found, number)


def of_review(work: Work, session_id: str) -> ReviewScreen:
    """Gather one review's page."""
    review = work.review(session_id)
    unused = agent_detail.unused_approvals(work, work.author(review))
    approvals = [each for each in unused if each.session_id == review.id]
    return ReviewScreen(reports.of_review(work, review.id), cases.in_review(work, review), approvals)


def of_findings(work: Work, query: str, status: str, number: int) -> Listing[FindingView]:
    """List the findings that match best, or with no query the newest."""
    skip, limit = _bounds(number)
    found = searching.list_findings(work, query, searching.Filters(status=status or None), limit)
    return _listing(found[skip:], number)


def of_copies(store: Copies, number: int) -> Listing[copies.ListedCopy]:
    """List this machine's copies of work, newest first."""
    return _listing(copies.listed(store, *_bounds(number)), number)


def _bounds(number: int) -> tuple[int, int]:
    """Return how many rows come before a page, and how many to ask for: one more tells if a page follows."""
    return (number - 1) * ROWS_A_PAGE, number * ROWS_A_PAGE + 1


def _listing(rows: list[T], number: int) -> Listing[T]:
    return Listing(rows[:ROWS_A_PAGE], number, len(rows) > ROWS_A_PAGE)
