"""Figures over all reviews. The database counts, or rows stream past: none is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import case, func, select

from dialectic_mcp.review.model import Seat
from dialectic_mcp.store.review_queries import OPEN
from dialectic_mcp.store.roster_queries import RETIRED
from dialectic_mcp.store.tables import agents, reviews
from dialectic_mcp.store.transaction import Transaction


@dataclass(frozen=True)
class TermResult:
    """What became of one agreed term."""

    state: str


@dataclass(frozen=True)
class Agreement:
    """The few fields of a stored review that say who had the seat, and what became of the terms."""

    seat: Seat | None
    agreed: list[TermResult]


class ReviewTally(NamedTuple):
    """How one review went, as far as the statistics need to know."""

    mode: str
    outcome: str | None
    ended_by: str | None
    # From its opening to its end; None while it is open.
    seconds: float | None
    agreement: Agreement | None


def results(tx: Transaction, since: float | None) -> Iterator[ReviewTally]:
    """Yield a result for each review that opened from `since` on."""
    read, c = TypeAdapter(Agreement).validate_json, reviews.c
    rows = select(
        c.mode, c.outcome, c.ended_by, c.resolved_at - c.opened_at, case((c.follow_up.is_not(None), c.doc))
    )
    if since is not None:
        rows = rows.where(c.opened_at >= since)
    for mode, outcome, ended_by, seconds, doc in tx.query(rows.execution_options(yield_per=200)):
        yield ReviewTally(mode, outcome, ended_by, seconds, read(doc) if doc else None)


def open_reviews(tx: Transaction) -> int:
    """Count the open reviews. The ORDER BY keeps SQLite on their index."""
    return sum(1 for _ in tx.query(select(reviews.c.id).where(OPEN).order_by(reviews.c.opened_at)))


def paused_agents(tx: Transaction) -> int:
    """Count the agents that have a pause of their own, but for the retired."""
    paused = select(func.count()).select_from(agents).where(agents.c.paused_at.is_not(None), ~RETIRED)
    return int(tx.query(paused).scalar_one())
