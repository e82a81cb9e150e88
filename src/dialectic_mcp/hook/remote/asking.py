"""Having a remote server answer an event."""

import time
from dataclasses import replace

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import EVENT_SECONDS, Options, Remote
from dialectic_mcp.hook.remote import posting, wire
from dialectic_mcp.hook.remote.known_server import KnownServer
from dialectic_mcp.hook.remote.sealing import sealed, sealed_folder
from dialectic_mcp.hook.stalls import Stalls
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.decision import Policy, Standing
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation
from dialectic_mcp.settings import Settings

# Seconds that one event waits for the server in all.
PATIENCE = 1.3
_RETRY_AFTER = 0.1
# How often an event is read, if the policy keeps changing meanwhile.
_READINGS = 3

_stalls = Stalls("the server did not answer in time.")


class _PolicyChanged(Exception):
    """The event was read by a policy that is no longer the server's."""


def answer(options: Options, attempt: str, raw: bytes, until: float | None = None) -> bytes:
    """Return what the hook prints for an event, whatever goes wrong."""
    assert options.remote
    until = until or time.time() + EVENT_SECONDS
    courier = _Courier(options.remote)
    try:
        while True:
            try:
                return answering.answer(options, attempt, raw, courier.deliver, until)
            except _PolicyChanged:
                continue
    except Exception as error:
        return answering.after_error(options, raw, error, until)


def exchange(remote: Remote, report: wire.HookReport) -> wire.HookReply:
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
        server = KnownServer(self._remote)
        standing = Standing(Policy.of(settings), server.restraints(caller))
        try:
            reply = self._ask(standing, caller, seen)
        except Refusal as refusal:
            if refusal.code == "unauthorized":
                server.note_refused_token()
            raise
        server.note_reply(caller, reply)
        if reply.answer is not None:
            # Whoever sits at a remote host's prompt need not be the operator.
            return replace(reply.answer, denial=reply.answer.denial or reply.answer.question, question=None)
        if reply.cannot_write:
            raise Refusal("storage", "the server cannot write to its database.")
        if self._readings == _READINGS:
            raise Refusal("storage", "the server's policy keeps changing. Give all its replicas one config.")
        self._readings += 1
        raise _PolicyChanged

    def _ask(self, standing: Standing, caller: Caller, seen: Observation) -> wire.HookReply:
        report = wire.HookReport(
            wire.VERSION,
            caller.client or "",
            caller.name,
            sealed(seen, standing),
            caller.subagent,
            caller.cwd and sealed_folder(caller.cwd),
            wire.key_of(standing),
        )
        start = time.monotonic()
        reply = _stalls.attempt(
            (self._remote.url, caller.lineage[-1]),
            lambda seconds: exchange(self._remote, replace(report, seconds=seconds)),
            PATIENCE - self._waited,
            patient=isinstance(seen, Intent),
        )
        self._waited += time.monotonic() - start
        return reply
