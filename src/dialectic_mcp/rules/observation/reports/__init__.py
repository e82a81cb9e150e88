"""What test runners, compilers, type checkers and linters say about their own run.

An exit code is often lost behind a pipe, and a wrapper hides which tool ran. So a report is recognised by
the output alone, and line by line: whatever `head`, `tail` or `grep` left of it still counts.

A format is a tool's name and a few rows. Each row is a pattern for one whole line, and what such a line
says: that a test failed, that the run is over, how many passed. Reading has three steps:

1. `text.py` takes away colours, and what a wrapper put in front of each line.
2. `scan.py` finds the lines that match a row. A row names a piece of plain text that its lines contain, so
   a pattern is compiled and tried only where that text occurs. Most outputs compile none.
3. `verdict.py` adds up one format's lines. Any failure makes the report "failed". "passed" needs a closing
   line and, for tests, one that really ran. All else is "unknown".

To add a tool, add a `Format` to `runners.py`, `checkers.py` or `wrappers.py`, and a sample of its output to
tests/observation/samples. `model.py` explains the fields, and is the place to start reading.
"""

from dialectic_mcp.rules.observation.reports.model import Report
from dialectic_mcp.rules.observation.reports.runners import BARE
from dialectic_mcp.rules.observation.reports.scan import hits_of, scan
from dialectic_mcp.rules.observation.reports.text import compiled, plain
from dialectic_mcp.rules.observation.reports.verdict import judge

__all__ = ["Report", "read_bare_counts", "read_reports"]

_PYTEST_PASS = r"(?m)^[^\s:]++::\S++ PASSED(?: ++\[[ \d/%]++\])?\n"


def read_reports(output: str) -> tuple[Report, ...]:
    """Return one report for each tool that shows in a command's output: tests first, wrappers last."""
    text = plain(output)
    # Most of a verbose pytest log lists passes, which say nothing more once a summary counts them.
    if " PASSED" in text:
        reports = _reports_in(compiled(_PYTEST_PASS).sub("", text))
        if any(each.tool == "pytest" and each.passed for each in reports):
            return reports
    return _reports_in(text)


def _reports_in(text: str) -> tuple[Report, ...]:
    reports: list[Report] = []
    for form, hits in scan(text):
        reports.append(judge(form, hits, reports))
    return tuple(reports)


def read_bare_counts(output: str) -> tuple[Report, ...]:
    """Return the report of lines such as "2 passed, 1 failed", which name no runner, if there are any."""
    hits = hits_of(BARE, plain(output))
    return (judge(BARE, hits, []),) if hits else ()
