"""Listing and counting agents. A query here serves many at once, so a list of thousands takes only a few."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, exists, func, or_, select

from dialectic_mcp.rules.agents.model import KEYRING, Agent, Presence
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.store import excerpt_queries
from dialectic_mcp.store.agent_queries import WITH_PRESENCE, with_presence
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.review_list_queries import unindexed
from dialectic_mcp.store.review_queries import OPEN
from dialectic_mcp.store.tables import agents, excerpts, presence, reviews
from dialectic_mcp.store.transaction import Transaction

T = TypeVar("T")

KEYS_AT_ONCE = 500

# No column has it. A text inside a state cannot match, since its quotation marks are escaped.
_RETIRED = agents.c.doc.contains('"retired":true')
_IS_AGENT = agents.c.name != KEYRING
# A conversation under a token has two slashes in its name, and is no subagent.
_IS_SUBAGENT = agents.c.name.like("%/%") & (~agents.c.name.like("%/%/%") | agents.c.name.like("%/%/%/%"))
_PAUSED = agents.alias("paused")
_IN_PAUSED_FAMILY = agents.c.root_id.in_(select(_PAUSED.c.root_id).where(_PAUSED.c.paused_at.is_not(None)))
# What is true of every agent of a status, and of few others. `pauses.status` has the last word.
_MAY_HAVE = {"paused": _IN_PAUSED_FAMILY, "probation": agents.c.quiet_since.is_not(None)}


def names(
    tx: Transaction,
    *,
    retired: bool | None,
    since: float | None,
    status: str | None,
    subagents: bool,
    limit: int | None,
) -> list[tuple[str, str]]:
    """List ids and names: the agent seen last first, then those never seen.

    None means any. `status` only narrows the choice.
    """
    where: list[ColumnElement[Any]] = [_IS_AGENT]
    if retired is not None:
        where.append(_RETIRED if retired else ~_RETIRED)
    if since is not None:
        where.append(presence.c.last_seen >= since)
    if not subagents:
        where.append(~_IS_SUBAGENT)
    if status in _MAY_HAVE:
        where.append(_MAY_HAVE[status])
    chosen = select(agents.c.id, agents.c.name).where(*where).limit(limit)
    own_presence = presence.c.agent_id == agents.c.id
    # One outer join for both could not go by the index of `last_seen`, and would sort all agents.
    seen = chosen.join(presence, own_presence).order_by(presence.c.last_seen.desc())
    if limit is None:
        # Ordering ties by name would make a short list read all agents that were seen at one moment.
        seen = seen.order_by(agents.c.name)
    found = [(key, name) for key, name in tx.query(seen)]
    if len(found) != limit:
        unseen = chosen.outerjoin(presence, own_presence).where(presence.c.agent_id.is_(None))
        found += [(key, name) for key, name in tx.query(unseen.order_by(agents.c.name))]
    return found[:limit]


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


def beginnings(
    tx: Transaction, kept: Kept, names: Sequence[str]
) -> Iterator[tuple[str, Excerpt | None, str | None]]:
    """Yield each of these agents' name, its first request that is still kept, and its last folder."""
    requests = select(excerpts.c.doc).where(
        excerpts.c.agent_id == agents.c.id, excerpts.c.sort == "request", kept.clause
    )
    first = requests.order_by(excerpts.c.at).limit(1).scalar_subquery()
    found = select(agents.c.name, first, presence.c.cwd).outerjoin(
        presence, presence.c.agent_id == agents.c.id
    )
    for batch in _batches(names):
        for name, doc, cwd in tx.query(found.where(agents.c.name.in_(batch))).all():
            yield name, excerpt_queries.read(doc) if doc else None, cwd


def subagents(tx: Transaction, agent: Agent, limit: int) -> list[Agent]:
    """List the agents whose names lie below this one's, the one seen last first."""
    below = AGENT.select.join(presence, presence.c.agent_id == agents.c.id).where(
        agents.c.root_id == agent.root_id, agents.c.name.startswith(f"{agent.name}/", autoescape=True)
    )
    return list(tx.adopt_all(AGENT, tx.query(below.order_by(presence.c.last_seen.desc()).limit(limit))))


def relatives_of_paused(tx: Transaction) -> list[Agent]:
    """List, by name, the agents that have no pause of their own in a family that has one."""
    wanted = AGENT.select.where(_IN_PAUSED_FAMILY, agents.c.paused_at.is_(None))
    return sorted(tx.adopt_all(AGENT, tx.query(wanted)), key=lambda agent: agent.name)


def paused_and_alive(tx: Transaction, since: float) -> Iterator[Agent]:
    """Yield the paused agents, latest first, that have an open review or were paused or seen from `since` on."""
    delegate = agents.alias("delegate")
    seen = presence.c.last_seen >= since
    alive = or_(
        agents.c.paused_at >= since,
        exists().where(presence.c.agent_id == agents.c.id, seen),
        agents.c.id.in_(select(unindexed(reviews.c.author_id)).where(OPEN).order_by(reviews.c.opened_at)),
        exists().where(delegate.c.root_id == agents.c.id, presence.c.agent_id == delegate.c.id, seen),
    )
    paused = AGENT.select.where(agents.c.paused_at.is_not(None), alive)
    return tx.adopt_all(AGENT, tx.query(paused.order_by(agents.c.paused_at.desc())))


def quiet_under_terms(tx: Transaction, since: float) -> Iterator[Agent]:
    """Yield the agents, latest first, toward whose terms no check-in has counted after `since`."""
    quiet = AGENT.select.where(agents.c.quiet_since <= since)
    return tx.adopt_all(AGENT, tx.query(quiet.order_by(agents.c.quiet_since.desc())))


def any_exists(tx: Transaction) -> bool:
    """Say whether any agent was ever registered."""
    return bool(tx.query(select(exists().where(_IS_AGENT))).scalar())


def count(tx: Transaction, *, retired: bool) -> int:
    """Count the retired agents, or all the others."""
    return _count(tx, _IS_AGENT, _RETIRED if retired else ~_RETIRED)


def count_paused(tx: Transaction) -> int:
    """Count the agents that have a pause of their own, but for the retired."""
    return _count(tx, agents.c.paused_at.is_not(None), ~_RETIRED)


def _count(tx: Transaction, *where: ColumnElement[bool]) -> int:
    return int(tx.query(select(func.count()).select_from(agents).where(*where)).scalar_one())


def _batches(keys: Sequence[T], size: int = KEYS_AT_ONCE) -> Iterator[Sequence[T]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))
