"""The door to the use cases: `service.write(use_case, ...)` or `service.read(use_case, ...)`."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Concatenate, ParamSpec, Self, TypeVar

from dialectic_mcp.errors import Refusal
from dialectic_mcp.logs import logger
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.work import Work, kept_at
from dialectic_mcp.settings import Settings
from dialectic_mcp.store import excerpt_queries, review_queries
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.transaction import Transaction
from dialectic_mcp.store.watch import Watcher

P = ParamSpec("P")
R = TypeVar("R")

# Batches of overdue things that one call settles before its own work. Later calls take the rest.
SWEEPS = 5
# Seconds between two looks for excerpts that have expired.
ERASE_EVERY = 60.0


class _Overdue(Exception):
    """Leaves a transaction, so that these (kind, id) pairs can be settled before the use case runs."""

    def __init__(self, things: list[tuple[str, str]]) -> None:
        self.things = things


class Service:
    """An open database with its settings and clock, which runs each use case in one transaction."""

    def __init__(
        self,
        settings: Settings,
        *,
        create: bool = True,
        clock: Callable[[], float] = time.time,
        patience: float = 30.0,
    ) -> None:
        """`patience` is how many seconds a call waits for the database."""
        self.settings = settings
        self.clock = clock
        self.database = Database(settings.db, create=create, patience=patience)
        # When this process last erased excerpts. It is a dict so that a copy of the service shares it.
        self._erased = {"at": 0.0}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections to the database."""
        self.database.close()

    @cached_property
    def watcher(self) -> Watcher:
        """What wakes a waiting call when its review changes."""
        return Watcher(self.database)

    def write(self, use_case: Callable[Concatenate[Work, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run a use case in a write transaction, with a `Work` as its first argument."""
        return self._run(lambda work: use_case(work, *args, **kwargs), write=True)

    def read(self, use_case: Callable[Concatenate[Work, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run a use case like `write`, but take the write lock only if it turns out to change something."""
        return self._run(lambda work: use_case(work, *args, **kwargs), write=False)

    def _run(self, job: Callable[[Work], R], *, write: bool) -> R:
        """Settle the deadlines that have come, then run the job. That is why deadlines need no daemon."""

        def when_settled(tx: Transaction) -> R:
            work = self._work(tx)
            if things := review_queries.overdue(tx, work.now):
                raise _Overdue(things)
            return job(work)

        self._erase_expired()
        for _ in range(SWEEPS):
            try:
                return self.database.run(when_settled, write=write)
            except _Overdue as overdue:
                if not self._settle(overdue.things):
                    break
        return self.database.run(lambda tx: job(self._work(tx)), write=write)

    def _erase_expired(self) -> None:
        """Delete the excerpts whose time is up, now and then. Reading hides them in between."""
        now = self.clock()
        if now - self._erased["at"] < ERASE_EVERY:
            return
        self._erased["at"] = now
        erase = partial(excerpt_queries.erase, kept=kept_at(self.settings, now))
        # If the database takes no writes, the call itself says so.
        with suppress(Refusal):
            for _ in range(SWEEPS):
                if not self.database.run(erase, write=False):
                    return
            self._erased["at"] = 0.0

    def _settle(self, things: list[tuple[str, str]]) -> bool:
        """Settle each overdue thing in a transaction of its own, and say whether all were settled."""
        settled = True
        for kind, key in things:
            try:
                self.database.run(partial(self._settle_one, kind, key), write=True)
            except Refusal:
                # The database takes no writes, and reading must go on.
                return False
            except Exception:
                # One damaged row must not stop every agent's calls.
                logger().exception("deadline_failed", kind=kind, id=key)
                settled = False
        return settled

    def _settle_one(self, kind: str, key: str, tx: Transaction) -> None:
        deadlines.settle(self._work(tx), kind, key)

    def _work(self, tx: Transaction) -> Work:
        return Work(tx, self.settings, self.clock())
