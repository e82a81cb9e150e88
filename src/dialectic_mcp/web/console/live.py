"""Telling open pages that the record has changed, in whichever process it changed."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.views import events, inbox
from dialectic_mcp.web.console.visits import Runner

POLL_SECONDS = 0.3
# Ages, and what enters the inbox by waiting, change with no event. This also keeps a proxy from hanging up.
TICK_SECONDS = 20.0


class Changes:
    """One poll of the database for all the open pages of a process, and only while there are any.

    Each poll also settles the deadlines that have come, so a review escalates on time while a person watches.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._listeners: set[asyncio.Event] = set()
        self._polling: asyncio.Task[None] | None = None
        self._released = False
        self._message = ""

    async def stream(self, is_signed_in: Callable[[], Awaitable[bool]]) -> AsyncIterator[str]:
        """Yield server-sent events: how things stand now, and then each change."""
        woken = asyncio.Event()
        self._listeners.add(woken)
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        elif self._message:
            woken.set()
        try:
            while not self._released:
                await woken.wait()
                woken.clear()
                if self._released or not await is_signed_in():
                    return
                yield self._message
        finally:
            self._listeners.discard(woken)

    def release(self) -> None:
        """End every stream, as the server stops."""
        self._released = True
        self._tell("")

    async def _poll(self) -> None:
        version, tick_at = None, 0.0
        while self._listeners and not self._released:
            try:
                latest = await self._runner.call(lambda service: service.read(events.version))
                if latest != version or time.monotonic() >= tick_at:
                    count = await self._runner.call(lambda service: service.read(inbox.count))
                    version, tick_at = latest, time.monotonic() + TICK_SECONDS
                    self._tell(f"data: {count}\n\n")
            except Exception as error:
                if version is not None:
                    logger().error("console_blind", cause=str(error), exc_info=not isinstance(error, Refusal))
                # Pages must not look live while nothing can be read.
                version = None
                self._tell("data: away\n\n")
            await asyncio.sleep(POLL_SECONDS)
        self._message = ""

    def _tell(self, message: str) -> None:
        self._message = message
        for woken in self._listeners:
            woken.set()
