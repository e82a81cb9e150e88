"""Reviews: as a list, and one as a conversation."""

import time
from collections.abc import Mapping, Sequence

from dialectic_mcp.cli.common import plain
from dialectic_mcp.cli.pages.layout import LABEL, Column, Page, cut_end, cut_name
from dialectic_mcp.cli.pages.parts import (
    age,
    aside,
    clock,
    coloured,
    show_facts,
    show_steps,
    show_term_lines,
    show_terms,
)
from dialectic_mcp.cli.pages.work_under_review import show_work
from dialectic_mcp.rules.clipping import flattened
from dialectic_mcp.service.views.conversations import called
from dialectic_mcp.service.views.reviews import ListedReview, ReviewView, reviewer, state, title
from dialectic_mcp.service.views.transcript import TranscriptEntry
from dialectic_mcp.service.views.wording import METRIC_NAMES, ago

_COLUMNS = (
    Column("ID"),
    Column("AGE", right=True),
    Column("STATE"),
    Column("AUTHOR", cut_name),
    Column("REVIEWER", cut_name),
    Column("ABOUT", cut_end),
)
INDENT = 2


def show_list(page: Page, sessions: Sequence[ListedReview]) -> None:
    """Print a table with a row for each review."""
    rows = [
        (
            (each.session_id, "bold"),
            age(each.opened_at),
            coloured(*state(each)),
            called(each.author, each.title),
            each.reviewer or "-",
            flattened(plain(each.about or "-")),
        )
        for each in sessions
    ]
    page.table(_COLUMNS, rows)


def show_review(page: Page, review: ReviewView, *, commands: bool = True) -> None:
    """Print a whole review: what it is about, its transcript, its evidence and its result."""
    session, now = review.session, time.time()
    opened = f" {session.session_id}, opened {ago(session.opened_at, now)}: "
    page.line((title(session), "bold"), opened, coloured(*state(session)))
    page.field("Author", session.author, aside(review.author.where(now)))
    page.field("Title", review.author.title)
    page.field("Reviewer", reviewer(session))
    show_facts(page, review.facts)
    if review.work:
        show_work(page, review.work)
    for entry in review.entries:
        page.blank()
        _entry(page, entry, clock(entry.at, [session.opened_at]))
    page.blank()
    _evidence(page, review)
    page.blank()
    show_result(page, review, commands=commands)


def show_result(page: Page, review: ReviewView, *, commands: bool = True) -> None:
    """Print where the review stands, its terms, and what it needs of the operator."""
    session = review.session
    show_facts(page, review.result, brief=True)
    if review.terms_heading:
        show_terms(page, review.terms_heading, session.conditions)
    if review.terms_heading and session.phase != "resolved":
        page.field("", (session.terms_id or "", "dim"))
    for need in review.needs if commands else ():
        page.blank()
        page.field("Command", need.effect)
        page.command(need.operator_command)


def _entry(page: Page, entry: TranscriptEntry, at: str) -> None:
    if entry.speaker is None:
        page.field(at, (entry.deed, "dim"), width=len(at))
        return
    page.field(at, (entry.speaker, "bold"), f" {entry.deed}", width=len(at))
    page.field(">", entry.text, indent=INDENT, width=2)
    show_facts(page, [*entry.facts, *entry.claims], indent=INDENT)
    show_term_lines(page, "Terms", entry.terms, indent=INDENT)


def _evidence(page: Page, review: ReviewView) -> None:
    evidence = review.session.evidence
    show_steps(page, evidence.steps)
    page.field("Metrics", _values(evidence.metrics_then), ("  when it opened", "dim"))
    page.field("", _values(evidence.metrics_now), ("  now", "dim"))
    if review.session.phase != "resolved" and evidence.check_ins:
        for name in METRIC_NAMES:
            page.field("", (f"{name}: {evidence.drivers[name]}", "dim"))
    page.field("Record", f"{review.author.tally}. {review.author.enforcement}")
    for number, past in enumerate(evidence.precedents or ()):
        label = ("" if number else "Similar").ljust(LABEL)
        about = past.root_cause or past.about or ""
        page.brief((label, "dim"), f"{past.session_id} ", coloured(*state(past)), ": ", about)
        if past.synthesis:
            page.brief(" " * LABEL, ("Synthesis: ", "dim"), past.synthesis)


def _values(metrics: Mapping[str, float]) -> str:
    return "  ".join(f"{name} {value:.2f}" for name, value in metrics.items())
