"""Who is held by a pause, and when an agent's pauses began and ended."""

from sqlalchemy import select

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events.of_agents import Paused, Resumed
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.tables import agents, events
from dialectic_mcp.store.transaction import Transaction


def relatives_of_paused(tx: Transaction) -> list[Agent]:
    """List, by name, the agents that have no pause of their own in a family that has one."""
    paused = agents.alias("paused")
    families = select(paused.c.root_id).where(paused.c.paused_at.is_not(None))
    wanted = AGENT.select.where(agents.c.root_id.in_(families), agents.c.paused_at.is_(None))
    return sorted(tx.adopt_all(AGENT, tx.query(wanted)), key=lambda agent: agent.name)


def pauses_and_resumes(
    tx: Transaction, agent_id: str, first: int, last: int, limit: int
) -> list[Logged[Paused | Resumed]]:
    """Return the last `limit` pauses and resumes among the agent's events with these numbers, oldest first."""
    latest = (
        select(events.c.seq, events.c.at, events.c.kind, events.c.body)
        .where(
            events.c.stream == AGENT.stream(agent_id),
            events.c.seq.between(first, last),
            events.c.kind.in_((Paused.name, Resumed.name)),
        )
        .order_by(events.c.seq.desc())
        .limit(limit)
    )
    return [logged(*row) for row in reversed(tx.query(latest).all())]
