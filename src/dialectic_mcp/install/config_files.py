"""A host's config file: read as people save it, replaced in one step, with a backup."""

import codecs
import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from dialectic_mcp.machine import passwords
from dialectic_mcp.machine.files import replacing, write_private
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable


class Syntax(Protocol):
    """A file format. The modules `json_text`, `jsonc_text` and `toml_text` each implement it.

    `parse` and `rewrite` raise ValueError with the cause.
    """

    def parse(self, text: str) -> dict[str, Any]: ...
    def render(self, data: dict[str, Any]) -> str: ...
    def rewrite(self, text: str, data: dict[str, Any]) -> str: ...


@immutable
class SavedFile:
    """A config file's bytes as they were when it was read."""

    path: Path
    syntax: Syntax
    # None if there is no such file yet.
    saved: bytes | None

    @property
    def text(self) -> str:
        """The decoded content. Raises ValueError if it is not UTF-8."""
        try:
            return (self.saved or b"").decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise ValueError(f"line {line} is not UTF-8 text") from None

    def data(self) -> dict[str, Any]:
        """Parse the content into a fresh dictionary, which the caller may change."""
        return self.syntax.parse(self.text)

    def holding(self, data: dict[str, Any]) -> bytes:
        """The file's bytes once it holds `data`, with its own line endings and byte-order mark."""
        text = self.text
        crlf = 0 < text.count("\r\n") == text.count("\n")
        changed = self.syntax.rewrite(text.replace("\r\n", "\n") if crlf else text, data)
        mark = codecs.BOM_UTF8 if (self.saved or b"").startswith(codecs.BOM_UTF8) else b""
        return mark + (changed.replace("\n", "\r\n") if crlf else changed).encode()

    def replace(self, content: bytes) -> Path | None:
        """Replace the file in one step, through any symlink, and return the backup.

        Raises ValueError if it has changed since it was read. A new file is the user's alone to read.
        """
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            draft.write_bytes(content)
            if _bytes(target) != self.saved:
                raise ValueError("another program changed it just now")
            backup = None
            if self.saved is not None:
                shutil.copymode(target, draft)
                _copy_owner(target, draft)
                backup = self._back_up(self.saved)
        return backup

    def protect_backups(self) -> None:
        """Close the file's earlier backups to other users, and take the database's password out of them."""
        for backup in self.path.parent.glob(f"{glob.escape(self.path.name)}.dialectic-*.bak"):
            if backup.is_symlink():
                continue
            backup.chmod(0o600)
            content = backup.read_bytes()
            if (bare := passwords.taken_out_of(content)) != content:
                write_private(backup, bare)
                _copy_owner(self.path.parent, backup)

    def _back_up(self, content: bytes) -> Path:
        """Save `content` beside the file, under the first free number, for its owner alone to read.

        Never over an earlier backup: the first one is the file as it was before any change.
        """
        names = (self.path.with_name(f"{self.path.name}.dialectic-{number}.bak") for number in count(1))
        backup = next(name for name in names if not os.path.lexists(name))
        backup.touch(mode=0o600, exist_ok=False)
        backup.write_bytes(passwords.taken_out_of(content))
        _copy_owner(self.path, backup)
        return backup


def read(path: Path, syntax: Syntax) -> SavedFile:
    """Load a file's bytes. A missing file is no error."""
    return SavedFile(path, syntax, _bytes(path))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn trouble with the file into a refusal that names it."""
    try:
        yield
    except OSError as error:
        raise Refusal("bad_config", f"{path} cannot be changed: {error.strerror}.") from None
    except ValueError as error:
        raise Refusal("bad_config", f"{path} cannot be changed: {error}.") from None


def _bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _copy_owner(source: Path, copy: Path) -> None:
    # Under sudo the file must stay its owner's.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = source.stat()
        os.chown(copy, owner.st_uid, owner.st_gid)
