"""Notifications: what may need one, which are still to be sent, and how each target fares."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, select, text

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.store.lease_queries import is_leased
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.review_queries import waits_for
from dialectic_mcp.store.tables import agents, notice_targets, notices, reviews
from dialectic_mcp.store.transaction import Transaction


@immutable
class Notice:
    """One thing to tell one target, with what its row says of earlier tries."""

    target: str
    key: str
    subject: str
    failures: int
    more: bool

    @property
    def job(self) -> str:
        """The name of its lease."""
        return f"{self.target}/{self.key}"


@immutable
class TargetState:
    """Since when a target is known, and when its latest try ended, after how long and with what fault."""

    since: float
    tried_at: float | None
    seconds: float | None
    fault: str | None


def _agents_by(name: str) -> Prepared:
    moment = agents.c[name]
    return Prepared(select(agents.c.id, moment).where(moment.between(bindparam("start"), bindparam("end"))))


# Ordered as the partial index is, or SQLite would walk through all reviews.
_WAITING = Prepared(
    select(reviews.c.id, reviews.c.seq).where(waits_for("operator")).order_by(reviews.c.opened_at)
)
_PAUSED = _agents_by("paused_at")
_QUIET = _agents_by("quiet_since")

_ADD_TARGET = text("INSERT INTO notice_targets (id, since) VALUES (:to, :since) ON CONFLICT (id) DO NOTHING")
_THE_TARGET = notice_targets.c.id == bindparam("to")
_STANDING = select(*notice_targets.c["since", "tried_at", "seconds", "fault"]).where(_THE_TARGET)
_LOCK = _STANDING.with_for_update()
_TRIED = notice_targets.update().where(_THE_TARGET)

_ITS = notices.c.target == bindparam("to")
_THE_NOTICE = (_ITS, notices.c.key == bindparam("which"))
_KNOWN = select(notices.c.key).where(_ITS, notices.c.key.in_(bindparam("keys", expanding=True)))
_NEXT = Prepared(
    select(*notices.c["key", "subject", "failures", "more"])
    .where(_ITS, notices.c.due_at <= bindparam("now"), ~is_leased(notices.c.target + "/" + notices.c.key))
    .order_by(notices.c.failures, notices.c.at, notices.c.due_at)
    .limit(1)
)
_UNSENT = select(func.count(), func.min(notices.c.at)).where(_ITS, notices.c.due_at.is_not(None))
_CHANGE = notices.update().where(*_THE_NOTICE)
_CHANGE_UNSENT = _CHANGE.where(notices.c.due_at.is_not(None))
_FORGET = notices.delete().where(
    _ITS,
    notices.c.at < bindparam("before"),
    notices.c.subject.not_in(select(reviews.c.id).where(waits_for("operator"))),
)
_KEYS_AT_ONCE = 500


def waiting_reviews(tx: Transaction) -> Sequence[Sequence[Any]]:
    """List the id and version of each review that waits for the operator."""
    return tx.rows(_WAITING, {})


def paused_between(tx: Transaction, start: float, end: float) -> Sequence[Sequence[Any]]:
    """List the id of each agent whose pause began in this stretch, with that time."""
    return tx.rows(_PAUSED, {"start": start, "end": end})


def quiet_between(tx: Transaction, start: float, end: float) -> Sequence[Sequence[Any]]:
    """List the id of each agent under terms that fell quiet in this stretch, with that time."""
    return tx.rows(_QUIET, {"start": start, "end": end})


def standing(tx: Transaction, target: str) -> TargetState | None:
    """Return how a target fares, or None if no process has used it."""
    row = tx.query(_STANDING, {"to": target}).first()
    return TargetState(*row) if row else None


def lock_target(tx: Transaction, target: str, since: float) -> TargetState:
    """Keep other processes off a target's notices until the commit. A new target is added, as of `since`."""
    tx.change(_ADD_TARGET, {"to": target, "since": since})
    return TargetState(*tx.query(_LOCK, {"to": target}).one())


def note_try(tx: Transaction, target: str, at: float, seconds: float, fault: str | None) -> None:
    """Keep the result of a target's latest try."""
    tx.change(_TRIED, {"to": target, "tried_at": at, "seconds": seconds, "fault": fault})


def known(tx: Transaction, target: str, keys: Sequence[str]) -> set[str]:
    """Return those of the keys for which the target has a notice, sent or not."""
    found: set[str] = set()
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        found.update(tx.query(_KNOWN, {"to": target, "keys": keys[start : start + _KEYS_AT_ONCE]}).scalars())
    return found


def add(tx: Transaction, notice: Notice, at: float, due_at: float | None) -> None:
    """Add a notice. With no `due_at` it is never sent."""
    tx.change(notices.insert(), {**vars(notice), "at": at, "due_at": due_at})


def forget(tx: Transaction, target: str, before: float) -> None:
    """Delete a target's older notices, but for those about a review that still waits for the operator."""
    tx.change(_FORGET, {"to": target, "before": before})


def next_due(tx: Transaction, target: str, now: float) -> Notice | None:
    """Return the notice to send next: of those that are due and not leased, the oldest that has failed least."""
    for key, subject, failures, more in tx.rows(_NEXT, {"to": target, "now": now}):
        return Notice(target, key, subject, failures, bool(more))
    return None


def unsent(tx: Transaction, target: str) -> tuple[int, float | None]:
    """Count the notices that a target has yet to get, and say when the oldest was added."""
    count, oldest = tx.query(_UNSENT, {"to": target}).one()
    return count, oldest


def put_back(tx: Transaction, notice: Notice, due_at: float, failures: int) -> None:
    """Let a notice wait until `due_at`, unless another process has closed it."""
    tx.change(_CHANGE_UNSENT, {**_naming(notice), "due_at": due_at, "failures": failures})


def close(tx: Transaction, notice: Notice) -> None:
    """Mark a notice as done with, whoever holds it."""
    tx.change(_CHANGE, {**_naming(notice), "due_at": None})


def _naming(notice: Notice) -> dict[str, str]:
    return {"to": notice.target, "which": notice.key}
