"""One transaction. State changes only through `log`, so no change lacks its event."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, CursorResult, Executable

from dialectic_mcp.rules.agents.model import Presence
from dialectic_mcp.rules.events import Event
from dialectic_mcp.store import tables
from dialectic_mcp.store.chain import RESTATED, link
from dialectic_mcp.store.kinds import KINDS, Chained, T, ThingKind
from dialectic_mcp.store.prepared import Prepared

Rows = CursorResult[*tuple[Any, ...]]

_APPEND = Prepared(tables.events.insert().inline())


class Conflict(Exception):
    """Another transaction changed something after this one read it. Start again."""


class NeedsWrite(Exception):
    """A transaction that began as a reader has something to record. Start again as a writer."""


@dataclass
class _Loaded:
    """A thing that the transaction holds, with the end of its chain and its JSON as of its latest event."""

    thing: Any
    seq: int = 0
    head: str = ""
    doc: str = "{}"
    # The row as the database has it; None until it is inserted.
    stored_seq: int | None = None
    stored_columns: dict[str, Any] = field(default_factory=dict)
    locked: bool = False
    # Its columns as of its latest event, whatever has been done to the object since.
    columns: dict[str, Any] = field(default_factory=dict)

    @property
    def chain(self) -> dict[str, Any]:
        """The columns that change with every event."""
        return {"seq": self.seq, "head": self.head, "doc": self.doc}


class Transaction:
    """Loads things, one object for each, and buffers their events until the next query or the commit."""

    def __init__(self, connection: Connection, *, write: bool, postgres: bool) -> None:
        # What was logged since the last `flush` has not reached it.
        self.connection = connection
        self.write = write
        self.postgres = postgres
        # No agent or review had an earlier deadline as the transaction began.
        self.nothing_due_before = -math.inf
        self._loaded: dict[tuple[type, str], _Loaded] = {}
        # Each agent's presence as this transaction has read or saved it. Like a thing, it is loaded once.
        self.presences: dict[str, Presence] = {}
        self._events: list[dict[str, Any]] = []
        # Everything that was saved, for those who act after the commit.
        self.saved: list[Chained] = []
        self.after_commit: Callable[[Transaction], None] | None = None

    def query(self, statement: Executable, parameters: Mapping[str, Any] | None = None) -> Rows:
        """Run a statement that sees everything logged so far."""
        self.flush()
        return self.connection.execute(statement, parameters)

    def rows(self, statement: Prepared, parameters: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        """`query` for a statement on a hot path."""
        self.flush()
        return statement.rows(self.connection, parameters)

    def locked_rows(self, statement: Prepared, parameters: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        """`rows` for a statement that locks what it reads."""
        if not self.write:
            raise NeedsWrite
        return self.rows(statement, parameters)

    def change(self, statement: Executable, parameters: Mapping[str, Any] | None = None) -> Rows:
        """Run a statement that writes working state, which has no events."""
        if not self.write:
            raise NeedsWrite
        return self.query(statement, parameters)

    def send(self, statement: Prepared, parameters: Mapping[str, Any]) -> None:
        """`change` for a statement on a hot path, whose result is not needed."""
        if not self.write:
            raise NeedsWrite
        self.flush()
        statement.run(self.connection, parameters)

    def adopt(self, kind: ThingKind[T], row: Sequence[Any], *, locked: bool = False) -> T:
        """The one object for a row that starts with the columns of `kind.select`."""
        key, seq, head, doc = row[:4]
        loaded = self._loaded.get((kind.cls, key))
        if loaded is None:
            thing = kind.adapter.validate_json(doc)
            columns = kind.columns(thing) if self.write else {}
            loaded = self._loaded[kind.cls, key] = _Loaded(thing, seq, head, doc, seq, columns, locked)
        found: T = loaded.thing
        return found

    def adopt_all(self, kind: ThingKind[T], rows: Iterable[Sequence[Any]]) -> Iterator[T]:
        """Rows are fetched at once, but read only as far as the caller goes."""
        return (self.adopt(kind, row) for row in list(rows))

    def find(self, kind: ThingKind[T], key: str) -> T | None:
        """Load a thing by its id, or return None if there is none."""
        if loaded := self._loaded.get((kind.cls, key)):
            found: T = loaded.thing
            return found
        return next(self.adopt_all(kind, kind.by_id.rows(self.connection, {"key": key})), None)

    def get(self, kind: ThingKind[T], key: str) -> T:
        """Load a thing that must exist, such as one that a foreign key names."""
        found = self.find(kind, key)
        if found is None:
            raise LookupError(f"{kind.stream(key)} is missing from the database")
        return found

    def lock(self, thing: Chained) -> None:
        """Keep other writers off it until the commit. A SQLite writer has the whole file already."""
        if not self.write:
            raise NeedsWrite
        loaded = self._loaded[type(thing), thing.id]
        if self.postgres and not loaded.locked:
            rows = KINDS[type(thing)].lock.rows(self.connection, {"key": thing.id})
            if not rows or rows[0][0] != loaded.stored_seq:
                raise Conflict
        loaded.locked = True

    def has_locked(self, kind: str, key: str) -> bool:
        """Say whether it has locked or changed the thing of this kind and id."""
        return any(
            loaded.locked or loaded.seq != loaded.stored_seq
            for (cls, each), loaded in self._loaded.items()
            if (KINDS[cls].name, each) == (kind, key)
        )

    def version(self, thing: Chained) -> int:
        """How many events it has."""
        return self._loaded[type(thing), thing.id].seq

    def log(self, thing: Chained, event: Event, at: float, request_key: str | None = None) -> None:
        """Append the event to the chain of `thing`, which may be new, with whatever changed in it."""
        if not self.write:
            raise NeedsWrite
        kind = KINDS[type(thing)]
        loaded = self._loaded.setdefault((kind.cls, thing.id), _Loaded(thing, locked=True))
        doc = kind.adapter.dump_json(thing).decode()
        before = from_json(loaded.doc)
        before.pop(RESTATED, None)
        after = from_json(doc)
        changed = {name: value for name, value in after.items() if before.get(name, ...) != value}
        content: dict[str, Any] = {"data": event.data(), "set": changed}
        if gone := [name for name in before if name not in after]:
            content["unset"] = gone
        body = to_json({**content, "request_key": request_key} if request_key else content).decode()
        entry: dict[str, Any] = {
            "stream": kind.stream(thing.id),
            "seq": loaded.seq + 1,
            "at": float(at),
            "kind": event.name,
            "body": body,
        }
        loaded.seq, loaded.head, loaded.doc = entry["seq"], link(loaded.head, **entry), doc
        loaded.columns = kind.columns(thing)
        self._events.append({**entry, "hash": loaded.head, "request_key": request_key})

    def unlogged(self) -> list[str]:
        """Name the things that changed after their latest event. The commit would drop those changes.

        This costs as much as loading each thing again, so only the tests ask, after every use case.
        """
        return [
            KINDS[cls].stream(key)
            for (cls, key), loaded in self._loaded.items()
            if _as_json(cls, loaded.thing) != _as_json(cls, KINDS[cls].adapter.validate_json(loaded.doc))
        ]

    def flush(self) -> None:
        """Write the buffered events and the rows that they changed, without committing."""
        if not self._events:
            return
        events, self._events = self._events, []
        changed = [loaded for loaded in self._loaded.values() if loaded.seq != loaded.stored_seq]
        if self.postgres and len(events) == 1 and changed[0].locked and changed[0].stored_seq:
            self._save_with_event(changed[0], events[0])
        else:
            for loaded in changed:
                self._save(loaded)
            for event in events:
                _APPEND.run(self.connection, event)
        for loaded in changed:
            if index := KINDS[type(loaded.thing)].index:
                index(self.connection, loaded.thing)
            loaded.stored_seq, loaded.stored_columns, loaded.locked = loaded.seq, loaded.columns, True
            self.saved.append(loaded.thing)

    def _save(self, loaded: _Loaded) -> None:
        """Insert or update a thing's row. Raises `Conflict` if another transaction has changed it."""
        kind, columns = KINDS[type(loaded.thing)], loaded.columns
        if loaded.stored_seq is None:
            kind.insert.run(self.connection, {"id": loaded.thing.id, **columns, **loaded.chain})
            return
        # Naming an unchanged column would make SQLite rewrite its indexes.
        changed = {name: value for name, value in columns.items() if loaded.stored_columns[name] != value}
        where = {"key": loaded.thing.id, "old_seq": loaded.stored_seq}
        if kind.update.run(self.connection, {**where, **changed, **loaded.chain}).rowcount != 1:
            raise Conflict

    def _save_with_event(self, loaded: _Loaded, event: dict[str, Any]) -> None:
        """Write the usual change, one event of a locked thing, in one round trip to PostgreSQL."""
        row = {f"new_{name}": value for name, value in (loaded.columns | loaded.chain).items()}
        statement = KINDS[type(loaded.thing)].update_and_append
        statement.run(self.connection, {"key": loaded.thing.id, **row, **event})


def _as_json(cls: type, thing: Chained) -> Any:
    return from_json(KINDS[cls].adapter.dump_json(thing))
