"""Giving the room of deleted rows back, without keeping other writers out for long."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

from sqlalchemy import Connection, Engine

from dialectic_mcp.machine import ctrl_z
from dialectic_mcp.store import sqlite_engine
from dialectic_mcp.store.tables import FULL_TEXT_TABLES, metadata

# A rewrite keeps writers out while it copies all that the file holds: this much takes a second or two.
QUICK_REWRITE = 100_000_000
_INCREMENTAL = 2
# A batch of a prune frees fewer pages than the second.
_PAGES_A_STEP, _PAGES_A_BATCH = 500, 3000
# How long to wait for readers that still need the write-ahead log.
_LOG_SECONDS = 3.0


@contextmanager
def taking_turns() -> Iterator[None]:
    """Rest after a write for as long as it took. SQLite has no queue, so others get in only during a gap."""
    began = time.monotonic()
    with ctrl_z.postponed():
        yield
    time.sleep(min(time.monotonic() - began, 0.15))


def allow_shrinking(engine: Engine) -> None:
    """Make an empty SQLite file one that can shrink in steps. Later, that takes a rewrite."""
    with engine.connect() as connection:
        connection.exec_driver_sql(f"PRAGMA auto_vacuum={_INCREMENTAL}")


def size(engine: Engine) -> int:
    """Return the bytes of a SQLite file's pages, or of the tables and indexes in PostgreSQL."""
    if engine.dialect.name == "sqlite":
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    else:
        sizes = (f"coalesce(pg_total_relation_size(to_regclass('{name}')), 0)" for name in metadata.tables)
        query = f"SELECT {' + '.join(sizes)}"
    with engine.connect() as connection:
        return int(connection.exec_driver_sql(query).scalar_one())


def give_back_at_once(connection: Connection) -> None:
    """Shrink a SQLite file by what this transaction has deleted.

    Each page is looked for in the list of free ones, so leaving them all to the end would take quadratic time.
    """
    if connection.dialect.name == "sqlite":
        _cut(cast(sqlite3.Connection, connection.connection.driver_connection), _PAGES_A_BATCH)


def give_back(engine: Engine, *, may_stall: bool) -> bool:
    """Free the room of deleted rows. Return False if that needs a long rewrite, and not `may_stall`."""
    if engine.dialect.name != "sqlite":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"VACUUM (ANALYZE, SKIP_LOCKED) {', '.join(metadata.tables)}")
        return True
    with closing(engine.raw_connection()) as pooled:
        file = cast(sqlite3.Connection, pooled.driver_connection)
        _merge_text_indexes(file)
        done = _shrink(file, may_stall)
    sqlite_engine.truncate_log(engine, _LOG_SECONDS)
    return done


def _pragma(file: sqlite3.Connection, name: str) -> int:
    return int(file.execute(f"PRAGMA {name}").fetchall()[0][0])


def _merge_text_indexes(file: sqlite3.Connection) -> None:
    """Drop deleted words from the full-text indexes, which until then only mark them as deleted."""
    for index in (f"{table.name}_stems" for table in FULL_TEXT_TABLES):
        # A negative number of pages starts a merge of all segments, and a positive one carries it on.
        pages = -_PAGES_A_STEP
        while True:
            before = file.total_changes
            with taking_turns():
                file.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)", [pages])
            if file.total_changes - before < 2:
                break
            pages = _PAGES_A_STEP


def _cut(file: sqlite3.Connection, most: int) -> None:
    """Within a transaction, fill up to `most` free pages with the file's last ones, and cut those off."""
    if _pragma(file, "auto_vacuum") == _INCREMENTAL:
        # Python 3.11 stops the statement after one page, however many it asks for.
        for _ in range(min(_pragma(file, "freelist_count"), most)):
            file.execute("PRAGMA incremental_vacuum(1)").fetchall()


def _shrink(file: sqlite3.Connection, may_stall: bool) -> bool:
    free = _pragma(file, "freelist_count")
    if _pragma(file, "auto_vacuum") == _INCREMENTAL:
        for _ in range(0, free, _PAGES_A_STEP):
            with taking_turns(), file:
                file.execute("BEGIN IMMEDIATE")
                _cut(file, _PAGES_A_STEP)
    elif free:
        kept = (_pragma(file, "page_count") - free) * _pragma(file, "page_size")
        if kept > QUICK_REWRITE and not may_stall:
            return False
        file.execute(f"PRAGMA auto_vacuum={_INCREMENTAL}")
        with ctrl_z.postponed():
            file.execute("VACUUM")
    return True
