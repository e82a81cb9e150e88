"""The hook's short-lived notes: who makes a call to the server, and what an agent was already told."""

from sqlalchemy import bindparam, select

from dialectic_mcp.store.prepared import Prepared, upsert
from dialectic_mcp.store.tables import calls
from dialectic_mcp.store.transaction import Transaction

# A call can wait this long for the user's permission and still be known.
KEPT_SECONDS = 86400.0

_NOTE = upsert(calls)
_NOTED_AT = Prepared(select(calls.c.at).where(calls.c.id == bindparam("key")))
# Rows that another transaction has locked are left for later, so that two hooks never wait on each other.
_OLD = select(calls.c.id).where(calls.c.at < bindparam("before")).limit(100).with_for_update(skip_locked=True)
_PRUNE = Prepared(calls.delete().where(calls.c.id.in_(_OLD)))


def note(tx: Transaction, key: str, agent_id: str, now: float) -> None:
    """Store a note under `key`, and delete some expired ones."""
    tx.send(_PRUNE, {"before": now - KEPT_SECONDS})
    tx.send(_NOTE, {"id": key, "agent_id": agent_id, "at": now})


def noted_at(tx: Transaction, key: str) -> float | None:
    """Return when the note under `key` was made, or None if there is none."""
    rows = tx.rows(_NOTED_AT, {"key": key})
    return rows[0][0] if rows else None
