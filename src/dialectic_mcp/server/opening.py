"""The start of a connection, in which the client has yet to choose a revision of the protocol."""

from collections.abc import Callable
from typing import Any, Self

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.runner import serve_dual_era_loop

from dialectic_mcp.hosts.payloads import object_at, text_at


class Opening:
    """Passes the incoming messages on, and itself answers each `server/discover` that precedes all other requests.

    If the server is slow to start, a client such as Copilot CLI follows `server/discover` with `initialize`.
    The SDK would choose its revision by the first, refuse the second, and leave the agent with no tools.
    """

    def __init__(
        self, server: Server[Any], incoming: Any, outgoing: Any, greet: Callable[[str], None]
    ) -> None:
        self._server, self._incoming, self._outgoing = server, incoming, outgoing
        # It is told the client's name at each request, until one has chosen the revision.
        self._greet: Callable[[str], None] | None = greet

    async def receive(self) -> Any:
        """Return the next message."""
        while True:
            received = await self._incoming.receive()
            request = getattr(received, "message", None)
            if not (self._greet and isinstance(request, types.JSONRPCRequest)):
                return received
            self._greet(_client_in(request.params or {}))
            if request.method != "server/discover":
                self._greet = None
                return received
            await self._outgoing.send(await self._answer_apart(received))

    async def _answer_apart(self, request: Any) -> Any:
        """Have the SDK answer a request on a connection of its own."""
        ask, asked = anyio.create_memory_object_stream[Any](1)
        answer, answered = anyio.create_memory_object_stream[Any](1)
        ask.send_nowait(request)
        with answered:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(
                    lambda: serve_dual_era_loop(self._server, asked, answer, lifespan_state=None)
                )
                with ask:
                    reply = await answered.receive()
        return reply

    async def aclose(self) -> None:
        """Close the stream underneath."""
        await self._incoming.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _client_in(params: dict[str, Any]) -> str:
    in_meta = object_at(object_at(params, "_meta"), "io.modelcontextprotocol/clientInfo")
    return text_at(object_at(params, "clientInfo") or in_meta, "name")
