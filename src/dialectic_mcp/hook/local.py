"""Answering hooks from a database that this machine opens: in a running server, or in the hook's own process."""

import time
from contextlib import closing
from copy import copy
from typing import TYPE_CHECKING

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import EVENT_SECONDS, Options
from dialectic_mcp.hook.stalls import READING, Stalls
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation

if TYPE_CHECKING:
    from dialectic_mcp.hook.listener import ShowPage
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.settings import Settings

# Seconds to wait for a lock, and at most for a database that hangs in ways that no such patience covers.
PATIENCE = 2.0
DATABASE_SECONDS = 10.0


def answer_here(options: Options, attempt: str, raw: bytes, until: float | None = None) -> bytes:
    """Answer the event in this process."""
    with closing(LocalService()) as service:
        return service.answer_surely(options, attempt, raw, until or time.time() + EVENT_SECONDS)


class LocalService:
    """One database, opened at the first event. A hook has much less patience with it than the tools have."""

    def __init__(self, show: "ShowPage | None" = None) -> None:
        self._show = show
        self._service: Service | None = None
        self._stalls = Stalls()

    def close(self) -> None:
        if self._service:
            self._service.close()

    def answer_surely(self, options: Options, attempt: str, raw: bytes, until: float) -> bytes:
        """Answer whatever goes wrong, as the last resort must."""
        try:
            return self.answer(options, attempt, raw, until)
        except Exception as error:
            return answering.after_error(options, raw, error, until)

    def answer(self, options: Options, attempt: str, raw: bytes, until: float) -> bytes:
        """Return what the hook prints for an event, by its deadline."""

        def deliver(settings: "Settings", caller: Caller, seen: Observation) -> Answer:
            from dialectic_mcp.service.agents.observing import observe

            def job(seconds: float) -> Answer:
                give_up = time.time() + seconds
                return observe(self._open(settings, options), caller, seen, give_up)

            seconds = min(DATABASE_SECONDS, until - time.time() - READING)
            # An approval is worth the whole wait.
            patient = isinstance(seen, Intent) and seen.stakes is not None
            answered = self._stalls.attempt(caller.lineage[-1], job, seconds, patient=patient)
            if answered.denial and self._show and settings.console.open:
                from dialectic_mcp.service.agents.relaying import Held

                if isinstance(answered, Held):
                    self._show(settings, answered.page)
            return answered

        return answering.answer(options, attempt, raw, deliver, until)

    def _open(self, settings: "Settings", options: Options) -> "Service":
        """Return the one open database, under this hook's own settings and data folder."""
        from dialectic_mcp.service.core import Service
        from dialectic_mcp.store.last_seen import LastSeen

        db = settings.db
        # No lock: first events that wait in line for a locked database would add up their patience.
        if self._service is None:
            self._service = Service(settings, patience=PATIENCE)
        service = copy(self._service)
        service.settings, service.last_seen = settings, LastSeen.of_database(options.last_seen_folder, db)
        return service
