"""The store of content: each content once, under its SHA-256, in a private folder of the user's.

A content gets its name only once it is whole, so a writer that is killed leaves nothing that a reader could take
for it, and two writers cannot disagree.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from dialectic_mcp.rules.immutable import immutable

_CHUNK = 2**20
_DIGEST = re.compile(r"[0-9a-f]{64}")
# What a writer has not finished. Whoever sweeps the store may delete an old one.
UNFINISHED = "unfinished-"


@immutable
class Contents:
    """A store in one folder, which is made at the first write. A fault of the disk is an `OSError`.

    A content's time of modification is when it was last put, so that a sweep can go by age.
    """

    folder: Path

    def put_stream(self, source: BinaryIO) -> str:
        """Keep all that is left to read, and return the digest of what was copied."""
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(prefix=UNFINISHED, dir=self.folder)
        unfinished, hashed = Path(name), hashlib.sha256()
        try:
            with os.fdopen(handle, "wb") as copy:
                while chunk := source.read(_CHUNK):
                    hashed.update(chunk)
                    copy.write(chunk)
            digest = hashed.hexdigest()
            # A power cut may have left a content short.
            if self.size(digest) != unfinished.stat().st_size or not self.renew(digest):
                unfinished.replace(self.path(digest))
            return digest
        finally:
            unfinished.unlink(missing_ok=True)

    def renew(self, digest: str) -> bool:
        """Mark a content as just put, and say whether it is there."""
        try:
            os.utime(self.path(digest))
        except FileNotFoundError:
            return False
        return True

    def size(self, digest: str) -> int | None:
        """Return a content's size in bytes, or None if it is gone."""
        try:
            return self.path(digest).stat().st_size
        except FileNotFoundError:
            return None

    def digests(self) -> Iterator[str]:
        """Yield the digest of every content."""
        return (each.name for each in self.folder.glob("*") if _DIGEST.fullmatch(each.name))

    def path(self, digest: str) -> Path:
        """Return the file of a content, for reading it as a stream."""
        if not _DIGEST.fullmatch(digest):
            raise ValueError(f"{digest[:80]!r} is not the digest of a content")
        return self.folder / digest
