"""Turning the errors of either database into refusals that name their cause."""

import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError, OperationalError

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store.encoding import MOVE_TO_UTF8

_FULL = "is on a full disk. Free some space and try again"
_READ_ONLY = (
    "is read-only. Give this user leave to write to it, to its folder and to any -wal and -shm files there"
)
_CORRUPT = "is corrupt or is not a database. Restore a backup, or choose another with --db"
_BUSY = "is locked by another process. Try again"
_CAUSES = {
    "SQLITE_BUSY": _BUSY,
    "SQLITE_LOCKED": _BUSY,
    "SQLITE_FULL": _FULL,
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_CORRUPT": _CORRUPT,
    "SQLITE_NOTADB": _CORRUPT,
    "SQLITE_CANTOPEN": "cannot be opened. Check that it is a file, and that it and its folder are not read-only",
    "SQLITE_IOERR": "met a disk I/O error. Check that the disk is not full or failing, and try again",
    "22P05": f"has an encoding that lacks a character of this text, so nothing was recorded. {MOVE_TO_UTF8}",
    "55P03": _BUSY,
    "53100": _FULL,
    "XX001": _CORRUPT,
    "XX002": _CORRUPT,
    "25006": "is read-only. Point --db at the primary",
}
# The transaction lost a race: a duplicate key, a row that was just pruned, a serialization failure, a deadlock,
# or so long a silence that the server ended it.
_RACES = (
    "SQLITE_CONSTRAINT_UNIQUE",
    "SQLITE_CONSTRAINT_PRIMARYKEY",
    "23505",
    "23503",
    "40001",
    "40P01",
    "25P03",
)
# PostgreSQL gave up waiting for a lock.
LOCK_TIMEOUT = "55P03"


def error_code(error: BaseException) -> str:
    """Return SQLite's error name or PostgreSQL's SQLSTATE; empty if the error has neither."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""


def lost_race(error: DBAPIError) -> bool:
    """Whether another transaction caused the error, so that a retry may succeed."""
    return error_code(error) in _RACES


def refusal(location: Location, error: BaseException) -> Refusal:
    """Build the refusal that names a database error's cause and its remedy."""
    if isinstance(error, sqlite3.Error):
        # Through its frames the error would keep the failed cursor alive, and with it the locks of a connection
        # that has been closed. On a full disk those keep every other reader out.
        traceback.clear_frames(error.__traceback__)
    code = "_".join(error_code(error).split("_")[:2])
    original = error.orig if isinstance(error, DBAPIError) else error
    first_line = str(original).partition("\n")[0]
    if location.path is None and _is_away(error):
        cause = f"cannot be reached ({first_line}). Check that its server is running, and try again"
    else:
        cause = _CAUSES.get(code) or f"failed: {first_line}. Check it and try again"
    return Refusal("busy" if cause is _BUSY else "storage", f"the database {location} {cause}.")


@contextmanager
def explained(location: Location) -> Iterator[None]:
    """Turn database errors into refusals, for work on a database that is not open as a `Database`."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        raise refusal(location, error) from error


def _is_away(error: BaseException) -> bool:
    """The connection broke, or none was made. A server that answers with FATAL has said why itself."""
    if isinstance(error, DBAPIError) and error.connection_invalidated:
        return True
    return isinstance(error, OperationalError) and not error_code(error) and "FATAL" not in str(error.orig)
