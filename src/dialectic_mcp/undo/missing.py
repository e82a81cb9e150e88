"""Which copied files have been lost since: deleted, emptied or discarded, and neither in git nor in the tree."""

from collections.abc import Sequence

from dialectic_mcp.machine.location import COMPANIONS
from dialectic_mcp.undo.copies import CopiedFile, Copies
from dialectic_mcp.undo.projects import content_of, status_of, work_in
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.memory import clean_among, is_in_git
from dialectic_mcp.worktree.surroundings import look

# What a turn has committed or stashed is among the latest commits.
_LATEST_COMMITS = 200
# Of more changed files, it is not asked whether their changes were discarded.
_MOST_ASKED = 200


def head_of(project: str) -> str:
    """Return the commit that a project has checked out. It is empty if there is none, or git cannot say."""
    try:
        return Git().ask(project, "rev-parse", "HEAD").strip() if look(f"{project}/.git") else ""
    except Unanswered:
        return ""


def among(files: Sequence[CopiedFile], copies: Copies, project: str, head: str) -> list[CopiedFile]:
    """Pick the lost files. `head` is the commit that was checked out when they were copied."""
    gone, changed, contents = [], [], copies.contents
    for each in files:
        if each.staged or not each.size or not contents.size(each.content) or _is_passing(each.path):
            continue
        status = status_of(each.path)
        if not (status and status.st_size):
            gone.append(each)
        elif each.repository == project and not each.is_untouched(status):
            changed.append(each)
    gone += _discarded(changed, project, head)
    if not gone:
        return []
    moved = _contents_in_tree(copies, project, {each.size for each in gone})
    gone = [each for each in gone if each.content not in moved]
    in_git = {top: _objects_of(top) for top in {each.repository or project for each in gone}}
    return [
        each
        for each in gone
        if not is_in_git(contents.path(each.content), in_git[each.repository or project])
    ]


def _is_passing(path: str) -> bool:
    """Say whether a file goes by itself as its program ends: an editor's lock, or the log of a database that stays."""
    if path.endswith(COMPANIONS):
        return bool(look(path.rpartition("-")[0]))
    return path.rpartition("/")[2].startswith((".#", "~$", ".~lock."))


def _discarded(changed: Sequence[CopiedFile], project: str, head: str) -> list[CopiedFile]:
    """Pick the files that are as git has them again, though nothing was committed."""
    paths = [each.path for each in changed if content_of(each.path) != each.content][:_MOST_ASKED]
    clean = clean_among(paths) if paths and head and head_of(project) == head else set()
    return [each for each in changed if each.path in clean]


def _contents_in_tree(copies: Copies, project: str, sizes: set[int]) -> set[str | None]:
    """Return the digests of the work that has one of these sizes."""
    statuses = (
        (each.path, status_of(each.path)) for each in work_in(project) if not copies.is_own(each.path)
    )
    return {content_of(path) for path, status in statuses if status and status.st_size in sizes}


def _objects_of(top: str) -> set[str]:
    """List the objects of the index, the stashes and the latest commits."""
    if not look(f"{top}/.git"):
        return set()
    what = ("--all", "--reflog", "--indexed-objects", f"--max-count={_LATEST_COMMITS}")
    try:
        return set(
            Git().ask(top, "rev-list", "--objects", "--no-object-names", "--missing=allow-any", *what).split()
        )
    except Unanswered:
        return set()
