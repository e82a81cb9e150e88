"""JSON that may hold comments and trailing commas, as VS Code's does. They are read past, never rewritten."""

from typing import Any

from dialectic_mcp.hosts.settings_files import without_comments
from dialectic_mcp.install import json_text

render = json_text.render


def parse(text: str) -> dict[str, Any]:
    """Read a JSON object, ignoring comments and trailing commas."""
    return json_text.parse(without_comments(text))


def rewrite(text: str, data: dict[str, Any]) -> str:
    """Change the text to hold `data`. Raises ValueError if it has a comment or a trailing comma."""
    # Raises at the first thing that would be lost.
    json_text.parse(text)
    return json_text.rewrite(text, data)
