"""What an agent was doing at some moment."""

from sqlalchemy import bindparam, select

from dialectic_mcp.rules.events.of_agents import CheckedIn
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.tables import events
from dialectic_mcp.store.transaction import Transaction

_LAST_CHECK_IN = (
    select(events.c.seq, events.c.at, events.c.kind, events.c.body)
    .where(
        events.c.stream == bindparam("stream"), events.c.kind == "check_in", events.c.at <= bindparam("at")
    )
    .order_by(events.c.seq.desc())
    .limit(1)
)


def summary_at(tx: Transaction, agent_id: str, at: float) -> str | None:
    """The summary of the agent's last check-in up to that time."""
    row = tx.query(_LAST_CHECK_IN, {"stream": AGENT.stream(agent_id), "at": at}).first()
    found: Logged[CheckedIn] | None = logged(*row) if row else None
    return found.event.summary if found else None
