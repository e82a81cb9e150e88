"""Leases: which process is doing a job that only one should do, such as asking the model or sending a notice.

A lease runs out unless it is renewed, so the job of a process that died passes to another.
"""

from typing import Any

from sqlalchemy import ColumnElement, bindparam, exists, select

from dialectic_mcp.store.prepared import upsert
from dialectic_mcp.store.tables import leases
from dialectic_mcp.store.transaction import Transaction


def is_leased(job: ColumnElement[Any]) -> ColumnElement[bool]:
    """Build the condition that a job's lease is running at the parameter `now`."""
    return exists().where(leases.c.job == job, leases.c.until > bindparam("now"))


_TAKEN = select(is_leased(bindparam("key")))
_SAVE = upsert(leases)
_OURS = (leases.c.job == bindparam("key"), leases.c.holder == bindparam("me"))
_RENEW = leases.update().where(*_OURS)
_RELEASE = leases.delete().where(*_OURS)


def take(tx: Transaction, job: str, holder: str, now: float, until: float) -> bool:
    """Take a job's lease, or return False if one is still running. What the job is about must be locked."""
    if tx.query(_TAKEN, {"key": job, "now": now}).scalar():
        return False
    tx.send(_SAVE, {"job": job, "holder": holder, "until": until})
    return True


def renew(tx: Transaction, job: str, holder: str, until: float) -> bool:
    """Extend the holder's lease, or return False if it has lost it.

    A lease that ran out stays its holder's until another process takes it.
    """
    return tx.change(_RENEW, {"key": job, "me": holder, "until": until}).rowcount == 1


def release(tx: Transaction, job: str, holder: str) -> bool:
    """Give up the holder's lease, or return False if it had lost it."""
    return tx.change(_RELEASE, {"key": job, "me": holder}).rowcount == 1
