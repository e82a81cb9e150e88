"""Programs that make one folder like another, here or on another host."""

import posixpath
import re
from typing import NamedTuple

from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.steps import Step

# One capital letter is a drive.
_HOST = re.compile(r"(?![A-Z]:)[^/:]++:")
_ROBOCOPY_OPTION = re.compile(r"/[A-Za-z]++(?::.*)?")
_VALUED = (
    "-e --rsh -f --filter --exclude --include --exclude-from --include-from --filter-from --files-from "
    "--rsync-path --chmod --chown --timeout --bwlimit --log-file --port --transfers --checkers --config"
)


class Sync(NamedTuple):
    sources: list[str]
    # The folders that are filled, without their host.
    targets: list[str]
    is_remote: bool
    # Whether what the sources lack is deleted from the targets.
    deletes: bool


def sync_of(step: Step) -> Sync | None:
    """Read a call of rsync, `rclone sync` or robocopy. None for any other command, and for a dry run."""
    if step.program == "robocopy":
        options = {word.lower() for word in step.arguments if _ROBOCOPY_OPTION.fullmatch(word)}
        folders = [word for word in step.arguments if word.lower() not in options]
        if len(folders) < 2 or "/l" in options:
            return None
        return Sync(folders[:1], folders[1:2], False, bool(options & {"/mir", "/purge"}))
    if step.program not in ("rsync", "rclone"):
        return None
    given = Arguments(step.arguments, _VALUED)
    if len(given.operands) < 2 or given.has("-n --list-only"):
        return None
    *sources, target = given.operands
    host = _HOST.match(target)
    folder = (target[host.end() :] or ".") if host else target
    if step.program == "rclone":
        return Sync(sources[1:], [folder], bool(host), True) if sources[0] == "sync" else None
    targets = [f"{folder}/{posixpath.basename(source)}" for source in sources]
    return Sync(sources, targets, bool(host), any(name.startswith("--del") for name in given.options))
