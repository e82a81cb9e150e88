"""What the built-in rules are given, and what they answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/var/folders", "/private/var/folders")

# The states in which a file holds something that no commit has.
CHANGED = frozenset({"staged", "unstaged"})
UNCOMMITTED = CHANGED | {"untracked", "ignored"}


class OwnFiles(NamedTuple):
    """This product's own files, as absolute paths. One that does not exist yet counts too."""

    config: str = ""
    # Empty for a database that is no file.
    database: str = ""
    # The hosts' settings files that hold its hook entries, or that could switch them off.
    hook_files: tuple[str, ...] = ()


def _unseen(path: str) -> str:
    return ""


class Place(NamedTuple):
    """Where a line would run. Paths are spelled as `shell.places.normal` spells them."""

    folder: str
    root: str
    home: str
    temporary: tuple[str, ...] = TEMPORARY
    # Both are those of `folder`, and empty where they are not known.
    default_branch: str = ""
    current_branch: str = ""
    own: OwnFiles = OwnFiles()
    # Says whether a path is a "file" or a "folder". Where it says neither, the rules go by the name.
    look: Callable[[str], str] = _unseen


class Rule(NamedTuple):
    id: str
    # One sentence on what would be destroyed.
    why: str
    safe_way: str


class Saved(NamedTuple):
    """Work that an earlier command of the line puts into a stash or a commit."""

    folder: str
    states: frozenset[str]
    # With none, it is all of the repository.
    paths: tuple[str, ...] = ()


class Question(NamedTuple):
    """What git must be asked in `folder`.

    | about    | What would be lost                                                            |
    |----------|-------------------------------------------------------------------------------|
    | discard  | files in one of `states`, under the pathspecs `names` or anywhere             |
    | clean    | the same, by the rules of `git clean` with `options`                          |
    | removal  | files in one of `states` under the absolute paths or globs `names`            |
    | worktree | all that is uncommitted in the worktrees `names`                              |
    | commits  | the commits that only the branches `names` have, and the revisions `kept` lack |
    | stashes  | the stashes `names`, or all                                                   |
    | push     | a shared branch, if one of `names` is one; "HEAD" is the current branch       |
    """

    about: Literal["discard", "clean", "removal", "worktree", "commits", "stashes", "push"]
    folder: str
    names: tuple[str, ...] = ()
    states: frozenset[str] = UNCOMMITTED
    saved: tuple[Saved, ...] = ()
    kept: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


class Stake(NamedTuple):
    """A rule that a command falls under. With no question, it is held always."""

    rule: str
    why: str
    safe_way: str
    question: Question | None = None


@dataclass(frozen=True)
class Weighed:
    """Why a call is held."""

    rule: str
    why: str
    safe_way: str
    # The answer needs the working tree, and git was not asked.
    depends: bool = False
    # Short lines that name what would be lost.
    lost: tuple[str, ...] = ()
    # The path and fingerprint of each lost file, if all at stake is in paths that the command names.
    named_files: tuple[tuple[str, str], ...] = ()
