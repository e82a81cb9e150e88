"""Handing an event over a socket: to a running server of the same database, or to a remote one's relay.

The hook sends a key, the server greets, the hook sends its fields and the event, and the server answers.
A server that does not greet is never sent the event, so a stopped one cannot act on it when it wakes.

Each server has a file in a folder that only this user can open. Where that file is a Unix socket, nobody else
can be at either end, so the key is empty and the greeting always the same. Python has no such sockets on
Windows. There the file names a port on loopback, and a key and a greeting that are random and end with that port.
So another user who connects is not greeted, and one who takes a dead server's port cannot greet.
"""

# ruff: noqa: PTH103, PTH108, PTH111, PTH118, PTH123, PTH208

import _socket
import os
import select
import stat
import sys
import time

from dialectic_mcp import __version__
from dialectic_mcp.hook.options import PASSED, Options, Remote, user_folder

# Raise it whenever the fields that a hook sends change, or what a server makes of them. It is part of
# the socket's name, so that a hook never reaches a server from before an upgrade.
WIRE = 4
GREETING, END = b"+", b"\0"
BY_PORT = os.name == "nt"
LOOPBACK = "127.0.0.1"
# A larger event stays out of the server's memory.
LARGEST = 4 << 20
GREETING_SECONDS = 1.0
ANSWER_SECONDS = 10.0


def folder_path() -> str:
    """Name this user's folder of servers.

    TMPDIR and XDG_RUNTIME_DIR play no part, because a host gives its servers other variables than its hooks.
    """
    if sys.platform == "win32":
        return os.path.join(user_folder(os.environ, "data"), "servers")
    return f"/tmp/dialectic-{os.geteuid()}"


def folder(*, create: bool = False) -> str | None:
    """This user's folder of servers, if nobody else can reach into it."""
    path = folder_path()
    try:
        if create and not os.path.lexists(path):
            os.makedirs(path, 0o700, exist_ok=True)
        found = os.lstat(path)
    except OSError:
        return None
    # Windows shows no owner or mode here, but closes a user's AppData to all other users.
    private = sys.platform == "win32" or (found.st_uid == os.geteuid() and not found.st_mode & 0o077)
    return path if private and stat.S_ISDIR(found.st_mode) else None


def service_name(db: str) -> bytes:
    """Equal for a hook and a server that have the same release and the same database."""
    scheme, is_url, rest = db.partition("://")
    if is_url and scheme.lower().startswith("sqlite") and not {"%", "?"} & {*rest}:
        db, is_url = os.path.expanduser(rest.removeprefix("/")), ""
    place = f"//{rest}" if is_url else os.path.normcase(os.path.realpath(db))
    return os.fsencode(f"{__version__} {WIRE} {place}")


def relay_name(remote: Remote) -> bytes:
    """Equal for a hook and a relay that have the same installation, server, home and trust in certificates."""
    trust = [os.environ.get(name, "") for name in ("HOME", "SSL_CERT_FILE", "SSL_CERT_DIR")]
    return os.fsencode(" ".join([__version__, str(WIRE), "relay", sys.prefix, remote.url, *trust]))


def prefix(name: bytes) -> str:
    """How the names of its files start. Any short digest will do, since the server checks the whole name."""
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


def remove_unless_held(path: str) -> bool:
    """Remove a port's file if its server is gone, and say whether it is. Windows removes no file that is open."""
    try:
        os.unlink(path)
    except PermissionError:
        return False
    except FileNotFoundError:
        pass
    return True


def _first_to_greet(paths: list[str]) -> _socket.socket | None:
    """A server that is slow to greet costs only a moment, if there is another to try."""
    greetings: dict[_socket.socket, bytes] = {}
    give_up = time.monotonic() + GREETING_SECONDS
    try:
        while (paths or greetings) and (left := give_up - time.monotonic()) > 0:
            if paths:
                path = paths.pop()
                if not (called := _call_port(path) if BY_PORT else _call_socket(path)):
                    continue
                greetings[called[0]] = called[1]
            for server in select.select(list(greetings), [], [], 0.004 if paths else left)[0]:
                if _greets(server, greetings.pop(server)):
                    return server
                server.close()
        return None
    finally:
        for server in greetings:
            server.close()


def _call_socket(path: str) -> tuple[_socket.socket, bytes] | None:
    """Return a connection to a Unix socket, and the greeting to expect."""
    server = _socket.socket(_socket.AF_UNIX)
    server.setblocking(False)
    if server.connect_ex(path):
        server.close()
        return None
    return server, GREETING


def _call_port(path: str) -> tuple[_socket.socket, bytes] | None:
    """Return a connection to the port that a file names, and the greeting to expect."""
    server = _socket.socket()
    try:
        # Windows takes seconds to refuse a connection, so a dead server's port is not even tried.
        if not remove_unless_held(path):
            with open(path, "rb") as file:
                port, key, greeting = file.read().split()
            server.settimeout(GREETING_SECONDS / 4)
            server.connect((LOOPBACK, int(port)))
            server.sendall(key)
            return server, greeting
    except (OSError, ValueError, OverflowError):
        pass
    server.close()
    return None


def _greets(server: _socket.socket, greeting: bytes) -> bool:
    try:
        return server.recv(len(greeting)) == greeting
    except OSError:
        return False
