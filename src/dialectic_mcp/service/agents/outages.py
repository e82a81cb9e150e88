"""Answering agents while the database can be read but not written.

An event first goes its usual way. If that fails or takes too long, a call is decided by what is stored.
No deadline is settled meanwhile, so pauses and terms stand as they were.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation
from dialectic_mcp.service.agents import agent_views, gating, stalls
from dialectic_mcp.service.agents.callers import observed_names, resolve
from dialectic_mcp.service.agents.observing import observe
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.work import Work
from dialectic_mcp.settings import Settings
from dialectic_mcp.store.rehearsal import rehearse

R = TypeVar("R")

# The codes of the refusals that come from the database.
_FAULTS = ("busy", "storage")
# Of the time that a hook waits before a call, this many seconds are kept for reading.
READING = 0.4


def answer(
    settings: Settings, service: Callable[[], Service], caller: Caller, seen: Observation, until: float
) -> Answer:
    """Answer a hook on this machine, even if the service does not open."""
    return outlast(
        settings,
        caller,
        seen,
        until,
        lambda until: observe(service(), caller, seen, until),
        lambda work, call, fault: by_reading(work, caller, call, fault.message),
    )


def outlast(
    settings: Settings,
    caller: Caller,
    seen: Observation,
    until: float,
    usual: Callable[[float], R],
    instead: Callable[[Work, Intent, Refusal], R],
) -> R:
    """Return what `usual` does by the time that it is given. Before a call, fall back on a rehearsal of `instead`."""
    call = seen if isinstance(seen, Intent) else None
    if call:
        until -= READING
    agent = (settings.db.target, observed_names(caller)[-1])
    try:
        # An approval is worth the whole wait.
        return stalls.attempt(
            agent, lambda: usual(until), until - time.time(), patient=bool(call and call.stakes)
        )
    except Refusal as refusal:
        fault = refusal
    if call and fault.code in _FAULTS:
        with suppress(Refusal):
            return _rehearse(settings, lambda work: instead(work, call, fault))
    raise fault


def by_reading(work: Work, caller: Caller, call: Intent, cause: str) -> Answer:
    """Decide on a call by the stored pauses and terms, and warn the user."""
    denial = gating.denial_by_reading(work, caller, call)
    cause = printable(cause[:1000], " ")
    return Answer(
        denial=denial,
        notice=f"Dialectic's hook failed to record this call, which {'is denied' if denial else 'goes ahead'}: "
        f"{cause} Pauses and terms still hold. `dialectic doctor` checks the set-up.",
    )


@contextmanager
def telling_of_pause(settings: Settings, caller: Caller) -> Iterator[None]:
    """If the database fails in this block, add the caller's pause to the refusal, if it has one that can be read."""
    try:
        yield
    except Refusal as fault:
        pause = None
        if fault.code in _FAULTS:
            with suppress(Refusal):
                pause = _rehearse(settings, lambda work: _pause_of(work, caller))
        if pause:
            raise Refusal(fault.code, f"{fault.message} {pause}") from fault
        raise


def _pause_of(work: Work, caller: Caller) -> str | None:
    agent = resolve(work, caller).agent
    hold = work.hold_on(agent)
    if hold is None:
        return None
    reason = agent_views.hold_reason(work, agent, hold, quoting=True)
    return f"You are still paused. {reason} Stop working, and tell the user."


def _rehearse(settings: Settings, use_case: Callable[[Work], R]) -> R:
    return rehearse(settings.db, lambda tx: use_case(Work(tx, settings, time.time())))
