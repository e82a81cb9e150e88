"""Connect a host, disconnect it, and read back what is installed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dialectic_mcp import launcher
from dialectic_mcp.install import (
    codex_trust,
    config_files,
    entries,
    environments,
    json_text,
    jsonc_text,
    toml_text,
)
from dialectic_mcp.install.catalog import CATALOG, HostFiles
from dialectic_mcp.install.config_files import ConfigFile, Syntax
from dialectic_mcp.install.entries import Data
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import Settings

_SYNTAXES: dict[str, Syntax] = {"json": json_text, "jsonc": jsonc_text, "toml": toml_text}
_PLACING = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "CODEX_HOME")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


@dataclass(frozen=True)
class Edit:
    """A change to one file. `what` names the part that it is about: "server", "hooks" or both."""

    what: str
    path: Path
    syntax: Syntax
    change: Callable[[Data], None]

    def snippet(self) -> str:
        """What the change puts into an empty file."""
        data: Data = {}
        self.change(data)
        return self.syntax.render(data)


@dataclass(frozen=True)
class Plan:
    """An edit that is worked out against the file's content, but not yet written."""

    edit: Edit
    file: ConfigFile
    # None if the file is already as it should be.
    content: bytes | None

    def carry_out(self) -> Path | None:
        """Write the new content, if any. Returns the backup, if there was a file to back up."""
        with _refusing(self.edit.path, "was left alone"):
            return None if self.content is None else self.file.replace(self.content)


@dataclass(frozen=True)
class InstalledServer:
    """The server's command and environment in a host's config. Either may hold a database password."""

    argv: list[str]
    env: dict[str, str]
    # The variables that the entry asks the host to pass on.
    forwarded: tuple[str, ...] = ()

    def variables(self, host: HostFiles) -> dict[str, str]:
        """Return the environment that the host would give it, if the host were started from this shell."""
        asked = {name: os.environ[name] for name in self.forwarded if name in os.environ}
        own = environments.expanded(self.env) if host.expands else self.env
        return {**host.passes_on(os.environ), **asked, **own}


def additions(
    host: HostFiles, file: Path | None, settings: Settings, *flags: str, shown: bool = False
) -> list[Edit]:
    """The edits that connect the host. Those to be `shown` leave out a database password."""
    options = list(flags)
    if settings.db.named:
        options += ["--db", str(settings.db) if shown else settings.db.target]
    if settings.config:
        options += ["--config", str(settings.config)]
    if settings.agent:
        options += ["--agent", settings.agent]
    serve = [*launcher.command(), "serve", *options]
    # Claude Code's line stays as every release has written it.
    sender = [] if host.name == "claude-code" else ["--host", host.name]
    hook = [*launcher.command(), "hook", *sender, *options]
    # The hook gets these in any case. Without them the server would look for its files elsewhere.
    wanted = (*_PLACING, *_CERTIFICATES) if "--url" in flags else _PLACING
    needed = [name for name in wanted if os.environ.get(name)]
    needed += filter(None, [settings.reviewer.api_key_env])
    return _edits(
        host,
        file,
        lambda data: entries.set_server(data, host, serve, needed),
        lambda data: entries.set_hooks(data, host, hook),
    )


def removals(host: HostFiles, file: Path | None) -> list[Edit]:
    """Return the edits that disconnect the host."""
    return _edits(
        host,
        file,
        lambda data: entries.remove_server(data, host),
        lambda data: entries.remove_hooks(data, host),
    )


def _edits(
    host: HostFiles, file: Path | None, server: Callable[[Data], None], hooks: Callable[[Data], None]
) -> list[Edit]:
    def both(data: Data) -> None:
        server(data)
        hooks(data)

    servers_file, hooks_file = host.server_file(file), host.hooks_file(file)
    if hooks_file == servers_file:
        return [Edit("server and hooks", servers_file, _SYNTAXES[host.syntax], both)]
    edits = [Edit("server", servers_file, _SYNTAXES[host.syntax], server)]
    if hooks_file:
        edits.append(Edit("hooks", hooks_file, json_text, hooks))
    return edits


def plan(edit: Edit) -> Plan:
    """Work out the new content, and write nothing. Refuses a file that could not be rewritten whole."""
    with _refusing(edit.path, "was left alone"):
        file = config_files.read(edit.path, edit.syntax)
        data = file.data()
        edit.change(data)
        if data == file.data():
            return Plan(edit, file, None)
        if file.saved is not None and not os.access(edit.path, os.W_OK):
            raise ValueError("it is read-only")
        return Plan(edit, file, file.holding(data))


def installed_server(host: HostFiles, file: Path | None = None) -> InstalledServer | None:
    """Read how the host starts this server; None if it does not. Refuses a file that cannot be read."""
    path = host.server_file(file)
    with _refusing(path, "cannot be read"):
        entry = entries.server_entry(config_files.read(path, _SYNTAXES[host.syntax]).data(), host)
        if "command" not in entry:
            return None
        args, env = entry.get("args") or [], entry.get("env") or {}
        if not (isinstance(args, list) and isinstance(env, dict)):
            raise ValueError("the server's args must be a list, and its env must hold names with values")
        argv = [str(word) for word in (entry["command"], *args)]
        asked = entry.get(host.forwarding_key)
        forwarded = tuple(map(str, asked)) if isinstance(asked, list) else ()
        return InstalledServer(argv, {name: str(value) for name, value in env.items()}, forwarded)


def installed_hooks(host: HostFiles, file: Path | None = None) -> dict[str, str]:
    """The shell command for each of the host's hook events that has one. It may hold a password."""
    return _of_hooks_file(host, file, entries.hook_commands)


def untrusted_hooks(host: HostFiles, file: Path | None = None) -> list[str]:
    """List the events whose hook the host would skip, going by its record of the user's reviews."""
    if host.name != "codex" or not (path := host.hooks_file(file)):
        return []
    # A project's hooks are trusted in the user's own config too.
    config = host.server_file(None if path.parent == Path.cwd() / ".codex" else file)
    return codex_trust.untrusted_by_record(config, path, _of_hooks_file(host, file, entries.hook_places))


def _of_hooks_file(
    host: HostFiles, file: Path | None, read: Callable[[Data, HostFiles], dict[str, str]]
) -> dict[str, str]:
    if not (path := host.hooks_file(file)):
        return {}
    with _refusing(path, "cannot be read"):
        return read(config_files.read(path, jsonc_text if host.syntax == "jsonc" else json_text).data(), host)


def hook_runs_here(name: str) -> bool:
    """Say whether this host has the hook among the user's settings, or those of the current folder."""
    host = CATALOG[name]
    for file in (None, *map(Path, host.project_files)):
        with suppress(Refusal):
            if installed_hooks(host, file) and not untrusted_hooks(host, file):
                return True
    return False


@contextmanager
def _refusing(path: Path, consequence: str) -> Iterator[None]:
    """Turn an error in reading or writing `path` into a refusal that names it."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise Refusal("bad_config", f"{path} {consequence}: {cause}.") from None
