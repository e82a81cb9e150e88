"""The work under given paths: what a removal or an overwrite would lose."""

import glob
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dialectic_mcp.rules.gate.folders import is_cache, is_output, is_tool_cache, output_parts
from dialectic_mcp.rules.gate.loss import LostCommit, LostFile, State
from dialectic_mcp.rules.gate.model import UNCOMMITTED, Question
from dialectic_mcp.rules.shell.places import fixed_part, is_glob, normal, reaches, within
from dialectic_mcp.worktree import history
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.memory import clean_among, fingerprint, is_in_git
from dialectic_mcp.worktree.surroundings import look, real, submodules_of, top_of

# With more paths than this, git is asked about the whole tree.
MOST_PATHSPECS = 100
# Git tracks these only so that an empty folder exists.
_PLACEHOLDERS = (".gitkeep", ".keep", ".gitignore")


class LostRepository(NamedTuple):
    """A repository that goes whole, so that no stash or branch in it keeps anything."""

    top: str


Lost = LostFile | LostCommit | LostRepository


def removed(question: Question, git: Git) -> Iterator[Lost]:
    """Find the work under the paths of a removal."""
    by_top: dict[str, list[str]] = {}
    for name in question.names:
        for path in existing(name):
            git.check_time()
            # A home may be a repository, and its caches are still no work.
            if is_tool_cache(path) and not within(path, real(question.folder)):
                continue
            holder = fixed_part(path) if "**" in path else posixpath.dirname(path)
            top = path if look(path) == "folder" and look(f"{path}/.git") else top_of(holder)
            by_top.setdefault(top, []).append(path)
    for path in by_top.pop("", []):
        if not _is_disposable(path, question.folder):
            yield from _under(_start(path), [path], LostFile("", "not in git"), question, git)
    for top, paths in by_top.items():
        yield from removed_from(top, _without_output(top, paths, git), question, git)


def overwritten(question: Question, git: Git) -> Iterator[Lost]:
    """Find the work in the files that would be replaced. Writing follows a link, and an empty file has none."""
    files = [real(path) for name in question.names if "**" not in name for path in existing(name)]
    files = [path for path in files if os.path.isfile(path) and os.path.getsize(path)]  # noqa: PTH113, PTH202
    sources = (
        {fingerprint(real(path)) for path in question.kept if real(path) not in files} if files else set()
    )
    names = tuple(path for path in files if not sources or fingerprint(path) not in sources)
    # The hook asks this of every file that a call writes, so a clean file costs no further run of git.
    clean = clean_among(names) if len(names) == 1 else set()
    return removed(question._replace(names=tuple(name for name in names if name not in clean)), git)


def existing(name: str) -> list[str]:
    """The paths that a name stands for, with the links above them followed. What `find` finds stays a glob."""
    if "/**" in name and not look(name):
        start, _, rest = name.partition("/**")
        return [f"{real(each)}/**{rest}" for each in existing(start or "/")]
    paths = [name] if look(name) else []
    if not paths and is_glob(name):
        paths = sorted(map(normal, glob.glob(name)))  # noqa: PTH207
    return [normal(f"{real(posixpath.dirname(path))}/{posixpath.basename(path)}") for path in paths]


def removed_from(top: str, paths: Sequence[str], question: Question, git: Git) -> Iterator[Lost]:
    """Find the work under these paths of one working tree, and in the repositories inside them."""
    if not paths:
        return
    # Git reports an ignored folder as a whole, and only if it is asked about that folder or one above.
    firsts = {_start(path)[len(top) + 1 :].partition("/")[0] or "." for path in paths}
    pathspecs = [f":(literal){first}" for first in sorted(firsts)]
    goes = _Paths(paths)
    for entry in uncommitted(top, top, pathspecs, question, git):
        git.check_time()
        if look(entry.path) != "folder":
            if entry.path in goes:
                yield entry
        elif entry.path in goes or any("**" in path and within(entry.path, _start(path)) for path in paths):
            yield from _under(entry.path, paths, entry, question, git)
        else:
            for start in {_start(path) for path in paths if within(_start(path), entry.path)}:
                yield from _under(start, paths, entry, question, git)
    for submodule in submodules_of(top):
        if submodule in goes:
            yield from removed_from(submodule, [submodule], question._replace(saved=()), git)
    if look(f"{top}/.git") == "folder" and any(
        path in goes for path in (f"{top}/.git/objects", f"{top}/.git/refs")
    ):
        yield LostRepository(top)
        yield from history.unpushed(top, git)
    elif top in goes:
        yield from history.detached(top, git)


def uncommitted(
    top: str, folder: str, pathspecs: Sequence[str], question: Question, git: Git
) -> list[LostFile]:
    """List what is in one of the question's states, but for build output and what the line has saved.

    An ignored folder, or a repository inside this one, is one entry.
    """
    options = ["-uall" if question.states & {"untracked", "ignored"} else "-uno"]
    if "ignored" in question.states:
        options.append("--ignored=matching")
    saves = [
        (save.states, _Paths([real(path) for path in save.paths]) if save.paths else _Paths([top]))
        for save in question.saved
        if top_of(real(save.folder)) == top
    ]
    entries = []
    # The folders above each entry that are named like output, and the files that have a second version staged.
    above: dict[str, list[str]] = {}
    twice = set()
    for letters, listed in git.status(folder, *options, "--", *_bounded(pathspecs)):
        relative = listed.rstrip("/")
        path = f"{top}/{relative}"
        states = states_of(letters) & question.states
        states = states.difference(*(saved for saved, paths in saves if path in paths))
        if states & {"staged", "unstaged"}:
            entries.append(LostFile(path, "changed", top, is_staged=letters[1] == " "))
            if "staged" in states and letters[1] != " ":
                twice.add(relative)
        elif states:
            state: State = "ignored" if "ignored" in states else "untracked"
            is_repository = listed.endswith("/") and look(f"{path}/.git")
            parts = output_parts(relative, ignored=state == "ignored", is_file=not listed.endswith("/"))
            if relative not in parts or is_repository:
                entries.append(LostFile(path, state, top))
                above[path] = [part for part in parts if part != relative]
    if "unstaged" in question.states:
        hidden = _hidden_changes(top, folder, pathspecs, question, git)
        twice |= {entry.path[len(top) + 1 :] for entry in entries if entry.path in hidden}
        entries = [entry for entry in entries if entry.path not in hidden]
        entries += [LostFile(path, "hidden from git", top) for path in sorted(hidden)]
    tracked = _tracked_among(top, {part for parts in above.values() for part in parts}, git)
    blobs = _staged_blobs(top, twice, git)
    return [
        entry._replace(staged=blobs.get(entry.path, ""))
        for entry in entries
        if tracked.issuperset(above.get(entry.path, ()))
    ]


def _hidden_changes(
    top: str, folder: str, pathspecs: Sequence[str], question: Question, git: Git
) -> set[str]:
    """Find the changed files that are marked `assume-unchanged` or `skip-worktree`, which no status shows."""
    listed = git.ask(folder, "ls-files", "-vz", "--full-name", "--", *(_bounded(pathspecs) or [":/"]))
    # Git's own discards leave alone a file that is marked `skip-worktree`.
    marks = "h" if question.about == "discard" else "hsS"
    names = re.findall(rf"\0[{marks}] ([^\0]+)", f"\0{listed}")
    blobs = _staged_blobs(top, {name for name in names if look(f"{top}/{name}") == "file"}, git)
    changed = set()
    for path, blob in blobs.items():
        git.check_time()
        if not is_in_git(path, {blob}):
            changed.add(path)
    return changed


def states_of(letters: str) -> set[str]:
    """Read the two letters of `git status`. A deletion holds no content, so it is nothing to lose."""
    if letters in ("??", "!!"):
        return {"untracked" if letters == "??" else "ignored"}
    return {
        state for state, letter in zip(("staged", "unstaged"), letters, strict=True) if letter not in " D"
    }


def upwards(path: str) -> Iterator[str]:
    """Yield a path, and then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


class _Paths:
    """Paths and globs, each with all that lies under it."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._all = set(paths)
        self._globs = [path for path in self._all if is_glob(path) and not look(path)]

    def __contains__(self, path: str) -> bool:
        return not self._all.isdisjoint(upwards(path)) or any(
            reaches(each, path, tree=True) and "/.git/" not in path for each in self._globs
        )


def _start(path: str) -> str:
    return path.partition("/**")[0] or "/"


def _bounded(pathspecs: Sequence[str]) -> Sequence[str]:
    return () if len(pathspecs) > MOST_PATHSPECS else pathspecs


def _is_disposable(path: str, root: str) -> bool:
    """Whether a path that is in no repository is output or a cache, which only its name can tell."""
    if within(path, real(root)):
        return is_output(path[len(real(root)) + 1 :], is_file=look(path) == "file")
    return is_cache(path)


def _without_output(top: str, paths: list[str], git: Git) -> list[str]:
    """Drop the paths that a name excuses: a file that only tools write, and a folder in which git tracks nothing."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        relative = path[len(top) + 1 :]
        is_file = look(path) == "file" or "**" in relative
        parts = output_parts(relative, is_file=is_file)
        if not (is_file and relative in parts):
            folders[path] = [part for part in parts if "**" not in part]
    tracked = _tracked_among(top, {part for parts in folders.values() for part in parts}, git)
    return [path for path, parts in folders.items() if tracked.issuperset(parts)]


def _tracked_among(top: str, folders: set[str], git: Git) -> set[str]:
    """Pick the folders in which git tracks something."""
    if not folders:
        return set()
    pathspecs = _bounded([f":(literal){folder}" for folder in sorted(folders)])
    files = git.ask(top, "ls-files", "-z", "--", *pathspecs).split("\0")
    holders = {posixpath.dirname(file) for file in files if not file.endswith(_PLACEHOLDERS)}
    return folders & {*files, *(folder for holder in holders for folder in upwards(holder))}


def _staged_blobs(top: str, files: set[str], git: Git) -> dict[str, str]:
    if not files:
        return {}
    pathspecs = _bounded([f":(literal){file}" for file in sorted(files)])
    entries = (
        entry.partition("\t") for entry in git.ask(top, "ls-files", "-sz", "--", *pathspecs).split("\0")
    )
    return {f"{top}/{name}": about.split()[1] for about, _, name in entries if name in files}


def _under(start: str, paths: Sequence[str], like: LostFile, question: Question, git: Git) -> Iterator[Lost]:
    """Walk a place that git does not list file by file, for what the paths reach. Output is passed over."""
    goes = _Paths(paths)
    if look(start) == "file" and start in goes:
        yield like._replace(path=start)
    for top, folders, names in os.walk(start) if look(start) == "folder" else ():
        git.check_time()
        folder = normal(top)
        if ".git" in (*folders, *names):
            folders.clear()
            inside = (
                [folder]
                if folder in goes
                else [f"{folder}/**{p.partition('/**')[2]}" for p in paths if "**" in p]
            )
            yield from removed_from(folder, inside, question._replace(states=UNCOMMITTED), git)
            continue
        links = [name for name in folders if look(f"{folder}/{name}") == "file"]
        folders[:] = sorted(name for name in folders if not is_output(name) or look(f"{folder}/{name}/.git"))
        files = (f"{folder}/{name}" for name in sorted(names + links) if not is_output(name, is_file=True))
        yield from (like._replace(path=file) for file in files if file in goes)
