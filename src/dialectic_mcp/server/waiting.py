"""`get_session(wait_seconds)`: waiting with no thread, transaction or lock held."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

import anyio

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.server import arguments
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.service.replies import Reply

if TYPE_CHECKING:
    from starlette.requests import Request

    from dialectic_mcp.service.core import Service
    from dialectic_mcp.service.reviews.sessions import Glance

# How many woken waiters read the database at once, so that a crowd of them leaves room for other calls.
READERS = 4


@contextmanager
def while_connected(request: "Request | None") -> Iterator[None]:
    """Cancel the block if the client of this HTTP request hangs up. The SDK would watch every call, at a price."""
    if request is None:
        yield
        return

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    with anyio.CancelScope() as scope:
        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()


class Waiters:
    """The `get_session` calls of one server that are waiting for a review to change."""

    def __init__(self) -> None:
        self._asleep: set[asyncio.Event] = set()
        self._readers = asyncio.Semaphore(READERS)
        self._released = False

    def release(self) -> None:
        """End every wait, now and from now on, as if its time had run out."""
        self._released = True
        for changed in self._asleep:
            changed.set()

    async def wait_for_turn(self, runtime: Runtime, caller: Caller, sent: arguments.GetSession) -> Reply:
        """Return the review once it is the caller's move, it ends or has news; after that time, where it stands."""
        give_up = time.monotonic() + sent.wait_seconds

        def look(before: "Glance | None", service: "Service") -> "Glance":
            from dialectic_mcp.service.reviews import sessions

            waiting = sent.wait_seconds > 0
            return sessions.glance(service, caller, sent.session_id, waiting=waiting, before=before)

        def look_unless_locked(before: "Glance", service: "Service") -> "Glance | None":
            from dialectic_mcp.service.agents import tokens
            from dialectic_mcp.store.database import Locked

            if caller.bearer:
                tokens.require_valid(service, caller.bearer)
            with suppress(Locked), service.database.skipping_locks():
                return look(before, service)
            return None

        glance = await runtime.call(partial(look, None))
        sent.session_id = glance.reply.session_id
        while not (glance.ready or self._released) and (left := give_up - time.monotonic()) > 0:
            await self._until_changed(runtime.service(), glance, left)
            async with self._readers:
                if self._released:
                    break
                seen = await runtime.call(partial(look_unless_locked, glance))
            # One that has to wait for a lock keeps no other from reading.
            glance = seen or await runtime.call(partial(look, glance))
        return glance.reply

    async def _until_changed(self, service: "Service", glance: "Glance", seconds: float) -> None:
        """Sleep until the review changes, for at most `seconds`.

        Nobody else may be there to notice a deadline, so the waiter wakes for that too.
        """
        if glance.deadline is not None:
            seconds = min(seconds, max(glance.deadline - service.clock(), 0.05))
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        self._asleep.add(changed)
        try:
            with (
                service.watcher.watching(
                    glance.reply.session_id, glance.version, lambda: loop.call_soon_threadsafe(changed.set)
                ),
                anyio.move_on_after(seconds),
            ):
                await changed.wait()
        finally:
            self._asleep.remove(changed)
