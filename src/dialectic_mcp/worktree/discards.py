"""The files that git's own commands would take from a working tree."""

import codecs
import os
import posixpath
from collections.abc import Iterator

from dialectic_mcp.rules.gate.folders import is_output
from dialectic_mcp.rules.gate.loss import LostFile
from dialectic_mcp.rules.gate.model import CHANGED, Question
from dialectic_mcp.rules.shell.places import absolute, normal, reaches, within
from dialectic_mcp.worktree.files import Lost, existing, removed_from, uncommitted, upwards
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.memory import fingerprint
from dialectic_mcp.worktree.surroundings import look, real, submodules_around, top_of

_MOST_HASHED = 200


def discarded(question: Question, git: Git) -> Iterator[Lost]:
    """Find the changes to tracked files. A file that only tools write, such as a lock file, may go by name."""
    folder, top = question.folder, top_of(question.folder)
    named = {absolute(name, folder) for name in question.names}
    for lost in uncommitted(top, folder, _pathspecs(question), question, git):
        if not (lost.path in named and is_output(posixpath.basename(lost.path), is_file=True)):
            yield lost


def collided(question: Question, git: Git) -> Iterator[Lost]:
    """Find the files that git does not track, and that are in the way of a revision's own."""
    folder, top = question.folder, top_of(question.folder)
    revision = "@{-1}" if question.options[0] == "-" else question.options[0]
    if revision.startswith("-"):
        return
    command = ("diff-index", "--cached", "-z", "--no-renames", "--diff-filter=D")
    # A branch that only the remote has is checked out from there.
    tries = (
        git.attempt(folder, *command, each, "--", *_pathspecs(question))
        for each in (revision, f"origin/{revision}")
    )
    fields = next((printed for printed in tries if printed is not None), "").split("\0")
    blobs = {
        f"{top}/{name}": about.split()[2] for about, name in zip(fields[::2], fields[1::2], strict=False)
    }
    in_the_way = {path for path in blobs if look(path)}
    in_the_way |= {
        each for path in blobs for each in upwards(path) if within(each, top) and look(each) == "file"
    }
    files = sorted(path for path in in_the_way if path in blobs and look(path) == "file")[:_MOST_HASHED]
    hashes = (git.attempt(top, "hash-object", "--no-filters", "--", *files) or "").split() if files else []
    in_the_way -= {path for path, blob in zip(files, hashes, strict=False) if blobs[path] == blob}
    yield from removed_from(top, sorted(in_the_way), question, git)


def in_submodules(question: Question, git: Git) -> Iterator[Lost]:
    """Find the work in the submodules that the question names, and in those inside them."""
    named = [absolute(name, question.folder) for name in question.names]
    for top in submodules_around(question.folder):
        if not named or any(reaches(path, top, tree=True) for path in named):
            if question.states == CHANGED:
                yield from uncommitted(top, top, (), question, git)
            else:
                yield from removed_from(top, [f"{top}/**/*"], question, git)


def cleaned(question: Question, git: Git) -> Iterator[Lost]:
    """Find the work among what `git clean` lists in a dry run."""
    folder, top = question.folder, top_of(question.folder)
    printed = git.ask(folder, "clean", "--dry-run", *question.options, "--", *_pathspecs(question))
    names = [line[13:] for line in printed.split("\n") if line.startswith("Would remove ")]
    paths = [normal(f"{folder}/{_unquoted(name)}") for name in names]
    return removed_from(top, paths, question, git)


def outside_the_cone(question: Question, git: Git) -> Iterator[Lost]:
    """Find the ignored files in the tracked folders that a sparse checkout would take away."""
    top = top_of(question.folder)
    kept = [absolute(name, question.folder) for name in question.names]
    holders = {posixpath.dirname(file) for file in git.ask(top, "ls-files", "-z").split("\0")}
    tracked = {f"{top}/{folder}" for holder in holders for folder in upwards(holder)}
    going = [each for each in tracked if not any(within(each, path) or within(path, each) for path in kept)]
    return removed_from(top, sorted(going), question, git)


def in_worktrees(question: Question, git: Git) -> Iterator[Lost]:
    """Find the work in the worktrees that would be removed. One may be named by the end of its path."""
    listed = git.ask(question.folder, "worktree", "list", "--porcelain")
    main, *others = [normal(line[9:]) for line in listed.splitlines() if line.startswith("worktree ")]
    paths = {real(path) for name in question.names for path in existing(absolute(name, question.folder))}
    for top in others:
        named = top in paths or any(
            name.startswith("$") or top.endswith(f"/{name}") for name in question.names
        )
        for lost in removed_from(top, [top], question, git) if named and look(top) else ():
            if not _is_copy(lost, top, main):
                yield lost


def _is_copy(lost: Lost, top: str, main: str) -> bool:
    """Whether an ignored file, such as `.env`, is only a copy of the one in the main worktree."""
    if not isinstance(lost, LostFile) or lost.state != "ignored":
        return False
    content = fingerprint(lost.path)
    return bool(content) and content == fingerprint(main + lost.path[len(top) :])


def _pathspecs(question: Question) -> tuple[str, ...]:
    """The question's pathspecs. The whole tree is asked about if one of them is such that git would refuse it."""
    top = top_of(question.folder)
    paths = (normal(posixpath.join(question.folder, name)) for name in question.names)
    return question.names if all(question.names) and all(within(path, top) for path in paths) else ()


def _unquoted(name: str) -> str:
    """Read a name that git has put in quotes, with the escapes of C."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(codecs.escape_decode(os.fsencode(name[1:-1]))[0])
