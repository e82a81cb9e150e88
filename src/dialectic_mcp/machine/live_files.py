"""Reading a project's files in a process that has a SQLite database open.

POSIX drops all of a process's locks on a file when any descriptor of that file is closed. So merely to read the
database or its companions would let another process damage it, and a database may lie inside a project.
"""

import errno
import io
import weakref
from pathlib import Path

from dialectic_mcp.machine.location import COMPANIONS

# The real path of each engine's database.
_databases: list[Path] = []


def note_database(engine: object, database: Path) -> None:
    """Keep this process from reading a database's files for as long as its engine exists."""
    _databases.append(real := database.resolve())
    weakref.finalize(engine, _databases.remove, real)


def is_live(path: str | Path) -> bool:
    """Say whether a path leads to one of those files, under whatever name."""
    live = {_identity(f"{each}{suffix}") for each in set(_databases) for suffix in ("", *COMPANIONS)}
    return _identity(path) in live - {None}


def open_to_read(path: str | Path) -> io.BufferedReader:
    """Open a file's bytes. A file of the database is one that cannot be read."""
    if is_live(path):
        raise PermissionError(errno.EACCES, "it is Dialectic's own database", str(path))
    return Path(path).open("rb")


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
