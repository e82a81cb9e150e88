import sqlite3
from contextlib import closing

import pytest

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.record import exporting
from dialectic_mcp.store import snapshot
from tests.record.story import exported, load, sql, verified
from tests.world import World

to_a_file = pytest.mark.parametrize("write", [exporting.backup, exporting.export_to])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


@pytest.fixture
def live(lines, tmp_path):
    load(tmp_path / "live.db", lines)
    return locate(str(tmp_path / "live.db"))


def test_a_backup_is_one_file_and_one_moment_while_agents_write(world, folder, monkeypatch):
    monkeypatch.setattr(snapshot, "_PAGES_A_STEP", 8)
    agent = world.agent("busy")
    agent.record_finding(summary="The cache expires hourly")
    before = exported(world.db)
    exporting.backup(locate(world.db), folder / "copy.db", lambda done, total: agent.succeed())
    assert [each.name for each in folder.iterdir()] == ["copy.db"]
    assert exported(folder / "copy.db") == before != exported(world.db)

    restored = World(folder / "copy.db")
    with closing(restored.service):
        assert restored.agent("busy").succeed()["check_ins"] == 1
        assert restored.agent("busy").search_findings(query="cache")["findings"]
    assert verified(restored.db).ok
    with closing(sqlite3.connect(restored.db)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@to_a_file
def test_another_file_is_replaced_only_on_request(write, live, folder):
    target = folder / "taken"
    target.write_text("precious")
    with pytest.raises(Refusal, match=r"already exists.*--force"):
        write(live, target)
    assert target.read_text() == "precious"
    write(live, target, replace=True)
    assert b"builder" in target.read_bytes()


@to_a_file
def test_no_database_in_use_is_ever_replaced(write, live, lines, folder):
    (folder / "soft").symlink_to(live.path)
    (folder / "hard").hardlink_to(live.path)
    for target in (live.path, folder / "soft", folder / "hard", live.path.with_name("live.db-wal")):
        with pytest.raises(Refusal, match="is the database itself"):
            write(live, target, replace=True)
    assert exported(live) == list(lines)
    with closing(World(folder / "other.db").service), pytest.raises(Refusal, match="in use"):
        write(live, folder / "other.db", replace=True)


@to_a_file
def test_a_folder_or_a_missing_one_is_named(write, live, folder):
    with pytest.raises(Refusal, match="not a regular file"):
        write(live, folder, replace=True)
    with pytest.raises(Refusal, match=r"cannot write .*nowhere/copy: No such file"):
        write(live, folder / "nowhere" / "copy")


@to_a_file
def test_an_interrupted_job_leaves_the_earlier_file_and_no_other(write, world, folder):
    def interrupt(done, total):
        raise KeyboardInterrupt

    world.agent("someone")
    (folder / "copy").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write(locate(world.db), folder / "copy", interrupt, replace=True)
    assert [each.read_text() for each in folder.iterdir()] == ["earlier"]


def test_a_backup_does_not_hide_an_alteration(world, folder):
    world.agent("someone")
    sql(world, "UPDATE events SET kind = 'other'")
    if locate(world.db).path:
        exporting.backup(locate(world.db), folder / "copy.db")
        assert not verified(folder / "copy.db").ok
    else:
        with pytest.raises(Refusal, match="was altered"):
            exporting.backup(locate(world.db), folder / "copy.db")
        assert not list(folder.iterdir())
