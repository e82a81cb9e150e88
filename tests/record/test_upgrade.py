"""From the first released format to this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, text

from dialectic_mcp.location import locate
from dialectic_mcp.service.record import exporting
from dialectic_mcp.store import engines, schema
from tests.observed import Conversation
from tests.record.story import exported, parsed, verified
from tests.record.test_fixtures import FOLDER, carry_on
from tests.world import World

RELEASED = FOLDER / "format-1.sqlite"


@pytest.fixture
def older(db):
    """The connections of an older server, to a database that holds the released fixture in the first schema."""
    if not db.startswith("postgresql"):
        shutil.copy(RELEASED, db)
    engine = engines.connect(locate(db), create=False, patience=30)
    if db.startswith("postgresql"):
        with engine.begin() as connection:
            copy_into(connection)
    yield engine
    engine.dispose()


def copy_into(connection):
    engines.begin(connection, write=True)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(schema.__file__).with_name("migrations")))
    command.upgrade(config, "0001")
    tables = MetaData()
    tables.reflect(connection, only=["agents", "tokens", "reviews", "findings", "events", "presence"])
    with closing(sqlite3.connect(f"{RELEASED.as_uri()}?immutable=1", uri=True)) as source:
        source.row_factory = sqlite3.Row
        for table in tables.tables.values():
            connection.execute(
                table.insert(), [dict(row) for row in source.execute(f"SELECT * FROM {table.name}")]
            )
    connection.execute(
        text("SELECT setval(pg_get_serial_sequence('events', 'id'), (SELECT max(id) FROM events))")
    )


def revision(engine):
    with engine.connect() as connection:
        return connection.execute(text(f"SELECT version_num FROM {schema.VERSION_TABLE}")).scalar()


def test_it_opens_whole_and_takes_what_a_hook_sees(db, older):
    released = [json.loads(line) for line in RELEASED.with_suffix(".jsonl").read_text().splitlines()]
    world = World(db)
    with world.service:
        assert revision(older) == schema.REVISIONS[-1]
        assert parsed(db)[1:] == released[1:]
        assert "test_tax.py" in Conversation(world).get_stuck()
        assert world.agent("builder").succeed()["verdict"] == "proceed"
    assert verified(db).problems == []


def test_verify_export_and_backup_leave_it_to_the_older_release(db, older, tmp_path):
    assert verified(db).problems == []
    exporting.backup(locate(db), tmp_path / "copy.db")
    assert exported(db) == exported(tmp_path / "copy.db")
    assert revision(older) == "0001"
    carry_on(tmp_path / "copy.db")
