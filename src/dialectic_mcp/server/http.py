"""Serving a fleet over streamable HTTP. A replica keeps nothing between requests."""

import asyncio
import logging
import os
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from types import FrameType

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.errors import Refusal
from dialectic_mcp.logs import logger
from dialectic_mcp.own_tokens import without_tokens
from dialectic_mcp.server.app import Context, build_server, client_name
from dialectic_mcp.server.http_gate import BEARER, LARGEST_BODY, Gate
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.server.waiting import Waiters
from dialectic_mcp.settings import Settings

# How long calls in flight get to finish after a signal.
GRACE_SECONDS = 5.0
# Longer than clients and proxies keep an idle connection, so that none sends into one that is closing.
KEEP_ALIVE_SECONDS = 125


def serve(settings: Settings, host: str, port: int, public_names: Sequence[str]) -> None:
    """Listen on a host and port, and serve MCP until a signal comes."""
    host = host.strip().strip("[]")
    with _listen(host, port) as listener:
        names = Names([host.partition("%")[0], *settings.http.public_names, *public_names])
        runtime = Runtime(settings)
        # A database that does not open stops the start, where the operator sees it.
        runtime.service()
        logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLog()])
        if settings.agent:
            logger().warning("agent_ignored", why="Over HTTP the token says who is calling.")
        _allow_many_connections()
        asyncio.run(_run(runtime, names, listener))


@asynccontextmanager
async def application(runtime: Runtime, names: Names, waiters: Waiters) -> AsyncIterator[Gate]:
    """Provide the ASGI application. The gate checks Host and Origin, on whichever address it listens."""
    manager = StreamableHTTPSessionManager(
        build_server(runtime, identify, waiters),
        stateless=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=LARGEST_BODY,
    )
    async with manager.run():
        yield Gate(manager.handle_request, runtime, names)


def identify(context: Context) -> Caller:
    """Name the caller of a request.

    The token alone says who calls. Before revision 2026-07-28, a call does not name its client.
    """
    assert context.request is not None, "every call over HTTP has its request"
    return Caller(context.request.scope[BEARER], "bearer", client=client_name(context))


async def _run(runtime: Runtime, names: Names, listener: socket.socket) -> None:
    waiters = Waiters()
    async with application(runtime, names, waiters) as gate:
        config = uvicorn.Config(
            gate,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        await _Server(config, runtime, waiters).serve([listener])
    logger().info("stopped")


class _Server(uvicorn.Server):
    """Uvicorn's server, which also logs its address and ends the waits of `get_session` when it stops."""

    def __init__(self, config: uvicorn.Config, runtime: Runtime, waiters: Waiters) -> None:
        super().__init__(config)
        self._runtime, self._waiters = runtime, waiters

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for each in sockets or ():
            host, port = each.getsockname()[:2]
            url = f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"
            logger().info("listening", url=url, db=str(self._runtime.settings.db))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Begin to shut down.

        Unlike uvicorn's own, this does not raise the signal again, so the status is 0.
        """
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._waiters.release()
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._abandon)
        await super().shutdown(sockets)

    def _abandon(self) -> None:
        """Exit at once, when the time for calls in flight has run out.

        A thread that waits for the database cannot be stopped. What it has not committed is rolled back.
        """
        logger().warning("stopped", unanswered=len(self.server_state.tasks))
        os._exit(0)


class _LibraryLog(logging.Handler):
    """The warnings of the SDK and of uvicorn. They may quote a request, so tokens are struck out."""

    def emit(self, record: logging.LogRecord) -> None:
        log = logger().error if record.levelno >= logging.ERROR else logger().warning
        log(without_tokens(self.format(record)), source=record.name)


def _listen(host: str, port: int) -> socket.socket:
    """Open the listening socket, or refuse with the reason why it cannot be opened."""
    if not 0 <= port <= 65535:
        raise Refusal("invalid_argument", f"{port} is not a port. Give --port a number from 0 to 65535.")
    try:
        # Of a name's addresses, IPv4 comes first: every client tries that.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "that is no address"
        raise Refusal(
            "bad_config",
            f"cannot listen on {host}, port {port}: {cause.partition(' (')[0]}. Choose another --host or --port.",
        ) from None
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_many_connections() -> None:
    """Raise the limit on open files as far as allowed.

    Each waiting agent holds a connection, and the usual soft limit is 1,024 open files.
    """
    if sys.platform != "win32":
        import resource

        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
