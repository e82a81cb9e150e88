"""Insert or update, which the two dialects spell alike but SQLAlchemy builds apart."""

from sqlalchemy import Table, text

from dialectic_mcp.store.prepared import Prepared


def upsert(table: Table) -> Prepared:
    """A statement that takes every column of a table with a one-column key."""
    (key,) = table.primary_key.columns.keys()
    names = table.columns.keys()
    columns = ", ".join(names)
    values = ", ".join(f":{name}" for name in names)
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name != key)
    insert = f"INSERT INTO {table.name} ({columns}) VALUES ({values})"
    return Prepared(text(f"{insert} ON CONFLICT ({key}) DO UPDATE SET {updates}"), table)
