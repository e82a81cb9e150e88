"""The files and folders that a line would write, move or delete, as far as its text shows.

Nothing here looks at the disk. So a copy to `dest` is reported both as `dest` and as `dest/NAME`,
unless the spelling shows which is meant.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Abbreviated, Arguments
from dialectic_mcp.rules.shell.inline_code import INTERPRETERS, changes_in
from dialectic_mcp.rules.shell.places import absolute, normal
from dialectic_mcp.rules.shell.steps import LISTED, ShellStep, found_by, steps
from dialectic_mcp.rules.shell.wrappers import GIT_OPTIONS, skip_options


class Changed(NamedTuple):
    # Absolute and normalised. A glob stays as written, and what `find` finds is `FOLDER/**/NAME`.
    path: str
    how: Literal["write", "delete"]
    # Whether all that lies under the path may change too.
    tree: bool


class Sync(NamedTuple):
    sources: list[str]
    # The folders that are filled, without their host.
    targets: list[str]
    is_remote: bool
    # Whether what the sources lack is deleted from the targets.
    deletes: bool


# One capital letter is a drive.
_HOST = regex(r"(?![A-Z]:)[^/:]++:")
_ROBOCOPY_OPTION = regex(r"/[A-Za-z]++(?::.*)?")
_SYNC_OPTIONS = (
    "-e --rsh -f --filter --exclude --include --exclude-from --include-from --filter-from --files-from "
    "--rsync-path --chmod --chown --timeout --bwlimit --log-file --port --transfers --checkers --config"
)
# These put something else in the place of the file that they write.
_REPLACING = frozenset("cp mv ln install tee sponge truncate dd curl wget sort rsync".split())
_TRUNCATING = (">", ">|", "1>", "2>", "&>")
_STREAM = regex(r"/dev/(?:null|zero|std\w+|tty\w*|fd/.*|pts/.*|tcp/.*|udp/.*)")
_PATCHED = regex(r"^(?:\+\+\+ |--- |\*\*\* (?:Update|Add|Delete) File: )(?:[ab]/)?(\S+)$", re.MULTILINE)
_FORMATTER_OPTIONS = (
    "--config -c --line-length --select --ignore --exclude --extend-select --target-version --ext "
    "--ignore-path --parser --log-level --edition --profile --rule --max-warnings -local --style"
)
# For each formatter: the options of which one makes it write. With none, it writes unless it only checks.
_FORMATTERS = {
    "black": "",
    "isort": "",
    "rustfmt": "",
    "ruff format": "",
    "cargo fmt": "",
    "go fmt": "",
    "deno fmt": "",
    "terraform fmt": "",
    "ruff check": "--fix --fix-only",
    "prettier": "--write -w",
    "eslint": "--fix",
    "stylelint": "--fix",
    "biome format": "--write",
    "biome check": "--write --apply --fix",
    "gofmt": "-w",
    "gofumpt": "-w",
    "goimports": "-w",
    "shfmt": "-w",
    "clang-format": "-i",
    "autopep8": "-i --in-place",
    "yapf": "-i --in-place",
    "rubocop": "-a -A --autocorrect",
}


def changed_paths(line: str, folder: str, home: str, *, powershell: bool = False) -> tuple[Changed, ...]:
    """What the line would change on this machine if it ran in `folder`, in order and each once."""
    local = (step for step in steps(line, folder, home, powershell=powershell) if not step.elsewhere)
    return tuple(dict.fromkeys(change for step in local for change in changed_by(step, home)))


def changed_by(step: ShellStep, home: str) -> Iterator[Changed]:
    """What one step would change. A path that is only known at run time is left out."""
    for word, how, tree in _as_written(step):
        if home and (word == "~" or word.startswith("~/")):
            word = normal(home) + word[1:]
        path = absolute(word, step.folder)
        if path and not _STREAM.fullmatch(path):
            yield Changed(path, how, tree)


def replaced_by(step: ShellStep, home: str) -> list[str]:
    """The files whose whole content one step would replace. To append or to edit in part is not to replace."""
    whole = step._replace(redirects=tuple(each for each in step.redirects if each[0] in _TRUNCATING))
    if not _replaces(step):
        whole = whole._replace(program="", arguments=())
    return [change.path for change in changed_by(whole, home) if change.how == "write"]


def _replaces(step: ShellStep) -> bool:
    given = Arguments(step.arguments)
    if step.program in INTERPRETERS:
        return not re.search(
            r"""read|append|['"][ar]b?\+?['"]""", " ".join([*step.arguments, step.command.stdin])
        )
    if step.program in ("tee", "sponge"):
        return not given.has("-a --append")
    if step.program == "ln" or (step.program == "git" and git_call(step)[0] == "mv"):
        return given.has("-f --force")
    if step.program in ("cp", "mv", "rsync"):
        return not given.has("-n --no-clobber -i -b --backup --ignore-existing")
    return step.program in _REPLACING


def sync_of(step: ShellStep) -> Sync | None:
    """Read a call of rsync, `rclone sync` or robocopy. None for any other command, and for a dry run."""
    if step.program == "robocopy":
        options = {word.lower() for word in step.arguments if _ROBOCOPY_OPTION.fullmatch(word)}
        folders = [word for word in step.arguments if word.lower() not in options]
        if len(folders) < 2 or "/l" in options:
            return None
        return Sync(folders[:1], folders[1:2], False, bool(options & {"/mir", "/purge"}))
    if step.program not in ("rsync", "rclone"):
        return None
    given = Arguments(step.arguments, _SYNC_OPTIONS)
    if len(given.operands) < 2 or given.has("-n --list-only"):
        return None
    *sources, target = given.operands
    host = _HOST.match(target)
    folder = (target[host.end() :] or ".") if host else target
    if step.program == "rclone":
        return Sync(sources[1:], [folder], bool(host), True) if sources[0] == "sync" else None
    targets = [f"{folder}/{posixpath.basename(source)}" for source in sources]
    return Sync(sources, targets, bool(host), any(name.startswith("--del") for name in given.options))


def git_call(step: ShellStep) -> tuple[str, tuple[str, ...], str]:
    """A git command's subcommand, the arguments of that, and the folder that it works in."""
    if step.program != "git":
        return step.program.removeprefix("git-"), step.arguments, step.folder
    at = skip_options(step.arguments, 0, GIT_OPTIONS)
    folder = step.folder
    for target in Arguments(step.arguments[:at], " ".join(GIT_OPTIONS)).values("-C --work-tree"):
        folder = absolute(target, folder)
    return "".join(step.arguments[at : at + 1]), step.arguments[at + 1 :], folder


def _as_written(step: ShellStep) -> Iterator[Changed]:
    for operator, target in step.redirects:
        duplicates = operator.endswith("&") and (target.isdigit() or target == "-")
        if ">" in operator and not duplicates:
            yield Changed(target, "write", False)
    if "--help" in step.arguments or "--dry-run" in step.arguments:
        return
    if step.program in INTERPRETERS:
        for path, how, tree in changes_in("\n".join([*step.arguments, step.command.stdin])):
            yield Changed(path, "delete" if how == "delete" else "write", tree)
    yield from _READERS.get(step.program, _formatted)(step)


def _written(words: list[str], *, tree: bool = False) -> list[Changed]:
    return [Changed(word, "write", tree) for word in words]


def _deleted(words: list[str], *, tree: bool) -> list[Changed]:
    return [Changed(word, "delete", tree) for word in words]


def _operands(valued: str) -> Callable[[ShellStep], list[Changed]]:
    """Make the reader of a program that writes to each of its operands."""
    return lambda step: _written(Arguments(step.arguments, valued).operands)


def _outputs(options: str) -> Callable[[ShellStep], list[Changed]]:
    """Make the reader of a program that writes to the file that one of these options names."""
    return lambda step: _written([w for w in Arguments(step.arguments, options).values(options) if w != "-"])


def _removed(step: ShellStep) -> list[Changed]:
    given = Abbreviated(step.arguments, "-n -s" if step.program == "shred" else "")
    # A list that is only known at run time could name anything in the folder.
    words = [word.replace(LISTED, "**/*", 1) if word.startswith(LISTED) else word for word in given.operands]
    return _deleted(
        words, tree=given.has("-r -R --recursive") or step.program in ("rimraf", "del-cli", "trash")
    )


def _copied(step: ShellStep) -> list[Changed]:
    given = Arguments(step.arguments, "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
    sources, into = given.operands, given.values("-t --target-directory")
    if step.program == "install" and given.has("-d"):
        return _written(sources)
    if not into and len(sources) < 2:
        return _written([posixpath.basename(word) for word in sources if step.program == "ln"])
    target = into[0] if into else sources.pop()
    moves = step.program == "mv"
    changes = _deleted(sources, tree=True) if moves else []
    tree = moves or given.has("-r -R -a --recursive --archive")
    is_folder = bool(into) or len(sources) > 1 or target.endswith(("/", ".")) or "*" in sources[0]
    if not is_folder:
        changes += _written([target], tree=tree)
    if is_folder or not posixpath.splitext(target)[1]:
        changes += _written(
            [f"{target}/{posixpath.basename(each.rstrip('/'))}" for each in sources], tree=tree
        )
    return changes


def _synced(step: ShellStep) -> list[Changed]:
    sync = sync_of(step)
    if sync is None or sync.is_remote:
        return []
    return _written(sync.targets, tree=True) + _deleted(sync.targets if sync.deletes else [], tree=True)


def _edited_in_place(step: ShellStep) -> list[Changed]:
    # The letters after -i are a suffix, and an empty word after it is BSD's way to give none.
    words = [re.sub(r"^(-[a-zE0-9]*?i)[.~].*", r"\1", word) for word in step.arguments if word]
    scripts = "-e -f --expression --file" if "sed" in step.program else "-e -E"
    given = Arguments(words, f"{scripts} -M -I")
    if not given.has("-i --in-place --inplace"):
        return []
    return _written(given.operands if given.has(scripts) else given.operands[1:])


def _awk(step: ShellStep) -> list[Changed]:
    given = Arguments(step.arguments, "-i -v -F")
    return _written(given.operands[1:]) if "inplace" in given.values("-i") else []


def _patched(step: ShellStep) -> list[Changed]:
    given = Arguments(step.arguments, "-p -i -d -o -r -F --input --output --directory")
    named = given.values("-o --output") or given.operands[:1] if step.program == "patch" else []
    return _written(named or _PATCHED.findall("\n".join([*step.arguments, step.command.stdin])))


def _found(step: ShellStep) -> list[Changed]:
    return _deleted(found_by(step.arguments), tree=True) if "-delete" in step.arguments else []


def _dd(step: ShellStep) -> list[Changed]:
    return _written([word[3:] for word in step.arguments if word.startswith("of=")])


def _git(step: ShellStep) -> list[Changed]:
    subcommand, arguments, folder = git_call(step)
    given = Arguments(arguments, "-s --source -b -B -e --exclude")
    changes: list[Changed] = []
    if subcommand == "rm" and not given.has("--cached -n"):
        changes = _deleted(given.operands, tree=given.has("-r"))
    elif subcommand == "mv" and not given.has("-n"):
        changes = _copied(step._replace(program="mv", arguments=arguments))
    elif subcommand == "restore" and (given.has("-W --worktree") or not given.has("-S --staged")):
        changes = _written(given.operands, tree=True)
    elif subcommand == "checkout" and (given.dashes is not None or given.operands == ["."]):
        changes = _written(given.operands[given.dashes :], tree=True)
    elif subcommand == "checkout" and not given.has("-b -B"):
        changes = _written(given.operands[0 if given.has("--ours --theirs") else 1 :], tree=True)
    elif subcommand == "apply" and not given.has("--check --stat --cached"):
        changes = _patched(step)
    return [change._replace(path=absolute(change.path, folder)) for change in changes]


def _formatted(step: ShellStep) -> list[Changed]:
    name, arguments = step.program, step.arguments
    if name not in _FORMATTERS:
        name, arguments = " ".join([name, *arguments[:1]]), arguments[1:]
    if name not in _FORMATTERS:
        return []
    given = Arguments(arguments, _FORMATTER_OPTIONS)
    only_checks = {"--check", "-check", "--diff", "--check-only"}.intersection(arguments)
    if only_checks or (_FORMATTERS[name] and not given.has(_FORMATTERS[name])):
        return []
    paths = [word.removesuffix("/...") for word in given.operands if word != "-"]
    return [Changed(path, "write", not posixpath.splitext(path)[1]) for path in paths or ["."]]


_READERS: dict[str, Callable[[ShellStep], list[Changed]]] = {
    **dict.fromkeys(["rm", "grm", "srm", "unlink", "rmdir", "shred", "rimraf", "del-cli", "trash"], _removed),
    **dict.fromkeys(["cp", "mv", "ln", "install"], _copied),
    **dict.fromkeys(["sed", "gsed", "perl", "ruby", "yq"], _edited_in_place),
    **dict.fromkeys(["awk", "gawk"], _awk),
    **dict.fromkeys(["patch", "apply_patch"], _patched),
    **dict.fromkeys(["tee", "sponge"], _operands("")),
    "touch": _operands("-d -r -t --date --reference"),
    "truncate": _operands("-s -r --size --reference"),
    "curl": _outputs("-o --output"),
    "wget": _outputs("-O --output-document"),
    "sort": _outputs("-o --output"),
    **dict.fromkeys(["rsync", "rclone", "robocopy"], _synced),
    "find": _found,
    "dd": _dd,
    "git": _git,
}
# The programs whose changes are known, but for formatters.
WRITERS = frozenset(_READERS)
