"""Bounded looks at what has happened."""

from typing import Any

from sqlalchemy import ColumnElement, func, select

from dialectic_mcp.rules.agents.model import KEYRING, Agent
from dialectic_mcp.rules.events import Event
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.roster_queries import RETIRED
from dialectic_mcp.store.tables import agents, events, presence, reviews
from dialectic_mcp.store.transaction import Transaction

_EVENT = select(events.c.seq, events.c.at, events.c.kind, events.c.body)


def _of(agent_id: str) -> ColumnElement[Any]:
    return events.c.stream == AGENT.stream(agent_id)


def events_between(tx: Transaction, agent_id: str, first: int, last: int) -> list[Logged[Event]]:
    """The agent's events with these numbers, both included."""
    wanted = _EVENT.where(_of(agent_id), events.c.seq.between(first, last)).order_by(events.c.seq)
    return [logged(*row) for row in tx.query(wanted)]


def last_seq_at(tx: Transaction, agent_id: str, at: float) -> int:
    """The number of the agent's last event up to that time, or 0. Only numbers are indexed, so this bisects."""
    low, high = 0, tx.query(select(agents.c.seq).where(agents.c.id == agent_id)).scalar() or 0
    is_kept = False
    while low < high:
        middle = (low + high + 1) // 2
        then = tx.query(select(events.c.at).where(_of(agent_id), events.c.seq == middle)).scalar()
        # An event that is missing was pruned, and so came before all that are left.
        if then is None or then <= at:
            low, is_kept = middle, then is not None
        else:
            high = middle - 1
    return low if is_kept else 0


def agents_of_note(tx: Transaction, limit: int) -> list[Agent]:
    """The paused ones, then those seen last. None is retired."""
    ranked = AGENT.select.outerjoin(presence, presence.c.agent_id == agents.c.id).order_by(
        agents.c.paused_at.is_(None), func.coalesce(presence.c.last_seen, 0).desc(), agents.c.name
    )
    return list(tx.adopt_all(AGENT, tx.query(ranked.where(agents.c.name != KEYRING, ~RETIRED).limit(limit))))


def totals(tx: Transaction) -> dict[str, int]:
    """How many agents and reviews there are, in all and in some states. Retired agents are counted apart."""
    of_agents = {
        "agents": func.count().filter(agents.c.name != KEYRING, ~RETIRED),
        "paused": func.count().filter(agents.c.paused_at.is_not(None), ~RETIRED),
        "retired": func.count().filter(RETIRED),
    }
    of_reviews = {
        "reviews": func.count(),
        "open": func.count().filter(reviews.c.resolved_at.is_(None)),
        **{each: func.count().filter(reviews.c.outcome == each) for each in ("resume", "block")},
        **{
            each: func.count().filter(reviews.c.follow_up == each) for each in ("pending", "kept", "breached")
        },
    }
    found: dict[str, int] = {}
    for table, counts in ((agents, of_agents), (reviews, of_reviews)):
        found |= zip(counts, tx.query(select(*counts.values()).select_from(table)).one(), strict=True)
    return found
