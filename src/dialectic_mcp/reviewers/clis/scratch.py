"""The folder in which an agent CLI makes one call, and the login that it borrows for it."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dialectic_mcp.reviewers.calls import ModelFailure


class Scratch:
    """An empty folder to `work` in, inside a `home` for the CLI's own files."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.work = home / "work"
        self.work.mkdir()
        self._borrowed: dict[Path, Path] = {}

    def borrow(self, original: Path, link: Path) -> None:
        """Link to a file of the user's login, if it exists.

        A copy would not do: a CLI renews its token as it runs, and the old one may then be void.
        """
        if not original.is_file():
            return
        original = original.resolve()
        try:
            link.symlink_to(original)
        except OSError:
            # Windows keeps symbolic links for administrators.
            link.hardlink_to(original)
        self._borrowed[link] = original

    def hand_back(self) -> None:
        """Save each login that the CLI has renewed by replacing the link, and not by writing through it."""
        for link, original in self._borrowed.items():
            if not (link.is_file() and original.is_file()) or link.samefile(original):
                continue
            # A hard link also parts from its original when the user's own CLI renews that.
            if link.stat().st_mtime >= original.stat().st_mtime:
                shutil.copyfile(link, original)


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """Make a private folder, and remove it after the call."""
    with TemporaryDirectory(prefix="dialectic-reviewer-", ignore_cleanup_errors=True) as folder:
        scratch = Scratch(Path(folder).resolve())
        try:
            yield scratch
        finally:
            scratch.hand_back()


def users_folder(variable: str, usual: Path) -> Path:
    """Return the folder that an environment variable names, or else the usual one."""
    return Path(os.environ.get(variable) or usual)


def users_settings(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """Read a CLI's own settings. A missing file is empty.

    A broken one fails the call: without it, the review might go to another provider than the user chose.
    """
    try:
        return dict(parse(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return {}
    except (OSError, TypeError, ValueError) as error:
        cause = f"The CLI's own {path.name} cannot be read. Mend it."
        raise ModelFailure("cli_setup", cause, f"{path}: {error}") from None
