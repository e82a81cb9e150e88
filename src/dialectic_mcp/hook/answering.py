"""From a host's event to what the hook prints. A server and the hook's own process both answer by this."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from dialectic_mcp.hook import senders
from dialectic_mcp.hook.options import EVENT_SECONDS, Options
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.rules.observation.model import Answer, Observation
from dialectic_mcp.worktree import git

if TYPE_CHECKING:
    from dialectic_mcp.settings import Settings

# Takes an observation to the service, wherever that runs, and brings back its answer.
Deliver = Callable[["Settings", Caller, Observation], Answer]

# Of the time for an event, git leaves this many seconds to the database.
_AFTER_GIT = 1.0


def answer(options: Options, attempt: str, raw: bytes, deliver: Deliver, until: float | None = None) -> bytes:
    """Return what the hook prints for an event. Nothing at all lets the call through.

    `until` is the event's deadline, as a time of day. Git and the database share what is left of it.
    """
    until = until or time.time() + EVENT_SECONDS
    host, event = senders.read(options, raw)
    with git.deadline(min(git.PATIENCE, until - time.time() - _AFTER_GIT)):
        try:
            answered, is_recorded = _answer(options, attempt, host, event, deliver), True
        except Refusal as fault:
            from dialectic_mcp.hook import faults

            answered, is_recorded = faults.answer(options, raw, fault, until), False
    notice = _keep_work(options, host, event, until)
    if notice and is_recorded:
        # The user must hear of lost work even if the record cannot.
        with suppress(Refusal):
            _record_notice(options, attempt, host, event, deliver, notice)
    return host.render(event, answered.with_notices(notice))


def after_error(options: Options, raw: bytes, error: Exception, until: float) -> bytes:
    """Return what the hook prints for an event that `answer` failed on."""
    from dialectic_mcp.hook import faults

    host, event = senders.read(options, raw)
    fault = Refusal("storage", f"it met an internal error ({type(error).__name__}).")
    with git.deadline(min(git.PATIENCE, until - time.time())):
        answered = faults.answer(options, raw, fault, until)
    with suppress(Exception):
        answered = answered.with_notices(_keep_work(options, host, event, until))
    return host.render(event, answered)


def _keep_work(options: Options, host: Host, event: HostEvent, until: float) -> str | None:
    """At a request copy the work, and at the end of a turn tell what it has lost, whatever else has failed."""
    if event.moment not in ("request", "turn_end") or event.subagent:
        return None
    from dialectic_mcp.hook import config, keeping

    keeper = keeping.Keeper(options, config.load(options).tables, host, event)
    with git.deadline(min(git.PATIENCE, until - time.time())):
        return keeper.at_request() if event.moment == "request" else keeper.at_turn_end()


def _record_notice(
    options: Options, attempt: str, host: Host, event: HostEvent, deliver: Deliver, notice: str
) -> None:
    from dialectic_mcp.hook import config, reading

    settings = config.settings_of(options, config.load(options).tables)
    deliver(
        settings, senders.caller_of(host, event, settings.agent), reading.of_notice(event, attempt, notice)
    )


def _answer(options: Options, attempt: str, host: Host, event: HostEvent, deliver: Deliver) -> Answer:
    if event.fault:
        raise Refusal("invalid_argument", f"{event.fault}.")
    if event.moment is None or (event.moment == "after" and not event.calls):
        return Answer()
    if event.moment == "before" and not event.conversation and operator_only(event.calls[0].command):
        # This is how `doctor` tries the hook, and it is to be recorded for no agent.
        raise Refusal("invalid_argument", "the event has no session_id.")
    # An event that is of no use should not have to load the rules.
    from dialectic_mcp.hook import config, faults, keeping, reading
    from dialectic_mcp.rules.decision import Policy

    loaded = config.load(options)
    if loaded.fault and loaded.tables is None:
        raise loaded.fault
    settings = config.settings_of(options, loaded.tables)
    caller = senders.caller_of(host, event, settings.agent)
    keeper = keeping.Keeper(options, settings, host, event)
    keeper.at_call()
    policy, around = Policy.of(settings), keeper.around(senders.surroundings_of(options, host, event))
    answered = Answer()
    for seen in reading.of_live_event(host, event, policy, around, attempt):
        # Of several calls in one event, the last to be answered has the latest state.
        if (latest := deliver(settings, caller, seen)) != Answer():
            answered = latest
        keeper.after_answer(seen, latest)
        if answered.denial or answered.question:
            break
    if event.moment == "start":
        told = filter(None, (around.projects.briefing(event.folder), answered.advice))
        answered = replace(answered, advice="\n".join(told) or None)
    return faults.with_warnings(answered, loaded.fault, around.projects.warnings)
