"""The settings that a hook's options mean, and the copy of its config for the time when that does not load."""

from contextlib import suppress
from copy import copy
from pathlib import Path

from pydantic import TypeAdapter

from dialectic_mcp.hook.options import Options
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.relayed import Relayed
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.names import root_name
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.settings import ConfigFile, Settings, read_config
from dialectic_mcp.store.last_seen import LastSeen

# The tables that answering an event takes. The others may hold a key or a password, so they are not copied.
_COPIED = {"gate", "hook", "record", "undo", "review", "estimator", "console"}
_FORM = TypeAdapter(ConfigFile)


@immutable
class Config:
    """The config to go by. With a `fault` it is the last one that loaded, or None if none ever has."""

    tables: ConfigFile | None
    fault: Refusal | None = None


def load(options: Options) -> Config:
    """Load the config and keep a copy of it, or else fall back on that copy."""
    file = _file(options)
    if file is None:
        return Config(_without_file(options))
    last_seen = LastSeen(options.last_seen_folder, str(file))
    try:
        tables = read_config(file)
    except Refusal as fault:
        return Config(last_seen.read("config", _FORM), fault)
    last_seen.write("config", _FORM.dump_json(tables, include=_COPIED, exclude_unset=True))
    return Config(tables)


def settings_of(options: Options, tables: ConfigFile | None = None) -> Settings:
    """Return the settings that these options give, whatever the variables of this process are.

    Refuses a wrong command line and, unless `tables` stand in for it, a config that does not load.
    """
    if options.problem:
        raise Refusal("bad_config", f"its command line is wrong: {options.problem}.")
    if options.host and options.host not in (*HOSTS, Relayed.name):
        raise Refusal("bad_config", f"its command line is wrong: --host is one of {', '.join(HOSTS)}.")
    if tables is None:
        file = _file(options)
        tables = read_config(file) if file else _without_file(options)
    if options.remote:
        # The database and the agent are the server's.
        return Settings.model_construct(db=locate("unused.db"), **dict(tables))
    return Settings.model_construct(
        db=locate(options.db),
        agent=root_name(options.agent) if options.agent else None,
        config=Path(options.config) if options.config else None,
        **dict(tables),
    )


def _file(options: Options) -> Path | None:
    """Find the file to read. One that may be there, but is out of reach, counts as one that does not load."""
    if options.remote:
        return None
    if options.config:
        return Path(options.config)
    file = Path(options.usual_config)
    with suppress(OSError):
        if not file.exists():
            return None
    return file


def _without_file(options: Options) -> ConfigFile:
    if options.remote is None:
        return ConfigFile.model_construct()
    from dialectic_mcp.hook.remote.known_server import KnownServer

    # The policy is the server's. Copies stay on this machine, so they go by its own file.
    here = copy(options)
    here.remote = None
    own = load(here).tables or ConfigFile()
    gate = dict(vars(KnownServer(options.remote).policy))
    return ConfigFile.model_validate(
        {"review": {"before": gate.pop("before")}, "gate": gate, "undo": own.undo}
    )
