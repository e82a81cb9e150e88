"""Leases: which process is asking the model for a review's next move."""

from sqlalchemy import bindparam, exists, select

from dialectic_mcp.store.prepared import upsert
from dialectic_mcp.store.review_queries import waits_for
from dialectic_mcp.store.tables import leases, reviews
from dialectic_mcp.store.transaction import Transaction

_RUNNING = leases.c.until > bindparam("now")
_UNCLAIMED = (
    select(reviews.c.id)
    .where(waits_for("model"), ~exists().where(leases.c.review_id == reviews.c.id, _RUNNING))
    .order_by(reviews.c.opened_at)
    .limit(20)
)
_TAKEN = select(leases.c.holder).where(leases.c.review_id == bindparam("key"), _RUNNING)
_SAVE = upsert(leases)
_OURS = (leases.c.review_id == bindparam("key"), leases.c.holder == bindparam("me"))
_RENEW = leases.update().where(*_OURS)
_RELEASE = leases.delete().where(*_OURS)


def unclaimed(tx: Transaction, now: float) -> list[str]:
    """The oldest reviews that wait for the model, and that no process is working on."""
    return list(tx.query(_UNCLAIMED, {"now": now}).scalars())


def take(tx: Transaction, review_id: str, holder: str, now: float, until: float) -> bool:
    """Take a review's lease, or return False if one is still running. The review must be locked."""
    if tx.query(_TAKEN, {"key": review_id, "now": now}).first():
        return False
    tx.send(_SAVE, {"review_id": review_id, "holder": holder, "until": until})
    return True


def renew(tx: Transaction, review_id: str, holder: str, until: float) -> bool:
    """Extend the holder's lease, or return False if it has lost it.

    A lease that ran out stays its holder's until another process takes it.
    """
    return tx.change(_RENEW, {"key": review_id, "me": holder, "until": until}).rowcount == 1


def release(tx: Transaction, review_id: str, holder: str) -> bool:
    """Give up the holder's lease, or return False if it had lost it."""
    return tx.change(_RELEASE, {"key": review_id, "me": holder}).rowcount == 1
