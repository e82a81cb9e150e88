"""An open database, which runs functions in transactions."""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from dialectic_mcp.machine import ctrl_z
from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store import engines, faults, postgres_engine, schema
from dialectic_mcp.store.kinds import KINDS, Chained
from dialectic_mcp.store.prepared import Prepared, Values
from dialectic_mcp.store.transaction import Conflict, NeedsWrite, Transaction

R = TypeVar("R")

# PostgreSQL announces the id of each changed review here.
CHANNEL = "dialectic_reviews"
_ANNOUNCE = Prepared(select(func.pg_notify(CHANNEL, bindparam("id"))))
# On PostgreSQL one attempt waits so many seconds for a lock. Between attempts it holds no connection and no
# other lock, so those who wait for a frozen process neither fill the pool nor hold up others in turn.
LOCK_WAIT = 0.25
# After an attempt of so many seconds the process was probably frozen, and the server may have ended its transaction.
_LONG_ATTEMPT = 1.0

_skipping = ContextVar("skipping", default=False)


class Locked(Exception):
    """A job that was to wait for no lock has met one, and has changed nothing."""


class _Attempt(Transaction):
    """A transaction that notes the rows that it locks, in order, for the attempt after it.

    A job reads a row and locks it later, and starts again if the row has changed in between. On a row
    that others keep writing it would never get through, so the next attempt locks before it reads.
    """

    def __init__(self, connection: Connection, *, write: bool, postgres: bool) -> None:
        super().__init__(connection, write=write, postgres=postgres)
        self.wanted: dict[tuple[type, str], None] = {}
        self._began = time.monotonic()

    def begin(self, wait: float) -> None:
        """Start the transaction. On PostgreSQL it may `wait` so many seconds for a lock."""
        if not self.postgres:
            engines.begin(self.connection, write=self.write)
            return
        idle = postgres_engine.ABANDONED_WRITER if self.write else postgres_engine.ABANDONED_READER
        self.nothing_due_before = postgres_engine.begin_with_deadline(self.connection, wait=wait, idle=idle)

    def before_commit(self) -> None:
        """Write what is left, and fail if the server has ended the transaction.

        A commit that failed so would leave its result unknown.
        """
        self.flush()
        if self.postgres and time.monotonic() - self._began > _LONG_ATTEMPT:
            self.connection.exec_driver_sql("SELECT 1")

    def lock(self, thing: Chained) -> None:
        if self.write and self.postgres:
            self.wanted[type(thing), thing.id] = None
        super().lock(thing)

    def lock_ahead(self, earlier: "_Attempt") -> None:
        """Lock the rows that the earlier attempt wanted, in the same order."""
        for cls, key in earlier.wanted:
            KINDS[cls].lock.run(self.connection, {"key": key})


class Database:
    """A pool of connections to one database, whose schema is brought up to date as it opens."""

    def __init__(self, location: Location, *, create: bool, patience: float, upgrade: bool = True) -> None:
        """`patience` is how many seconds to wait for a lock. Without `upgrade`, an older schema is only read."""
        self.location = location
        self.patience = patience
        self._upgrade = upgrade
        # SQLite's own wait polls and can starve a thread, so the writers of one process queue here.
        self._writer = threading.Lock() if location.path else None
        with self.explaining(), ctrl_z.postponed():
            self.engine = engines.connect(location, create=create, patience=patience)
            try:
                schema.prepare(self.engine, location, patience, upgrade=upgrade)
                self._file = self._file_now()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Close the pooled connections. The last one to a SQLite file locks it for a moment."""
        with ctrl_z.postponed():
            self.engine.dispose()

    @contextmanager
    def skipping_locks(self) -> Iterator[None]:
        """Let this thread's jobs raise `Locked` rather than wait for a lock of PostgreSQL's.

        SQLite has one lock for the whole file, which every writer has to wait for.
        """
        token = _skipping.set(True)
        try:
            yield
        finally:
            _skipping.reset(token)

    def run(self, job: Callable[[Transaction], R], *, write: bool) -> R:
        """Run `job` to one commit. It starts again if it loses a race, so it must do nothing else."""
        began = time.monotonic()
        wait = 0.0 if _skipping.get() else LOCK_WAIT
        reconnected = False
        earlier: _Attempt | None = None
        with self.explaining():
            while time.monotonic() < began + self.patience:
                committing, rest = False, 0.005
                try:
                    with ctrl_z.postponed(), self._attempt(write) as tx:
                        tx.begin(wait)
                        if earlier:
                            tx.lock_ahead(earlier)
                        earlier = tx
                        result = job(tx)
                        tx.before_commit()
                        committing = True
                    if tx.after_commit:
                        tx.after_commit(tx)
                    return result
                except NeedsWrite:
                    write = True
                    continue
                except Conflict:
                    pass
                except DBAPIError as error:
                    if faults.error_code(error) == faults.LOCK_TIMEOUT:
                        if not wait:
                            raise Locked from None
                        rest = min(time.monotonic() - began, 1.0)
                    # A connection lost during the commit leaves the result unknown: that is reported.
                    elif error.connection_invalidated and not committing and not reconnected:
                        reconnected = True
                    elif not faults.lost_race(error):
                        raise
                time.sleep(random.uniform(0, rest))
        raise self._busy()

    def rows(self, query: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        """Run one query outside any transaction, which on PostgreSQL is one round trip."""
        with self.explaining():
            try:
                return self._rows(query, values)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            return self._rows(query, values)

    def _rows(self, query: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        self._follow_file()
        with self.engine.connect() as connection:
            return query.rows(connection, values)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Transaction]:
        """One attempt, for jobs that cannot start again and may wait for a pipe. Use it inside `explaining`."""
        with self._attempt(write) as tx:
            if tx.postgres:
                postgres_engine.begin(tx.connection, wait=self.patience, idle=0)
            else:
                engines.begin(tx.connection, write=write)
            yield tx

    @contextmanager
    def _attempt(self, write: bool) -> Iterator[_Attempt]:
        """Yield a transaction that has yet to begin, and commit it if the block succeeds."""
        self._follow_file()
        postgres = self.location.path is None
        lock = self._writer if write else None
        if lock and not lock.acquire(timeout=self.patience):
            raise self._busy()
        try:
            with self.engine.connect() as connection:
                tx = _Attempt(connection, write=write, postgres=postgres)
                yield tx
                tx.flush()
                if postgres:
                    for key in {thing.id for thing in tx.saved if isinstance(thing, Review)}:
                        _ANNOUNCE.run(connection, {"id": key})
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
                self.close()
            raise refusal from error

    def _follow_file(self) -> None:
        """Open a SQLite file afresh if another has taken its place.

        The pooled connections would go on writing to the old one, which nobody else sees.
        """
        file = self._file_now()
        if file != self._file:
            self.close()
            with ctrl_z.postponed():
                schema.prepare(self.engine, self.location, self.patience, upgrade=self._upgrade)
            self._file = file

    def _file_now(self) -> tuple[int, int] | None:
        """Return the device and number of a SQLite database's file. Refuses one that is gone."""
        if self.location.path is None:
            return None
        try:
            found = self.location.path.stat()
        except FileNotFoundError:
            raise Refusal(
                "storage", f"the database {self.location} was removed while in use. Start a new session."
            ) from None
        return found.st_dev, found.st_ino

    def _busy(self) -> Refusal:
        return Refusal("busy", f"the database {self.location} is locked by other work. Try again.")
