"""Keeping a server of an older release from writing to an upgraded database.

A server looks at the schema only when it starts. One that runs on through an upgrade would save
things without the fields that it does not know. So each event says which format wrote it, and a
trigger refuses an older one. The old server shows the trigger's words as its error.
"""

from typing import Any

from sqlalchemy import Connection, Table

# The format of the database and of an export.
FORMAT = 2

_WHY = (
    "a newer release has upgraded it, so this older server recorded nothing. "
    "Restart the server, or start a new session in its host"
)
_STATEMENTS = {
    "sqlite": (
        f"CREATE TRIGGER events_fence BEFORE INSERT ON events WHEN coalesce(new.format, 1) < {FORMAT} "
        f"BEGIN SELECT RAISE(ABORT, '{_WHY}'); END",
    ),
    "postgresql": (
        "CREATE FUNCTION events_fence() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_WHY}'; END $$",
        f"CREATE TRIGGER events_fence BEFORE INSERT ON events FOR EACH ROW WHEN (coalesce(new.format, 1) < {FORMAT}) "
        "EXECUTE FUNCTION events_fence()",
    ),
}


def add(_: Table, connection: Connection, **__: Any) -> None:
    """Create the trigger on a new table of events."""
    for statement in _STATEMENTS[connection.dialect.name]:
        connection.exec_driver_sql(statement)
