"""SQLite's log stays short, and no checkpoint runs while anyone could start the log again."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import Settings
from dialectic_mcp.store import agent_queries, sqlite_engine
from dialectic_mcp.store.database import Database

LIMIT = 400_000
ROW = 50_000


@pytest.fixture
def file(tmp_path):
    return tmp_path / "test.db"


@pytest.fixture
def database(file, monkeypatch):
    monkeypatch.setattr(sqlite_engine, "LOG_BYTES", LIMIT)
    with closing(opened(file)) as database:
        run(database, "CREATE TABLE filler (bytes)")
        yield database


@pytest.fixture
def reader(database, file):
    """Another program, in the middle of a long read."""
    with closing(sqlite3.connect(file, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM filler").fetchall()
        yield reader


def opened(path):
    return Database(locate(str(path)), create=True, patience=30)


def run(database, statement):
    database.run(lambda tx: tx.connection.exec_driver_sql(statement), write=True)


def fill(database, rows, size=ROW):
    for _ in range(rows):
        run(database, f"INSERT INTO filler VALUES (randomblob({size}))")


def log_size(file):
    return Path(f"{file}-wal").stat().st_size


def sound_rows(file):
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT count(*) FROM filler").fetchone()[0]


def test_the_log_stays_short_and_is_not_copied_at_every_write(database, file):
    statements = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    for _ in range(60):
        fill(database, 1)
        assert log_size(file) < LIMIT + 2 * ROW
    assert 6 <= sum("wal_checkpoint" in each for each in statements) <= 12
    assert sound_rows(file) == 60


def test_nobody_can_write_during_a_checkpoint(database, file):
    tries = []

    def try_writing(_, __, statement, *rest):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(file, timeout=0)) as other, pytest.raises(sqlite3.Error) as refused:
                other.execute("BEGIN IMMEDIATE")
            tries.append(refused.value.sqlite_errorname)

    for moment in ("before_cursor_execute", "after_cursor_execute"):
        event.listen(database.engine, moment, try_writing)
    fill(database, 20)
    by_writers = len(tries)
    assert sqlite_engine.truncate_log(database.engine, 0)
    assert 0 < by_writers < len(tries)
    assert set(tries) == {"SQLITE_BUSY"}


def test_a_commit_makes_no_checkpoint_of_its_own(database, file):
    assert sqlite_engine.truncate_log(database.engine, 0)
    before = file.stat().st_size
    fill(database, 1, size=5_000_000)
    assert file.stat().st_size == before


def test_the_last_to_close_leaves_everything_in_the_file(database, file):
    fill(database, 3)
    database.close()
    assert list(file.parent.iterdir()) == [file]
    assert sound_rows(file) == 3


def test_a_long_read_holds_up_no_writer_and_the_log_shrinks_after_it(database, file, reader):
    fill(database, 30)
    assert log_size(file) > 30 * ROW
    assert not sqlite_engine.truncate_log(database.engine, 0)
    assert reader.execute("SELECT * FROM filler").fetchall() == []
    reader.execute("ROLLBACK")
    fill(database, 1)
    assert log_size(file) <= LIMIT
    assert sound_rows(file) == 31


def test_truncating_waits_for_a_reader(database, file, reader):
    fill(database, 10)
    with ThreadPoolExecutor() as pool:
        truncated = pool.submit(sqlite_engine.truncate_log, database.engine, 30)
        fill(database, 10)
        assert not truncated.done()
        reader.execute("ROLLBACK")
        assert truncated.result()
    assert log_size(file) < 10_000
    assert sound_rows(file) == 20


def test_truncating_gives_back_the_space_of_both_files(database, file):
    fill(database, 40)
    run(database, "DELETE FROM filler")
    with database.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM")
    assert file.stat().st_size > 40 * ROW
    assert sqlite_engine.truncate_log(database.engine, 0)
    assert file.stat().st_size + log_size(file) < 10 * ROW


def test_a_checkpoint_that_fails_does_not_fail_the_write(database, file):
    @event.listens_for(database.engine, "do_execute")
    def fail(_, statement, *rest):
        if "wal_checkpoint" in statement:
            raise sqlite3.OperationalError("database or disk is full")

    fill(database, 20)
    assert log_size(file) > 20 * ROW
    assert sound_rows(file) == 20


def test_many_writers_and_a_truncater_lose_nothing(database, file):
    def write(_):
        with closing(opened(file)) as own:
            for _ in range(5):
                fill(own, 5)
                sqlite_engine.truncate_log(own.engine, 0)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(4)))
    assert sound_rows(file) == 100


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX: links")
def test_the_log_is_found_behind_a_link(database, file, tmp_path):
    (tmp_path / "link.db").symlink_to(file)
    with closing(opened(tmp_path / "link.db")) as linked:
        fill(linked, 30)
    assert log_size(file) < LIMIT + 2 * ROW


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX: an open file cannot be removed")
def test_nothing_is_written_to_a_file_that_was_removed_or_replaced(tmp_path):
    settings = Settings(db=locate(str(tmp_path / "live.db")))
    with Service(settings) as running:
        running.write(tokens.add, "first")
        for each in tmp_path.glob("live.db*"):
            each.unlink()
        with pytest.raises(Refusal) as refused:
            running.write(tokens.add, "lost")
        assert refused.value.code == "storage"

        with Service(settings) as later:
            later.write(tokens.add, "second")
            running.write(tokens.add, "third")
            found = later.read(lambda work: agent_queries.tokens_of_roots(work.tx))
    assert {name for name, _ in found} == {"second", "third"}
