"""Keeping, finding and erasing the texts of observed steps and requests."""

from functools import cache
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, and_, bindparam, select, tuple_

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.tables import excerpts
from dialectic_mcp.store.transaction import Transaction

Sort = Literal["step", "denied", "request", "notice", "work", "loss"]

ERASED_AT_ONCE = 2000

_ADD = Prepared(excerpts.insert().inline())
_KEPT = select(excerpts.c.at, excerpts.c.key, excerpts.c.doc).where(
    excerpts.c.agent_id == bindparam("agent"),
    excerpts.c.expires_at > bindparam("now"),
    excerpts.c.at > bindparam("since"),
)
_BY_KEY = Prepared(_KEPT.where(excerpts.c.key == bindparam("key")))
_LATEST = Prepared(
    _KEPT.where(excerpts.c.sort == bindparam("sort"), excerpts.c.at <= bindparam("until"))
    .order_by(excerpts.c.at.desc())
    .limit(bindparam("most"))
)


@immutable
class Kept:
    """Which excerpts still count: those that expire after `now`, and were made after `since`."""

    now: float
    since: float = 0.0

    @property
    def clause(self) -> ColumnElement[bool]:
        return and_(excerpts.c.expires_at > self.now, excerpts.c.at > self.since)


@immutable
class Stored:
    """An excerpt with its time."""

    at: float
    sort: Sort
    excerpt: Excerpt
    key: str = ""


def add(tx: Transaction, agent_id: str, key: str, stored: Stored, expires_at: float) -> None:
    """Keep an excerpt under the `request_key` of its event."""
    doc = _adapter().dump_json(stored.excerpt, exclude_none=True).decode()
    row = {"agent_id": agent_id, "key": key, "at": stored.at, "expires_at": expires_at, "sort": stored.sort}
    tx.send(_ADD, {**row, "doc": doc})


def by_key(tx: Transaction, kept: Kept, agent_id: str, key: str) -> Excerpt | None:
    """Find the excerpt of one event."""
    rows = tx.rows(_BY_KEY, {"agent": agent_id, "key": key, **vars(kept)})
    return read(rows[0][2]) if rows else None


def latest(tx: Transaction, kept: Kept, agent_id: str, sort: Sort, until: float, most: int) -> list[Stored]:
    """List an agent's last excerpts of one sort up to a time, oldest first."""
    rows = tx.rows(_LATEST, {"agent": agent_id, "sort": sort, "until": until, "most": most, **vars(kept)})
    return [Stored(at, sort, found, key) for at, key, doc in reversed(rows) if (found := read(doc))]


def next_steps(tx: Transaction, kept: Kept, agent_id: str, after: float, most: int) -> list[Excerpt]:
    """List the excerpts of an agent's first steps after a time."""
    later = _KEPT.where(excerpts.c.sort == "step").order_by(excerpts.c.at).limit(most)
    rows = tx.query(later, {"agent": agent_id, "now": kept.now, "since": max(kept.since, after)})
    return [found for _, _, doc in rows if (found := read(doc))]


def erase(tx: Transaction, kept: Kept) -> bool:
    """Delete a batch of excerpts that no longer count, and say whether there may be more."""
    key = (excerpts.c.agent_id, excerpts.c.key)
    found = tx.query(select(*key).where(excerpts.c.expires_at <= kept.now).limit(ERASED_AT_ONCE)).all()
    if kept.since and not found:
        found = tx.query(select(*key).where(excerpts.c.at <= kept.since).limit(ERASED_AT_ONCE)).all()
    if found:
        tx.change(excerpts.delete().where(tuple_(*key).in_([tuple(row) for row in found])))
    return bool(found)


def read(doc: str) -> Excerpt | None:
    """Read a stored excerpt. No hash vouches for it, so one that is damaged counts as erased."""
    try:
        return _adapter().validate_json(doc)
    except ValidationError:
        return None


@cache
def _adapter() -> TypeAdapter[Excerpt]:
    return TypeAdapter(Excerpt)
