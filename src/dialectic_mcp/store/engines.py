"""Choosing the engine for a database, and starting its transactions."""

from sqlalchemy import Connection, Engine

from dialectic_mcp.machine.location import Location, create_privately
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store import postgres_engine, sqlite_engine


def connect(location: Location, *, create: bool, patience: float) -> Engine:
    """Make an engine for the database. Without `create`, a named SQLite file must exist.

    `patience` is how many seconds to wait for a lock.
    """
    if location.path is None:
        return postgres_engine.connect(location, patience)
    if not location.path.exists():
        if location.named and not create:
            raise Refusal(
                "not_found",
                f"no database exists at {location}. Check --db or DIALECTIC_DB.",
            )
        create_privately(location.path)
    return sqlite_engine.connect(location.path, patience)


def begin(connection: Connection, *, write: bool) -> None:
    """Start a transaction.

    A SQLite writer takes its lock at once: one that upgrades later can fail without waiting.
    PostgreSQL is told to end the transaction if it is abandoned.
    """
    if connection.dialect.name != "sqlite":
        wait = connection.get_execution_options()["patience"]
        idle = postgres_engine.ABANDONED_WRITER if write else postgres_engine.ABANDONED_READER
        postgres_engine.begin(connection, wait=wait, idle=idle)
    elif write:
        sqlite_engine.begin_writing(connection)
    else:
        sqlite_engine.begin_reading(connection)


def require_writable(connection: Connection) -> None:
    """Raise the error that a write would, on either database, if it is read-only. Nothing changes."""
    connection.exec_driver_sql("UPDATE agents SET seq = seq WHERE 1 = 0")
