"""Connecting to a SQLite file, and keeping its write-ahead log short without risking the record.

A checkpoint copies the log into the file, and the next writer then starts the log again from its top.
Before 3.51.3, a checkpoint that begins just as another connection does so marks new pages as copied,
and they are lost: the "WAL-reset bug" of sqlite.org/wal.html. Only the holder of the write lock can
start the log again, so here every checkpoint runs while a second connection holds that lock.

That rules out SQLite's automatic checkpoints, which run after the lock is released. It also rules out the
modes FULL, RESTART and TRUNCATE, which go on without the lock if they cannot get it. The checkpoint of
the last connection to close is safe, since that one has the file to itself.
"""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from dialectic_mcp.machine import ctrl_z, live_files
from dialectic_mcp.store.faults import error_code

POOL = 10
VERSION = sqlite3.sqlite_version
# A writer that finds the log larger makes a checkpoint. It is about SQLite's own 1,000 pages.
LOG_BYTES = 4 * 1024 * 1024
# A log that was just truncated may already hold a few commits of others.
_TRUNCATED_BYTES = 256 * 1024


def connect(path: Path, patience: float) -> Engine:
    """Make an engine whose connections wait `patience` seconds for a lock."""
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": patience, "isolation_level": None},
        pool_size=POOL,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
    )
    live_files.note_database(engine, path)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, entry: ConnectionPoolEntry) -> None:
        try:
            _configure(connection)
            entry.info["log"] = _log_path(connection)
        except sqlite3.Error:
            # The pool would leave it open, and on a full disk its locks would keep every other reader out.
            connection.close()
            raise

    _allow_read_only(engine, path)
    return engine


def use_write_ahead_log(engine: Engine, patience: float) -> None:
    """Switch a SQLite file to write-ahead logging.

    SQLite's busy timeout does not cover this switch, so processes that start together retry it.
    """
    give_up = time.monotonic() + patience
    while True:
        try:
            with engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
            return
        except OperationalError as error:
            if not error_code(error).startswith("SQLITE_BUSY") or time.monotonic() > give_up:
                raise
            time.sleep(0.02)


def begin_reading(connection: Connection) -> None:
    """Start a transaction that takes no write lock."""
    _begin(connection, "BEGIN")


def begin_writing(connection: Connection) -> None:
    """Take the write lock, and first make a checkpoint if the log is full."""
    _begin(connection, "BEGIN IMMEDIATE")
    if _log_bytes(connection) <= LOG_BYTES:
        return
    copied = False
    # As with SQLite's own checkpoints, a failure leaves everything in the log, and the write may still fit.
    with suppress(DBAPIError):
        copied = _checkpoint(connection)
    if copied:
        _begin_again(connection)


def truncate_log(engine: Engine, patience: float) -> bool:
    """Copy the log into the file, and give back the space of both. Call it outside any transaction.

    Returns False if readers still needed the log after `patience` seconds. Writers do not wait for those.
    """
    give_up = time.monotonic() + patience
    while not _try_truncating(engine):
        if time.monotonic() > give_up:
            return False
        time.sleep(0.05)
    return True


def has_reset_bug() -> bool:
    """Whether the SQLite in use has the WAL-reset bug. Two older branches were also given the fix."""
    version = tuple(map(int, VERSION.split(".")))
    fixed_in: dict[tuple[int, ...], tuple[int, ...]] = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}
    return version < fixed_in.get(version[:2], (3, 51, 3))


def _begin(connection: Connection, statement: str) -> None:
    # Every call starts here, and SQLAlchemy's execution would cost more than the statement.
    connection.begin()
    connection.connection.cursor().execute(statement)


def _configure(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
    # Otherwise an erased excerpt would stay readable in the file until its page is used again.
    connection.execute("PRAGMA secure_delete=ON")
    connection.execute("PRAGMA wal_autocheckpoint=0")
    # A log that starts again is cut back to this, so a larger file means that it has filled up since.
    connection.execute(f"PRAGMA journal_size_limit={LOG_BYTES}")


def _try_truncating(engine: Engine) -> bool:
    """Make a checkpoint, and then a commit that changes nothing but starts the log again and cuts it."""
    with ctrl_z.postponed(), engine.connect() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        if not _checkpoint(connection):
            return False
        _begin_again(connection)
        unchanged = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        connection.exec_driver_sql("PRAGMA journal_size_limit=0").all()
        try:
            connection.exec_driver_sql(f"PRAGMA user_version={unchanged}")
            connection.commit()
        finally:
            connection.exec_driver_sql(f"PRAGMA journal_size_limit={LOG_BYTES}").all()
        return _log_bytes(connection) <= _TRUNCATED_BYTES


def _checkpoint(holder: Connection) -> bool:
    """Copy what no reader still needs of the log, while `holder` has the write lock. True if that was all."""
    # A connection cannot make a checkpoint inside its own transaction.
    with holder.engine.connect() as second:
        busy, pages, copied = second.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
    return not busy and copied == pages


def _begin_again(connection: Connection) -> None:
    """Only a transaction that begins after the checkpoint can start the log again from its top."""
    connection.exec_driver_sql("ROLLBACK")
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def _log_path(connection: sqlite3.Connection) -> Path:
    """Ask SQLite where the log is: it follows a link on some systems and not on others."""
    connection.text_factory = os.fsdecode
    _, _, file = connection.execute("PRAGMA database_list").fetchall()[0]
    connection.text_factory = str
    return Path(f"{file}-wal")


def _log_bytes(connection: Connection) -> int:
    """Return the size of the write-ahead log. One that is not there is empty."""
    log: Path = connection.info["log"]
    try:
        return log.stat().st_size
    except FileNotFoundError:
        return 0


def _allow_read_only(engine: Engine, path: Path) -> None:
    """Let the engine read a file that it cannot write to, so that it can still be verified and backed up.

    Left to itself, SQLite fails in a read-only folder. Beside a read-only file it leaves a read-only -shm
    file, which goes on refusing writes after the database allows them again.
    """

    @event.listens_for(engine, "do_connect")
    def connect(_: Any, entry: ConnectionPoolEntry, __: Any, options: dict[str, Any]) -> Any:
        real = path.resolve()
        writable = os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)
        entry.info["read_only"] = real.exists() and not writable
        # With no log beside it, nobody has the file open and it holds every commit.
        if entry.info["read_only"] and not Path(f"{real}-wal").exists():
            return sqlite3.connect(f"{real.as_uri()}?mode=ro&immutable=1", uri=True, **options)
        return None

    @event.listens_for(engine, "checkin")
    def use_once(_: Any, entry: ConnectionPoolEntry) -> None:
        """Discard a read-only connection after one use.

        Kept in the pool, it would notice neither later commits nor a new permission to write.
        """
        if entry.info.get("read_only"):
            entry.invalidate()
