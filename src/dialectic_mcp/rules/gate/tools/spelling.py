"""A call as text, `mcp__SERVER__TOOL {"key": "value"}`, and the patterns that name tools."""

import json
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from dialectic_mcp.rules import json_keys
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.regexes import regex

PREFIX = "mcp__"
_CALL = regex(r"\s*+(mcp__[^\s{(]++)\s*+(?:\(?\s*+(\{.*\})\s*+\)?\s*+)?", re.DOTALL)
# Hosts differ in which of these they keep in a name.
_SEPARATORS = regex(r"[-_. ]+")


def full_name(server: str, tool: str) -> str:
    """Name a tool as Claude Code does. `server` is empty where the host does not say it."""
    return re.sub(r"[\s{(]", "_", f"{PREFIX}{server}__{tool}" if server else f"{PREFIX}{tool}")


def parts_of(name: str) -> tuple[str, str]:
    """Split a full name into its server's and its tool's."""
    server, found, tool = name.removeprefix(PREFIX).partition("__")
    return (server, tool) if found else ("", server)


def text_of(name: str, arguments: Mapping[str, object]) -> str:
    """Write a call. The same arguments give the same text, in whatever order they came."""
    return f"{name} {json.dumps(arguments, sort_keys=True, ensure_ascii=False)}"


def call_in(text: str) -> tuple[str, dict[str, object] | None] | None:
    """Read a text as a tool's full name and its arguments, if it has any. Any other text gives None."""
    found = _CALL.fullmatch(text)
    if not found:
        return None
    try:
        return found[1], json_keys.loads(found[2]) if found[2] else None
    except (ValueError, RecursionError):
        return None


def checked_call_in(text: str) -> tuple[str, dict[str, object] | None] | None:
    """Read a text that somebody wrote as `call_in` does, and refuse one that only starts like a call."""
    found = call_in(text)
    if found is None and text.lstrip().startswith(PREFIX):
        raise Refusal(
            "invalid_argument",
            'a tool\'s arguments follow its name as one JSON object, as in mcp__db__query {"sql": "..."}.',
        )
    return found


def canonical(text: str) -> str:
    """Respell a call as `text_of` would. Any other text stays as it is."""
    name, arguments = call_in(text) or ("", None)
    return text if arguments is None else text_of(name, arguments)


def is_named(name: str, glob: str, *, in_doubt: bool) -> bool:
    """Say whether a glob names a tool: by its full name, its own, or its server's alone, as `mcp__gmail` does.

    `in_doubt` is the answer where the glob fits the tool's own name, and the host has not said the server's.
    """
    if not name.startswith(PREFIX):
        return name == glob
    server, tool = parts_of(name)
    if _fits(name, glob) or (not glob.startswith(PREFIX) and _fits(tool, glob)):
        return True
    if not glob.startswith(PREFIX):
        return False
    if server:
        return _fits(f"{PREFIX}{server}", glob)
    wanted = parts_of(glob)[1]
    return in_doubt and bool(wanted.strip("*")) and _fits(tool, wanted)


def _fits(name: str, glob: str) -> bool:
    return fnmatchcase(_SEPARATORS.sub("_", name.lower()), _SEPARATORS.sub("_", glob.lower()))
