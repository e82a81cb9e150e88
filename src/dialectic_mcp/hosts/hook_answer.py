"""What the hook prints for an event. The server and the hook's own process both answer by this."""

import json
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.agents.names import conversation_name, host_name, root_name
from dialectic_mcp.errors import Refusal
from dialectic_mcp.hosts import hook_guard
from dialectic_mcp.hosts.hook_event import AFTER, BEFORE, Event, read_event
from dialectic_mcp.hosts.hook_options import Options
from dialectic_mcp.hosts.observe import Observation, observe
from dialectic_mcp.location import locate

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.settings import Settings

Output = dict[str, Any]
# A use case, given the open database and the time after which nobody waits for its answer.
Job = Callable[["Service", float], str | None]
Runner = Callable[["Settings", Job], str | None]

HOST = "claude-code"
# Seconds to wait for a lock, and for the database in all.
PATIENCE = 2.0
DATABASE_SECONDS = 6.0

_OPERATORS = (
    "Dialectic: this command is the operator's, so an agent does not run it, by any path. "
    "Show it to the user, who can run it in their own terminal."
)
_UNCHECKED = (
    "Dialectic: this command is on the high-stakes list, and the hook cannot look up an approval just now. "
    "Do not run it another way. Ask the user to run `dialectic doctor`, and then try again."
)


def answer(options: Options, attempt: str, raw: bytes, run: Runner) -> bytes:
    """Nothing at all lets a call through, so that the user's own permission settings decide."""
    event = read_event(raw)
    if not event.fault and event.name not in (BEFORE, *AFTER):
        return b""
    try:
        output = _decide(options, attempt, event, run)
    except Refusal as refusal:
        output = _after_fault(options, event, refusal.message)
    return json.dumps(output).encode() if output else b""


def answer_here(options: Options, attempt: str, raw: bytes) -> bytes:
    """The last resort, so it answers whatever goes wrong."""
    try:
        return answer(options, attempt, raw, _run_here)
    except Exception as error:
        cause = f"it met an internal error ({type(error).__name__})."
        return json.dumps(_after_fault(options, read_event(raw), cause)).encode()


def settings_of(options: Options) -> "Settings":
    """The settings that these options give, whatever the variables of this process are."""
    from dialectic_mcp.settings import Settings, load_settings

    if options.problem:
        raise Refusal("bad_config", f"its command line is wrong: {options.problem}.")
    file = options.config or options.usual_config
    has_file = options.config or Path(file).exists()
    settings = load_settings(db=options.db, config=file) if has_file else Settings(db=locate(options.db))
    agent = root_name(options.agent) if options.agent else None
    return settings.model_copy(update={"agent": agent, "config": Path(file) if options.config else None})


def open_service(settings: "Settings") -> "Service":
    from dialectic_mcp.service.core import Service

    return Service(settings, patience=PATIENCE)


def _decide(options: Options, attempt: str, event: Event, run: Runner) -> Output:
    if event.fault:
        raise Refusal("invalid_argument", f"{event.fault}.")
    if event.name == BEFORE:
        if hook_guard.is_operators(event.command) and not options.problem:
            return _denial(_OPERATORS)
        reason = _before(settings_of(options), attempt, event, run)
        return _denial(reason) if reason else {}
    seen = observe(event.fields)
    context = _after(settings_of(options), attempt, event, seen, run) if seen else None
    return (
        {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}} if context else {}
    )


def _before(settings: "Settings", attempt: str, event: Event, run: Runner) -> str | None:
    from dialectic_mcp.service import gating

    caller, command, call_id = _caller(settings, event), event.command, event.text("tool_use_id")
    listed = bool(command) and hook_guard.is_high_stakes(command, settings.gate.high_stakes)
    call = gating.Call(
        attempt,
        server_call_id=host_name(call_id) if call_id and event.calls_server else None,
        allowed_when_held=event.allowed_when_held,
        high_stakes=command if listed else None,
    )
    return run(settings, lambda service, until: service.read(gating.before_call, caller, call, until))


def _after(settings: "Settings", attempt: str, event: Event, seen: Observation, run: Runner) -> str | None:
    from dialectic_mcp.service import checkin, gating

    # With what was seen in it, so that an id which the host uses again is no fault.
    request = [event.text("session_id"), event.text("tool_use_id") or attempt, *map(str, seen)]
    report = checkin.Report(**seen._asdict(), request_id="\0".join(request))
    caller = _caller(settings, event)
    return run(settings, lambda service, _: service.write(gating.after_call, caller, report))


def _caller(settings: "Settings", event: Event) -> Caller:
    session, subagent = event.text("session_id"), event.text("agent_id")
    if not (settings.agent or session):
        raise Refusal("invalid_argument", "the event has no session_id.")
    cwd = "".join(char if char.isprintable() else "?" for char in event.text("cwd")[:4096])
    return Caller(
        settings.agent or conversation_name(HOST, session),
        "configured" if settings.agent else "host",
        client=HOST,
        cwd=cwd or None,
        hook=True,
        subagent=host_name(subagent) if subagent else None,
    )


def _after_fault(options: Options, event: Event, cause: str) -> Output:
    """Ordinary work goes on. What needs an approval or the operator does not."""
    output: Output = {}
    if command := event.command:
        if hook_guard.is_operators(command):
            output = _denial(_OPERATORS)
        elif hook_guard.is_high_stakes(
            command, hook_guard.listed_in(Path(options.config or options.usual_config))
        ):
            output = _denial(_UNCHECKED)
    effect = "is denied" if output else "was not recorded" if event.name in AFTER else "goes ahead unchecked"
    cause = "".join(char if char.isprintable() else " " for char in cause[:1000])
    warning = f"Dialectic's hook failed, so this call {effect}: {cause} `dialectic doctor` checks the set-up."
    return output | {"systemMessage": warning}


def _denial(reason: str) -> Output:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": BEFORE, **decision}}


def _run_here(settings: "Settings", job: Job) -> str | None:
    """In a thread, since a database can hang in ways that no patience covers."""
    results: SimpleQueue[str | Exception | None] = SimpleQueue()
    opened = threading.Event()

    def work() -> None:
        try:
            with open_service(settings) as service:
                opened.set()
                result = job(service, time.time() + DATABASE_SECONDS - 1)
            results.put(result)
        except Exception as error:
            results.put(error)
        finally:
            opened.set()

    threading.Thread(target=work, daemon=True).start()
    try:
        result = results.get(timeout=DATABASE_SECONDS if opened.wait(DATABASE_SECONDS) else 0)
    except Empty:
        raise Refusal("busy", f"the database {settings.db} did not answer in time.") from None
    if isinstance(result, Exception):
        raise result
    return result
