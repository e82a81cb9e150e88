"""Sending PostgreSQL several statements in one round trip.

A statement whose result nobody waits for, such as BEGIN or an insert, leaves with the next one whose
result is needed. Rows are remembered until a lock is taken or one of their tables is written.

A batch is one message, with the values quoted into it by the driver. The protocol's pipeline would bind
them apart, but a client that freezes halfway through a pipeline holds its locks past every timeout.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from dialectic_mcp.store import postgres_engine
from dialectic_mcp.store.line import Check, Line
from dialectic_mcp.store.prepared import Prepared, Values
from dialectic_mcp.store.spelling import Speller

Question = tuple[Prepared, tuple[Any, ...]]

# After so many seconds the process was probably frozen, and the server may have ended its transaction.
_LONG_SILENCE = 1.0


@contextmanager
def batched(connection: Connection, opening: Sequence[str]) -> Iterator[Line]:
    """Yield a line whose first batch starts with `opening`. What it has not committed is then rolled back."""
    driver: Any = connection.connection.dbapi_connection
    # Otherwise the driver would spend a round trip on a BEGIN of its own.
    driver.autocommit = True
    try:
        yield BatchedLine(connection, opening)
    finally:
        try:
            driver.rollback()
            driver.autocommit = False
        except psycopg.Error:
            connection.invalidate()


class BatchedLine(Line):
    """The line of one transaction on PostgreSQL."""

    def __init__(self, connection: Connection, opening: Sequence[str]) -> None:
        super().__init__(connection)
        # These last as long as the driver's connection.
        kept = connection.info
        if "cursor" not in kept:
            driver: Any = connection.connection.dbapi_connection
            kept["cursor"] = psycopg.ClientCursor(driver)
            kept["speller"] = Speller(driver, prepares=kept[postgres_engine.DIRECT])
        self._cursor: psycopg.ClientCursor[Any] = kept["cursor"]
        self._speller: Speller = kept["speller"]
        self._speller.start()
        self._batch = list(opening)
        # By their statement's place in the batch.
        self._checks: dict[int, Check] = {}
        # Asked last in the next batch, so that they see its writes and come after its lock.
        self._questions: dict[Question, None] = {}
        self._answers: dict[Question, list[Any]] = {}
        self._spoke_at = time.monotonic()

    def connection(self) -> Connection:
        self._exchange()
        self._answers.clear()
        return self._connection

    def rows(self, statement: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        question = (statement, tuple(values.items()))
        if question not in self._answers:
            self._questions[question] = None
            self._ask()
        return self._answers[question]

    def locked_rows(self, statement: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        found: list[Any] = []
        self._add(statement, values, lambda cursor: found.extend(cursor.fetchall()))
        self._answers.clear()
        self._ask()
        return found

    def read_ahead(self, statement: Prepared, values: Values) -> None:
        question = (statement, tuple(values.items()))
        if question not in self._answers:
            self._questions[question] = None

    def send(self, statement: Prepared, values: Values, check: Check | None = None) -> None:
        self._add(statement, values, check)
        for question in list(self._answers):
            if question[0].tables & statement.tables:
                del self._answers[question]

    def before_commit(self) -> None:
        if time.monotonic() - self._spoke_at > _LONG_SILENCE:
            self._batch.append("SELECT 1")
            self._exchange()

    def commit(self) -> None:
        if self._checks:
            self._exchange()
        self._batch.append("COMMIT")
        self._exchange()

    def _ask(self) -> None:
        """Send the batch with the open questions, and keep their answers."""
        questions, self._questions = self._questions, {}
        for question in questions:
            self._add(question[0], dict(question[1]), partial(self._keep, question))
        self._exchange()

    def _keep(self, question: Question, cursor: Any) -> None:
        self._answers[question] = cursor.fetchall()

    def _add(self, statement: Prepared, values: Values, check: Check | None) -> None:
        try:
            self._batch += self._speller.spell(*statement.spelled(self._connection.dialect, values))
        except psycopg.Error as error:
            raise self._wrapped(error) from error
        if check:
            self._checks[len(self._batch) - 1] = check

    def _exchange(self) -> None:
        """Send the batch, and run its checks in order."""
        if not self._batch:
            return
        batch, checks = self._batch, self._checks
        self._batch, self._checks, self._spoke_at = [], {}, time.monotonic()
        try:
            self._cursor.execute(";".join(batch))
        except psycopg.Error as error:
            self._speller.forget()
            raise self._wrapped(error) from error
        self._speller.ran()
        for place, check in checks.items():
            check(self._cursor.set_result(place))

    def _wrapped(self, error: psycopg.Error) -> Exception:
        """Return the driver's error as SQLAlchemy would raise it."""
        lost = self._cursor.connection.closed
        if lost:
            # Once SQLAlchemy has met the fault itself, it renews the pool's other connections too.
            with suppress(DBAPIError):
                self._connection.exec_driver_sql("SELECT 1")
        return DBAPIError.instance(None, None, error, psycopg.Error, connection_invalidated=lost)
