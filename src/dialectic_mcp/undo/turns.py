"""Following one conversation's turns in one project: the copy that each began with, and what the agent did.

A turn has a small file of its start. While it lasts it also has a journal, to which each call adds a line. The
journal tells which losses were approved, and when the agent was at work: a file that appeared then is its own.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from dialectic_mcp.machine.files import write_private
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.settings import UndoTable
from dialectic_mcp.undo import copying, missing
from dialectic_mcp.undo.copies import CopiedFile, Copies, Copy
from dialectic_mcp.undo.projects import status_of

# Where a host tells of no requests, a call after so many quiet seconds is taken to follow one.
QUIET_SECONDS = 300.0
# A file's time is taken from a clock that may be this many seconds behind.
_TICK = 0.01

# A call "begins", and is "over" once it has run. One that was held is "approved", or the user is "asked".
Mark = Literal["begins", "over", "approved", "asked"]


class _Line(NamedTuple):
    at: float
    mark: Mark
    call: str
    # For a call that was held, the id of the copy of what it loses.
    copy: str


@immutable
class _Start:
    project: str
    at_request: bool = False
    # The id of the copy, if there was work, and the commit that was checked out.
    copy: str = ""
    head: str = ""
    # The paths in that copy of the files that this agent made in earlier turns.
    own: list[str] = field(default_factory=list)


class Turns:
    """The turns of a conversation. Its subagents share them."""

    def __init__(self, copies: Copies, conversation: str) -> None:
        self._copies, self._conversation = copies, digest(conversation)
        self._turns_folder = copies.turns_folder

    def begin(self, project: str, limits: UndoTable, *, at_request: bool) -> None:
        """Copy the project's work and open a turn. Raises `OSError` if the store cannot be written."""
        self._copies.make_folders()
        journal = self._journal(project)
        ended, start = journal.with_suffix(".ended"), _Start(project, at_request)
        try:
            earlier = _read_start(journal)
            # The copy may renew this one's record, or sweep it away.
            before = self._copies.find(earlier.copy) if earlier else None
            copied = copying.copy_project(self._copies, limits, project)
            if copy := copied.copy:
                lines = _read_journal(journal) or _read_journal(ended)
                own = _made_by_agent(copy, before, earlier.own, lines) if earlier else []
                start = _Start(project, at_request, copy.id, missing.head_of(project), own)
            if copied.fault:
                raise copied.fault
        finally:
            # Even a turn with no copy is opened, or each of its calls would try again.
            ended.unlink(missing_ok=True)
            journal.write_bytes(b"")
            write_private(journal.with_suffix(".json"), json.dumps(asdict(start)).encode(), durable=False)

    def is_open(self, project: str) -> bool:
        """Say whether the work has been copied for the turn that is going on."""
        journal = self._journal(project)
        try:
            quiet = time.time() - journal.stat().st_mtime
        except OSError:
            return False
        return quiet < QUIET_SECONDS or (_read_start(journal) or _Start(project)).at_request

    def note(self, project: str, mark: Mark, call: str, copy: str = "") -> None:
        """Add a line to the journal, if a turn is open."""
        line = json.dumps(_Line(time.time(), mark, digest(call), copy)) + "\n"
        with suppress(OSError):
            # Without O_CREAT, this fails where no turn is open.
            descriptor = os.open(self._journal(project), os.O_WRONLY | os.O_APPEND)
            with os.fdopen(descriptor, "wb") as journal:
                journal.write(line.encode())

    def end(self) -> Iterator[Copy]:
        """Close the turn in each project. Yield a copy of the user's work that it has lost there, if any."""
        for journal in sorted(self._turns_folder.glob(f"{self._conversation}-*.open")):
            lines, start = _read_journal(journal), _read_start(journal)
            try:
                # Of two processes that end the turn, only one can do this.
                journal.replace(journal.with_suffix(".ended"))
            except OSError:
                continue
            if not (start and (copy := self._copies.find(start.copy))):
                continue
            excused = {*start.own, *(each.path for each in self._approved(lines))}
            users = [each for each in copy.files if each.path not in excused]
            lost = {each.path for each in missing.among(users, self._copies, start.project, start.head)}
            if files := tuple(each for each in users if each.path in lost):
                yield replace(copy, occasion="notice", why="lost in a turn", files=files)

    def _approved(self, lines: list[_Line]) -> Iterator[CopiedFile]:
        """Yield the files that approved calls would lose. A call that was asked about runs only after a yes."""
        ran = {line.call for line in lines if line.mark == "over"}
        for line in lines:
            is_approved = line.mark == "approved" or (line.mark == "asked" and line.call in ran)
            if is_approved and (copy := self._copies.find(line.copy)):
                yield from copy.files

    def _journal(self, project: str) -> Path:
        return self._turns_folder / f"{self._conversation}-{digest(project)}.open"


def _made_by_agent(copy: Copy, before: Copy | None, own: list[str], lines: list[_Line]) -> list[str]:
    """Pick the files that hold only the agent's work, from the copies at the start of two turns in a row."""
    earlier = {each.path: each.content for each in (before.files if before else ()) if not each.staged}
    was_own = set(own) & earlier.keys()
    own_contents = {earlier[path] for path in was_own}
    users_contents = set(earlier.values()) - own_contents
    calls = sorted(line for line in lines if line.mark in ("begins", "over"))
    spans = [
        (one.at, then.at) for one, then in pairwise(calls) if one.mark == "begins" or then.mark == "over"
    ]
    made = []
    for each in copy.files:
        if each.content in users_contents or (each.path in earlier and each.path not in was_own):
            continue
        if each.content in own_contents or _changed_in_a_call(each.path, spans):
            made.append(each.path)
    return made


def _changed_in_a_call(path: str, spans: list[tuple[float, float]]) -> bool:
    status = status_of(path)
    return status is not None and any(start - _TICK <= status.st_mtime <= end for start, end in spans)


def _read_start(journal: Path) -> _Start | None:
    try:
        return _Start(**json.loads(journal.with_suffix(".json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _read_journal(journal: Path) -> list[_Line]:
    lines = []
    with suppress(OSError):
        for text in journal.read_bytes().splitlines():
            # A full disk may have cut a line short.
            with suppress(ValueError, TypeError):
                lines.append(_Line(*json.loads(text)))
    return lines
