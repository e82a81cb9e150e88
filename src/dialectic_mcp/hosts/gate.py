"""Which shell commands need a review first, and which are the operator's alone."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from dialectic_mcp.hosts.shell import Command, commands
from dialectic_mcp.hosts.shell_syntax import Reader
from dialectic_mcp.hosts.wrappers import GIT_OPTIONS, program_name, skip_options

# A pattern may name a wrapper ("sudo *"). This many layers are tried besides the innermost.
_LAYERS = 8

_OWN_OPTIONS = frozenset({"--db", "--config", "--agent"})
# With `hook` or `serve` an agent could speak as another.
_CHANGING = frozenset(
    {"decide", "resume", "pause", "review", "attest", "import", "install", "uninstall", "hook", "serve"}
)
_OWN_PROGRAM = re.compile(r"(dialectic|dialectic[-_]mcp)(\.__main__|\.cli[\w.]*)?(?:[@=\[].*)?", re.DOTALL)
_INNARDS = r"(?:cli|__main__|service|store|server|hosts)\b"
_OWN_IMPORT = re.compile(
    rf"""(?:^|[;:])[ \t]*+(?:from|import)\s[\w\s,.]{{0,200}}?
        \bdialectic_mcp(?:\.|\s++import\b[\w\s,(]{{0,200}}?\b){_INNARDS}
    |\b(?:run_module|import_module|__import__)\(\s*+["']dialectic_mcp""",
    re.VERBOSE | re.MULTILINE,
)
_SPAWN = re.compile(r"\b(?:system|[pP]open|run|call|check_call|check_output)\(([^()]*+)")


def high_stakes(command: str, patterns: Iterable[str]) -> bool:
    """Whether a glob matches the whole line, or a command or chain of commands that it would run."""
    globs = [" ".join(pattern.split()) for pattern in patterns if pattern.strip()]
    if not globs:
        return False
    line = " ".join(command.split())
    parts = [(_spellings(part), part.after) for part in commands(command)]
    return any(
        fnmatchcase(line, glob) or _runs([({glob}, "")], parts) or _runs(_links(glob), parts)
        for glob in globs
    )


def _runs(chain: list[tuple[set[str], str]], parts: list[tuple[set[str], str]]) -> bool:
    """Whether consecutive parts match the chain's globs and are joined by its operators."""
    return bool(chain) and any(
        all(
            after in ("", parts[at][1]) and any(fnmatchcase(text, g) for g in globs for text in parts[at][0])
            for at, (globs, after) in enumerate(chain, first)
        )
        for first in range(len(parts) - len(chain) + 1)
    )


def _links(glob: str) -> list[tuple[set[str], str]]:
    """The glob read as shell, so that its own quoting, spacing and directory do not matter either."""
    if re.search(r"[()`#{]|<<", glob):
        return []
    links = []
    for node in Reader(glob).nodes:
        words, redirects = node.words, _redirections(node.redirects)
        globs = {_spell([*words, *redirects])}
        if words and (name := program_name(words[0]))[:1].isalnum():
            globs.add(_spell([name, *words[1:], *redirects]))
        links.append((globs, node.after))
    return links


def _spellings(command: Command) -> set[str]:
    """The command from each of its layers inward, with and without directory and redirections."""
    redirects = _redirections(command.redirects)
    forms: list[Sequence[str]] = []
    for start in {*command.starts[:_LAYERS], command.starts[-1]}:
        words = command.words[start:]
        forms += [words, (program_name(words[0]), *words[1:])] if words else [words]
    if command.program == "git":
        forms.append(("git", *command.argv[skip_options(command.argv, 1, GIT_OPTIONS) :]))
    return {_spell([*words, *tail]) for words in forms for tail in ([], redirects)}


def _redirections(redirects: Iterable[tuple[str, str]]) -> list[str]:
    return [word for redirect in redirects for word in redirect]


def _spell(words: Iterable[str]) -> str:
    return " ".join(" ".join(words).split())


def operator_only(command: str) -> bool:
    """Whether the line runs one of this product's commands that change anything."""
    return any(_changes(part) or _python_changes(part) for part in commands(command))


def own_arguments(command: Command) -> tuple[str, ...] | None:
    """The subcommand and all after it, if the command runs this product by any of its names."""
    argv = command.argv
    as_file = bool(argv) and argv[0].replace("\\", "/").endswith("dialectic_mcp/__main__.py")
    named = _OWN_PROGRAM.fullmatch("dialectic" if as_file else command.program)
    if not named:
        return None
    if named[1] == "dialectic-mcp":
        return ("serve", *argv[1:])
    return argv[skip_options(argv, 1, _OWN_OPTIONS) :]


def _changes(command: Command) -> bool:
    arguments = own_arguments(command)
    if arguments is None or _asks_for_help(command.argv):
        return False
    changing = _CHANGING
    if arguments[:1] == ("token",):
        arguments, changing = (
            arguments[skip_options(arguments, 1, _OWN_OPTIONS) :],
            frozenset({"add", "revoke"}),
        )
    # A subcommand that is only known at run time could be any.
    if not arguments:
        return any(program_name(command.words[at]) == "xargs" for at in command.starts)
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
