"""What an action would lose: as one complete value, as a few lines to show, and the way to keep it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.places import within

State = Literal["changed", "untracked", "ignored", "hidden from git", "not in git"]

NOTHING_SEEN = "Not known. The gate can list only files and commits, and sees none at stake."
MOST_LISTED = 1000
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
    # Why it could not be copied, if that was tried.
    not_copied: str = ""
    # The index has it just as it is on the disk.
    is_staged: bool = False


class LostCommit(NamedTuple):
    """A commit or a stash that nothing would lead to any more."""

    repository: str
    id: str
    subject: str
    # Whether no other lost commit has it as a parent. To keep the tips is to keep them all.
    is_tip: bool = True
    # For a stash, its name, such as "stash@{0}".
    stash: str = ""
    not_copied: str = ""


class LossList(NamedTuple):
    """A loss as an approver is shown it: a mark and a line for each thing.

    A mark is a hash that changes with the thing's content. A later loss is no greater if it has no new mark.
    """

    marks: tuple[str, ...]
    lines: tuple[str, ...]


@immutable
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

    def lines(self, root: str, most: int | None = _MOST_SHOWN) -> tuple[str, ...]:
        """Name the first few things, with paths from the project's root, and say how many more there are."""
        lines = [line for _, line in self._things(root)]
        shown = lines[:most]
        if more := len(lines) - len(shown):
            shown.append(f"and {'at least ' if self.unknown else ''}{more:,} more")
        return (*shown, *self._unknown_lines())

    def listed(self, root: str) -> LossList:
        """List the things with their marks. Those beyond the first `MOST_LISTED` share one."""
        things = self._things(root)
        if rest := things[MOST_LISTED:]:
            together = "\0".join(sorted(thing for thing, _ in rest))
            things[MOST_LISTED:] = [(together, f"and {len(rest):,} more, which `dialectic gate --all` lists")]
        things += [("unknown", line) for line in self._unknown_lines()]
        return LossList(tuple(digest(thing) for thing, _ in things), tuple(line for _, line in things))

    def _things(self, root: str) -> list[tuple[str, str]]:
        """Pair a text that changes with each thing, and the line that names it."""
        things = [
            (f"{each.path}\0{each.fingerprint}\0{each.staged}", _file_line(each, root)) for each in self.files
        ]
        things += [(f"{each.repository}\0{each.id}", _commit_line(each)) for each in self.commits]
        things += [(each, each) for each in self.others]
        return [(thing, printable(line[:160])) for thing, line in things]

    def _unknown_lines(self) -> list[str]:
        # The reason for a hold already says what goes where that is no file or commit.
        if self.unknown in ("", OUT_OF_SIGHT.unknown):
            return []
        rest = "the rest is " if self.files or self.commits or self.others else ""
        return [f"{rest}unknown, because {self.unknown}"]

    def marked(self, uncopied: Mapping[str, str]) -> "Loss":
        """Note why not on each file and commit that could not be copied. Those come first, so they are shown."""
        if not uncopied:
            return self
        files = (each._replace(not_copied=uncopied.get(each.path, "")) for each in self.files)
        commits = (each._replace(not_copied=uncopied.get(each.id, "")) for each in self.commits)
        return replace(
            self,
            files=tuple(sorted(files, key=lambda each: not each.not_copied)),
            commits=tuple(sorted(commits, key=lambda each: not each.not_copied)),
        )

    def without_copied(self) -> "Loss":
        """Leave out the files that a copy excuses."""
        return replace(
            self, files=tuple(each for each in self.files if each.not_copied or not each.copy_suffices)
        )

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


OUT_OF_SIGHT = Loss(unknown="it lies beyond the files and commits that can be listed")


def shortened(lines: Sequence[str], whole: str) -> list[str]:
    """Keep the first few lines of a loss, and name what gives the `whole` list."""
    if len(lines) <= _MOST_SHOWN + 1:
        return list(lines)
    at_least = "at least " if len(lines) > MOST_LISTED else ""
    return [*lines[:_MOST_SHOWN], f"and {at_least}{len(lines) - _MOST_SHOWN:,} more: see {whole}"]


def _file_line(file: LostFile, root: str) -> str:
    return f"{path_from(root, file.path)} ({', '.join(filter(None, (file.state, file.not_copied)))})"


def _commit_line(commit: LostCommit) -> str:
    remark = f" ({commit.not_copied})" if commit.not_copied else ""
    if commit.stash:
        return f"{commit.stash}{remark}: {commit.subject}"
    return f"commit {commit.id[:7]}{remark} {commit.subject}"


def path_from(root: str, path: str) -> str:
    """Write a path from a root, if it lies under it."""
    return path[len(root) + 1 :] if within(path, root) and path != root else path


def _git_in(repository: str, root: str) -> str:
    return "git" if repository == root else f"git -C {printable(shlex.quote(repository))}"
