"""Serving a fleet over streamable HTTP. A replica keeps nothing between requests."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

import anyio.to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.server import http_process
from dialectic_mcp.server.app import Context, build_server, client_name
from dialectic_mcp.server.http_gate import BEARER, CONSOLE, LARGEST_BODY, Gate
from dialectic_mcp.server.http_hook import observed_as, with_hooks
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.server.waiting import Waiters
from dialectic_mcp.settings import Settings

# A call that waits for a lock keeps its thread. There must be some left for other agents and for /healthz.
THREADS = 500


class ConsoleApp(Protocol):
    """The ASGI application under `/console`, which admits people by its own rules."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None: ...

    def release(self) -> None:
        """End its event streams."""


def serve(
    settings: Settings,
    host: str,
    port: int,
    public_names: Sequence[str],
    make_console: Callable[[Runtime, Names], ConsoleApp],
) -> None:
    """Listen on a host and port, and serve MCP and the console until a signal comes."""
    host = host.strip().strip("[]")
    with http_process.listen(host, port) as listener:
        names = Names([host.partition("%")[0], *settings.http.public_names, *public_names])
        runtime = Runtime(settings)
        # A database that does not open stops the start, where the operator sees it.
        runtime.service()
        if settings.agent:
            logger().warning("agent_ignored", why="Over HTTP the token says who is calling.")
        asyncio.run(_run(runtime, names, listener, make_console(runtime, names)))


@asynccontextmanager
async def application(
    runtime: Runtime, names: Names, waiters: Waiters, console: ConsoleApp | None = None
) -> AsyncIterator[Gate]:
    """Provide the ASGI application. The gate checks Host and Origin, on whichever address it listens."""
    manager = StreamableHTTPSessionManager(
        build_server(runtime, identify, waiters),
        stateless=True,
        json_response=True,
        max_request_body_size=LARGEST_BODY,
    )
    async with manager.run():
        yield Gate(with_hooks(manager.handle_request, runtime), runtime, names, console)


def identify(context: Context) -> Caller:
    """Name the caller of a request.

    The token alone says who calls. Before revision 2026-07-28, a call does not name its client.
    """
    assert context.request is not None, "every call over HTTP has its request"
    bearer = context.request.scope[BEARER]
    return observed_as(Caller(bearer.name, "bearer", client=client_name(context), bearer=bearer), context)


async def _run(runtime: Runtime, names: Names, listener: socket.socket, console: ConsoleApp) -> None:
    waiters = Waiters()
    anyio.to_thread.current_default_thread_limiter().total_tokens = THREADS

    def started() -> None:
        host, port = listener.getsockname()[:2]
        origin = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        logger().info("listening", url=f"{origin}/mcp", console=origin + CONSOLE, db=str(runtime.settings.db))

    def stopping() -> None:
        waiters.release()
        console.release()

    async with application(runtime, names, waiters, console) as gate:
        await http_process.run(gate, listener, started, stopping)
    logger().info("stopped")
