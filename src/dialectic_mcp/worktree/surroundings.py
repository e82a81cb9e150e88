"""The project, home and branches around a folder, found by reading a few files and never by running git."""

import os
import posixpath
import re
import stat
from pathlib import Path

from dialectic_mcp.rules.gate.model import TEMPORARY, OwnFiles, Place
from dialectic_mcp.rules.shell.places import normal, within

_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?=/|$)|[A-Z]:/Users/[^/]+")


def place_of(folder: str, own: OwnFiles, project: str = "", home: str = "") -> Place:
    """Describe a folder of this machine, but for its branches."""
    folder = normal(folder)
    named = [normal(os.environ.get(name, "")) for name in ("TMPDIR", "TEMP", "TMP")]
    home = normal(home or os.path.expanduser("~"))  # noqa: PTH111
    temporary = (*TEMPORARY, *(each for each in named if each not in ("", "/", home)))
    start = normal(project) or folder
    root = top_of(start) or start
    return Place(folder, "" if root in temporary else root, home, temporary, own=_spelled(own), look=look)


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


def branches_of(folder: str) -> tuple[str, str]:
    """The remote's default branch and the current one. Each is empty where the files do not say."""
    top = top_of(folder)
    if not top:
        return "", ""
    own = Path(top, _text(Path(top, ".git")).removeprefix("gitdir: ") or ".git")
    common = own / _text(own / "commondir")
    default = _text(common / "refs/remotes/origin/HEAD").partition("ref: refs/remotes/origin/")[2]
    current = _text(own / "HEAD").partition("ref: refs/heads/")[2]
    # A repository that keeps its refs in a table has only this placeholder in the file.
    return default, "" if current == ".invalid" else current


def submodules_of(top: str) -> list[str]:
    """The folders of the submodules that are checked out in a working tree."""
    listed = re.findall(r"(?m)^\s*+path\s*+=\s*+(.+)$", _text(Path(top, ".gitmodules")))
    folders = [normal(f"{top}/{path.strip()}") for path in listed]
    return [each for each in folders if each != top and within(each, top) and look(f"{each}/.git")]


def _text(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open(encoding="utf-8", errors="replace") as opened:
            return opened.read(100_000).strip()
    except (OSError, ValueError):
        return ""


def _spelled(own: OwnFiles) -> OwnFiles:
    return OwnFiles(normal(own.config), normal(own.database), tuple(map(normal, own.hook_files)))
