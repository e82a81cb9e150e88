"""Finding reviews and their events."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, bindparam, literal_column, select, tuple_, union_all

from dialectic_mcp.rules.events import Event
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import REVIEW
from dialectic_mcp.store.lease_queries import is_leased
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.tables import agents, events, reviews
from dialectic_mcp.store.transaction import Transaction

PAGE = 50
OPEN = reviews.c.resolved_at.is_(None)
_NEWEST = (reviews.c.opened_at.desc(), reviews.c.id.desc())
_BY_ME = reviews.c.author_id == bindparam("me")
_FOR_ME = reviews.c.reviewer_id == bindparam("me")
_MATTER = REVIEW.select.where(_BY_ME, reviews.c.matter == bindparam("matter"))
_BY_PREFIX = Prepared(
    REVIEW.select.where(reviews.c.id >= bindparam("low"), reviews.c.id < bindparam("high"))
    .order_by(reviews.c.id)
    .limit(bindparam("most"))
)
_OPEN_ON = Prepared(_MATTER.where(OPEN))
_LAST_ON = Prepared(
    _MATTER.where(~OPEN).order_by(reviews.c.resolved_at.desc(), reviews.c.opened_at.desc()).limit(1)
)
_OPEN_WITH = Prepared(union_all(REVIEW.select.where(OPEN, _BY_ME), REVIEW.select.where(OPEN, _FOR_ME)))
_SEATS_OF_FAMILY = REVIEW.select.where(
    OPEN, reviews.c.reviewer_id.in_(select(agents.c.id).where(agents.c.root_id == bindparam("root")))
)
_EVENTS = Prepared(
    select(events.c.seq, events.c.at, events.c.kind, events.c.body)
    .where(events.c.stream == bindparam("stream"))
    .order_by(events.c.seq)
)


def waits_for(whom: Literal["author", "reviewer", "newcomer", "model", "operator"]) -> ColumnElement[Any]:
    """Build the condition that a review waits for `whom`.

    Spelled exactly as in the partial index, or SQLite would not use it.
    """
    return literal_column(f"waits_for_{whom}")


def _newest_few(*where: ColumnElement[Any], limit: int) -> Select[*tuple[Any, ...]]:
    newest = REVIEW.select.where(*where).order_by(reviews.c.opened_at.desc())
    return select(newest.limit(literal_column(str(limit))).subquery())


_WAITING = Prepared(
    union_all(
        _newest_few(waits_for("author"), _BY_ME, limit=3),
        _newest_few(waits_for("reviewer"), _FOR_ME, limit=3),
        _newest_few(waits_for("newcomer"), ~_BY_ME, reviews.c.opened_at >= bindparam("since"), limit=12),
    )
)
_UNCLAIMED = (
    select(reviews.c.id)
    .where(waits_for("model"), ~is_leased(reviews.c.id))
    .order_by(reviews.c.opened_at)
    .limit(20)
)


def unclaimed(tx: Transaction, now: float) -> list[str]:
    """List the ids of the oldest reviews that wait for the model, and that no process has leased."""
    return list(tx.query(_UNCLAIMED, {"now": now}).scalars())


def by_prefix(tx: Transaction, prefix: str, limit: int = 10) -> list[Review]:
    """Return up to `limit` reviews whose id starts with `prefix`."""
    if not (prefix.isascii() and prefix.isalnum()):
        return []
    # Ids are hexadecimal, so each sorts before its prefix followed by "z".
    found = tx.adopt_all(REVIEW, tx.rows(_BY_PREFIX, {"low": prefix, "high": prefix + "z", "most": limit}))
    return [review for review in found if review.id.startswith(prefix)]


def open_on(tx: Transaction, author_id: str, matter: str) -> Review | None:
    """Return the author's open review of this matter. There is at most one."""
    return next(tx.adopt_all(REVIEW, tx.rows(_OPEN_ON, {"me": author_id, "matter": matter})), None)


def last_resolved_on(tx: Transaction, author_id: str, matter: str) -> Review | None:
    """Return the author's most recently resolved review of this matter, if any."""
    return next(tx.adopt_all(REVIEW, tx.rows(_LAST_ON, {"me": author_id, "matter": matter})), None)


def latest_on(tx: Transaction, author_id: str, matter: str, most: int) -> list[Review]:
    """List the author's newest reviews of any matter that starts so."""
    mine = newest(tx, reviews.c.author_id == author_id, reviews.c.matter.startswith(matter), first=most)
    return list(islice(mine, most))


def latest_of_changes(tx: Transaction, most: int) -> list[Review]:
    """List the newest resolved reviews of changes, whoever their authors are."""
    return list(islice(newest(tx, reviews.c.matter.startswith("changes:"), ~OPEN, first=most), most))


def resolved_actions(tx: Transaction, author_id: str) -> Iterator[Review]:
    """Yield the author's resolved reviews of high-stakes actions, the newest first."""
    # The one that is looked for is usually the latest.
    return newest(
        tx, reviews.c.author_id == author_id, reviews.c.matter.startswith("action:"), ~OPEN, first=3
    )


def open_with(tx: Transaction, agent_id: str) -> list[Review]:
    """The open reviews in which the agent is a side, oldest first."""
    found = tx.adopt_all(REVIEW, tx.rows(_OPEN_WITH, {"me": agent_id}))
    return sorted(found, key=lambda review: review.opened_at)


def seats_of_family(tx: Transaction, root_id: str) -> list[Review]:
    """Return the open reviews in which a member of this family is the reviewer."""
    return list(tx.adopt_all(REVIEW, tx.query(_SEATS_OF_FAMILY, {"root": root_id})))


def waiting_for(tx: Transaction, agent_id: str, since: float) -> Iterator[Review]:
    """The newest reviews that wait for this agent's move or verdict, then open seats no older than `since`."""
    return tx.adopt_all(REVIEW, tx.rows(_WAITING, {"me": agent_id, "since": since}))


def newest(
    tx: Transaction, *where: ColumnElement[Any], after: Review | None = None, first: int = PAGE
) -> Iterator[Review]:
    """Yield matching reviews from the newest down, fetched page by page. The first page holds `first`."""
    size = first
    while True:
        page = REVIEW.select.where(*where).order_by(*_NEWEST).limit(size)
        if after:
            page = page.where(tuple_(reviews.c.opened_at, reviews.c.id) < (after.opened_at, after.id))
        rows = tx.query(page).all()
        for after in tx.adopt_all(REVIEW, rows):
            yield after
        if len(rows) < size:
            return
        size = PAGE


def with_side(
    tx: Transaction, agent_id: str | None, *where: ColumnElement[Any], after: Review | None = None
) -> Iterator[Review]:
    """Yield the reviews in which the agent is author or reviewer, newest first.

    Each side has an index in this order. One query with OR would sort all the agent's reviews.
    """
    sides = (reviews.c.author_id, reviews.c.reviewer_id)
    each = (newest(tx, side == agent_id, *where, after=after) for side in sides)
    return heapq.merge(*each, key=lambda review: (review.opened_at, review.id), reverse=True)


def listed(
    tx: Transaction, status: str, agent_id: str | None = None, after: Review | None = None
) -> Iterator[Review]:
    """Reviews by a status of `list_sessions`."""
    if status == "mine":
        return with_side(tx, agent_id, after=after)
    where: dict[str, list[ColumnElement[Any]]] = {
        "open": [OPEN],
        "needs_reviewer": [waits_for("newcomer")],
        "all": [],
    }
    return newest(tx, *where[status], after=after)


def open_seats(tx: Transaction) -> Iterator[Review]:
    """The newest seats that an agent could take."""
    return islice(newest(tx, waits_for("newcomer")), 200)


def events_of(tx: Transaction, review_id: str) -> list[Logged[Event]]:
    """Return a review's whole chain of events, oldest first."""
    return [logged(*row) for row in tx.rows(_EVENTS, {"stream": REVIEW.stream(review_id)})]
