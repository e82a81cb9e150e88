"""Running a job on what is stored while nothing can be written: a full disk, a held lock, a read-only database."""

import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, TypeVar

from sqlalchemy import Executable, false, select

from dialectic_mcp.errors import Refusal
from dialectic_mcp.location import Location
from dialectic_mcp.store import older_schema
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.kinds import Recorded
from dialectic_mcp.store.line import Line
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.transaction import Rows, Transaction

R = TypeVar("R")

# Seconds to wait for a turn, and for a lock that keeps even readers out.
PATIENCE = 0.5
# Each rehearsal has a connection of its own, since waiting writers may hold all of a pool's.
_TURNS = threading.Semaphore(4)
_NOTHING = select(false()).where(false())


class _Rehearsal(Transaction):
    """Lets a job change its things in memory, and locks and stores nothing. Its queries see only what is stored."""

    def lock(self, thing: Recorded) -> None:
        pass

    def flush(self) -> None:
        pass

    def change(self, statement: Executable, parameters: Mapping[str, Any] | None = None) -> Rows:
        return self.query(_NOTHING)

    def send(self, statement: Prepared, parameters: Mapping[str, Any]) -> None:
        pass


def rehearse(location: Location, job: Callable[[Transaction], R]) -> R:
    """Return what `job` would, and keep none of its changes. An older schema is read as it is.

    The job may log and lock, but must ask no query for a lock.
    """
    if location.path and not location.path.exists():
        raise Refusal("not_found", f"no database exists at {location}.")
    if not _TURNS.acquire(timeout=PATIENCE):
        raise Refusal("busy", f"the database {location} did not answer in time.")
    try:
        with (
            closing(Database(location, create=False, patience=PATIENCE, upgrade=False)) as database,
            database.explaining(),
            database.engine.connect() as connection,
        ):
            older_schema.read_as_latest(connection)
            return job(_Rehearsal(Line(connection), write=True, postgres=location.path is None))
    finally:
        _TURNS.release()
