"""Defects as an operator types them: `path:line: severity: text`, which is also how `critique` prints them."""

import re
from collections.abc import Sequence
from typing import cast

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import diffs, quotes
from dialectic_mcp.rules.review.frozen import Frozen, Versions
from dialectic_mcp.rules.review.model import Severity
from dialectic_mcp.rules.review.moves import RaisedDefect, require_within_limits
from dialectic_mcp.service.reviews import frozen_work
from dialectic_mcp.service.work import Work

_TYPED = re.compile(
    r"(?:line |(?P<path>.+?):)??(?P<line>[0-9]{1,9})[:\s]\s*(?:(?P<severity>critical|major|minor):\s*)?(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)
# A line that stands in its file more than once is quoted with up to this many that follow it.
_MOST_QUOTED = 10


def read(work: Work, session_id: str, typed: Sequence[str]) -> tuple[RaisedDefect, ...]:
    """Turn each typed defect into one that quotes its line of the work, as that is now under review."""
    if not typed:
        return ()
    require_within_limits("", typed)
    review = work.review(session_id)
    if not review.of_work:
        raise Refusal("invalid_argument", "only changes and documents have defects. Raise a concern instead.")
    version = frozen_work.require_texts(work, review)
    return tuple(_read(version, each.strip()) for each in typed)


def _read(version: Frozen, typed: str) -> RaisedDefect:
    found = _TYPED.fullmatch(typed)
    if not (found and found["text"]):
        form = "PATH:LINE" if version.root else "LINE"
        raise Refusal(
            "invalid_argument", f"a defect is written `{form}: what goes wrong`. Mend {typed[:80]!r}."
        )
    path, number = quotes.path_in(version, found["path"]), int(found["line"])
    if path is None:
        files = ", ".join(each.path for each in version.files[:10])
        raise Refusal(
            "invalid_argument", f"the changes have no file {found['path'] or ''!r}. They have {files}."
        )
    lines = diffs.lines_of(version.texts.get(path, Versions()).new)
    if not (0 < number <= len(lines) and lines[number - 1].strip()):
        raise Refusal(
            "invalid_argument", f"no text stands at line {number} of {path}. Give a line that has some."
        )
    severity = cast("Severity", (found["severity"] or "major").lower())
    return RaisedDefect(found["text"], _quote(version, path, lines, number), severity, version.root and path)


def _quote(version: Frozen, path: str, lines: list[str], number: int) -> str:
    """Quote a line, with as many of the next as it takes for the quote to be found at this very line."""
    for count in range(1, _MOST_QUOTED + 1):
        quote = "\n".join(lines[number - 1 : number - 1 + count])
        found = quotes.find(version, path, quote)
        if found and found.line == number and not found.removed:
            return quote
    return lines[number - 1]
