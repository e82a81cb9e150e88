"""From each released format to this one."""

import json
import shutil

import pytest
from sqlalchemy import inspect, text

from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.record import exporting
from dialectic_mcp.store import engines, schema
from tests.observed import Conversation
from tests.record.story import exported, parsed, put_in, verified
from tests.record.test_fixtures import FOLDER, carry_on, every_fixture
from tests.world import World

RELEASED = FOLDER / "format-1.sqlite"


@pytest.fixture
def older(db):
    """The connections of an older server, to a database that holds the released fixture in the first schema."""
    put_in(db, RELEASED)
    engine = engines.connect(locate(db), create=False, patience=30)
    yield engine
    engine.dispose()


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


@every_fixture
def test_each_format_is_migrated_whole_and_keeps_its_unsent_notices(db, fixture, tmp_path):
    put_in(db, fixture)
    engine = engines.connect(locate(db), create=False, patience=30)
    with engine.begin() as connection:
        if had_notices := inspect(connection).has_table("notices"):
            names = "target, key, subject, at, due_at, failures, more"
            connection.execute(text(f"INSERT INTO notices ({names}) VALUES ('t', 'k', 's', 1, 2, 3, true)"))
    before = exported(shutil.copy(fixture, tmp_path))
    with (world := World(db)).service:
        assert world.dump()["notices"] == [repr(("t", "k", "s", 1.0, 2.0, 3, True))] * had_notices
    assert revision(engine) == schema.REVISIONS[-1]
    engine.dispose()
    assert exported(db) == before
    carry_on(db)
