"""Rendering a report. Every value is escaped, and the page's policy would stop whatever was not."""

from base64 import b64encode
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dialectic_mcp import __version__
from dialectic_mcp.rules.clipping import clipped, condensed, flattened
from dialectic_mcp.service.views import activity, conversations, findings, reviews, steps, terms, wording
from dialectic_mcp.service.views.reports import FleetReport, ReviewReport
from dialectic_mcp.web.charts import chart, undrawn

# A fleet's report cuts long texts, and takes no more reviews once they fill this many characters.
LONGEST_IN_FLEET = 1_000
ROOM_FOR_REVIEWS = 3_000_000
MOST_ENTRIES_IN_FLEET, MOST_ENTRIES = 40, 400

# Spells out the characters that would hide or reorder text.
Plain = Callable[[str], str]

# The time zone of the page that is being written. None is this machine's.
ZONE: ContextVar[tzinfo | None] = ContextVar("zone", default=UTC)

_WORDING: dict[str, Callable[..., Any]] = {
    "ago": wording.ago,
    "called": conversations.called,
    "project_name": conversations.project_name,
    "without_repeats": activity.without_repeats,
    "kind_noun": activity.noun,
    "counted": wording.counted,
    "tone": wording.tone,
    "step_line": steps.line,
    "step_lines": steps.lines,
    "term_lines": terms.lines,
    "review_title": reviews.title,
    "review_state": reviews.state,
    "reviewer": reviews.reviewer,
    "statement": findings.statement,
    "links": findings.links,
}


def review_page(report: ReviewReport, plain: Plain) -> str:
    """Render one review as a whole HTML page."""
    pages = environment(plain, None, MOST_ENTRIES)
    return pages.get_template("review_page.html").render(report=report)


def fleet_page(report: FleetReport, plain: Plain) -> str:
    """Render the fleet as a whole HTML page, with as many reviews as there is room for."""
    pages = environment(plain, LONGEST_IN_FLEET, MOST_ENTRIES_IN_FLEET)
    bodies, room = {}, ROOM_FOR_REVIEWS
    for section in report.reviews:
        if room <= 0:
            break
        body = Markup(pages.get_template("review.html").render(report=section))
        bodies[section.review.session.session_id] = body
        room -= len(body)
    return pages.get_template("fleet_page.html").render(report=report, bodies=bodies)


def environment(plain: Plain, longest: int | None, most_entries: int) -> Environment:
    """Set up Jinja so that every text passes through `plain` and is then escaped."""

    def shown(value: Any) -> Any:
        return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    pages = Environment(
        loader=PackageLoader("dialectic_mcp.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = (files("dialectic_mcp.web") / "templates" / "style.css").read_text(encoding="utf-8")
    pages.filters.update(_WORDING, when=_when, condensed=condensed, preview=_preview)
    pages.globals.update(
        kinds=activity.WORDS,
        chart=chart,
        undrawn=undrawn,
        longest=longest,
        most_entries=most_entries,
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        version=__version__,
    )
    return pages


def _when(at: float | str, form: str = "%Y-%m-%d %H:%M") -> str:
    moment = datetime.fromisoformat(at) if isinstance(at, str) else datetime.fromtimestamp(at, UTC)
    return moment.astimezone(ZONE.get()).strftime(form)


def _preview(text: str, most: int = 200) -> str:
    """Put the start of a text on one line."""
    return clipped(flattened(condensed(text)), most)
