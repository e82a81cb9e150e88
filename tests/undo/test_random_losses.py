"""Random deletions, overwrites and discards, really run in scratch repositories. All the work comes back."""

import random

import pytest

from tests.gate.repositories import git
from tests.undo.working import listed, shell, snapshot, undo

NAMES = ("src/cart.py", "docs/guide.md", "notes/a.md", "notes/deep/b c.bin", "data/rows.csv", ".env", "run")
# Each stays inside the folder that it is run in.
HARMS = (
    "rm -f '{name}'",
    "rm -rf {folder}",
    "rm -f {folder}/*",
    "echo gone > '{name}'",
    ": > '{name}'",
    "cp .gitignore '{name}'",
    "find {folder} -type f -delete",
    "git reset --hard",
    "git checkout -- .",
    "git restore --staged --worktree .",
    "git clean -fdx",
    "git stash -u && git stash drop",
)


def _make_work(repo, chance):
    for name in chance.sample(NAMES, chance.randint(2, len(NAMES))):
        file = repo / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(chance.randbytes(chance.choice((1, 80, 70_000))))
        file.chmod(chance.choice((0o600, 0o644, 0o755)))
        if name.endswith((".py", ".md")) and chance.random() < 0.5:
            git(repo, "add", name)
            if chance.random() < 0.5:
                file.write_bytes(chance.randbytes(50))
    if chance.random() < 0.5:
        (repo / "docs" / "latest").symlink_to(chance.choice(("guide.md", "../notes", "nowhere")))


@pytest.mark.parametrize("seed", range(12))
def test_every_byte_comes_back_and_copying_changes_nothing(session, repo, seed):
    chance = random.Random(seed)
    committed = snapshot(repo)
    _make_work(repo, chance)
    work = {name: state for name, state in snapshot(repo).items() if state != committed.get(name)}
    twice = [
        line[3:] for line in shell(repo, "git status --porcelain").splitlines() if line[:2] in ("MM", "AM")
    ]
    staged = {name: shell(repo, f"git rev-parse ':{name}'") for name in twice}

    def unchanged_by(event):
        before = snapshot(repo, with_git=True)
        event()
        assert snapshot(repo, with_git=True) == before

    unchanged_by(session.request)
    key = listed()[0]["id"]
    for _ in range(chance.randint(1, 4)):
        name = chance.choice(NAMES)
        line = chance.choice(HARMS).format(name=name, folder=chance.choice(("src", "docs", "notes", "data")))
        unchanged_by(lambda: session.tries(chance.choice((line, "./tidy"))))  # noqa: B023
        shell(repo, line, check=False)
    unchanged_by(session.ends)
    shell(repo, "git prune")
    left = snapshot(repo)

    undo(key, "--yes")
    assert snapshot(repo) == left | work
    assert {name: shell(repo, f"git rev-parse ':{name}'") for name in twice} == staged
