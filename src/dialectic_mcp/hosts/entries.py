"""Which of the hosts' files have this product's hook just now."""

import re

from dialectic_mcp.hosts.payloads import end_of_file, flatten, json_object

_LARGEST = 1 << 20
# In one line, or as a `command` with `args`.
_OURS = r'dialectic(?:[^\n]{0,400}?\bhook\b|[^{}]{0,400}?"hook")'


def has_our_hook(path: str) -> bool:
    """Say whether a file has an entry of ours, for any event."""
    return bool(re.search(_OURS, end_of_file(path, _LARGEST), re.IGNORECASE))


def runs_our_hook(path: str, host: str, event: str) -> bool:
    """Say whether a file has the host run our hook at this event, under the host's own name."""
    settings = json_object(end_of_file(path, _LARGEST).lstrip("\ufeff")) or {}
    events = settings.get("hooks")
    if not isinstance(events, dict) or settings.get("disableAllHooks") is True:
        return False
    ours = rf"{_OURS}.*--host[=\s]{re.escape(host)}\b"
    return bool(re.search(ours, flatten(events.get(event)).replace("\n", " "), re.IGNORECASE))
