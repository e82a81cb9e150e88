"""Whatever a frozen process has locked on PostgreSQL comes free by the writers' limit."""

import sys

import pytest

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.store import postgres_engine
from dialectic_mcp.store.transaction import Transaction
from tests.http.replicas import until
from tests.http.test_frozen import stored

FREE = "SELECT 1 FROM agents FOR NO KEY UPDATE SKIP LOCKED"


@pytest.fixture
def db(postgres_url):
    return postgres_url


def test_a_reader_locks_no_row_under_its_longer_limit(world, monkeypatch):
    world.agent("agent")
    locked_rows, limits = Transaction.locked_rows, set()

    def noting(tx, *arguments):
        rows = locked_rows(tx, *arguments)
        limits.add(tx.connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar())
        return rows

    monkeypatch.setattr(Transaction, "locked_rows", noting)
    # So does the hook before a high-stakes call.
    world.service.read(resolve, Caller("agent", "configured"), lock=True)
    assert limits == {"8s"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux: TCP_USER_TIMEOUT")
def test_a_client_that_never_reads_a_large_answer_loses_its_locks(make_world, monkeypatch):
    monkeypatch.setattr(postgres_engine, "ABANDONED_WRITER", 0.5)
    world = make_world()
    world.agent("agent")
    with world.service.database.engine.connect() as connection:
        connection.exec_driver_sql(f"BEGIN; {FREE}")
        driver = connection.connection.dbapi_connection
        driver.pgconn.send_query(b"SELECT repeat('x', 1000) FROM generate_series(1, 100000)")
        try:
            until(lambda: stored(world.db, FREE))
        finally:
            connection.invalidate()
