"""Looking into the hosts' settings: which files have this product's hook, and which switch hooks off."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dialectic_mcp.hosts.host import Diagnosis
from dialectic_mcp.hosts.payloads import end_of_file, flatten, json_object

_LARGEST = 1 << 20
# In one line, or as a `command` with `args`.
_OURS = r'dialectic(?:[^\n]{0,400}?\bhook\b|[^{}]{0,400}?"hook")'
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = rf"(?s){_STRING}|(//[^\n]*+|/\*.*?(?:\*/|\Z))"
_TRAILING_COMMA = rf"(?s){_STRING}|(,)(?=\s*+[}}\]])"


def read(path: str | Path) -> dict[str, Any]:
    """Read a JSON file of settings, which may have comments. One that cannot be read has none."""
    text = end_of_file(str(path), _LARGEST).lstrip("\ufeff")
    return json_object(text) or json_object(without_comments(text)) or {}


def without_comments(text: str) -> str:
    """Blank out the comments and trailing commas of JSON. Line breaks stay, so an error names the right line."""

    def blank(found: re.Match[str]) -> str:
        return " " + "\n" * found[1].count("\n") if found[1] else found[0]

    return re.sub(_TRAILING_COMMA, blank, re.sub(_COMMENT, blank, text))


def all_hooks_disabled(files: Iterable[Path | None]) -> Diagnosis | None:
    """Report `disableAllHooks`, if the first of these files that sets it sets it to true."""
    for file in filter(None, files):
        disabled = read(file).get("disableAllHooks")
        if disabled is True:
            return switched_off(file, "Remove disableAllHooks from it.")
        if disabled is not None:
            break
    return None


def switched_off(file: Path, fix: str) -> Diagnosis:
    """Report that a file switches all of a host's hooks off."""
    return Diagnosis("hooks", "fail", f"{file} switches all hooks off", fix)


def has_our_hook(path: str) -> bool:
    """Say whether a file has an entry of ours, for any event."""
    return bool(re.search(_OURS, end_of_file(path, _LARGEST), re.IGNORECASE))


def runs_our_hook(path: str, host: str, event: str) -> bool:
    """Say whether a file has the host run our hook at this event, under the host's own name."""
    settings = read(path)
    events = settings.get("hooks")
    if not isinstance(events, dict) or settings.get("disableAllHooks") is True:
        return False
    ours = rf"{_OURS}.*--host[=\s]{re.escape(host)}\b"
    return bool(re.search(ours, flatten(events.get(event)).replace("\n", " "), re.IGNORECASE))
