"""Sending PostgreSQL several statements in one round trip.

A statement whose result nobody waits for, such as BEGIN or an insert, leaves with the next one whose
result is needed. Rows are remembered until a lock is taken or one of their tables is written.

A batch is one message, with the values quoted into it by the driver. The protocol's pipeline would bind
them apart, but a client that freezes halfway through a pipeline holds its locks past every timeout.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from dialectic_mcp.store.line import Check, Line
from dialectic_mcp.store.prepared import Prepared, Values

Question = tuple[Prepared, tuple[Any, ...]]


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
            connection.rollback()
            driver.autocommit = False
        except (DBAPIError, psycopg.Error):
            connection.invalidate()


class BatchedLine(Line):
    """The line of one transaction on PostgreSQL."""

    def __init__(self, connection: Connection, opening: Sequence[str]) -> None:
        super().__init__(connection)
        driver: Any = connection.connection.dbapi_connection
        self._cursor = psycopg.ClientCursor(driver)
        self._batch = list(opening)
        # By their statement's place in the batch.
        self._checks: dict[int, Check] = {}
        # None until the answer has come.
        self._answers: dict[Question, list[Any] | None] = {}
        # SQLAlchemy rolls back only a transaction that it knows of.
        connection.begin()

    def connection(self) -> Connection:
        self._exchange()
        self._answers.clear()
        return self._connection

    def rows(self, statement: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        question = (statement, tuple(values.items()))
        self.read_ahead(statement, values)
        if self._answers[question] is None:
            self._exchange()
        return self._answers[question] or []

    def locked_rows(self, statement: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        found: list[Any] = []
        self._add(statement, values, lambda cursor: found.extend(cursor.fetchall()))
        self._exchange()
        self._answers.clear()
        return found

    def read_ahead(self, statement: Prepared, values: Values) -> None:
        question = (statement, tuple(values.items()))

        def keep(cursor: Any) -> None:
            # A later statement of the same batch may have outdated it.
            if question in self._answers:
                self._answers[question] = cursor.fetchall()

        if question not in self._answers:
            self._answers[question] = None
            self._add(statement, values, keep)

    def send(self, statement: Prepared, values: Values, check: Check | None = None) -> None:
        self._add(statement, values, check)
        for question in list(self._answers):
            if question[0].tables & statement.tables:
                del self._answers[question]

    def commit(self) -> None:
        if self._checks:
            self._exchange()
        self._batch.append("COMMIT")
        self._exchange()
        self._connection.commit()

    def _add(self, statement: Prepared, values: Values, check: Check | None) -> None:
        if check:
            self._checks[len(self._batch)] = check
        try:
            self._batch.append(self._cursor.mogrify(*statement.spelled(self._connection.dialect, values)))
        except psycopg.Error as error:
            raise self._wrapped(error) from error

    def _exchange(self) -> None:
        """Send the batch, and run its checks in order."""
        if not self._batch:
            return
        batch, checks = self._batch, self._checks
        self._batch, self._checks = [], {}
        try:
            self._cursor.execute(";".join(batch))
        except psycopg.Error as error:
            raise self._wrapped(error) from error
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
