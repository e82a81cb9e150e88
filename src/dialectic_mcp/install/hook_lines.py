"""A hook's command in a host's entry: how it is written on each system, and read back in any form."""

import shlex
from typing import Any

from dialectic_mcp import launcher
from dialectic_mcp.hosts.payloads import text_at
from dialectic_mcp.install.catalog import HostFiles
from dialectic_mcp.rules.shell import windows_lines
from dialectic_mcp.rules.shell.commands import Command, commands


def write(hook: dict[str, Any], host: HostFiles, argv: list[str]) -> None:
    """Make an entry run `argv`, in place of whatever form it had."""
    hook.pop("args", None)
    key = host.hook_shape.command_key
    if launcher.WINDOWS and host.name == "claude-code":
        # Its shell there is Git Bash or PowerShell, whichever it finds. This form needs neither.
        hook.update(command=argv[0], args=argv[1:])
    elif launcher.WINDOWS and key == "bash":
        hook.pop("bash", None)
        hook["powershell"] = launcher.line(argv)
    else:
        hook[key] = launcher.line(argv)


def line_of(hook: object) -> str:
    """Return an entry's command as one line. One with `args` is spelled for this system."""
    command = text_at(hook, "command")
    if command and isinstance(hook, dict) and isinstance(hook.get("args"), list):
        return launcher.line([command, *map(str, hook["args"])])
    keys = ("powershell", "bash") if launcher.WINDOWS else ("bash", "powershell")
    return text_at(hook, keys[0]) or text_at(hook, keys[1]) or command


def commands_of(line: str) -> list[Command]:
    """List the commands of a hook's line, whichever shell it was written for."""
    if not line.startswith(windows_lines.CALL):
        return commands(line)
    # Only an operator outside quotes starts another command.
    words = windows_lines.split(line)
    return commands(" ".join(word if word in ("|", "||", "&&", ";") else shlex.quote(word) for word in words))


def needs_bash(line: str) -> bool:
    """Say whether this is Windows, and the line starts with a quoted path: a syntax error in PowerShell."""
    return launcher.WINDOWS and line.startswith(("'", '"'))
