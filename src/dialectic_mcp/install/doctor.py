"""Examining each host's set-up from end to end.

Most of the time goes to the servers and hooks that are tried. So they all start first, and the
settings, the rules and the store are loaded while they run.
"""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from dialectic_mcp.hook import handover
from dialectic_mcp.hook.options import Options, read_options
from dialectic_mcp.hosts import all_hosts
from dialectic_mcp.hosts.host import Diagnosis, Host, InstalledHook
from dialectic_mcp.hosts.payloads import object_at
from dialectic_mcp.install import entries
from dialectic_mcp.install.entries import InstalledServer
from dialectic_mcp.install.plans import (
    installed_hooks,
    installed_server,
    other_servers,
    password_in,
)
from dialectic_mcp.install.probes import ProbeFailed, Probes, Served
from dialectic_mcp.install.wrapping import OtherServer
from dialectic_mcp.machine import launcher
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.own_commands import own_arguments
from dialectic_mcp.rules.immutable import immutable

NO_HOST = "this installation"
PROJECT = "this project"


@immutable
class Setup:
    """A host, and the config file in which to look for this server."""

    host: Host
    file: Path | None = None
    # Found in the current folder without being asked for, so it may be a stranger's.
    unasked: bool = False

    def command(self, verb: str, *flags: str) -> str:
        """Write the `dialectic` command that applies `verb` to this set-up, in backticks."""
        file = ["--file", str(self.file)] if self.file else []
        return f"`{launcher.line(['dialectic', verb, self.host.name, *file, *flags])}`"

    @property
    def reinstall(self) -> str:
        """The advice to install this set-up again."""
        return f"Run {self.command('install')}, with the --db, --config and --agent that you want."


def examine(host: Host | None, file: Path | None, flags: list[str]) -> Iterator[tuple[str, Diagnosis]]:
    """Each check with its host's name. `flags` are the command line's own --db and --config."""
    with ThreadPoolExecutor() as threads:
        yield from _of_hosts(host, file, flags, Probes(threads))
    from dialectic_mcp.install import doctor_checks

    for check in doctor_checks.project(loosens=not read_options(flags, os.environ).remote):
        yield PROJECT, check


def _of_hosts(
    host: Host | None, file: Path | None, flags: list[str], probes: Probes
) -> Iterator[tuple[str, Diagnosis]]:
    own, begun = read_options(flags, os.environ), []
    for setup in _setups(host, file):
        checks = _of_host(setup, own, probes, asked=host is not None)
        if first := next(checks, None):
            begun.append((setup.host.name, chain([first], checks)))
    if begun:
        yield from ((name, check) for name, checks in begun for check in checks)
        return
    if host:
        setup = Setup(host, file)
        yield (
            host.name,
            Diagnosis("host", "fail", f"not installed in {host.server_file(file)}", setup.reinstall),
        )
        return
    fix = f"Run `dialectic install HOST`, with one of {', '.join(all_hosts())}."
    yield NO_HOST, Diagnosis("host", "warn", "no host is connected", fix)
    argv = [*launcher.command(), "serve", *flags]
    for check in _start_server(argv, os.environ, own, probes, "Install it again."):
        yield NO_HOST, check


def _setups(host: Host | None, file: Path | None) -> list[Setup]:
    """List where to look: the named file, or else the usual files and the current project's."""
    if host and file:
        return [Setup(host, file)]
    hosts = [host] if host else list(all_hosts().values())
    usual = [Setup(each, unasked=each.usual_file_is_in_project and not host) for each in hosts]
    in_project = [
        Setup(each, Path(path), unasked=not host)
        for each in hosts
        for path in each.project_files[:1]
        if each.server_file(Path(path)) != each.usual_file()
    ]
    return usual + in_project


def _of_host(setup: Setup, own: Options, probes: Probes, *, asked: bool) -> Iterator[Diagnosis]:
    """Check one set-up, whose probes start before the first check. Yields nothing if it is not installed."""
    try:
        server, hooks = installed_server(setup.host, setup.file), _hooks(setup)
    except Refusal as refusal:
        # It may be the file of a host that was never connected.
        yield Diagnosis("host", "fail" if asked else "warn", refusal.message, "Mend that file.")
        return
    path = setup.host.server_file(setup.file)
    if server is None:
        if wrapped := [each.name for each in other_servers(setup.host, setup.file) if each.relay]:
            detail = f"{path} wraps {', '.join(wrapped)}, but has no server for a chat to wait on"
            yield Diagnosis("host", "warn", detail, setup.reinstall)
        if hooks and not _served_elsewhere(setup):
            yield Diagnosis(
                "host", "fail", f"the hooks are installed, but {path} has no server", setup.reinstall
            )
        return
    if setup.unasked and not _is_plain(server, hooks):
        fix = f"If you trust that file, run {setup.command('doctor')}."
        yield Diagnosis(
            "host", "warn", f"{path} has a command or settings of its own, so it was not started", fix
        )
        return
    variables = server.variables(setup.host)
    options = _options(shlex.join(server.argv), variables)
    of_server = _start_server(server.argv, variables, options, probes, setup.reinstall)
    skipped = setup.host.check_hooks(setup.file, hooks) if hooks else None
    # A line that the host itself would not run is not tried.
    hooked = bool(hooks) and not (skipped and skipped.status == "fail")
    tried = {hook.line: probes.hook(hook.line, setup.host) for hook in hooks.values() if hooked}
    yield Diagnosis("host", "ok", str(path))
    yield from _of_password(setup, server, hooks)
    yield from of_server
    if setup.host.hooks_file(setup.file):
        yield _of_hooks(setup, hooks, tried, options, skipped)
    others = other_servers(setup.host, setup.file)
    yield from _of_wrapping(setup, others, options)
    yield from _of_gate(setup, options, hooked=hooked or any(each.relay for each in others))
    yield from _of_command_line(own, options)
    yield from setup.host.check_database(Path(options.db))


def _of_password(
    setup: Setup, server: InstalledServer, hooks: Mapping[str, InstalledHook]
) -> Iterator[Diagnosis]:
    """Name the file whose entry has the database's password on its command line."""
    commands: list[tuple[Path | None, Sequence[str]]] = [(setup.host.server_file(setup.file), server.argv)]
    hooks_file = setup.host.hooks_file(setup.file)
    commands += [(hooks_file, entries.commands_of(hook.line)[0].argv) for hook in hooks.values()]
    for path, argv in commands:
        if database := password_in(argv):
            detail = f"{path} has the database's password, which also shows in the process list"
            again = setup.command("install", "--db", str(database))
            fix = f"Run {again}, with the --config and --agent that you want. It moves the password to a private file."
            yield Diagnosis("password", "fail", detail, fix)
            return


def _of_wrapping(setup: Setup, others: Sequence[OtherServer], server: Options) -> Iterator[Diagnosis]:
    """Name the other servers whose calls are judged, and those whose calls are not. None of them is started."""
    fix = f"Run {setup.command('install', '--wrap')}, with the --db, --config and --agent that you want."
    faults = {each.name: _relay_fault(each, setup.host, server) for each in others if each.relay}
    for name, fault in faults.items():
        if fault:
            yield Diagnosis("wrap", "fail", f"the relay of {name} {fault}", fix)
    if judged := [name for name, fault in faults.items() if not fault]:
        yield Diagnosis("wrap", "ok", f"calls are judged for {', '.join(judged)}")
    if bare := [each.name for each in others if each.command and not each.relay]:
        yield Diagnosis(
            "wrap", "warn", f"not wrapped, so none of their calls is held: {', '.join(bare)}", fix
        )
    if remote := [each.name for each in others if not each.command]:
        yield Diagnosis("wrap", "ok", f"out of reach, as no local command starts them: {', '.join(remote)}")


def _relay_fault(other: OtherServer, host: Host, server: Options) -> str | None:
    """Say why a wrapped server would not start, or its holds would not reach this host's chats."""
    if not shutil.which(other.relay[0]):
        return f"cannot start, since there is no {other.relay[0]}"
    env = {name: str(value) for name, value in object_at(other.entry, "env").items()}
    relay = _options(shlex.join(other.relay), InstalledServer(other.relay, env).variables(host))
    if server.remote or not _same_database(relay, server):
        return f"uses {_shown(relay.db)}, and the dialectic server does not"
    configs = {_config_file(relay), _config_file(server)}
    if (len(configs) > 1 and any(map(Path.exists, configs))) or relay.agent != server.agent:
        return "does not have the dialectic server's --config and --agent"
    return None


def _of_gate(setup: Setup, options: Options, *, hooked: bool) -> Iterator[Diagnosis]:
    """Say what is guarded in this host. A config that does not load has been reported already."""
    from dialectic_mcp.hook.config import settings_of
    from dialectic_mcp.install import doctor_checks

    try:
        settings = settings_of(options)
    except Refusal:
        return
    yield doctor_checks.guarded(settings.gate, hooked=hooked)
    yield doctor_checks.copies(settings.undo, options.data_folder)
    if hooked and settings.gate.prompt and settings.db.path:
        yield from setup.host.check_prompt(setup.file)


def _of_command_line(own: Options, host: Options) -> Iterator[Diagnosis]:
    """The user's own commands, where their config or database is not the host's."""
    from dialectic_mcp.hook.config import settings_of
    from dialectic_mcp.install import doctor_checks

    if host.remote:
        return
    elsewhere = not _same_database(own, host)
    if not elsewhere and _config_file(own) == _config_file(host):
        return
    try:
        settings = settings_of(own)
    except Refusal as refusal:
        yield Diagnosis("command line", "fail", refusal.message, "Mend that: until then your commands fail.")
        return
    if not elsewhere:
        return
    path = settings.db.path
    if path and path.exists() and (database := doctor_checks.database(settings)).status == "fail":
        yield database._replace(check="command line")
        return
    detail = f"it uses {_shown(own.db)}, and so does not see this host's agents"
    fix = f"Set DIALECTIC_DB={shlex.quote(_shown(host.db))} in your shell, or pass it as --db."
    yield Diagnosis("command line", "warn", detail, fix)


def _hooks(setup: Setup) -> dict[str, InstalledHook]:
    """Return the hook that applies to each event. In a project that has none, the user's own apply."""
    host = setup.host
    if host.hooks_file(setup.file) is None:
        return {}
    found = installed_hooks(host, setup.file)
    if private := host.private_hooks_file(setup.file):
        found = installed_hooks(host, private) | found
    if not found and installed_server(host, setup.file):
        return installed_hooks(host)
    return found


def _served_elsewhere(setup: Setup) -> bool:
    return any(
        installed_server(setup.host, file) for file in (None, *map(Path, setup.host.project_files[:1]))
    )


def _is_plain(server: InstalledServer, hooks: Mapping[str, InstalledHook]) -> bool:
    """Whether all that would run is this very installation, on the user's own settings."""
    lines = [launcher.line(server.argv), *(hook.line for hook in hooks.values())]
    spellings = (launcher.line, shlex.join)
    start = tuple(spell([*launcher.command(), name]) for name in ("serve", "hook") for spell in spellings)
    foreign = ("--config", "://", "--http")
    return not server.env and all(
        line.startswith(start) and ">" not in line and not any(each in line for each in foreign)
        for line in lines
    )


def _options(line: str, variables: Mapping[str, str]) -> Options:
    """What a line that runs this product would work on."""
    command = entries.commands_of(line)[0]
    assigned = dict(word.split("=", 1) for word in command.words[: command.starts[-1]] if "=" in word)
    rest = own_arguments(command) or ()
    # Flags may also stand before the subcommand.
    before = command.argv[1 : len(command.argv) - len(rest)] if rest else ()
    words = [os.path.expandvars(word) for word in (*before, *rest)]
    return read_options(words, {**variables, **assigned})


def _start_server(
    argv: list[str], variables: Mapping[str, str], options: Options, probes: Probes, fix: str
) -> Iterator[Diagnosis]:
    """Start a local server at once, and return its checks, which run as they are read."""
    if options.remote:
        from dialectic_mcp.install import remote

        return remote.checks(options.remote, argv, variables, fix)
    # The server creates a database that is missing.
    existed = os.path.lexists(_shown(options.db))
    return _of_server(probes.server(argv, variables), variables, options, fix, db_existed=existed)


def _of_server(
    tried: Future[Served], variables: Mapping[str, str], options: Options, fix: str, *, db_existed: bool
) -> Iterator[Diagnosis]:
    from dialectic_mcp.hook.config import settings_of
    from dialectic_mcp.install import doctor_checks

    try:
        # The server itself says what is wrong with its flags.
        settings = settings_of(Options(options.db, options.config, options.usual_config, options.agent))
    except Refusal as refusal:
        yield Diagnosis(
            "config", "fail", refusal.message, "Mend that: until then the server refuses every call."
        )
        return
    yield doctor_checks.config(settings, options.usual_config)
    yield from doctor_checks.patterns(settings.gate)
    yield (database := doctor_checks.database(settings, existed=db_existed))
    try:
        tools, fault = tried.result()
    except ProbeFailed as failed:
        yield Diagnosis("server", "fail", str(failed), fix)
    else:
        if fault and database.status == "ok":
            yield doctor_checks.refused("server", fault)
        else:
            yield Diagnosis("server", "ok", f"it starts and lists {tools} tools over MCP")
    yield doctor_checks.reviewer(settings.reviewer, variables)
    if not settings.notify.configured:
        yield Diagnosis("notify", "ok", "none is configured; add [notify] command or urls to be told")
        return
    from dialectic_mcp.install import notify_checks

    yield from notify_checks.notifications(settings, variables)


def _of_hooks(
    setup: Setup,
    hooks: Mapping[str, InstalledHook],
    tried: Mapping[str, Future[None]],
    server: Options,
    skipped: Diagnosis | None,
) -> Diagnosis:
    """Report the worst that is wrong with the hooks. `skipped` is what the host's own check found."""
    missing = [event for event in setup.host.hook_events if event not in hooks]
    if [event.lower() for event in missing] == ["sessionstart"]:
        detail = f"no hook runs at {missing[0]}, so agents are not told their terms there"
        skipped = skipped or Diagnosis("hooks", "warn", detail, setup.reinstall)
    elif missing:
        return Diagnosis("hooks", "fail", f"no hook sees every tool at {', '.join(missing)}", setup.reinstall)
    if skipped and skipped.status == "fail":
        return skipped
    for line, probe in tried.items():
        if fault := _hook_fault(line, probe, setup.host, server):
            return Diagnosis("hooks", "fail", fault, setup.reinstall)
    if skipped:
        return skipped
    if not handover.folder(create=True):
        detail = f"they work, but slowly: {handover.folder_path()} is not a folder that only you can open"
        return Diagnosis(
            "hooks", "warn", detail, "Remove it, or have its owner do so, and start a new session."
        )
    return Diagnosis("hooks", "ok", "they run, with the server's database, config and agent")


def _hook_fault(line: str, probe: Future[None], host: Host, server: Options) -> str | None:
    """Say how a hook's line disagrees with the server or fails to run, if it does."""
    if line.startswith(("'", '"')) and host.runs_hooks_in_powershell():
        return "the hook's line starts with a quoted path, which PowerShell does not run"
    hook = _options(line, host.hook_variables(os.environ))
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
        probe.result()
    except ProbeFailed as failed:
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
