"""The pages. Each reads its query, runs one use case, and returns a template's name with its values."""

from collections.abc import Callable, Collection
from typing import Any

from dialectic_mcp.project import controls
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.reviews import weighing
from dialectic_mcp.service.views import screens
from dialectic_mcp.service.views.activity import WORDS
from dialectic_mcp.service.views.copies import preview
from dialectic_mcp.service.views.events import NARROWINGS
from dialectic_mcp.web.console.visits import Visit

Shown = tuple[str, dict[str, Any]]

CASES_AT_FIRST, MOST_CASES = 30, 200
LAST_PAGE = 200
# A page is fetched again after each change, which would never end while a file at stake keeps changing.
REST_SECONDS = 2.0
LONGEST_QUERY = 500
AGES = {"": None, "hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400}
FINDING_STATUSES = ("", "current", "disputed", "superseded", "refuted")


def inbox(visit: Visit) -> Shown:
    """What needs a person."""
    limit = visit.number("show", CASES_AT_FIRST, MOST_CASES)
    more = min(limit + CASES_AT_FIRST, MOST_CASES) if limit < MOST_CASES else None
    weighing.look_again(visit.service, rest=REST_SECONDS)
    project = visit.text("project")
    screen = visit.service.read(screens.of_inbox, limit, project or None, visit.own_copies)
    return "inbox", {"inbox": screen, "more": more, "project": project, "off": controls.switched_off()}


def activity(visit: Visit) -> Shown:
    """What was held, sent back, paused, reviewed and copied, by kind and project."""
    asked = {"kind": _one_of(visit, "kind", ("", *WORDS)), "project": visit.text("project")}
    kind = next((each for each in WORDS if each == asked["kind"]), None)
    screen = visit.service.read(
        screens.of_activity, kind, asked["project"] or None, _page_number(visit), visit.own_copies
    )
    return "activity", {"screen": screen, "asked": asked}


def agents(visit: Visit) -> Shown:
    """The conversations and other agents, by status and by words."""
    asked = {"q": _query(visit), "status": _one_of(visit, "status", screens.AGENT_STATES)}
    page = visit.service.read(screens.of_agents, asked["status"], asked["q"], _page_number(visit))
    return "agents", {"page": page, "asked": asked}


def agent(visit: Visit) -> Shown:
    """One agent. Its name is in the query, since a name such as `..` would not survive in a path."""
    before, until = visit.moment("before"), visit.number("until", 0, 2**31 - 1) or None
    only = _one_of(visit, "only", NARROWINGS)
    page = visit.service.read(screens.of_agent, visit.text("name"), before, only, until)
    return "agent", {"page": page, "before": before, "only": only, "until": until}


def reviews(visit: Visit) -> Shown:
    """The reviews, by filters and search."""
    asked = {
        "q": _query(visit),
        "state": _one_of(visit, "state", screens.REVIEW_STATES),
        "agent": visit.text("agent"),
        "since": _one_of(visit, "since", AGES),
    }
    filters = (asked["q"], asked["state"], asked["agent"], AGES[asked["since"]])
    try:
        page, problem = visit.service.read(screens.of_reviews, *filters, _page_number(visit)), None
    except Refusal as refusal:
        if refusal.code not in ("not_found", "invalid_argument"):
            raise
        # The agent's name is mistyped, and is best mended in the form that has it.
        page, problem = screens.Listing([], 1, has_more=False), refusal.message
    return "reviews", {"page": page, "asked": asked, "problem": problem}


def review(visit: Visit) -> Shown:
    """One review."""
    weighing.look_again(visit.service, visit.text("id"), rest=REST_SECONDS)
    return "review", {"page": visit.service.read(screens.of_review, visit.text("id"))}


def findings(visit: Visit) -> Shown:
    """The findings, by status and search."""
    asked = {"q": _query(visit), "status": _one_of(visit, "status", FINDING_STATUSES)}
    page = visit.service.read(screens.of_findings, asked["q"], asked["status"], _page_number(visit))
    return "findings", {"page": page, "asked": asked}


def copies(visit: Visit) -> Shown:
    """This machine's copies of work."""
    return "copies", {"page": screens.of_copies(visit.copies(), _page_number(visit))}


def copy(visit: Visit) -> Shown:
    """What restoring one copy would change."""
    return "copy", {"preview": preview(visit.copies(), visit.text("id"), visit.text("path"))}


PAGES: dict[str, Callable[[Visit], Shown]] = {
    "/": inbox,
    "/activity": activity,
    "/copies": copies,
    "/copies/{id}": copy,
    "/agents": agents,
    "/agent": agent,
    "/reviews": reviews,
    "/reviews/{id}": review,
    "/findings": findings,
}


def _query(visit: Visit) -> str:
    return visit.text("q")[:LONGEST_QUERY]


def _page_number(visit: Visit) -> int:
    return visit.number("page", 1, LAST_PAGE)


def _one_of(visit: Visit, name: str, choices: Collection[str]) -> str:
    given = visit.text(name)
    if given not in choices:
        raise Refusal("invalid_argument", f"{name} is one of {', '.join(filter(None, choices))}. Choose one.")
    return given
