"""What the console's pages look through. Each query reads a page's worth, however large the record is."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, select

from dialectic_mcp.rules.agents.model import KEYRING, Agent, Presence
from dialectic_mcp.rules.events import Event, read
from dialectic_mcp.rules.events.of_agents import WentAhead
from dialectic_mcp.store.agent_queries import WITH_PRESENCE, with_presence
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.roster_queries import RETIRED
from dialectic_mcp.store.tables import agents, events, presence
from dialectic_mcp.store.transaction import Transaction

# PostgreSQL numbers an event before its commit, so one may appear this far behind the newest.
LATE_EVENTS = 500
# No index has approvals, so the latest resumes are looked for among this many events.
SEARCHED_EVENTS, MOST_RESUMES = 1000, 10

_LATEST_IDS = select(events.c.id).order_by(events.c.id.desc()).limit(LATE_EVENTS).subquery()
_VERSION = select(func.sum(_LATEST_IDS.c.id))
_SEEN = AGENT.select.add_columns(*(each for each in presence.c if each.name != "agent_id")).join(
    presence, presence.c.agent_id == agents.c.id
)


@dataclass(frozen=True)
class Past:
    """One of an agent's events, with the key of its excerpt and the fields of the agent that it changed."""

    seq: int
    at: float
    event: Event
    key: str | None
    changed: dict[str, Any]


def version(tx: Transaction) -> int:
    """Return a number that changes whenever an event is committed."""
    return int(tx.query(_VERSION).scalar() or 0)


def latest_agents(
    tx: Transaction, part: str, limit: int, *, retired: bool = False
) -> Iterator[tuple[Agent, Presence]]:
    """Yield up to `limit` agents whose name has `part`: the one seen last first, then those never seen."""
    named = _named(part, retired=retired)
    seen = _SEEN.where(*named).order_by(presence.c.last_seen.desc())
    rows = list(tx.query(seen.limit(limit)))
    if len(rows) < limit:
        unseen = WITH_PRESENCE.where(presence.c.agent_id.is_(None), agents.c.name != KEYRING, *named)
        rows += tx.query(unseen.order_by(agents.c.name).limit(limit - len(rows)))
    return (with_presence(tx, row) for row in rows)


def in_paused_families(tx: Transaction, part: str) -> Iterator[tuple[Agent, Presence]]:
    """Yield the members of each family that has a pause: all who may be held."""
    member = agents.alias("member")
    families = select(member.c.root_id).where(member.c.paused_at.is_not(None))
    found = WITH_PRESENCE.where(agents.c.root_id.in_(families), *_named(part))
    return _with_presence(tx, found.order_by(func.coalesce(presence.c.last_seen, 0).desc(), agents.c.name))


def under_terms(tx: Transaction, part: str) -> Iterator[tuple[Agent, Presence]]:
    """Yield the agents that have terms in force."""
    found = WITH_PRESENCE.where(agents.c.quiet_since.is_not(None), *_named(part))
    return _with_presence(tx, found.order_by(agents.c.quiet_since.desc()))


def lately_resumed(tx: Transaction) -> list[Agent]:
    """List the agents whose reviews have most lately ended in resume."""
    newest = select(func.max(events.c.id)).scalar_subquery()
    resumes = select(events.c.stream).where(
        events.c.id > newest - SEARCHED_EVENTS, events.c.kind == WentAhead.name
    )
    streams = tx.query(resumes.order_by(events.c.id.desc()).limit(MOST_RESUMES)).scalars()
    return [tx.get(AGENT, stream.partition(":")[2]) for stream in dict.fromkeys(streams)]


def has_agents(tx: Transaction) -> bool:
    """Say whether any agent was ever registered."""
    return bool(tx.query(select(exists().where(agents.c.name != KEYRING))).scalar())


def events_before(tx: Transaction, agent_id: str, seq: int, limit: int) -> list[Past]:
    """List an agent's last `limit` events below this number, newest first."""
    latest = (
        select(events.c.seq, events.c.at, events.c.kind, events.c.body, events.c.request_key)
        .where(events.c.stream == AGENT.stream(agent_id), events.c.seq < seq)
        .order_by(events.c.seq.desc())
    )
    found = []
    for number, at, kind, body, key in tx.query(latest.limit(limit)):
        content = json.loads(body)
        found.append(Past(number, at, read(kind, content["data"]), key, content["set"]))
    return found


def _with_presence(tx: Transaction, query: Select[Any]) -> Iterator[tuple[Agent, Presence]]:
    return (with_presence(tx, row) for row in tx.query(query).all())


def _named(part: str, *, retired: bool = False) -> list[ColumnElement[bool]]:
    """Build the conditions on a listed agent: its name has `part`, and it is retired only if that is asked."""
    has_part = [agents.c.name.icontains(part, autoescape=True)] if part else []
    return [*has_part, RETIRED if retired else ~RETIRED]
