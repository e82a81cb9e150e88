"""Which commands have passed in a working tree since its last edit, whichever agent ran them."""

import os
import time
from contextlib import suppress
from pathlib import Path

from dialectic_mcp.rules.digests import digest
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import look

# Bytes, for about 2,000 runs. The runs of a tree that has had more with no edit are forgotten.
_LARGEST_LOG = 64_000


class Passes:
    """The passes of each tree. Without a `folder` they are those of a replay: in memory, and no file is looked at.

    A tree has a log with a line for each run: its `invocations.key_of`, and when it passed, or 0 if it failed.
    Appending is cheap enough for every command, and loses no run of an agent that works alongside.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._in_memory: dict[str, dict[str, float]] = {}

    def note(self, tree: str, key: str, *, passed: bool) -> None:
        """Take this as the latest run of a command."""
        at = time.time() if passed else 0
        if not self._folder:
            self._in_memory.setdefault(tree, {})[key] = at
            return
        try:
            Path(self._folder).mkdir(0o700, parents=True, exist_ok=True)
            with self._log_of(tree).open("ab", buffering=0) as log:
                if log.tell() > _LARGEST_LOG:
                    log.truncate(0)
                log.write(f"{key} {at}\n".encode())
        except OSError:
            # An earlier pass must not outlast a failure.
            self.note_edit(tree)

    def note_edit(self, tree: str) -> None:
        """Forget all that has passed in a tree."""
        self._in_memory.pop(tree, None)
        if self._folder:
            with suppress(OSError):
                self._log_of(tree).unlink()

    def have_passed(self, tree: str, keys: frozenset[str]) -> bool:
        """Say whether all these commands have passed since the last edit, be it one that no hook saw."""
        times = self._read(tree)
        earliest = min((times.get(key, 0) for key in keys), default=0)
        return bool(earliest) and not (self._folder and _changed_since(tree, earliest))

    def _read(self, tree: str) -> dict[str, float]:
        if not self._folder:
            return self._in_memory.get(tree, {})
        try:
            lines = self._log_of(tree).read_text(encoding="utf-8").splitlines()
            return {key: float(at) for key, at in map(str.split, lines)}
        except (OSError, ValueError):
            # A log that stayed damaged would never show a pass again.
            self.note_edit(tree)
            return {}

    def _log_of(self, tree: str) -> Path:
        return Path(self._folder, f"{digest(tree)}.passes")


def _changed_since(tree: str, since: float) -> bool:
    """Say whether a tracked file was written or removed after this time. If git cannot list them, one may have been."""
    if not look(f"{tree}/.git"):
        return False
    try:
        names = Git().ask(tree, "ls-files", "-z").split("\0")[:-1]
    except Unanswered:
        return True
    now = time.time()
    # A file from an archive may be dated in the future.
    return any(since < _last_change(tree, name) <= now for name in names)


def _last_change(tree: str, name: str) -> float:
    """Find when a file was last written. A removal shows in the time of the nearest folder that is left."""
    try:
        return os.lstat(f"{tree}/{name}").st_mtime
    except OSError:
        return _last_change(tree, name.rpartition("/")[0]) if name else 0
