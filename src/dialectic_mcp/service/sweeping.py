"""Settling the deadlines that have come before a use case runs. That is why deadlines need no daemon.

Any call settles anybody's, but waits for no stranger: what another transaction has locked is skipped.
If the use case then turns out to rest on a skipped thing, it starts again after waiting for that one.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import due_queries
from dialectic_mcp.store.database import Database, Locked
from dialectic_mcp.store.due_queries import Due
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.transaction import Transaction

R = TypeVar("R")

# Batches of overdue things that one call settles before its own work. Later calls take the rest.
SWEEPS = 5
BATCH = 100


class _Overdue(Exception):
    """Leaves a transaction, so that these things can be settled first. The caller's `own` are waited for."""

    def __init__(self, things: list[Due], *, own: bool) -> None:
        self.things, self.own = things, own


class Sweep:
    """One call's settling of deadlines."""

    def __init__(self, database: Database, start: Callable[[Transaction], Work]) -> None:
        self._database, self._start = database, start
        self._locked: set[Due] = set()
        # What could not be settled, and is not tried again in this call.
        self._failed: set[Due] = set()

    def run(self, job: Callable[[Work], R], *, write: bool) -> R:
        """Settle what is overdue, then run the job."""
        for _ in range(SWEEPS):
            try:
                return self._database.run(partial(self._when_settled, job), write=write)
            except _Overdue as overdue:
                if not self._settle(overdue, write=write):
                    break
        try:
            return self._database.run(lambda tx: self._guarded(job, self._start(tx)), write=write)
        except _Overdue as overdue:
            self._settle(overdue, write=write)
        return self._database.run(lambda tx: job(self._start(tx)), write=write)

    def _when_settled(self, job: Callable[[Work], R], tx: Transaction) -> R:
        work = self._start(tx)
        tried = self._locked | self._failed
        overdue = due_queries.overdue(tx, work.now, BATCH + len(tried))
        if things := [each for each in overdue if each not in tried]:
            raise _Overdue(things, own=False)
        return self._guarded(job, work)

    def _guarded(self, job: Callable[[Work], R], work: Work) -> R:
        """Run the job, and undo it if it locked a skipped thing, or rests on a family that has skipped terms."""
        result = job(work)
        if not self._locked:
            return result
        families = work.calling | _approving(work)
        own = [
            each
            for each in self._locked
            if each.root_id in families or work.tx.has_locked(each.kind, each.key)
        ]
        if own:
            raise _Overdue(own, own=True)
        return result

    def _settle(self, overdue: _Overdue, *, write: bool) -> bool:
        """Settle each thing in a transaction of its own. Return False if the database takes no writes."""
        self._locked.difference_update(overdue.things)
        for thing in overdue.things:
            try:
                with nullcontext() if overdue.own else self._database.skipping_locks():
                    self._database.run(partial(self._settle_one, thing), write=True)
            except Locked:
                if overdue.own:
                    # The whole call was to wait for no lock.
                    raise
                self._locked.add(thing)
            except Refusal:
                if overdue.own and write:
                    raise
                # Reading must go on.
                return False
            except Exception:
                # One damaged row must not stop every agent's calls.
                logger().exception("deadline_failed", kind=thing.kind, id=thing.key)
                self._failed.add(thing)
        return True

    def _settle_one(self, thing: Due, tx: Transaction) -> None:
        from dialectic_mcp.service import deadlines

        deadlines.settle(self._start(tx), thing.kind, thing.key)


def _approving(work: Work) -> set[str]:
    """Return the roots of the reviewers whose consent has just become an approval. A pause would have voided it."""
    work.tx.flush()
    return {
        work.tx.get(AGENT, each.reviewer_id).root_id
        for each in work.tx.saved
        if isinstance(each, Review)
        and each.reviewer_id
        and (each.outcome, each.ended_by, each.resolved_at) == ("resume", "agreement", work.now)
    }
