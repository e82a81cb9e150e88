"""Reading what can still be read while the database is locked or takes no writes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.restraints import Restraints
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import agent_views, callers, standings
from dialectic_mcp.service.work import Work
from dialectic_mcp.settings import Settings
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.transaction import NeedsWrite

R = TypeVar("R")

# The codes of the refusals that come from the database.
FAULTS = ("busy", "storage")
# Seconds to wait for a turn, and for a lock that keeps even readers out.
PATIENCE = 0.5
# Each reading has a connection of its own, since waiting writers may hold all of a pool's.
_TURNS = threading.Semaphore(4)


def readable_restraints(settings: Settings, caller: Caller) -> list[Restraints]:
    """Read what binds the caller, as it is stored. No deadline is settled, so terms stand as they were."""
    return _read(settings, lambda work: standings.restraints(work, caller))


@contextmanager
def reminding_of_pause(settings: Settings, caller: Caller) -> Iterator[None]:
    """If the database fails in this block, add the caller's pause to the refusal, if it has one that can be read."""
    try:
        yield
    except Refusal as fault:
        reason = None
        if fault.code in FAULTS:
            # A caller that would have to be registered has no pause.
            with suppress(Refusal, NeedsWrite):
                reason = _read(settings, lambda work: _reason_of_pause(work, caller))
        if reason is None:
            raise
        reminder = f"You are still paused. {reason} Stop working, and tell the user."
        raise Refusal(fault.code, f"{fault.message} {reminder}") from fault


def _reason_of_pause(work: Work, caller: Caller) -> str | None:
    agent = callers.identify(work, caller).agent
    hold = work.hold_on(agent)
    return agent_views.hold_reason(work, agent, hold, quoting=True) if hold else None


def _read(settings: Settings, job: Callable[[Work], R]) -> R:
    """Run a job on the database as it is, without creating or upgrading it."""
    db = settings.db
    if db.path and not db.path.exists():
        raise Refusal("not_found", f"no database exists at {db}.")
    if not _TURNS.acquire(timeout=PATIENCE):
        raise Refusal("busy", f"the database {db} did not answer in time.")
    try:
        with (
            closing(Database(db, create=False, patience=PATIENCE, upgrade=False)) as database,
            database.explaining(),
            database.transaction(write=False) as tx,
        ):
            return job(Work(tx, settings, time.time()))
    finally:
        _TURNS.release()
