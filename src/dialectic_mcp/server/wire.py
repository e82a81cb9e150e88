"""Writing replies to stdout. The SDK goes to a thread twice for each, which costs a tenth of a call."""

import os
import select
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import anyio.to_thread


class _Wire(anyio.AsyncFile[str]):
    async def write(self, b: str) -> int:
        # A pipe that has room takes this much at once. More might block, and so hold up other calls.
        if len(b.encode()) <= select.PIPE_BUF and select.select([], [self.wrapped], [], 0)[1]:
            return self._send(b)
        return await anyio.to_thread.run_sync(self._send, b)

    async def flush(self) -> None:
        """`write` has done it."""

    def _send(self, text: str) -> int:
        written = self.wrapped.write(text)
        self.wrapped.flush()
        return written


@contextmanager
def claimed_stdout() -> Iterator[anyio.AsyncFile[str] | None]:
    """Provide the client's end of stdout; stray output goes to stderr meanwhile. None leaves it to the SDK."""
    if os.name != "posix":
        yield None
        return
    with os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(2, 1)
        try:
            yield _Wire(wire)
        finally:
            os.dup2(wire.fileno(), 1)
