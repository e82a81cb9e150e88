"""Claude Desktop, which has no hooks. On Windows its packaged build sees private copies of files in AppData."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dialectic_mcp.hosts.host import Diagnosis, Host, Variables, folder_from, only_basic_variables
from dialectic_mcp.machine import launcher, location

_CONFIG = "claude_desktop_config.json"


class ClaudeDesktop(Host):
    name = "claude-desktop"
    next_step = "Quit Claude Desktop and start it again."
    expands_variables = False

    def usual_file(self) -> Path:
        if launcher.WINDOWS:
            return _file_on_windows()
        if sys.platform == "darwin":
            return Path.home() / "Library" / "Application Support" / "Claude" / _CONFIG
        return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "Claude" / _CONFIG

    def server_variables(self, variables: Variables) -> Variables:
        return only_basic_variables(variables)

    def prepare(self) -> None:
        # The packaged build would make a private data folder, but writes to one that exists.
        if location.package_caches():
            # The server reports a folder that cannot be made.
            with suppress(OSError):
                location.usual_database().parent.mkdir(0o700, parents=True, exist_ok=True)

    def check_database(self, file: Path) -> Iterator[Diagnosis]:
        for copy in location.private_copies(file):
            if copy != file:
                detail = f"Windows gives Claude Desktop's server {copy} in place of {file}"
                fix = "Quit Claude Desktop and move one of the two away, or install with a --db outside AppData."
                yield Diagnosis("database", "fail", detail, fix)


def _file_on_windows() -> Path:
    """Prefer the packaged build's private copy of the file, as that build does."""
    usual = folder_from("APPDATA", Path.home() / "AppData" / "Roaming") / "Claude" / _CONFIG
    files = [*(each / "Roaming" / "Claude" / _CONFIG for each in location.package_caches()), usual]
    return next((file for file in files if file.exists()), files[0])
