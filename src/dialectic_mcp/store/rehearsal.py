"""Running a job on what is stored while nothing can be written: a full disk, a held lock, a read-only database."""

import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import Executable, false, select

from dialectic_mcp.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store import engines, older_schema, read_only
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.kinds import Recorded
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.transaction import Rows, Transaction

R = TypeVar("R")

# Seconds to wait for a turn, for a lock that keeps even readers out, and for a fault to pass.
PATIENCE = 0.5
# Each rehearsal has a connection of its own, since waiting writers may hold all of a pool's.
_TURNS = threading.Semaphore(4)
_NOTHING = select(false()).where(false())


@dataclass
class _Crowd:
    """The rehearsals on one database that run or wait. They pass connections on: one costs more than a job."""

    size: int = 0
    spare: list[Database] = field(default_factory=list)


_crowds: dict[str, _Crowd] = {}
_counting = threading.Lock()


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

    The job may log and lock, but must ask no query for a lock. It may be run more than once.
    """
    if location.path and not location.path.exists():
        raise Refusal("not_found", f"no database exists at {location}.")
    with _turn(location) as spare:
        give_up = time.monotonic() + PATIENCE
        while True:
            try:
                return _once(location, spare, job)
            except Refusal as refusal:
                if time.monotonic() > give_up or not read_only.may_pass(refusal.__cause__):
                    raise
            time.sleep(random.uniform(0, 0.01))


@contextmanager
def _turn(location: Location) -> Iterator[list[Database]]:
    """Wait for a turn, and yield the open databases that others have left. The last of a crowd closes them."""
    with _counting:
        crowd = _crowds.setdefault(location.target, _Crowd())
        crowd.size += 1
    try:
        if not _TURNS.acquire(timeout=PATIENCE):
            raise Refusal("busy", f"the database {location} did not answer in time.")
        try:
            yield crowd.spare
        finally:
            _TURNS.release()
    finally:
        with _counting:
            crowd.size -= 1
            if not crowd.size:
                for database in _crowds.pop(location.target).spare:
                    database.close()


def _once(location: Location, spare: list[Database], job: Callable[[Transaction], R]) -> R:
    try:
        database = spare.pop()
    except IndexError:
        database = Database(location, create=False, patience=PATIENCE, upgrade=False)
    try:
        with database.explaining(), database.engine.connect() as connection:
            engines.begin(connection, write=False)
            older_schema.read_as_latest(connection)
            return job(_Rehearsal(connection, write=True, postgres=location.path is None))
    finally:
        spare.append(database)
