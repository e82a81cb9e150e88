"""Bringing a database up to this release's schema, safely when many processes start at once."""

from pathlib import Path

from sqlalchemy import Column, Connection, Engine, MetaData, PrimaryKeyConstraint, String, Table, text

from dialectic_mcp.machine.location import Location, keep_private
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store import encoding, engines, ownership, space, sqlite_engine, tables
from dialectic_mcp.store.ownership import VERSION_TABLE

# Oldest first. Knowing them here saves loading alembic at every start.
REVISIONS = ("0001", "0002", "0003", "0004")
# A pruned database of format 2 has this in place of "0003".
_PRUNED = "0003-pruned"
_MIGRATION_LOCK = 0x6469616C6563


def prepare(engine: Engine, location: Location, patience: float, *, upgrade: bool = True) -> None:
    """Create or upgrade the schema if it is not the latest. Only then is a write lock taken."""
    with engine.connect() as connection:
        engines.begin(connection, write=False)
        version_table = ownership.recognise(connection, location)
        # Only now is it known that the file is no other program's.
        keep_private(location.path)
        if version_table:
            revision = _revision(connection, location, version_table)
            if revision == REVISIONS[-1] or not upgrade:
                return
    if location.path:
        if version_table is None:
            space.allow_shrinking(engine)
        sqlite_engine.use_write_ahead_log(engine, patience)
    with engine.connect() as connection:
        engines.begin(connection, write=True)
        if not location.path:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        if version_table := ownership.recognise(connection, location):
            _upgrade(connection, location, version_table)
        else:
            _create(connection, location)
        connection.commit()


def _stored(connection: Connection, version_table: str | None) -> object:
    return connection.exec_driver_sql(f"SELECT version_num FROM {version_table}").scalar()


def migrate(connection: Connection, version_table: str = VERSION_TABLE) -> None:
    """Run the outstanding migrations in the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": version_table})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")


def _upgrade(connection: Connection, location: Location, version_table: str) -> None:
    """Migrate, unless another process did so while this one waited for the lock."""
    revision = _revision(connection, location, version_table)
    if revision == REVISIONS[0] and not location.path:
        ownership.require_no_fence(connection, location)
    if revision != REVISIONS[-1]:
        # Alembic does not know `_PRUNED`.
        connection.execute(text(f"UPDATE {version_table} SET version_num = :plain"), {"plain": revision})
        migrate(connection, version_table)


def _create(connection: Connection, location: Location) -> None:
    """Build the latest schema at once, and stamp it as alembic would.

    Running the migrations gives the same, but alembic would stay in the server's memory: a tenth of it.
    """
    if not location.path:
        encoding.require_utf8(connection, location)
        ownership.require_free_names(connection, location)
    name = ownership.new_version_table(connection)
    version = Table(
        name,
        MetaData(),
        Column("version_num", String(32), nullable=False),
        PrimaryKeyConstraint("version_num", name=f"{name}_pkc"),
    )
    tables.metadata.create_all(connection, checkfirst=False)
    version.create(connection)
    connection.execute(version.insert(), {"version_num": REVISIONS[-1]})


def _revision(connection: Connection, location: Location, version_table: str) -> str:
    """Return the schema's revision. Refuses one that this release cannot use."""
    revision = _stored(connection, version_table)
    if revision is None:
        raise Refusal("storage", f"the database {location} is corrupt: it names no schema. Restore a backup.")
    if revision == _PRUNED:
        return "0003"
    if revision not in REVISIONS:
        raise Refusal(
            "storage",
            f"the database {location} was written by a newer release (schema {revision}). Upgrade dialectic-mcp.",
        )
    return str(revision)
