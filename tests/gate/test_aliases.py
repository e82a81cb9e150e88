"""A file under another name, as on macOS: through a linked folder, or in another case. No line is run."""

import os
from pathlib import Path

import pytest

from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.worktree.weighing import weigh, weigh_edit
from tests.gate.repositories import held, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX: links")


@pytest.fixture
def linked(repo, tmp_path_factory):
    """The repository by way of a link to the folder above it."""
    link = tmp_path_factory.mktemp("elsewhere") / "link"
    link.symlink_to(repo.parent)
    return link / repo.name


@pytest.fixture
def ignoring_case(monkeypatch):
    """Make the disk find a name in any case."""
    exists = os.path.lexists

    def lexists(path):
        file = Path(path)
        return exists(path) or any(each.name.lower() == file.name.lower() for each in file.parent.glob("*"))

    monkeypatch.setattr(os.path, "lexists", lexists)


@pytest.mark.parametrize("line", ["rm -rf {}", "rm -rf {}/.git", "cd {} && rm -r src", "rm -rf {}/src/*"])
def test_a_linked_spelling_is_held_as_the_projects_own_is(repo, linked, line):
    write(repo, "src/new.py")
    rule = held(line.format(repo), repo).rule
    assert held(line.format(linked), repo).rule == rule
    assert held(line.format(repo), linked).rule == rule


def test_what_loses_nothing_passes_by_either_spelling(repo, linked):
    write(repo, "node_modules/a.js")
    assert held(f"rm -rf {linked}/node_modules {linked}/docs", repo) is None
    assert held(f"rm -rf {repo}/node_modules {repo}/docs", linked) is None


def test_removing_a_link_to_the_project_is_not_removing_the_project(repo, tmp_path):
    (tmp_path / "shortcut").symlink_to(repo)
    assert held(f"rm -rf {tmp_path}/shortcut", repo) is None


@pytest.mark.parametrize("path", [".GIT", "SRC", "../SHOP", "../Shop/.Git/Objects"])
def test_another_case_is_the_same_file_where_the_disk_says_so(repo, ignoring_case, path):
    write(repo, "src/new.py")
    assert held(f"rm -rf {path}", repo).rule == held(f"rm -rf {path.lower()}", repo).rule


def test_own_files_are_guarded_by_any_name(repo, linked, ignoring_case):
    write(repo, "config.toml")
    own = OwnFiles(config=str(repo / "config.toml"))
    assert weigh(f"echo > {linked}/CONFIG.toml", str(repo), own, ()).rule == "own-files"
    assert weigh_edit("Config.TOML", "new", "", str(repo), own).rule == "own-files"
