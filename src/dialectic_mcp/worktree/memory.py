"""What it takes to tell that only the agent has changed a file: its state before, and its content since."""

import hashlib
import posixpath
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dialectic_mcp.machine.live_files import open_to_read
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import look, real, top_of

_MOST_READ = 1 << 20


def fingerprint(path: str) -> str:
    """Make a short text that changes with the file's content. It is empty if the file cannot be read.

    Of a file over 1 MiB only the start is read, and its size and time of change stand for the rest.
    """
    file = Path(path)
    try:
        status = file.lstat()
        if stat.S_ISREG(status.st_mode):
            with open_to_read(file) as opened:
                content = opened.read(min(status.st_size, _MOST_READ))
        else:
            content = b"link " + bytes(file.readlink())
    except (OSError, ValueError):
        return ""
    if status.st_size > _MOST_READ:
        content += f"{status.st_size} {status.st_mtime_ns}".encode()
    return _hashed(content)


def fingerprint_of_text(text: str) -> str:
    """Return the fingerprint of a file that has this text. It is empty for one over 1 MiB."""
    content = text.encode(errors="replace")
    return _hashed(content) if len(content) <= _MOST_READ else ""


def fingerprint_after(path: str, old: str, new: str) -> str:
    """Return a file's fingerprint once `new` has replaced `old`. It is empty unless `old` stands there once."""
    file = Path(path)
    with suppress(OSError, ValueError):
        if old and file.is_file() and file.stat().st_size <= _MOST_READ:
            with open_to_read(file) as opened:
                text = opened.read().decode()
            if text.count(old) == 1:
                return fingerprint_of_text(text.replace(old, new))
    return ""


def _hashed(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def is_in_git(path: str | Path, objects: set[str]) -> bool:
    """Say whether a file or link is one of these objects, perhaps with its line ends changed as git does on Windows."""
    if not objects:
        return False
    algorithm, file = "sha256" if len(next(iter(objects))) == 64 else "sha1", Path(path)
    try:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode):
            content = bytes(file.readlink())
        else:
            with open_to_read(file) as opened:
                if status.st_size > _MOST_READ:
                    header = hashlib.new(algorithm, b"blob %d\0" % status.st_size)
                    return hashlib.file_digest(opened, lambda: header).hexdigest() in objects
                content = opened.read()
    except OSError:
        return False
    forms = (content, content.replace(b"\r\n", b"\n"))
    return any(
        hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest() in objects for form in forms
    )


def clean_among(paths: Iterable[str]) -> set[str]:
    """Pick the files that are absent, or tracked and unchanged. If git cannot say, a file is not clean.

    Git is asked once for all the files of a repository.
    """
    clean = set()
    by_top: dict[str, dict[str, str]] = {}
    for path in paths:
        if not look(path):
            clean.add(path)
        elif top := top_of(posixpath.dirname(real(path))):
            by_top.setdefault(top, {})[real(path)[len(top) + 1 :]] = path
    git = Git()
    for top, files in by_top.items():
        named = [f":(literal){name}" for name in files]
        with suppress(Unanswered):
            # Any letter but H marks a file that git was told not to look at.
            listed = git.ask(top, "ls-files", "-v", "-z", "--", *named).split("\0")
            tracked = {entry[2:] for entry in listed if entry.startswith("H")}
            changed = {name for _, name in git.status(top, "-uno", "--", *named)} if tracked else set()
            clean.update(path for name, path in files.items() if name in tracked - changed)
    return clean
