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


class Watcher:
    """One thread and one connection for all the waiters of a process, and only while there are any."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._waiters: dict[Callable[[], object], tuple[str, int]] = {}
        self._running = False
        self._newcomer = False

    @contextmanager
    def watching(self, review_id: str, version: int, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake`, from another thread, once the review is no longer at `version`."""
        with self._lock:
            self._waiters[wake] = (review_id, version)
            self._newcomer = True
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="dialectic-watch", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._waiters.pop(wake, None)

    def _run(self) -> None:
        while self._needed():
            try:
                with self._database.engine.connect() as connection:
                    connection.execution_options(isolation_level="AUTOCOMMIT")
                    connection.detach()
                    self._follow(connection)
            except (SQLAlchemyError, self._database.engine.dialect.loaded_dbapi.Error):
                # The database is away. Waiters keep their own time limit; look again when it is back.
                time.sleep(0.5)
                self._newcomer = True

    def _needed(self) -> bool:
        with self._lock:
            self._running = bool(self._waiters)
            return self._running

    def _follow(self, connection: Connection) -> None:
        changes = _polled(connection) if self._database.location.path else _announced(connection)
        for changed in changes:
            if not self._waiters:
                return
            if changed or self._newcomer:
                self._wake_those_behind(connection)

    def _wake_those_behind(self, connection: Connection) -> None:
        with self._lock:
            self._newcomer = False
            waiters = dict(self._waiters)
        wanted = reviews.c.id.in_({key for key, _ in waiters.values()})
        versions = dict(connection.execute(select(reviews.c.id, reviews.c.seq).where(wanted)).all())
        with self._lock:
            for wake, (key, version) in waiters.items():
                if versions.get(key) != version and self._waiters.pop(wake, None):
                    wake()


def _polled(connection: Connection) -> Iterator[bool]:
    """SQLite counts the commits of other connections, and reading that count costs microseconds."""
    driver = connection.connection.cursor()
    last = None
    while True:
        driver.execute("PRAGMA data_version")
        current = driver.fetchall()
        yield current != last
        last = current
        time.sleep(POLL_SECONDS)


def _announced(connection: Connection) -> Iterator[bool]:
    connection.exec_driver_sql(f"LISTEN {CHANNEL}")
    notifies = getattr(connection.connection.dbapi_connection, "notifies")  # noqa: B009
    while True:
        yield bool(list(notifies(timeout=POLL_SECONDS, stop_after=1)))
