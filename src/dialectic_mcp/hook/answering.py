"""From a host's event to what the hook prints. A server and the hook's own process both answer by this."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dialectic_mcp.hook import senders
from dialectic_mcp.hook.broken_config import listed_in
from dialectic_mcp.hook.options import Options
from dialectic_mcp.hook.reading import observations, stakes_of
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.location import locate
from dialectic_mcp.rules.agents import wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import conversation_name, host_name, root_name
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.rules.masking import mask_path
from dialectic_mcp.rules.observation.model import Answer, Observation, Stakes, TurnEnd

if TYPE_CHECKING:
    from dialectic_mcp.settings import Settings

# Takes an observation to the service, wherever that runs, and brings back its answer.
Deliver = Callable[["Settings", Caller, Observation], Answer]


def answer(options: Options, attempt: str, raw: bytes, deliver: Deliver) -> bytes:
    """Return what the hook prints for an event. Nothing at all lets the call through."""
    host, event = senders.read(options, raw)
    try:
        decided = _decide(options, attempt, host, event, deliver)
    except Refusal as refusal:
        decided = _after_fault(options, host, event, refusal.message)
    return host.render(event, decided)


def after_error(options: Options, raw: bytes, cause: str) -> bytes:
    """Return what the hook prints for an event that `answer` failed on."""
    host, event = senders.read(options, raw)
    return host.render(event, _after_fault(options, host, event, cause))


def settings_of(options: Options) -> "Settings":
    """The settings that these options give, whatever the variables of this process are."""
    from dialectic_mcp.settings import Settings, load_settings

    if options.problem:
        raise Refusal("bad_config", f"its command line is wrong: {options.problem}.")
    if options.host and options.host not in HOSTS:
        raise Refusal("bad_config", f"its command line is wrong: --host is one of {', '.join(HOSTS)}.")
    if options.remote:
        from dialectic_mcp.hook.remote.last_seen import LastSeen

        return LastSeen(options.remote).settings()
    file = options.config or options.usual_config
    has_file = options.config or Path(file).exists()
    settings = load_settings(db=options.db, config=file) if has_file else Settings(db=locate(options.db))
    agent = root_name(options.agent) if options.agent else None
    return settings.model_copy(update={"agent": agent, "config": Path(file) if options.config else None})


def _decide(options: Options, attempt: str, host: Host, event: HostEvent, deliver: Deliver) -> Answer:
    if event.fault:
        raise Refusal("invalid_argument", f"{event.fault}.")
    if event.moment is None or (event.moment == "after" and not event.calls):
        return Answer()
    if event.moment == "before" and not event.conversation and operator_only(event.calls[0].command):
        # There is nobody to record it for. This is how `doctor` tries the hook.
        return Answer(denial=wording.OPERATORS)
    settings = settings_of(options)
    caller = _caller(settings, host, event)
    around = _surroundings(options, host, event)
    if host.speaks_apart and event.moment in ("request", "message", "turn_end"):
        observed: Iterable[Observation] = _with_last_message(event, settings, around, attempt)
    else:
        observed = _of_each_call(event, settings, around, attempt)
    decided = Answer()
    for seen in observed:
        # Of several calls in one event, the last to be answered has the latest state.
        if (answered := deliver(settings, caller, seen)) != Answer():
            decided = answered
        if decided.denial or decided.question:
            break
    return decided


def _of_each_call(
    event: HostEvent, settings: "Settings", around: Surroundings, attempt: str
) -> Iterator[Observation]:
    """Give each file of a patch an attempt of its own, or an approval for one would let all through."""
    yield from observations(replace(event, calls=event.calls[:1]), settings, around, attempt)
    for number, call in enumerate(event.calls[1:], 1):
        yield from observations(replace(event, calls=(call,)), settings, around, f"{attempt}-{number}")


def _with_last_message(
    event: HostEvent, settings: "Settings", around: Surroundings, attempt: str
) -> list[Observation]:
    """Carry the agent's last message to the end of its turn. A new request makes it stale."""
    from dialectic_mcp.hook import last_message

    said = last_message.take(event.conversation)
    if event.moment == "message":
        (end,) = observations(replace(event, moment="turn_end"), settings, around, attempt)
        assert isinstance(end, TurnEnd)
        last_message.keep(event.conversation, end.said)
        return []
    found = observations(event, settings, around, attempt)
    return [replace(seen, said=said) if said and isinstance(seen, TurnEnd) else seen for seen in found]


def _caller(settings: "Settings", host: Host, event: HostEvent) -> Caller:
    """Say whose event it is: the configured agent's, or else the conversation's."""
    if not (settings.agent or event.conversation):
        raise Refusal("invalid_argument", "the event has no session_id.")
    folder = printable(mask_path(event.folder[:4096]))
    return Caller(
        settings.agent or conversation_name(host.name, event.conversation),
        "configured" if settings.agent else "host",
        client=host.name,
        cwd=folder or None,
        hook=True,
        subagent=host_name(event.subagent) if event.subagent else None,
    )


def _after_fault(options: Options, host: Host, event: HostEvent, cause: str) -> Answer:
    """Warn the user, and let ordinary work go on. What needs an approval or the operator is denied."""
    denial, effect = None, "was not recorded"
    if event.moment == "before":
        denial = _denial_without_database(options, host, event)
        effect = "is denied" if denial else "goes ahead unchecked"
    cause = printable(cause[:1000], " ")
    what = {"request": "request", "turn_end": "end of the turn"}.get(event.moment or "", "call")
    warning = (
        f"Dialectic's hook failed, so this {what} {effect}: {cause} `dialectic doctor` checks the set-up."
    )
    return Answer(denial=denial, notice=warning)


def _denial_without_database(options: Options, host: Host, event: HostEvent) -> str | None:
    """Deny what needs the operator or an approval. If the config does not load, the built-in rules are on."""
    from dialectic_mcp.settings import GateTable

    if any(operator_only(call.command, powershell=call.powershell) for call in event.calls):
        return wording.OPERATORS
    try:
        gate = settings_of(options).gate
    except Refusal:
        gate = GateTable(high_stakes=tuple(listed_in(Path(options.config or options.usual_config))))
    try:
        around = _surroundings(options, host, event)
        stakes = next(
            filter(None, (stakes_of(call, event.folder, gate, around) for call in event.calls)), None
        )
    except Exception:
        # The rules themselves may be what failed, and that approves nothing.
        stakes = Stakes("The rules could not read this command.")
    return wording.unchecked(stakes) if stakes else None


def _surroundings(options: Options, host: Host, event: HostEvent) -> Surroundings:
    passed = options.passed
    database = "" if "://" in options.db else options.db
    if options.db.startswith("sqlite"):
        with suppress(Refusal):
            database = locate(options.db).target
    own = OwnFiles(
        options.config or options.usual_config, database, senders.guarded_files(options, host, event)
    )
    if options.remote:
        from dialectic_mcp.hook.remote.last_seen import own_files

        own, database = own_files(options.remote, own.hook_files), ""
    # Only with the database on this machine is the person at the prompt sure to be its operator.
    attended = bool(database) and host.can_ask(passed)
    project = host.project(passed) or event.project
    return Surroundings(passed.get("HOME", ""), project, own, attended, live=True)
