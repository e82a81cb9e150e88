"""Answering an event in the hook's own process, when no server takes it."""

import threading
import time
from contextlib import ExitStack
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.errors import Refusal
from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import Options
from dialectic_mcp.observation.model import Answer, Observation

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.settings import Settings

# Seconds to wait for a lock, and for the database in all.
PATIENCE = 2.0
DATABASE_SECONDS = 10.0


def answer_here(options: Options, attempt: str, raw: bytes) -> bytes:
    """Answer the event whatever goes wrong, since this is the last resort."""
    try:
        return answering.answer(options, attempt, raw, _deliver)
    except Exception as error:
        return answering.after_error(options, raw, f"it met an internal error ({type(error).__name__}).")


def open_service(settings: "Settings") -> "Service":
    """Open the database with a hook's short patience."""
    from dialectic_mcp.service.core import Service

    return Service(settings, patience=PATIENCE)


def _deliver(settings: "Settings", caller: Caller, seen: Observation) -> Answer:
    """Ask the service in a thread, since a database can hang in ways that no patience covers."""
    from dialectic_mcp.service.agents import outages

    results: SimpleQueue[Answer | Exception] = SimpleQueue()
    until = time.time() + DATABASE_SECONDS * 0.75

    def work() -> None:
        try:
            with ExitStack() as stack:
                result = outages.answer(
                    settings, lambda: stack.enter_context(open_service(settings)), caller, seen, until
                )
            results.put(result)
        except Exception as error:
            results.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        result = results.get(timeout=DATABASE_SECONDS)
    except Empty:
        raise Refusal("busy", f"the database {settings.db} did not answer in time.") from None
    if isinstance(result, Exception):
        raise result
    return result
