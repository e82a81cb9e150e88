"""Examining each host's set-up from end to end."""

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from dialectic_mcp import launcher
from dialectic_mcp.hook import handover
from dialectic_mcp.hook.answering import settings_of
from dialectic_mcp.hook.options import Options, read_options
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.install import (
    doctor_checks,
    gate_checks,
    hook_lines,
    hooks_off,
    notify_checks,
    probes,
    windows,
)
from dialectic_mcp.install.catalog import CATALOG, HostFiles
from dialectic_mcp.install.doctor_checks import Check
from dialectic_mcp.install.plans import InstalledServer, installed_hooks, installed_server
from dialectic_mcp.install.remote import checks as remote_checks
from dialectic_mcp.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.own_commands import own_arguments

NO_HOST = "this installation"


@dataclass(frozen=True)
class Setup:
    """A host, and the config file in which to look for this server."""

    host: HostFiles
    file: Path | None = None
    # Found in the current folder without being asked for, so it may be a stranger's.
    unasked: bool = False

    def command(self, verb: str) -> str:
        """Write the `dialectic` command that applies `verb` to this set-up, in backticks."""
        file = ["--file", str(self.file)] if self.file else []
        return f"`{launcher.line(['dialectic', verb, self.host.name, *file])}`"

    @property
    def reinstall(self) -> str:
        """The advice to install this set-up again."""
        return f"Run {self.command('install')}, with the --db, --config and --agent that you want."


def examine(host: HostFiles | None, file: Path | None, flags: list[str]) -> Iterator[tuple[str, Check]]:
    """Each check with its host's name. `flags` are the command line's own --db and --config."""
    own, seen = read_options(flags, os.environ), False
    for setup in _setups(host, file):
        for check in _of_host(setup, own, asked=host is not None):
            seen = True
            yield setup.host.name, check
    if seen:
        return
    if host:
        setup = Setup(host, file)
        yield host.name, Check("host", "fail", f"not installed in {host.server_file(file)}", setup.reinstall)
        return
    fix = f"Run `dialectic install HOST`, with one of {', '.join(CATALOG)}."
    yield NO_HOST, Check("host", "warn", "no host is connected", fix)
    for check in _of_server([*launcher.command(), "serve", *flags], os.environ, own, "Install it again."):
        yield NO_HOST, check


def _setups(host: HostFiles | None, file: Path | None) -> list[Setup]:
    """List where to look: the named file, or else the usual files and the current project's."""
    if host and file:
        return [Setup(host, file)]
    usual = [Setup(each, unasked=each.name == "vscode" and not host) for each in CATALOG.values()]
    in_project = [
        Setup(each, Path(path), unasked=not host)
        for each in CATALOG.values()
        for path in each.project_files[:1]
        if each.server_file(Path(path)) != each.server_file()
    ]
    return [each for each in usual + in_project if host in (None, each.host)]


def _of_host(setup: Setup, own: Options, *, asked: bool) -> Iterator[Check]:
    """Check one set-up. Yields nothing if this server is not installed there."""
    try:
        server, hooks = installed_server(setup.host, setup.file), _hooks(setup)
    except Refusal as refusal:
        # It may be the file of a host that was never connected.
        yield Check("host", "fail" if asked else "warn", refusal.message, "Mend that file.")
        return
    path = setup.host.server_file(setup.file)
    if server is None:
        if hooks and not _served_elsewhere(setup):
            yield Check("host", "fail", f"the hooks are installed, but {path} has no server", setup.reinstall)
        return
    if setup.unasked and not _is_plain(server, hooks):
        fix = f"If you trust that file, run {setup.command('doctor')}."
        yield Check(
            "host", "warn", f"{path} has a command or settings of its own, so it was not started", fix
        )
        return
    yield Check("host", "ok", str(path))
    variables = server.variables(setup.host)
    options = _options(shlex.join(server.argv), variables)
    yield from _of_server(server.argv, variables, options, setup.reinstall)
    skipped = hooks_off.why(setup.host, setup.file, hooks) if hooks else None
    if setup.host.hooks_file(setup.file):
        yield from _of_hooks(setup, hooks, options, skipped)
    yield from _of_gate(setup, options, hooked=bool(hooks) and not (skipped and skipped.status == "fail"))
    yield from _of_command_line(own, options)
    if setup.host.name == "claude-desktop":
        for copy in windows.hidden_databases(Path(options.db)):
            detail = f"Windows gives Claude Desktop's server {copy} in place of {options.db}"
            fix = "Quit Claude Desktop and move one of the two away, or install with a --db outside AppData."
            yield Check("database", "fail", detail, fix)


def _of_gate(setup: Setup, options: Options, *, hooked: bool) -> Iterator[Check]:
    """Say what is guarded in this host. A config that does not load has been reported already."""
    try:
        settings = settings_of(options)
    except Refusal:
        return
    yield gate_checks.guarded(settings.gate, hooked=hooked)
    if hooked and setup.host.name == "claude-code":
        yield from gate_checks.prompt(settings, HOSTS[setup.host.name], setup.host.hooks_file(setup.file))


def _of_command_line(own: Options, host: Options) -> Iterator[Check]:
    """The user's own commands, where their config or database is not the host's."""
    if host.remote:
        return
    elsewhere = not _same_database(own, host)
    if not elsewhere and _config_file(own) == _config_file(host):
        return
    try:
        settings = settings_of(own)
    except Refusal as refusal:
        yield Check("command line", "fail", refusal.message, "Mend that: until then your commands fail.")
        return
    if not elsewhere:
        return
    path = settings.db.path
    if path and path.exists() and (database := doctor_checks.database(settings)).status == "fail":
        yield replace(database, check="command line")
        return
    detail = f"it uses {_shown(own.db)}, and so does not see this host's agents"
    fix = f"Set DIALECTIC_DB={shlex.quote(_shown(host.db))} in your shell, or pass it as --db."
    yield Check("command line", "warn", detail, fix)


def _hooks(setup: Setup) -> dict[str, str]:
    """Return the hook command that applies to each event.

    A host runs the user's hooks in every project, and Claude Code a project's private ones too.
    """
    main = setup.host.hooks_file(setup.file)
    if main is None:
        return {}
    private = (
        {} if setup.host.hooks_beside else installed_hooks(setup.host, main.with_name("settings.local.json"))
    )
    found = private | installed_hooks(setup.host, setup.file)
    return found or (installed_hooks(setup.host) if installed_server(setup.host, setup.file) else {})


def _served_elsewhere(setup: Setup) -> bool:
    return any(
        installed_server(setup.host, file) for file in (None, *map(Path, setup.host.project_files[:1]))
    )


def _is_plain(server: InstalledServer, hooks: Mapping[str, str]) -> bool:
    """Whether all that would run is this very installation, on the user's own settings."""
    lines = [launcher.line(server.argv), *hooks.values()]
    spellings = (launcher.line, shlex.join)
    start = tuple(spell([*launcher.command(), name]) for name in ("serve", "hook") for spell in spellings)
    foreign = ("--config", "://", "--http")
    return not server.env and all(
        line.startswith(start) and ">" not in line and not any(each in line for each in foreign)
        for line in lines
    )


def _options(line: str, variables: Mapping[str, str]) -> Options:
    """What a line that runs this product would work on."""
    command = hook_lines.commands_of(line)[0]
    assigned = dict(word.split("=", 1) for word in command.words[: command.starts[-1]] if "=" in word)
    rest = own_arguments(command) or ()
    # Flags may also stand before the subcommand.
    before = command.argv[1 : len(command.argv) - len(rest)] if rest else ()
    words = [os.path.expandvars(word) for word in (*before, *rest)]
    return read_options(words, {**variables, **assigned})


def _of_server(argv: list[str], variables: Mapping[str, str], options: Options, fix: str) -> Iterator[Check]:
    if options.remote:
        yield from remote_checks(options.remote, argv, variables, fix)
        return
    try:
        # The server itself says what is wrong with its flags.
        settings = settings_of(Options(options.db, options.config, options.usual_config, options.agent))
    except Refusal as refusal:
        yield Check("config", "fail", refusal.message, "Mend that: until then the server refuses every call.")
        return
    yield doctor_checks.config(settings, options.usual_config)
    yield from gate_checks.patterns(settings.gate)
    yield (database := doctor_checks.database(settings))
    try:
        tools, fault = probes.try_server(argv, variables)
    except probes.Failed as failed:
        yield Check("server", "fail", str(failed), fix)
    else:
        if fault and database.status == "ok":
            yield doctor_checks.refused("server", fault)
        else:
            yield Check("server", "ok", f"it starts and lists {tools} tools over MCP")
    yield doctor_checks.reviewer(settings.reviewer, variables)
    yield from notify_checks.notifications(settings, variables)


def _of_hooks(
    setup: Setup, hooks: Mapping[str, str], server: Options, skipped: Check | None
) -> Iterator[Check]:
    missing = [event for event in setup.host.hooks if event not in hooks]
    if not hooks and setup.host.hooks_are_new:
        yield Check("hooks", "warn", "none is installed, so a pause is only advisory", setup.reinstall)
    elif not set(missing) <= set(HOSTS[setup.host.name].later_events):
        yield Check("hooks", "fail", f"no hook sees every tool at {', '.join(missing)}", setup.reinstall)
    elif skipped and skipped.status == "fail":
        yield skipped
    elif fault := next(
        filter(None, (_hook_fault(line, setup.host, server) for line in {*hooks.values()})), None
    ):
        yield Check("hooks", "fail", fault, setup.reinstall)
    elif skipped:
        yield skipped
    elif missing:
        detail = (
            f"they work, but an older installation lacks {', '.join(missing)}, "
            "so the hook misses failed edits, the user's requests or the end of a turn"
        )
        yield Check("hooks", "warn", detail, setup.reinstall)
    elif os.name == "posix" and not handover.folder(create=True):
        detail = (
            f"they work, but slowly: /tmp/dialectic-{os.geteuid()} is not a folder that only you can open"
        )
        yield Check("hooks", "warn", detail, "Remove it, or have its owner do so, and start a new session.")
    else:
        yield Check("hooks", "ok", "they run, with the server's database, config and agent")


def _hook_fault(line: str, host: HostFiles, server: Options) -> str | None:
    """Say how a hook's line disagrees with the server or fails to run, if it does."""
    if hook_lines.needs_bash(line) and not (host.name == "claude-code" and windows.has_git_bash()):
        return "the hook's line starts with a quoted path, which PowerShell does not run"
    # Only an editor keeps the shell's settings from its hooks.
    variables = host.passes_on(os.environ) if host.name == "cursor" else os.environ
    hook = _options(line, variables)
    if hook.problem:
        return f"the hook's command line is wrong: {hook.problem}"
    if hook.host not in ("", host.name):
        return f"the hook has --host {hook.host}, and so would misread {host.name}'s events"
    if (hook.remote and hook.remote.url) != (server.remote and server.remote.url):
        return "the hook and the server do not have the same --url"
    if not _same_database(hook, server):
        return f"the hook uses {_shown(hook.db)}, but the server uses {_shown(server.db)}"
    ours, theirs = _config_file(hook), _config_file(server)
    if ours != theirs:
        return f"the hook reads {ours}, but the server reads {theirs}"
    if hook.agent != server.agent:
        return "the hook and the server do not have the same --agent"
    try:
        probes.try_hook(line, HOSTS[host.name], variables)
    except probes.Failed as failed:
        return f"the hook does not work: {failed}"
    return None


def _config_file(options: Options) -> Path:
    return Path(options.config or options.usual_config).resolve()


def _same_database(one: Options, other: Options) -> bool:
    return handover.service_name(_shown(one.db)) == handover.service_name(_shown(other.db))


def _shown(db: str) -> str:
    """Write a database's location without its password."""
    try:
        return str(locate(db))
    except Refusal:
        return "a database that is not supported"
