"""JSON that may hold comments and trailing commas, as VS Code's does. They are read past, never rewritten."""

import re
from typing import Any

from dialectic_mcp.install import json_text

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*+|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])", re.DOTALL)

render = json_text.render


def parse(text: str) -> dict[str, Any]:
    """Read a JSON object, ignoring comments and trailing commas."""
    return json_text.parse(_TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text)))


def rewrite(text: str, data: dict[str, Any]) -> str:
    """Change the text to hold `data`. Raises ValueError if it has a comment or a trailing comma."""
    # Raises at the first thing that would be lost.
    json_text.parse(text)
    return json_text.rewrite(text, data)


def _blank(found: re.Match[str]) -> str:
    """Replace a matched comment or comma by white space, and leave a matched string alone.

    Line breaks stay, so that an error names the right line.
    """
    return " " + "\n" * found[1].count("\n") if found[1] else found[0]
