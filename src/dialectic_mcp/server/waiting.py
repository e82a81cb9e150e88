"""`get_session(wait_seconds)`: waiting with no thread, transaction or lock held."""

import asyncio
import time
from typing import TYPE_CHECKING

import anyio

from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.replies import SessionReply
from dialectic_mcp.server import arguments
from dialectic_mcp.server.runtime import Runtime

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.service.sessions import Glance


async def wait_for_turn(runtime: Runtime, caller: Caller, sent: arguments.GetSession) -> SessionReply:
    give_up = time.monotonic() + sent.wait_seconds

    def look(service: "Service") -> "Glance":
        from dialectic_mcp.service import sessions

        return service.read(sessions.get_session, caller, sent.session_id)

    while True:
        glance = await runtime.call(look)
        sent.session_id = glance.reply.session_id
        left = give_up - time.monotonic()
        if glance.ready or left <= 0:
            return glance.reply
        await _until_changed(runtime.service(), glance, left)


async def _until_changed(service: "Service", glance: "Glance", seconds: float) -> None:
    """Nobody else may be there to notice a deadline, so the waiter wakes for that too."""
    if glance.deadline is not None:
        seconds = min(seconds, max(glance.deadline - service.clock(), 0.05))
    loop, changed = asyncio.get_running_loop(), asyncio.Event()
    with (
        service.watcher.watching(
            glance.reply.session_id, glance.version, lambda: loop.call_soon_threadsafe(changed.set)
        ),
        anyio.move_on_after(seconds),
    ):
        await changed.wait()
