"""This machine's copies of work: their list, and what restoring one would change. No database is involved."""

from pathlib import Path

from dialectic_mcp.machine.live_files import open_to_read
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.loss import path_from
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import frozen
from dialectic_mcp.service.views import work_under_review
from dialectic_mcp.service.views.cases import NO_PAUSE, Basis
from dialectic_mcp.service.views.work_under_review import File
from dialectic_mcp.undo import restoring
from dialectic_mcp.undo.copies import CopiedCommit, CopiedFile, Copies, Copy
from dialectic_mcp.undo.projects import content_of
from dialectic_mcp.undo.restoring import RestoreStep

# The lines are shown of this many files, each of at most so many bytes.
MOST_COMPARED, LARGEST_COMPARED = 20, 200_000
_EFFECTS = {"replace": "replace", "stage": "stage"}


@immutable
class ListedCopy:
    """A copy, with the names of what it still has."""

    copy: Copy
    names: list[str]


@immutable
class Change:
    """One thing that a restore would do. For a file of text, `file` has its lines as they are and would be."""

    name: str
    # A file's whole path, by which it can be restored alone.
    path: str | None
    effect: str
    obstacle: str
    file: File | None


@immutable
class Preview:
    """What restoring a copy, or one `path` of it, would change now."""

    copy: Copy
    path: str
    changes: list[Change]
    basis: Basis


def listed(copies: Copies, skip: int, limit: int) -> list[ListedCopy]:
    """List the first `limit` copies, newest first, but for the first `skip`."""
    stored = set(copies.contents.digests())
    return [
        ListedCopy(copy, _names(restoring.available(copy, stored), copy))
        for copy in restoring.listed(copies)[skip:limit]
    ]


def of_losses(copies: Copies) -> list[Copy]:
    """List the copies of what a call was about to lose or a turn did lose, newest first. Routine ones are left out."""
    return [copy for copy in restoring.listed(copies) if copy.occasion in ("action", "notice")]


def names_in(copy: Copy) -> list[str]:
    """Name each file and commit that was copied."""
    return _names([*copy.files, *copy.commits], copy)


def planned(copies: Copies, key: str, path: str) -> tuple[Copy, list[RestoreStep]]:
    """Find a copy, and plan to restore one path of it, or with none all."""
    copy = copies.find(key)
    if copy is None:
        raise Refusal("not_found", "no copy has that id. It may have been removed to make room.")
    return copy, restoring.plan(copies, copy, [path] if path else ())


def basis_of(steps: list[RestoreStep]) -> Basis:
    """Return what a restore is about: its steps, and the content of each file that it would replace."""
    replaced = [content_of(each.thing.path) for each in steps if isinstance(each.thing, CopiedFile)]
    return Basis(NO_PAUSE, detail=digest(ascii(([(each.thing, each.effect) for each in steps], replaced))))


def preview(copies: Copies, key: str, path: str) -> Preview:
    """Say what a restore would change."""
    copy, steps = planned(copies, key, path)
    changes = [
        Change(
            name=_name(step.thing, copy),
            path=step.thing.path if isinstance(step.thing, CopiedFile) else None,
            effect=_EFFECTS.get(step.effect, "bring back"),
            obstacle=step.obstacle,
            file=_compared(copies, step) if number < MOST_COMPARED else None,
        )
        for number, step in enumerate(steps)
    ]
    return Preview(copy, path, changes, basis_of(steps))


def _names(things: list[CopiedFile | CopiedCommit], copy: Copy) -> list[str]:
    return list(dict.fromkeys(_name(each, copy) for each in things))


def _name(thing: CopiedFile | CopiedCommit, copy: Copy) -> str:
    if isinstance(thing, CopiedFile):
        return path_from(copy.project, thing.path)
    return f'{"stash" if thing.is_stash else "commit"} {thing.id[:7]} "{thing.subject}"'


def _compared(copies: Copies, step: RestoreStep) -> File | None:
    """Set a file as it is against its copy, masked. One that is secret, large or no text is only named."""
    file = step.thing
    if not isinstance(file, CopiedFile) or file.staged or step.obstacle or frozen.is_secret(file.path):
        return None
    now = _text(Path(file.path)) if step.effect == "replace" else ""
    then = _text(copies.contents.path(file.content))
    if now is None or then is None:
        return None
    return File(_name(file, step.copy), "", work_under_review.changed_lines(frozen.Versions(now, then)))


def _text(path: Path) -> str | None:
    try:
        if path.is_symlink() or path.stat().st_size > LARGEST_COMPARED:
            return None
        with open_to_read(path) as opened:
            content = opened.read()
    except OSError:
        return None
    return None if b"\0" in content else frozen.masked(content.decode(errors="replace"))
