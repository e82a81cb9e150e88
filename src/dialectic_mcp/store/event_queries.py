"""Looking through an agent's events, and the latest of all. Each query reads a bounded stretch."""

import json
from typing import Any

from sqlalchemy import Select, func, select

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events import Event, read
from dialectic_mcp.rules.events.of_agents import CheckedIn, Paused, Resumed, WentAhead
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.tables import agents, events
from dialectic_mcp.store.tail import Committed
from dialectic_mcp.store.transaction import Transaction

# PostgreSQL numbers an event before its commit, so one may appear this far behind the newest.
LATE_EVENTS = 500
# No index has approvals, so the latest resumes are looked for among this many events.
SEARCHED_EVENTS = 1000
MOST_RESUMES = 10

_LATEST_IDS = select(events.c.id).order_by(events.c.id.desc()).limit(LATE_EVENTS).subquery()
_VERSION = select(func.sum(_LATEST_IDS.c.id))


def version(tx: Transaction) -> int:
    """Return a number that changes whenever an event is committed."""
    return int(tx.query(_VERSION).scalar() or 0)


def lately_resumed(tx: Transaction) -> list[Agent]:
    """List the agents whose reviews have most lately ended in resume."""
    newest = select(func.max(events.c.id)).scalar_subquery()
    resumes = select(events.c.stream).where(
        events.c.id > newest - SEARCHED_EVENTS, events.c.kind == WentAhead.name
    )
    streams = tx.query(resumes.order_by(events.c.id.desc()).limit(MOST_RESUMES)).scalars()
    return [tx.get(AGENT, stream.partition(":")[2]) for stream in dict.fromkeys(streams)]


def between(tx: Transaction, agent_id: str, first: int, last: int) -> list[Logged[Event]]:
    """List the agent's events with these numbers, both included."""
    wanted = _of(agent_id).where(events.c.seq.between(first, last)).order_by(events.c.seq)
    return [logged(*row) for row in tx.query(wanted)]


def before(tx: Transaction, agent_id: str, seq: int, limit: int) -> dict[int, Committed]:
    """Return the agent's last `limit` events below this number, by their numbers and newest first."""
    earlier = _of(agent_id).add_columns(events.c.request_key).where(events.c.seq < seq)
    found = {}
    for number, at, kind, body, key in tx.query(earlier.order_by(events.c.seq.desc()).limit(limit)):
        content = json.loads(body)
        found[number] = Committed(AGENT.name, agent_id, at, read(kind, content["data"]), content["set"], key)
    return found


def latest_check_ins(tx: Transaction, agent_id: str, limit: int) -> list[Logged[CheckedIn]]:
    """Return an agent's last `limit` check-ins, oldest first."""
    return _last(tx, _of(agent_id).where(events.c.kind == CheckedIn.name), limit)


def summary_at(tx: Transaction, agent_id: str, at: float) -> str | None:
    """Return the summary of the agent's last check-in up to that time."""
    until_then = _of(agent_id).where(events.c.kind == CheckedIn.name, events.c.at <= at)
    found: list[Logged[CheckedIn]] = _last(tx, until_then, 1)
    return found[0].event.summary if found else None


def pauses_and_resumes(
    tx: Transaction, agent_id: str, first: int, last: int, limit: int
) -> list[Logged[Paused | Resumed]]:
    """Return the last `limit` pauses and resumes among the agent's events with these numbers, oldest first."""
    kinds = events.c.kind.in_((Paused.name, Resumed.name))
    return _last(tx, _of(agent_id).where(events.c.seq.between(first, last), kinds), limit)


def last_seq_at(tx: Transaction, agent_id: str, at: float) -> int:
    """Return the number of the agent's last event up to that time, or 0.

    Only numbers are indexed, so this bisects.
    """
    times = select(events.c.at).where(events.c.stream == AGENT.stream(agent_id))
    low, high = 0, tx.query(select(agents.c.seq).where(agents.c.id == agent_id)).scalar() or 0
    is_kept = False
    while low < high:
        middle = (low + high + 1) // 2
        then = tx.query(times.where(events.c.seq == middle)).scalar()
        # An event that is missing was pruned, and so came before all that are left.
        if then is None or then <= at:
            low, is_kept = middle, then is not None
        else:
            high = middle - 1
    return low if is_kept else 0


def _of(agent_id: str) -> Select[Any]:
    columns = select(events.c.seq, events.c.at, events.c.kind, events.c.body)
    return columns.where(events.c.stream == AGENT.stream(agent_id))


def _last(tx: Transaction, wanted: Select[Any], limit: int) -> list[Logged[Any]]:
    rows = tx.query(wanted.order_by(events.c.seq.desc()).limit(limit)).all()
    return [logged(*row) for row in reversed(rows)]
