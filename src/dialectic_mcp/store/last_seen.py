"""What was last seen of a database, a remote server or a config, for the time when it cannot be read.

Each thing is a small file of its own in `last_seen/` in the data folder, which only the user can open. An agent
has one only while it is paused or under a prohibition. Nothing here holds a secret.
"""

import os
from pathlib import Path
from typing import Self, TypeVar

from pydantic import TypeAdapter

from dialectic_mcp.machine.files import write_private
from dialectic_mcp.machine.location import Location, usual_database
from dialectic_mcp.rules.agents.restraints import Restraints
from dialectic_mcp.rules.digests import digest

T = TypeVar("T")

_RESTRAINTS = TypeAdapter(Restraints)
# What could not be written is at least known to this process.
_unwritten: dict[str, bytes] = {}


def usual_folder() -> Path:
    """Return the folder for the user of this process."""
    return usual_database().with_name("last_seen")


class LastSeen:
    """The copies from one source. No method fails: a copy that cannot be read is none."""

    def __init__(self, folder: str | Path, source: str) -> None:
        self._folder, self._source = os.path.normpath(folder), source

    @classmethod
    def of_database(cls, folder: str | Path, db: Location) -> Self:
        return cls(folder, os.path.realpath(db.path) if db.path else str(db))

    def path(self, key: str) -> Path:
        return Path(self._file(key))

    def _file(self, key: str) -> str:
        # Every call looks for a copy that is seldom there, and making a Path costs more than looking.
        return f"{self._folder}{os.sep}{digest(f'{self._source} {key}')}.json"

    def read(self, key: str, form: TypeAdapter[T]) -> T | None:
        content = _content(self._file(key))
        try:
            return form.validate_json(content) if content else None
        except ValueError:
            return None

    def write(self, key: str, content: bytes) -> None:
        """Replace a copy if it differs. No content removes it."""
        file = self._file(key)
        if content == _content(file):
            return
        try:
            if content:
                write_private(Path(file), content, durable=False)
            else:
                Path(file).unlink(missing_ok=True)
        except OSError:
            _unwritten[file] = content
        else:
            _unwritten.pop(file, None)

    def restraints(self, name: str) -> Restraints:
        """Return what last bound the agent of this name."""
        return self.read(name, _RESTRAINTS) or Restraints()

    def keep(self, name: str, found: Restraints) -> None:
        """Take these as the agent's restraints, whatever was seen before."""
        if found != self.restraints(name):
            self.write(name, b"" if found.are_none else _RESTRAINTS.dump_json(found))

    def refresh(self, name: str, found: Restraints) -> Restraints:
        """Keep what a database says of an agent, and return what binds it.

        That is the copy if the database was deleted or replaced, and so has never heard of the agent that was
        bound. Only a new pause takes the place of such a copy.
        """
        kept = self.restraints(name)
        if kept.are_none and found.are_none:
            return found
        same_agent = kept.agent_id == found.agent_id
        if not (same_agent or kept.are_none or found.pause):
            return kept
        # A process that read earlier may get here later.
        if not (same_agent and kept.version > found.version):
            self.keep(name, found)
        return found


def _content(file: str) -> bytes:
    if file in _unwritten:
        return _unwritten[file]
    try:
        with open(file, "rb") as opened:  # noqa: PTH123
            return opened.read()
    except OSError:
        return b""
