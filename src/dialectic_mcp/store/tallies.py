"""Figures over all reviews. The database counts, or rows stream past: none is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import func, select

from dialectic_mcp.review.model import Seat
from dialectic_mcp.store.review_queries import OPEN
from dialectic_mcp.store.tables import agents, reviews
from dialectic_mcp.store.transaction import Transaction

_SECONDS = reviews.c.resolved_at - reviews.c.opened_at


class Group(NamedTuple):
    mode: str
    phase: str
    outcome: str | None
    ended_by: str | None
    reviews: int


@dataclass(frozen=True)
class TermResult:
    state: str


@dataclass(frozen=True)
class Agreement:
    """The few fields of a stored review that say who accepted terms, and what became of them."""

    seat: Seat | None
    ended_by: str
    agreed: list[TermResult]


def groups(tx: Transaction, since: float) -> list[Group]:
    keys = (reviews.c.mode, reviews.c.phase, reviews.c.outcome, reviews.c.ended_by)
    counted = select(*keys, func.count()).where(reviews.c.opened_at >= since).group_by(*keys)
    return [Group(*row) for row in tx.query(counted)]


def seconds_to_resolve(tx: Transaction, since: float, share: float, among: int) -> float:
    """The time within which this share of the `among` resolved external reviews ended."""
    times = select(_SECONDS).where(~OPEN, reviews.c.mode == "external", reviews.c.opened_at >= since)
    return float(tx.query(times.order_by(_SECONDS).offset(ceil(share * among) - 1).limit(1)).scalar_one())


def agreements(tx: Transaction, since: float) -> Iterator[Agreement]:
    read = TypeAdapter(Agreement).validate_json
    docs = select(reviews.c.doc).where(reviews.c.follow_up.is_not(None), reviews.c.opened_at >= since)
    return (read(doc) for doc in tx.query(docs.execution_options(yield_per=500)).scalars())


def open_reviews(tx: Transaction) -> int:
    return int(tx.query(select(func.count()).select_from(reviews).where(OPEN)).scalar_one())


def paused_agents(tx: Transaction) -> int:
    paused = select(func.count()).select_from(agents).where(agents.c.paused_at.is_not(None))
    return int(tx.query(paused).scalar_one())
