"""What an HTTP request has to pass before it reaches MCP, and the health check."""

import asyncio
import math
import time
from functools import partial

from mcp import types
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dialectic_mcp.errors import Refusal
from dialectic_mcp.logs import logger
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.http_rate import RateLimit
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.service.agents import tokens

# The key in the request's scope under which the gate leaves the name that the token proved.
BEARER = "dialectic.bearer"
# JSON spells a byte in up to six, so an action and a result of 1 MB each may take 12. The rest fits in one.
LARGEST_BODY = 13 * 2**20
HEALTH_SECONDS = 3.0
CONSOLE = "/console"


class Denied(Exception):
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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self._mcp
        try:
            match scope["path"].removesuffix("/"):
                case "/mcp":
                    scope[BEARER] = await self._admit(scope)
                case "/healthz":
                    answer = await self._health()
                case path if self._console and f"{path}/".startswith(f"{CONSOLE}/"):
                    answer = self._console
                case _:
                    raise Denied(
                        404, "not_found: nothing is served here. MCP is at /mcp, and the console at /console."
                    )
        except Denied as denied:
            answer = denied.response
        await answer(scope, receive, send)

    async def _admit(self, scope: Scope) -> str:
        """Judge a request by its headers alone, and return who sent it."""
        headers = Headers(scope=scope)
        self._check_names(headers, scope["server"][0] if scope.get("server") else None)
        name = await self._authenticate(headers.getlist("authorization"))
        if wait := self._limit.take(name, time.monotonic()):
            seconds = str(math.ceil(wait))
            raise Denied(
                429,
                f"rate_limited: you may make {self._limit.rate:g} calls a second. Try again in {seconds} s.",
                {"Retry-After": seconds},
            )
        # The SDK holds a body of undeclared length to the same limit as it arrives.
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            raise Denied(413, f"too_large: a request has at most {LARGEST_BODY >> 20} MB. Send less.")
        return name

    def _check_names(self, headers: Headers, address: str | None) -> None:
        remedy = "is not a name of this server. The operator can add it with --public-name."
        if not self._names.has_host(headers.getlist("host"), address):
            raise Denied(421, f"unauthorized: the Host header {remedy}")
        if not self._names.has_origin(headers.getlist("origin"), address):
            raise Denied(403, f"unauthorized: the Origin header {remedy}")

    async def _authenticate(self, headers: list[str]) -> str:
        """Return the name that the Authorization header proves, or deny the request."""
        scheme, _, secret = headers[0].partition(" ") if len(headers) == 1 else ("", "", "")
        remedy = "Send `Authorization: Bearer TOKEN` with a token from `dialectic token add NAME`."
        if scheme.lower() != "bearer":
            raise Denied(401, f"unauthorized: no bearer token came. {remedy}", {"WWW-Authenticate": "Bearer"})
        name = await self._bearer_of(secret)
        if name is None:
            raise Denied(
                401,
                f"unauthorized: the token is unknown, revoked or a delegate's, or is an operator's. {remedy}",
                {"WWW-Authenticate": 'Bearer error="invalid_token"'},
            )
        return name

    async def _bearer_of(self, secret: str) -> str | None:
        """Look up whose token this is, or deny with 503 if the database fails.

        Nothing is cached, so a revocation counts at once. The cause of a fault goes only to the log.
        """
        try:
            name = await self._runtime.call(partial(tokens.bearer_of, secret=secret))
        except Exception as error:
            if not self._database_away:
                logger().error("database_away", cause=str(error), exc_info=not isinstance(error, Refusal))
            self._database_away = True
            raise Denied(
                503, "storage: the server cannot read its database. Try again shortly.", {"Retry-After": "1"}
            ) from None
        if self._database_away:
            logger().info("database_back")
        self._database_away = False
        return name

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
        except Denied:
            return False
        return True
