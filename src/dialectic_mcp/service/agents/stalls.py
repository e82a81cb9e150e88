"""Keeping a hook from waiting long for a database that is locked, and from waiting again at every event."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from dialectic_mcp.rules.errors import Refusal

R = TypeVar("R")

# For this many seconds after an agent's job has waited in vain, or until one gets through, its hook waits only briefly.
REMEMBERED = 60.0
BRIEFLY = 0.2


@dataclass(frozen=True)
class _Stall:
    job: Future[Any]
    at: float

    @property
    def is_over(self) -> bool:
        return self.job.done() and (not _was_locked_out(self.job) or time.monotonic() - self.at > REMEMBERED)


_stalls: dict[Hashable, _Stall] = {}
_noting = threading.Lock()


def attempt(agent: Hashable, job: Callable[[], R], seconds: float, *, patient: bool = False) -> R:
    """Return the job's result, or refuse as busy after `seconds`, which only a `patient` caller always waits.

    A job that is late goes on in its thread. Until it ends, no other job of the agent's starts, so one locked
    row ties up one connection.
    """
    stall = _stalls.get(agent)
    if stall and not stall.is_over and not patient:
        seconds = min(seconds, BRIEFLY)
    give_up = time.monotonic() + seconds
    if stall is None or wait([stall.job], max(seconds, 0) if patient else 0).done:
        running = start(job)
        done = wait([running], max(give_up - time.monotonic(), BRIEFLY)).done
        if stall or not done or _was_locked_out(running):
            _note(agent, running)
        if done:
            return running.result()
    raise Refusal("busy", "the database is locked, or did not answer in time.")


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


def _note(agent: Hashable, job: Future[Any]) -> None:
    """Remember the agent's latest job, and forget the stalls that are over."""
    with _noting:
        _stalls[agent] = _Stall(job, time.monotonic())
        for each in [each for each, stall in _stalls.items() if stall.is_over]:
            del _stalls[each]


def _was_locked_out(job: Future[Any]) -> bool:
    error = job.exception()
    return isinstance(error, Refusal) and error.code == "busy"
