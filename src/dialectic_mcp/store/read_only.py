"""Reading a SQLite file that this user may not write to."""

import os
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.pool import ConnectionPoolEntry


def allow(engine: Engine, path: Path) -> None:
    """Let the engine read a file that it cannot write to, so that it can still be verified and backed up.

    Left to itself, SQLite fails in a read-only folder. Beside a read-only file it leaves a read-only -shm
    file, which goes on refusing writes after the database allows them again.
    """

    @event.listens_for(engine, "do_connect")
    def connect(_: Any, entry: ConnectionPoolEntry, __: Any, options: dict[str, Any]) -> Any:
        real = path.resolve()
        writable = os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)
        entry.info["read_only"] = real.exists() and not writable
        # With no log beside it, nobody has the file open and it holds every commit.
        if entry.info["read_only"] and not Path(f"{real}-wal").exists():
            return sqlite3.connect(f"{real.as_uri()}?mode=ro&immutable=1", uri=True, **options)
        return None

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
