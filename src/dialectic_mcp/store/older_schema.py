"""Reading a database of an older schema as if it had been upgraded.

Migrations only add. So an empty table stands in for one that is missing, and NULL for a missing column.
"""

import re
from typing import Any

from sqlalchemy import Connection, Table, event, inspect

from dialectic_mcp.store import schema, tables

_WITH = re.compile(r"\s*WITH\s+", re.IGNORECASE)


def read_as_latest(connection: Connection) -> None:
    """Let this connection's queries see the latest schema, until its transaction is rolled back. Nothing is stored."""
    if schema.is_latest(connection):
        return
    stand_ins = _stand_ins(connection)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA temp_store=MEMORY")
        for name, query in stand_ins.items():
            connection.exec_driver_sql(f"CREATE TEMP VIEW {name} AS {query}")
    elif stand_ins:
        # A read-only PostgreSQL makes no temporary view.
        clauses = ", ".join(f"{name} AS NOT MATERIALIZED ({query})" for name, query in stand_ins.items())

        @event.listens_for(connection, "before_cursor_execute", retval=True)
        def with_clauses(_: object, __: object, statement: str, values: Any, *___: object) -> tuple[str, Any]:
            own = _WITH.match(statement)
            return f"WITH {clauses}{f', {statement[own.end() :]}' if own else f' {statement}'}", values


def _stand_ins(connection: Connection) -> dict[str, str]:
    """Return a query for each table that is missing or lacks columns, by the table's name."""
    found = inspect(connection)
    names = set(found.get_table_names())
    queries = {}
    for table in tables.metadata.tables.values():
        there = {each["name"] for each in found.get_columns(table.name)} if table.name in names else set()
        if not there.issuperset(table.columns.keys()):
            queries[table.name] = _query(connection, table, there)
    return queries


def _query(connection: Connection, table: Table, there: set[str]) -> str:
    columns = ", ".join(
        f'"{each.name}"'
        if each.name in there
        else f'CAST(NULL AS {each.type.compile(connection.dialect)}) AS "{each.name}"'
        for each in table.columns
    )
    if not there:
        return f"SELECT {columns} WHERE 1 = 0"
    stored = f"main.{table.name}" if connection.dialect.name == "sqlite" else table.name
    return f"SELECT {columns} FROM {stored}"
