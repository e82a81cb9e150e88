"""Paths as text: absolute, normalised, with forward slashes, and perhaps with wildcards."""

import posixpath
from fnmatch import fnmatchcase

from dialectic_mcp.rules.regexes import regex

_DRIVE = regex(r"[A-Za-z]:(?:[/\\]|$)")
_DRIVE_AS_FOLDER = regex(r"/([A-Za-z])(?=/|$)")
_UNKNOWN_PART = regex(r"\$(?:\{[^{}$]*+\}|\w++|[?@*!$])")
_WILDCARD = regex(r"[*?\[]")
# Windows ignores these: a prefix for long paths, dots and spaces that end a name, and the main stream's name.
_LONG_PREFIX = regex(r"^[/\\]{2}[?.][/\\](?=[A-Za-z]:)")
_IGNORED_END = regex(r"(?<=[^/. ])[. ]++(?=/|$)|::(?:\$data|\*)$")
_LONGEST_PATH = 1024


def absolute(word: str, folder: str) -> str:
    """Resolve a word against a folder. The result is empty where it is only known at run time.

    A later part that is unknown, as in `logs/$name`, becomes a wildcard.
    """
    if not word or len(word) > _LONGEST_PATH or _UNKNOWN_PART.match(word):
        return ""
    word = _UNKNOWN_PART.sub("*", _LONG_PREFIX.sub("", word))
    if _DRIVE.match(folder) and word.startswith("\\"):
        word = word.replace("\\", "/") if word.startswith("\\\\") else folder[:2] + word
    if _DRIVE.match(folder) and (letter := _DRIVE_AS_FOLDER.match(word)):
        word = f"{letter[1]}:{word[2:]}"
    if not (word.startswith("/") or _DRIVE.match(word)):
        if not folder or len(folder) > _LONGEST_PATH:
            return ""
        word = f"{folder}/{word}"
    return normal(word)


def normal(path: str) -> str:
    """Spell an absolute path in the one way that is compared. A Windows path becomes `C:/Users/x`."""
    # Most paths are spelled so already, and an event has dozens.
    if path.startswith("/") and not (path.endswith("/") or "//" in path or "/." in path or "\\" in path):
        return path
    path = _LONG_PREFIX.sub("", path)
    if path.startswith("\\\\"):
        path = path.replace("\\", "/")
    if _DRIVE.match(path):
        return path[0].upper() + ":" + normal("/" + path[2:].replace("\\", "/"))
    return posixpath.normpath("/" + path.lstrip("/")) if path else ""


def folded(path: str) -> str:
    """Spell a normal path for comparing only. On a Windows drive, case makes no difference."""
    return _IGNORED_END.sub("", path.lower()) if path[1:2] == ":" else path


def same(one: str, other: str) -> bool:
    """Whether two normal paths name one file."""
    return folded(one) == folded(other)


def within(path: str, folder: str) -> bool:
    """Whether the path is the folder, or lies in it."""
    path, folder = folded(path), folded(folder)
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def is_glob(path: str) -> bool:
    """Whether the path has a wildcard."""
    return bool(_WILDCARD.search(path))


def fixed_part(path: str) -> str:
    """The path up to the folder in which its first wildcard stands."""
    wildcard = _WILDCARD.search(path)
    return normal(path[: wildcard.start()].rpartition("/")[0] + "/") if wildcard else path


def reaches(glob: str, path: str, *, tree: bool) -> bool:
    """Whether the glob names the path or, with `tree`, a folder that holds it."""
    glob, path = folded(glob), folded(path)
    if glob == path or (tree and within(path, glob)):
        return True
    if not is_glob(glob):
        return False
    wanted, parts = glob.split("/"), path.split("/")
    for at, (pattern, part) in enumerate(zip(wanted, parts, strict=False)):
        if pattern == "**":
            return any(fnmatchcase(name, wanted[-1]) for name in (parts[at:] if tree else parts[-1:]))
        # As in a shell, a wildcard does not match a leading dot.
        hidden = part.startswith(".") and not pattern.startswith(".")
        if pattern != part and (hidden or not fnmatchcase(part, pattern)):
            return False
    return len(wanted) == len(parts) or (tree and len(wanted) < len(parts))
