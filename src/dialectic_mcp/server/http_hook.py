"""The server's end of the remote hook. What a hook sends is its token's own word, and is trusted no further."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dialectic_mcp.hook.remote import wire
from dialectic_mcp.hook.remote.sealing import masked_again
from dialectic_mcp.hook.stalls import READING, Stalls
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.agents.caller import Bearer, Caller
from dialectic_mcp.rules.agents.names import conversation_name, host_name
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.decision import Policy, Standing
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.actions import Action, Sealed
from dialectic_mcp.rules.observation.model import Done, Intent, Observation, TurnEnd
from dialectic_mcp.rules.own_tokens import without_tokens
from dialectic_mcp.server.app import Context
from dialectic_mcp.server.http_gate import BEARER, TurnedAway
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.service.agents import outages, standings
from dialectic_mcp.service.agents.observing import observe

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service

# An approval is not spent on a call whose hook gives up within this many seconds.
_WAY_BACK = 0.1
# Hooks have threads of their own, since calls that wait for a lock may hold all the others for half a minute.
_THREADS = 500
# A step's summary goes into the chain as the server's own words.
_SUMMARY = re.compile(r"[\w .,()+-]+", re.ASCII)
_STATUS = {"invalid_argument": 400, "unauthorized": 401, "too_large": 413}


def with_hooks(mcp: ASGIApp, runtime: Runtime) -> ASGIApp:
    """Answer hooks at the URL of MCP, behind the same gate. Their media type tells them apart."""
    threads, stalls = anyio.CapacityLimiter(_THREADS), Stalls()

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        media_type = Headers(scope=scope).get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and media_type == wire.MEDIA_TYPE:
            response = await _respond(Request(scope, receive), runtime, threads, stalls)
            await response(scope, receive, send)
        else:
            await mcp(scope, receive, send)

    return application


def observed_as(caller: Caller, context: Context) -> Caller:
    """Add what tells which of the token's conversations makes an MCP call: the call's id, or the conversation's."""
    assert context.request is not None
    meta = context.meta or {}
    call_id = next(filter(None, (host.call_id(meta) for host in HOSTS.values())), None)
    named = unquote(context.request.headers.get(wire.CONVERSATION_HEADER, ""))
    for host in HOSTS.values():
        if conversation := host.conversation_of_call(meta):
            named = conversation_name(host.name, conversation)
    if not (call_id or named):
        return caller
    return replace(
        caller, call_id=host_name(call_id) if call_id else None, conversation=_name(named) if named else None
    )


async def _respond(
    request: Request, runtime: Runtime, threads: anyio.CapacityLimiter, stalls: Stalls
) -> Response:
    try:
        body = await _body(request)
        reply = await runtime.call(
            partial(_reply, stalls=stalls, bearer=request.scope[BEARER], body=body), threads
        )
    except Refusal as refusal:
        if status := _STATUS.get(refusal.code):
            return TurnedAway(status, str(refusal)).response
        logger().error("hook_failed", cause=str(refusal))
        return TurnedAway(503, "storage: the server cannot use its database. Try again shortly.").response
    except ClientDisconnect:
        return Response(status_code=400)
    except Exception:
        logger().exception("hook_failed")
        return TurnedAway(500, "internal_error: the server failed, and approved nothing.").response
    return Response(wire.write(reply), media_type=wire.MEDIA_TYPE)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > wire.LARGEST:
            raise Refusal("too_large", f"a hook's report has at most {wire.LARGEST >> 20} MB.")
    return bytes(body)


def _reply(service: "Service", stalls: Stalls, bearer: Bearer, body: bytes) -> wire.HookReply:
    """Answer a report. If that fails before a call, give the hook the standing that can still be read."""
    report = wire.read_report(body)
    caller, seen = _caller(bearer, report), _checked(report.observation)
    policy = Policy.of(service.settings)

    def job(seconds: float) -> wire.HookReply:
        until = service.clock() + seconds
        if isinstance(seen, Intent | Done):
            now = service.read(standings.restraints, caller)
            if report.policy != wire.key_of(Standing(policy, now)):
                return wire.HookReply(wire.VERSION, None, policy, tuple(now))
        answer = observe(service, caller, seen, until)
        return wire.HookReply(wire.VERSION, answer, policy, tuple(service.read(standings.restraints, caller)))

    seconds = report.seconds - _WAY_BACK
    if not isinstance(seen, Intent):
        return stalls.attempt(caller.lineage[-1], job, seconds, patient=False)
    try:
        # An approval is worth the whole wait.
        return stalls.attempt(caller.lineage[-1], job, seconds - READING, patient=seen.stakes is not None)
    except Refusal as fault:
        if fault.code not in outages.FAULTS:
            raise
        logger().error("hook_failed", cause=str(fault))
    readable = outages.readable_restraints(service.settings, caller)
    return wire.HookReply(wire.VERSION, None, policy, tuple(readable), cannot_write=True)


def _caller(bearer: Bearer, report: wire.HookReport) -> Caller:
    """The token alone says whose family it is. No name in a report has a slash, so none leads out of it."""
    folder = printable(without_tokens(report.folder or ""))
    return Caller(
        bearer.name,
        "bearer",
        client=_name(report.host),
        cwd=folder or None,
        hook=True,
        subagent=_name(report.subagent) if report.subagent else None,
        conversation=_name(report.conversation),
        bearer=bearer,
    )


def _name(text: str) -> str:
    return host_name(without_tokens(text))


def _checked(seen: Observation) -> Observation:
    """Refuse what no hook sends. Nobody is asked in a remote host's prompt: they need not be the operator."""
    if isinstance(seen, Intent | Done | TurnEnd):
        # Only this server's operator loosens its policy.
        seen = replace(seen, off=False)
    if isinstance(seen, Intent):
        _require_sealed(seen.action)
        seen = replace(
            seen, attended=False, server_call_id=seen.server_call_id and host_name(seen.server_call_id)
        )
    if isinstance(seen, Done):
        _require_sealed(seen.performed)
        if not _SUMMARY.fullmatch(without_tokens(seen.summary)):
            raise Refusal("invalid_argument", "a step's summary is a few plain words.")
        seen = replace(seen, ran=None)
    return masked_again(seen)


def _require_sealed(action: Action | Sealed) -> None:
    if not (isinstance(action, Sealed) and action.keys):
        raise Refusal("invalid_argument", "an action comes sealed, with the hashes of its spellings.")
