"""Connecting to a SQLite file with the settings that durability and concurrency need."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import OperationalError

from dialectic_mcp.store import read_only
from dialectic_mcp.store.faults import error_code

POOL = 10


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

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")
        # Otherwise an erased excerpt would stay readable in the file until its page is used again.
        connection.execute("PRAGMA secure_delete=ON")

    read_only.allow(engine, path)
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
