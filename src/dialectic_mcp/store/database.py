"""An open database, which runs functions in transactions."""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from dialectic_mcp.errors import Refusal
from dialectic_mcp.location import Location
from dialectic_mcp.review.model import Review
from dialectic_mcp.store import engines, faults, schema
from dialectic_mcp.store.kinds import KINDS, Recorded
from dialectic_mcp.store.transaction import Conflict, NeedsWrite, Transaction

R = TypeVar("R")

# PostgreSQL announces the id of each changed review here.
CHANNEL = "dialectic_reviews"
_ANNOUNCE = select(func.pg_notify(CHANNEL, bindparam("id")))


class _Attempt(Transaction):
    """A transaction that notes the rows that it locks, in order, for the attempt after it.

    A job reads a row and locks it later, and starts again if the row has changed in between. On a row
    that others keep writing it would never get through, so the next attempt locks before it reads.
    """

    def __init__(self, connection: Connection, *, write: bool) -> None:
        super().__init__(connection, write=write)
        self.wanted: dict[tuple[type, str], None] = {}

    def lock(self, thing: Recorded) -> None:
        if self.write and self.postgres:
            self.wanted[type(thing), thing.id] = None
        super().lock(thing)

    def lock_ahead(self, earlier: "_Attempt") -> None:
        """Lock the rows that the earlier attempt wanted, in the same order."""
        for cls, key in earlier.wanted:
            self.connection.execute(KINDS[cls].lock, {"key": key})


class Database:
    """A pool of connections to one database, whose schema is brought up to date as it opens."""

    def __init__(self, location: Location, *, create: bool, patience: float, upgrade: bool = True) -> None:
        """`patience` is how many seconds to wait for a lock. Without `upgrade`, an older schema is only read."""
        self.location = location
        self.patience = patience
        # SQLite's own wait polls and can starve a thread, so the writers of one process queue here.
        self._writer = threading.Lock() if location.path else None
        with self.explaining():
            self.engine = engines.connect(location, create=create, patience=patience)
            try:
                schema.prepare(self.engine, location, patience, upgrade=upgrade)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Close the pooled connections."""
        self.engine.dispose()

    def run(self, job: Callable[[Transaction], R], *, write: bool) -> R:
        """Run `job` to one commit. It starts again if it loses a race, so it must do nothing else."""
        give_up = time.monotonic() + self.patience
        reconnected = False
        earlier: _Attempt | None = None
        with self.explaining():
            while time.monotonic() < give_up:
                committing = False
                try:
                    with self.transaction(write=write) as tx:
                        if earlier:
                            tx.lock_ahead(earlier)
                        earlier = tx
                        result = job(tx)
                        tx.flush()
                        committing = True
                    return result
                except NeedsWrite:
                    write = True
                    continue
                except Conflict:
                    pass
                except DBAPIError as error:
                    # A connection lost during the commit leaves the result unknown: that is reported.
                    if error.connection_invalidated and not committing and not reconnected:
                        reconnected = True
                    elif not faults.lost_race(error):
                        raise
                time.sleep(random.uniform(0, 0.005))
        raise self._busy()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[_Attempt]:
        """One attempt, for jobs that cannot start again. Use it inside `explaining`."""
        lock = self._writer if write else None
        if lock and not lock.acquire(timeout=self.patience):
            raise self._busy()
        try:
            with self.engine.connect() as connection:
                engines.begin(connection, write=write)
                tx = _Attempt(connection, write=write)
                yield tx
                tx.flush()
                if tx.postgres:
                    for key in {thing.id for thing in tx.saved if isinstance(thing, Review)}:
                        connection.execute(_ANNOUNCE, {"id": key})
                connection.commit()
        finally:
            if lock:
                lock.release()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the database's errors into refusals."""
        try:
            yield
        except PoolTimeout:
            raise self._busy() from None
        except (DBAPIError, sqlite3.Error, OSError) as error:
            refusal = faults.refusal(self.location, error)
            if self.location.path and refusal.code == "storage" and hasattr(self, "engine"):
                # The next call opens the file afresh: it may have been repaired or replaced.
                self.engine.dispose()
            raise refusal from error

    def _busy(self) -> Refusal:
        return Refusal("busy", f"the database {self.location} is locked by other work. Try again.")
