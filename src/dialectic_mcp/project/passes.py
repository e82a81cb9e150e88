"""Which commands have passed in a working tree since its last edit, whichever agent ran them."""

import os
import time
from contextlib import suppress

from pydantic import TypeAdapter

from dialectic_mcp.store.last_seen import LastSeen
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import look

# When each command passed, by its `invocations.key_of`, oldest first.
Times = dict[str, float]

_TIMES = TypeAdapter(Times)
_MOST_KEPT = 200


class Passes:
    """The passes of each tree. Without `last_seen` they are those of a replay: in memory, and no file is looked at."""

    def __init__(self, last_seen: LastSeen | None) -> None:
        self._last_seen = last_seen
        self._in_memory: dict[str, Times] = {}

    def note(self, tree: str, key: str, *, passed: bool) -> None:
        """Take this as the latest run of a command."""
        others = [(each, at) for each, at in self._read(tree).items() if each != key][-_MOST_KEPT:]
        self._write(tree, dict(others) | ({key: time.time()} if passed else {}))

    def note_edit(self, tree: str) -> None:
        """Forget all that has passed in a tree."""
        self._write(tree, {})

    def have_passed(self, tree: str, keys: frozenset[str]) -> bool:
        """Say whether all these commands have passed since the last edit, be it one that no hook saw."""
        times = self._read(tree)
        if not keys or not keys <= times.keys():
            return False
        return self._last_seen is None or not _changed_since(tree, min(times[key] for key in keys))

    def _read(self, tree: str) -> Times:
        if self._last_seen is None:
            return self._in_memory.get(tree, {})
        return self._last_seen.read(tree, _TIMES) or {}

    def _write(self, tree: str, times: Times) -> None:
        if self._last_seen is None:
            self._in_memory[tree] = times
        else:
            self._last_seen.write(tree, _TIMES.dump_json(times) if times else b"")


def _changed_since(tree: str, since: float) -> bool:
    """Say whether a tracked file was written after this time. If git cannot list them, one may have been."""
    if not look(f"{tree}/.git"):
        return False
    try:
        names = Git().ask(tree, "ls-files", "-z").split("\0")[:-1]
    except Unanswered:
        return True
    now = time.time()
    for name in names:
        with suppress(OSError):
            # A file from an archive may be dated in the future.
            if since < os.lstat(f"{tree}/{name}").st_mtime <= now:
                return True
    return False
