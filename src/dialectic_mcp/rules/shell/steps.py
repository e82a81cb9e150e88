"""The commands of a line, each with the folder that it runs in and with its words filled in.

`commands` says what a line runs. This follows the line as the shell would, as far as the text
shows it: `cd`, variables, `~`, braces, loops, and what `find` or `xargs` hands to a command.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.commands import FD, Command, Subshell, commands, split_fd
from dialectic_mcp.rules.shell.inline_code import INTERPRETERS, lines_in
from dialectic_mcp.rules.shell.places import absolute, normal
from dialectic_mcp.rules.shell.powershell import as_posix, posix_argv, script_of
from dialectic_mcp.rules.shell.syntax import UNKNOWN
from dialectic_mcp.rules.shell.wrappers import ASSIGNMENT, SHELLS, program_name

# Stands for the folder in which a command starts on another host.
REMOTE_HOME = "/home/remote"
# Stands for the items of a list that is only known at run time.
LISTED = "${LISTED}"
# Starts a word that stands for the processes of a name.
PROCESSES = "pid:"

_VARIABLE = regex(r"\$(?:(\w++|@)|\{(\w++|@)(?::?([-=?])([^{}$]*+))?\})")
_BRACES = regex(r"(?<!\$)\{([^{},\s]*+,[^{}\s]*+)\}")
_OTHERS_HOME = regex(r"~([a-z][\w-]*+)(?=/)")
_HERE = regex(r"^(?:\$PWD|\$\{PWD\}|\.)(?=[/:])")
# A word with a wildcard or an extension is taken to name files, and any other a folder.
_FILES = regex(r"[*?]|[^/.]\.\w+$")
_PLAIN_PATTERN = regex(r"(\^?)((?:[\w-]|\\\.|\.(?=\w))++)(\$?)")
_FD_VALUED = (
    "-e --extension -t --type -d --max-depth -E --exclude -S --size --changed-within --changed-before"
)
_DECLARING = frozenset({"export", "local", "readonly", "declare"})
_CONTAINERS = frozenset({"docker", "docker-compose", "podman", "kubectl", "oc", "heroku"})
_SEARCHES = frozenset({"grep", "egrep", "rg", "ag"})
_FILTERS = _SEARCHES | frozenset("head tail sort uniq awk cut tr tee where-object where".split())
# What these print is a list. What any other program prints in a substitution is taken as one unknown word.
_LISTERS = _FILTERS | frozenset("cat sed jq comm git fd fdfind xargs".split())
# These bounds keep the work linear. A longer word is left as it is written.
_LONGEST_WORD = 400
_MOST_VALUES = 12
_MAX_DEPTH = 3


class ShellStep(NamedTuple):
    command: Command
    # The program's bare name in lower case, and its arguments with all that is known put in.
    program: str
    arguments: tuple[str, ...]
    # Empty where it is only known at run time.
    folder: str
    redirects: tuple[tuple[str, str], ...]
    # Where it runs if not on this machine: "host", "container", or "throwaway" for a new container.
    elsewhere: str
    # For a new container: each folder or volume that it may write, with its place inside.
    mounts: tuple[tuple[str, str], ...] = ()
    # The program as it is called, with its folder.
    path: str = ""


class _Shell:
    """What a shell remembers from one command to the next."""

    def __init__(self, folder: str, elsewhere: str = "", volumes: Sequence[str] = ()) -> None:
        self.folder = self.previous = folder
        self.elsewhere = elsewhere
        self.volumes = volumes


def steps(
    line: str, folder: str, home: str, *, powershell: bool = False, known: Mapping[str, str] | None = None
) -> list[ShellStep]:
    """Follow a line that starts in `folder`. `known` gives the values of more variables."""
    return list(_follow_once(line, folder, home, powershell, tuple((known or {}).items())))


@lru_cache(maxsize=4)
def _follow_once(
    line: str, folder: str, home: str, powershell: bool, known: tuple[tuple[str, str], ...]
) -> tuple[ShellStep, ...]:
    """Several rules follow one line, before its call and after."""
    home = normal(home)
    given = {
        "HOME": home,
        "USERPROFILE": home,
        "LOCALAPPDATA": home and f"{home}/AppData/Local",
        "APPDATA": home and f"{home}/AppData/Roaming",
        "TMPDIR": "/tmp",
        "TEMP": "/tmp",
        "TMP": "/tmp",
        **dict(known),
    }
    variables = {name: [value] for name, value in given.items() if value}
    return tuple(_follow(line, _Shell(normal(folder)), variables, powershell, 0))


def _follow(
    line: str, outer: _Shell, variables: dict[str, list[str]], powershell: bool, depth: int
) -> Iterator[ShellStep]:
    piped: list[str] | None = None
    # The paths that a substitution has just listed, and whether a variable keeps them for later commands.
    substituted: list[str] | None = None
    is_kept = False
    # What `find` or `xargs` has last handed on, and the word that stands for each item of it.
    found, mark = [UNKNOWN], "{}"
    shells: dict[Subshell | None, _Shell] = {None: outer}
    for command in commands(as_posix(line) if powershell else line):
        shell = _moved(_shell_of(command.shell, shells), command)
        variables["PWD"] = variables["pwd"] = [shell.folder or UNKNOWN]
        argv = tuple(value for word in command.argv for value in _values(word, variables))
        program = command.program.lower()
        if (posix := posix_argv(argv, aliases=powershell)) is not argv:
            argv, program = posix, posix[0]
            if program == "rm" and piped and not Arguments(argv[1:]).operands:
                argv = (*argv, *piped)
        arguments = argv[1:]
        if (placeholder := _placeholder(command)) is not None:
            found, mark = piped or [LISTED], placeholder or "{}"
            arguments = _put_in(arguments, mark, found) if placeholder else (*arguments, *found)
        elif (command.shell or mark == "{}") and any(f"/{mark}" in f"/{word}" for word in arguments):
            arguments = _put_in(arguments, mark, found)
        elif substituted and program in ("rm", "for", "kill") and arguments.count(UNKNOWN) == 1:
            at = arguments.index(UNKNOWN)
            arguments = (*arguments[:at], *substituted, *arguments[at + 1 :])
        redirects = tuple((how, _values(target, variables)[0]) for how, target in command.redirects)
        volumes = [_values(each, variables)[0].split(":") for each in shell.volumes]
        mounts = tuple((each[0], normal(each[1])) for each in volumes if each[1:] and each[2:] != ["ro"])
        path = "".join(argv[:1])
        step = ShellStep(command, program, arguments, shell.folder, redirects, shell.elsewhere, mounts, path)
        yield step
        if depth < _MAX_DEPTH and (script := script_of(program, command.argv)):
            yield from _follow(script, _Shell(shell.folder, shell.elsewhere), variables, True, depth + 1)
        if depth < _MAX_DEPTH and program in INTERPRETERS:
            for started in lines_in("\n".join([*command.argv, command.stdin])):
                yield from _follow(
                    started, _Shell(shell.folder, shell.elsewhere), variables, False, depth + 1
                )
        _remember(step, shell, variables, piped)
        if program == "find":
            found, mark = found_by(arguments), "{}"
        elif program in FD:
            found, mark = _found_by_fd(arguments), "{}"
        if command.shell and not command.after:
            lists = program in _LISTERS or (not program and bool(redirects))
            substituted, is_kept = _listed(step, piped) or ([LISTED] if lists else None), False
        elif not program and any(word.endswith(f"={UNKNOWN}") for word in command.words):
            is_kept = True
        elif not is_kept:
            substituted = None
        piped = _listed(step, piped) if command.after == "|" else None


def _placeholder(command: Command) -> str | None:
    """The word, if any, that `xargs` or `parallel` replaces with each item. None for a command without them."""
    for start, end in pairwise(command.starts):
        if program_name(command.words[start]) in ("xargs", "parallel"):
            named = Arguments(command.words[start + 1 : end], "-I -J").values("-I -J --replace")
            return next(iter(named), "{}" if any("{}" in word for word in command.argv) else "")
    return None


def _put_in(words: Sequence[str], mark: str, items: Sequence[str]) -> tuple[str, ...]:
    """Repeat each word that has the placeholder, once for each item."""
    filled: list[str] = []
    for word in words:
        if mark in word and len(word) <= _LONGEST_WORD:
            filled += [word.replace(mark, item)[:_LONGEST_WORD] for item in items]
        else:
            filled.append(word)
    return tuple(filled)


def _shell_of(subshell: Subshell | None, shells: dict[Subshell | None, _Shell]) -> _Shell:
    """Find a subshell's state. One that is met for the first time starts from its parent's."""
    unmet = []
    while subshell is not None and subshell not in shells:
        unmet.append(subshell)
        subshell = subshell.parent
    shell = shells[subshell]
    for each in reversed(unmet):
        shell = _Shell(shell.folder, shell.elsewhere, shell.volumes)
        if each.runner:
            shell = _moved(shell, each.runner, runs_text=True)
        shells[each] = shell
    return shell


def _moved(shell: _Shell, command: Command, *, runs_text: bool = False) -> _Shell:
    """The shell in which a command's program runs: another, if a wrapper takes it off this machine."""
    ends = [*command.starts[1:], *([len(command.words)] if runs_text else [])]
    for start, end in zip(command.starts, ends, strict=False):
        wrapper = program_name(command.words[start])
        if wrapper in ("ssh", "fly", "flyctl", "gcloud", "vagrant"):
            return _Shell(REMOTE_HOME, "host")
        if wrapper in _CONTAINERS:
            if "run" not in command.words[start:end]:
                return _Shell("", "container")
            return _Shell("", "throwaway", _volumes(command.words[start:end], shell.folder or UNKNOWN))
    return shell


def _volumes(words: Sequence[str], folder: str) -> list[str]:
    """The volumes that `docker run` mounts, with the current folder written out."""
    volumes = Arguments(words, "-v --volume").values("-v --volume")[:_MOST_VALUES]
    return [_HERE.sub(lambda _: folder, each) for each in volumes]


def found_by(arguments: Sequence[str]) -> list[str]:
    """Globs for all that `find` could find with these arguments."""
    words = [word for word in arguments if word not in ("-L", "-H", "-P", "-E")]
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words)) or ["."]
    if "-empty" in words:
        return []
    names = []
    for at, word in enumerate(words[:-1]):
        excluded = words[at - 1] in ("!", "-not") or words[at + 2 : at + 4] == ["-prune", "-o"]
        if word in ("-name", "-iname", "-path") and not excluded:
            names.append(words[at + 1].removeprefix("*/").removeprefix("./"))
    between = "/" if " -maxdepth 1 " in f" {' '.join(words)} " else "/**/"
    return [f"{root}{between}{name}" for root in roots for name in names[:_MOST_VALUES] or ["*"]][
        :_MOST_VALUES
    ]


def _found_by_fd(arguments: tuple[str, ...]) -> list[str]:
    """Globs for all that `fd` could find. A pattern that is more than plain text could match any name."""
    given = Arguments(split_fd(arguments)[0], _FD_VALUED)
    if {"e", "empty"} & set(given.values("-t --type")):
        return []
    pattern, *roots = given.operands or [""]
    name = "*"
    if given.has("-g --glob"):
        name = pattern
    elif plain := _PLAIN_PATTERN.fullmatch(pattern):
        name = ("" if plain[1] else "*") + plain[2].replace("\\", "") + ("" if plain[3] else "*")
    names = [f"*.{each.lstrip('.')}" for each in given.values("-e --extension")] or [name]
    return _bounded([f"{root}/**/{name}" for root in _bounded(roots) or "." for name in _bounded(names)])


def _listed(step: ShellStep, piped: list[str] | None) -> list[str] | None:
    """The paths or resources that a step writes into a pipe, where the line shows them."""
    if step.program == "find":
        return found_by(step.arguments)
    if step.program in ("ls", "echo"):
        given = Arguments(step.arguments)
        # Of a folder, `ls` prints only the names in it.
        is_whole = step.program == "echo" or given.has("-d")
        return _bounded([each if is_whole or _FILES.search(each) else "*" for each in given.operands]) or [
            "*"
        ]
    if step.program in ("ps", "pgrep", "pidof"):
        given = Arguments(step.arguments, "-u -U")
        name = "" if step.program == "ps" else " ".join(given.operands)
        return None if given.has("-P -p --parent") else [PROCESSES + name]
    if step.program in _SEARCHES and (searched := _searched(step, piped)):
        return searched
    if step.program == "git" and step.arguments[:1] == ("ls-files",):
        pathspecs = Arguments(step.arguments[1:], "-x --exclude").operands
        return _bounded([f"**/{each}" if each.startswith("*") else each for each in pathspecs]) or None
    if step.program in FD:
        return _found_by_fd(step.arguments)
    if step.program == "kubectl":
        verb, *kinds = Arguments(step.arguments, "-n --namespace --context -o -l").operands or [""]
        return [f"{kinds[0]}/*"] if verb == "get" and kinds else None
    return piped if step.program in _FILTERS else None


def _searched(step: ShellStep, piped: list[str] | None) -> list[str] | None:
    """The processes that a search picks from a list of them, or the files among which it finds some."""
    given = Arguments(step.arguments, "-g --glob -t --type --include")
    if piped and piped[0].startswith(PROCESSES):
        pattern = "" if given.has("-v") else re.sub(r"[\[\]]", "", "".join(given.operands[:1]))
        return [piped[0] + pattern]
    if given.has("-l -L --files-with-matches"):
        names = given.values("-g --glob --include")[:1] or ["*"]
        return _bounded(
            [root if _FILES.search(root) else f"{root}/**/{names[0]}" for root in given.operands[1:]]
        )
    return None


def _bounded(items: Sequence[str]) -> list[str]:
    """The first items of a list. Those that are left out count as not known."""
    return [*items[:_MOST_VALUES], *([LISTED] if items[_MOST_VALUES:] else [])]


def _remember(
    step: ShellStep, shell: _Shell, variables: dict[str, list[str]], piped: list[str] | None
) -> None:
    """Note what a step changes for the later ones: the folder, or variables."""
    if step.program in ("cd", "pushd", "popd"):
        target = (Arguments(step.arguments).operands or variables.get("HOME", [UNKNOWN]))[0]
        back = step.program == "popd" or target == "-"
        shell.previous, shell.folder = (
            shell.folder,
            shell.previous if back else absolute(target, shell.folder),
        )
    elif step.program == "for" and step.arguments[1:2] == ("in",):
        variables[step.arguments[0]] = _bounded(step.arguments[2:]) or [UNKNOWN]
    elif step.program in ("%", "foreach", "foreach-object"):
        variables["_"] = piped or [UNKNOWN]
    elif step.program == "read" and step.arguments:
        variables[step.arguments[-1]] = piped or [LISTED]
    elif step.program in SHELLS and step.command.delegates:
        # After the text come `$0` and the text's own arguments.
        given = _bounded(Arguments(step.arguments).operands[2:])
        variables["1"] = variables["@"] = given or [UNKNOWN]
    elif not step.program or step.program in _DECLARING:
        for word in step.command.words:
            if assigned := ASSIGNMENT.match(word):
                variables[assigned[1]] = _values(word[assigned.end() :], variables)


def _values(word: str, variables: dict[str, list[str]]) -> list[str]:
    """The words that one word stands for: several if it has braces, or the variable of a loop."""
    if len(word) > _LONGEST_WORD:
        return [word]
    if word == "~" or word.startswith("~/"):
        word = "${HOME}" + word[1:]
    elif user := _OTHERS_HOME.match(word):
        word = "${HOME}/../" + user[1] + word[user.end() :]
    words = [word]
    if "$" in word:
        choices = max((len(variables.get(m[1] or m[2], ())) for m in _VARIABLE.finditer(word)), default=1)
        words = [_filled(word, variables, choice) for choice in range(max(choices, 1))]
    if braces := "," in word and _BRACES.search(words[0]):
        before, after = words[0][: braces.start()], words[0][braces.end() :]
        words[:1] = [before + choice + after for choice in braces[1].split(",")[: 4 * _MOST_VALUES]]
    return words


def _filled(word: str, variables: dict[str, list[str]], choice: int) -> str:
    def value(variable: re.Match[str]) -> str:
        if values := variables.get(variable[1] or variable[2]):
            return values[choice % len(values)][:_LONGEST_WORD]
        return variable[4] if variable[3] in ("-", "=") else variable[0]

    return _VARIABLE.sub(value, word)[:_LONGEST_WORD]
