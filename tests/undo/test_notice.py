"""The one notice at the end of a turn that has lost the user's work."""

import errno

import pytest

from dialectic_mcp.rules.observation.model import Answer
from dialectic_mcp.service.agents import gating
from dialectic_mcp.undo.contents import Contents
from tests.gate.repositories import write
from tests.undo.working import WORK, follow, listed, shell, snapshot


@pytest.fixture(autouse=True)
def users_work(repo):
    write(repo, "notes/ideas.md", WORK)
    write(repo, "src/cart.py", "changed by the user\n")


@pytest.mark.parametrize(
    "line",
    [
        "rm -r notes",
        ": > notes/ideas.md",
        "git reset --hard",
        "git add -A; git reset --hard",
        "git stash -u; git stash drop",
    ],
)
def test_the_user_is_told_once_and_the_command_brings_back_only_what_was_lost(session, repo, line):
    write(repo, "plan.md", "step one")
    session.request()
    work = snapshot(repo)
    session.runs(f"{line}; echo step two > plan.md")
    notice = session.ends()
    assert session.ends() is None
    follow(notice)
    assert snapshot(repo) == work | {"plan.md": (work["plan.md"][0], b"step two\n")}


@pytest.mark.parametrize(
    "line",
    [
        "mv notes ideas",
        "git stash -u",
        "git stash -u; echo more > other.md; git stash -u",
        "git checkout -b work; git add -A; git commit -m Work; git checkout main",
        "echo more >> src/cart.py; git commit -am Work",
        "git add notes; rm notes/ideas.md",
        "echo rewritten > notes/ideas.md",
        "echo draft > scratch.md; rm scratch.md",
        "rm docs/guide.md",
    ],
)
def test_nothing_is_said_where_nothing_was_lost(session, line):
    session.request()
    session.runs(line)
    assert session.ends() is None


def test_a_file_that_git_has_with_other_line_ends_is_not_lost(session, repo):
    (repo / "windows.txt").write_bytes(b"one\r\ntwo\r\n")
    session.request()
    session.runs("git config core.autocrlf input; git stash -u")
    assert session.ends() is None


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_an_agent_may_delete_what_it_made_in_an_earlier_turn(session, repo, is_interrupted):
    session.request()
    session.runs("echo draft > scratch.md; echo mine >> notes/ideas.md")
    if not is_interrupted:
        session.ends()
    session.request()
    session.runs("mv scratch.md draft.md")
    session.ends()
    session.request()
    session.runs("rm draft.md notes/ideas.md")
    notice = session.ends()
    assert "notes/ideas.md" in notice and "draft.md" not in notice


def test_what_the_user_writes_during_a_turn_is_not_the_agents(session, repo):
    session.request()
    session.runs("true")
    write(repo, "meanwhile.md", "typed while it worked")
    session.ends()
    session.request()
    session.runs("rm meanwhile.md")
    assert "meanwhile.md" in session.ends()


def test_an_approved_loss_is_no_news(agent, repo):
    agent.folder = str(repo)
    agent.send({"hook_event_name": "UserPromptSubmit", "prompt": "Go", "cwd": str(repo), **agent.who})
    agent.is_approved("git reset --hard")
    assert agent.tries("git reset --hard") == "pass"
    shell(repo, "git reset --hard")
    assert agent.send({"hook_event_name": "Stop", "cwd": str(repo), **agent.who}) == {}


def test_a_denied_loss_that_a_script_then_brings_about_is_told(session):
    session.request()
    assert session.tries("rm -r notes") == "deny"
    session.runs("rm -r notes")
    assert "notes/ideas.md" in session.ends()


@pytest.mark.parametrize("says_yes", [True, False])
def test_a_prompt_excuses_a_loss_only_if_the_call_ran(session, repo, monkeypatch, says_yes):
    monkeypatch.setattr(gating, "before_call", lambda *_: Answer(question="May it?"))
    session.request()
    assert session.tries("rm -r notes") == "ask"
    if says_yes:
        session.finishes()
    shell(repo, "rm -r notes")
    assert (session.ends() is None) == says_yes


def test_what_was_copied_before_the_disk_filled_is_told_of(session, repo, monkeypatch):
    def fill(store, source):
        if source.name.endswith("film.bin"):
            raise OSError(errno.ENOSPC, "full")
        return put(store, source)

    put = Contents.put_stream
    write(repo, "film.bin", WORK * 100)
    with monkeypatch.context() as patch:
        patch.setattr(Contents, "put_stream", fill)
        assert session.request()
    session.runs("rm -r notes")
    follow(session.ends())
    assert (repo / "notes/ideas.md").read_text() == WORK


def test_files_that_go_when_their_program_ends_are_no_loss(session, repo):
    for name in ("kept.db", "kept.db-wal", "~$report.docx", ".#ideas.md", "gone.db", "gone.db-wal"):
        write(repo, name, name)
    session.request()
    session.runs("rm kept.db-wal ./~* .#* gone.*")
    session.ends()
    assert [each["files"] for each in listed() if each["why"] == "lost in a turn"] == [
        ["gone.db", "gone.db-wal"]
    ]
