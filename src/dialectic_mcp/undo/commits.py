"""Commits and stashes as a git pack, which outlasts `git gc`, and putting them back into their repository."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from dialectic_mcp.rules.gate.loss import LostCommit
from dialectic_mcp.undo.copies import CopiedCommit
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import look


class Pack:
    """The lost commits of one repository, without the history that stays. Raises `Unanswered` if git fails."""

    def __init__(self, repository: str, lost: Sequence[LostCommit]) -> None:
        self._repository, self._git = repository, Git()
        # The branch that is checked out comes last.
        listing = ("for-each-ref", "--sort=HEAD", "--format=%(objectname) %(refname)")
        refs = self._git.ask(repository, *listing, "refs/heads", "refs/remotes")
        named = [line.partition(" ") for line in refs.splitlines()]
        self._branches = {
            commit: ref.removeprefix("refs/heads/")
            for commit, _, ref in named
            if ref.startswith("refs/heads/")
        }
        tips = [each for each in lost if not each.stash and (each.is_tip or each.id in self._branches)]
        # In the order of restoring: a repository that is made again starts on the first, and stashes pile up.
        self._tips = sorted(tips, key=lambda each: not (named and each.id == named[-1][0]))
        self._tips += [each for each in reversed(lost) if each.stash]
        # The other parents of a stash are part of it.
        ordinary = "\n".join(each.id for each in lost if not each.stash)
        parents = self._git.pipe(
            repository, "rev-list", "--no-walk", "--parents", "--stdin", given=ordinary.encode()
        )
        self._staying = {*parents.split(), *(commit for commit, _, _ in named)} - {each.id for each in lost}

    def write(self, into: BinaryIO) -> None:
        revisions = [*(each.id for each in self._tips), *(f"^{each}" for each in sorted(self._staying))]
        # With one thread, the same commits give the same bytes.
        options = ("--revs", "--stdout", "--quiet", "--threads=1")
        given = "".join(f"{each}\n" for each in revisions).encode()
        self._git.pipe(self._repository, "pack-objects", *options, given=given, into=into)

    def records(self, content: str) -> list[CopiedCommit]:
        """Describe each tip of the pack that has this digest."""
        return [
            CopiedCommit(
                self._repository,
                each.id,
                each.subject,
                content,
                stands_alone=not self._staying,
                branch=self._branches.get(each.id, ""),
                is_stash=bool(each.stash),
            )
            for each in self._tips
        ]


def is_there(commit: CopiedCommit) -> bool:
    """Say whether a branch, a tag or the list of stashes leads to it."""
    if not look(f"{commit.repository}/.git"):
        return False
    git = Git()
    if commit.is_stash:
        return commit.id in (git.attempt(commit.repository, "rev-list", "--walk-reflogs", "refs/stash") or "")
    keepers = ("refs/heads", "refs/remotes", "refs/tags")
    return bool(
        git.attempt(commit.repository, "for-each-ref", "--count=1", "--contains", commit.id, *keepers)
    )


def branch_for(commit: CopiedCommit) -> str:
    """Name the branch that is to lead to it: its own if that name is free, since no branch is moved."""
    git, own = Git(), f"refs/heads/{commit.branch}"
    is_taken = look(f"{commit.repository}/.git") and git.attempt(commit.repository, "for-each-ref", own)
    return commit.branch if commit.branch and not is_taken else f"restored-{commit.id[:7]}"


def put_back(commit: CopiedCommit, pack: Path, branch: str) -> None:
    """Add the pack to the repository, and a branch or a stash that leads to the commit. Raises `Unanswered`."""
    git, top = Git(), commit.repository
    if is_new := not look(f"{top}/.git"):
        Path(top).mkdir(parents=True, exist_ok=True)
        git.pipe(top, "init", *([f"--initial-branch={branch}"] if branch else []))
    with pack.open("rb") as source:
        git.pipe(top, "index-pack", "--stdin", given=source)
    if git.attempt(top, "rev-list", "--quiet", "--objects", commit.id, "--not", "--all") is None:
        raise Unanswered("the repository lacks the commits before it. Fetch or restore those first")
    if commit.is_stash:
        git.pipe(top, "stash", "store", "--message", commit.subject, commit.id)
    else:
        git.pipe(top, "branch", "--", branch, commit.id)
    if is_new:
        git.pipe(top, "read-tree", commit.id)
        # This writes only the files that are missing, and fails if there are others.
        git.attempt(top, "checkout-index", "--all", "--quiet")
