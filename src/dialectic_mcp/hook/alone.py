"""Answering an event in the hook's own process, when no server takes it."""

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.lock_marks import LockMark
from dialectic_mcp.hook.options import Options
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.settings import Settings

# Seconds to wait for a lock, and for the database in all.
PATIENCE = 2.0
DATABASE_SECONDS = 10.0
# The share of that time after which a call is decided by reading.
_BEFORE_READING = 0.75


def answer_here(options: Options, attempt: str, raw: bytes) -> bytes:
    """Answer the event whatever goes wrong, since this is the last resort."""
    try:
        return answering.answer(options, attempt, raw, _deliver)
    except Exception as error:
        return answering.after_error(options, raw, f"it met an internal error ({type(error).__name__}).")


def open_service(settings: "Settings", patience: float | None = None) -> "Service":
    """Open the database with a hook's short patience, or a shorter one."""
    from dialectic_mcp.service.core import Service

    return Service(settings, patience=patience or PATIENCE)


def _deliver(settings: "Settings", caller: Caller, seen: Observation) -> Answer:
    """Ask the service. Once a step has waited for a lock in vain, only an approval waits that long again."""
    from dialectic_mcp.service.agents import stalls

    mark = LockMark(settings.db.target, f"{caller.name}/{caller.subagent}")
    hurried = mark.is_within(stalls.REMEMBERED)
    if isinstance(seen, Intent):
        return _ask(settings, caller, seen, stalls.BRIEFLY if hurried and not seen.stakes else None)
    try:
        answer = _ask(settings, caller, seen, stalls.BRIEFLY if hurried else None)
    except Refusal as refusal:
        if refusal.code == "busy" and not hurried:
            mark.set()
        raise
    mark.clear()
    return answer


def _ask(settings: "Settings", caller: Caller, seen: Observation, patience: float | None) -> Answer:
    """Ask the service in a thread, since a database can hang in ways that no patience covers."""
    from dialectic_mcp.service.agents import outages, stalls

    until = time.time() + DATABASE_SECONDS * _BEFORE_READING

    def work() -> Answer:
        with ExitStack() as stack:
            return outages.answer(
                settings, lambda: stack.enter_context(open_service(settings, patience)), caller, seen, until
            )

    try:
        return stalls.start(work).result(DATABASE_SECONDS)
    except TimeoutError:
        raise Refusal("busy", f"the database {settings.db} did not answer in time.") from None
