"""Connecting a host to a server on another machine, and checking that connection."""

import os
import sys
from collections.abc import Iterator, Mapping
from getpass import getpass
from pathlib import Path

from dialectic_mcp.hook.options import ALLOW_HTTP, Remote, read_options
from dialectic_mcp.hook.remote import asking, credentials, wire
from dialectic_mcp.hook.remote.known_server import KnownServer
from dialectic_mcp.hosts.host import Diagnosis
from dialectic_mcp.install import probes
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.actions import Sealed
from dialectic_mcp.rules.observation.model import Excerpt, Intent
from dialectic_mcp.settings import Settings

PATIENCE = 10.0
_GET_A_TOKEN = "Get a token from the operator (`dialectic token add NAME`), and give it in DIALECTIC_TOKEN."


def chosen_server(url: str | None, local: Mapping[str, object], *, allow_http: bool) -> Remote | None:
    """Return the server that `install` is to connect to, if any. `local` has the flags for a local one."""
    given = [flag for flag, value in local.items() if value]
    if url and given:
        raise Refusal(
            "invalid_argument", f"with --url the server and the token decide that. Leave out {given[0]}."
        )
    if given:
        return None
    flags = [f"--url={url or ''}", *([ALLOW_HTTP] if allow_http else [])]
    return read_options(flags, os.environ).remote


def entry_settings() -> Settings:
    """Return settings that put no database, config or agent into a host's entries."""
    return Settings(db=locate(None))


def flags_for(remote: Remote | None) -> list[str]:
    """Return the flags that point a host's server and hook at it. The token is never among them."""
    if remote is None:
        return []
    return ["--url", credentials.address(remote).geturl(), *([ALLOW_HTTP] if remote.allow_http else [])]


def keep_token(remote: Remote) -> str:
    """Try the token and keep it, and say what came of that. One that the server refuses is not kept."""
    try:
        remote.token = credentials.token_for(remote)
    except Refusal as refusal:
        if remote.token or not sys.stdin.isatty():
            raise Refusal(refusal.code, f"{refusal.message} {_GET_A_TOKEN}") from None
        remote.token = getpass("Token: ").strip()
    said = f"The token is kept in {remote.token_file}"
    try:
        _greet(remote)
    except Refusal as refusal:
        if refusal.code == "unauthorized":
            raise Refusal(refusal.code, f"{refusal.message} Nothing was changed. {_GET_A_TOKEN}") from None
        said += f"\nIt could not be tried: {refusal.message}"
    try:
        credentials.keep(remote, remote.token)
    except OSError as error:
        raise Refusal("bad_config", f"{remote.token_file} cannot be written: {error.strerror}.") from None
    return said


def checks(remote: Remote, argv: list[str], variables: Mapping[str, str], fix: str) -> Iterator[Diagnosis]:
    """Check the URL, the token, the server's answer to a hook, and its tools as the host would reach them."""
    try:
        url = credentials.address(remote).geturl()
        reply = _greet(remote)
    except Refusal as refusal:
        if refusal.code == "unauthorized":
            yield Diagnosis(
                "token", "fail", refusal.message, f"{_GET_A_TOKEN} Then run `install` with --url again."
            )
        else:
            yield Diagnosis(
                "remote", "fail", refusal.message, "Check the URL, and ask the server's operator."
            )
        return
    yield Diagnosis(
        "remote", "ok", f"{url} answers hooks (high-stakes patterns: {len(reply.policy.high_stakes)})"
    )
    file = Path(remote.token_file)
    if os.name == "posix" and file.exists() and file.stat().st_mode & 0o077:
        yield Diagnosis(
            "token", "fail", f"other users can open {file}", "Run `chmod 600` on it, and replace the token."
        )
    elif pause := reply.restraints[0].pause:
        yield Diagnosis("token", "warn", f"its agent is held: {pause}", "Ask the server's operator.")
    else:
        yield Diagnosis("token", "ok", f"it is accepted, from {'DIALECTIC_TOKEN' if remote.token else file}")
    try:
        tools, fault = probes.try_server(argv, variables)
    except probes.ProbeFailed as failed:
        tools, fault = 0, str(failed)
    if fault:
        yield Diagnosis("server", "fail", fault, fix)
    else:
        yield Diagnosis("server", "ok", f"it starts and lists the remote server's {tools} tools over MCP")


def _greet(remote: Remote) -> wire.HookReply:
    """Fetch the policy and remember it. A call that was read by no policy is not recorded, and registers nobody."""
    call = Intent("", "", Excerpt(), Sealed(keys=("",)))
    reply = asking.exchange(remote, wire.HookReport(wire.VERSION, "doctor", "doctor", call, seconds=PATIENCE))
    KnownServer(remote).note_reply(Caller("doctor", "host"), reply)
    return reply
