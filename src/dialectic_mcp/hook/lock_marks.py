"""Remembering from one hook's process to the next that an agent has waited for a lock in vain.

A mark is an empty file in the user's private folder of sockets.
"""

import time
from contextlib import suppress
from pathlib import Path

from dialectic_mcp.hook import handover
from dialectic_mcp.rules.digests import digest


class LockMark:
    """The mark of one agent in one database."""

    def __init__(self, db: str, agent: str) -> None:
        folder = handover.folder(create=True)
        self._file = Path(folder, f"{digest(f'{db} {agent}')}.locked") if folder else None

    def is_within(self, seconds: float) -> bool:
        """Say whether it was set in the last so many seconds."""
        with suppress(OSError):
            return self._file is not None and 0 <= time.time() - self._file.stat().st_mtime < seconds
        return False

    def set(self) -> None:
        """Note that the wait was just now."""
        if self._file:
            with suppress(OSError):
                self._file.touch()

    def clear(self) -> None:
        """Forget the wait."""
        if self._file:
            with suppress(OSError):
                self._file.unlink()
