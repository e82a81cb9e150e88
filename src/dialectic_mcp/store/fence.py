"""Keeping a server of an older release from writing to an upgraded database.

A server looks at the schema only when it starts. One that runs on through an upgrade would save agents
and reviews without the fields that it does not know. So a trigger refuses a new state that lacks them,
and the old server shows the trigger's words as its error.
"""

from typing import Any

from sqlalchemy import Connection, MetaData

_WHY = (
    "a newer release has upgraded it, so this older server recorded nothing. "
    "Restart the server, or start a new session in its host"
)
# For each table, a field that every state of format 2 has.
_MARKS = {"agents": "ledger", "reviews": "built_in"}
_POSTGRES_FUNCTION = (
    "CREATE OR REPLACE FUNCTION fence() RETURNS trigger LANGUAGE plpgsql "
    f"AS $$ BEGIN RAISE EXCEPTION '{_WHY}'; END $$"
)
_TRIGGERS = {
    "sqlite": "CREATE TRIGGER {table}_fence BEFORE UPDATE OF head ON {table} "
    "WHEN new.seq > old.seq AND instr(new.doc, '\"{mark}\":') = 0 BEGIN SELECT RAISE(ABORT, '{why}'); END",
    "postgresql": "CREATE TRIGGER {table}_fence BEFORE UPDATE OF head ON {table} FOR EACH ROW "
    "WHEN (new.seq > old.seq AND strpos(new.doc, '\"{mark}\":') = 0) EXECUTE FUNCTION fence()",
}


def add(_: MetaData, connection: Connection, **__: Any) -> None:
    """Create the triggers in a new database."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_POSTGRES_FUNCTION)
    for table, mark in _MARKS.items():
        connection.exec_driver_sql(
            _TRIGGERS[connection.dialect.name].format(table=table, mark=mark, why=_WHY)
        )
