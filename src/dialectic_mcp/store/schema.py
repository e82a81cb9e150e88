"""Bringing a database up to this release's schema, safely when many processes start at once."""

from pathlib import Path

from sqlalchemy import Column, Connection, Engine, MetaData, PrimaryKeyConstraint, String, Table, inspect

from dialectic_mcp.errors import Refusal
from dialectic_mcp.location import Location
from dialectic_mcp.store import engines, space, sqlite_engine, tables

# Oldest first. Knowing them here saves loading alembic at every start.
REVISIONS = ("0001", "0002", "0003")
# The first prune adds this to the revision, so that a release that knows no checkpoints refuses the database.
PRUNED = "-pruned"
VERSION_TABLE = "alembic_version"
_VERSION = Table(
    VERSION_TABLE,
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name=f"{VERSION_TABLE}_pkc"),
)
_MIGRATION_LOCK = 0x6469616C6563


def prepare(engine: Engine, location: Location, patience: float, *, upgrade: bool = True) -> None:
    """Create or upgrade the schema if it is not the latest. Only then is a write lock taken."""
    with engine.connect() as connection:
        engines.begin(connection, write=False)
        found = _revision(connection, location)
        if found == REVISIONS[-1] or (found and not upgrade):
            return
    if location.path:
        if found is None:
            space.allow_shrinking(engine)
        sqlite_engine.use_write_ahead_log(engine, patience)
    with engine.connect() as connection:
        engines.begin(connection, write=True)
        if not location.path:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        revision = _revision(connection, location)
        if revision is None:
            _create(connection)
        elif revision != REVISIONS[-1]:
            connection.execute(_VERSION.update().values(version_num=revision))
            migrate(connection)
        connection.commit()


def mark_pruned(connection: Connection) -> None:
    """Mark a database of the latest schema as one that has been pruned."""
    unmarked = _VERSION.update().where(_VERSION.c.version_num == REVISIONS[-1])
    connection.execute(unmarked.values(version_num=REVISIONS[-1] + PRUNED))


def is_pruned(connection: Connection) -> bool:
    """Say whether the database has the mark of a prune."""
    return str(connection.execute(_VERSION.select()).scalar()).endswith(PRUNED)


def migrate(connection: Connection) -> None:
    """Run the outstanding migrations in the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")


def _create(connection: Connection) -> None:
    """Build the latest schema at once, and stamp it as alembic would.

    Running the migrations gives the same, but alembic would stay in the server's memory: a tenth of it.
    """
    tables.metadata.create_all(connection, checkfirst=False)
    _VERSION.create(connection)
    connection.execute(_VERSION.insert(), {"version_num": REVISIONS[-1]})


def _revision(connection: Connection, location: Location) -> str | None:
    """Return the schema's revision, or None for an empty database. Refuses one that it cannot use."""
    names = set(inspect(connection).get_table_names())
    if not names:
        return None
    if not {VERSION_TABLE, "events", "agents", "reviews"} <= names:
        raise Refusal(
            "storage", f"the database {location} belongs to another program. Choose another with --db."
        )
    revision = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if revision is None:
        raise Refusal("storage", f"the database {location} is corrupt: it names no schema. Restore a backup.")
    revision = str(revision).removesuffix(PRUNED)
    if revision not in REVISIONS:
        raise Refusal(
            "storage",
            f"the database {location} was written by a newer release (schema {revision}). Upgrade dialectic-mcp.",
        )
    return str(revision)
