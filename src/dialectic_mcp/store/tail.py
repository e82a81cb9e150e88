"""Following the events of all chains as they are committed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from sqlalchemy import select, union_all

from dialectic_mcp.rules.events import Event, read
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.store.tables import events
from dialectic_mcp.store.transaction import Transaction

BATCH = 500
# PostgreSQL numbers an event before its commit, so a skipped number may still appear. One that
# has not in this many seconds was rolled back.
GAP_SECONDS = 60.0

COMMITTED = select(events.c.id, events.c.stream, events.c.seq, events.c.at, events.c.kind, events.c.body)


@immutable
class Position:
    """The highest number read, and when each lower one that is missing was first missed."""

    last: int = 0
    gaps: Mapping[int, float] = field(default_factory=dict)


@immutable
class Committed:
    """An event of the thing `key`, and the fields of that thing that it changed."""

    thing: str
    key: str
    seq: int
    at: float
    event: Event
    changed: dict[str, Any]
    request_key: str | None


def before_latest(tx: Transaction, count: int) -> Position:
    """Return the position just before the latest `count` events."""
    earlier = select(events.c.id).order_by(events.c.id.desc()).offset(count).limit(1)
    return Position(tx.query(earlier).scalar() or 0)


def after(tx: Transaction, position: Position, now: float) -> tuple[list[Committed], Position]:
    """Read the next batch of events, with any that were committed late, and return the new position."""
    new = COMMITTED.where(events.c.id > position.last).order_by(events.c.id).limit(BATCH)
    late = COMMITTED.where(events.c.id.in_(position.gaps))
    rows = sorted(tx.query(union_all(late, select(new.subquery()))), key=lambda row: row.id)
    read = {row.id for row in rows}
    last = max([position.last, *read])
    first_tracked = max(position.last, last - 2 * BATCH) + 1
    missed_at = {**position.gaps, **dict.fromkeys(range(first_tracked, last), now)}
    gaps = {number: at for number, at in missed_at.items() if number not in read and now - at < GAP_SECONDS}
    return list(map(committed, rows)), Position(last, gaps)


def committed(row: Sequence[Any]) -> Committed:
    """Read a row of `COMMITTED`."""
    _, stream, seq, at, kind, body = row
    thing, _, key = stream.partition(":")
    content = json.loads(body)
    event = read(kind, content["data"])
    return Committed(thing, key, seq, at, event, content["set"], content.get("request_key"))
