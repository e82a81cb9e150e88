"""Writing a file so that it appears whole or not at all, and only its owner can read it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_private(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Replace a file in one step, and make its folder if that is missing."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with replacing(path, durable=durable) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Give an empty, private file to write. If the block succeeds, it takes the place of `target`.

    A durable file outlasts a power cut, at the cost of waiting for the disk.
    """
    # The draft has a folder of its own, so that whatever its writer leaves beside it is removed too.
    with tempfile.TemporaryDirectory(prefix=".dialectic-", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        yield draft
        if durable:
            _flush(draft, os.O_RDWR)
        draft.replace(target)
    # Windows cannot flush a folder.
    if durable and os.name != "nt":
        _flush(target.parent, os.O_RDONLY)


def _flush(path: Path, access: int) -> None:
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
