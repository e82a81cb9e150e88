"""Insert or update, which the two dialects spell alike but SQLAlchemy builds apart."""

from sqlalchemy import Table, TextClause, text


def upsert(table: Table) -> TextClause:
    """A statement that takes every column of a table with a one-column key."""
    (key,) = table.primary_key.columns.keys()
    names = table.columns.keys()
    return text(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join(f':{name}' for name in names)}) "
        f"ON CONFLICT ({key}) DO UPDATE SET "
        + ", ".join(f"{name} = excluded.{name}" for name in names if name != key)
    )
