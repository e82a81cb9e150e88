"""The hosts that can be connected, and where each keeps its configuration."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from dialectic_mcp import launcher
from dialectic_mcp.install import environments, hook_files, windows
from dialectic_mcp.install.environments import Variables
from dialectic_mcp.install.hook_files import HookShape
from dialectic_mcp.location import full_path
from dialectic_mcp.rules.errors import Refusal


class HostFiles(NamedTuple):
    """Where one host keeps its configuration, and the shape of a server's entry there."""

    name: str
    default_file: Callable[[], Path]
    # The key under which it lists servers, and what an entry needs besides `command` and `args`.
    servers_key: str
    entry: Mapping[str, object]
    # What the user does for a change to take effect.
    then: str
    syntax: Literal["json", "jsonc", "toml"] = "json"
    # What `--file` may name in a project that has hooks of its own. The first lists its servers.
    project_files: tuple[str, ...] = ()
    # The file of the hooks, given that of the servers. Claude Code has several, and needs none of this.
    hooks_beside: Callable[[Path], Path | None] | None = None
    hook_shape: HookShape = HookShape()
    # An earlier release connected it without hooks, and that keeps working.
    hooks_are_new: bool = False
    # The variables that it passes on to a server, and the key under which an entry may ask for more.
    passes_on: Callable[[Variables], Variables] = environments.everything
    forwarding_key: str = ""
    # It fills in $NAME in an entry's env.
    expands: bool = True

    @property
    def hooks(self) -> tuple[str, ...]:
        """The events at which it runs the hook. A host with no adapter has none."""
        from dialectic_mcp.hosts import HOSTS

        return HOSTS[self.name].hook_events if self.name in HOSTS else ()

    def server_file(self, named: Path | None = None) -> Path:
        """Return the file that lists the servers, given the one that `--file` named, if any."""
        if not named:
            return self.default_file()
        named = full_path(named)
        if not (self.name == "claude-code" and _is_claude_settings(named)):
            return named
        # Claude Code reads no servers from a settings file.
        return self.default_file() if named.parent == _claude_folder() else named.parent.parent / ".mcp.json"

    def hooks_file(self, named: Path | None = None) -> Path | None:
        """Return the file that lists the hooks, or None if the host or the named file has none."""
        if not self.hooks:
            return None
        if self.hooks_beside:
            return self.hooks_beside(self.server_file(named))
        if named and _is_claude_settings(settings := full_path(named)):
            return settings
        servers = self.server_file(named)
        folder = _claude_folder() if servers == self.default_file() else servers.parent / ".claude"
        return folder / "settings.json"


def _folder(variable: str, default: Path) -> Path:
    return full_path(os.environ.get(variable) or default)


def _claude_folder() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _is_claude_settings(path: Path) -> bool:
    in_folder = path.parent.name == ".claude" or path.parent == _claude_folder()
    return in_folder and path.name in ("settings.json", "settings.local.json")


def _claude_desktop_file() -> Path:
    if launcher.WINDOWS:
        folder = windows.claude_desktop_folder()
    elif sys.platform == "darwin":
        folder = Path.home() / "Library" / "Application Support" / "Claude"
    else:
        folder = _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "Claude"
    return folder / "claude_desktop_config.json"


CATALOG = {
    host.name: host
    for host in (
        HostFiles(
            "claude-desktop",
            _claude_desktop_file,
            "mcpServers",
            {},
            "Quit Claude Desktop and start it again.",
            passes_on=environments.only_basic,
            expands=False,
        ),
        HostFiles(
            "claude-code",
            lambda: _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
            "mcpServers",
            {"type": "stdio"},
            "Start a new Claude Code session.",
            project_files=(".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
        ),
        HostFiles(
            "cursor",
            lambda: Path.home() / ".cursor" / "mcp.json",
            "mcpServers",
            {},
            "Restart Cursor.",
            project_files=(".cursor/mcp.json",),
            hooks_beside=hook_files.of_cursor,
            hook_shape=HookShape(grouped=False),
            hooks_are_new=True,
            passes_on=environments.without_the_shells,
        ),
        HostFiles(
            "vscode",
            lambda: Path.cwd() / ".vscode" / "mcp.json",
            "servers",
            {"type": "stdio"},
            "Reload the VS Code window.",
            syntax="jsonc",
            passes_on=environments.without_the_shells,
        ),
        HostFiles(
            "codex",
            lambda: _folder("CODEX_HOME", Path.home() / ".codex") / "config.toml",
            "mcp_servers",
            # Without it, Codex silently leaves out a server that takes over a second to start.
            {"required": True},
            "Start a new Codex session.",
            syntax="toml",
            project_files=(".codex/config.toml",),
            hooks_beside=hook_files.of_codex,
            hooks_are_new=True,
            passes_on=environments.only_basic,
            forwarding_key="env_vars",
            expands=False,
        ),
        HostFiles(
            "gemini",
            lambda: _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini" / "settings.json",
            "mcpServers",
            {},
            "Start a new Gemini CLI session, in a folder that it trusts.",
            syntax="jsonc",
            project_files=(".gemini/settings.json",),
            hooks_beside=hook_files.of_gemini,
            hook_shape=HookShape(per_second=1000),
            passes_on=environments.without_secrets,
        ),
        HostFiles(
            "copilot",
            lambda: _folder("COPILOT_HOME", Path.home() / ".copilot") / "mcp-config.json",
            "mcpServers",
            {"type": "local", "tools": ["*"]},
            "Start a new Copilot CLI session.",
            project_files=(".github/mcp.json",),
            hooks_beside=hook_files.of_copilot,
            hook_shape=HookShape("bash", "timeoutSec", grouped=False),
        ),
    )
}


def find_host(name: str) -> HostFiles:
    """Look a host up by name, forgiving case, spaces and underscores. Refuses an unknown one."""
    words = name.lower().replace("_", " ").split()
    key = "-".join(words).replace("vs-code", "vscode")
    if host := CATALOG.get(key.removesuffix("-cli")):
        return host
    raise Refusal("invalid_argument", f"{name!r} is not a known host. Choose from {', '.join(CATALOG)}.")
