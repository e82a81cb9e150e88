"""Insert or update, which the two dialects spell alike but SQLAlchemy builds apart."""

from sqlalchemy import Table, TextClause, text


def upsert(table: Table) -> TextClause:
    """A statement that takes every column of a table with a one-column key."""
    (key,) = table.primary_key.columns.keys()
    names = table.columns.keys()
    columns = ", ".join(names)
    values = ", ".join(f":{name}" for name in names)
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name != key)
    return text(
        f"INSERT INTO {table.name} ({columns}) VALUES ({values}) ON CONFLICT ({key}) DO UPDATE SET {updates}"
    )
