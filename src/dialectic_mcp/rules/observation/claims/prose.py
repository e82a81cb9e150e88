"""The lines of a Markdown message that the agent speaks itself."""

from collections.abc import Iterator

from dialectic_mcp.rules.observation.claims.words import NO_REPORT
from dialectic_mcp.rules.observation.reports.text import compiled

# A bullet or a number, and a task's box if it has one.
_ITEM = r"(?:[-*+•]|\d{1,3}[.)]) ++(?:\[(?P<box>[ xX])\] *+)?"
# A table's column that holds something other than the present result.
_OTHER_COLUMN = (
    r"(?i)\b(?:before|expected|baseline|previous|was|main|ci|criteria|goal|target|when|score|rating)\b"
)
# Longer lines are data, and lead-ins are told by their end.
_LONGEST_LINE = 2000
_LEAD_IN = 80


def spoken_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line without its list mark, and whether it can be a report.

    It cannot if it is an open task, or stands under a lead-in such as "Next steps". A lead-in covers
    the list or table that follows it, or else one line.
    """
    muted = after_lead_in = False
    hidden_columns: set[int] | None = None
    for line in _unquoted(text):
        item = compiled(_ITEM).match(line)
        is_row = line.startswith("|")
        if not is_row:
            hidden_columns = None
        elif hidden_columns is None:
            cells = enumerate(line.split("|"))
            hidden_columns = {place for place, cell in cells if compiled(_OTHER_COLUMN).search(cell)}
        else:
            line = "|".join(cell for place, cell in enumerate(line.split("|")) if place not in hidden_columns)

        if item:
            line = line[item.end() :]
            if item["box"] in ("x", "X"):
                line = f"✓ {line}"
        is_plain = not item and not is_row
        is_title = line.startswith("#") or (line.startswith("**") and line.endswith("**"))
        is_lead_in = is_plain and (is_title or line.rstrip("*").endswith(":"))
        if is_plain and (is_title or not after_lead_in):
            muted = False
        yield line.strip("#| "), not muted and not (item and item["box"] == " ")
        if is_lead_in:
            last_sentence = line[-_LEAD_IN:].rpartition(". ")[2].lower()
            muted = muted or bool(compiled(NO_REPORT).search(last_sentence))
        after_lead_in = is_lead_in


def _unquoted(text: str) -> Iterator[str]:
    """Yield the stripped lines that are outside code blocks and block quotes."""
    fence = ""
    for raw in text.splitlines():
        line = raw.strip()
        if fence:
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
                # The block was what its lead-in announced.
                yield ""
        elif line.startswith(("```", "~~~")) and "```" not in line.lstrip("`"):
            fence = line[: len(line) - len(line.lstrip(line[0]))]
        elif line.startswith((">", "$ ")):
            yield ""
        elif raw.startswith(("    ", "\t")) and not compiled(_ITEM).match(line):
            continue
        elif line and len(line) <= _LONGEST_LINE:
            yield line
