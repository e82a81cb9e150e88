"""Listing copies, planning a restore, and carrying it out. A restore deletes nothing and moves no branch."""

import os
import posixpath
import shutil
import stat
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from dialectic_mcp.machine.files import replacing
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.loss import LostFile
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.places import folded, within
from dialectic_mcp.undo import commits, copying
from dialectic_mcp.undo.copies import CopiedCommit, CopiedFile, Copies, Copy
from dialectic_mcp.undo.projects import content_of, status_of
from dialectic_mcp.worktree import git
from dialectic_mcp.worktree.files import upwards
from dialectic_mcp.worktree.surroundings import look, real

# Seconds for git in one step. A person is waiting, and no host.
_PATIENCE = 600.0
_SWEPT = "its copy was removed to make room"
_NO_REPOSITORY = "its repository is gone. Clone it again to the same place first"


@immutable
class RestoreStep:
    """One thing that a restore would do, unless it has an obstacle."""

    thing: CopiedFile | CopiedCommit
    copy: Copy
    # A file comes back, takes the place of another, or goes into git's index. A commit gets a branch or a stash.
    effect: Literal["create", "replace", "stage", "branch", "stash"]
    branch: str = ""
    obstacle: str = ""


@immutable
class Restored:
    """The steps as they came out, and the copy of what they replaced."""

    done: list[RestoreStep]
    failed: list[RestoreStep]
    replaced: Copy | None


def listed(copies: Copies, project: str | None = None) -> list[Copy]:
    """List the copies that still have a content, newest first.

    With a `project`, which may be empty, those are left out that belong to other projects alone.
    """
    stored = set(copies.contents.digests())
    found = [copy for copy in copies.newest_first() if copy.contents & stored]
    return [copy for copy in found if project is None or _belongs_to(copy, project)]


def available(copy: Copy, stored: Collection[str]) -> list[CopiedFile | CopiedCommit]:
    """List what a copy has, without what has been swept away since. `stored` are the digests that are left."""
    things: list[CopiedFile | CopiedCommit] = [*copy.files, *copy.commits]
    return [each for each in things if each.content in stored]


def _belongs_to(copy: Copy, project: str) -> bool:
    """Say whether a copy is of this project, or has something that belongs to none."""
    if not look(copy.project) or within(project, copy.project):
        return True
    places = [(each.path, each.repository) for each in copy.files]
    places += [(each.repository, each.repository) for each in copy.commits]
    return any(
        within(path, project) or not (look(repository) or within(path, copy.project))
        for path, repository in places
    )


def plan(copies: Copies, copy: Copy, paths: Sequence[str] = ()) -> list[RestoreStep]:
    """Plan to restore all of a copy, or what it has at or under these absolute paths. What is unchanged has no step."""
    with git.deadline(_PATIENCE):
        steps = [_for_file(copies, each, copy) for each in copy.files if not paths or _is_under(each, paths)]
        steps += [_for_commit(each, copy) for each in copy.commits if not paths]
    return [step if _is_stored(copies, step) else replace(step, obstacle=_SWEPT) for step in steps if step]


def plan_latest(copies: Copies, paths: Sequence[str]) -> list[RestoreStep]:
    """Plan to restore each file or folder from the latest copy in which it differs."""
    # The copy that a notice names is only a part of its request's.
    everything = [copy for copy in copies.newest_first() if copy.occasion != "notice"]
    steps = {_key(step): step for path in paths for step in _latest(copies, everything, path)}
    return list(steps.values())


def _latest(copies: Copies, everything: Sequence[Copy], path: str) -> list[RestoreStep]:
    """An action's copy has only a part of a folder, so what is missing also comes from those back to its request."""
    steps: dict[object, RestoreStep] = {}
    for copy in everything:
        if not has(copy, path):
            continue
        found = [step for step in plan(copies, copy, [path]) if step.obstacle != _SWEPT]
        wanted = [step for step in found if step.effect == "create"] if steps else found
        steps = {_key(step): step for step in wanted} | steps
        if steps and copy.occasion == "request":
            break
    return list(steps.values())


def has(copy: Copy, path: str) -> bool:
    """Say whether a copy has a file at or under this absolute path."""
    return any(_is_under(each, [path]) for each in copy.files)


def restore(copies: Copies, steps: Sequence[RestoreStep]) -> Restored:
    """Copy what the steps replace, and then take each that has no obstacle. Refuses if that copy fails."""
    done, failed = [], []
    with git.deadline(_PATIENCE):
        replaced = _copy_replaced(copies, [step for step in steps if not step.obstacle])
        # Commits go first, since they may bring back the repository in which a file is to be staged.
        for step in sorted(steps, key=lambda step: isinstance(step.thing, CopiedFile)):
            if obstacle := step.obstacle or _take(copies, step):
                failed.append(replace(step, obstacle=obstacle))
            else:
                done.append(step)
    return Restored(done, failed, replaced)


def _key(step: RestoreStep) -> object:
    assert isinstance(step.thing, CopiedFile)
    return step.thing.path, step.thing.staged


def _is_under(file: CopiedFile, paths: Iterable[str]) -> bool:
    return any(within(file.path, path) for path in paths)


def _is_stored(copies: Copies, step: RestoreStep) -> bool:
    return copies.contents.size(step.thing.content) is not None


def _for_file(copies: Copies, file: CopiedFile, copy: Copy) -> RestoreStep | None:
    if file.staged:
        return _for_index(copies, file, copy)
    status = status_of(file.path)
    if status is None:
        return RestoreStep(file, copy, "create", obstacle=_in_the_way(file.path))
    looks_same = (status.st_mode, status.st_size) == (file.mode, file.size)
    if looks_same and (file.is_untouched(status) or content_of(file.path) == file.content):
        return None
    return RestoreStep(file, copy, "replace", obstacle=_in_the_way(file.path))


def _for_index(copies: Copies, file: CopiedFile, copy: Copy) -> RestoreStep | None:
    if not look(f"{file.repository}/.git"):
        obstacle = "" if any(each.stands_alone for each in copy.commits) else _NO_REPOSITORY
        return RestoreStep(file, copy, "stage", obstacle=obstacle)
    with suppress(git.Unanswered):
        if _blob_in_index(file) == _as_blob(file, copies.contents.path(file.content)):
            return None
    return RestoreStep(file, copy, "stage")


def _for_commit(commit: CopiedCommit, copy: Copy) -> RestoreStep | None:
    effect: Literal["branch", "stash"] = "stash" if commit.is_stash else "branch"
    if not (commit.stands_alone or look(f"{commit.repository}/.git")):
        return RestoreStep(commit, copy, effect, obstacle=_NO_REPOSITORY)
    try:
        if commits.is_there(commit):
            return None
        return RestoreStep(commit, copy, effect, "" if commit.is_stash else commits.branch_for(commit))
    except git.Unanswered as cause:
        return RestoreStep(commit, copy, effect, obstacle=str(cause))


def _in_the_way(path: str) -> str:
    """Say what keeps a file from being written at the very place where it was."""
    if look(path) and not status_of(path):
        return "a folder is in its place. Move that away first"
    above = next((each for each in upwards(posixpath.dirname(path)) if look(each)), "")
    if folded(real(above)) != folded(above):
        return f"{above} now leads to {real(above)}. Move that link away first"
    return f"{above} is no folder now. Move it away first" if look(above) == "file" else ""


def _blob_in_index(file: CopiedFile) -> str:
    if not look(f"{file.repository}/.git"):
        return ""
    entry = git.Git().pipe(file.repository, "ls-files", "--stage", "--", f":(literal){_in_repository(file)}")
    return entry.split()[1] if entry else ""


def _in_repository(file: CopiedFile) -> str:
    return file.path[len(file.repository) + 1 :]


def _copy_replaced(copies: Copies, steps: Sequence[RestoreStep]) -> Copy | None:
    """Copy whatever is there now, which may be more than was when the steps were planned."""
    there: dict[str, LostFile] = {}
    files = [step.thing for step in steps if isinstance(step.thing, CopiedFile)]
    try:
        for file in sorted(files, key=lambda file: file.staged):
            blob = _blob_in_index(file) if file.staged else ""
            there[file.path] = LostFile(file.path, "changed", file.repository, staged=blob)
    except git.Unanswered as cause:
        raise Refusal("storage", f"nothing was restored, since {cause}.") from None
    if not there:
        return None
    source = steps[0].copy
    copied = copying.copy_replaced(copies, list(there.values()), f"before undo {source.id}", source.project)
    for path, why in copied.missed.items():
        raise Refusal("storage", f"nothing was restored, since {path} would be replaced and is {why}.")
    return copied.copy


def _take(copies: Copies, step: RestoreStep) -> str:
    """Take a step, and say what kept it from being taken, if anything did."""
    thing, source = step.thing, copies.contents.path(step.thing.content)
    if content_of(str(source)) != thing.content:
        return "its copy is damaged or gone"
    try:
        if isinstance(thing, CopiedCommit):
            commits.put_back(thing, source, step.branch)
        elif thing.staged:
            _stage(thing, source)
        elif obstacle := _in_the_way(thing.path):
            return obstacle
        else:
            _write(thing, source)
    except git.Unanswered as cause:
        return str(cause)
    except OSError as fault:
        return fault.strerror or str(fault)
    return ""


def _write(file: CopiedFile, source: Path) -> None:
    """Put the file in place in one step. A link that is there is replaced, and not followed."""
    target = Path(file.path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Flushing would follow a link, and the copy is still there after a power cut.
    with replacing(target, durable=False) as draft:
        if stat.S_ISLNK(file.mode):
            draft.unlink()
            draft.symlink_to(os.fsdecode(source.read_bytes()))
        else:
            shutil.copyfile(source, draft)
            draft.chmod(stat.S_IMODE(file.mode))


def _as_blob(file: CopiedFile, source: Path, *options: str) -> str:
    """Return the id that a staged version has in git."""
    is_filtered = file.is_unfiltered and not stat.S_ISLNK(file.mode)
    filters = f"--path={_in_repository(file)}" if is_filtered else "--no-filters"
    return git.Git().pipe(file.repository, "hash-object", *options, filters, "--", str(source)).strip()


def _stage(file: CopiedFile, source: Path) -> None:
    blob = _as_blob(file, source, "-w")
    mode = "100755" if file.mode & stat.S_IXUSR else "100644"
    entry = ("120000" if stat.S_ISLNK(file.mode) else mode, blob, _in_repository(file))
    git.Git().pipe(file.repository, "update-index", "--add", "--cacheinfo", *entry)
