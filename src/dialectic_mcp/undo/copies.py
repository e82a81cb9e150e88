"""The record of one copy, and the private folder in which such records lie."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from dialectic_mcp.machine.files import write_private
from dialectic_mcp.machine.location import COMPANIONS, usual_database
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.places import within
from dialectic_mcp.undo.contents import Contents
from dialectic_mcp.worktree.surroundings import real

# What a copy was taken for. Only that of a request has all of a project's work.
Occasion = Literal["request", "action", "notice", "undo"]

_ID_DIGITS = 10
_ID = re.compile(rf"[0-9a-f]{{{_ID_DIGITS}}}")


class CopiedFile(NamedTuple):
    """A file or link as it was. The folders above its path were no links."""

    path: str
    # The digest of its bytes, or of a link's target.
    content: str
    size: int
    # As `stat` gives it, with the type of the file.
    mode: int
    # The top of its working tree, if it is in one.
    repository: str = ""
    # This is the version in git's index, and not the one on the disk.
    staged: bool = False
    # It stays the same while the file is left alone, which spares reading it again.
    stamp: str = ""
    # A staged version that was read from the disk, so that git's filters have yet to be applied to it.
    is_unfiltered: bool = False

    def is_untouched(self, status: os.stat_result) -> bool:
        return self.stamp == stamp_of(self.path, status)


class CopiedCommit(NamedTuple):
    """The last of some commits, or a stash."""

    repository: str
    id: str
    subject: str
    # The digest of a git pack that has it, and all before it that would have gone too.
    content: str
    # The pack needs no other commit.
    stands_alone: bool = False
    # The branch that ended in it, if one did.
    branch: str = ""
    is_stash: bool = False


@immutable
class Copy:
    """Some work, as it was at one time."""

    occasion: Occasion
    why: str
    # The project in which the agent worked. It is empty if that was none.
    project: str
    # In ISO 8601 and UTC, so that a later time sorts later.
    at: str
    files: tuple[CopiedFile, ...] = ()
    commits: tuple[CopiedCommit, ...] = ()

    @cached_property
    def id(self) -> str:
        """The same for the same work, so that copying it again only renews the record."""
        files = sorted((each.path, each.content, each.mode, each.staged) for each in self.files)
        commits = sorted((each.repository, each.id) for each in self.commits)
        return digest(json.dumps([self.occasion, self.project, files, commits]))[:_ID_DIGITS]

    @property
    def contents(self) -> set[str]:
        return {each.content for each in self.files} | {each.content for each in self.commits}


def stamp_of(path: str, status: os.stat_result) -> str:
    """Hash all that the file system changes when a file is written or replaced."""
    return digest(f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")


def now() -> str:
    """Return the time in the form of `Copy.at`."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def is_id(text: str) -> bool:
    """Say whether a text has the form of a copy's id."""
    return bool(_ID.fullmatch(text))


@immutable
class Copies:
    """The copies in one data folder. A record that cannot be read is none, and a failed write is an `OSError`."""

    data_folder: Path
    # Our own SQLite file, which may lie in a project.
    database: str = ""

    @classmethod
    def of_user(cls) -> Self:
        return cls(usual_database().parent)

    @property
    def folder(self) -> Path:
        return self.data_folder / "copies"

    @property
    def turns_folder(self) -> Path:
        return self.folder / "turns"

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.data_folder / "contents")

    @cached_property
    def _own_places(self) -> tuple[str, set[str]]:
        database = real(self.database)
        return real(str(self.data_folder)), {f"{database}{suffix}" for suffix in ("", *COMPANIONS)}

    def is_own(self, path: str) -> bool:
        """Say whether a file is this product's, which is never read as work, even if it lies in a project."""
        folder, files = self._own_places
        return path in files or within(path, folder)

    def make_folders(self) -> None:
        for folder in (self.data_folder, self.contents.folder, self.folder, self.turns_folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)

    def add(self, copy: Copy) -> None:
        """Write the record of a copy whose contents are in the store."""
        record = [copy.occasion, copy.why, copy.project, copy.at, copy.files, copy.commits]
        file = self.folder / f"{digest(copy.project)}-{copy.id}.json"
        write_private(file, json.dumps(record).encode(), durable=False)

    def find(self, key: str) -> Copy | None:
        """Return the copy with this id."""
        return next(_read(self.folder.glob(f"*-{key}.json")), None) if is_id(key) else None

    def newest_first(self) -> list[Copy]:
        """List all copies. That of a notice has the time of its request's, and comes before it."""
        copies = _read(self.folder.glob("*.json"))
        return sorted(copies, key=lambda copy: (copy.at, copy.occasion == "notice"), reverse=True)

    def latest_whole(self, project: str) -> Copy | None:
        """Return the latest copy of all of a project's work, and read no older one."""
        written = {}
        for file in self.folder.glob(f"{digest(project)}-*.json"):
            with suppress(OSError):
                written[file] = file.stat().st_mtime_ns
        copies = _read(sorted(written, key=written.__getitem__, reverse=True))
        return next((copy for copy in copies if copy.occasion == "request"), None)


def _read(records: Iterable[Path]) -> Iterator[Copy]:
    for file in records:
        try:
            occasion, why, project, at, files, commits = json.loads(file.read_bytes())
            files, commits = tuple(map(CopiedFile._make, files)), tuple(map(CopiedCommit._make, commits))
        except (OSError, ValueError, TypeError):
            continue
        yield Copy(occasion, why, project, at, files, commits)
