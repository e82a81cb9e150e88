"""Statements that nearly every call runs.

SQLAlchemy's work around such a statement costs more than the statement. So it compiles the text
once, and the driver runs that with the values as parameters. Values and results are not converted
on that path: use it only with texts, numbers, truth values and None.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Dialect, Table, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.elements import ClauseElement

Values = Mapping[str, Any]

_SQLITE = sqlite.dialect(paramstyle="named")


class Prepared:
    """A statement that is compiled once for each database."""

    def __init__(self, statement: ClauseElement) -> None:
        self.statement: Any = statement
        # For each set of names, since an insert or update has the columns that it is given.
        self._compiled: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {}

    def rows(self, connection: Connection, values: Values) -> Sequence[Sequence[Any]]:
        """Run a query and return all its rows."""
        rows: Sequence[Sequence[Any]] = self.run(connection, values).fetchall()
        return rows

    def run(self, connection: Connection, values: Values) -> Any:
        """Run it, and return the cursor."""
        if connection.dialect.name != "sqlite":
            return on_postgres(connection, *self._for_driver(connection.dialect, values))
        cursor = connection.connection.cursor()
        cursor.execute(*self._for_driver(_SQLITE, values))
        return cursor

    def _for_driver(self, dialect: Dialect, values: Values) -> tuple[str, dict[str, Any]]:
        """Return its text, and the parameters that the text names."""
        key = (dialect.name, *values)
        if key not in self._compiled:
            compiled = self.statement.compile(dialect=dialect, column_keys=list(values))
            self._compiled[key] = str(compiled), compiled.params
        sql, constants = self._compiled[key]
        return sql, {name: values.get(name, constant) for name, constant in constants.items()}


def on_postgres(connection: Connection, sql: str, parameters: dict[str, Any] | None = None) -> Any:
    """Have the driver run a statement, and raise its errors as SQLAlchemy would."""
    driver: Any = connection.connection.driver_connection
    errors = connection.dialect.loaded_dbapi.Error
    try:
        return driver.execute(sql, parameters)
    except errors as error:
        if driver.closed:
            # SQLAlchemy has to meet a broken connection itself, so that it renews the pool.
            with suppress(DBAPIError):
                connection.exec_driver_sql("SELECT 1")
        raise DBAPIError.instance(
            sql, None, error, errors, connection_invalidated=connection.invalidated
        ) from error


def upsert(table: Table) -> Prepared:
    """Build an insert or update of every column of a table with a one-column key.

    The two dialects spell it alike, but SQLAlchemy builds it for each apart.
    """
    (key,) = table.primary_key.columns.keys()
    names = table.columns.keys()
    columns = ", ".join(names)
    values = ", ".join(f":{name}" for name in names)
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name != key)
    insert = f"INSERT INTO {table.name} ({columns}) VALUES ({values})"
    return Prepared(text(f"{insert} ON CONFLICT ({key}) DO UPDATE SET {updates}"))
