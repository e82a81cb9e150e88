"""What the operator looks through: reviews by any filter, agents, and those that wait for a person."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, exists, or_, select

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events.of_agents import CheckedIn
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.review_queries import OPEN, newest, waits_for, with_side
from dialectic_mcp.store.tables import agents, events, presence, reviews
from dialectic_mcp.store.transaction import Transaction


@dataclass(frozen=True)
class Filter:
    """Which reviews to list.

    Without an agent, the status `mine` means the reviews in which the operator has the seat.
    """

    status: str = "all"
    agent_id: str | None = None
    phase: str | None = None
    outcome: str | None = None
    since: float | None = None

    @property
    def only_open(self) -> bool:
        """Whether the filters can match only open reviews.

        Saying what the other filters imply lets the small index of open reviews answer.
        """
        unresolved = self.phase not in (None, "resolved") or self.outcome == "escalate"
        return unresolved or self.status in ("open", "needs_reviewer")


def matching(tx: Transaction, wanted: Filter) -> Iterator[Review]:
    """Yield the reviews that pass the filter, newest first, fetched as far as the caller reads."""
    where = list(_clauses(wanted))
    if wanted.agent_id is None:
        return newest(tx, *where)
    if wanted.only_open:
        sides = (reviews.c.author_id, reviews.c.reviewer_id)
        return newest(tx, or_(*(_unindexed(side) == wanted.agent_id for side in sides)), *where)
    return with_side(tx, wanted.agent_id, *where)


def _unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """Wrap a column so that no index on it is used.

    SQLite would rather go through an agent's whole history than through the few open reviews.
    """
    return column.concat("")


def _clauses(wanted: Filter) -> Iterator[ColumnElement[Any]]:
    if wanted.only_open:
        yield OPEN
    if wanted.status == "needs_reviewer":
        yield waits_for("newcomer")
    if wanted.status == "mine" and wanted.agent_id is None:
        yield reviews.c.reviewer_kind == "operator"
    if wanted.phase:
        yield reviews.c.phase == wanted.phase
    if wanted.outcome:
        yield reviews.c.outcome == wanted.outcome
    if wanted.since is not None:
        yield reviews.c.opened_at >= wanted.since


def for_operator(tx: Transaction, limit: int) -> Iterator[Review]:
    """Return the newest reviews that wait for the operator.

    Ordered exactly as the partial index is, or SQLite would walk through all reviews.
    """
    waiting = REVIEW.select.where(waits_for("operator")).order_by(reviews.c.opened_at.desc())
    return tx.adopt_all(REVIEW, tx.query(waiting.limit(limit)))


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


def paused_and_alive(tx: Transaction, since: float) -> Iterator[Agent]:
    """Paused agents, latest first, that have an open review or were paused or seen from `since` on."""
    delegate = agents.alias("delegate")
    seen = presence.c.last_seen >= since
    alive = or_(
        agents.c.paused_at >= since,
        exists().where(presence.c.agent_id == agents.c.id, seen),
        agents.c.id.in_(select(_unindexed(reviews.c.author_id)).where(OPEN).order_by(reviews.c.opened_at)),
        exists().where(delegate.c.root_id == agents.c.id, presence.c.agent_id == delegate.c.id, seen),
    )
    paused = AGENT.select.where(agents.c.paused_at.is_not(None), alive)
    return tx.adopt_all(AGENT, tx.query(paused.order_by(agents.c.paused_at.desc())))


def quiet_under_terms(tx: Transaction, since: float) -> Iterator[Agent]:
    """Agents, latest first, toward whose terms no check-in has counted after `since`."""
    quiet = AGENT.select.where(agents.c.quiet_since <= since)
    return tx.adopt_all(AGENT, tx.query(quiet.order_by(agents.c.quiet_since.desc())))


def latest_check_ins(tx: Transaction, agent_id: str, limit: int) -> list[Logged[CheckedIn]]:
    """Return an agent's last `limit` check-ins, oldest first."""
    latest = (
        select(events.c.seq, events.c.at, events.c.kind, events.c.body)
        .where(events.c.stream == AGENT.stream(agent_id), events.c.kind == "check_in")
        .order_by(events.c.seq.desc())
        .limit(limit)
    )
    return [logged(*row) for row in reversed(tx.query(latest).all())]


def latest_with_terms(tx: Transaction, author_id: str) -> Iterator[Review]:
    """Yield the author's reviews whose terms are or were followed up, newest first."""
    return newest(tx, reviews.c.author_id == author_id, reviews.c.follow_up.is_not(None))
