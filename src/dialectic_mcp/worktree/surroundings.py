"""The project, home and submodules around a folder, found by reading a few files and never by running git."""

import io
import os
import posixpath
import re
import stat
from pathlib import Path

from dialectic_mcp.machine.live_files import open_to_read
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.gate.model import TEMPORARY, OwnFiles, Place
from dialectic_mcp.rules.shell.places import normal, within
from dialectic_mcp.worktree.aliases import Aliases

_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?=/|$)|[A-Z]:/Users/[^/]+")


def place_of(folder: str, own: OwnFiles, project: str = "", home: str = "") -> Place:
    """Describe a folder of this machine."""
    folder = normal(folder)
    named = [normal(os.environ.get(name, "")) for name in ("TMPDIR", "TEMP", "TMP")]
    home = normal(home or os.path.expanduser("~"))  # noqa: PTH111
    temporary = (*TEMPORARY, *(each for each in named if each not in ("", "/", home)))
    start = normal(project) or folder
    root = top_of(start) or start
    return Place(
        folder,
        "" if root in temporary else root,
        home,
        temporary,
        _spelled(own),
        look,
        read,
        submodules_around,
        Aliases(root, home).usual_name,
    )


def guessed_place(folder: str, own: OwnFiles, project: str = "") -> Place:
    """Describe a folder of some other machine or time from its name alone."""
    folder = normal(folder)
    root = normal(project) or folder
    home = _HOME.match(root)
    return Place(
        folder, "" if root in TEMPORARY else root, home[0] if home else "/home/user", own=_spelled(own)
    )


def look(path: str) -> str:
    """Say whether a path is a "folder", a "file" (a link is one) or, with an empty answer, not there."""
    try:
        return "folder" if stat.S_ISDIR(os.lstat(path).st_mode) else "file"
    except (OSError, ValueError):
        return ""


def real(path: str) -> str:
    """The path with its links followed."""
    try:
        return normal(os.path.realpath(path)) if path else ""
    except (OSError, ValueError):
        return path


def top_of(folder: str) -> str:
    """The top of the working tree that a folder lies in; empty if there is none."""
    while folder:
        if look(f"{folder}/.git"):
            return folder
        parent = posixpath.dirname(folder)
        folder = "" if parent == folder else parent
    return ""


def is_linked(top: str) -> bool:
    """Whether a working tree was made by `git worktree add`, and so is not its repository's first."""
    pointer = Path(top, ".git")
    try:
        return pointer.is_file() and b"/worktrees/" in pointer.read_bytes()
    except OSError:
        return False


def submodules_of(top: str) -> list[str]:
    """The folders of the submodules that are checked out in a working tree."""
    listed = re.findall(r"(?m)^\s*+path\s*+=\s*+(.+)$", read(f"{top}/.gitmodules"))
    folders = [normal(f"{top}/{path.strip()}") for path in listed]
    return [
        each
        for each in folders
        if each != top and within(each, top) and real(each) == each and look(f"{each}/.git")
    ]


def submodules_around(folder: str) -> list[str]:
    """List the submodules of the working tree that a folder lies in, at any depth."""
    top = top_of(real(folder))
    return [
        each for outer in (submodules_of(top) if top else []) for each in (outer, *submodules_around(outer))
    ]


def read(path: str, most: int = LONGEST) -> str:
    """Read the start of a file's text. It is empty for anything else, and for a file that cannot be read."""
    file = Path(path)
    try:
        if not file.is_file():
            return ""
        with io.TextIOWrapper(open_to_read(file), encoding="utf-8-sig", errors="replace") as opened:
            return opened.read(most)
    except (OSError, ValueError):
        return ""


def _spelled(own: OwnFiles) -> OwnFiles:
    return own.spelled(normal)
