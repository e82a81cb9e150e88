"""What is copied and when, and what the gate does where a copy fails."""

import errno
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dialectic_mcp.hook.explaining import explain
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hook.remote import asking
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import UndoTable
from dialectic_mcp.undo import copying, sweeping, turns
from dialectic_mcp.undo.contents import UNFINISHED, Contents
from dialectic_mcp.undo.copies import Copies
from dialectic_mcp.worktree.changes import freeze
from tests.gate.repositories import git, make, write
from tests.undo.working import WORK, Session, listed, shell, snapshot, stored_bytes, undo


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Contents, "put_stream", refuse)


@pytest.mark.parametrize(
    ("name", "tool", "given"),
    [
        ("notes/notation.md", "Write", {"file_path": "notes/notation.md", "content": "# Mine\n"}),
        ("site.json", "Bash", {"command": "cat > site.json <<'END'\n{}\nEND"}),
        ("offer.docx", "Bash", {"command": "pandoc offer.md -o offer.docx"}),
        ("NOTES.txt", "Bash", {"command": "rm NOTES.txt"}),
        ("src/cart.py", "Bash", {"command": "cp docs/guide.md src/cart.py"}),
    ],
)
@pytest.mark.parametrize("hears_requests", [True, False])
def test_one_named_file_passes_and_comes_back(session, repo, name, tool, given, hears_requests):
    write(repo, name, WORK)
    if hears_requests:
        session.request()
    assert session.tries(tool=tool, **given) == "pass"
    write(repo, name, "gone")
    undo(name, "--yes")
    assert (repo / name).read_text() == WORK


def test_a_request_copies_the_work_and_no_output(session, repo):
    for name in ("src/cart.py", "notes.md", ".env", "data/rows.csv", "node_modules/a/index.js", "x.pyc"):
        write(repo, name, name)
    session.request()
    (copy,) = listed()
    assert copy["files"] == [".env", "data/rows.csv", "notes.md", "src/cart.py"]


def test_copying_the_same_work_again_adds_no_bytes(session, repo):
    write(repo, "notes.md", WORK)
    session.request()
    size, (first,) = stored_bytes(), listed()
    session.request()
    (second,) = listed()
    assert (stored_bytes(), second["id"]) == (size, first["id"])
    assert second["at"] > first["at"]


def test_a_file_that_is_rewritten_with_its_old_size_and_time_is_read_again(session, repo, monkeypatch):
    monkeypatch.setattr(copying, "_SETTLED_SECONDS", -1)
    write(repo, "notes.md", "first")
    session.request()
    was = (repo / "notes.md").stat()
    write(repo, "other.md", "later")
    os.utime(repo / "other.md", ns=(was.st_atime_ns, was.st_mtime_ns))
    (repo / "other.md").replace(repo / "notes.md")
    session.request()
    (repo / "notes.md").unlink()
    undo("notes.md", "--yes")
    assert (repo / "notes.md").read_text() == "later"


def test_a_host_with_no_requests_has_the_work_copied_after_a_quiet_time(session, repo, monkeypatch):
    write(repo, "a.md", WORK)
    session.tries("make")
    write(repo, "b.md", "more")
    session.tries("make")
    assert len(listed()) == 1
    monkeypatch.setattr(turns, "QUIET_SECONDS", -1)
    session.tries("make")
    assert listed()[0]["files"] == ["a.md", "b.md"]


def test_a_file_outside_the_project_is_listed_anywhere(session, scratch_home, tmp_path, monkeypatch):
    write(scratch_home, "letters/offer.txt", WORK)
    assert session.tries("echo x > ~/letters/offer.txt") == "pass"
    monkeypatch.chdir(make(tmp_path / "other"))
    assert listed()[0]["files"] == [f"{scratch_home.as_posix()}/letters/offer.txt"]


def test_another_projects_copies_are_not_listed(session, repo, tmp_path, monkeypatch):
    write(repo, "notes.md", WORK)
    session.request()
    monkeypatch.chdir(make(tmp_path / "other"))
    assert listed() == []
    assert repo.as_posix() in undo()


def test_our_own_database_is_no_work(repo):
    write(repo, "notes.md", WORK)
    with Session(repo, repo) as session:
        session.request()
    (copy,) = Copies.of_user().newest_first()
    assert [each.path.rpartition("/")[2] for each in copy.files] == ["config.toml", "notes.md"]


def test_a_home_is_no_project(tmp_path, scratch_home):
    write(scratch_home, "diary.txt", WORK)
    with Session(tmp_path, scratch_home) as session:
        session.request()
    assert Copies.of_user().newest_first() == []


@pytest.mark.parametrize("lacks", ["repository", "git"])
def test_work_is_copied_with_no_git(session, repo, monkeypatch, lacks):
    write(repo, "node_modules/a.js")
    if lacks == "repository":
        (repo / ".git").rename(repo.parent / "away")
    else:
        monkeypatch.setenv("PATH", "")
    session.request()
    assert listed()[0]["files"] == [".gitignore", "docs/guide.md", "src/cart.py"]
    write(repo, "late.md", WORK)
    assert session.tries("rm late.md") == "pass"
    assert listed()[0]["files"] == ["late.md"]


def test_submodules_and_worktrees_are_copied(session, repo, tmp_path):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", make(tmp_path / "lib"), "lib")
    git(repo, "commit", "-m", "Add a library")
    git(repo, "worktree", "add", tmp_path / "second")
    write(repo, "lib/src/cart.py", WORK)
    write(tmp_path, "second/notes.md", WORK)
    session.request()
    session.folder = tmp_path / "second"
    session.tries("./tidy")
    (repo / "lib/src/cart.py").unlink()
    (tmp_path / "second/notes.md").unlink()
    undo("lib", "../second", "--yes")
    assert (repo / "lib/src/cart.py").read_text() == (tmp_path / "second/notes.md").read_text() == WORK


@pytest.mark.parametrize("builtin", ["", "builtin = false", 'allow = ["git reset*"]'])
def test_a_discard_is_copied_whether_it_is_held_or_not(session, repo, builtin):
    session.config.write_text(f"[gate]\n{builtin}\n")
    session.request()
    write(repo, "src/cart.py", WORK)
    assert session.tries("git reset --hard") == ("pass" if builtin else "deny")
    assert [(each["why"], each["files"]) for each in listed()] == [
        ("before git reset --hard", ["src/cart.py"])
    ]


def test_work_is_copied_while_the_database_is_damaged(session, repo):
    session.db.write_bytes(b"no database" * 200)
    write(repo, "notes.md", WORK)
    session.request()
    write(repo, "late.md", "late")
    assert session.tries("rm late.md") == "pass"
    (repo / "notes.md").unlink()
    assert "notes.md" in session.ends()
    assert sorted(each["files"] for each in listed()) == [["late.md"], ["notes.md"], ["notes.md"]]


def test_with_a_remote_server_copies_go_by_this_machines_config(session, repo, monkeypatch):
    def away(*_):
        raise Refusal("storage", "the server is away.")

    monkeypatch.setattr(asking, "exchange", away)
    options = read_options(["--url", "https://fleet.example.test/mcp"], os.environ)
    write(repo.parent / os.path.dirname(options.usual_config), "config.toml", "[undo]\nfile_mb = 0.001\n")  # noqa: PTH120
    write(repo, "notes.md", WORK)
    write(repo, "large.md", WORK * 100)
    event = '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Go", "cwd": "%s"}'
    asking.answer(options, "attempt", (event % repo.as_posix()).encode())
    assert listed()[0]["files"] == ["notes.md"]


@pytest.mark.usefixtures("full_disk")
def test_a_named_file_is_held_if_its_copy_fails(session, repo):
    write(repo, "notes.md", WORK)
    assert os.strerror(errno.ENOSPC) in session.request()
    assert session.tries("rm notes.md") == "deny"
    assert "notes.md" in session.said and os.strerror(errno.ENOSPC) in session.said
    assert session.tries(tool="Write", file_path="notes.md", content="") == "deny"
    assert session.tries(tool="Edit", file_path="notes.md", old_string="an", new_string="one") == "pass"
    assert session.tries("rm src/cart.py") == "pass"
    assert listed() == []


@pytest.mark.usefixtures("full_disk")
@pytest.mark.parametrize(
    "config", ["[undo]\ndays = 0", "[gate]\nbuiltin = false", '[gate]\nallow = ["rm *"]']
)
def test_a_named_file_needs_no_copy_where_the_user_says_so(session, repo, config):
    session.config.write_text(config)
    write(repo, "notes.md", WORK)
    assert session.tries("rm notes.md") == "pass"


def test_with_no_days_nothing_is_copied(session, repo):
    session.config.write_text("[undo]\ndays = 0")
    write(repo, "notes.md", WORK)
    session.request()
    session.runs("rm notes.md", seen_as="rm notes.md")
    assert session.ends() is None
    assert not Copies.of_user().contents.folder.exists()


def test_what_is_too_large_is_named_first_and_held(session, repo):
    session.config.write_text("[undo]\nfile_mb = 0.001")
    for number in range(20):
        write(repo, f"drafts/{number}.md", f"draft {number}")
    write(repo, "drafts/video.mov", "x" * 2000)
    for line in ("rm drafts/video.mov", "rm -r drafts"):
        assert session.tries(line) == "deny"
        assert f"drafts/video.mov (untracked, {copying.TOO_LARGE})" in session.said
    assert explain(read_options(session.flags, os.environ), "rm drafts/video.mov", str(repo)).answer == "hold"


@pytest.mark.parametrize(
    ("undo_table", "line", "start"),
    [
        ("", "git clean -f", "Kept"),
        ("file_mb = 0.00001", "git clean -f", "Not of everything"),
        ("days = 0", "git clean -f", "None"),
        ("", "terraform destroy", "None"),
    ],
)
def test_a_prompt_says_whether_a_copy_is_kept(session, repo, monkeypatch, undo_table, line, start):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    session.config.write_text(f"[undo]\n{undo_table}")
    write(repo, "notes.md", WORK)
    assert session.tries(line) == "ask"
    assert f"Copy: {start}" in session.said


def test_an_agent_may_replace_its_own_large_file(session, repo):
    session.config.write_text("[undo]\nfile_mb = 0.001")
    session.runs("seq 2000 > rows.csv", seen_as="seq 2000 > rows.csv")
    assert session.tries("seq 3000 > rows.csv") == "pass"


def test_a_request_that_runs_out_of_time_has_copied_the_small_files(session, repo, monkeypatch):
    for name, size in (("a.bin", 3000), ("b.md", 10), ("c.md", 20)):
        write(repo, name, name[0] * size)
    put, clock = Contents.put_stream, [time.monotonic()]

    def slowly(store, source):
        clock[0] += 0.6 * copying.REQUEST_SECONDS
        return put(store, source)

    monkeypatch.setattr(Contents, "put_stream", slowly)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    copy = copying.copy_project(Copies.of_user(), UndoTable(), repo.as_posix()).copy
    assert [each.size for each in copy.files] == [10, 20]


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("dialectic undo", "pass"),
        ("dialectic undo --json | head", "pass"),
        ("dialectic undo --db x.db", "pass"),
        ("dialectic undo notes.md", "deny"),
        ("dialectic undo --yes 0123456789", "deny"),
        ("echo notes.md | xargs dialectic undo -y", "deny"),
        ("rm -r {data}/contents", "deny"),
        ("rm {data}/copies/*.json", "deny"),
    ],
)
def test_an_agent_may_list_copies_but_not_restore_or_change_them(session, line, answer):
    assert session.tries(line.format(data=Copies.of_user().data_folder.as_posix())) == answer


def test_the_store_is_private_and_the_project_untouched(session, repo):
    write(repo, "notes.md", WORK)
    shell(repo, "git checkout -qb idea; git commit -q --allow-empty -m Idea; git checkout -q main")
    before = snapshot(repo, with_git=True)
    session.request()
    session.tries("git branch -D idea; git clean -f")
    assert snapshot(repo, with_git=True) == before
    store = Copies.of_user().data_folder
    assert not [each for each in (store, *store.rglob("*")) if each.is_dir() and each.stat().st_mode & 0o077]


def test_conversations_at_once_leave_the_store_sound(repo):
    for number in range(30):
        write(repo, f"notes/{number}.md", f"note {number}")
    work, copies = snapshot(repo), Copies.of_user()
    with ThreadPoolExecutor(4) as pool:
        (key,) = {
            *pool.map(lambda _: copying.copy_project(copies, UndoTable(), repo.as_posix()).copy.id, range(4))
        }
    shutil.rmtree(repo / "notes")
    undo(key, "--yes")
    assert snapshot(repo) == work


def test_what_a_killed_copy_leaves_is_passed_over_and_swept(session, repo):
    write(repo, "notes.md", WORK)
    session.request()
    copies = Copies.of_user()
    (content,) = copies.contents.digests()
    copies.contents.path(content).write_bytes(b"")
    write(copies.contents.folder, f"{UNFINISHED}half")
    write(copies.folder, f"{'0' * 16}-{'0' * 10}.json", '["request", "bef')
    for each in (copies.contents.folder / f"{UNFINISHED}half", copies.folder / "swept"):
        os.utime(each, (1e9, 1e9))
    session.request()
    assert len(listed()) == 1
    assert [each.read_text() for each in copies.contents.folder.iterdir()] == [WORK]


def _copy(repo, **limits):
    """Copy the project, and make all that is stored a minute older, so that no two copies have one time."""
    copies = Copies.of_user()
    copy = copying.copy_project(copies, UndoTable(**limits), repo.as_posix()).copy
    _age(copies, 61)
    return copy


def _age(copies, seconds):
    for each in (*copies.contents.folder.iterdir(), *copies.folder.iterdir()):
        os.utime(each, (each.stat().st_mtime - seconds,) * 2)


def test_superseded_large_files_go_first_and_then_the_oldest(repo):
    contents = Copies.of_user().contents
    write(repo, "old.md", WORK)
    oldest = _copy(repo, max_mb=1)
    (repo / "old.md").unlink()
    versions = []
    for letter in "abcd":
        write(repo, "large.bin", letter * 300_000)
        versions.append(_copy(repo, max_mb=1))
    assert [copy.contents <= set(contents.digests()) for copy in (oldest, *versions)] == [1, 0, 1, 1, 1]
    for letter in "efgh":
        (repo / "large.bin").unlink(missing_ok=True)
        write(repo, f"{letter}.bin", letter * 300_000)
        latest = _copy(repo, max_mb=1)
        (repo / f"{letter}.bin").unlink()
    assert not oldest.contents & set(contents.digests())
    assert latest.contents <= set(contents.digests())
    assert sweeping.size_of(Copies.of_user()) <= 2**20


def test_old_copies_expire_but_not_what_a_later_one_has(repo):
    copies = Copies.of_user()
    write(repo, "gone.md", "gone")
    write(repo, "kept.md", "kept")
    _copy(repo)
    _age(copies, 2 * 86400)
    (repo / "gone.md").unlink()
    latest = _copy(repo, days=1)
    assert copies.newest_first() == [latest]
    assert [copies.contents.path(each).read_bytes() for each in copies.contents.digests()] == [b"kept"]


def test_nothing_reads_our_own_database_so_its_locks_stay(repo):
    def is_locked():
        probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
        tries = (
            subprocess.run([sys.executable, "-c", probe, repo / name], capture_output=True) for name in names
        )
        return all(b"BlockingIOError" in done.stderr for done in tries)

    names = ["test.db", "test.db-shm"]
    with Session(repo, repo) as session:
        session.request()
        shell(repo, "ln test.db twin.sh")
        assert is_locked()
        for line in ("rm test.db*", "git clean -f", "git add -A && git commit -m All", "sh twin.sh"):
            session.tries(line)
        session.tries(tool="Edit", file_path=str(repo / "twin.sh"), old_string="a", new_string="b")
        session.request()
        assert [each.path for each in freeze(str(repo), "HEAD").files] == ["config.toml"]
        assert is_locked()
