"""Telling waiters that a review has changed, in whichever process it changed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError

from dialectic_mcp.store.database import CHANNEL, Database
from dialectic_mcp.store.tables import reviews

POLL_SECONDS = 0.025
RECONNECT_SECONDS = 0.25
# A connection that only listens cannot tell silence from a broken line, so it asks this often.
RECHECK_SECONDS = 5.0

# The ids of the reviews that changed, or None if any may have.
Changes = set[str] | None


class Watcher:
    """One thread and one connection for all the waiters of a process, and only while there are any."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        # For each review, its waiters and the version that each has seen.
        self._waiters: dict[str, dict[Callable[[], object], int]] = {}
        # Reviews that may have changed between a waiter's reading and its arrival here.
        self._unchecked: set[str] = set()
        self._running = False

    @contextmanager
    def watching(self, review_id: str, version: int, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake`, from another thread, once the review is past `version`."""
        with self._lock:
            self._waiters.setdefault(review_id, {})[wake] = version
            self._unchecked.add(review_id)
            if not self._running:
                threading.Thread(target=self._run, name="dialectic-watch", daemon=True).start()
                self._running = True
        try:
            yield
        finally:
            with self._lock:
                self._forget(review_id, wake)

    def _forget(self, review_id: str, wake: Callable[[], object]) -> None:
        others = self._waiters.get(review_id, {})
        others.pop(wake, None)
        if not others:
            self._waiters.pop(review_id, None)
            self._unchecked.discard(review_id)

    def _run(self) -> None:
        while self._needed():
            try:
                with self._database.engine.connect() as connection:
                    self._follow(connection)
            except (SQLAlchemyError, self._database.engine.dialect.loaded_dbapi.Error):
                # The database is away. Waiters keep their own time limit; look again when it is back.
                time.sleep(RECONNECT_SECONDS)

    def _needed(self) -> bool:
        """Whether anyone still waits. If not, the next waiter starts a new thread."""
        with self._lock:
            self._running = bool(self._waiters)
            return self._running

    def _follow(self, connection: Connection) -> None:
        """Wake waiters as their reviews change, until none is left or the connection breaks."""
        connection.execution_options(isolation_level="AUTOCOMMIT")
        # Tried while it is still in the pool, a connection from before a restart takes the others with it.
        connection.execute(select(1)).all()
        connection.detach()
        driver = connection.connection.dbapi_connection
        assert driver is not None
        try:
            for changes in _polled(connection) if self._database.location.path else _announced(connection):
                if not self._waiters:
                    return
                self._wake_those_behind(connection, changes)
        finally:
            # The usual close would first roll back, which fails on a line that broke while it listened.
            connection.invalidate()
            driver.close()

    def _wake_those_behind(self, connection: Connection, changes: Changes) -> None:
        with self._lock:
            if changes is None:
                keys = set(self._waiters)
            else:
                awaited = changes & self._waiters.keys()
                keys = self._unchecked | awaited
            self._unchecked = set()
        if not keys:
            return
        versions = connection.execute(select(reviews.c.id, reviews.c.seq).where(reviews.c.id.in_(keys))).all()
        with self._lock:
            for key, version in versions:
                for wake in [wake for wake, seen in self._waiters.get(key, {}).items() if seen < version]:
                    self._forget(key, wake)
                    wake()


def _polled(connection: Connection) -> Iterator[Changes]:
    """Poll SQLite for ever, yielding None after a commit and an empty set otherwise.

    SQLite counts the commits of other connections, and reading that count costs microseconds.
    """
    driver = connection.connection.cursor()
    last = None
    while True:
        driver.execute("PRAGMA data_version")
        current = driver.fetchall()
        yield set() if current == last else None
        last = current
        time.sleep(POLL_SECONDS)


def _announced(connection: Connection) -> Iterator[Changes]:
    """Listen to PostgreSQL for ever, yielding the ids of the reviews that it announces."""
    connection.exec_driver_sql(f"LISTEN {CHANNEL}")
    notifies = getattr(connection.connection.dbapi_connection, "notifies")  # noqa: B009
    while True:
        # This also covers whatever changed before the connection was made.
        yield None
        recheck = time.monotonic() + RECHECK_SECONDS
        while time.monotonic() < recheck:
            yield {each.payload for each in notifies(timeout=POLL_SECONDS, stop_after=1)}
