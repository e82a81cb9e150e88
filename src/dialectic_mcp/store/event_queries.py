"""Looking through an agent's events, and the latest of all. Each query reads a bounded stretch."""

from typing import Any

from sqlalchemy import Select, bindparam, func, select, text

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events import Event
from dialectic_mcp.rules.events.of_agents import CheckedIn, Paused, Resumed, WentAhead
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.tables import LANDMARK, agents, events
from dialectic_mcp.store.tail import COMMITTED, Committed, committed
from dialectic_mcp.store.transaction import Transaction

# PostgreSQL numbers an event before its commit, so one may appear this far behind the newest.
LATE_EVENTS = 500
# No index has approvals, so the latest resumes are looked for among this many events.
SEARCHED_EVENTS = 1000
MOST_RESUMES = 10

_LATEST_IDS = select(events.c.id).order_by(events.c.id.desc()).limit(LATE_EVENTS).subquery()
_VERSION = select(func.sum(_LATEST_IDS.c.id))
_LOGGED = select(events.c.seq, events.c.at, events.c.kind, events.c.body)
_CHECK_IN_AT = Prepared(
    _LOGGED.where(
        events.c.stream == bindparam("stream"),
        events.c.kind == CheckedIn.name,
        events.c.at <= bindparam("until"),
    )
    .order_by(events.c.seq.desc())
    .limit(1)
)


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


def before(tx: Transaction, agent_id: str, seq: int, limit: int) -> list[Committed]:
    """List the agent's last `limit` events below this number, newest first."""
    earlier = COMMITTED.where(events.c.stream == AGENT.stream(agent_id), events.c.seq < seq)
    return list(map(committed, tx.query(earlier.order_by(events.c.seq.desc()).limit(limit))))


def landmarks_before(
    tx: Transaction, agent_id: str, kind: type[Event], seq: int, limit: int
) -> list[Committed]:
    """List the agent's last landmarks of one kind below this number, newest first. Of check-ins, failures are."""
    earlier = _landmarks(agent_id, kind).where(events.c.seq < seq)
    return list(map(committed, tx.query(earlier.order_by(events.c.seq.desc()).limit(limit))))


def landmark_after(tx: Transaction, agent_id: str, kind: type[Event], seq: int) -> Committed | None:
    """Find the agent's first landmark of one kind above this number."""
    later = _landmarks(agent_id, kind).where(events.c.seq > seq)
    return next(map(committed, tx.query(later.order_by(events.c.seq).limit(1))), None)


def landmark_of_review(tx: Transaction, agent_id: str, kind: type[Event], review_id: str) -> Committed | None:
    """Find the agent's last landmark of one kind that names a review."""
    naming = _landmarks(agent_id, kind).where(events.c.body.contains(f'{{"session_id":"{review_id}"'))
    return next(map(committed, tx.query(naming.order_by(events.c.seq.desc()).limit(1))), None)


def latest_check_ins(tx: Transaction, agent_id: str, limit: int) -> list[Logged[CheckedIn]]:
    """Return an agent's last `limit` check-ins, oldest first."""
    newest = _of(agent_id).where(events.c.kind == CheckedIn.name).order_by(events.c.seq.desc())
    return [logged(*row) for row in reversed(tx.query(newest.limit(limit)).all())]


def summary_at(tx: Transaction, agent_id: str, at: float) -> str | None:
    """Return the summary of the agent's last check-in up to that time."""
    rows = tx.rows(_CHECK_IN_AT, {"stream": AGENT.stream(agent_id), "until": at})
    found: Logged[CheckedIn] | None = logged(*rows[0]) if rows else None
    return found.event.summary if found else None


def pauses_and_resumes(
    tx: Transaction, agent_id: str, first: int, last: int, limit: int
) -> list[Logged[Paused | Resumed]]:
    """Return the last `limit` pauses and resumes among the agent's events with these numbers, oldest first."""
    found = [
        row for kind in (Paused, Resumed) for row in landmarks_before(tx, agent_id, kind, last + 1, limit)
    ]
    marks: list[Logged[Any]] = [Logged(row.seq, row.at, row.event) for row in found if row.seq >= first]
    return sorted(marks, key=lambda each: each.seq)[-limit:]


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


def _landmarks(agent_id: str, kind: type[Event]) -> Select[*tuple[Any, ...]]:
    return COMMITTED.where(
        text(LANDMARK), events.c.stream == AGENT.stream(agent_id), events.c.kind == kind.name
    )


def _of(agent_id: str) -> Select[Any]:
    return _LOGGED.where(events.c.stream == AGENT.stream(agent_id))
