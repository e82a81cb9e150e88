"""What the built-in rules are given, and what they answer."""

from collections.abc import Callable
from dataclasses import field
from typing import Literal, NamedTuple

from dialectic_mcp.rules.gate.loss import Loss
from dialectic_mcp.rules.immutable import immutable

TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/var/folders", "/private/var/folders")
# The file of a project's own rules.
PROJECT_FILE = ".dialectic.toml"

# The states in which a file holds something that no commit has.
CHANGED = frozenset({"staged", "unstaged"})
UNCOMMITTED = CHANGED | {"untracked", "ignored"}

Held = Literal["always", "on_loss", "on_surprise", "until_copied"]


class OwnFiles(NamedTuple):
    """This product's own files, as absolute paths. One that does not exist yet counts too."""

    config: str = ""
    # Empty for a database that is no file.
    database: str = ""
    # The hosts' settings files that hold its hook entries, or that could switch them off.
    hook_files: tuple[str, ...] = ()
    # Further files, and folders of which every file counts.
    folders: tuple[str, ...] = ()

    def spelled(self, spell: Callable[[str], str]) -> "OwnFiles":
        """Return the same files, with each path as `spell` writes it."""
        hook_files, folders = tuple(map(spell, self.hook_files)), tuple(map(spell, self.folders))
        return OwnFiles(spell(self.config), spell(self.database), hook_files, folders)


def _unseen(path: str) -> str:
    return ""


def _no_submodules(folder: str) -> list[str]:
    return [folder]


class Place(NamedTuple):
    """Where a line would run. Paths are spelled as `shell.places.normal` spells them."""

    folder: str
    root: str
    home: str
    temporary: tuple[str, ...] = TEMPORARY
    own: OwnFiles = OwnFiles()
    # Says whether a path is a "file" or a "folder". Where it says neither, the rules go by the name.
    look: Callable[[str], str] = _unseen
    # Gives the start of a file's text, or none.
    read: Callable[[str], str] = _unseen
    # Lists the submodules around a folder. Where nothing can be seen, the folder stands for them.
    submodules: Callable[[str], list[str]] = _no_submodules
    # Respells a path that goes through a linked folder, or has another case, as the paths above are spelled.
    usual_name: Callable[[str], str] = str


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
    """What the working tree must be asked in `folder`, which may have wildcards.

    | about      | What would be lost                                                               |
    |------------|----------------------------------------------------------------------------------|
    | discard    | files in one of `states`, under the pathspecs `names` or anywhere                |
    | collision  | files there that git does not track, and that the revision in `options` has      |
    | submodules | files in one of `states`, in the submodules under `names`, or in all             |
    | clean      | what `git clean` lists in a dry run with `options`                               |
    | sparse     | ignored files in the tracked folders that lie outside the folders `names`        |
    | removal    | all work under the absolute paths or globs `names`                               |
    | overwrite  | the files `names`, unless one of the files `kept` has the same content           |
    | worktree   | all work in the worktrees `names`                                                |
    | commits    | the commits that only the branches `names` have, and the revisions `kept` lack   |
    | stashes    | the stashes `names`, or all                                                      |
    | push       | a shared branch among those that the refspecs `names` go to                      |
    | secrets    | a secret in the files `saved`, without those that match `kept`                   |
    """

    about: Literal[
        "discard",
        "collision",
        "submodules",
        "clean",
        "sparse",
        "removal",
        "overwrite",
        "worktree",
        "commits",
        "stashes",
        "push",
        "secrets",
    ]
    folder: str
    names: tuple[str, ...] = ()
    states: frozenset[str] = UNCOMMITTED
    saved: tuple[Saved, ...] = ()
    kept: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    # The command does this only if git's setting of this name has this value.
    setting: tuple[str, bool] | None = None


class Stake(NamedTuple):
    """A rule that a command falls under. With no question, it is held always.

    | held         | When                                                                              |
    |--------------|-----------------------------------------------------------------------------------|
    | always       | whatever the answer, which only says what would be lost                           |
    | on_loss      | if the answer names something                                                     |
    | on_surprise  | the same, but the words look harmless, so it passes where no tree can be asked    |
    | until_copied | never by the rules: the answer says what to copy before the command runs          |
    """

    rule: str
    why: str
    safe_way: str
    question: Question | None = None
    held: Held = "on_loss"
    # The script that the command stands in. The stake is void if git has that file as it is.
    script: str = ""

    @property
    def is_certain(self) -> bool:
        """Whether it is held whatever the working tree has."""
        return self.question is None or self.held == "always"


@immutable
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
    loss: Loss = field(default_factory=Loss)
