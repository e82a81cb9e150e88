"""Statements that nearly every call runs.

SQLAlchemy's work around such a statement costs more than the statement. So it compiles the text
once, and the driver runs that. Values and results are not converted on that path: use it only
with texts, numbers, truth values and None.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Dialect, Table
from sqlalchemy.dialects import sqlite
from sqlalchemy.sql.elements import ClauseElement
from sqlalchemy.sql.util import find_tables

Values = Mapping[str, Any]

_SQLITE = sqlite.dialect(paramstyle="named")


class Prepared:
    """A statement that is compiled once for each database."""

    def __init__(self, statement: ClauseElement, *tables: Table) -> None:
        """One that is written as text must be given the `tables` that it reads or writes."""
        self.statement: Any = statement
        self._tables = tables
        # For each set of names, since an insert or update has the columns that it is given.
        self._compiled: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {}

    @cached_property
    def tables(self) -> frozenset[object]:
        """The tables that it reads or writes."""
        return frozenset([*self._tables, *find_tables(self.statement, check_columns=True, include_crud=True)])

    def spelled(self, dialect: Dialect, values: Values) -> tuple[str, dict[str, Any]]:
        """Return its text for the driver, and the values that the text names, always in the same order."""
        key = (dialect.name, *values)
        if key not in self._compiled:
            compiled = self.statement.compile(dialect=dialect, column_keys=list(values))
            self._compiled[key] = str(compiled), compiled.params
        text, constants = self._compiled[key]
        return text, {name: values.get(name, constant) for name, constant in constants.items()}

    def rows(self, connection: Connection, values: Values) -> Sequence[Sequence[Any]]:
        """Run a query and return all its rows."""
        rows: Sequence[Sequence[Any]] = self.run(connection, values).fetchall()
        return rows

    def run(self, connection: Connection, values: Values) -> Any:
        """Run it at once, and return the cursor."""
        if connection.dialect.name != "sqlite":
            return connection.execute(self.statement, values)
        cursor = connection.connection.cursor()
        cursor.execute(*self.spelled(_SQLITE, values))
        return cursor
