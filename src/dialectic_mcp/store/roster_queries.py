"""Listing agents. A query here serves many agents at once, so a list of thousands takes only a few."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func, or_, select

from dialectic_mcp.rules.agents.model import KEYRING, Agent, Presence
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.store import excerpt_queries
from dialectic_mcp.store.agent_queries import WITH_PRESENCE, with_presence
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.tables import agents, excerpts, presence
from dialectic_mcp.store.transaction import Transaction

T = TypeVar("T")

KEYS_AT_ONCE = 500
# No column has it. A text inside a state cannot match, since its quotation marks are escaped.
RETIRED = agents.c.doc.contains('"retired":true')

_PAUSED = agents.alias("paused")
_IN_PAUSED_FAMILY = agents.c.root_id.in_(select(_PAUSED.c.root_id).where(_PAUSED.c.paused_at.is_not(None)))
# What is true of every agent of a status, and of few others. `pauses.status` has the last word.
_MAY_HAVE = {"paused": _IN_PAUSED_FAMILY, "probation": agents.c.quiet_since.is_not(None)}


def names(
    tx: Transaction, *, retired: bool | None, since: float | None, status: str | None
) -> list[tuple[str, str]]:
    """List ids and names, the agent seen last first. None means any. `status` only narrows the choice."""
    where: list[ColumnElement[Any]] = [agents.c.name != KEYRING]
    if retired is not None:
        where.append(RETIRED if retired else ~RETIRED)
    if since is not None:
        where.append(presence.c.last_seen >= since)
    if status in _MAY_HAVE:
        where.append(_MAY_HAVE[status])
    found = select(agents.c.id, agents.c.name).outerjoin(presence, presence.c.agent_id == agents.c.id)
    ordered = found.where(*where).order_by(func.coalesce(presence.c.last_seen, 0).desc(), agents.c.name)
    return [(key, name) for key, name in tx.query(ordered)]


def by_ids(tx: Transaction, ids: Sequence[str]) -> Iterator[tuple[Agent, Presence]]:
    """Yield these agents with their presence, in this order. One that was just pruned is left out."""
    for batch in _batches(ids):
        rows = {row[0]: row for row in tx.query(WITH_PRESENCE.where(agents.c.id.in_(batch)))}
        yield from (with_presence(tx, rows[key]) for key in batch if key in rows)


def roots_and_paused(tx: Transaction, root_ids: Sequence[str]) -> dict[str, list[Agent]]:
    """Load the root and the paused members of each of these families. One with no pause gets none."""
    found: dict[str, list[Agent]] = {key: [] for key in root_ids}
    matters = or_(agents.c.id == agents.c.root_id, agents.c.paused_at.is_not(None))
    for batch in _batches(root_ids):
        wanted = AGENT.select.where(agents.c.root_id.in_(batch), _IN_PAUSED_FAMILY, matters)
        for agent in tx.adopt_all(AGENT, tx.query(wanted)):
            found[agent.root_id].append(agent)
    return found


def watched_names(tx: Transaction, root_ids: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the root's id and the name of each member of these families that a hook has seen."""
    members = select(agents.c.root_id, agents.c.name).join(presence, presence.c.agent_id == agents.c.id)
    for batch in _batches(root_ids):
        watched = members.where(agents.c.root_id.in_(batch), presence.c.watched_at.is_not(None))
        yield from ((root_id, name) for root_id, name in tx.query(watched))


def excerpts_of(tx: Transaction, kept: Kept, steps: Sequence[tuple[str, str]]) -> dict[str, Excerpt | None]:
    """Load one excerpt for each pair of an agent's id and a key. They are returned by the agent's id."""
    found: dict[str, Excerpt | None] = {}
    for batch in _batches(steps, KEYS_AT_ONCE // 5):
        # SQLite looks a list of pairs up by their first halves alone.
        each = ((excerpts.c.agent_id == agent_id) & (excerpts.c.key == key) for agent_id, key in batch)
        rows = tx.query(select(excerpts.c.agent_id, excerpts.c.doc).where(kept.clause, or_(*each)))
        found |= {agent_id: excerpt_queries.read(doc) for agent_id, doc in rows}
    return found


def _batches(keys: Sequence[T], size: int = KEYS_AT_ONCE) -> Iterator[Sequence[T]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))
