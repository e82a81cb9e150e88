"""Bringing a database up to this release's schema, safely when many processes start at once."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect

from dialectic_mcp.errors import Refusal
from dialectic_mcp.location import Location
from dialectic_mcp.store import engines

# Oldest first. Knowing them here saves loading alembic at every start.
REVISIONS = ("0001",)
VERSION_TABLE = "alembic_version"
_MIGRATION_LOCK = 0x6469616C6563


def prepare(engine: Engine, location: Location, patience: float) -> None:
    with engine.connect() as connection:
        engines.begin(connection, write=False)
        if _is_current(connection, location):
            return
    # Loaded before the lock is taken, so that the others wait only for the migration itself.
    from alembic import command
    from alembic.config import Config

    if location.path:
        engines.use_write_ahead_log(engine, patience)
    with engine.connect() as connection:
        engines.begin(connection, write=True)
        if not location.path:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        if not _is_current(connection, location):
            config = Config(attributes={"connection": connection})
            config.set_main_option(
                "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
            )
            command.upgrade(config, "head")
        connection.commit()


def _is_current(connection: Connection, location: Location) -> bool:
    names = set(inspect(connection).get_table_names())
    if not names:
        return False
    if not {VERSION_TABLE, "events", "agents", "reviews"} <= names:
        raise Refusal(
            "storage", f"the database {location} belongs to another program. Choose another with --db."
        )
    revision = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if revision not in REVISIONS:
        raise Refusal(
            "storage",
            f"the database {location} was written by a newer release (schema {revision}). Upgrade dialectic-mcp.",
        )
    return bool(revision == REVISIONS[-1])
