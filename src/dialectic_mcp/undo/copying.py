"""Taking a copy: of all of a project's work, or of what one action would lose. The project is only read."""

import math
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import field
from itertools import islice
from typing import BinaryIO

from dialectic_mcp.rules.gate.folders import is_precious
from dialectic_mcp.rules.gate.loss import Loss, LostCommit, LostFile
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.settings import UndoTable
from dialectic_mcp.undo import commits, sweeping
from dialectic_mcp.undo.copies import CopiedCommit, CopiedFile, Copies, Copy, Occasion, now, stamp_of
from dialectic_mcp.undo.projects import open_content, status_of, work_in
from dialectic_mcp.worktree import git

# Seconds for the copy at a request, and the part of them in which the work is listed.
REQUEST_SECONDS = 2.0
_LISTING_SHARE = 0.75
_MOST_FILES = 50_000
# A file that changed this lately could change again within the same tick of its file system's clock.
_SETTLED_SECONDS = 2.0

TOO_LARGE = "too large to copy"
NO_TIME = "not copied in time"


@immutable
class Copied:
    """What came of copying. There is no copy where nothing was kept."""

    copy: Copy | None = None
    # For the path of each file and the id of each commit that is not in the copy: why not.
    missed: dict[str, str] = field(default_factory=dict)
    # Why the store could not be written. What was copied until then is kept.
    fault: OSError | None = None


class _Missed(Exception):
    """One thing cannot be copied. The message says why."""


def copy_project(copies: Copies, limits: UndoTable, project: str) -> Copied:
    """Copy a project's work, as far as time and room allow."""
    until = time.monotonic() + REQUEST_SECONDS
    with git.deadline(REQUEST_SECONDS * _LISTING_SHARE):
        work = tuple(islice(work_in(project), _MOST_FILES))
    if not work:
        return Copied()
    # One project that is full of data must leave room for what was copied before.
    copier = _Copier(copies, limits, until, enough=limits.max_bytes / 2, earlier=copies.latest_whole(project))
    return copier.take(Loss(work), "request", "before a request", project)


def copy_loss(
    copies: Copies, limits: UndoTable, loss: Loss, why: str, project: str, seconds: float
) -> Copied:
    """Copy the files and commits that an action would lose, and say which of them could not be."""
    copier = _Copier(copies, limits, time.monotonic() + seconds)
    return copier.take(loss, "action", why, project)


def copy_replaced(copies: Copies, files: Sequence[LostFile], why: str, project: str) -> Copied:
    """Copy what a restore is about to replace. No limit applies, and nothing is swept to make room."""
    copier = _Copier(copies, None, time.monotonic() + 3600)
    return copier.take(Loss(tuple(files)), "undo", why, project)


def foresee(limits: UndoTable, loss: Loss) -> dict[str, str]:
    """Say which files would be too large, and copy nothing."""
    found = ((each.path, status_of(each.path)) for each in loss.files)
    return {path: TOO_LARGE for path, status in found if status and status.st_size > limits.file_bytes}


class _Copier:
    """Takes one copy. After the first fault of the store it tries nothing more."""

    def __init__(
        self,
        copies: Copies,
        limits: UndoTable | None,
        until: float,
        enough: float = math.inf,
        earlier: Copy | None = None,
    ) -> None:
        self._missed: dict[str, str] = {}
        self._fault: OSError | None = None
        self._copies, self._limits, self._until, self._enough = copies, limits, until, enough
        self._known = {each.stamp: each.content for each in (earlier.files if earlier else ()) if each.stamp}
        # The bytes that the copy has so far, and those of them that had to be read.
        self._size = self._read = 0

    def take(self, loss: Loss, occasion: Occasion, why: str, project: str) -> Copied:
        copy = self._write(loss, occasion, why, project)
        return Copied(copy, self._missed, self._fault)

    def _write(self, loss: Loss, occasion: Occasion, why: str, project: str) -> Copy | None:
        at = now()
        try:
            self._copies.make_folders()
        except OSError as fault:
            self._fault = fault
        with git.deadline(self._until - time.monotonic()):
            statuses = {
                each: status_of(each.path) for each in loss.files if not self._copies.is_own(each.path)
            }
            ordered = sorted(statuses, key=lambda each: _rank(each, statuses[each]))
            packed = self._commits(loss.commits)
            files = self._files(ordered, statuses)
        copy = Copy(occasion, why, project, at, tuple(sorted(files)), tuple(packed))
        if not copy.contents:
            return None
        try:
            self._copies.add(copy)
        except OSError as fault:
            self._note(fault, [*(each.path for each in loss.files), *(each.id for each in packed)])
            return None
        if self._limits:
            sweeping.sweep_if_due(self._copies, self._limits, added=self._read, spared=copy)
        return copy

    def _files(
        self, ordered: Iterable[LostFile], statuses: dict[LostFile, os.stat_result | None]
    ) -> list[CopiedFile]:
        files = []
        for lost in ordered:
            status = statuses[lost]
            try:
                if status:
                    files.append(self._file(lost, status))
                if status and lost.is_staged:
                    files.append(files[-1]._replace(staged=True, stamp="", is_unfiltered=True))
                if lost.staged:
                    files.append(self._staged(lost, status))
            except (_Missed, git.Unanswered, OSError) as cause:
                self._note(cause, [lost.path])
        return files

    def _file(self, lost: LostFile, status: os.stat_result) -> CopiedFile:
        contents, stamp, size = self._copies.contents, stamp_of(lost.path, status), status.st_size
        self._admit(size)
        content = self._known.get(stamp, "")
        if not (content and contents.size(content) == size and contents.renew(content)):
            with _opened(lost.path, status) as source:
                content = contents.put_stream(source)
                size = source.tell()
            self._read += size
        self._size += size
        is_settled = time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS
        # A stamp that matches nothing is as long as any other, so a record that is renewed does not grow.
        stamp = stamp if is_settled else "-" * len(stamp)
        return CopiedFile(lost.path, content, size, status.st_mode, lost.repository, stamp=stamp)

    def _staged(self, lost: LostFile, status: os.stat_result | None) -> CopiedFile:
        def write(into: BinaryIO) -> None:
            git.Git().pipe(lost.repository, "cat-file", "blob", lost.staged, into=into)

        content, size = self._from_git(write, is_file=True)
        mode = status.st_mode if status else stat.S_IFREG | 0o644
        return CopiedFile(lost.path, content, size, mode, lost.repository, staged=True)

    def _commits(self, lost: Sequence[LostCommit]) -> list[CopiedCommit]:
        copied: list[CopiedCommit] = []
        for repository in dict.fromkeys(each.repository for each in lost):
            its_own = [each for each in lost if each.repository == repository]
            try:
                pack = commits.Pack(repository, its_own)
                copied += pack.records(self._from_git(pack.write, is_file=False)[0])
            except (_Missed, git.Unanswered, OSError) as cause:
                self._note(cause, [each.id for each in its_own if each.is_tip])
        return copied

    def _from_git(self, write: Callable[[BinaryIO], None], *, is_file: bool) -> tuple[str, int]:
        """Keep what git prints, and return its digest and size."""
        self._admit(0)
        with tempfile.TemporaryFile(dir=self._copies.contents.folder) as printed:
            write(printed)
            size = printed.seek(0, os.SEEK_END)
            self._admit(size, is_file=is_file)
            printed.seek(0)
            content = self._copies.contents.put_stream(printed)
        self._size += size
        self._read += size
        return content, size

    def _admit(self, size: int, *, is_file: bool = True) -> None:
        """Raise `_Missed` unless there is room and time for so many more bytes."""
        if limits := self._limits:
            is_full = self._size >= self._enough or self._size + size > limits.max_bytes
            if is_full or (is_file and size > limits.file_bytes):
                raise _Missed(TOO_LARGE)
        if self._fault:
            raise _Missed(_not_copied(self._fault))
        if time.monotonic() >= self._until:
            raise _Missed(NO_TIME)

    def _note(self, cause: Exception, things: Iterable[str]) -> None:
        why = str(cause) if isinstance(cause, _Missed) else f"not copied: {cause}"
        if isinstance(cause, OSError):
            self._fault, why = cause, _not_copied(cause)
        self._missed |= dict.fromkeys(things, why)


def _rank(lost: LostFile, status: os.stat_result | None) -> tuple[bool, bool, int]:
    """Order small files first, and among them a crowd of ignored ones last."""
    size = status.st_size if status else 0
    return size > sweeping.LARGE, lost.state == "ignored" and not is_precious(lost.path), size


def _opened(path: str, status: os.stat_result) -> BinaryIO:
    """Open a file's bytes, or a link's target. That one file cannot be read is no fault of the store."""
    try:
        return open_content(path, status.st_mode)
    except OSError as fault:
        raise _Missed(_not_copied(fault)) from None


def _not_copied(fault: OSError) -> str:
    return f"not copied: {fault.strerror or fault}"
