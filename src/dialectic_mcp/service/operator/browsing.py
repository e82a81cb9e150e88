"""What the console's pages show. Every list is cut into pages, so the size of the record hardly matters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Generic, TypeVar

from dialectic_mcp.rules.agents import approvals, pauses
from dialectic_mcp.rules.agents.model import Agent, Presence, Status
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.knowledge import precedents, words
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.findings import searching
from dialectic_mcp.service.operator import cases, inbox, overview, report_contents, timeline
from dialectic_mcp.service.operator.cases import Case
from dialectic_mcp.service.operator.operator_views import AgentDetail
from dialectic_mcp.service.replies import FindingView, SessionSummary
from dialectic_mcp.service.reviews import review_views
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import console_queries, finding_queries, full_text, operator_queries, review_queries
from dialectic_mcp.store.kinds import REVIEW
from dialectic_mcp.store.operator_queries import Filter
from dialectic_mcp.store.tables import precedent_text

T = TypeVar("T")

A_PAGE = 25
# A search reads this many of the newest open reviews, which no index has, and about as many resolved matches.
OPEN_SEARCHED, RESOLVED_SEARCHED = 200, 50
SHORTEST_ID = 4
RECENT = 5
MOST_COUNTED = 100
# The filter behind each state that the list of reviews can be narrowed to.
STATES = {
    "": Filter(),
    "open": Filter(status="open"),
    "escalated": Filter(phase="escalated"),
    "resumed": Filter(outcome="resume"),
    "blocked": Filter(outcome="block"),
}


@dataclass(frozen=True)
class Page(Generic[T]):
    """One page of a list, numbered from 1."""

    rows: list[T]
    number: int
    has_more: bool


@dataclass(frozen=True)
class Approved:
    """An approval that is not used yet."""

    agent: str
    session_id: str
    action: str
    folder: str | None
    until: float


@dataclass(frozen=True)
class Inbox:
    """The cases that wait, the latest approvals that can still be revoked, and the latest reviews."""

    cases: list[Case]
    approved: list[Approved]
    recent: list[SessionSummary]
    has_agents: bool


@dataclass(frozen=True)
class AgentRow:
    """An agent as a list shows it."""

    name: str
    status: Status
    held_because: str | None
    risk: float
    check_ins: int
    terms: int
    seen: Presence
    retired: bool


@dataclass(frozen=True)
class AgentPage:
    """All about one agent. `held_by` names the relative whose pause holds it."""

    agent: AgentDetail
    case: Case
    held_by: str | None
    approved: list[Approved]
    history: report_contents.History
    timeline: timeline.Timeline


@dataclass(frozen=True)
class ReviewPage:
    """A review's report, what can be settled in it, and whether its approval can still be revoked."""

    report: report_contents.ReviewReport
    cases: list[Case]
    approved: list[Approved]


def version(work: Work) -> int:
    """Return a number that changes whenever anything is recorded."""
    return console_queries.version(work.tx)


def waiting(work: Work) -> int:
    """Count the things that need a person, up to `MOST_COUNTED`."""
    return inbox.count(work, MOST_COUNTED)


def needs(work: Work, limit: int) -> Inbox:
    """Gather the cases that need a person."""
    found = cases.waiting(work, limit)
    recent = [] if found else overview.sessions(work, RECENT)
    lately = console_queries.lately_resumed(work.tx)
    approved = [each for author in lately for each in _approved(work, author)]
    return Inbox(found, approved, recent, bool(found or recent) or console_queries.has_agents(work.tx))


def agents(work: Work, status: str, part: str, number: int) -> Page[AgentRow]:
    """List the agents of a status, or all, whose name has `part`. Only the status "retired" lists those."""
    found: Iterable[tuple[Agent, Presence]]
    if status == "paused":
        found = (each for each in console_queries.in_paused_families(work.tx, part) if work.hold_on(each[0]))
    elif status == "probation":
        found = (each for each in console_queries.under_terms(work.tx, part) if not work.hold_on(each[0]))
    else:
        found = console_queries.latest_agents(work.tx, part, number * A_PAGE + 1, retired=status == "retired")
    page = _page(found, number)
    return Page([_agent_row(work, *each) for each in page.rows], number, page.has_more)


def agent(work: Work, name: str, before: int | None) -> AgentPage:
    """Gather one agent's page, with its timeline from below the event `before`."""
    found = work.agent(name, by_prefix=True)
    hold = work.hold_on(found)
    return AgentPage(
        agent=overview.agent(work, found.name),
        case=cases.of_agent(found),
        held_by=hold.agent.name if hold and hold.agent is not found else None,
        approved=_approved(work, found),
        history=report_contents.latest_history(work, found),
        timeline=timeline.of_agent(work, found, before),
    )


def reviews(
    work: Work, query: str, state: str, name: str, age: float | None, number: int
) -> Page[SessionSummary]:
    """List the reviews in a state of `STATES`, of an agent, and of an age in seconds. Empty means any."""
    wanted = replace(
        STATES[state],
        agent_id=work.agent(name, by_prefix=True).id if name else None,
        since=work.now - age if age else None,
    )
    if query:
        found: Iterable[Review] = (each for each in _searched(work, query) if _passes(each, wanted))
    else:
        found = operator_queries.matching(work.tx, wanted)
    page = _page(found, number)
    return Page([review_views.summary(work, each) for each in page.rows], number, page.has_more)


def review(work: Work, session_id: str) -> ReviewPage:
    """Gather one review's page."""
    found = work.review(session_id)
    approved = [each for each in _approved(work, work.author(found)) if each.session_id == found.id]
    report = report_contents.of_review(work, found.id)
    # The cases say what the review needs, in place of the report's notice.
    report = replace(report, story=replace(report.story, needs=[]))
    return ReviewPage(report, cases.in_review(work, found), approved)


def findings(work: Work, query: str, status: str, number: int) -> Page[FindingView]:
    """List the findings that match best, or with no query the newest."""
    filters = searching.Filters(status=status or None)
    return _page(searching.list_findings(work, query, filters, number * A_PAGE + 1), number)


def _page(rows: Iterable[T], number: int) -> Page[T]:
    found = list(islice(rows, (number - 1) * A_PAGE, number * A_PAGE + 1))
    return Page(found[:A_PAGE], number, len(found) > A_PAGE)


def _approved(work: Work, author: Agent) -> list[Approved]:
    unused = [(work.tx.get(REVIEW, each.review_id), each) for each in approvals.unused(author, work.now)]
    return [Approved(author.name, of.id, of.action or "", of.folder, each.until) for of, each in unused]


def _agent_row(work: Work, found: Agent, seen: Presence) -> AgentRow:
    hold = work.hold_on(found)
    because = None
    if hold and hold.agent is not found:
        because = f"The pause on {hold.agent.name} holds it."
    elif hold:
        because = hold.pause.note or evidence.cause_of(work, found.id, hold.pause)
    risk = metrics(found.eisv)["risk"]
    status = pauses.status(found, hold)
    check_ins, terms = found.eisv.check_ins, len(found.terms)
    return AgentRow(found.name, status, because, risk, check_ins, terms, seen, found.retired)


def _searched(work: Work, query: str) -> Iterator[Review]:
    """Yield the reviews whose id starts with the query, the open ones with all its words, then the best resolved."""
    terms = words.terms(query)
    by_id = review_queries.by_prefix(work.tx, query.lower()) if len(query) >= SHORTEST_ID else []
    newest_open = islice(review_queries.listed(work.tx, "open"), OPEN_SEARCHED)
    still_open = (each for each in newest_open if terms and _mentions(each, terms))
    seen = set()
    for each in chain(by_id, still_open, _resolved(work, terms)):
        if each.id not in seen:
            seen.add(each.id)
            yield each


def _mentions(found: Review, terms: list[str]) -> bool:
    text = words.indexed(precedents.headline(found), precedents.rest(found))
    return set(map(words.stem, terms)) <= set(map(words.stem, text.split()))


def _resolved(work: Work, terms: list[str]) -> Iterator[Review]:
    (matches,) = full_text.search(work.tx, [precedent_text], terms, RESOLVED_SEARCHED)
    yield from finding_queries.reviews_by_ids(work.tx, [match.id for match in matches])


def _passes(found: Review, wanted: Filter) -> bool:
    """Apply a filter to a review that a search has found."""
    return (
        (found.is_open or not wanted.only_open)
        and wanted.phase in (None, found.phase)
        and wanted.outcome in (None, found.outcome)
        and (wanted.agent_id is None or wanted.agent_id in (found.author_id, found.reviewer_id))
        and found.opened_at >= (wanted.since or 0)
    )
