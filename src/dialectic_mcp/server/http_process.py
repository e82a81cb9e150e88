"""An HTTP server's process: its socket, its log and its orderly stop. It imports nothing of MCP."""

import asyncio
import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.own_tokens import without_tokens

# How long calls in flight get to finish after a signal.
GRACE_SECONDS = 5.0
# Longer than clients and proxies keep an idle connection, so that none sends into one that is closing.
KEEP_ALIVE_SECONDS = 125


async def run(
    app: ASGIApp, listener: socket.socket, started: Callable[[], None], stopping: Callable[[], None]
) -> None:
    """Serve until a signal comes. `stopping` must end whatever requests would wait for long."""
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLog()])
    _allow_many_connections()
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    await _Server(config, started, stopping).serve([listener])


class _Server(uvicorn.Server):
    """Uvicorn's server, which also tells when it has started and when it begins to stop."""

    def __init__(
        self, config: uvicorn.Config, started: Callable[[], None], stopping: Callable[[], None]
    ) -> None:
        super().__init__(config)
        self._on_start, self._on_stop = started, stopping

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_start()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Begin to shut down.

        Unlike uvicorn's own, this does not raise the signal again, so the status is 0.
        """
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop()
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


def listen(host: str, port: int, flags: str = "--host or --port") -> socket.socket:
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
            f"cannot listen on {host}, port {port}: {cause.partition(' (')[0]}. Choose another {flags}.",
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
