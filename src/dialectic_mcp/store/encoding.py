"""The encoding of a PostgreSQL database. Only UTF8 holds all that an agent may write."""

from sqlalchemy import Connection

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal

# The locale C suits any encoding, and exists on every server.
_CREATE = "`createdb --encoding=UTF8 --locale=C --template=template0 NAME`"
MOVE_TO_UTF8 = (
    f"Make a UTF8 database with {_CREATE}, and move the record with `dialectic export` and `import`"
)


def other_than_utf8(connection: Connection) -> str | None:
    """Return the database's encoding, unless it is UTF8 or the database is SQLite."""
    if connection.dialect.name == "sqlite":
        return None
    name: str = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
    return None if name == "UTF8" else name


def require_utf8(connection: Connection, location: Location) -> None:
    """Refuse to start a record in another encoding.

    SQL_ASCII would store any bytes, but it cuts a text inside a character and finds only ASCII words.
    """
    if name := other_than_utf8(connection):
        raise Refusal(
            "storage",
            f"the database {location} has the encoding {name}, and agents' text needs UTF8. "
            f"Make one with {_CREATE}, and name it with --db.",
        )
