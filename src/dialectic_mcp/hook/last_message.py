"""Keeping what a message claims until the turn ends, for a host that tells of the two in separate events.

Only the reading is kept, and none of the text. It lies in the user's private folder of servers.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from dialectic_mcp.hook import handover
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.observation.claims.model import Said

_FORMAT = TypeAdapter(Said)


def keep(conversation: str, said: Said) -> None:
    """Replace what is kept for the conversation."""
    if file := _file(conversation):
        with suppress(OSError):
            file.write_bytes(_FORMAT.dump_json(said))


def take(conversation: str) -> Said | None:
    """Return what is kept for the conversation, if anything, and forget it."""
    if file := _file(conversation):
        with suppress(OSError, ValueError):
            kept = file.read_bytes()
            file.unlink()
            return _FORMAT.validate_json(kept)
    return None


def _file(conversation: str) -> Path | None:
    folder = handover.folder(create=True)
    return Path(folder, f"{digest(conversation)}.said") if folder else None
