"""Listing reviews by any filter, and counting them. A count keeps no review in memory."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, case, func, or_, select

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.model import Review, Seat
from dialectic_mcp.store.kinds import REVIEW
from dialectic_mcp.store.review_queries import OPEN, newest, waits_for, with_side
from dialectic_mcp.store.tables import agents, reviews
from dialectic_mcp.store.transaction import Transaction

# No column has a review's seat or the state of each term, and parsing every state as JSON takes several times
# as long as finding these keys, in Python or in SQL. A text cannot hold one: its quotation marks are escaped.
_SEAT, _AFTER_SEAT = '"seat":', ',"first_offer":'
_TERM_STATE = re.compile(r'"state":"(\w+)"')


@immutable
class Filter:
    """Which reviews to list.

    Without an agent, the status `mine` means the reviews in which the operator has the seat.
    """

    status: str = "all"
    agent_id: str | None = None
    phase: str | None = None
    outcome: str | None = None
    since: float | None = None
    operator_seated: bool = False

    @property
    def only_open(self) -> bool:
        """Whether the filters can match only open reviews.

        Saying what the other filters imply lets the small index of open reviews answer.
        """
        unresolved = self.phase not in (None, "resolved") or self.outcome == "escalate"
        return unresolved or self.status in ("open", "needs_reviewer")


class Alike(NamedTuple):
    """A number of reviews that went the same way, as far as the statistics can tell."""

    reviews: int
    mode: str
    outcome: str | None
    ended_by: str | None
    # If terms were agreed: who had the seat, and what became of each.
    seat: Seat | None
    terms: tuple[str, ...]


class ReviewCounts(NamedTuple):
    """How many reviews there are: in all, by how they ended, and by what became of their terms."""

    total: int
    open: int
    resumed: int
    blocked: int
    # Stored as a block, although nobody refused anything. `blocked` leaves these out.
    withdrawn: int
    pending: int
    kept: int
    breached: int


def matching(tx: Transaction, wanted: Filter) -> Iterator[Review]:
    """Yield the reviews that pass the filter, newest first, fetched as far as the caller reads."""
    where = list(_clauses(wanted))
    if wanted.agent_id is None:
        return newest(tx, *where)
    if wanted.only_open:
        sides = (reviews.c.author_id, reviews.c.reviewer_id)
        return newest(tx, or_(*(unindexed(side) == wanted.agent_id for side in sides)), *where)
    return with_side(tx, wanted.agent_id, *where)


def unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """Wrap a column so that no index on it is used.

    SQLite would rather go through an agent's whole history than through the few open reviews.
    """
    return column.concat("")


def _clauses(wanted: Filter) -> Iterator[ColumnElement[Any]]:
    if wanted.only_open:
        yield OPEN
    if wanted.status == "needs_reviewer":
        yield waits_for("newcomer")
    if wanted.operator_seated or (wanted.status == "mine" and wanted.agent_id is None):
        yield reviews.c.reviewer_kind == "operator"
    if wanted.phase:
        yield reviews.c.phase == wanted.phase
    if wanted.outcome:
        yield reviews.c.outcome == wanted.outcome
    if wanted.since is not None:
        yield reviews.c.opened_at >= wanted.since


def for_operator(tx: Transaction, limit: int) -> Iterator[Review]:
    """Yield the reviews that have waited longest for the operator: up to `limit` of actions, and of all others.

    Ordered exactly as the partial index is, or SQLite would walk through all reviews.
    """
    waiting = REVIEW.select.where(waits_for("operator")).order_by(reviews.c.opened_at).limit(limit)
    of_action = reviews.c.matter.startswith("action:")
    for kind in (of_action, ~of_action):
        yield from tx.adopt_all(REVIEW, tx.query(waiting.where(kind)))


def of_work(tx: Transaction, since: float) -> Iterator[Review]:
    """Yield the reviews of changes and documents that opened from `since` on, newest first."""
    is_work = or_(reviews.c.matter.startswith("changes:"), reviews.c.matter.startswith("document:"))
    return newest(tx, is_work, reviews.c.opened_at >= since)


def seats_on_offer(tx: Transaction) -> list[Review]:
    """List the reviews whose seat is being kept for an agent."""
    return list(newest(tx, waits_for("newcomer"), reviews.c.phase == "antithesis"))


def with_evidence_to_judge(tx: Transaction) -> Iterator[Review]:
    """Return the resolved reviews with evidence that an agent, as their reviewer, has not judged."""
    return tx.adopt_all(REVIEW, tx.query(REVIEW.select.where(waits_for("reviewer"), ~OPEN)))


def open_reviews_of_family(tx: Transaction, root_id: str) -> list[Review]:
    """List the open reviews whose author is a member of this family, oldest first."""
    members = select(agents.c.id).where(agents.c.root_id == root_id)
    found = tx.adopt_all(REVIEW, tx.query(REVIEW.select.where(OPEN, reviews.c.author_id.in_(members))))
    return sorted(found, key=lambda review: review.opened_at)


def latest_with_terms(tx: Transaction, author_id: str) -> Iterator[Review]:
    """Yield the author's reviews whose terms are or were followed up, newest first."""
    return newest(tx, reviews.c.author_id == author_id, reviews.c.follow_up.is_not(None))


def count_open(tx: Transaction) -> int:
    """Count the open reviews. The ORDER BY keeps SQLite on their index."""
    return sum(1 for _ in tx.query(select(reviews.c.id).where(OPEN).order_by(reviews.c.opened_at)))


def counts(tx: Transaction) -> ReviewCounts:
    """Count all reviews in one pass."""
    blocked = reviews.c.outcome == "block"
    kinds = (
        OPEN,
        reviews.c.outcome == "resume",
        blocked & (reviews.c.ended_by != "withdrawn"),
        blocked & (reviews.c.ended_by == "withdrawn"),
        *(reviews.c.follow_up == each for each in ("pending", "kept", "breached")),
    )
    counted = select(func.count(), *(func.count().filter(each) for each in kinds))
    return ReviewCounts(*tx.query(counted.select_from(reviews)).one())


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
