"""Connect a host, disconnect it, and read back what is installed."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.host import Host, InstalledHook
from dialectic_mcp.install import config_files, entries, json_text, jsonc_text, toml_text, wrapping
from dialectic_mcp.install.config_files import SavedFile, Syntax
from dialectic_mcp.install.entries import Data, InstalledServer
from dialectic_mcp.machine import launcher, passwords
from dialectic_mcp.machine.location import Location, locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable

if TYPE_CHECKING:
    from dialectic_mcp.settings import Settings

_SYNTAXES: dict[str, Syntax] = {"json": json_text, "jsonc": jsonc_text, "toml": toml_text}
# What looks like a database's address, but would be taken for the name of a file.
_MISTYPED_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?:|password\s*=", re.IGNORECASE)
_PLACING = ("XDG_DATA_HOME", "XDG_CONFIG_HOME")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


@immutable
class FilePlan:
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


@immutable
class Plan:
    """An edit that is worked out against the file's content, but not yet written."""

    edit: FilePlan
    file: SavedFile
    # None if the file is already as it should be.
    content: bytes | None

    def carry_out(self) -> Path | None:
        """Write the new content, if any. Returns the backup, if there was a file to back up."""
        with _refusing(self.edit.path, "was left alone"):
            self.file.protect_backups()
            return None if self.content is None else self.file.replace(self.content)


def additions(
    host: Host, file: Path | None, settings: "Settings", *flags: str, wrap: bool | None = None
) -> list[FilePlan]:
    """Return the edits that connect the host. No database password is among them.

    `wrap` says whether its other servers are to be wrapped. With None, those that are stay so.
    """
    if wrap and host.hook_events:
        raise Refusal("invalid_argument", f"the hooks of {host.name} see every server. Leave --wrap out.")
    if wrap and "--url" in flags:
        raise Refusal("invalid_argument", "wrapped servers need a database. Leave out --wrap or --url.")
    options = list(flags)
    if settings.db.path and _MISTYPED_URL.search(settings.db.target):
        raise Refusal("invalid_argument", "--db takes a file, or a URL such as postgresql://user@host/name.")
    if settings.db.named:
        options += ["--db", str(settings.db)]
    if settings.config:
        options += ["--config", str(settings.config)]
    if settings.agent:
        options += ["--agent", settings.agent]
    # The hook gets these in any case. Without them the server would look for its files elsewhere.
    wanted = [*_PLACING, host.folder_variable, *(_CERTIFICATES if "--url" in flags else ())]
    needed = [name for name in wanted if os.environ.get(name)]
    if settings.reviewer.api_key_env:
        needed.append(settings.reviewer.api_key_env)

    def server(data: Data) -> None:
        entries.set_server(data, host, [*launcher.command(), "serve", *options], needed)
        if host.hook_events:
            return
        if wrap is False:
            wrapping.unwrap(data, host)
        elif "--url" not in flags:
            wrapping.wrap(data, host, options, all_local=bool(wrap))

    def hooks(data: Data) -> None:
        entries.set_hooks(data, host, [*launcher.command(), "hook", *host.hook_flags(), *options])
        entries.set_permission(data, host)

    return _edits(host, file, server, hooks)


def removals(host: Host, file: Path | None) -> list[FilePlan]:
    """Return the edits that disconnect the host."""

    def server(data: Data) -> None:
        entries.remove_server(data, host)
        if not host.hook_events:
            wrapping.unwrap(data, host)

    def hooks(data: Data) -> None:
        entries.remove_hooks(data, host)
        entries.remove_permission(data, host)

    return _edits(host, file, server, hooks)


def _edits(
    host: Host, file: Path | None, server: Callable[[Data], None], hooks: Callable[[Data], None]
) -> list[FilePlan]:
    def both(data: Data) -> None:
        server(data)
        hooks(data)

    servers_file, hooks_file = host.server_file(file), host.hooks_file(file)
    if hooks_file == servers_file:
        return [FilePlan("server and hooks", servers_file, _SYNTAXES[host.syntax], both)]
    edits = [FilePlan("server", servers_file, _SYNTAXES[host.syntax], server)]
    if hooks_file:
        edits.append(FilePlan("hooks", hooks_file, json_text, hooks))
    return edits


def plan(edit: FilePlan) -> Plan:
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


def installed_server(host: Host, file: Path | None = None) -> InstalledServer | None:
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


def other_servers(host: Host, file: Path | None = None) -> list[wrapping.OtherServer]:
    """Read the other servers of a host that has no hooks. Refuses a file that cannot be read."""
    if host.hook_events:
        return []
    path = host.server_file(file)
    with _refusing(path, "cannot be read"):
        return wrapping.other_servers(config_files.read(path, _SYNTAXES[host.syntax]).data(), host)


def installed_hooks(host: Host, file: Path | None = None) -> dict[str, InstalledHook]:
    """Read the hook for each of the host's events that has one. Its line may hold a password."""
    if not (path := host.hooks_file(file)):
        return {}
    with _refusing(path, "cannot be read"):
        return entries.hooks_in(config_files.read(path, _syntax_of_hooks(host)).data(), host)


def _syntax_of_hooks(host: Host) -> Syntax:
    return jsonc_text if host.syntax == "jsonc" else json_text


def hook_runs_here(name: str) -> bool:
    """Say whether this host has the hook among the user's settings, or those of the current folder."""
    host = HOSTS[name]
    for file in (None, *map(Path, host.project_files)):
        with suppress(Refusal):
            hooks = installed_hooks(host, file)
            if hooks and not host.untrusted_hooks(file, hooks):
                return True
    return False


def password_in(argv: Sequence[str]) -> Location | None:
    """Return the database that an installed command names, if it is named with a password."""
    with suppress(Refusal):
        database = locate(read_options(list(argv), {}).db)
        if passwords.is_in(database):
            return database
    return None


def password_to_keep(host: Host, file: Path | None, database: Location) -> Location | None:
    """Return the database with its password: the one given now, or else the one in the entry that is replaced."""
    if passwords.is_in(database):
        return database
    server = installed_server(host, file) if database.path is None else None
    before = password_in(server.argv) if server else None
    return before if before and str(before) == str(database) else None


def installed_database(host: Host, file: Path | None) -> Location | None:
    """Return the database that the host's entry names, if it has one that can be read."""
    with suppress(Refusal):
        if server := installed_server(host, file):
            return locate(read_options(server.argv, {}).db)
    return None


def is_in_use(database: Location) -> bool:
    """Say whether any host names this database, in the user's settings or those of the current folder."""
    return any(
        str(installed_database(host, file)) == str(database)
        for host in HOSTS.values()
        for file in (None, *map(Path, host.project_files))
    )


@contextmanager
def _refusing(path: Path, consequence: str) -> Iterator[None]:
    """Turn an error in reading or writing `path` into a refusal that names it."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise Refusal("bad_config", f"{path} {consequence}: {cause}.") from None
