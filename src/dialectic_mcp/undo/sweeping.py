"""Keeping the store within its age and its size.

Each copy renews the contents that it has. So a content's time of modification tells when it was last needed, and
only the search for superseded versions has to read the records.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dialectic_mcp.settings import UndoTable
from dialectic_mcp.undo.contents import UNFINISHED
from dialectic_mcp.undo.copies import Copies, Copy

# Bytes. A larger file is copied late, and its superseded versions go first.
LARGE = 100_000

_DAY = 86400
# Seconds between two sweeps, unless a copy adds this share of the store's size.
_INTERVAL = 60
_MUCH = 0.01
# A store that is too large is cut to this share of its size, so that the next copy need not cut it again.
_CUT_TO = 0.9
# Seconds after which a draft is taken to have lost its writer.
_ABANDONED = 3600


class _Stored(NamedTuple):
    modified: float
    size: int
    path: Path


def size_of(copies: Copies) -> int:
    """Add up the bytes of all contents and records."""
    return sum(each.size for folder in (copies.contents.folder, copies.folder) for each in _in(folder))


def sweep_if_due(copies: Copies, limits: UndoTable, *, added: int = 0, spared: Copy | None = None) -> None:
    """Sweep if much was just added, or if the last sweep was a while ago. What cannot be deleted is left."""
    marker = copies.folder / "swept"
    with suppress(OSError):
        since = time.time() - marker.stat().st_mtime if marker.exists() else _INTERVAL
        if added >= _MUCH * limits.max_bytes or not 0 <= since < min(_INTERVAL, _lifetime(limits)):
            marker.touch(0o600)
            _sweep(copies, limits, spared)


def _lifetime(limits: UndoTable) -> float:
    """Switching copies off does not delete those that there are. They expire as by default."""
    return (limits.days or UndoTable().days) * _DAY


def _sweep(copies: Copies, limits: UndoTable, spared: Copy | None) -> None:
    now = time.time()
    for turn in _in(copies.turns_folder):
        if now - turn.modified > max(_lifetime(limits), _DAY):
            _delete(turn)

    needed = spared.contents if spared else set()
    size, removable = 0, []
    for each in sorted([*_in(copies.contents.folder), *_in(copies.folder)]):
        name, age = each.path.name, now - each.modified
        if name.startswith((UNFINISHED, ".")):
            if age > _ABANDONED:
                _delete(each)
        elif name in needed or name == "swept" or (spared and spared.id in name):
            size += each.size
        elif age > _lifetime(limits):
            _delete(each)
        else:
            size += each.size
            removable.append(each)
    if size <= limits.max_bytes:
        return

    superseded = _superseded(copies)
    for each in sorted(removable, key=lambda each: not (each.size > LARGE and each.path.name in superseded)):
        if size <= _CUT_TO * limits.max_bytes:
            return
        _delete(each)
        size -= each.size


def _superseded(copies: Copies) -> set[str]:
    """Find the contents that are not the latest copied version of any file."""
    latest: dict[tuple[str, bool], str] = {}
    versions = set()
    for copy in copies.newest_first():
        for each in copy.files:
            latest.setdefault((each.path, each.staged), each.content)
            versions.add(each.content)
    return versions - set(latest.values())


def _in(folder: Path) -> Iterator[_Stored]:
    """List a folder's files, and the folders of drafts."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.is_file() or entry.name.startswith("."):
                    status = entry.stat()
                    yield _Stored(status.st_mtime, status.st_size, Path(entry.path))


def _delete(stored: _Stored) -> None:
    with suppress(OSError):
        if stored.path.is_dir():
            shutil.rmtree(stored.path)
        # Another conversation may have renewed it since it was listed.
        elif stored.path.stat().st_mtime == stored.modified:
            stored.path.unlink()
