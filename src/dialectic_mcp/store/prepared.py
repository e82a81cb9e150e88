"""Statements that nearly every call runs.

On SQLite, SQLAlchemy's work around such a statement costs more than the statement. So it
compiles the text once, and the driver runs that. Values and results are not converted on that
path: use it only with texts, numbers and None.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.dialects import sqlite
from sqlalchemy.sql.elements import ClauseElement

_SQLITE = sqlite.dialect(paramstyle="named")


class Prepared:
    """A statement that is compiled once on SQLite, and run in the usual way on PostgreSQL."""

    def __init__(self, statement: ClauseElement) -> None:
        self.statement: Any = statement
        # For each set of names, since an insert or update has the columns that it is given.
        self._compiled: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {}

    def rows(self, connection: Connection, values: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        """Run a query and return all its rows."""
        rows: Sequence[Sequence[Any]] = self._execute(connection, values).fetchall()
        return rows

    def write(self, connection: Connection, values: Mapping[str, Any]) -> int:
        """Run an insert or an update, and return how many rows changed."""
        return int(self._execute(connection, values).rowcount)

    def _execute(self, connection: Connection, values: Mapping[str, Any]) -> Any:
        if connection.dialect.name != "sqlite":
            return connection.execute(self.statement, values)
        names = tuple(values)
        if names not in self._compiled:
            compiled = self.statement.compile(dialect=_SQLITE, column_keys=names)
            self._compiled[names] = str(compiled), compiled.params
        text, constants = self._compiled[names]
        cursor = connection.connection.cursor()
        cursor.execute(text, {**constants, **values})
        return cursor
