"""Where each host keeps its hooks, given the file that lists its servers, and how it writes one."""

from pathlib import Path
from typing import NamedTuple


class HookShape(NamedTuple):
    """The form of a hook's entry. The default is Claude Code's."""

    command_key: str = "command"
    timeout_key: str = "timeout"
    # How many units of the timeout make a second.
    per_second: int = 1
    # An event lists groups, each with a matcher and its hooks. Otherwise it lists hooks, and the file has a version.
    grouped: bool = True


def of_codex(servers: Path) -> Path | None:
    """Like the others here, this gives None for a file that the host does not read, such as another host's."""
    return servers.with_name("hooks.json") if servers.name == "config.toml" else None


def of_gemini(servers: Path) -> Path | None:
    """One file has both."""
    return servers


def of_copilot(servers: Path) -> Path | None:
    """Ours is a file of its own, in the user's folder of hooks or the project's."""
    if servers.name == ".mcp.json":
        return servers.parent / ".github" / "hooks" / "dialectic.json"
    if servers.name == "mcp-config.json" or servers.parts[-2:] == (".github", "mcp.json"):
        return servers.parent / "hooks" / "dialectic.json"
    return None


def of_cursor(servers: Path) -> Path | None:
    """The user's folder and a project's have the same files."""
    return servers.with_name("hooks.json") if servers.parent.name == ".cursor" else None
