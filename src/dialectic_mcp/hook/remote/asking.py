"""Having a remote server answer an event, and what the hook says when it cannot."""

import time
from dataclasses import replace

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import Options, Remote
from dialectic_mcp.hook.remote import posting, wire
from dialectic_mcp.hook.remote.last_seen import LastSeen
from dialectic_mcp.hook.remote.sealing import sealed, sealed_folder
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation, Policy
from dialectic_mcp.settings import Settings

# Seconds that one event waits for the server in all.
PATIENCE = 1.3
# A tool call has up to three events. Once the server has let one wait in vain, those after a call wait only this.
SHORT_PATIENCE = 0.2
_RETRY_AFTER = 0.1
# How often an event is read, if the policy keeps changing meanwhile.
_READINGS = 3
_STILL_ALLOWED = "You can still read files and ask the user."


class _PolicyChanged(Exception):
    """The event was read by a policy that is no longer the server's."""


def answer(options: Options, attempt: str, raw: bytes) -> bytes:
    """Return what the hook prints for an event, whatever goes wrong."""
    assert options.remote
    courier = _Courier(options.remote)
    try:
        while True:
            try:
                return answering.answer(options, attempt, raw, courier.deliver)
            except _PolicyChanged:
                continue
    except Exception as error:
        return answering.after_error(options, raw, f"it met an internal error ({type(error).__name__}).")


def exchange(remote: Remote, report: wire.Report) -> wire.Reply:
    """Send a report and read the reply, within the report's seconds. Over the rate limit, it tries again."""
    give_up = time.monotonic() + report.seconds
    while True:
        left = max(give_up - time.monotonic(), 0.0)
        body = wire.write(replace(report, seconds=left))
        response = posting.post(remote, body, {"Content-Type": wire.MEDIA_TYPE}, left)
        if response.status == 200:
            return wire.read_reply(response.body)
        if response.status != 429 or left < 2 * _RETRY_AFTER:
            raise response.refusal()
        time.sleep(_RETRY_AFTER)


class _Courier:
    """Takes the observations of one event to the server, and counts the time that it has waited."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._waited = 0.0
        self._readings = 1

    def deliver(self, settings: Settings, caller: Caller, seen: Observation) -> Answer:
        last = LastSeen(self._remote)
        try:
            return self._ask(last, Policy.of(settings.gate, last.prohibitions_of(caller)), caller, seen)
        except Refusal as refusal:
            last.note_failure(refusal)
            if held := _while_held(last, caller, seen, refusal):
                return held
            # As for a database that is away: a warning, and the built-in rules and the list still deny.
            raise

    def _ask(self, last: LastSeen, policy: Policy, caller: Caller, seen: Observation) -> Answer:
        patience = SHORT_PATIENCE if last.seen.slow and not isinstance(seen, Intent) else PATIENCE
        report = wire.Report(
            wire.VERSION,
            caller.client or "",
            caller.name,
            sealed(seen, policy),
            caller.subagent,
            caller.cwd and sealed_folder(caller.cwd),
            wire.key_of(policy),
            patience - self._waited,
        )
        start = time.monotonic()
        reply = exchange(self._remote, report)
        self._waited += time.monotonic() - start
        last.note_reply(caller, reply)
        if reply.answer is not None:
            # Whoever sits at a remote host's prompt need not be the operator.
            return replace(reply.answer, denial=reply.answer.denial or reply.answer.question, question=None)
        if self._readings == _READINGS:
            raise Refusal("storage", "the server's policy keeps changing. Give all its replicas one config.")
        self._readings += 1
        raise _PolicyChanged


def _while_held(last: LastSeen, caller: Caller, seen: Observation, refusal: Refusal) -> Answer | None:
    """Deny a call of an agent whose token was refused, or that was paused when the server last answered."""
    if not isinstance(seen, Intent) or seen.harmless:
        return None
    cause = refusal.message
    if last.seen.refused:
        if refusal.code != "unauthorized":
            cause = f"it refused the token when it last answered, and now {cause}"
        return Answer(
            denial=f"Dialectic holds your work, since its server has not accepted your token: {cause} "
            f"Stop, and tell the user. {_STILL_ALLOWED}",
            notice=f"Dialectic holds this agent until its token is accepted: {cause} Get one from the operator, "
            "and run `dialectic install HOST --url URL` with it in DIALECTIC_TOKEN.",
        )
    if reason := last.pause_on(caller):
        return Answer(
            denial=f"Dialectic has paused your work. {reason} Its server does not answer just now, so the pause "
            f"stands. Stop, and tell the user. {_STILL_ALLOWED}",
            notice=f"Dialectic's hook failed, so the pause that it last saw still holds: {cause} "
            "`dialectic doctor` checks the set-up.",
        )
    return None
