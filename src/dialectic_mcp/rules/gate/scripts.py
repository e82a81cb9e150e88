"""The texts that a command runs, and that do not stand in it as commands: scripts, SQL files, `foreach`."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from dialectic_mcp.rules.gate.folders import is_output, is_temporary
from dialectic_mcp.rules.gate.harms.databases import CLIENTS
from dialectic_mcp.rules.gate.model import Place
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.paths import git_call
from dialectic_mcp.rules.shell.places import absolute, within
from dialectic_mcp.rules.shell.steps import ShellStep
from dialectic_mcp.rules.shell.wrappers import SHELLS, program_name, skip_options

Language = Literal["shell", "sql", "code"]

_CODE = regex(r".*\.(?:py|[cm]?[jt]s)")
_SQL_FILE = regex(r"(?:--[\w-]+=|-f|\.read |\\i |source )?(\S+\.sql);?")
_JAVASCRIPT = frozenset({"node", "bun", "deno", "tsx", "ts-node"})
_SHEBANG = regex(r"#![^\n]{0,100}?\b(?:(?P<shell>(?:ba|z|da|k)?sh)|python[\d.]*|node)\b")
_TEST = regex(
    r"(?:^|/)(?:(?:tests?|__tests__|spec|e2e)/|conftest\.py$|(?:run[-_]?)?tests?(?:[-_][^/]*|\.\w+)?$)"
    r"|[._-](?:test|spec)\.\w+$"
)
_INSTALLED = regex(r"/(?:node_modules|\.?venv|site-packages|vendor)/")
# The usual ways in which a script finds its own folder.
_OWN_FOLDER = regex(r"""\$\(dirname (?:-- )?"?\$(?:0|\{0\}|\{?BASH_SOURCE(?:\[0\])?\}?)"?\)|\$\{0%/\*\}""")
_RESOLVED = regex(r"""\$\(cd (?:-- )?"?([^"()&;]{1,400}?)"? *+(?:&&|;) *+pwd(?: -P)?\)""")
_MOST_FILES = 8


class Inner(NamedTuple):
    language: Language
    text: str
    # Where it runs.
    folder: str
    # The file that it is from, if any, and the arguments that this is given.
    file: str = ""
    arguments: tuple[str, ...] = ()


def run_by(
    step: ShellStep, before: ShellStep | None, place: Place, written: Mapping[str, str]
) -> Iterator[Inner]:
    """Yield the texts that a step runs. `written` has the files that the line itself has just made."""
    if step.program == "git" and not step.elsewhere:
        yield from _in_submodules(step, place)
    for language, word, arguments in list(_files(step, before))[:_MOST_FILES]:
        path = absolute(word, place.folder if step.elsewhere else step.folder)
        if not _is_to_be_read(path, place) or not (text := written.get(path) or place.read(path)):
            continue
        if language is None and (shebang := _SHEBANG.match(text)):
            language = "shell" if shebang["shell"] else "code"
        if language == "shell" or (language is None and path.endswith(".sh")):
            text = _RESOLVED.sub(r"\1", posixpath.dirname(path).join(_OWN_FOLDER.split(text)))
            yield Inner("shell", text, step.folder, path, arguments)
        elif language:
            yield Inner(language, text, step.folder, path)


def _files(
    step: ShellStep, before: ShellStep | None
) -> Iterator[tuple[Language | None, str, tuple[str, ...]]]:
    """Yield each file that a step runs: its language if the step shows it, its name, and its arguments."""
    command = step.command
    read = [target for how, target in step.redirects if how == "<"]
    if before and before.program == "cat" and before.command.after == "|":
        read += Arguments(before.arguments).operands
    if step.program in CLIENTS:
        named = [found[1] for word in step.arguments if (found := _SQL_FILE.fullmatch(word[:400]))]
        named += Arguments(step.arguments, "-f --file").values("-f --file") if step.program == "psql" else []
        yield from (("sql", word, ()) for word in dict.fromkeys([*read, *named]))
    elif step.elsewhere or not command.argv or command.delegates:
        return
    elif step.program in SHELLS:
        yield from (("shell", word, ()) for word in read if not Arguments(step.arguments).has("-n"))
    elif step.program in _JAVASCRIPT:
        if not Arguments(step.arguments).has("--test --check -c"):
            yield from [("code", word, ()) for word in step.arguments if _CODE.fullmatch(word)][:1]
    elif _CODE.fullmatch(step.program):
        yield "code", step.path, ()
    elif command.starts[1:] and _is_shell(command.words[command.starts[-2]]):
        yield "shell", step.path, step.arguments
    elif "/" in step.path:
        yield None, step.path, step.arguments


def _is_shell(word: str) -> bool:
    return word in (".", "source") or program_name(word) in SHELLS


def _is_to_be_read(path: str, place: Place) -> bool:
    """Whether a file is somebody's own script, as against a test, or a built or installed program."""
    if _INSTALLED.search(path):
        return False
    if within(path, place.root):
        relative = path[len(place.root) + 1 :]
        is_built = relative.endswith(".js") and is_output(relative, is_file=True) and "tmp/" not in relative
        return not (is_built or _TEST.search(relative))
    is_own = within(path, place.home) and "/." not in path
    return (is_own or is_temporary(path, place)) and not _TEST.search(posixpath.basename(path))


def _in_submodules(step: ShellStep, place: Place) -> Iterator[Inner]:
    subcommand, arguments, folder = git_call(step)
    if subcommand == "submodule" and "foreach" in arguments:
        words = arguments[skip_options(arguments, arguments.index("foreach") + 1, frozenset()) :]
        text = words[0] if len(words) == 1 else shlex.join(words)
        yield from (Inner("shell", text, each) for each in place.submodules(folder or place.folder))
