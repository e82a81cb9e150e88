"""Filling an empty database with things and events that already have their hashes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Table, bindparam, func, select
from sqlalchemy.exc import DataError, IntegrityError

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store.audit import StoredEvent
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.kinds import KINDS, ThingKind
from dialectic_mcp.store.tables import events, excerpts, metadata, presence

_RECORD = [*(kind.table for kind in KINDS.values()), events]
_ADD = {table: table.insert().inline() for table in (*_RECORD, presence, excerpts)}
# For each table, its columns that refer to a thing, and how to look for that thing.
_REFERENCES = {
    table: {
        key.parent.name: select(key.column).where(key.column == bindparam("key"))
        for key in table.foreign_keys
    }
    for table in _ADD
}


class Unfit(Exception):
    """The database does not take these rows. The message says why."""


@contextmanager
def loading(database: Database) -> Iterator["Loader"]:
    """Yield a loader for an empty database, in one transaction during which nobody else writes."""
    with database.explaining(), database.transaction(write=True) as tx:
        connection = tx.connection
        if tx.postgres:
            # Asked first as well, so that a mistaken import never holds up a fleet at work.
            _require_empty(connection, database)
            connection.exec_driver_sql(f"LOCK {', '.join(each.name for each in _RECORD)} IN EXCLUSIVE MODE")
        _require_empty(connection, database)
        yield Loader(connection)
        if tx.postgres:
            sequence = func.pg_get_serial_sequence(events.name, events.c.id.name)
            connection.execute(select(func.setval(sequence, func.max(events.c.id))))
            connection.exec_driver_sql(f"ANALYZE {', '.join(metadata.tables)}")


def _require_empty(connection: Connection, database: Database) -> None:
    if any(connection.execute(select(table.c.id).limit(1)).first() for table in _RECORD):
        raise Refusal(
            "invalid_argument",
            f"the database {database.location} is not empty, and records cannot be merged. Name a new one with --db.",
        )


class Loader:
    """Inserts rows as they are given. A row that the database rejects raises `Unfit`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add_thing(self, kind: ThingKind[Any], thing: Any, row: Mapping[str, Any]) -> None:
        """Insert a thing's row, and index its words."""
        self._add_row(kind.table, row)
        if kind.index:
            with _judged():
                kind.index(self._connection, thing)

    def add_events(self, batch: Sequence[StoredEvent]) -> None:
        """Insert events with the ids and hashes that they already have."""
        with _judged():
            self._connection.execute(_ADD[events], [event._asdict() for event in batch])

    def add_presence(self, row: Mapping[str, Any]) -> None:
        """Insert when and where an agent was last seen."""
        self._add_row(presence, row)

    def add_excerpt(self, row: Mapping[str, Any]) -> None:
        """Insert the texts of one step or request."""
        self._add_row(excerpts, row)

    def _add_row(self, table: Table, row: Mapping[str, Any]) -> None:
        with _judged():
            self._connection.execute(_ADD[table], row)
            # The database would check these only at the commit, and not say which row failed.
            for name, find in _REFERENCES[table].items():
                if row[name] is not None and not self._connection.execute(find, {"key": row[name]}).first():
                    raise Unfit(f"its {name} names nothing that came before it")


@contextmanager
def _judged() -> Iterator[None]:
    """Turn the database's rejection of a row into `Unfit`."""
    try:
        yield
    except (IntegrityError, DataError) as error:
        cause = str(error.orig).partition("\n")[0]
        raise Unfit(f"the database does not take it ({cause})") from None
