"""Reading a SQLite file that cannot be opened for writing: this user may not, or its disk has no room."""

import os
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, event
from sqlalchemy.pool import ConnectionPoolEntry

# How SQLite says that it could not make the -wal or the -shm file, which even a reader needs.
_NO_ROOM = ("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_CANTOPEN")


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
            return _tried(sqlite3.connect(real, **options))
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(_NO_ROOM):
                raise
            entry.info["read_only"] = True
            return _without_room(real, options, error)

    @event.listens_for(engine, "checkin")
    def use_once(_: Any, entry: ConnectionPoolEntry) -> None:
        """Discard a read-only connection after one use.

        Kept in the pool, it would notice neither later commits nor a new permission to write.
        """
        if entry.info.get("read_only"):
            entry.invalidate()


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
    how = "readonly_shm=1" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        return _tried(_open(file, how, {**options, "factory": Connection}))
    except sqlite3.Error:
        raise fault from None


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
