"""What a token looks like, so that one which is quoted in a text is never stored or shown."""

import re

from dialectic_mcp.rules.regexes import regex

TOKEN_PREFIX = "dlc_"
TOKEN_BYTES = 24
_TOKEN = regex(rf"{TOKEN_PREFIX}[\w-]{{{TOKEN_BYTES * 4 // 3}}}", re.ASCII)


def without_tokens(text: str) -> str:
    """Replace whatever looks like one of our tokens with "[token]"."""
    return _TOKEN.sub("[token]", text)
