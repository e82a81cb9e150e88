"""Listing and counting interventions, and finding what came of one. No query here reads the steps between them."""

from collections.abc import Iterator

from sqlalchemy import func, select, text, tuple_

from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store.kinds import REVIEW
from dialectic_mcp.store.review_queries import open_on
from dialectic_mcp.store.tables import INTERVENTION, events, reviews
from dialectic_mcp.store.tail import COMMITTED, Committed, committed
from dialectic_mcp.store.transaction import Transaction

PAGE = 100


def newest(tx: Transaction, since: float, kinds: list[str]) -> Iterator[Committed]:
    """Yield the interventions from `since` on whose event is of these kinds, newest first, a page at a time."""
    wanted = COMMITTED.where(text(INTERVENTION), events.c.at >= since, events.c.kind.in_(kinds))
    page = wanted = wanted.order_by(events.c.at.desc(), events.c.id.desc()).limit(PAGE)
    while rows := tx.query(page).all():
        yield from map(committed, rows)
        page = wanted.where(tuple_(events.c.at, events.c.id) < (rows[-1].at, rows[-1].id))


def counts(tx: Transaction, since: float) -> dict[str, int]:
    """Count the interventions from `since` on, by the kind of their event."""
    counted = select(events.c.kind, func.count()).where(text(INTERVENTION), events.c.at >= since)
    return dict(tx.query(counted.group_by(events.c.kind)).all())


def review_after(tx: Transaction, author_id: str, matter: str, at: float) -> Review | None:
    """Find the author's first review of a matter that had not ended by this time."""
    ended = REVIEW.select.where(
        reviews.c.author_id == author_id, reviews.c.matter == matter, reviews.c.resolved_at >= at
    )
    first = tx.adopt_all(REVIEW, tx.query(ended.order_by(reviews.c.resolved_at).limit(1)))
    return next(first, None) or open_on(tx, author_id, matter)
