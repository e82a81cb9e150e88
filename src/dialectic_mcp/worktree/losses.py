"""Answering a rule's question, and wording the answer."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.gate.model import Question
from dialectic_mcp.rules.shell.places import absolute, within
from dialectic_mcp.worktree import files, history
from dialectic_mcp.worktree.files import LostFile
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.memory import fingerprint
from dialectic_mcp.worktree.surroundings import real, top_of

_OF_FILES = {
    "discard": files.discarded,
    "clean": files.cleaned,
    "removal": files.removed,
    "worktree": files.in_worktrees,
}
_OF_HISTORY = {"commits": history.commits, "stashes": history.stashes, "push": history.pushed}
_MOST_SHOWN = 10
_MOST_NAMED = 200
_MOST_COUNTED = 10_000


class Loss(NamedTuple):
    files: list[LostFile]
    # Commits, stashes and branches.
    others: list[str]
    # Whether it is only of files under paths that the command names.
    named: bool


def loss_of(question: Question, git: Git) -> Loss:
    """Find what would be lost. Raises `Unanswered`."""
    if question.about in _OF_HISTORY:
        return Loss([], _OF_HISTORY[question.about](question, git), False)
    lost = list(islice(_OF_FILES[question.about](question, git), _MOST_COUNTED))
    return Loss(lost, [], bool(lost) and _names_paths(question))


def described(losses: Sequence[Loss], root: str) -> tuple[str, ...]:
    """Name the first few things that would be lost, and say how many more there are."""
    root = real(root)
    lines = [
        f"{path[len(root) + 1 :] if within(path, root) and path != root else path} ({state})"
        for loss in losses
        for path, state in loss.files
    ]
    lines = list(dict.fromkeys([*lines, *(line for loss in losses for line in loss.others)]))
    shown = [printable(line[:160]) for line in lines[:_MOST_SHOWN]]
    if more := len(lines) - len(shown):
        shown.append(f"and {'at least ' if len(lines) >= _MOST_COUNTED else ''}{more:,} more")
    return tuple(shown)


def fingerprinted(losses: Sequence[Loss], git: Git) -> tuple[tuple[str, str], ...]:
    """Give each lost file with its fingerprint, if all are under named paths and there are not too many."""
    if not all(loss.named for loss in losses):
        return ()
    every = (file for loss in losses for lost in loss.files for file in _each_file(lost.path, git))
    paths = list(islice(every, _MOST_NAMED + 1))
    if len(paths) > _MOST_NAMED:
        return ()
    return tuple((path, fingerprint(path)) for path in dict.fromkeys(paths))


def _each_file(path: str, git: Git) -> list[str]:
    return list(islice(files.files_under(path, git), _MOST_NAMED + 1)) or [path]


def _names_paths(question: Question) -> bool:
    """Whether the command picks out paths. One that takes the whole tree, as `git checkout .` does, picks none."""
    if question.about == "worktree" or not question.names:
        return False
    top = top_of(question.folder)
    return not any(name.startswith(":") or absolute(name, question.folder) == top for name in question.names)
