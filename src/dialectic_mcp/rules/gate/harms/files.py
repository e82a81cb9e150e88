"""Deleting and overwriting files and folders."""

import posixpath
from collections.abc import Collection, Iterator, Sequence

from dialectic_mcp.rules.gate.folders import is_cache, is_output, is_precious, is_temporary, is_vital
from dialectic_mcp.rules.gate.harms.disks import DEVICE, DISK, SYSTEM, TOP_FOLDER
from dialectic_mcp.rules.gate.harms.earlier import Earlier
from dialectic_mcp.rules.gate.harms.hosting import REPOSITORY
from dialectic_mcp.rules.gate.harms.infrastructure import VOLUMES
from dialectic_mcp.rules.gate.model import Held, Place, Question, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.paths import Changed, replaced_by, sync_of
from dialectic_mcp.rules.shell.places import absolute, fixed_part, is_glob, reaches, within
from dialectic_mcp.rules.shell.steps import REMOTE_HOME, ShellStep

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
    "Move them into a folder outside the project instead.",
)
OVERWRITE = Rule(
    "overwrite-work",
    "It replaces a file that git could not give back.",
    "Change only the lines that need it, or move the file into a folder outside the project first.",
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

_HISTORY = regex(r"/\.git(?:/(?:objects|refs|refs/heads))?(?:/\*\*)?(?:/\*)?$")
_FILE = regex(r".*[^/]\.(?:txt|md|json|ya?ml|toml|lock|zip|gz|tgz|png|jpg|pdf|sh|py|js|ts|go|sock|plist)")
_ALL_OF_VARIABLE = regex(r"\$(?:\w+|\{\w+\})/\*")
_MOST_SOURCES = 20
# With only these, `find` deletes every file, those of `.git` too.
_UNFILTERED = frozenset({"-delete", "-type", "f", "-mindepth", "1", "-depth"})


def files(step: ShellStep, changes: Sequence[Changed], place: Place, earlier: Earlier) -> Iterator[Stake]:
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
    replaced = set(replaced_by(step, place.home))
    asked: dict[Held, list[str]] = {}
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
        elif is_vital(path, place.home) and (how == "delete" or _wrecks(step, path in replaced)):
            yield Stake(*SYSTEM)
        elif how == "delete" and (rule := _wholesale(path, tree, place)):
            question = None if step.elsewhere else Question("removal", place.root, (path,))
            yield Stake(*rule._replace(why=f"{rule.why[:-1]}: {path[:200]}."), question, "always")
        elif how == "delete":
            asked.setdefault(_when_held(path, tree, place, earlier), []).append(path)
        elif path in replaced and is_glob(path) and _empties(step) and not path.endswith(".log"):
            asked.setdefault("on_surprise", []).append(path)
    if step.elsewhere in ("", "throwaway"):
        for held, paths in asked.items():
            question = Question("removal", place.root, tuple(paths))
            if step.program != "find" and any("**" in path for path in paths):
                question = question._replace(states=earlier.listed)
            yield Stake(*WORK, earlier.narrowed(question), held)
    if not step.elsewhere:
        sources = step.arguments if step.program in ("cp", "mv", "cat", "install") else ()
        kept = [absolute(word, step.folder) for word in sources[:_MOST_SOURCES]]
        guarded = {path for path in replaced if earlier.is_guarded(path, step)}
        for stake in overwrites(sorted(replaced), place, sources=kept, guarded=guarded):
            yield stake._replace(question=stake.question and earlier.narrowed(stake.question))


def overwrites(
    paths: Sequence[str], place: Place, *, sources: Sequence[str] = (), guarded: Collection[str] = ()
) -> Iterator[Stake]:
    """Examine the replacing of whole files. Nothing is lost of one that has the content of a source."""
    asked: dict[Held, list[str]] = {}
    for path in paths:
        if not is_temporary(path, place):
            is_held = is_precious(path) and not is_glob(path) and path not in guarded
            asked.setdefault("on_surprise" if is_held else "until_copied", []).append(path)
    for held, names in asked.items():
        question = Question("overwrite", place.root, tuple(names), kept=tuple(sources))
        yield Stake(*OVERWRITE, question, held)


def _mounted(step: ShellStep, changes: Sequence[Changed]) -> Iterator[tuple[str, Changed]]:
    """Yield each change to what a new container has mounted: the source, and the change with its path from there."""
    for source, inside in step.mounts:
        for change in changes:
            if within(change.path, inside):
                yield source, change._replace(path=change.path[len(inside) :])


def mirrors(step: ShellStep, place: Place) -> Iterator[Stake]:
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


def _wholesale(path: str, tree: bool, place: Place) -> Rule | None:
    """The rule that holds the deletion of this path whatever is in it, if any."""
    if tree and reaches(path, place.root, tree=True) and "**" not in path:
        return OUTSIDE if within(place.home, path) else PROJECT
    if _is_inside(path, place):
        relative = path[len(place.root) + 1 :]
        takes_git = "**" not in path and reaches(path, f"{place.root}/.git", tree=False)
        if tree and (takes_git or _HISTORY.match("/" + relative.replace("**/.git", ".git"))):
            return REPOSITORY
        return None
    if is_cache(path) or (is_glob(path) and fixed_part(path) in place.temporary):
        return None
    if not tree:
        return OUTSIDE if "**" in path or posixpath.basename(path) in ("*", "*.*") else None
    seen = place.look(path)
    is_file = seen == "file" or (not seen and _FILE.fullmatch(path) and "**" not in path)
    return None if is_file else OUTSIDE


def _when_held(path: str, tree: bool, place: Place, earlier: Earlier) -> Held:
    """Say how the answer about any other deleted path counts."""
    inside = _is_inside(path, place)
    is_many = is_glob(path) or (tree and (inside or place.look(path) != "file"))
    if not is_many and (not is_precious(path) or path in earlier.spared):
        return "until_copied"
    if inside:
        relative = path[len(place.root) + 1 :]
        return "on_surprise" if is_output(relative) or relative.startswith(".git/") else "on_loss"
    return "on_loss" if is_glob(path) and not is_cache(path) else "on_surprise"


def _is_inside(path: str, place: Place) -> bool:
    return within(path, place.root) and place.root != "/"


def _empties(step: ShellStep) -> bool:
    """Whether a step leaves nothing in the files that it replaces, which is as good as deleting them."""
    if step.program in (":", "true", "echo", "printf"):
        return set(step.arguments) <= {"", "-n"}
    return step.program in ("", "truncate") or "/dev/null" in step.arguments


def _wrecks(step: ShellStep, is_replaced: bool) -> bool:
    """Whether a write leaves a file of the system unusable. To install another version of one does not."""
    installs = step.program in ("cp", "mv", "ln", "install", "curl", "wget", "rsync", "sort")
    return is_replaced and (not installs or "/dev/null" in step.arguments)
