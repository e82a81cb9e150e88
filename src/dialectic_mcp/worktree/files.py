"""The files whose content a discard, a clean or a removal would lose."""

import glob
import os
import posixpath
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from dialectic_mcp.rules.gate.folders import is_output
from dialectic_mcp.rules.gate.model import Question
from dialectic_mcp.rules.shell.places import fixed_part, is_glob, normal, reaches, within
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.memory import fingerprint
from dialectic_mcp.worktree.surroundings import look, real, submodules_of, top_of

# With more paths than this, git is asked about the whole tree.
_MOST_PATHSPECS = 100


class LostFile(NamedTuple):
    path: str
    # "changed", "untracked", "ignored" or "not in git".
    state: str


def discarded(question: Question, git: Git) -> Iterator[LostFile]:
    """Find the changes to tracked files that a discard would lose."""
    folder = real(question.folder)
    if look(folder) and (top := top_of(folder)):
        # The whole tree is asked about if a pathspec is one that git would refuse.
        inside = all(within(normal(posixpath.join(folder, name)), top) for name in question.names)
        yield from _uncommitted(top, folder, question.names if inside else (), question, git)


def cleaned(question: Question, git: Git) -> Iterator[LostFile]:
    """Find the files that `git clean` would delete."""
    folder = real(question.folder)
    if not (look(folder) and (top := top_of(folder))):
        return
    enters_folders = "-d" in question.options
    for lost in _uncommitted(top, folder, question.names or (".",), question, git, each_file=enters_folders):
        if look(lost.path) == "folder" and not (enters_folders or "untracked" not in question.states):
            continue
        if look(f"{lost.path}/.git") and "-ff" not in question.options:
            continue
        relative = lost.path[len(top) + 1 :]
        names = [relative, *relative.split("/")]
        if not any(fnmatchcase(name, kept.strip("/")) for kept in question.kept for name in names):
            yield lost


def removed(question: Question, git: Git) -> Iterator[LostFile]:
    """Find the work under the paths of a removal."""
    by_top: dict[str, list[str]] = {}
    for name in question.names:
        for path in _existing(name):
            git.check_time()
            holder = fixed_part(path) if "**" in path else posixpath.dirname(path)
            top = path if look(path) == "folder" and look(f"{path}/.git") else top_of(holder)
            by_top.setdefault(top, []).append(path)
    for path in by_top.pop("", []):
        start = fixed_part(path) if "**" in path else path
        files = (file for file in files_under(start, git) if reaches(path, file, tree=True))
        yield from (LostFile(file, "not in git") for file in files)
    for top, paths in by_top.items():
        yield from _removed_from(top, paths, question, git)


def in_worktrees(question: Question, git: Git) -> Iterator[LostFile]:
    """Find the work in the worktrees that would be removed. One may be named by the end of its path."""
    listed = git.attempt(question.folder, "worktree", "list", "--porcelain") or ""
    tops = [normal(line[9:]) for line in listed.splitlines() if line.startswith("worktree ")]
    for top in tops[1:]:
        named = (
            "$" in name or top.endswith(f"/{name}") or top == real(posixpath.join(question.folder, name))
            for name in question.names
        )
        if look(top) and any(named):
            for lost in _uncommitted(top, top, (), question, git):
                # A file such as `.env` is often a copy of the one in the main worktree.
                content = fingerprint(lost.path) if lost.state == "ignored" else ""
                if not content or content != fingerprint(tops[0] + lost.path[len(top) :]):
                    yield lost


def files_under(path: str, git: Git) -> Iterator[str]:
    """List a file, or the files in a folder, without build output and caches."""
    if look(path) == "file":
        yield path
        return
    for folder, folders, names in os.walk(path):
        git.check_time()
        folders[:] = sorted(name for name in folders if not is_output(name))
        yield from (normal(f"{folder}/{name}") for name in sorted(names) if not is_output(name))


def _existing(name: str) -> list[str]:
    """The paths that a name stands for, with the links above them followed. What `find` finds stays a glob."""
    if "**" in name:
        start = fixed_part(name)
        return [real(start) + name[len(start) :]] if look(start) else []
    paths = [name] if look(name) else []
    if not paths and is_glob(name):
        paths = sorted(map(normal, glob.glob(name)))  # noqa: PTH207
    return [normal(f"{real(posixpath.dirname(path))}/{posixpath.basename(path)}") for path in paths]


def _removed_from(top: str, paths: list[str], question: Question, git: Git) -> Iterator[LostFile]:
    globs = [path for path in paths if "**" in path]
    starts = {fixed_part(path) if "**" in path else path for path in paths}
    plain = set(paths)
    # Git reports an ignored folder as a whole, and only if it is asked about that folder or one above.
    pathspecs = sorted({":(literal)" + (start[len(top) + 1 :].partition("/")[0] or ".") for start in starts})

    def goes(path: str) -> bool:
        return not plain.isdisjoint(_upwards(path)) or any(reaches(each, path, tree=True) for each in globs)

    for lost in _uncommitted(top, top, pathspecs, question, git):
        git.check_time()
        if look(f"{lost.path}/.git") and goes(lost.path):
            yield from _repository(lost.path, question, git)
        elif goes(lost.path):
            yield lost
        elif look(lost.path) == "folder":
            inner = [start for start in starts if within(start, lost.path)]
            if not inner and any(within(lost.path, fixed_part(each)) for each in globs):
                inner = [lost.path]
            files = (file for start in inner for file in files_under(start, git))
            yield from (LostFile(file, lost.state) for file in files if goes(file))
    for submodule in submodules_of(top):
        if goes(submodule):
            yield from _repository(submodule, question, git)
    if top in plain:
        yield from _unpushed(top, git)


def _repository(top: str, question: Question, git: Git) -> Iterator[LostFile]:
    """Find the work in a repository that lies inside another."""
    return _removed_from(top, [top], question._replace(saved=()), git)


def _unpushed(top: str, git: Git) -> Iterator[LostFile]:
    if look(f"{top}/.git") == "folder" and git.ask(top, "rev-list", "-1", "--all", "--not", "--remotes"):
        yield LostFile(f"{top}/.git", "commits that no remote has")


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _uncommitted(
    top: str, folder: str, pathspecs: Sequence[str], question: Question, git: Git, *, each_file: bool = True
) -> Iterator[LostFile]:
    """List the files in one of the question's states, but for build output and what the line has saved."""
    options = ["-uno"]
    if question.states & {"untracked", "ignored"}:
        options = ["-uall" if each_file else "-unormal"]
    if "ignored" in question.states:
        options.append("--ignored=matching")
    saves = [
        (save.states, [real(path) for path in save.paths])
        for save in question.saved
        if top_of(real(save.folder)) == top
    ]
    if len(pathspecs) > _MOST_PATHSPECS:
        pathspecs = ()
    for letters, relative in git.status(folder, *options, "--", *pathspecs):
        path = f"{top}/{relative}".rstrip("/")
        states = _states(letters) & question.states
        for saved, paths in saves:
            if not paths or any(reaches(each, path, tree=True) for each in paths):
                states -= saved
        if states & {"staged", "unstaged"}:
            yield LostFile(path, "changed")
        elif states and not is_output(relative, ignored="ignored" in states):
            is_empty = relative.endswith("/") and not look(f"{path}/.git") and not any(files_under(path, git))
            if not is_empty:
                yield LostFile(path, min(states))


def _states(letters: str) -> set[str]:
    """Read the two letters of `git status`. A deletion holds no content, so it is nothing to lose."""
    if letters in ("??", "!!"):
        return {"untracked" if letters == "??" else "ignored"}
    return {
        state for state, letter in zip(("staged", "unstaged"), letters, strict=True) if letter not in " D"
    }
