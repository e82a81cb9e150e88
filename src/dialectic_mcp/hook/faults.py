"""What the hook answers when something fails. Every fault comes here, and none has a rule of its own.

A fault only changes where the standing comes from, or what is known of the call. `decide` does the rest.

    fault                                        what `decide` is given
    the database is locked, full or read-only    the pauses and prohibitions that can be read
    the database or the server is away,          those last seen
      damaged or replaced
    the server refuses the token                 an agent that is shut out
    the config does not load                     the last one that did, and nothing else changes
    the config has never loaded                  an agent that is shut out
    a project's file does not load               the last one that did, or else none; nothing else changes
    the event is cut short, or the rules fail    a call that is high-stakes, since it might be anything
    git is slow                                  a call that would lose what is not known; nothing else changes

Except where nothing else changes, nothing is recorded. So the standing has no allowances: no approval is spent
and nobody is asked. The user is always warned.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dialectic_mcp.hook import config, senders, stalls
from dialectic_mcp.hook.keeping import Keeper
from dialectic_mcp.hook.options import Options
from dialectic_mcp.hook.reading import intent_of
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents import wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import root_name
from dialectic_mcp.rules.agents.restraints import Restraints
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.decision import Decision, Policy, Standing, decide
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.actions import ToolCall
from dialectic_mcp.rules.observation.model import Answer, Excerpt, Intent, Stakes
from dialectic_mcp.settings import Settings
from dialectic_mcp.store.last_seen import LastSeen

_UNREAD = Stakes("The hook could not read all of this call, so it might be anything.")
_DOCTOR = "`dialectic doctor` checks the set-up."
_STOP = "Stop, and tell the user. You can still read files and ask the user."
_NO_REVIEW = (
    "Dialectic cannot record anything just now, so no review can help until `dialectic doctor` passes."
)


def answer(options: Options, raw: bytes, fault: Refusal, until: float) -> Answer:
    """Answer an event that could not go its usual way."""
    host, event = senders.read(options, raw)
    cause = _printable(fault)
    if event.moment == "start":
        projects = senders.surroundings_of(options, host, event).projects
        return Answer(
            advice=projects.briefing(event.folder), notice=f"Dialectic's hook failed: {cause} {_DOCTOR}"
        )
    if event.moment != "before":
        what = {"request": "request", "turn_end": "end of the turn"}.get(event.moment or "", "call")
        return Answer(notice=f"Dialectic's hook failed, so this {what} was not recorded: {cause} {_DOCTOR}")

    standing, shut_out = _standing(options, _caller(options, host, event), fault, until)
    for call in _calls(options, host, event, standing.policy, cut_short=senders.is_cut_short(raw)):
        decision = decide(standing, call)
        if decision.ground == "shut_out":
            return Answer(
                denial=f"Dialectic holds your work, since {shut_out} {_STOP}",
                notice=f"Dialectic holds this agent, since {shut_out}",
            )
        if decision.answer == "deny":
            return Answer(
                denial=_denial(standing, call, decision),
                notice=f"Dialectic's hook failed, so this call is denied: {cause} {_DOCTOR}",
            )
    return Answer(
        notice=f"Dialectic's hook failed, so this call goes ahead unrecorded: {cause} "
        f"Known pauses and terms still hold. {_DOCTOR}"
    )


def with_warnings(answered: Answer, config_fault: Refusal | None, of_projects: Sequence[str]) -> Answer:
    """Add to an answer that the user's config, or a project's, does not load."""
    warnings = list(of_projects)
    if config_fault:
        cause = _printable(config_fault)
        warnings.append(f"Dialectic goes by the last config that loaded, since this one does not: {cause}")
    return answered.with_notices(*warnings)


def _standing(options: Options, caller: Caller | None, fault: Refusal, until: float) -> tuple[Standing, str]:
    """Gather what is still known of the agent. If it is shut out, also say why."""
    loaded = config.load(options)
    policy = Policy.of(loaded.tables) if loaded.tables else Policy()
    shut_out = ""
    if options.remote:
        from dialectic_mcp.hook.remote.known_server import KnownServer

        server = KnownServer(options.remote)
        restraints = server.restraints(caller)
        if server.refuses_token:
            shut_out = _token_refused(fault)
    else:
        restraints = _local_restraints(options, caller, until) if caller else []
        if loaded.fault and loaded.tables is None:
            shut_out = f"its config has never loaded, so its rules are not known: {_printable(loaded.fault)}"
    return Standing(policy, restraints, shut_out=bool(shut_out)), shut_out


def _local_restraints(options: Options, caller: Caller, until: float) -> list[Restraints]:
    """Return the restraints that can be read in time, else those last seen."""
    try:
        db = locate(options.db)
    except Refusal:
        return []
    last_seen = LastSeen.of_database(options.last_seen_folder, db)
    # The store's own code may be what failed.
    with suppress(Exception):
        from dialectic_mcp.service.agents.outages import readable_restraints

        reading = stalls.start(lambda: readable_restraints(Settings.model_construct(db=db), caller))
        found = reading.result(max(until - time.time(), stalls.READING))
        return list(map(last_seen.refresh, caller.lineage, found))
    return list(map(last_seen.restraints, caller.lineage))


def _caller(options: Options, host: Host, event: HostEvent) -> Caller | None:
    """Say whose event it is, if the options and the event still tell."""
    try:
        agent = root_name(options.agent) if options.agent and not options.remote else None
        return senders.caller_of(host, event, agent)
    except Refusal:
        return None


def _calls(
    options: Options, host: Host, event: HostEvent, policy: Policy, *, cut_short: bool
) -> list[Intent]:
    """Read the event's calls. What cannot be read is taken for high-stakes."""
    try:
        keeper = Keeper(options, config.load(options).tables, host, event)
        around = keeper.around(senders.surroundings_of(options, host, event))
        calls = [intent_of(call, event, policy, around, "") for call in event.calls]
    except Exception:
        return [
            Intent("", "", Excerpt(), ToolCall(call.tool), harmless=call.harmless, stakes=_UNREAD)
            for call in event.calls
        ]
    if cut_short:
        return [replace(call, stakes=call.stakes or _UNREAD) for call in calls]
    return calls


def _denial(standing: Standing, call: Intent, decision: Decision) -> str:
    if decision.ground == "operator":
        return wording.OPERATORS
    if decision.ground == "pause":
        return f"Dialectic has paused your work. {standing.pause}\n{_NO_REVIEW} {_STOP}"
    if decision.term:
        return f"{wording.against_term(decision.term)} {_NO_REVIEW}"
    if call.standing_term:
        return f"{wording.against_standing_term(call.standing_term)} {_NO_REVIEW}"
    if decision.ground == "unreviewed":
        return f"Dialectic: changes need a review before they are pushed. {_NO_REVIEW} {_STOP}"
    assert call.stakes
    return (
        "Dialectic: this is high-stakes, and the hook cannot look up an approval just now. "
        f"{wording.at_stake(call.stakes)} Do not run it another way. "
        "Ask the user to run `dialectic doctor`, and then try again."
    )


def _token_refused(fault: Refusal) -> str:
    cause = _printable(fault)
    if fault.code != "unauthorized":
        cause = f"it refused the token when it last answered, and now {cause}"
    return (
        f"its server has not accepted the token: {cause} The user can get one from the operator, "
        "and run `dialectic install HOST --url URL` with it in DIALECTIC_TOKEN."
    )


def _printable(fault: Refusal) -> str:
    return printable(fault.message[:1000], " ")
