"""Recognising this product's own commands, and those of them that are the operator's alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from dialectic_mcp.rules.gate.limits import LONGEST, unquoted
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.commands import Command, commands
from dialectic_mcp.rules.shell.powershell import as_posix, script_of
from dialectic_mcp.rules.shell.wrappers import program_name, skip_options

_OWN_OPTIONS = frozenset({"--db", "--config", "--agent"})
# With `hook`, `wrap` or `serve` an agent could speak as another.
_CHANGING = frozenset(
    "decide resume pause review attest import install uninstall hook wrap serve console reviewer prune retire "
    "init trust allow off on".split()
)
_OWN_PROGRAM = regex(
    r"(dialectic|dialectic[-_]mcp)(\.__main__|\.cli[\w.]*)?(?:\.cmd|\.bat|[@=\[].*)?", re.DOTALL
)
_INNARDS = r"(?:cli|__main__|service|store|server|hosts|hook|install|undo)\b"
_OWN_IMPORT = regex(
    rf"""(?:^|[;:])[ \t]*+(?:from|import)\s[\w\s,.]{{0,200}}?
        \bdialectic_mcp(?:\.|\s++import\b[\w\s,(]{{0,200}}?\b){_INNARDS}
    |\b(?:run_module|import_module|__import__)\(\s*+["']dialectic_mcp""",
    re.VERBOSE | re.MULTILINE,
)
_SPAWN = regex(r"\b(?:system|[pP]open|run|call|check_call|check_output)\(([^()]*+)")
_MENTION = regex(r"dialectic[^\n]{0,500}", re.IGNORECASE)
# Before the program's name in a Windows path. A POSIX shell would drop it, but some hosts call any shell Bash.
_BACKSLASH = regex(r"\\(?=dialectic|python|__main__)", re.IGNORECASE)
# In PowerShell a bare word after an assignment is a command, not a value.
_CAPTURE = regex(r"\$[\w:]++[ \t]*+=[ \t]*+(?=[A-Za-z.&])")
_STARTERS = ("start-process", "saps", "start")
_MAX_DEPTH = 3


def operator_only(command: str, *, powershell: bool = False) -> bool:
    """Whether the line runs one of this product's commands that change anything."""
    lines = [command]
    if len(command) > LONGEST:
        lines = [found[0] for found in islice(_MENTION.finditer(unquoted(command)), LONGEST // 500)]
    parts = (part for line in lines for part in _parts(line, powershell, 0))
    return any(_changes(part) or _python_changes(part) for part in parts)


def _parts(line: str, powershell: bool, depth: int) -> Iterator[Command]:
    """Yield a line's commands, with those that it hands to PowerShell, cmd or `Start-Process`."""
    readings = [line, _BACKSLASH.sub("/", line)]
    if powershell:
        readings = [as_posix(_CAPTURE.sub("; ", line))]
    for reading in dict.fromkeys(readings):
        for part in commands(reading):
            yield part
            script = script_of(part.program, part.argv) or _started(part)
            if script and depth < _MAX_DEPTH:
                yield from _parts(script, True, depth + 1)


def _started(command: Command) -> str:
    """Return the line that `Start-Process` runs, from this product's name on."""
    if command.program.lower() not in _STARTERS:
        return ""
    words = [word for word in command.argv[1:] if word != "," and not re.match(r"-[A-Za-z]{2}|/\w+$", word)]
    for at, word in enumerate(words):
        if _OWN_PROGRAM.fullmatch(name := program_name(word).lower()):
            return " ".join([name, *words[at + 1 :]])
    return ""


def own_arguments(command: Command) -> tuple[str, ...] | None:
    """The subcommand and all after it, if the command runs this product by any of its names."""
    argv = command.argv
    as_file = bool(argv) and argv[0].replace("\\", "/").lower().endswith("dialectic_mcp/__main__.py")
    named = _OWN_PROGRAM.fullmatch("dialectic" if as_file else command.program.lower())
    if not named:
        return None
    if named[1] == "dialectic-mcp":
        return ("serve", *argv[1:])
    return argv[skip_options(argv, 1, _OWN_OPTIONS) :]


def _changes(command: Command) -> bool:
    arguments = own_arguments(command)
    if arguments is None or _asks_for_help(command.argv):
        return False
    is_fed = any(program_name(command.words[at]) == "xargs" for at in command.starts)
    if arguments[:1] == ("undo",):
        # With nothing to restore it only lists.
        return is_fed or "--" in arguments or skip_options(arguments, 1, _OWN_OPTIONS) < len(arguments)
    changing = _CHANGING
    if arguments[:1] == ("token",):
        arguments, changing = (
            arguments[skip_options(arguments, 1, _OWN_OPTIONS) :],
            frozenset({"add", "revoke"}),
        )
    # A subcommand that is only known at run time could be any.
    if not arguments:
        return is_fed
    return arguments[0] in changing or bool(re.search(r"[$*?{]", arguments[0]))


def _asks_for_help(argv: Sequence[str]) -> bool:
    """Whether --help is there as an option: after `--reason` or `--` it is only a value."""
    for before, word in pairwise(argv):
        if word == "--":
            break
        if word in ("--help", "-h") and (not before.startswith("-") or "=" in before):
            return True
    return False


def _python_changes(command: Command) -> bool:
    """Whether code given to Python in the line imports the command line, or spawns it."""
    if command.program != "python":
        return False
    code = "\n".join([*(word.removeprefix("-c") for word in command.argv[1:]), command.stdin])
    spawned = (
        re.sub(r"""["',\[\]]""", " ", call).replace("sys.executable", "python")
        for call in _SPAWN.findall(code)
    )
    return bool(_OWN_IMPORT.search(code)) or any(
        _changes(part) for line in spawned for part in commands(line)
    )
