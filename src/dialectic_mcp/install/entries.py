"""This product's entries in a host's configuration data. A shape that does not fit raises ValueError."""

from collections.abc import Sequence
from typing import Any

from dialectic_mcp.install import hook_lines
from dialectic_mcp.install.catalog import HostFiles
from dialectic_mcp.rules.gate.own_commands import own_arguments

Data = dict[str, Any]

SERVER_NAME = "dialectic"
# Seconds. A hook that times out lets the call through, so this leaves room for a slow, busy machine.
HOOK_TIMEOUT = 30


def server_entry(data: Data, host: HostFiles) -> Data:
    """Return this server's entry; empty if there is none."""
    return _object(_object(data, host.servers_key), SERVER_NAME)


def set_server(data: Data, host: HostFiles, argv: list[str], needed: Sequence[str] = ()) -> None:
    """Make this server's entry run `argv` with the `needed` variables, and keep whatever else the user put in it."""
    entry = server_entry(data, host)
    if "url" in entry:
        raise ValueError(f'its "{SERVER_NAME}" entry names a remote server, which `uninstall` would remove')
    entry = {**entry, **host.entry, "command": argv[0], "args": argv[1:]}
    if host.forwarding_key and needed:
        listed = entry.get(host.forwarding_key, [])
        if not isinstance(listed, list):
            raise ValueError(f'"{host.forwarding_key}" is not a list')
        entry[host.forwarding_key] = [*listed, *(name for name in needed if name not in listed)]
    data[host.servers_key] = {**_object(data, host.servers_key), SERVER_NAME: entry}


def remove_server(data: Data, host: HostFiles) -> None:
    """Delete this server's entry, if there is one."""
    _object(data, host.servers_key).pop(SERVER_NAME, None)


def hook_commands(data: Data, host: HostFiles) -> dict[str, str]:
    """For each event at which this product's hook sees every tool, its command."""
    return {
        event: hook_lines.line_of(hooks[0]) for event in host.hooks if (hooks := _watching_all(data, event))
    }


def hook_places(data: Data, host: HostFiles) -> dict[str, str]:
    """For each event that has this product's hook, the numbers of its group and its place there: "0:1"."""
    return {
        event: f"{group_number}:{number}"
        for event in host.hooks
        for group_number, group in enumerate(_groups(data, event))
        for number, hook in enumerate(_hooks_in(group))
        if _is_own(hook)
    }


def set_hooks(data: Data, host: HostFiles, argv: list[str]) -> None:
    """Make each of the host's hook events run `argv` exactly once, for every tool."""
    shape = host.hook_shape
    if not shape.grouped:
        data.setdefault("version", 1)
    for event in host.hooks:
        # Reuse one that is there, with what the user added to it. A second would count each call twice.
        present = _watching_all(data, event)
        hook: Data = present[0] if present else {"type": "command"}
        groups = _without_own(_groups(data, event), keep=hook)
        hook_lines.write(hook, host, argv)
        hook.setdefault(shape.timeout_key, HOOK_TIMEOUT * shape.per_second)
        if not present:
            groups.append({"matcher": "*", "hooks": [hook]} if shape.grouped else hook)
        data["hooks"] = {**_object(data, "hooks"), event: groups}


def remove_hooks(data: Data, host: HostFiles) -> None:
    """Delete this product's hooks, and any group or event that this leaves empty."""
    events = _object(data, "hooks")
    for event, groups in list(events.items()):
        if isinstance(groups, list) and (kept := _without_own(groups)) != groups:
            events[event] = kept
            if not kept:
                del events[event]
            # A file with a version is not valid without the key.
            if not events and host.hook_shape.grouped:
                del data["hooks"]


def _watching_all(data: Data, event: str) -> list[Data]:
    """Return this product's hooks for an event whose matcher takes every tool."""
    return [
        hook
        for group in _groups(data, event)
        for hook in _hooks_in(group)
        if _is_own(hook) and group.get("matcher") in (None, "", "*", ".*")
    ]


def _without_own(groups: list[Any], keep: Data | None = None) -> list[Any]:
    """Return the groups without this product's hooks, except for `keep`."""
    kept = []
    for group in groups:
        hooks = _hooks_in(group)
        others = [hook for hook in hooks if hook is keep or not _is_own(hook)]
        if len(others) == len(hooks):
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
    return kept


def _hooks_in(group: object) -> list[Any]:
    """List a group's hooks. Where a host has no groups, each hook is one."""
    if not isinstance(group, dict):
        return []
    return group["hooks"] if isinstance(group.get("hooks"), list) else [group]


def _is_own(hook: object) -> bool:
    """Whether it runs `dialectic hook`, from any installation, and nothing else."""
    parts = hook_lines.commands_of(hook_lines.line_of(hook))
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
