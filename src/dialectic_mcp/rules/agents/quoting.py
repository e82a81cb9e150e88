"""Filling an excerpt into the server's own words. The record keeps the words, and only a key to the excerpt."""

from dialectic_mcp.rules.clipping import clipped, printable
from dialectic_mcp.rules.observation.model import Excerpt

LONGEST_QUOTE = 200
MOST_TESTS = 3


def quoted(words: str, excerpt: Excerpt | None) -> str:
    """Add the command or file, and the error, to a sentence about a step. With no excerpt it stands alone."""
    if excerpt is None:
        return words
    parts = [words]
    if excerpt.command:
        parts.append(f"The command: `{one_line(excerpt.command)}`.")
    elif excerpt.path:
        parts.append(f"The file: `{one_line(excerpt.path)}` ({excerpt.tool}).")
    elif excerpt.tool:
        parts.append(f"The tool: {one_line(excerpt.tool)}.")
    unnamed = (
        [name for name in excerpt.tests.failing if name not in (excerpt.headline or "")]
        if excerpt.tests
        else []
    )
    if unnamed:
        more = f" and {len(unnamed) - MOST_TESTS} more" if len(unnamed) > MOST_TESTS else ""
        parts.append(f"Failing: {', '.join(map(one_line, unnamed[:MOST_TESTS]))}{more}.")
    if excerpt.headline:
        parts.append(f'The error: "{one_line(excerpt.headline)}".')
    return " ".join(parts)


def one_line(text: str, most: int = LONGEST_QUOTE) -> str:
    """Shorten a text to one printable line."""
    line = clipped(" ".join(text.split()), most)
    return printable(line)
