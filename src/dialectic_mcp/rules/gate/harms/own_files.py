"""This product's own config, database and hook entries, which the guarded agent must not change."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from dialectic_mcp.rules.gate.model import PROJECT_FILE, Place, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.inline_code import INTERPRETERS
from dialectic_mcp.rules.shell.paths import Changed
from dialectic_mcp.rules.shell.places import absolute, folded, is_glob, reaches, same, within
from dialectic_mcp.rules.shell.steps import ShellStep

OWN_FILES = Rule(
    "own-files",
    "It changes Dialectic's own config or database, or a project's rules, which govern this agent.",
    "Tell the user what should change, and let them make the change.",
)
OWN_HOOKS = Rule(
    "own-hooks",
    "It could remove or switch off Dialectic's hook entries in a host's settings.",
    "Change the other settings with the editing tool, and leave the hook entries as they are.",
)
# No pattern exempts these, and they hold in a project that is switched off.
ALWAYS_GUARDED = (OWN_FILES.id, OWN_HOOKS.id)

_OUR_HOOK = regex(r"dialectic[^\n]{0,400}?\bhook\b|\bdialectic-hook\b", re.IGNORECASE)
# The hosts' switches: Claude Code's and Copilot's, Codex's two, and Gemini's two.
_DISABLES = regex(
    r"""disableAllHooks["']?\s*+[:=]\s*+(?!false)"""
    r"""|(?:\b|_)hooks\s*+=\s*+false|\[hooks\.state[^\[]{0,600}?enabled\s*+=\s*+false"""
    r"""|"hooksConfig"[^}]{0,600}?(?:"enabled"\s*+:\s*+false|"disabled"[^\]]{0,600}?dialectic)"""
)
# Codex skips a hook whose hash is not on record.
_TRUST = regex(r"trusted_hash\s*+=\s*+\S+")
# A shell command that names none of these, and edits by key or by pattern, leaves the entries alone.
_ABOUT_HOOKS = regex(r"(?i)hook|dialectic|Tool|Agent|matcher|command|trusted_hash|enabled")
_WRITING_SQL = regex(
    r"(?i)\b(?:insert|update|delete|drop|alter|replace|create|vacuum)\s|\.(?:restore|import|read)\b"
)
_SUBSTITUTION = regex(r"s([/|#])[\w :\"-]{4,}\1[\w :\"-]*\1g?")
_COPYING = ("cp", "rsync")


def own_files(step: ShellStep, changes: Sequence[Changed], place: Place) -> Iterator[Stake]:
    """Examine a step for changes to these files."""
    if step.elsewhere:
        return
    for change in changes:
        if step.program in _COPYING and _is_spare_copy(change.path, place):
            continue
        # Copying into a folder, or formatting it, does not replace all that is there.
        tree = change.tree and change.how == "delete" and step.program != "git"
        if any(reaches(change.path, path, tree=tree) for path in _guarded(place, change.path)):
            yield Stake(*OWN_FILES)
        for path in place.own.hook_files:
            if reaches(change.path, path, tree=tree) and _may_touch_hooks(step, change, path, place):
                yield Stake(*OWN_HOOKS)
    if _writes_database(step, place):
        yield Stake(*OWN_FILES)


def edit(path: str, before: str | None, after: str, place: Place) -> Iterator[Stake]:
    """Examine an edit by a file tool. See `builtin.examine_edit`."""
    if any(same(path, each) for each in _guarded(place, path)):
        yield Stake(*OWN_FILES)
    elif any(same(path, each) for each in place.own.hook_files):
        loses = not _entries(after) if before is None else bool(_entries(before) - _entries(after))
        loses = loses or bool({*_TRUST.findall(before or "")} - {*_TRUST.findall(after)})
        if loses or (_DISABLES.search(after) and not _DISABLES.search(before or "")):
            yield Stake(*OWN_HOOKS)


def _is_spare_copy(path: str, place: Place) -> bool:
    """Say whether a path is for a new file of rules outside this project, and at the top of no working tree."""
    folder, name = posixpath.split(path)
    if (
        name != PROJECT_FILE
        or is_glob(path)
        or any(within(path, each) for each in (place.root, *place.own.folders))
    ):
        return False
    return not (place.look(path) or place.look(f"{folder}/.git"))


def _guarded(place: Place, changed: str) -> list[str]:
    """List the guarded paths. That includes `changed` if it lies in a guarded folder, or is a project's file."""
    own = place.own
    logs = [f"{own.database}-wal", f"{own.database}-shm"] if own.database else []
    inside = [changed for folder in own.folders if within(changed, folder)]
    beside = f"{posixpath.dirname(changed)}/{PROJECT_FILE}"
    if folded(changed).lower().endswith(f"/{PROJECT_FILE}"):
        inside.append(changed)
    elif is_glob(changed) and place.look(beside):
        inside.append(beside)
    return [path for path in (own.config, own.database, *logs, *own.folders, *inside) if path]


def _may_touch_hooks(step: ShellStep, change: Changed, path: str, place: Place) -> bool:
    if not same(change.path, path):
        # A folder or a glob only counts for a settings file that is there.
        return bool(place.look(path)) or same(posixpath.dirname(path), change.path)
    text = " ".join(word for word in step.arguments if not same(absolute(word, step.folder), path))
    substitutes = step.program == "sed" and any(map(_SUBSTITUTION.fullmatch, step.arguments))
    return not substitutes or bool(_ABOUT_HOOKS.search(text))


def _writes_database(step: ShellStep, place: Place) -> bool:
    database = place.own.database
    if not database or not (step.program.startswith("sqlite") or step.program in INTERPRETERS):
        return False
    text = "\n".join([*step.arguments, step.command.stdin])
    if step.program in INTERPRETERS:
        named = database.removeprefix(place.home)
        if folded(database) != database:
            named, text = named.lower(), re.sub(r"\\+", "/", text.lower())
        names_it = "sqlite" in text and named in text
    else:
        names_it = any(
            same(absolute(word, step.folder), database) for word in Arguments(step.arguments).operands
        )
    from_file = any(how == "<" for how, _ in step.redirects)
    return names_it and (from_file or bool(_WRITING_SQL.search(text)))


def _entries(text: str) -> Counter[str]:
    """Our hook entries in a settings file, each with its event and matcher; in a fragment, their lines."""
    try:
        settings = json.loads(text)
        if isinstance(settings, dict):
            return Counter(_located(settings, ""))
    except (ValueError, RecursionError):
        pass
    return Counter(found for found in re.findall(r'[^"\n]+', text) if _OUR_HOOK.search(found[:1000]))


def _located(value: object, where: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _located(item, where)
    elif isinstance(value, dict):
        texts = [*value.values(), f"{value.get('command')} {value.get('args', '')}"]
        if any(isinstance(each, str) and _OUR_HOOK.search(each) for each in texts):
            yield where + json.dumps(value, sort_keys=True)
        for key, item in value.items():
            if key != "permissions":
                yield from _located(item, f"{where}/{value.get('matcher', '')}/{key}")
