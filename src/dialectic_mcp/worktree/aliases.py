"""Other names for the same file: through a linked folder, or in another case on a disk that ignores case.

The rules compare paths as text. On macOS `/tmp` is a link to `/private/tmp`, and `.GIT` is `.git`.
"""

import os
import posixpath
from contextlib import suppress
from functools import cached_property

from dialectic_mcp.rules.shell.places import within

# The rules know these by their short names.
_LINKED_ON_MACOS = ("/etc", "/tmp", "/var")


class Aliases:
    """Respells paths to agree with the spelling of a project's root, of the home, and of the folders above them."""

    def __init__(self, root: str, home: str) -> None:
        self._known = (root, home, *_LINKED_ON_MACOS)
        self._in_true_case = {"/": "/"}

    def usual_name(self, path: str) -> str:
        """Return the name by which the rules know an absolute path. A link at its very end is not followed."""
        # A path on a Windows drive is compared without its case anyway.
        if not path.startswith("/") or "\0" in path:
            return path
        path = self._true_case(path)
        parent, name = posixpath.split(path)
        real = posixpath.join(os.path.realpath(parent), name)
        for real_folder, folder in self._folders:
            if within(path, folder):
                return path
            if within(real, real_folder):
                return folder + real[len(real_folder) :]
        return path

    @cached_property
    def _folders(self) -> list[tuple[str, str]]:
        """Each folder's real path, and its name. The root comes first, then the deepest."""
        folders = []
        for folder in self._known:
            while folder.startswith("/") and folder != "/" and "\0" not in folder:
                folders.append((os.path.realpath(self._true_case(folder)), folder))
                folder = posixpath.dirname(folder)
        return sorted(folders, key=lambda each: (each[1] != self._known[0], -len(each[0])))

    def _true_case(self, path: str) -> str:
        spelled = "/"
        for name in path.strip("/").split("/"):
            given = posixpath.join(spelled, name)
            if given not in self._in_true_case:
                self._in_true_case[given] = posixpath.join(spelled, _as_listed(spelled, name))
            spelled = self._in_true_case[given]
        return spelled


def _as_listed(folder: str, name: str) -> str:
    """Return the name under which a folder lists a file. Only a disk that ignores case is asked for its list."""
    if name != name.swapcase() and all(
        os.path.lexists(f"{folder}/{each}") for each in (name.swapcase(), name)
    ):
        with suppress(OSError):
            listed = os.listdir(folder)  # noqa: PTH208
            if name not in listed:
                return next((each for each in listed if each.casefold() == name.casefold()), name)
    return name
