"""Finding the projects that a folder lies in, without running git."""

import posixpath
from pathlib import Path

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.model import PROJECT_FILE, TEMPORARY
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.places import absolute, normal, same
from dialectic_mcp.worktree.surroundings import look, read, real


@immutable
class Root:
    """A working tree's top, or another folder that has a file of rules."""

    folder: str
    # What the user's controls are kept under. All worktrees of a repository have the main one's.
    name: str
    # Its file of rules, if it has one.
    file: str = ""
    is_tree: bool = False


def folders_around(folder: str, home: str) -> list[str]:
    """List a folder and those above it, nearest first, that could be a project: no home, root or /tmp."""
    found = []
    folder = normal(folder)
    while folder and (parent := posixpath.dirname(folder)) != folder:
        if not (folder in TEMPORARY or same(folder, normal(home)) or folder.endswith((":", ":/"))):
            found.append(folder)
        folder = parent
    return found


def roots_of(folder: str, home: str, started_in: str = "") -> list[Root]:
    """List the roots around a folder, nearest first.

    A file above the outermost working tree counts only in the folder that the host was `started_in`.
    A linked worktree is a project apart, even where it lies inside its main checkout.
    """
    found: list[Root] = []
    for each in folders_around(folder, home):
        git, file = look(f"{each}/.git"), _file_in(each)
        if main := git == "file" and _main_checkout(each):
            # The file may not be committed yet, or the worktree's branch may be older than it.
            return [*found, Root(each, main, file or _file_in(main), is_tree=True)]
        if git or file:
            found.append(Root(each, real(each), file, is_tree=bool(git)))
    outermost = max((at for at, each in enumerate(found) if each.is_tree), default=len(found))
    return [each for at, each in enumerate(found) if at <= outermost or same(each.folder, normal(started_in))]


def here() -> Root:
    """Find the project that one of the user's commands is about: that of the current folder."""
    folder, home = real(str(Path.cwd())), real(str(Path.home()))
    if roots := roots_of(folder, home):
        return next((each for each in roots if each.is_tree), roots[0])
    if folder not in folders_around(folder, home):
        raise Refusal("invalid_argument", f"{folder} is no project. Run this in a project's folder.")
    return Root(folder, folder)


def _file_in(folder: str) -> str:
    file = f"{folder}/{PROJECT_FILE}"
    return file if look(file) else ""


def _main_checkout(top: str) -> str:
    """Find the main checkout of a linked worktree. It is empty for a submodule, and unless git's link leads back."""
    own = absolute(read(f"{top}/.git").strip().removeprefix("gitdir: "), top)
    back = absolute(read(f"{own}/gitdir").strip(), own)
    if not (back and same(real(back), real(f"{top}/.git"))):
        return ""
    return real(posixpath.dirname(posixpath.dirname(own))).removesuffix("/.git")
