"""What connecting a host takes on Windows alone: Claude Desktop's packaged build, and Git Bash."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dialectic_mcp import location


def claude_desktop_folder() -> Path:
    """Return the folder in which Claude Desktop looks for its config.

    The packaged build sees its private copy of a file in place of the usual one, if it has such a copy.
    """
    usual = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming") / "Claude"
    private = [each / "Roaming" / "Claude" for each in location.package_caches()]
    for folder in (*private, usual):
        if (folder / "claude_desktop_config.json").exists():
            return folder
    return next(iter(private), usual)


def share_data_folder() -> None:
    """Create the usual data folder. A packaged host would make a private one, but writes to one that exists."""
    if location.package_caches():
        # The server reports a folder that cannot be made.
        with suppress(OSError):
            location.usual_database().parent.mkdir(parents=True, exist_ok=True)


def hidden_databases(database: Path | None) -> Iterator[Path]:
    """Yield the private copies that a packaged host's servers open when they mean this database."""
    return (each for each in (location.private_copies(database) if database else ()) if each != database)


def has_git_bash() -> bool:
    """Say whether Claude Code would find Git Bash, and so run a hook's line in that."""
    named, git = os.environ.get("CLAUDE_CODE_GIT_BASH_PATH"), shutil.which("git")
    beside_git = [folder / "bin" / "bash.exe" for folder in Path(git).parents[1:3]] if git else []
    return any(each.is_file() for each in ([Path(named)] if named else beside_git))
