"""The door to the use cases: `service.write(use_case, ...)` or `service.read(use_case, ...)`."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Concatenate, ParamSpec, Self, TypeVar

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import standings
from dialectic_mcp.service.sweeping import SWEEPS, Sweep
from dialectic_mcp.service.work import Work, kept_at
from dialectic_mcp.settings import Settings
from dialectic_mcp.store import excerpt_queries
from dialectic_mcp.store.database import Database, Locked
from dialectic_mcp.store.last_seen import LastSeen, usual_folder
from dialectic_mcp.store.transaction import Transaction
from dialectic_mcp.store.watch import Watcher

P = ParamSpec("P")
R = TypeVar("R")

# Seconds between two looks for excerpts that have expired.
ERASE_EVERY = 60.0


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
    def last_seen(self) -> LastSeen:
        """The copies of what binds this database's agents. A hook sets its own."""
        return LastSeen.of_database(usual_folder(), self.settings.db)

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
        self._erase_expired()
        return Sweep(self.database, self._work).run(job, write=write)

    def _erase_expired(self) -> None:
        """Delete the excerpts whose time is up, now and then. Reading hides them in between."""
        now = self.clock()
        if now - self._erased["at"] < ERASE_EVERY:
            return
        self._erased["at"] = now
        erase = partial(excerpt_queries.erase, kept=kept_at(self.settings, now))
        # If the database takes no writes, the call itself says so.
        with suppress(Refusal, Locked), self.database.skipping_locks():
            for _ in range(SWEEPS):
                if not self.database.run(erase, write=False):
                    return
            self._erased["at"] = 0.0

    def _work(self, tx: Transaction) -> Work:
        tx.after_commit = partial(standings.keep_saved, self.last_seen)
        return Work(tx, self.settings, self.clock())
