"""The figures over all reviews."""

from dialectic_mcp.cli.pages.activity import tally
from dialectic_mcp.cli.pages.layout import Column, Page, cut_name
from dialectic_mcp.cli.pages.parts import coloured
from dialectic_mcp.service.views.stats import ReviewerRecord, Stats, TermCounts
from dialectic_mcp.service.views.wording import counted, span

_REVIEWERS = (
    Column("ACCEPTED BY", cut_name),
    Column("KIND"),
    *(Column(title, right=True) for title in ("REVIEWS", "KEPT", "BREACHED", "PENDING", "BREACH RATE")),
)
_FATES = ("fixed", "withdrawn", "accepted", "noted", "open")
_DEFECTS = (
    Column("DEFECTS RAISED BY", cut_name),
    Column("KIND"),
    *(Column(fate.upper(), right=True) for fate in _FATES),
)


def show_stats(page: Page, stats: Stats) -> None:
    """Print the interventions, the outcomes, the times to resolve, and each reviewer's terms and defects."""
    page.line((tally(stats.interventions), "bold"))
    page.blank()
    rest = f": {stats.in_progress:,} in progress, {stats.internal:,} internal"
    page.line((counted(stats.sessions, "review"), "bold"), rest)
    if ended := sum(stats.outcomes.values()):
        page.blank()
        _outcomes(page, stats, ended)
    page.blank()
    if times := stats.seconds_to_resolve:
        median, most, longest = (span(times[name]) for name in ("median", "p90", "max"))
        page.field("Resolved", f"in {median} (median), {most} (90th percentile), {longest} (longest)")
    terms = stats.terms
    rate = "" if terms.breach_rate is None else f" ({_rate(terms)})"
    page.field("Terms", f"{terms.kept:,} kept, {terms.breached:,} breached{rate}, {terms.pending:,} pending")
    if stats.reviewers:
        page.blank()
        page.table(_REVIEWERS, [_row(each) for each in stats.reviewers])
    if stats.defects:
        page.blank()
        rows = [
            [each.reviewer, each.reviewer_kind, *(f"{getattr(each, fate):,}" for fate in _FATES)]
            for each in stats.defects
        ]
        page.table(_DEFECTS, rows)


def _row(record: ReviewerRecord) -> list[str]:
    counts = (record.sessions, record.kept, record.breached, record.pending)
    return [record.reviewer, record.reviewer_kind, *(f"{each:,}" for each in counts), _rate(record)]


def _outcomes(page: Page, stats: Stats, ended: int) -> None:
    """Print each outcome's share. A withdrawal is stored as a block, but refuses nothing, so it stands apart."""
    blocks = dict(stats.ended_by["block"])
    withdrawn = blocks.pop("withdrawn", 0)
    rows = [
        (outcome, sum(ways.values()), ", ".join(f"{way} {each:,}" for way, each in ways.items()))
        for outcome, ways in (stats.ended_by | {"block": blocks}).items()
    ]
    if withdrawn:
        rows.append(
            ("withdrawn", withdrawn, "by the author, or a dispute that went away or was won unopposed")
        )
    width = len(f"{ended:,}")
    for outcome, number, how in rows:
        share = f"{number:>{width},} {number / ended:>4.0%}  "
        page.field(coloured(outcome), share, (how, "dim"))


def _rate(terms: TermCounts) -> str:
    return "-" if terms.breach_rate is None else f"{terms.breach_rate:.0%}"
