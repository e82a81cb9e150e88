"""Finding what is old, and deleting it. A thing that somebody else has locked is passed over."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    bindparam,
    exists,
    func,
    inspect,
    or_,
    select,
    text,
    tuple_,
    union,
)

from dialectic_mcp.rules.agents.model import KEYRING, Presence
from dialectic_mcp.rules.events.of_agents import CheckedIn
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.store import frozen_queries
from dialectic_mcp.store.audit import StoredEvent, json_object
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import AGENT, REVIEW, ThingKind
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.review_queries import OPEN
from dialectic_mcp.store.tables import (
    agents,
    calls,
    events,
    excerpts,
    findings,
    leases,
    precedent_text,
    presence,
    reviews,
    tokens,
)
from dialectic_mcp.store.transaction import Transaction

Row = Mapping[str, Any]

_CHAIN = events.c.stream == bindparam("chain")
_EVENTS = Prepared(
    select(*events.c[StoredEvent._fields])
    .where(_CHAIN, events.c.seq > bindparam("after"), events.c.seq <= bindparam("last"))
    .order_by(events.c.seq)
)
_FIRST = select(events.c.seq).where(_CHAIN).order_by(events.c.seq).limit(1)
_LAST_AT = select(events.c.at).where(_CHAIN).order_by(events.c.seq.desc()).limit(1)
_LAST_CHECK_IN = _LAST_AT.with_only_columns(events.c.body).where(events.c.kind == CheckedIn.name)
_OPENINGS = select(reviews.c.opened_at).where(OPEN, reviews.c.author_id == bindparam("key"))


def _with_chain_end(kind: ThingKind[Any]) -> Select[*tuple[Any, ...]]:
    """Select each row with the number of its chain's last event. One statement sees both at one moment."""
    last = select(func.max(events.c.seq)).where(events.c.stream == kind.stream("") + kind.table.c.id)
    return select(kind.table, last.scalar_subquery().label("chain_end"))


_AGENT_ROWS, _REVIEW_ROWS = _with_chain_end(AGENT), _with_chain_end(REVIEW)


@immutable
class Member:
    """An agent, as far as the order of a prune depends on it."""

    id: str
    name: str
    root_id: str


def members(tx: Transaction) -> list[Member]:
    """List every agent. The key ring is none."""
    found = select(agents.c.id, agents.c.name, agents.c.root_id).where(agents.c.name != KEYRING)
    return [Member(*row) for row in tx.query(found)]


def in_question(tx: Transaction) -> list[str]:
    """Name the agents that are paused, are under terms or have an open review."""
    names = select(agents.c.name)
    troubled = names.where(or_(agents.c.paused_at.is_not(None), agents.c.quiet_since.is_not(None)))
    authors = names.where(agents.c.id.in_(select(reviews.c.author_id).where(OPEN)))
    return list(tx.query(union(troubled, authors)).scalars())


def holders(tx: Transaction) -> set[str]:
    """Return the ids of the agents that have a token or a finding."""
    return set(tx.query(union(select(tokens.c.agent_id), select(findings.c.author_id))).scalars())


def has_excerpts(tx: Transaction) -> bool:
    """Say whether the database has a table of excerpts. One of format 1 has none."""
    return inspect(tx.connection).has_table(excerpts.name)


def first_excerpt_at(tx: Transaction, agent_id: str, kept: Kept) -> float | None:
    """Return the time of the agent's oldest excerpt that still counts."""
    oldest = select(func.min(excerpts.c.at)).where(excerpts.c.agent_id == agent_id, kept.clause)
    return tx.query(oldest).scalar()


def presence_of(tx: Transaction, agent_id: str) -> Presence:
    """Load an agent's presence from a database of any format."""
    found = tx.query(text("SELECT * FROM presence WHERE agent_id = :key"), {"key": agent_id})
    row = dict(found.mappings().first() or {})
    return Presence(**{name: value for name, value in row.items() if name != "agent_id"})


def last_event_at(tx: Transaction, agent_id: str) -> float:
    """Return the time of the agent's last event."""
    return float(tx.query(_LAST_AT, {"chain": AGENT.stream(agent_id)}).scalar() or 0.0)


def last_proof(tx: Transaction, agent_id: str) -> str | None:
    """Return how the agent's last check-in was proven, if it has one."""
    body = json_object(tx.query(_LAST_CHECK_IN, {"chain": AGENT.stream(agent_id)}).scalar())
    data = body.get("data") if body else None
    return data.get("proof") if isinstance(data, dict) else None


def last_activity(tx: Transaction) -> float:
    """Return when any agent was last seen."""
    return float(tx.query(select(func.max(presence.c.last_seen))).scalar() or 0.0)


def openings(tx: Transaction, agent_id: str) -> list[float]:
    """List when each of the agent's open reviews began."""
    return list(tx.query(_OPENINGS, {"key": agent_id}).scalars())


def agent_row(tx: Transaction, agent_id: str) -> Row | None:
    """Read an agent's row as it is stored, with `chain_end`."""
    row = tx.query(_AGENT_ROWS.where(agents.c.id == agent_id)).first()
    return row._asdict() if row else None


def review_rows(tx: Transaction, author_id: str, after: Row | None, limit: int) -> list[Row]:
    """Read a page of the rows of an author's reviews, the oldest first, each with `chain_end`."""
    order = (reviews.c.opened_at, reviews.c.id)
    page = _REVIEW_ROWS.where(reviews.c.author_id == author_id).order_by(*order).limit(limit)
    if after:
        page = page.where(tuple_(*order) > (after["opened_at"], after["id"]))
    return [row._asdict() for row in tx.query(page)]


def first_seq(tx: Transaction, stream: str) -> int:
    """Return the number of the first event that a chain still has, or 0 if it has none."""
    first = tx.query(_FIRST, {"chain": stream}).scalar()
    return first if isinstance(first, int) else 0


def events_of(tx: Transaction, stream: str, after: int = 0, last: int = 2**31 - 1) -> list[StoredEvent]:
    """Read a chain's events above one number and up to another."""
    return list(map(StoredEvent._make, tx.rows(_EVENTS, {"chain": stream, "after": after, "last": last})))


def replace_start(
    tx: Transaction, agent_id: str, first: int, gone: Sequence[StoredEvent], by: StoredEvent
) -> bool:
    """Put a checkpoint in the place of the start of an agent's chain, and delete those events' excerpts.

    Return False if the chain no longer starts at number `first`: another prune is at work on it.
    """
    start = select(events.c.id).where(events.c.id == by.id, events.c.seq == first)
    if not tx.change(start.with_for_update(skip_locked=True)).first():
        return False
    tx.change(events.delete().where(_CHAIN, events.c.seq.between(first, by.seq)), {"chain": by.stream})
    tx.change(events.insert().inline(), by._asdict())
    if keys := [each.request_key for each in gone if each.request_key]:
        tx.change(excerpts.delete().where(excerpts.c.agent_id == agent_id, excerpts.c.key.in_(keys)))
    return True


def take(tx: Transaction, kind: ThingKind[Any], rows: Sequence[Row]) -> list[str]:
    """Lock those of these things that are as they were read and that nobody holds, and return their ids."""
    table, versions = kind.table, {row["id"]: row["seq"] for row in rows}
    free = select(table.c.id, table.c.seq).where(table.c.id.in_(versions)).with_for_update(skip_locked=True)
    return [key for key, seq in tx.change(free) if seq == versions[key]]


def delete_reviews(tx: Transaction, keys: Sequence[str]) -> None:
    """Delete reviews with their events, leases, words and the texts of their work."""
    frozen_queries.erase_of_pruned(tx, keys)
    tx.change(events.delete().where(events.c.stream.in_([REVIEW.stream(key) for key in keys])))
    for column in (leases.c.job, precedent_text.c.id, reviews.c.id):
        tx.change(column.table.delete().where(column.in_(keys)))


def is_referred_to(tx: Transaction, agent: Member) -> bool:
    """Say whether a token, a review, a finding or a subagent depends on this agent."""
    columns = (tokens.c.agent_id, reviews.c.author_id, reviews.c.reviewer_id, findings.c.author_id)
    uses: list[ColumnElement[bool]] = [exists().where(column == agent.id) for column in columns]
    below = agents.c.name.startswith(f"{agent.name}/", autoescape=True)
    # LIKE ignores case on SQLite, which at worst keeps an agent.
    uses.append(exists().where(agents.c.root_id == agent.root_id, below))
    return bool(tx.query(select(or_(*uses))).scalar())


def delete_agent(tx: Transaction, agent_id: str) -> None:
    """Delete an agent with its events, excerpts, presence and the hook's notes on it."""
    tx.change(events.delete().where(_CHAIN), {"chain": AGENT.stream(agent_id)})
    for column in (excerpts.c.agent_id, calls.c.agent_id, presence.c.agent_id, agents.c.id):
        tx.change(column.table.delete().where(column == agent_id))
