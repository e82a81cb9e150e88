"""A full disk, a read-only or corrupt file, and a database from a newer release."""

import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.record import exporting
from tests.clients import DIALECTIC
from tests.faults.servers import BOUND_BY_MODES, Refused, Server, assert_holds_exactly, assert_unlocked
from tests.record.story import exported, load, sql, verified
from tests.world import World

LONG = " and so on" * 1000


@pytest.fixture
def file(tmp_path):
    """A closed database with one check-in, alone in a folder whose name a URI would have to escape."""
    world = World(tmp_path / "data #1 100%?" / "live.db")
    with closing(world.service):
        world.agent("worker").succeed(summary="Earlier")
    return locate(world.db).path


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", disk], check=False).returncode:
        pytest.skip("may not mount a tmpfs here; the limit on file size stands in for it")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill_then_free(server, db, cause, free):
    with pytest.raises(Refused, match=f"storage: the database .* {cause}"):
        for _ in range(1000):
            server.step(LONG)
    assert server.acknowledged
    assert server.get_metrics()["check_ins"] == len(server.acknowledged)
    free()
    assert_holds_exactly(db, server.acknowledged)
    server.send(server.in_doubt)
    assert_holds_exactly(db, server.acknowledged)
    assert_unlocked(db)


def test_a_full_disk(small_disk):
    ballast, db = small_disk / "ballast", small_disk / "live.db"
    ballast.write_bytes(bytes(1_500_000))
    with Server(db) as server:
        fill_then_free(server, db, "is on a full disk", ballast.unlink)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process")
def test_a_limit_on_file_size(tmp_path):
    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Server(tmp_path / "live.db") as server:
        limit(1_000_000)
        fill_then_free(
            server, tmp_path / "live.db", "disk is not full", lambda: limit(resource.RLIM_INFINITY)
        )


def test_a_backup_export_or_import_onto_a_full_disk_leaves_nothing(world, small_disk):
    agent = world.agent("worker")
    for _ in range(100):
        agent.succeed(summary=LONG)
    (small_disk / "ballast").write_bytes(bytes(2_400_000))
    for write, cause in ((exporting.backup, "is on a full disk"), (exporting.export_to, "No space left")):
        with pytest.raises(Refusal, match=f"disk/copy.*{cause}"):
            write(locate(world.db), small_disk / "copy")
        assert [each.name for each in small_disk.iterdir()] == ["ballast"]
    with pytest.raises(Refusal, match="is on a full disk"):
        load(small_disk / "new.db", exported(world.db))
    (small_disk / "ballast").unlink()
    load(small_disk / "new.db", exported(world.db))
    assert exported(small_disk / "new.db") == exported(world.db)


@pytest.mark.parametrize(
    ("file_mode", "folder_mode"), [(0o444, 0o755), (0o644, 0o555)], ids=["file", "folder"]
)
def test_a_read_only_database_is_read_and_later_written(file, file_mode, folder_mode, tmp_path):
    before = file.read_bytes()
    file.chmod(file_mode)
    file.parent.chmod(folder_mode)
    with Server(file, under=BOUND_BY_MODES) as server:
        with pytest.raises(Refused, match=r"storage: the database .* is read-only"):
            server.step()
        for command in (["verify"], ["backup", tmp_path / "copy.db"]):
            subprocess.run([*BOUND_BY_MODES, *DIALECTIC, *command, "--db", file], check=True)
        assert {each: each.read_bytes() for each in file.parent.iterdir()} == {file: before}
        file.chmod(0o644)
        file.parent.chmod(0o755)
        server.step()
    assert_holds_exactly(file, ["Earlier", *server.acknowledged])
    assert_holds_exactly(tmp_path / "copy.db", ["Earlier"])


def spoil(file, name):
    """Overwrite the first page of a table or index."""
    with closing(sqlite3.connect(file)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name]).fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with file.open("r+b") as pages:
        pages.seek((page - 1) * size)
        pages.write(b"\xaa" * size)


def test_a_corrupt_file_is_left_alone_until_a_backup_takes_its_place(file, tmp_path):
    backup = shutil.copy(file, tmp_path / "backup.db")
    spoil(file, "events")
    spoilt = file.read_bytes()
    file.write_bytes(b"not a database, " * 500)
    with Server(file) as server:
        for content in (file.read_bytes(), spoilt[: len(spoilt) // 2], spoilt):
            # Never empty in between, or a server that is just starting would take it for a new database.
            with file.open("r+b") as pages:
                pages.write(content)
                pages.truncate()
            with pytest.raises(Refused, match=r"storage: the database .* is corrupt.*Restore a backup"):
                server.step()
            assert file.read_bytes() == content
        backup.replace(file)
        server.step()
    assert_holds_exactly(file, ["Earlier", *server.acknowledged])


def test_damage_off_the_beaten_path_fails_verify_and_backup(file, tmp_path):
    spoil(file, "presence_recent")
    with pytest.raises(Refusal, match="is corrupt"):
        exporting.backup(locate(str(file)), tmp_path / "copy.db")
    assert not (tmp_path / "copy.db").exists()
    done = subprocess.run([*DIALECTIC, "verify", "--db", file], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "is corrupt" in done.stdout + done.stderr


def test_a_database_from_a_newer_release_is_left_untouched(world, tmp_path):
    world.agent("worker").succeed(summary="Earlier")
    lines, location = exported(world.db), locate(world.db)
    sql(world, "UPDATE alembic_version SET version_num = 'later-' || version_num")

    def stored():
        world.service.close()
        return location.path.read_bytes() if location.path else world.dump()

    before = stored()
    for job in (
        verified,
        exported,
        lambda db: load(db, lines),
        lambda _: exporting.backup(location, tmp_path / "b"),
    ):
        with pytest.raises(Refusal, match=r"newer release.*Upgrade"):
            job(world.db)
    with Server(world.db) as server:
        with pytest.raises(Refused, match=r"newer release.*Upgrade"):
            server.step()
        assert stored() == before
        sql(world, "UPDATE alembic_version SET version_num = substr(version_num, 7)")
        server.step()
    assert_holds_exactly(world.db, ["Earlier", *server.acknowledged])
