"""Reading what is there now: which folder is a project, which of its files are work, and what one holds."""

import hashlib
import io
import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from dialectic_mcp.machine.live_files import open_to_read
from dialectic_mcp.rules.gate.folders import is_output
from dialectic_mcp.rules.gate.loss import LostFile
from dialectic_mcp.rules.gate.model import TEMPORARY, Question
from dialectic_mcp.rules.shell.places import normal, within
from dialectic_mcp.worktree import files
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import look, real, top_of


def project_to_copy(folder: str, home: str, started_in: str = "") -> str:
    """Find the working tree around a folder, or else take the one that the host was started in, or that folder.

    A home, a root and the system's temporary folder are no project. Then the answer is empty.
    """
    # A relative path would be read from this process's folder, which may be another project's.
    if not os.path.isabs(folder):  # noqa: PTH117
        return ""
    home = real(home or os.path.expanduser("~"))  # noqa: PTH111
    folder = real(folder)
    for each in (top_of(folder), real(started_in) or folder):
        is_root = each.rstrip("/").count("/") == 0
        if not (is_root or within(home, each) or each in TEMPORARY):
            return each
    return ""


def work_in(project: str) -> Iterator[LostFile]:
    """Yield the files that git could not give back, as far as they are found by git's deadline."""
    git = Git()
    try:
        for lost in files.removed(Question("removal", project, (project,)), git):
            if isinstance(lost, LostFile):
                yield lost
            elif lost == files.LostRepository(project):
                # Only its commits are still to come.
                return
    except Unanswered:
        yield from _all_but_output(project, git)


def _all_but_output(project: str, git: Git) -> Iterator[LostFile]:
    """Where git is missing or cannot read the repository, any file may be work."""
    for top, folders, names in os.walk(project):
        if git.is_late:
            return
        paths = (posixpath.join(normal(top), name) for name in (*names, *folders) if name != ".git")
        for path in paths:
            if look(path) == "file" and not is_output(posixpath.basename(path), is_file=True):
                yield LostFile(path, "not in git")
        folders[:] = [name for name in folders if name != ".git" and not is_output(name)]


def status_of(path: str) -> os.stat_result | None:
    """Look at a file or a link. Anything else has no content to keep."""
    with suppress(OSError, ValueError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            return status
    return None


def open_content(path: str, mode: int) -> BinaryIO:
    """Open a file's bytes, or a link's target."""
    if stat.S_ISLNK(mode):
        return io.BytesIO(os.fsencode(os.readlink(path)))  # noqa: PTH115
    return open_to_read(path)


def content_of(path: str) -> str | None:
    """Return the digest that a copy of a file or link would have, or None if it cannot be read."""
    if not (status := status_of(path)):
        return None
    hashed = hashlib.sha256()
    try:
        with open_content(path, status.st_mode) as source:
            while chunk := source.read(1 << 20):
                hashed.update(chunk)
    except OSError:
        return None
    return hashed.hexdigest()
