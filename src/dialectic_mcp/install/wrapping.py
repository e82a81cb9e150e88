"""Putting a host's other servers behind `dialectic wrap`, and back.

A wrapped entry has its own command after `--`, and all else untouched. So nothing is remembered elsewhere,
and what the user changes in the meantime is kept.
"""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dialectic_mcp.hook.options import EMPTY_ARGS, Options, read_options
from dialectic_mcp.hosts.host import Host
from dialectic_mcp.hosts.payloads import object_at
from dialectic_mcp.install.entries import SERVER_NAME, Data, InstalledServer, server_entry
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.gate.own_commands import own_arguments
from dialectic_mcp.rules.shell.commands import commands


class OtherServer(NamedTuple):
    """Another server in a host's file."""

    name: str
    entry: Data
    # The words that start the relay, up to its `--`, and those that start the server. A remote one has neither.
    relay: list[str]
    command: list[str]


def other_servers(data: Data, host: Host) -> list[OtherServer]:
    """List the servers in a host's data, without this product's own, under whatever name."""
    listed = data.get(host.servers_key)
    found = []
    for name, entry in listed.items() if isinstance(listed, dict) else ():
        if name == SERVER_NAME or not isinstance(entry, dict):
            continue
        argv = _argv(entry)
        end = argv.index("--") if "--" in argv[:-1] else 0
        if _subcommand(argv[:end]) == "wrap":
            found.append(OtherServer(name, entry, argv[:end], argv[end + 1 :]))
        elif _subcommand(argv) != "serve":
            found.append(OtherServer(name, entry, [], argv))
    return found


def wrap(data: Data, host: Host, options: Sequence[str], *, all_local: bool) -> None:
    """Have this installation relay each server that is wrapped already, or with `all_local` each that it can."""
    for server in other_servers(data, host):
        if not (server.relay or (all_local and server.command)):
            continue
        name = server.name.strip().lstrip("-") or "server"
        program, *args = launcher.command()
        args += ["wrap", name, *options, *_pinned(server.entry, data, host, options)]
        if server.entry.get("args") == [] or EMPTY_ARGS in server.relay:
            args.append(EMPTY_ARGS)
        server.entry.update(command=program, args=[*args, "--", *server.command])


def unwrap(data: Data, host: Host) -> None:
    """Give each wrapped entry its own command back."""
    for server in other_servers(data, host):
        if server.relay:
            program, *args = server.command
            server.entry.update(command=program, args=args)
            if not args and EMPTY_ARGS not in server.relay:
                del server.entry["args"]


def _pinned(entry: Data, data: Data, host: Host, options: Sequence[str]) -> list[str]:
    """Name the dialectic server's database and config, where an entry's variables, such as HOME, would move them."""

    def options_under(each: Data) -> Options:
        env = {name: str(value) for name, value in object_at(each, "env").items()}
        return read_options(list(options), InstalledServer([], env).variables(host))

    ours, its = options_under(server_entry(data, host)), options_under(entry)
    flags = []
    # An address may have a password. `doctor` reports that case.
    if its.db != ours.db and "://" not in ours.db:
        flags += ["--db", ours.db]
    config = ours.config or ours.usual_config
    if config != (its.config or its.usual_config) and Path(config).exists():
        flags += ["--config", config]
    return flags


def _argv(entry: Data) -> list[str]:
    """Return the words that start a local server; none for a remote one, or an entry that is not valid."""
    args = entry.get("args", [])
    if "url" in entry or entry.get("type", "stdio") != "stdio" or not isinstance(args, list):
        return []
    argv = [entry.get("command", ""), *args]
    return argv if argv[0] and all(isinstance(word, str) for word in argv) else []


def _subcommand(argv: list[str]) -> str:
    """Name the command of this product that these words run, if they run one."""
    parts = commands(shlex.join(argv))
    return next(iter(own_arguments(parts[0]) or ()), "") if len(parts) == 1 else ""
