"""Connecting to SQLite or PostgreSQL with the settings that durability and concurrency need."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from dialectic_mcp.errors import Refusal
from dialectic_mcp.location import Location
from dialectic_mcp.store import read_only
from dialectic_mcp.store.faults import error_code

POOL = 10
# A peer that vanishes closes nothing. Each end gives it up after about 20 s, which frees its row locks.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}


def connect(location: Location, *, create: bool, patience: float) -> Engine:
    """Make an engine for the database. Without `create`, a named SQLite file must exist.

    `patience` is how many seconds to wait for a lock.
    """
    if location.path is None:
        return _postgres(location, patience)
    if not location.path.exists():
        if location.named and not create:
            raise Refusal("not_found", f"no database exists at {location}. Check the path given by --db.")
        location.path.parent.mkdir(parents=True, exist_ok=True)
    return _sqlite(location.path, patience)


def begin(connection: Connection, *, write: bool) -> None:
    """Start a transaction on SQLite. PostgreSQL's driver starts its own.

    A SQLite writer takes its lock at once: one that upgrades later can fail without waiting.
    """
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")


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


def _sqlite(path: Path, patience: float) -> Engine:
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


def _postgres(location: Location, patience: float) -> Engine:
    try:
        url = make_url(location.target).set(drivername="postgresql+psycopg")
        server = {"lock_timeout": int(patience * 1000), **{f"tcp_{k}": v for k, v in _KEEPALIVES.items()}}
        options = " ".join(f"-c {name}={value}" for name, value in server.items())
        defaults = {
            "application_name": "dialectic",
            "connect_timeout": max(2, min(10, int(patience))),
            "tcp_user_timeout": 20_000,
            **_KEEPALIVES,
        }
        return create_engine(
            url,
            connect_args={
                **{name: value for name, value in defaults.items() if name not in url.query},
                "options": f"{options} {url.query.get('options', '')}",
            },
            # Row locks and version checks keep order. A stricter default of the server would only add retries.
            isolation_level="READ COMMITTED",
            pool_size=2 * POOL,
            # An overflow connection closes after one use, so under load most calls would open one.
            max_overflow=0,
            pool_use_lifo=True,
            pool_timeout=patience,
            hide_parameters=True,
        )
    except (ArgumentError, ValueError):
        raise Refusal("bad_config", f"{location} is not a valid PostgreSQL URL.") from None
    except ImportError:
        raise Refusal(
            "bad_config", "PostgreSQL needs the postgres extra. Install this package again with [postgres]."
        ) from None
