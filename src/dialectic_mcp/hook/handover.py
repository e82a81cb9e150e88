"""Handing an event over a Unix socket: to a running server of the same database, or to a remote one's relay.

The server greets, the hook sends its fields and the event, and the server answers. A server that
does not greet is never sent the event, so a stopped one cannot act on it when it wakes.
"""

# ruff: noqa: PTH103, PTH111, PTH208

import _socket
import os
import select
import stat
import sys
import time

from dialectic_mcp import __version__
from dialectic_mcp.hook.options import PASSED, Options, Remote

# Raise it whenever the fields that a hook sends change, or what a server makes of them. It is part of
# the socket's name, so that a hook never reaches a server from before an upgrade.
WIRE = 4
GREETING, END = b"+", b"\0"
# A larger event stays out of the server's memory.
LARGEST = 4 << 20
GREETING_SECONDS = 1.0
ANSWER_SECONDS = 10.0


def folder(*, create: bool = False) -> str | None:
    """This user's folder of sockets, if nobody else can reach into it.

    TMPDIR and XDG_RUNTIME_DIR play no part, because a host gives its servers other variables than its hooks.
    """
    if os.name != "posix":
        return None
    path = f"/tmp/dialectic-{os.geteuid()}"
    try:
        if create and not os.path.lexists(path):
            os.makedirs(path, 0o700, exist_ok=True)
        found = os.lstat(path)
    except OSError:
        return None
    private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077
    return path if private else None


def service_name(db: str) -> bytes:
    """Equal for a hook and a server that have the same release and the same database."""
    scheme, is_url, rest = db.partition("://")
    if is_url and scheme.lower().startswith("sqlite") and not {"%", "?"} & {*rest}:
        db, is_url = os.path.expanduser(rest.removeprefix("/")), ""
    return os.fsencode(f"{__version__} {WIRE} {'//' + rest if is_url else os.path.realpath(db)}")


def relay_name(remote: Remote) -> bytes:
    """Equal for a hook and a relay that have the same installation, server, home and trust in certificates."""
    trust = [os.environ.get(name, "") for name in ("HOME", "SSL_CERT_FILE", "SSL_CERT_DIR")]
    return os.fsencode(" ".join([__version__, str(WIRE), "relay", sys.prefix, remote.url, *trust]))


def prefix(name: bytes) -> str:
    """How its sockets' names start. Any short digest will do, since the server checks the whole name."""
    return f"{int.from_bytes(name) % 0xFFFF_FFFF_FFC5:012x}-"


def ask(options: Options, attempt: str, event: bytes) -> bytes | None:
    """What the hook is to print; None if no server said."""
    where, remote = folder(), options.remote
    name = relay_name(remote) if remote else service_name(options.db)
    if where is None or len(event) > LARGEST:
        return None
    start = prefix(name)
    try:
        server = _first_to_greet([f"{where}/{each}" for each in os.listdir(where) if each.startswith(start)])
        if server is None:
            return None
        # Whatever the server has not begun a second before the hook gives up, it must leave undone.
        until = time.time() + ANSWER_SECONDS - 1
        fields = (options.config, options.usual_config, options.agent, options.host, attempt, repr(until))
        passed = [options.passed.get(name, "") for name in PASSED]
        if remote:
            passed += [
                "1" if remote.allow_http else "",
                remote.token,
                remote.token_file,
                remote.last_seen_folder,
            ]
        try:
            server.settimeout(ANSWER_SECONDS)
            server.sendall(END.join([name, *map(os.fsencode, [*fields, *passed]), event]))
            server.shutdown(_socket.SHUT_WR)
            output = b"".join(iter(lambda: server.recv(1 << 16), b""))
        finally:
            server.close()
    except OSError:
        return None
    return output[:-1] if output.endswith(END) else None


def _first_to_greet(paths: list[str]) -> _socket.socket | None:
    """A server that is slow to greet costs only a moment, if there is another to try."""
    called: list[_socket.socket] = []
    give_up = time.monotonic() + GREETING_SECONDS
    try:
        while (paths or called) and (left := give_up - time.monotonic()) > 0:
            if paths:
                called.append(_socket.socket(_socket.AF_UNIX))
                called[-1].setblocking(False)
                if called[-1].connect_ex(paths.pop()):
                    called.pop().close()
                    continue
            for server in select.select(called, [], [], 0.004 if paths else left)[0]:
                called.remove(server)
                if server.recv(1) == GREETING:
                    return server
                server.close()
        return None
    finally:
        for server in called:
            server.close()
