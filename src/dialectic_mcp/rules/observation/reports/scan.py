"""Find the lines of an output that match the rows of the known formats."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dialectic_mcp.rules.observation.reports.checkers import CHECKERS
from dialectic_mcp.rules.observation.reports.model import Format, Row, Says
from dialectic_mcp.rules.observation.reports.runners import RUNNERS
from dialectic_mcp.rules.observation.reports.text import compiled, unprefixed
from dialectic_mcp.rules.observation.reports.wrappers import WRAPPERS

# Wrappers come last, as their subject can depend on what else failed.
FORMATS = (*RUNNERS, *CHECKERS, *WRAPPERS)

# A pattern sees no more of a line than this, which bounds the work for each line.
_LONGEST_LINE = 1000
# Most marks contain one of these. One search for a stem then rules out all of its marks.
_STEMS = (
    "rror",
    "ERR",
    "AIL",
    "ail",
    "ASS",
    "ass",
    "uccess",
    "kip",
    "ound",
    "est",
    "ompil",
    "uil",
    ".go:",
    ".py:",
)


class Hit(NamedTuple):
    """A line that matches a row."""

    position: int
    says: Says
    match: re.Match[str]


def _index() -> dict[str, dict[str, list[tuple[int, Row]]]]:
    """Group the rows that are not weak by stem and mark, each with the number of its format."""
    index: dict[str, dict[str, list[tuple[int, Row]]]] = {}
    for number, form in enumerate(FORMATS):
        for row in form.rows:
            if row.weak:
                continue
            for mark in row.marks.split("|"):
                stem = next((stem for stem in _STEMS if stem in mark), mark)
                index.setdefault(stem, {}).setdefault(mark, []).append((number, row))
    return index


_INDEX = _index()


def scan(text: str) -> Iterator[tuple[Format, list[Hit]]]:
    """Yield each format that shows in a plain text, with its lines in the order of the text."""
    # By format. The inner key keeps a line that has two marks of one row from counting twice.
    found: dict[int, dict[tuple[int, str], Hit]] = {}
    lines_by_start: dict[int, str] = {}
    for stem in [stem for stem in _INDEX if stem in text]:
        for mark, rows in _INDEX[stem].items():
            if mark not in text:
                continue
            lines = _lines_with(mark, text, lines_by_start)
            for number, row in rows:
                if hits := _matching(row, lines, text):
                    found.setdefault(number, {}).update(hits)
    for number, hits in sorted(found.items()):
        weak = [row for row in FORMATS[number].rows if row.weak]
        hits.update(_hits_of_rows(weak, text, lines_by_start))
        yield FORMATS[number], [hits[key] for key in sorted(hits)]


def hits_of(form: Format, text: str) -> list[Hit]:
    """Return the lines that match one format, which need not be among `FORMATS`."""
    hits = _hits_of_rows(form.rows, text, {})
    return [hits[key] for key in sorted(hits)]


def _hits_of_rows(rows: Iterable[Row], text: str, known: dict[int, str]) -> dict[tuple[int, str], Hit]:
    """Try each row on the lines that contain one of its marks."""
    hits = {}
    for row in rows:
        for mark in row.marks.split("|"):
            hits.update(_matching(row, _lines_with(mark, text, known), text))
    return hits


def _lines_with(mark: str, text: str, known: dict[int, str]) -> list[tuple[int, str]]:
    """Return the position and the unprefixed text of every line that contains a mark. `known` saves work."""
    lines = []
    at = text.find(mark)
    while at >= 0:
        start = text.rfind("\n", 0, at) + 1
        end = text.find("\n", at)
        if end < 0:
            end = len(text)
        if start not in known:
            known[start] = unprefixed(text[start:end][:_LONGEST_LINE])
        lines.append((start, known[start]))
        at = text.find(mark, end)
    return lines


def _matching(row: Row, lines: list[tuple[int, str]], text: str) -> dict[tuple[int, str], Hit]:
    if not lines:
        return {}
    if row.span > 1:
        lines = [(start, _span(text, start, row.span)) for start, _ in lines]
    matches = compiled(row.pattern).match
    hits = {
        (start, row.pattern): Hit(start, row.says, match) for start, line in lines if (match := matches(line))
    }
    if hits and any(other in text for other in row.unless):
        return {}
    return hits


def _span(text: str, start: int, count: int) -> str:
    lines = text[start : start + _LONGEST_LINE].split("\n", count)[:count]
    return "\n".join(map(unprefixed, lines))
