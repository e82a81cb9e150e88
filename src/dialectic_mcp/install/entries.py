"""This product's entries in a host's configuration data. A shape that does not fit raises ValueError."""

import shlex
from typing import Any

from dialectic_mcp.gate.own_commands import own_arguments
from dialectic_mcp.install.catalog import HostFiles
from dialectic_mcp.shell.commands import commands

Data = dict[str, Any]

SERVER_NAME = "dialectic"
# Seconds. A hook that times out lets the call through, so this leaves room for a slow, busy machine.
HOOK_TIMEOUT = 30


def server_entry(data: Data, host: HostFiles) -> Data:
    """Return this server's entry; empty if there is none."""
    return _object(_object(data, host.servers_key), SERVER_NAME)


def set_server(data: Data, host: HostFiles, argv: list[str]) -> None:
    """Make this server's entry run `argv`, and keep whatever else the user put in it."""
    entry = server_entry(data, host)
    if "url" in entry:
        raise ValueError(f'its "{SERVER_NAME}" entry names a remote server, which `uninstall` would remove')
    entry = {**entry, **host.entry, "command": argv[0], "args": argv[1:]}
    data[host.servers_key] = {**_object(data, host.servers_key), SERVER_NAME: entry}


def remove_server(data: Data, host: HostFiles) -> None:
    """Delete this server's entry, if there is one."""
    _object(data, host.servers_key).pop(SERVER_NAME, None)


def hook_commands(data: Data, host: HostFiles) -> dict[str, str]:
    """For each event at which this product's hook sees every tool, its command."""
    return {event: hooks[0]["command"] for event in host.hooks if (hooks := _watching_all(data, event))}


def set_hooks(data: Data, host: HostFiles, argv: list[str]) -> None:
    """Make each of the host's hook events run `argv` exactly once, for every tool."""
    for event in host.hooks:
        # Reuse one that is there, with what the user added to it. A second would count each call twice.
        present = _watching_all(data, event)
        hook: Data = present[0] if present else {"type": "command"}
        groups = _without_own(_groups(data, event), keep=hook)
        hook["command"] = shlex.join(argv)
        hook.setdefault("timeout", HOOK_TIMEOUT)
        if not present:
            groups.append({"matcher": "*", "hooks": [hook]})
        data["hooks"] = {**_object(data, "hooks"), event: groups}


def remove_hooks(data: Data) -> None:
    """Delete this product's hooks, and any group or event that this leaves empty."""
    events = _object(data, "hooks")
    for event, groups in list(events.items()):
        if isinstance(groups, list) and (kept := _without_own(groups)) != groups:
            events[event] = kept
            if not kept:
                del events[event]
            if not events:
                del data["hooks"]


def _watching_all(data: Data, event: str) -> list[Data]:
    """Return this product's hooks for an event whose matcher takes every tool."""
    groups = [group for group in _groups(data, event) if _own_hooks(group)]
    return [
        hook
        for group in groups
        if group.get("matcher") in (None, "", "*", ".*")
        for hook in _own_hooks(group)
    ]


def _without_own(groups: list[Any], keep: Data | None = None) -> list[Any]:
    """Return the groups without this product's hooks, except for `keep`."""
    kept = []
    for group in groups:
        if not _own_hooks(group):
            kept.append(group)
        elif others := [hook for hook in group["hooks"] if hook is keep or not _is_own(hook)]:
            kept.append({**group, "hooks": others})
    return kept


def _own_hooks(group: object) -> list[Data]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return [hook for hook in hooks if _is_own(hook)] if isinstance(hooks, list) else []


def _is_own(hook: object) -> bool:
    """Whether it runs `dialectic hook`, from any installation, and nothing else."""
    line = hook.get("command") if isinstance(hook, dict) else None
    parts = commands(line) if isinstance(line, str) else []
    return len(parts) == 1 and (own_arguments(parts[0]) or ())[:1] == ("hook",)


def _groups(data: Data, event: str) -> list[Any]:
    groups = _object(data, "hooks").get(event)
    if not isinstance(groups, list | None):
        raise ValueError(f'"{event}" is not a list')
    return groups or []


def _object(data: Data, key: str) -> Data:
    value = data.get(key)
    if not isinstance(value, dict | None):
        raise ValueError(f'"{key}" does not hold names with their settings')
    return value or {}
