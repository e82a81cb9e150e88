"""What an HTTP request has to pass before it reaches MCP, and the health check."""

import asyncio
import math
import time
from collections import OrderedDict
from functools import partial

import anyio
from mcp import types
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.agents.caller import Bearer
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.service.agents import tokens

# The key in the request's scope under which the gate leaves the request's `Bearer`.
BEARER = "dialectic.bearer"
# JSON spells a byte in up to six, so an action and a result of 1 MB each may take 12. The rest fits in one.
LARGEST_BODY = 13 * 2**20
_THREADS = 40
HEALTH_SECONDS = 3.0
CONSOLE = "/console"
_REMEDY = "Send `Authorization: Bearer TOKEN` with a token from `dialectic token add NAME`."
BURST_SECONDS = 2.0
# Enough for a client's handshake and first call, however low the rate.
SMALLEST_BURST = 5


class TurnedAway(Exception):
    """A request that goes no further. The body is a JSON-RPC error, whose message clients show."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        code = types.INTERNAL_ERROR if status >= 500 else types.INVALID_REQUEST
        body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
        self.response = JSONResponse(body, status, headers)


class Gate:
    """The ASGI application in front of MCP. It checks Host, Origin, token, rate and size, in that order."""

    def __init__(self, mcp: ASGIApp, runtime: Runtime, names: Names, console: ASGIApp | None = None) -> None:
        self._mcp, self._runtime, self._names, self._console = mcp, runtime, names, console
        self._limit = RateLimit(runtime.settings.http.rate_limit)
        self._probe: asyncio.Task[bool] | None = None
        self._database_away = False
        # Tokens have threads of their own, since calls that wait for a lock may hold all the others.
        self._threads = anyio.CapacityLimiter(_THREADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp
        try:
            match scope["path"].removesuffix("/"):
                case "/mcp":
                    headers = Headers(scope=scope)
                    self._check_names(headers, scope["server"][0] if scope.get("server") else None)
                    secret = _secret_in(headers.getlist("authorization"))
                    bearer = scope[BEARER] = await self._authenticate(secret)
                    answer = self._over_limit(headers, bearer.name) or self._mcp
                    send = _unless_revoked(bearer, scope, receive, send)
                case "/healthz":
                    answer = await self._health()
                case path if self._console and f"{path}/".startswith(f"{CONSOLE}/"):
                    answer = self._console
                case _:
                    raise TurnedAway(
                        404, "not_found: nothing is served here. MCP is at /mcp, and the console at /console."
                    )
        except TurnedAway as denied:
            answer = denied.response
        await answer(scope, receive, send)

    def _over_limit(self, headers: Headers, name: str) -> Response | None:
        """Return the refusal of a request that comes too soon, or declares too large a body."""
        if wait := self._limit.take(name, time.monotonic()):
            seconds = str(math.ceil(wait))
            return TurnedAway(
                429,
                f"rate_limited: you may make {self._limit.rate:g} calls a second. Try again in {seconds} s.",
                {"Retry-After": seconds},
            ).response
        # The SDK holds a body of undeclared length to the same limit as it arrives.
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return TurnedAway(
                413, f"too_large: a request has at most {LARGEST_BODY >> 20} MB. Send less."
            ).response
        return None

    def _check_names(self, headers: Headers, address: str | None) -> None:
        remedy = "is not a name of this server. The operator can add it with --public-name."
        if not self._names.has_host(headers.getlist("host"), address):
            raise TurnedAway(421, f"unauthorized: the Host header {remedy}")
        if not self._names.has_origin(headers.getlist("origin"), address):
            raise TurnedAway(403, f"unauthorized: the Origin header {remedy}")

    async def _authenticate(self, secret: str) -> Bearer:
        """Say whom the token proves now, or deny the request."""
        bearer = await self._bearer_of(secret)
        if bearer is None:
            raise _invalid_token()
        return bearer

    async def _bearer_of(self, secret: str) -> Bearer | None:
        """Look up whose token this is, or deny with 503 if the database fails. The cause goes only to the log."""
        try:
            bearer = await self._runtime.call(partial(tokens.bearer_of, secret=secret), self._threads)
        except Exception as error:
            if not self._database_away:
                logger().error("database_away", cause=str(error), exc_info=not isinstance(error, Refusal))
            self._database_away = True
            raise TurnedAway(
                503, "storage: the server cannot read its database. Try again shortly.", {"Retry-After": "1"}
            ) from None
        if self._database_away:
            logger().info("database_back")
        self._database_away = False
        return bearer

    async def _health(self) -> Response:
        """Answer `/healthz` by whether tokens can be checked.

        Checks that come together share one probe, so a database that hangs ties up one thread.
        """
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._can_check_tokens())
        done, _ = await asyncio.wait([self._probe], timeout=HEALTH_SECONDS)
        healthy = any(probe.result() for probe in done)
        return JSONResponse(
            {"status": "ok" if healthy else "unavailable"},
            200 if healthy else 503,
            {"Cache-Control": "no-store"},
        )

    async def _can_check_tokens(self) -> bool:
        try:
            await self._bearer_of("")
        except TurnedAway:
            return False
        return True


def _invalid_token() -> TurnedAway:
    return TurnedAway(
        401,
        f"unauthorized: the token is unknown, revoked or a delegate's, or is an operator's. {_REMEDY}",
        {"WWW-Authenticate": 'Bearer error="invalid_token"'},
    )


def _unless_revoked(bearer: Bearer, scope: Scope, receive: Receive, send: Send) -> Send:
    """Wrap `send`, so that a token that was revoked while its call waited gets the usual 401."""

    async def checked(message: Message) -> None:
        if not bearer.revoked:
            await send(message)
        elif message["type"] == "http.response.start":
            await _invalid_token().response(scope, receive, send)

    return checked


def _secret_in(headers: list[str]) -> str:
    """Return the token in the one Authorization header, or deny the request."""
    scheme, _, secret = headers[0].partition(" ") if len(headers) == 1 else ("", "", "")
    if scheme.lower() != "bearer":
        raise TurnedAway(
            401, f"unauthorized: no bearer token came. {_REMEDY}", {"WWW-Authenticate": "Bearer"}
        )
    return secret


class RateLimit:
    """Counts each agent's calls in this process, and allows a short burst above the rate."""

    def __init__(self, rate: float) -> None:
        """`rate` is in calls a second; 0 is no limit."""
        self.rate = rate
        self._burst = max(rate * BURST_SECONDS, SMALLEST_BURST)
        # Least recently served first. A full bucket needs no entry.
        self.full_at: OrderedDict[str, float] = OrderedDict()

    def take(self, agent: str, now: float) -> float:
        """Count a call and return 0, or return the seconds until one may be made."""
        if not self.rate:
            return 0.0
        while self.full_at and next(iter(self.full_at.values())) <= now:
            self.full_at.popitem(last=False)
        owed = max(self.full_at.get(agent, now) - now, 0.0)
        # The slack keeps rounding from costing a burst its last call.
        excess = owed * self.rate + 1 - self._burst
        if excess > 0.001:
            return excess / self.rate
        self.full_at[agent] = now + owed + 1 / self.rate
        self.full_at.move_to_end(agent)
        return 0.0
