"""The whole record as it stood at one moment, read row by row while others go on writing."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    Table,
    and_,
    bindparam,
    column,
    exists,
    func,
    inspect,
    literal,
    or_,
    select,
)

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store import engines, faults, ownership
from dialectic_mcp.store.audit import StoredEvent
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import AGENT, KINDS, ThingKind
from dialectic_mcp.store.tables import events, excerpts, presence
from dialectic_mcp.store.transaction import Rows

# Told how much is done, and how much there is.
Progress = Callable[[int, int], None]

PATIENCE = 30.0
BATCH = 200
_PAGES_A_STEP = 2048


def quietly(done: int, total: int) -> None:
    """Take progress that nobody watches."""


def _untyped(table: Table, names: Sequence[str]) -> Select[*tuple[Any, ...]]:
    """Columns without a type come back as they are stored, whatever that is."""
    columns: list[ColumnElement[Any]] = [column(name) for name in names]
    return select(*columns).select_from(table)


_EVENTS = (
    _untyped(events, StoredEvent._fields).where(events.c.stream == bindparam("stream")).order_by(events.c.seq)
)


def open_existing(location: Location) -> Database:
    """Open a database, but refuse a named one that has none of our tables.

    Opening such a database would make them, and then find nothing wrong.
    """
    if location.named:
        engine = engines.connect(location, create=False, patience=PATIENCE)
        try:
            with faults.explained(location), engine.connect() as connection:
                engines.begin(connection, write=False)
                empty = not ownership.recognise(connection, location)
        finally:
            engine.dispose()
        if empty:
            raise Refusal("not_found", f"the database {location} is empty of records. Check what --db names.")
    return Database(location, create=False, patience=PATIENCE, upgrade=False)


@contextmanager
def snapshot(database: Database, progress: Progress) -> Iterator["Snapshot"]:
    """Yield a view of the record that later commits do not change."""
    with database.explaining(), database.transaction(write=False) as tx, ExitStack() as afterwards:
        if tx.postgres:
            tx.connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        else:
            driver = _driver(tx.connection)
            # SQLite stores bytes that are not UTF-8 as text, and one such value must not end the reading.
            driver.text_factory = partial(str, encoding="utf-8", errors="backslashreplace")
            afterwards.callback(setattr, driver, "text_factory", str)
        yield afterwards.enter_context(closing(Snapshot(tx.connection, progress)))


class Snapshot:
    """Reads the record's rows as they are stored, and reports its progress."""

    def __init__(self, connection: Connection, progress: Progress) -> None:
        self._connection, self._progress = connection, progress
        self.event_count: int = connection.execute(select(func.count()).select_from(events)).scalar_one()
        self._events_read = 0
        self._cursors: set[Rows] = set()

    def close(self) -> None:
        """Close any open cursors.

        A job that stops early leaves cursors open, and they must go before their connection does.
        """
        for rows in list(self._cursors):
            rows.close()

    def chains(self) -> Iterator[tuple[ThingKind[Any], Mapping[str, Any], Iterator[StoredEvent]]]:
        """Each thing's row and events, after those of every thing that it refers to."""
        for kind in KINDS.values():
            for row in self._oldest_first(kind, kind.table, kind.table.columns.keys()):
                short = row["seq"] in range(BATCH)
                yield kind, row, self.events(kind.stream(row["id"]), short=short)

    def events(self, stream: object, *, short: bool = False) -> Iterator[StoredEvent]:
        """Yield the events of one chain in order.

        On PostgreSQL, a `short` chain is quicker to fetch whole than through a cursor.
        """
        for row in self._rows(_EVENTS, {"stream": stream}, short=short):
            self._events_read += 1
            self._progress(self._events_read, self.event_count)
            yield StoredEvent._make(row)

    def strays(self) -> Iterator[Any]:
        """The streams of events that belong to no thing. Read the chains first."""
        if self._events_read != self.event_count:
            streams = select(events.c.stream).distinct().where(~or_(*map(_belongs_to, KINDS.values())))
            yield from (stream for (stream,) in self._rows(streams))

    def presence(self) -> Iterator[Mapping[str, Any]]:
        """Yield the rows of the presence table, the oldest agent's first. Format 1 has fewer columns."""
        stored = {each["name"] for each in inspect(self._connection).get_columns(presence.name)}
        return self._oldest_first(AGENT, presence, [each.name for each in presence.c if each.name in stored])

    def excerpts(self, kept: Kept) -> Iterator[Mapping[str, Any]]:
        """Yield the excerpts that have not expired, oldest first. A database of format 1 has none."""
        if inspect(self._connection).has_table(excerpts.name):
            query = select(excerpts).where(kept.clause).order_by(excerpts.c.at)
            yield from (dict(zip(excerpts.columns.keys(), row, strict=True)) for row in self._rows(query))

    def dangling(self) -> Iterator[tuple[str, str]]:
        """The stream of each thing that refers to a missing one, and the column that does."""
        for kind in KINDS.values():
            for key in sorted(kind.table.foreign_keys, key=lambda each: each.parent.name):
                target = key.column.table.alias().c[key.column.name]
                lost = select(kind.table.c.id).where(
                    key.parent.is_not(None), ~exists().where(target == key.parent)
                )
                yield from ((kind.stream(each), key.parent.name) for (each,) in self._rows(lost))

    def damage(self) -> list[str]:
        """What SQLite finds wrong with its own pages and indexes."""
        if self._connection.dialect.name != "sqlite":
            return []
        found = self._connection.exec_driver_sql("PRAGMA integrity_check(5)").scalars()
        return [" ".join(each.split()) for each in found if each != "ok"]

    def copy_pages(self, target: Path) -> None:
        """Copy a SQLite file as it is. Within one transaction, others' writes do not restart the copy."""

        def tell(_: int, left: int, total: int) -> None:
            self._progress(total - left, total)

        with faults.explained(Location(str(target))), closing(sqlite3.connect(target)) as copy:
            # The caller syncs the finished file, and throws away any other.
            copy.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
            _driver(self._connection).backup(copy, pages=_PAGES_A_STEP, progress=tell)

    def _oldest_first(
        self, kind: ThingKind[Any], table: Table, names: Sequence[str]
    ) -> Iterator[Mapping[str, Any]]:
        """Yield a table's rows by the first event of each row's thing: an order that no collation changes."""
        (key,) = table.primary_key.columns
        chain = select(events.c.id).where(events.c.stream == literal(kind.stream("")) + key)
        first = chain.order_by(events.c.seq).limit(1)
        query = _untyped(table, names)
        query = query.order_by(first.correlate(table).scalar_subquery().nulls_last())
        return (dict(zip(names, row, strict=True)) for row in self._rows(query))

    def _rows(
        self, query: Executable, values: Mapping[str, Any] | None = None, *, short: bool = False
    ) -> Iterator[Sequence[Any]]:
        rows = self._connection.execute(
            query, values, execution_options={} if short else {"yield_per": BATCH}
        )
        self._cursors.add(rows)
        yield from rows
        self._cursors.remove(rows)


def _belongs_to(kind: ThingKind[Any]) -> ColumnElement[bool]:
    prefix = kind.stream("")
    return and_(
        func.substr(events.c.stream, 1, len(prefix)) == prefix,
        exists().where(kind.table.c.id == func.substr(events.c.stream, len(prefix) + 1)),
    )


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)
