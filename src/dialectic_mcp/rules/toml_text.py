"""Parsing TOML that may be a stranger's."""

import tomllib
from typing import Any

from dialectic_mcp.rules.regexes import regex

# The parser's time and memory grow with the square of the number of parts in a key.
_DEEP_KEY = regex(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){30}""")


def tables_in(text: str) -> dict[str, Any]:
    """Parse a text. Raises TOMLDecodeError, or RecursionError if its keys or values are nested too deeply."""
    if _DEEP_KEY.search(text):
        raise RecursionError
    return tomllib.loads(text)
