"""A look at a client's first request, before the SDK answers it."""

from collections.abc import Callable
from typing import Any, Self

import anyio
from mcp import types

from dialectic_mcp.hosts.copilot import Copilot
from dialectic_mcp.hosts.payloads import object_at, text_at

# Seconds. A request that was written before the server started is read well within this.
_ALREADY_WAITING = 0.1


class Opening:
    """The incoming messages, unchanged but for a first request that the client has already given up on.

    If the server is slow to start, Copilot CLI follows its `server/discover` with `initialize`. The SDK
    would choose its revision by the first, refuse the second, and leave the agent with no tools.
    """

    def __init__(self, incoming: Any, greet: Callable[[str], None]) -> None:
        self._incoming = incoming
        # Is told the client's name, once.
        self._greet: Callable[[str], None] | None = greet
        self._ahead: list[Any] = []

    async def receive(self) -> Any:
        """Return the next message."""
        received = self._ahead.pop() if self._ahead else await self._incoming.receive()
        if not (self._greet and (request := _request_in(received))):
            return received
        greet, self._greet = self._greet, None
        greet(client := _client_in(request.params or {}))
        if request.method == "server/discover" and client == Copilot.client:
            with anyio.move_on_after(_ALREADY_WAITING):
                while following := await self._incoming.receive():
                    if (second := _request_in(following)) and second.method == "initialize":
                        return following
                    if second:
                        self._ahead.append(following)
                        break
        return received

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


def _request_in(received: object) -> types.JSONRPCRequest | None:
    message = getattr(received, "message", None)
    return message if isinstance(message, types.JSONRPCRequest) else None


def _client_in(params: dict[str, Any]) -> str:
    in_meta = object_at(object_at(params, "_meta"), "io.modelcontextprotocol/clientInfo")
    return text_at(object_at(params, "clientInfo") or in_meta, "name")
