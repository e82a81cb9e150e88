"""What would be lost, in real repositories. The lines that are weighed are never run."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from dialectic_mcp.worktree import git as git_runner
from dialectic_mcp.worktree.memory import clean_among, fingerprint
from tests.gate.repositories import git, held, lost, make, write


@pytest.mark.parametrize(
    "line",
    [
        "git reset --hard",
        "git checkout .",
        "git checkout src",
        "cd src && git restore cart.py",
        "git switch -f main",
        "git rm -rf src",
        "rm -rf src",
        "rm -rf *",
        "find . -name '*.py' -delete",
        "git diff --name-only | xargs git restore",
    ],
)
def test_a_discard_is_held_only_over_changes(repo, line):
    assert held(line, repo) is None
    write(repo, "src/cart.py")
    assert lost(line, repo) == ["src/cart.py (changed)"]
    assert held(f"git stash && {line}", repo) is None
    assert held(f"git commit -am wip; {line}", repo) is None
    assert held(f"git stash push docs; {line}", repo)
    git(repo, "stash")
    assert held(line, repo) is None


@pytest.mark.parametrize("command", ["git restore {}", "git checkout HEAD -- {}"])
def test_git_is_not_run_for_each_of_many_like_commands(repo, monkeypatch, command):
    names = [f"docs/page{number}.md" for number in range(120)]
    for name in names:
        write(repo, name, "old")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Pages")
    for name in (names[3], names[-1], "src/cart.py"):
        write(repo, name)
    runs, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *given, **named: runs.append(given) or run(*given, **named))
    line = "; ".join(map(command.format, names))
    assert lost(line, repo) == ["docs/page3.md (changed)", "docs/page119.md (changed)"]
    assert len(runs) < 20


def test_only_what_the_command_reaches_counts(repo):
    write(repo, "src/cart.py")
    write(repo, "notes.txt")
    (repo / "docs/guide.md").unlink()
    for line in ("git restore docs", "rm -rf docs gone", "git clean -fd src", "git clean -f -e '*.txt'"):
        assert held(line, repo) is None
    git(repo, "add", "src")
    assert held("git checkout -- .", repo) is None
    assert held("git checkout HEAD -- .", repo)


def test_untracked_and_ignored_files_are_work_but_output_is_not(repo):
    for name in ("node_modules/a/b.js", "src/a.pyc"):
        write(repo, name)
    assert held("git clean -fdx; rm -rf src", repo) is None
    for name in (".env", "data/raw/a.csv", "new/a.py"):
        write(repo, name)
    assert held("git reset --hard; git clean -f", repo) is None
    assert lost("git clean -fd", repo) == ["new/a.py (untracked)"]
    assert lost("git stash -u; git clean -fdx", repo) == [".env (ignored)", "data/raw/a.csv (ignored)"]
    assert lost("rm -r data/raw", repo) == ["data/raw/a.csv (ignored)"]
    assert lost("find . -name '*.csv' -delete", repo) == ["data/raw/a.csv (ignored)"]


def test_commits_on_no_other_branch(repo):
    git(repo, "switch", "-c", "spike")
    git(repo, "commit", "--allow-empty", "-m", "Try pricing")
    assert lost("git reset --hard HEAD~1", repo)[0].endswith("Try pricing")
    assert held("git branch backup && git reset --hard HEAD~1", repo) is None
    git(repo, "switch", "main")
    assert held("git branch -D spike", repo).rule == "git-commits"
    git(repo, "branch", "copy", "spike")
    assert held("git branch -D spike missing", repo) is None
    assert held("git branch -D spike copy", repo)


def test_stashes(repo):
    assert held("git stash clear; git stash drop", repo) is None
    write(repo, "src/cart.py")
    git(repo, "stash", "-m", "pricing")
    assert lost("git stash drop", repo) == ["stash@{0}: On main: pricing"]
    git(repo, "stash", "apply")
    assert held("git stash drop", repo) is None


def test_worktrees(repo):
    other = repo.parent / "wip"
    git(repo, "worktree", "add", other)
    write(repo, ".env")
    write(other, ".env")
    assert held("git worktree remove --force ../wip", repo) is None
    write(other, "src/cart.py")
    assert held("git worktree remove --force wip", repo).rule == "git-worktree"
    assert held("git worktree remove ../wip", repo) is None
    assert held("git stash; git -C ../wip reset --hard", repo)


def test_a_forced_push_goes_by_the_current_and_the_default_branch(repo):
    assert held("git push -f", repo).rule == "shared-branch"
    git(repo, "switch", "-c", "trunk")
    assert held("git push --force-with-lease", repo) is None
    git(repo, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert held("git push --force-with-lease", repo)
    assert held("git -C shop push -f", repo.parent)


def test_all_of_a_project_without_git_is_work(tmp_path):
    for number in range(13):
        write(tmp_path, f"src/{number:02}.py")
    assert lost("rm -rf src", tmp_path)[-2:] == ["src/09.py (not in git)", "and 3 more"]
    assert held("rm -rf gone; git reset --hard", tmp_path) is None


def test_named_files_come_with_their_fingerprints(repo):
    cart = repo / "src/cart.py"
    assert clean_among([str(cart), str(repo / "gone")]) == {str(cart), str(repo / "gone")}
    before = fingerprint(str(cart))
    write(repo, "src/cart.py")
    write(repo, ".env")
    assert not clean_among([str(cart), str(repo / ".env")])
    assert fingerprint(str(cart)) != before
    for line in ("git restore src/cart.py", "rm -r src"):
        assert held(line, repo).named_files == ((str(cart), fingerprint(str(cart))),)
    for line in ("git reset --hard", "git checkout .", "rm -r src; git clean -fx"):
        assert held(line, repo).named_files == ()


def test_nothing_that_a_repository_configures_is_run_and_nothing_is_written(repo, tmp_path):
    git(
        repo,
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        make(tmp_path / "widgets"),
        "parts/widgets",
    )
    git(repo, "commit", "-m", "Add widgets")
    marker, script = tmp_path / "ran", tmp_path / "hooks/post-index-change"
    write(tmp_path, "hooks/post-index-change", f"#!/bin/sh\ntouch '{marker}'\ncat\n")
    script.chmod(0o755)
    for folder, name in ((repo, "a"), (repo / "parts/widgets", "b")):
        write(folder, ".gitattributes", f"*.py filter={name} diff={name}\n*.md filter={name}.long\n")
        write(folder, "src/cart.py")
        os.utime(folder / "docs/guide.md", (1, 1))
        keys = (
            f"core.fsmonitor core.pager filter.{name}.clean filter.{name}.long.process diff.{name}.textconv"
        )
        for key in keys.split():
            git(folder, "config", key, script)
        git(folder, "config", "core.hooksPath", script.parent)
    index = (repo / ".git/index").read_bytes()
    assert lost("git reset --hard", repo) == ["src/cart.py (changed)"]
    assert "parts/widgets/src/cart.py (changed)" in lost("rm -rf parts", repo)
    assert held("git clean -fdx; git stash drop; git branch -D main", repo)
    assert not clean_among([str(repo / "src/cart.py")])
    assert not marker.exists()
    assert (repo / ".git/index").read_bytes() == index


def test_no_answer_holds(repo, monkeypatch):
    monkeypatch.setattr(git_runner, "PATIENCE", -1)
    assert lost("git reset --hard", repo) == ["unknown, because git did not answer in time"]


def test_an_ordinary_command_starts_no_process(repo, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    assert held("git checkout main && rm -rf dist && pytest -q > log.txt && git push", repo) is None


@pytest.fixture
def slow_git(monkeypatch):
    """The runs of git, each of which takes a second on the runner's clock."""
    runs, run = [], subprocess.run

    def counted(words, **options):
        runs.append(words)
        return run(words, **options | {"timeout": None})

    monkeypatch.setattr(git_runner, "time", SimpleNamespace(monotonic=lambda: len(runs)))
    monkeypatch.setattr(subprocess, "run", counted)
    return runs


def test_git_is_asked_once_for_many_files_and_one_deadline_covers_an_event(repo, slow_git):
    names = [f"src/{number}.py" for number in range(8)]
    for name in names:
        write(repo, name, "old")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "More")
    for name in names:
        write(repo, name)
    slow_git.clear()
    with git_runner.deadline(6):
        assert len(lost(f"git restore {' '.join(names)}", repo)) == 8
        assert clean_among(str(repo / name) for name in [*names, "src/cart.py"]) == {
            str(repo / "src/cart.py")
        }
        assert len(slow_git) <= 5
        answers = [lost(f"git restore docs/{number}", repo) for number in range(8)]
    assert answers[-1] == ["unknown, because git did not answer in time"]
    assert len(slow_git) == 6
