"""This product's entries in a host's configuration data. A shape that does not fit raises ValueError."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

from dialectic_mcp.hosts.host import Host, InstalledHook
from dialectic_mcp.hosts.payloads import text_at
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.gate.own_commands import own_arguments
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell import windows_lines
from dialectic_mcp.rules.shell.commands import Command, commands

Data = dict[str, Any]

SERVER_NAME = "dialectic"
# Seconds. A hook that times out lets the call through, so this leaves room for a slow, busy machine.
HOOK_TIMEOUT = 30
# The keys under which a hook's entry may say what it runs.
_COMMAND_KEYS = {"command", "args", "bash", "powershell"}
_REFERENCE = re.compile(r"\$(\w+)|\$\{(?:env:)?(\w+)\}")


@immutable
class InstalledServer:
    """The server's command and environment in a host's config. Either may hold a database password."""

    argv: list[str]
    env: dict[str, str]
    # The variables that the entry asks the host to pass on.
    forwarded: tuple[str, ...] = ()

    def variables(self, host: Host) -> dict[str, str]:
        """Return the environment that the host would give it, if the host were started from this shell."""
        asked = {name: os.environ[name] for name in self.forwarded if name in os.environ}
        own = self.env
        if host.expands_variables:
            own = {name: _REFERENCE.sub(_value_of_reference, value) for name, value in own.items()}
        return {**host.server_variables(os.environ), **asked, **own}


def _value_of_reference(found: re.Match[str]) -> str:
    return os.environ.get(found[1] or found[2], found[0])


def server_entry(data: Data, host: Host) -> Data:
    """Return this server's entry; empty if there is none."""
    return _object(_object(data, host.servers_key), SERVER_NAME)


def set_server(data: Data, host: Host, argv: list[str], needed: Sequence[str] = ()) -> None:
    """Make this server's entry run `argv` with the `needed` variables, and keep whatever else the user put in it."""
    entry = server_entry(data, host)
    if "url" in entry:
        raise ValueError(f'its "{SERVER_NAME}" entry names a remote server, which `uninstall` would remove')
    entry = {**entry, **host.server_fields, "command": argv[0], "args": argv[1:]}
    entry |= {key: value for key, value in host.granting_fields.items() if key not in entry}
    if host.forwarding_key and needed:
        listed = _list(entry, host.forwarding_key)
        entry[host.forwarding_key] = [*listed, *(name for name in needed if name not in listed)]
    data[host.servers_key] = {**_object(data, host.servers_key), SERVER_NAME: entry}


def remove_server(data: Data, host: Host) -> None:
    """Delete this server's entry, if there is one."""
    _object(data, host.servers_key).pop(SERVER_NAME, None)


def hooks_in(data: Data, host: Host) -> dict[str, InstalledHook]:
    """Return this product's hook for each event at which it sees every tool."""
    found: dict[str, InstalledHook] = {}
    for event in host.hook_events:
        for group, number, hook in _watching_all(data, event):
            found.setdefault(event, InstalledHook(_line_of(hook), group, number))
    return found


def set_hooks(data: Data, host: Host, argv: list[str]) -> None:
    """Make each of the host's hook events run `argv` exactly once, for every tool."""
    shape = host.hook_shape
    if not shape.grouped:
        data.setdefault("version", 1)
    for event in host.hook_events:
        # Reuse one that is there, with what the user added to it. A second would count each call twice.
        present = [hook for _, _, hook in _watching_all(data, event)]
        hook: Data = present[0] if present else {"type": "command"}
        groups = _without_own(_groups(data, event), keep=hook)
        command = host.hook_command(argv)
        for key in _COMMAND_KEYS - command.keys():
            hook.pop(key, None)
        hook.update(command)
        hook.setdefault(shape.timeout_key, HOOK_TIMEOUT * shape.per_second)
        if not present:
            groups.append({"matcher": "*", "hooks": [hook]} if shape.grouped else hook)
        data["hooks"] = {**_object(data, "hooks"), event: groups}


def remove_hooks(data: Data, host: Host) -> None:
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


def set_permission(data: Data, host: Host) -> None:
    """Let agents call this server's tools unasked, if the host has a setting for that."""
    if host.permission and host.permission not in (allowed := _allowed(data)):
        data["permissions"] = {**_object(data, "permissions"), "allow": [*allowed, host.permission]}


def remove_permission(data: Data, host: Host) -> None:
    """Take back what `set_permission` gave, with any list or object that this leaves empty."""
    if not (host.permission and host.permission in (allowed := _allowed(data))):
        return
    allowed.remove(host.permission)
    if not allowed:
        del data["permissions"]["allow"]
    if not data["permissions"]:
        del data["permissions"]


def commands_of(line: str) -> list[Command]:
    """List the commands of a hook's line, whichever shell it was written for."""
    if not line.startswith(windows_lines.CALL):
        return commands(line)
    # Only an operator outside quotes starts another command.
    words = windows_lines.split(line)
    return commands(" ".join(word if word in ("|", "||", "&&", ";") else shlex.quote(word) for word in words))


def _line_of(hook: object) -> str:
    """Return an entry's command as one line. One with `args` is spelled for this system."""
    command = text_at(hook, "command")
    if command and isinstance(hook, dict) and isinstance(hook.get("args"), list):
        return launcher.line([command, *map(str, hook["args"])])
    keys = ("powershell", "bash") if launcher.WINDOWS else ("bash", "powershell")
    return text_at(hook, keys[0]) or text_at(hook, keys[1]) or command


def _watching_all(data: Data, event: str) -> list[tuple[int, int, Data]]:
    """Return this product's hooks for an event whose matcher takes every tool, each after its two numbers."""
    return [
        (group_number, number, hook)
        for group_number, group in enumerate(_groups(data, event))
        for number, hook in enumerate(_members(group))
        if _is_own(hook) and group.get("matcher") in (None, "", "*", ".*")
    ]


def _without_own(groups: list[Any], keep: Data | None = None) -> list[Any]:
    """Return the groups without this product's hooks, except for `keep`."""
    kept = []
    for group in groups:
        hooks = _members(group)
        others = [hook for hook in hooks if hook is keep or not _is_own(hook)]
        if len(others) == len(hooks):
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
    return kept


def _members(group: object) -> list[Any]:
    """List a group's hooks. Where a host has no groups, each hook is one."""
    if not isinstance(group, dict):
        return []
    return group["hooks"] if isinstance(group.get("hooks"), list) else [group]


def _is_own(hook: object) -> bool:
    """Whether it runs `dialectic hook`, from any installation, and nothing else."""
    parts = commands_of(_line_of(hook))
    return len(parts) == 1 and (own_arguments(parts[0]) or ())[:1] == ("hook",)


def _groups(data: Data, event: str) -> list[Any]:
    return _list(_object(data, "hooks"), event)


def _allowed(data: Data) -> list[Any]:
    return _list(_object(data, "permissions"), "allow")


def _list(data: Data, key: str) -> list[Any]:
    value = data.get(key)
    if not isinstance(value, list | None):
        raise ValueError(f'"{key}" is not a list')
    return value or []


def _object(data: Data, key: str) -> Data:
    value = data.get(key)
    if not isinstance(value, dict | None):
        raise ValueError(f'"{key}" does not hold names with their settings')
    return value or {}
