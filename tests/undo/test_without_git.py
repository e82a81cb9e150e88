"""Copies and undo with no git and no shell, so that this runs on Windows too."""

import json
import shutil

import pytest

from dialectic_mcp.undo.projects import project_to_copy
from tests.undo.working import WORK, Session, follow, listed, snapshot, undo


@pytest.fixture
def folder(tmp_path, monkeypatch):
    notes = tmp_path / "My Project" / "notes"
    notes.mkdir(parents=True)
    (notes / "été.md").write_text(WORK)
    (notes / "photo.bin").write_bytes(bytes(range(256)) + b"\r\n")
    monkeypatch.chdir(notes.parent)
    return notes.parent


def test_what_a_script_wipes_comes_back_by_the_notice(folder, tmp_path):
    work = snapshot(folder)
    with Session(tmp_path, folder) as session:
        session.request()
        assert session.tries("rm -r notes") == "deny"
        assert session.tries("./tidy") == "pass"
        shutil.rmtree(folder / "notes")
        session.finishes()
        follow(session.ends())
        assert session.ends() is None
    assert snapshot(folder) == work


def test_an_overwritten_file_comes_back_by_its_name_and_the_restore_can_be_taken_back(
    folder, tmp_path, monkeypatch
):
    file = folder / "notes" / "été.md"
    with Session(tmp_path, folder) as session:
        assert session.tries(tool="Write", file_path=str(file), content="new") == "pass"
    file.write_text("new")
    monkeypatch.chdir(file.parent)
    assert len(listed()) == 2
    done = json.loads(undo(file.name, "--yes", "--json"))
    assert file.read_text() == WORK
    undo(done["replaced"], file, "--yes")
    assert file.read_text() == "new"


@pytest.mark.parametrize("cwd", [".", "notes", "\0\ud800"], ids=range(3))
def test_an_event_with_no_absolute_folder_is_not_in_the_servers_own_project(folder, cwd):
    assert project_to_copy(str(folder), "")
    assert project_to_copy(cwd, "") == ""
