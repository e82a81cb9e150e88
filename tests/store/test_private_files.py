"""The database and what is made from it are the user's alone, whatever the umask."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from dialectic_mcp.machine.location import locate, usual_database
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.record import exporting
from tests.world import World

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX: file modes")
RELEASED = Path(__file__).parent.parent / "fixtures" / "format-2.sqlite"


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes(folder):
    return {each.name: mode(each) for each in folder.iterdir()}


def test_a_new_database_its_folder_and_its_copies(tmp_path):
    file = tmp_path / "new" / "d.db"
    with (world := World(file)).service:
        world.agent("agent").succeed()
        exporting.backup(locate(world.db), file.with_name("backup"))
        exporting.export_to(locate(world.db), file.with_name("export"))
        assert modes(file.parent) == dict.fromkeys(
            ["d.db", "d.db-wal", "d.db-shm", "backup", "export"], 0o600
        )
    assert mode(file.parent) == 0o700


@pytest.mark.parametrize("in_data_folder", [True, False])
def test_an_older_releases_files_are_closed_but_no_folder_of_the_users(tmp_path, in_data_folder):
    data, project = usual_database().parent, tmp_path / "project"
    for folder in (data, project):
        folder.mkdir(0o755, parents=True)
    file = (data if in_data_folder else project) / "d.db"
    shutil.copyfile(RELEASED, file)
    with closing(sqlite3.connect(file)) as older:
        older.execute("PRAGMA journal_mode=WAL")
        older.execute("SELECT * FROM agents").fetchall()
        assert list(modes(file.parent).values()) == [0o666] * 3
        World(file).service.close()
        assert list(modes(file.parent).values()) == [0o600] * 3
    assert (mode(data), mode(project)) == (0o700, 0o755)


def test_a_link_to_a_database_that_is_yet_to_be_made(tmp_path):
    (tmp_path / "link.db").symlink_to(tmp_path / "real.db")
    with World(tmp_path / "link.db").service:
        assert set(modes(tmp_path).values()) == {0o600}


def test_another_programs_file_keeps_its_mode(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE orders (id)")
    with pytest.raises(Refusal):
        World(tmp_path / "theirs.db")
    assert modes(tmp_path) == {"theirs.db": 0o644}
