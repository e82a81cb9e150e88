"""A running server's way to the use cases. The store loads only after the tool list is served."""

import asyncio
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

import anyio
import anyio.to_thread

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import Settings

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service

R = TypeVar("R")

# A client that does not ask for the tools gets a warm server after this many seconds.
WARM_UP_AFTER = 1.0


class Runtime:
    """Holds a server's settings and its lazily opened service, and runs its background work."""

    def __init__(self, settings: Settings, service: "Service | None" = None) -> None:
        self.settings = settings
        self._service = service
        self._opening = threading.Lock()
        self._started = time.time()
        self.tools_listed: anyio.Event | None = None

    def service(self) -> "Service":
        """Open the database at first use. If that fails, the next call tries again."""
        with self._opening:
            if self._service is None:
                from dialectic_mcp.service.core import Service

                self._service = Service(self.settings)
            return self._service

    async def call(self, job: "Callable[[Service], R]", threads: anyio.CapacityLimiter | None = None) -> R:
        """Run a job off the event loop, since it may wait for a lock or the disk. It may bring its own `threads`."""
        return await anyio.to_thread.run_sync(lambda: job(self.service()), limiter=threads)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the warm-up, the model reviewer and the notifier while the server lives, then close the database."""
        self.tools_listed = anyio.Event()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._beside_the_calls, self.tools_listed)
                yield
                tasks.cancel_scope.cancel()
        finally:
            if self._service:
                self._service.close()

    async def _beside_the_calls(self, tools_listed: anyio.Event) -> None:
        await self._warm_up(tools_listed)
        if not (self.settings.reviewer.configured or self.settings.notify.configured):
            return
        with _cancelled_before_termination():
            async with anyio.create_task_group() as tasks:
                if self.settings.reviewer.configured:
                    tasks.start_soon(self._review)
                if self.settings.notify.configured:
                    tasks.start_soon(self._notify)

    async def _review(self) -> None:
        worker = await anyio.to_thread.run_sync(import_module, "dialectic_mcp.reviewers.worker")
        await worker.work(self.service)

    async def _notify(self) -> None:
        notifier = await anyio.to_thread.run_sync(import_module, "dialectic_mcp.notify.notifier")
        running = ExitStack()
        running.enter_context(notifier.notifying(self.settings, self.service, self._started))
        try:
            await anyio.sleep_forever()
        finally:
            # Leaving waits a moment for a delivery that is under way.
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(running.close)

    async def _warm_up(self, tools_listed: anyio.Event) -> None:
        """Open the database once the tool list has gone out, so that the first call need not."""
        with anyio.move_on_after(WARM_UP_AFTER):
            await tools_listed.wait()
        # Let the list go out first: importing holds the interpreter.
        await anyio.sleep(0.05)
        # A database that does not open is reported by the call that needs it.
        with suppress(Refusal):
            await self.call(lambda _: None)


@contextmanager
def _cancelled_before_termination() -> Iterator[None]:
    """Where SIGTERM would end the process at once, let the block clear up first."""
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    loop, scope = asyncio.get_running_loop(), anyio.CancelScope()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(scope.cancel))
    try:
        with scope:
            yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if scope.cancel_called:
            signal.raise_signal(signal.SIGTERM)
