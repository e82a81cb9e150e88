"""Figures over all reviews. The database counts, or rows stream past: none is kept."""

import re
from array import array
from collections import Counter
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import case, func, select

from dialectic_mcp.rules.review.model import Seat
from dialectic_mcp.store.review_queries import OPEN
from dialectic_mcp.store.roster_queries import RETIRED
from dialectic_mcp.store.tables import agents, reviews
from dialectic_mcp.store.transaction import Transaction

# No column has a review's seat or the state of each term, and parsing every state as JSON takes several times
# as long as finding these keys, in Python or in SQL. A text cannot hold one: its quotation marks are escaped.
_SEAT, _AFTER_SEAT = '"seat":', ',"first_offer":'
_TERM_STATE = re.compile(r'"state":"(\w+)"')


class Alike(NamedTuple):
    """A number of reviews that went the same way, as far as the statistics can tell."""

    reviews: int
    mode: str
    outcome: str | None
    ended_by: str | None
    # If terms were agreed: who had the seat, and what became of each.
    seat: Seat | None
    terms: tuple[str, ...]


def results(tx: Transaction, since: float | None) -> tuple[list[Alike], "array[float]"]:
    """Group the reviews that opened from `since` on, and list the seconds that each took to reach its outcome.

    It is one pass, since reading the table is most of the work.
    """
    c = reviews.c
    # A server sends only the end of each state. SQLite would take longer to cut it than to hand over all.
    ending = func.split_part(c.doc, _SEAT, 2) if tx.postgres else c.doc
    seconds = case((c.outcome.is_not(None) & c.ended_by.is_not(None), c.resolved_at - c.opened_at))
    rows = select(c.mode, c.outcome, c.ended_by, seconds, case((c.follow_up.is_not(None), ending), else_=""))
    if since is not None:
        rows = rows.where(c.opened_at >= since)
    groups: Counter[tuple[str, str | None, str | None, str, tuple[str, ...]]] = Counter()
    times = array("d")
    for batch in tx.query(rows.execution_options(yield_per=500)).partitions():
        for mode, outcome, ended_by, took, doc in batch:
            seat, _, rest = doc.rpartition(_SEAT)[2].partition(_AFTER_SEAT)
            groups[mode, outcome, ended_by, seat, tuple(_TERM_STATE.findall(rest))] += 1
            if took is not None:
                times.append(took)
    read_seat = TypeAdapter[Seat | None](Seat | None).validate_json
    alike = [
        Alike(count, mode, outcome, ended_by, read_seat(seat or "null"), terms)
        for (mode, outcome, ended_by, seat, terms), count in groups.items()
    ]
    return alike, times


def open_reviews(tx: Transaction) -> int:
    """Count the open reviews. The ORDER BY keeps SQLite on their index."""
    return sum(1 for _ in tx.query(select(reviews.c.id).where(OPEN).order_by(reviews.c.opened_at)))


def paused_agents(tx: Transaction) -> int:
    """Count the agents that have a pause of their own, but for the retired."""
    paused = select(func.count()).select_from(agents).where(agents.c.paused_at.is_not(None), ~RETIRED)
    return int(tx.query(paused).scalar_one())
