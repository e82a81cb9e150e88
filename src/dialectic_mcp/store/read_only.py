"""Reading a SQLite file that cannot be opened for writing: this user may not, or its disk has no room."""

import os
import sqlite3
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.pool import ConnectionPoolEntry

from dialectic_mcp.store.faults import error_code

# How SQLite says that it could not make the -wal or the -shm file, which even a reader needs.
_NO_ROOM = ("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_CANTOPEN")
# The files that this process has had to open without room, each with the fault that said so.
_lacked_room: dict[Path, sqlite3.Error] = {}


def allow(engine: Engine, path: Path) -> None:
    """Let the engine read a file that it cannot write to.

    Left to itself, SQLite fails in a read-only folder and on a full disk. Beside a read-only file it leaves a
    read-only -shm file, which goes on refusing writes after the database allows them again.
    """

    @event.listens_for(engine, "do_connect")
    def connect(_: Any, entry: ConnectionPoolEntry, __: Any, options: dict[str, Any]) -> Any:
        real = path.resolve()
        if not real.exists():
            return None
        entry.info["read_only"] = not all(os.access(each, os.W_OK) for each in (real, real.parent))
        if entry.info["read_only"]:
            return _without_leave(real, options)
        try:
            return _for_writing(real, options)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith(_NO_ROOM):
                _lacked_room[real] = copy(error)
            elif not (real in _lacked_room and error.sqlite_errorname.startswith("SQLITE_READONLY")):
                raise
            entry.info["read_only"] = True
            return _without_room(real, options, copy(_lacked_room[real]))

    @event.listens_for(engine, "checkin")
    def use_once(_: Any, entry: ConnectionPoolEntry) -> None:
        """Discard a read-only connection after one use.

        Kept in the pool, it would notice neither later commits nor a new permission to write.
        """
        if entry.info.get("read_only"):
            entry.invalidate()


def require_writable(connection: Connection) -> None:
    """Raise the error that a write would, on either database, if it is read-only. Nothing changes."""
    connection.exec_driver_sql("UPDATE agents SET seq = seq WHERE 1 = 0")


def may_pass(error: BaseException | None) -> bool:
    """Say whether a reader that met this error may do better in a moment.

    On a full disk each new connection first tries to make the -shm file. While one does, the others take
    that stump for a working index of the log, and fail.
    """
    return error is not None and error_code(error).startswith((*_NO_ROOM, "SQLITE_READONLY"))


def log_bytes(log: Path) -> int:
    """Return the size of a write-ahead log. One that is not there is empty."""
    try:
        return log.stat().st_size
    except FileNotFoundError:
        return 0


def _for_writing(file: Path, options: dict[str, Any]) -> sqlite3.Connection:
    """Open a file in the usual way, but fail if that gives a connection that could never write.

    All connections of a process share one handle on the -shm file, so one that opens beside a connection
    without room is read-only too. In a pool it would keep the whole process so, even once there is room.
    """
    connection = _tried(sqlite3.connect(file, **options))
    if file in _lacked_room:
        connection.execute("PRAGMA busy_timeout=0")
        try:
            connection.executescript("BEGIN IMMEDIATE; ROLLBACK")
        except sqlite3.Error as error:
            if not error_code(error).startswith("SQLITE_BUSY"):
                connection.close()
                raise
        connection.execute(f"PRAGMA busy_timeout={int(options['timeout'] * 1000)}")
    return connection


def _without_leave(file: Path, options: dict[str, Any]) -> sqlite3.Connection | None:
    """Open a file that this user may not write to. None leaves it to SQLite, which reads the files beside it."""
    # With no log beside it, nobody has the file open and it holds every commit.
    if not Path(f"{file}-wal").exists():
        return _open(file, "immutable=1", options)
    if Path(f"{file}-shm").exists() or os.access(file.parent, os.W_OK):
        return None
    # Nobody has it open, but its log has commits. SQLite indexes a log in memory only in exclusive mode,
    # whose lock a reader cannot take. Going without locks is safe in a folder where nothing can be removed.
    connection = _open(file, "vfs=unix-none", options)
    connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    return connection


def _without_room(file: Path, options: dict[str, Any], fault: sqlite3.Error) -> sqlite3.Connection:
    """Open a file beside which nothing can grow. A write fails with `fault`, and not as if it were forbidden."""

    class Cursor(sqlite3.Cursor):
        def execute(self, sql: str, *values: Any) -> Any:
            if sql == "BEGIN IMMEDIATE":
                raise fault
            return super().execute(sql, *values)

    class Connection(sqlite3.Connection):
        def cursor(self, *_: Any, **__: Any) -> Any:
            return super().cursor(Cursor)

    # With a -shm file that it may not write, however short, SQLite indexes the log in memory.
    options = {**options, "factory": Connection}
    log = Path(f"{file}-wal")
    if log.exists():
        with suppress(sqlite3.Error):
            return _tried(_open(file, "readonly_shm=1", options))
    # With nothing in a log, the file holds every commit.
    if not log_bytes(log):
        with suppress(sqlite3.Error):
            return _tried(_open(file, "immutable=1", options))
    raise fault


def _open(file: Path, how: str, options: dict[str, Any]) -> sqlite3.Connection:
    connection: sqlite3.Connection = sqlite3.connect(f"{file.as_uri()}?mode=ro&{how}", uri=True, **options)
    return connection


def _tried(connection: sqlite3.Connection) -> sqlite3.Connection:
    """Read once, since SQLite opens its files only then."""
    try:
        connection.execute("PRAGMA schema_version").fetchall()
    except sqlite3.Error:
        connection.close()
        raise
    return connection
