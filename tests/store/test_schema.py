"""The migrations build exactly the schema that the code describes."""

import re
import shutil
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from dialectic_mcp.machine.location import locate
from dialectic_mcp.store import engines, schema
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.tables import metadata
from tests import postgres

BETWEEN_CLAUSES = re.compile(r"\n|, (?=\w+ [A-Z]+\b)")
SQLITE_COLUMNS = (
    "SELECT m.name, c.* FROM sqlite_master m, pragma_table_xinfo(m.name) c WHERE m.type = 'table'"
)
HERE = "current_schema()::regnamespace"
POSTGRES_CATALOG = (
    "SELECT table_name, column_name, ordinal_position, data_type, is_nullable, column_default, "
    "generation_expression FROM information_schema.columns WHERE table_schema = current_schema()",
    "SELECT tablename, replace(indexdef, schemaname || '.', '') FROM pg_indexes "
    "WHERE schemaname = current_schema()",
    f"SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint "
    f"WHERE connamespace = {HERE}",
    f"SELECT dictname, dictinitoption FROM pg_ts_dict WHERE dictnamespace = {HERE}",
    "SELECT cfgname, maptokentype, mapdict::regdictionary::text FROM pg_ts_config c "
    f"JOIN pg_ts_config_map ON mapcfg = c.oid WHERE cfgnamespace = {HERE}",
    "SELECT tgname, replace(pg_get_triggerdef(t.oid), current_schema() || '.', '') FROM pg_trigger t "
    f"JOIN pg_class c ON c.oid = tgrelid WHERE relnamespace = {HERE} AND NOT tgisinternal",
    f"SELECT proname, prosrc FROM pg_proc WHERE pronamespace = {HERE}",
)


def described(engine):
    """Everything that the database says of its schema, and its revision."""
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            found = connection.exec_driver_sql("SELECT tbl_name, name, sql FROM sqlite_master")
            # Constraints come in no fixed order, and a column that was added shares a line.
            rows = [
                (table, name, clause.strip(" ,\t"))
                for table, name, sql in found
                for clause in BETWEEN_CLAUSES.split(sql or "")
                if clause.strip(" ,\t")
            ]
            rows += map(tuple, connection.exec_driver_sql(SQLITE_COLUMNS))
        else:
            rows = [tuple(row) for query in POSTGRES_CATALOG for row in connection.exec_driver_sql(query)]
        rows += map(tuple, connection.exec_driver_sql(f"SELECT * FROM {schema.VERSION_TABLE}"))
    engine.dispose()
    return set(rows)


@pytest.fixture
def second_db(db, tmp_path):
    if db.startswith("postgresql"):
        with postgres.empty_database() as url:
            yield url
    else:
        yield str(tmp_path / "second.db")


def test_the_migrations_equal_a_fresh_schema(db, second_db):
    empty = engines.connect(locate(second_db), create=True, patience=30)
    with empty.begin() as connection:
        schema.migrate(connection)
    migrated = described(empty)
    assert migrated == described(Database(locate(db), create=True, patience=30).engine)
    assert set(metadata.tables) <= {row[0] for row in migrated}
    assert "fence" not in str(migrated)


def test_an_older_database_is_migrated_as_it_opens(db, tmp_path, monkeypatch):
    Database(locate(db), create=True, patience=30).close()
    shutil.copytree(Path(schema.__file__).with_name("migrations"), tmp_path / "migrations")
    (tmp_path / "migrations" / "versions" / "later.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'later', {schema.REVISIONS[-1]!r}\n"
        "def upgrade(): op.execute('CREATE TABLE later (id INTEGER)')\n"
    )
    monkeypatch.setattr(schema, "__file__", str(tmp_path / "schema.py"))
    monkeypatch.setattr(schema, "REVISIONS", (*schema.REVISIONS, "later"))
    found = described(Database(locate(db), create=True, patience=30).engine)
    assert ("later",) in found
    assert any(row[0] == "later" and len(row) > 1 for row in found)


def test_the_listed_revisions_are_the_scripts():
    scripts = ScriptDirectory(str(Path(schema.__file__).with_name("migrations")))
    assert tuple(reversed([each.revision for each in scripts.walk_revisions()])) == schema.REVISIONS
