"""`dialectic undo`."""

import hashlib
import json
import os
import shutil
import sys

import pytest
import typer

from dialectic_mcp.cli import undo as command
from dialectic_mcp.install import doctor_checks
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import UndoTable
from dialectic_mcp.undo.contents import Contents
from dialectic_mcp.undo.copies import Copies
from tests.gate.repositories import write
from tests.undo.working import WORK, follow, listed, shell, snapshot, undo

FORGET = "git reflog expire --expire=now --all; git gc -q --prune=now"


@pytest.fixture
def copy(session, repo):
    """The id of a copy that has two notes."""
    write(repo, "notes/a.md", WORK)
    write(repo, "notes/b.md", "second")
    session.request()
    return listed()[0]["id"]


def test_a_restore_deletes_nothing_and_can_be_taken_back(copy, repo):
    write(repo, "notes/a.md", "the agent's")
    write(repo, "notes/new.md", "later")
    done = json.loads(undo(copy, "--yes", "--json"))
    assert done["restored"] == ["notes/a.md"]
    assert [(repo / "notes" / name).read_text() for name in ("a.md", "new.md")] == [WORK, "later"]
    undo(done["replaced"], "--yes")
    assert (repo / "notes/a.md").read_text() == "the agent's"


@pytest.mark.parametrize("path", ["a.md", "./a.md", "notes/a.md", "{repo}/notes/a.md", "../notes/a.md"])
@pytest.mark.parametrize("with_id", [True, False])
def test_a_path_picks_one_file_however_it_is_spelled(copy, repo, monkeypatch, path, with_id):
    shell(repo, "rm notes/*")
    monkeypatch.chdir(repo / "notes")
    undo(*[copy] * with_id, path.format(repo=repo), "--yes")
    assert os.listdir() == ["a.md"]  # noqa: PTH208


def test_a_path_comes_from_the_latest_copy_in_which_it_differs(copy, session, repo):
    for text in ("better", ""):
        write(repo, "notes/a.md", text)
        session.request()
    undo("notes/a.md", "--yes")
    assert (repo / "notes/a.md").read_text() == "better"


def test_a_folder_that_went_file_by_file_comes_back_whole(copy, session, repo):
    work = snapshot(repo)
    for name in "ab":
        session.runs(f"rm notes/{name}.md", seen_as=f"rm notes/{name}.md")
    undo("notes/", "--yes")
    assert snapshot(repo) == work


def test_a_folder_comes_back_whole_after_a_notice_about_a_part(copy, session, repo):
    work = snapshot(repo)
    session.runs("rm notes/a.md; echo other > notes/b.md")
    assert "notes/b.md" not in session.ends()
    undo("notes", "--yes")
    assert snapshot(repo) == work


@pytest.mark.parametrize("words", [["nothing.md"], ["0123456789"], ["{copy}", "src"], [""]])
def test_what_was_never_copied_is_refused(copy, words):
    with pytest.raises(Refusal) as refused:
        undo(*(word.format(copy=copy) for word in words), "--yes")
    assert refused.value.code == "not_found"


def test_it_asks_first_and_refuses_with_no_terminal(copy, repo, monkeypatch):
    (repo / "notes/a.md").unlink()
    with pytest.raises(Refusal, match="--yes"):
        undo(copy, answer="y\n")
    monkeypatch.setattr(sys, "stdin", type("Terminal", (), {"isatty": lambda _: True})())
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: False)
    with pytest.raises(typer.Abort):
        command.undo([copy])
    assert not (repo / "notes/a.md").exists()
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: True)
    command.undo([copy])
    assert (repo / "notes/a.md").read_text() == WORK


def test_nothing_is_written_through_a_link(copy, repo, tmp_path):
    write(tmp_path, "elsewhere/a.md", "not ours")
    shell(repo, "ln -sf ../../elsewhere/a.md notes/a.md")
    undo(copy, "--yes")
    assert (repo / "notes/a.md").read_text() == WORK
    shell(repo, "rm -r notes; ln -s ../elsewhere notes")
    with pytest.raises(Refusal):
        undo(copy, "--yes")
    assert [each.read_text() for each in (tmp_path / "elsewhere").iterdir()] == ["not ours"]


def test_a_folder_in_the_way_stays_and_the_rest_comes_back(copy, repo):
    shell(repo, "rm notes/*; mkdir notes/a.md; echo inside > notes/a.md/file")
    with pytest.raises(Refusal):
        undo(copy, "--yes")
    assert (repo / "notes/a.md/file").exists() and (repo / "notes/b.md").exists()


def test_nothing_is_replaced_that_cannot_be_copied_first(copy, repo, monkeypatch):
    def refuse(*_):
        raise OSError("full")

    write(repo, "notes/a.md", "newer")
    monkeypatch.setattr(Contents, "put_stream", refuse)
    with pytest.raises(Refusal):
        undo(copy, "--yes")
    assert (repo / "notes/a.md").read_text() == "newer"


def test_a_damaged_copy_is_not_written(copy, repo):
    contents = Copies.of_user().contents
    contents.path(hashlib.sha256(WORK.encode()).hexdigest()).write_text(WORK.upper())
    write(repo, "notes/a.md", "newer")
    with pytest.raises(Refusal):
        undo("notes/a.md", "--yes")
    assert (repo / "notes/a.md").read_text() == "newer"


def test_any_name_comes_back_and_cannot_steer_the_terminal(session, repo):
    for name in ("\x1b[2Jclear", "two\nlines", "[a]*.md", os.fsdecode(b"caf\xe9")):
        write(repo, name, WORK)
    work = snapshot(repo)
    session.request()
    shell(repo, "git clean -f")
    assert "\x1b" not in undo() + undo(listed()[0]["id"], "--yes")
    assert snapshot(repo) == work


def test_what_was_staged_comes_back_into_the_index(session, repo):
    shell(repo, "echo staged > src/cart.py; git add src; echo later > src/cart.py")
    session.tries("git reset --hard")
    shell(repo, f"git reset --hard; {FORGET}")
    undo("src", "--yes")
    assert shell(repo, "git show :src/cart.py; cat src/cart.py").split() == ["staged", "later"]


@pytest.mark.parametrize(
    ("line", "branch"),
    [("git checkout main; git branch -D idea", "idea"), ("git reset --hard HEAD~2", "restored-{tip}")],
)
def test_commits_come_back_after_gc(session, repo, line, branch):
    shell(repo, "git checkout -b idea; for n in 1 2; do echo $n > $n.md; git add .; git commit -m $n; done")
    tip = shell(repo, "git rev-parse HEAD").strip()
    shell(repo, line.rpartition(";")[0])
    session.tries(line.rpartition(";")[2])
    shell(repo, f"{line}; {FORGET}; ! git cat-file -e {tip}")
    key = listed()[0]["id"]
    undo(key, "--yes")
    assert shell(repo, f"git fsck; git rev-parse {branch.format(tip=tip[:7])}").strip() == tip
    assert json.loads(undo(key, "--yes", "--json"))["restored"] == []


def test_stashes_come_back_after_gc(session, repo):
    shell(repo, "echo one > src/cart.py; git stash; echo two > notes.md; git stash -u")
    stashes = shell(repo, "git stash list --format=%H")
    session.tries("git stash clear")
    shell(repo, f"git stash clear; {FORGET}")
    undo(listed()[0]["id"], "--yes")
    assert shell(repo, "git stash list --format=%H") == stashes
    assert shell(repo, "git stash pop -q >&2; cat notes.md") == "two\n"


def test_a_project_that_was_never_pushed_comes_back_whole(session, repo, tmp_path, monkeypatch):
    shell(
        repo, "git checkout -b idea; git commit --allow-empty -m Idea; echo work > src/cart.py; echo n > n.md"
    )
    work, state = snapshot(repo), shell(repo, "git status -sb; git branch -v")
    session.tries(f"rm -rf {repo}")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(repo)
    undo(listed()[0]["id"], "--yes")
    assert (snapshot(repo), shell(repo, "git status -sb; git branch -v")) == (work, state)


def test_doctor_shows_the_size_of_the_store(session, repo):
    write(repo, "large.bin", "x" * 2**20)
    session.request()
    assert "1.0 of 1,024 MB" in doctor_checks.copies(UndoTable(), str(Copies.of_user().data_folder)).detail


def test_what_was_staged_is_staged_again_as_git_would_store_it(session, repo):
    shell(repo, "git config core.autocrlf input")
    shell(
        repo,
        r"printf 'a\r\n' | tee src/cart.py > new.md; ln -s new.md link; git add .",
    )
    before = snapshot(repo), shell(repo, "git ls-files -s")
    session.request()
    copy = listed()[0]["id"]
    session.runs("git reset -q --hard")
    follow(session.ends())
    assert (snapshot(repo), shell(repo, "git ls-files -s")) == before
    assert json.loads(undo(copy, "--json"))["restored"] == []


@pytest.mark.parametrize("mark", ["assume-unchanged", "skip-worktree"])
def test_work_that_is_hidden_from_git_comes_back(session, repo, mark):
    shell(repo, f"git update-index --{mark} src/cart.py docs/guide.md")
    write(repo, "src/cart.py", WORK)
    session.request()
    assert listed()[0]["files"] == ["src/cart.py"]
    session.runs("rm -r src")
    follow(session.ends())
    assert (repo / "src/cart.py").read_text() == WORK
