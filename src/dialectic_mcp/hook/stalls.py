"""Keeping a hook from waiting long for a database or a server, and from waiting again at every event."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable

R = TypeVar("R")

# For this many seconds after an agent's job has waited in vain, or until one gets through, its hook waits only briefly.
REMEMBERED = 60.0
BRIEFLY = 0.2
# Of the time for an event, this many seconds are kept for reading the agent's standing after a fault.
READING = 0.4


@immutable
class _Stall:
    job: Future[Any]
    at: float

    @property
    def is_over(self) -> bool:
        return self.job.done() and (not _was_locked_out(self.job) or time.monotonic() - self.at > REMEMBERED)


class Stalls:
    """The agents that have lately waited in vain for one thing. `late` is the cause that a refusal names."""

    def __init__(self, late: str = "the database is locked, or did not answer in time.") -> None:
        self._late = late
        self._stalls: dict[Hashable, _Stall] = {}
        self._noting = threading.Lock()

    def attempt(self, agent: Hashable, job: Callable[[float], R], seconds: float, *, patient: bool) -> R:
        """Return the job's result, or refuse as busy after `seconds`, which only a `patient` caller always waits.

        The job is told how many seconds it has. If it is late, it goes on in its thread. Until it ends, no other
        job of the agent's starts, so one locked row ties up one connection.
        """
        stall = self._stalls.get(agent)
        if stall and not stall.is_over and not patient:
            seconds = min(seconds, BRIEFLY)
        give_up = time.monotonic() + seconds
        if stall and not wait([stall.job], max(seconds, 0) if patient else 0).done:
            raise Refusal("busy", self._late)
        left = max(give_up - time.monotonic(), BRIEFLY)
        running = start(lambda: job(left))
        done = wait([running], left).done
        if stall or not done or _was_locked_out(running):
            self._note(agent, running)
        if not done:
            raise Refusal("busy", self._late)
        return running.result()

    def _note(self, agent: Hashable, job: Future[Any]) -> None:
        """Remember the agent's latest job, and forget the stalls that are over."""
        with self._noting:
            self._stalls[agent] = _Stall(job, time.monotonic())
            for each in [each for each, stall in self._stalls.items() if stall.is_over]:
                del self._stalls[each]


def start(job: Callable[[], R]) -> Future[R]:
    """Run the job in a thread that keeps no process from ending."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _was_locked_out(job: Future[Any]) -> bool:
    error = job.exception()
    return isinstance(error, Refusal) and error.code == "busy"
