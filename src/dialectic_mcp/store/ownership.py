"""Telling this program's tables from those of others, which may share a PostgreSQL database."""

from sqlalchemy import Connection, inspect, text

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store import tables

# The table that holds the schema's revision has alembic's usual name in a database of this program alone.
VERSION_TABLE = "alembic_version"
# Beside other programs it has this one, since any of them may use alembic, now or later.
SHARED_VERSION_TABLE = "dialectic_version"

_FIRST_TABLES = {"events", "agents", "reviews"}
# Those are common names for a table. Every release's `agents` has these columns.
_CHAIN_COLUMNS = {"seq", "head", "doc"}
_AGENTS_COLUMNS = {
    "sqlite": "SELECT name FROM pragma_table_info('agents')",
    "postgresql": "SELECT attname FROM pg_attribute WHERE attrelid = 'agents'::regclass",
}
_ANYTHING_IN_FILE = "SELECT 1 FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' LIMIT 1"
# The whole search path counts: a new table would hide one of the same name further along it.
_TAKEN = text("""
    SELECT relname FROM pg_class WHERE relname = ANY(:relations) AND pg_table_is_visible(oid)
    UNION SELECT typname FROM pg_type WHERE typname = ANY(:relations) AND pg_type_is_visible(oid)
    UNION SELECT cfgname FROM pg_ts_config WHERE cfgname = 'stems' AND pg_ts_config_is_visible(oid)
    UNION SELECT dictname FROM pg_ts_dict WHERE dictname = 'stems' AND pg_ts_dict_is_visible(oid)""")
_FENCE_TAKEN = text("SELECT to_regprocedure('fence()') IS NOT NULL")


def version_table(connection: Connection) -> str | None:
    """Name the table that holds this program's revision, or return None if it has no tables here."""
    names = set(inspect(connection).get_table_names())
    if names >= _FIRST_TABLES and _columns_of_agents(connection) >= _CHAIN_COLUMNS:
        for name in (SHARED_VERSION_TABLE, VERSION_TABLE):
            if name in names:
                return name
    return None


def recognise(connection: Connection, location: Location) -> str | None:
    """Return `version_table`, but refuse another program's SQLite file, since a file is never shared."""
    found = version_table(connection)
    if not found and location.path and connection.exec_driver_sql(_ANYTHING_IN_FILE).first():
        raise Refusal(
            "storage", f"the database {location} belongs to another program. Choose another with --db."
        )
    return found


def new_version_table(connection: Connection) -> str:
    """Choose the name of that table for a database that has none of this program's tables yet."""
    return SHARED_VERSION_TABLE if inspect(connection).get_table_names() else VERSION_TABLE


def require_free_names(connection: Connection, location: Location) -> None:
    """Refuse a PostgreSQL database in which another program has a name that a new schema needs."""
    relations = [SHARED_VERSION_TABLE]
    for table in tables.metadata.tables.values():
        relations.append(table.name)
        relations += [str(index.name) for index in table.indexes]
        relations += [str(constraint.name) for constraint in table.constraints if constraint.name]
    relations += [f"{table.name}_stems" for table in tables.FULL_TEXT_TABLES]
    if taken := sorted(connection.execute(_TAKEN, {"relations": relations}).scalars()):
        raise _in_use(location, ", ".join(taken))


def require_no_fence(connection: Connection, location: Location) -> None:
    """Refuse a PostgreSQL database with a function `fence()`, which the migration from format 1 would replace."""
    if connection.execute(_FENCE_TAKEN).scalar():
        raise _in_use(location, "the function fence()")


def _columns_of_agents(connection: Connection) -> set[str]:
    return set(connection.exec_driver_sql(_AGENTS_COLUMNS[connection.dialect.name]).scalars())


def _in_use(location: Location, names: str) -> Refusal:
    return Refusal(
        "storage",
        f"in the database {location}, a name that is needed belongs to another program: {names}. "
        "Choose another database with --db, or set search_path to an empty schema.",
    )
