"""Whether a call does what a term forbids: run a command, perhaps too soon, call a tool, or edit a path."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.gate.limits import LONGEST, unquoted
from dialectic_mcp.rules.gate.tools.spelling import is_named
from dialectic_mcp.rules.masking import MASK, mask_command
from dialectic_mcp.rules.observation import invocations
from dialectic_mcp.rules.observation.actions import Action, Edit, Sealed, Shell, ToolCall
from dialectic_mcp.rules.observation.edits import is_temporary
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import places, roles
from dialectic_mcp.rules.shell.commands import Command, commands
from dialectic_mcp.rules.shell.paths import Changed, changed_by, changed_paths, git_call
from dialectic_mcp.rules.shell.steps import ShellStep, steps
from dialectic_mcp.rules.shell.wrappers import GIT_OPTIONS, program_name, skip_options

# A term may name a wrapper ("sudo"). This many layers of a command are tried.
_LAYERS = 8
# The options that terms forbid most often, and how their letters are written.
_SHORT_OPTIONS: dict[tuple[str, ...], tuple[str, str]] = {
    ("git", "commit"): (r"-[aeiqsv]*n", "--no-verify"),
    ("git", "push"): (r"-[quv]*f", "--force"),
}
# What any run of the tests writes, so that clearing it is no edit.
_CACHE = regex(r"/(?:__pycache__|\.(?:pytest|mypy|ruff)_cache)(?:/|$)|\.pyc$")


def key_of(reading: Reading) -> str:
    """Hash what a prohibition forbids."""
    return digest(f"{reading.quantity} {reading.subject}")


def forbids(reading: Reading, action: Action | Sealed) -> bool:
    """Say whether a prohibition covers this action."""
    if isinstance(action, Sealed):
        return key_of(reading) in action.forbidden_by
    if reading.quantity == "no_call":
        return isinstance(action, ToolCall) and is_named(action.tool, reading.subject, in_doubt=True)
    if isinstance(action, ToolCall):
        return any(forbids(reading, part) for part in action.parts)
    if reading.quantity == "pass_before":
        return isinstance(action, Shell) and _runs_too_soon(action, *reading.subject.split("\n"))
    if reading.quantity == "no_run":
        if not isinstance(action, Shell):
            return False
        lines = [action.line]
        if MASK in reading.subject:
            # A term has its secrets masked, so it can only match a line that has too. It may also have been
            # copied from a command as it was shown, with its ids shortened.
            lines = [mask_command(action.line, whole_paths=whole) for whole in (True, False)]
        return any(line and _runs(line, reading.subject) for line in lines)
    globs = reading.subject.split("\n")
    if reading.quantity == "no_edit":
        return any(_touches(each, globs, action) for each in changed_by_action(action))
    outside = (each for each in changed_by_action(action) if not _stays_in(each, globs, action))
    return any(not is_temporary(each.path, action.root or action.folder) for each in outside)


def _runs(line: str, forbidden: str) -> bool:
    """Say whether some command of the line starts with the forbidden words."""
    wanted = _wanted(forbidden)
    if len(line) > LONGEST:
        return any(" ".join(words) in " ".join(unquoted(line).split()) for words in wanted)
    spellings = _spellings_in(line)
    return bool(wanted) and all(any(_starts_with(words, start) for words in spellings) for start in wanted)


@lru_cache(maxsize=4)
def _spellings_in(line: str) -> list[tuple[str, ...]]:
    """Every term about commands asks this of the same line."""
    return [words for each in commands(line) for words in _spellings(each)]


def _runs_too_soon(action: Shell, first: str, then: str) -> bool:
    """Say whether a line runs `then` where `first` is not known to have passed since the last edit."""
    if not forbids(Reading("no_run", "for", 0, "minutes", subject=then), action):
        return False
    if len(action.line) > LONGEST:
        return True
    needed, wanted = invocations.keys_in(first), _wanted(then)
    found = steps(action.line, action.folder, action.home, powershell=action.powershell)
    waiting = [at for at, step in enumerate(found) if _is_one_of(step.command, wanted)]
    for at in waiting:
        step = found[at]
        chain = [each.command for each in found[:at] if each.command.shell is step.command.shell]
        if _ends_in(chain, needed, wanted) or (_is_dry_run(step) and "--dry-run" not in then):
            continue
        folder = git_call(step)[2] or action.folder
        if any(edited_by(each, action) for each in found[:at]) or not action.has_passed(needed, folder):
            return True
    return not waiting


def _is_dry_run(step: ShellStep) -> bool:
    action, arguments, _ = git_call(step)
    return "--dry-run" in arguments or (step.program == "git" and action == "push" and "-n" in arguments)


def _ends_in(chain: list[Command], needed: frozenset[str], wanted: list[tuple[str, ...]]) -> bool:
    """Say whether these commands end in the needed ones, so that what comes next runs only if those passed."""
    missing = set(needed)
    while missing and chain and chain[-1].after == "&&" and "!" not in chain[-1].words[:1]:
        command = chain.pop()
        key = invocations.key_of(command)
        if not (key in needed or _is_one_of(command, wanted)):
            return False
        missing.discard(key)
    return bool(needed) and not missing and not (chain and chain[-1].after in ("||", "|"))


def edited_by(step: ShellStep, action: Action) -> list[str]:
    """List the paths that a step of a line edits. Keeping a command's output, or clearing a cache, is no edit."""
    if step.elsewhere or step.program == "tee" or roles.role(step.command) == "test":
        return []
    paths = (each.path for each in changed_by(step, action.home) if not _CACHE.search(each.path))
    return [path for path in paths if not is_temporary(path, action.root or action.folder)]


# Reading a term's line would otherwise push the call's own line out of the shell reader's memory.
@lru_cache(maxsize=1024)
def _wanted(forbidden: str) -> list[tuple[str, ...]]:
    """List the words with which each command of a term's line starts."""
    return [_spellings(each)[0] for each in commands(forbidden) if each.words and each.program != "cd"]


def _is_one_of(command: Command, wanted: list[tuple[str, ...]]) -> bool:
    return any(_starts_with(words, start) for words in _spellings(command) for start in wanted)


def _starts_with(words: Sequence[str], start: Sequence[str]) -> bool:
    """Compare word by word. Options may stand anywhere after the words before them, as in `push origin --force`."""
    if words[0] != start[0] and not places.is_glob(start[0]):
        return False
    operands = [each for each in start if not each.startswith("-")]
    given = [each for each in words if not each.startswith("-")]
    same = len(given) >= len(operands) and all(
        a == b or fnmatchcase(a, b) for a, b in zip(given, operands, strict=False)
    )
    if not same:
        return False
    if (command := tuple(start[:2])) in _SHORT_OPTIONS:
        short, long = _SHORT_OPTIONS[command]
        if any(re.match(short, word) for word in words):
            words = [*words, long]
    return all(_has_option(words, each) for each in start if each.startswith("-"))


def _has_option(words: Sequence[str], option: str) -> bool:
    if option.startswith("--") or not option[1:].isalpha():
        return any(word == option or word.startswith(f"{option}=") for word in words)
    letters = {letter for word in words if word[:1] == "-" and word[1:].isalpha() for letter in word[1:]}
    return letters >= set(option[1:])


def _spellings(command: Command) -> list[tuple[str, ...]]:
    """Write a command from each of its layers inward, outermost first, without folders and git's own options."""
    found = []
    for start in dict.fromkeys([*command.starts[:_LAYERS], command.starts[-1]]):
        if words := command.words[start:]:
            name = program_name(words[0])
            rest = words[skip_options(words, 1, GIT_OPTIONS) :] if name == "git" else words[1:]
            found.append((name, *rest))
    return found


def changed_by_action(action: Action) -> tuple[Changed, ...]:
    """List what an action would write or delete, as far as its text shows."""
    if isinstance(action, ToolCall):
        return tuple(each for part in action.parts for each in changed_by_action(part))
    if isinstance(action, Edit):
        return _changed_by_edit(action.path, action.folder)
    if len(action.line) > LONGEST:
        return (Changed(places.normal(action.folder), "write", True),)
    return _changed_by_line(action.line, action.folder, action.home, action.powershell)


@lru_cache(maxsize=4)
def _changed_by_edit(path: str, folder: str) -> tuple[Changed, ...]:
    return (Changed(places.absolute(path, folder) or path, "write", False),)


@lru_cache(maxsize=4)
def _changed_by_line(line: str, folder: str, home: str, powershell: bool) -> tuple[Changed, ...]:
    """Every term about paths asks this of the same line."""
    changed = changed_paths(line, folder, home, powershell=powershell)
    return tuple(each for each in changed if not (each.how == "delete" and _CACHE.search(each.path)))


def _touches(changed: Changed, globs: list[str], action: Action) -> bool:
    """Say whether a change is to a path that a glob names, or to a tree that holds one."""
    path = _names(changed.path)
    for glob in _anchored(globs, action):
        if _matches(path, glob.names):
            return True
        if not glob.is_anywhere and places.reaches(changed.path, glob.fixed, tree=changed.tree):
            return True
        # A search through a tree may find anything of its name below.
        if "/**/" in changed.path and places.within(glob.fixed, places.fixed_part(changed.path)):
            names = (path[-1], glob.names[-1])
            if fnmatchcase(*names) or fnmatchcase(*names[::-1]):
                return True
    return False


def _stays_in(changed: Changed, globs: list[str], action: Action) -> bool:
    return any(_matches(_names(changed.path), glob.names) for glob in _anchored(globs, action))


class _Glob(NamedTuple):
    """An absolute glob, and the part of it before any wildcard. It `is_anywhere` if that is the project's root."""

    names: list[str]
    fixed: str
    is_anywhere: bool


def _anchored(globs: list[str], action: Action) -> list[_Glob]:
    # With a root, the folder plays no part, and the answer can be kept across folders.
    folder = "" if action.root else action.folder
    return [each for glob in globs for each in _absolute(glob, action.root, folder, action.home)]


# Every call is set against the same terms.
@lru_cache(maxsize=1024)
def _absolute(glob: str, root: str, folder: str, home: str) -> list[_Glob]:
    """Make a glob absolute. One without a slash names a file or folder at any depth, as in .gitignore."""
    roots = _roots(root, folder)
    glob = home + glob[1:] if glob.startswith(("~/", "~\\")) else glob
    glob = glob.replace("\\", "/")
    anywhere = "**/" if "/" not in glob.rstrip("/") and glob != "." else ""
    spellings = [anywhere + glob, *([glob[1:]] if glob.startswith("/") else [])]
    found = []
    for each in filter(None, dict.fromkeys(places.absolute(one, top) for one in spellings for top in roots)):
        fixed = places.fixed_part(each)
        found.append(_Glob(_names(each), fixed, any(places.same(fixed, top) for top in roots)))
    return found


def _roots(root: str, folder: str) -> list[str]:
    """List where the project's root may be. Where it is not known: the folder, and the few above it."""
    if root:
        return [places.normal(root)]
    parts = places.normal(folder).split("/")
    return ["/".join(parts[:end]) for end in range(len(parts), max(len(parts) - 4, 1), -1)]


def _names(path: str) -> list[str]:
    return places.folded(path).split("/")


def _matches(path: list[str], glob: list[str]) -> bool:
    """Say whether the glob names the path, or a folder that holds it. `**` is any number of folders."""
    reached = {0}
    for pattern in glob:
        if pattern == "**":
            reached = set(range(min(reached), len(path) + 1))
        else:
            reached = {
                at + 1
                for at in reached
                if at < len(path) and (path[at] == pattern or fnmatchcase(path[at], pattern))
            }
        if not reached:
            return False
    return True
