"""Deleting folders, and overwriting what the system depends on."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from dialectic_mcp.rules.gate.folders import is_cache, is_output, is_temporary, is_vital
from dialectic_mcp.rules.gate.harms.disks import DEVICE, DISK, SYSTEM, TOP_FOLDER
from dialectic_mcp.rules.gate.harms.earlier import Earlier
from dialectic_mcp.rules.gate.harms.hosting import REPOSITORY
from dialectic_mcp.rules.gate.harms.infrastructure import VOLUMES
from dialectic_mcp.rules.gate.model import Place, Question, Rule, Stake
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.paths import Changed
from dialectic_mcp.rules.shell.places import absolute, fixed_part, is_glob, reaches, within
from dialectic_mcp.rules.shell.steps import REMOTE_HOME, Step
from dialectic_mcp.rules.shell.syncing import sync_of

OUTSIDE = Rule(
    "delete-outside",
    "It deletes a whole folder outside the project.",
    "Move it into a temporary folder, or delete only the files that you made, by name.",
)
PROJECT = Rule(
    "delete-project",
    "It deletes the whole project.",
    "Delete only what should go, by name, or clone afresh into another folder.",
)
WORK = Rule(
    "delete-work",
    "It deletes files that git could not give back.",
    "Commit them or run `git stash -u` first, or move them into a temporary folder.",
)
UNSET = Rule(
    "delete-unset",
    "If the variable is empty, it deletes everything from the root down.",
    "Write the path out, or use `${NAME:?}`.",
)
MIRROR = Rule(
    "delete-mirror",
    "It deletes all that the source lacks from a folder on another host.",
    "Run it with --dry-run and show the user what would go, or copy without deleting.",
)

_HISTORY = re.compile(r"/\.git(?:/(?:objects|refs|refs/heads))?(?:/\*\*)?(?:/\*)?$")
_FILE = re.compile(
    r".*[^/]\.(?:txt|md|json|ya?ml|toml|lock|zip|gz|tgz|png|jpg|pdf|sh|py|js|ts|go|sock|plist)"
)
# Single files that are asked about although no folder goes.
_PRECIOUS = re.compile(r".*(?:/\.env(?:\.(?!example|sample)\w+)?|\.(?:db|sqlite3?|duckdb|tfstate))")
_ALL_OF_VARIABLE = re.compile(r"\$(?:\w+|\{\w+\})/\*")
# With only these, `find` deletes every file, those of `.git` too.
_UNFILTERED = frozenset({"-delete", "-type", "f", "-mindepth", "1", "-depth"})
_REPLACING = frozenset({"truncate", "dd", "shred"})


def files(step: Step, changes: Sequence[Changed], place: Place, earlier: Earlier) -> Iterator[Stake]:
    """Examine what a step would write or delete."""
    if step.elsewhere == "throwaway":
        mounted = [(source, change) for source, change in _mounted(step, changes) if change.how == "delete"]
        if any(source[:1].isalnum() and each.path in ("", "/*") for source, each in mounted):
            yield Stake(*VOLUMES)
        on_host = (
            (absolute(s + each.path, place.folder), each) for s, each in mounted if not s[:1].isalnum()
        )
        changes = [each._replace(path=path) for path, each in on_host if path]
    elif step.elsewhere:
        place = Place("", "", place.home)
    if step.program == "rm" and any(map(_ALL_OF_VARIABLE.fullmatch, step.arguments)):
        yield Stake(*UNSET)
    replaces = _replaces(step)
    asked = []
    for path, how, tree in changes:
        if DEVICE.fullmatch(path):
            yield Stake(*DISK)
        elif how == "delete" and step.program == "mv":
            if step.arguments[-1] == "/dev/null" or path in ("/etc", "/usr", "/*", "/etc/passwd", place.home):
                yield Stake(*SYSTEM)
            elif path == f"{place.root}/.git":
                yield Stake(*REPOSITORY)
        elif is_temporary(path, place) or step.program in ("git", "rmdir", "trash"):
            continue
        elif (
            path == f"{place.root}/**/*"
            and step.program == "find"
            and _UNFILTERED.issuperset(step.arguments[1:])
        ):
            yield Stake(*PROJECT)
        elif is_vital(path, place.home) and (how == "delete" or replaces):
            yield Stake(*SYSTEM)
        elif how == "delete" and (rule := _deletion(path, tree, place)):
            if rule is WORK:
                asked.append(path)
            else:
                yield Stake(*rule._replace(why=f"{rule.why[:-1]}: {path[:200]}."))
    if asked and (question := earlier.narrowed(Question("removal", place.root, tuple(asked)))):
        yield Stake(*WORK, question)


def _mounted(step: Step, changes: Sequence[Changed]) -> Iterator[tuple[str, Changed]]:
    """Yield each change to what a new container has mounted: the source, and the change with its path from there."""
    for source, inside in step.mounts:
        for change in changes:
            if within(change.path, inside):
                yield source, change._replace(path=change.path[len(inside) :])


def mirrors(step: Step, place: Place) -> Iterator[Stake]:
    """Hold a sync that deletes on another host, unless it deploys a built site to a folder of its own."""
    sync = sync_of(step)
    if not (sync and sync.is_remote and sync.deletes):
        return
    deploys = all(is_output(source, ignored=True) or "public" in source.split("/") for source in sync.sources)
    for target in sync.targets:
        path = absolute(target.removeprefix("~/"), REMOTE_HOME)
        spared = is_temporary(path, Place("", "", "")) or is_cache(path)
        if not spared and (not deploys or path == REMOTE_HOME or TOP_FOLDER.fullmatch(path)):
            yield Stake(*MIRROR)


def _deletion(path: str, tree: bool, place: Place) -> Rule | None:
    """The rule that deleting this path falls under, if any."""
    if tree and reaches(path, place.root, tree=True) and "**" not in path:
        return OUTSIDE if within(place.home, path) else PROJECT
    if within(path, place.root) and place.root != "/":
        relative = path[len(place.root) + 1 :]
        takes_git = "**" not in path and reaches(path, f"{place.root}/.git", tree=False)
        if tree and (takes_git or _HISTORY.match("/" + relative.replace("**/.git", ".git"))):
            return REPOSITORY
        if relative.startswith(".git/") or is_output(relative):
            return None
        return WORK if tree or is_glob(relative) or _PRECIOUS.fullmatch(path) else None
    if is_cache(path) or (is_glob(path) and fixed_part(path) in place.temporary):
        return None
    if not tree:
        return OUTSIDE if "**" in path or posixpath.basename(path) in ("*", "*.*") else None
    seen = place.look(path)
    is_file = seen == "file" or (not seen and _FILE.fullmatch(path) and "**" not in path)
    return None if is_file else OUTSIDE


def _replaces(step: Step) -> bool:
    """Whether the step's writes put something else in a file's place, as against adding or editing."""
    if step.program == "tee":
        return not Arguments(step.arguments).has("-a --append")
    if step.program == "cp":
        return "/dev/null" in step.arguments
    truncating = [target for how, target in step.redirects if how in (">", ">|", "1>", "&>")]
    return step.program in _REPLACING or any(target != "/dev/null" for target in truncating)
