"""Showing any text in little room, with a sign wherever something is left out."""

import re

# What takes up room in a line, or only counts toward its length, and shows nothing.
_BLANK = r"(?:[^\S\n]|[\u00ad\u115f\u1160\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff\uffa0])"
_BLANK_LINES = rf"\n(?:{_BLANK}*+\n){{4,}}"
_BLANKS = rf"{_BLANK}{{80,}}"


def clipped(text: str, most: int) -> str:
    """Cut text to at most `most` characters, ending in an ellipsis if anything was cut."""
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str, mark: str = "?") -> str:
    """Put `mark` in place of each character that does not print, such as a line break or an escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else mark for char in text)


def condensed(text: str) -> str:
    """Put a count in place of each long run of blank lines or blanks, which would push the rest out of sight."""
    text = re.sub(_BLANK_LINES, _count_of_lines, text)
    return re.sub(_BLANKS, lambda run: f" [{len(run[0]):,} blanks] ", text)


def flattened(text: str) -> str:
    """Put text on one line, with a mark for each break, so that two commands do not read as one."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return " ↵ ".join(filter(None, lines))


def _count_of_lines(run: re.Match[str]) -> str:
    blank = run[0].count("\n") - 1
    return f"\n[{blank:,} blank lines]\n"
