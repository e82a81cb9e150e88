"""What it takes to tell that only the agent has changed a file: its state before, and its content since."""

import hashlib
import posixpath
import stat
from pathlib import Path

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
            with file.open("rb") as opened:
                content = opened.read(_MOST_READ)
        else:
            content = b"link " + bytes(file.readlink())
    except (OSError, ValueError):
        return ""
    if status.st_size > _MOST_READ:
        content += f"{status.st_size} {status.st_mtime_ns}".encode()
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def is_clean(path: str) -> bool:
    """Whether the file is absent, or tracked and unchanged. If git cannot say, it is not."""
    if not look(path):
        return True
    folder, name = posixpath.split(real(path))
    if not top_of(folder):
        return False
    git, named = Git(), f":(literal){name}"
    try:
        # Any letter but H marks a file that git was told not to look at.
        tracked = git.ask(folder, "ls-files", "-v", "--", named).startswith("H")
        return tracked and not git.status(folder, "-uno", "--", named)
    except Unanswered:
        return False
