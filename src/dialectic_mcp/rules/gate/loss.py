"""What an action would lose: as one complete value, as a few lines to show, and the way to keep it."""

import shlex
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.shell.places import within

State = Literal["changed", "untracked", "ignored", "not in git"]

_MOST_SHOWN = 10
_MOST_COMMANDS = 3


class LostFile(NamedTuple):
    """A file or link whose content git could not give back."""

    path: str
    state: State
    # The top of its working tree. It is empty for a file that is in none.
    repository: str = ""
    # It changes with the content, and is empty if the file is absent or cannot be read.
    fingerprint: str = ""
    # The id of the blob in the index, where that is another version which would go too.
    staged: str = ""
    # The action names this one file and may pass once it is copied. Otherwise it is held over this file.
    copy_suffices: bool = False


class LostCommit(NamedTuple):
    """A commit or a stash that nothing would lead to any more."""

    repository: str
    id: str
    subject: str
    # Whether no other lost commit has it as a parent. To keep the tips is to keep them all.
    is_tip: bool = True
    # For a stash, its name, such as "stash@{0}".
    stash: str = ""


@dataclass(frozen=True)
class Loss:
    """All that an action would lose. With `unknown` set, the rest is only what was found."""

    files: tuple[LostFile, ...] = ()
    commits: tuple[LostCommit, ...] = ()
    # What no copy could make good, in words: a remote's branch, or a secret that would be committed.
    others: tuple[str, ...] = ()
    # Why the loss is not known in full.
    unknown: str = ""
    # The repositories that would go whole, with some of these files or commits in them.
    repositories: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.files or self.commits or self.others or self.unknown)

    def __add__(self, other: "Loss") -> "Loss":
        """Join two losses. A file that is in both is kept as the first has it."""
        paths, ids = {each.path for each in self.files}, {each.id for each in self.commits}
        return Loss(
            self.files + tuple(each for each in other.files if each.path not in paths),
            self.commits + tuple(each for each in other.commits if each.id not in ids),
            tuple(dict.fromkeys(self.others + other.others)),
            self.unknown or other.unknown,
            tuple(dict.fromkeys(self.repositories + other.repositories)),
        )

    def marks(self) -> frozenset[str]:
        """Hash each thing that would be lost. A later loss is no greater if its marks are among these."""
        things = [f"{each.path}\0{each.fingerprint}\0{each.staged}" for each in self.files]
        things += [f"{each.repository}\0{each.id}" for each in self.commits]
        return frozenset(map(digest, [*things, *self.others, *(["unknown"] if self.unknown else [])]))

    def lines(self, root: str) -> tuple[str, ...]:
        """Name the first few things, with paths from the project's root, and say how many more there are."""
        lines = [f"{_from(root, each.path)} ({each.state})" for each in self.files]
        lines += [
            f"{each.stash}: {each.subject}" if each.stash else f"commit {each.id[:7]} {each.subject}"
            for each in self.commits
        ]
        lines += self.others
        shown = [printable(line[:160]) for line in lines[:_MOST_SHOWN]]
        if more := len(lines) - len(shown):
            shown.append(f"and {'at least ' if self.unknown else ''}{more:,} more")
        if self.unknown:
            shown.append(f"{'the rest is ' if lines else ''}unknown, because {self.unknown}")
        return tuple(shown)

    def way_to_keep(self, root: str) -> str:
        """Say what to do first, so that the action loses none of these files and commits.

        A commit of the files is never offered, as one of them may hold a secret.
        """
        if self.repositories:
            return (
                "Move the folder out of the project instead: a repository is in it, and its stashes go too."
            )
        in_git = {each.repository for each in self.files if each.state in ("changed", "untracked")}
        commands = [f"{_git_in(each, root)} stash -u" for each in sorted(in_git)]
        commands += [
            f"{_git_in(each.repository, root)} branch kept-{each.id[:7]} {each.id[:12]}"
            for each in self.commits
            if each.is_tip
        ]
        ways = []
        if states := sorted({each.state for each in self.files} - {"changed", "untracked"}):
            ways.append(
                f"First move the files that are {' or '.join(states)} into a folder outside the project: "
                "no stash keeps them."
            )
        if commands:
            listed = " and ".join(f"`{each}`" for each in commands[:_MOST_COMMANDS])
            rest = ", and the same for the others" if commands[_MOST_COMMANDS:] else ""
            ways.append(f"To keep the work, run {listed} first{rest}.")
        return " ".join(ways)


def _from(root: str, path: str) -> str:
    return path[len(root) + 1 :] if within(path, root) and path != root else path


def _git_in(repository: str, root: str) -> str:
    return "git" if repository == root else f"git -C {printable(shlex.quote(repository))}"
