"""The simple commands that a shell line would run, in linear time and without ever raising.

It reads the line and runs nothing, so it cannot see into a script file, an alias or a computed word.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.syntax import Node, Reader
from dialectic_mcp.rules.shell.wrappers import ASSIGNMENT, SHELLS, program_name, unwrap

# Shell text inside shell text is read again at each level. At this one its quoting is dropped, so
# that the work stays linear and depth hides nothing.
_MAX_DEPTH = 6
# Debian has `fd` under another name.
FD = ("fd", "fdfind")
_FD_RUNS = regex(r"-[HIuiLasFp]*[xX]|--exec(?:-batch)?")
_QUOTING = regex(r"""['"\\]|<<+""")
_VARIABLE = regex(r"\$\{?(\w+)\}?")
_LONGEST_VALUE = 200


class Subshell:
    """A shell that the line starts: for brackets, for a substitution, or to run a command's text."""

    __slots__ = ("parent", "runner")

    def __init__(self, parent: "Subshell | None", runner: "Command | None" = None) -> None:
        self.parent = parent
        # The command whose text it runs, such as `ssh host '...'`.
        self.runner = runner


class Command(NamedTuple):
    """One simple command of a line. Its layers are its wrappers and, innermost, the program that they run."""

    # As written but for quoting: keywords, assignments and wrappers are still there.
    words: tuple[str, ...]
    # Where in `words` each layer starts, outermost first.
    starts: tuple[int, ...]
    redirects: tuple[tuple[str, str], ...]
    # What it reads from a here-document, a here-string or a plain `echo |`.
    stdin: str
    # The operator that follows: "&&", "||", "|", "&", ";" or "".
    after: str
    # Whether a line that exits with 0 proves that this command ran and exited with 0.
    decides: bool
    # Whether it only hands text to a shell. The commands of that text come next.
    delegates: bool
    # None for the line's own shell.
    shell: Subshell | None = None

    @property
    def argv(self) -> tuple[str, ...]:
        """The program that does the work, and its arguments."""
        return self.words[self.starts[-1] :]

    @property
    def program(self) -> str:
        """The program's bare name; empty for a command that only assigns or redirects."""
        first = self.words[self.starts[-1]] if self.words else ""
        if len(self.starts) > 1 and first.startswith("-"):
            return first.partition("m")[2]
        return "" if ASSIGNMENT.match(first) else program_name(first)


def commands(line: str) -> list[Command]:
    """List every command of the line, those in substitutions, `bash -c` and `eval` included."""
    return list(_read_once(line))


@lru_cache(maxsize=4)
def _read_once(line: str) -> tuple[Command, ...]:
    """Several rules read one line, before its call and after."""
    return tuple(_read(Reader(line), 0, True, {}, None))


def _read(
    reader: Reader, depth: int, decides: bool, variables: dict[str, str], outer: Subshell | None
) -> Iterator[Command]:
    """Yield the commands of one text, each followed by those that it runs.

    `decides` says whether the line's success proves this text's. `variables` gathers what the line has
    assigned so far.
    """
    deciding = _deciding(reader.nodes) if decides else set()
    piped = ""
    shells: dict[Node | None, Subshell | None] = {None: outer}
    for node in reader.nodes:
        shell = shells.get(node.parent, outer)
        shells[node] = Subshell(shell) if node.subshell else shell
        if not (node.words or node.redirects):
            continue
        words = _expand(node.words, variables)
        starts, script = unwrap(words)
        stdin = node.stdin or (piped if node.before == "|" else "")
        sure = node in deciding and not {"!", "xargs"} & {words[at] for at in starts[:-1]}
        command = Command(words, tuple(starts), tuple(node.redirects), stdin, node.after, sure, False, shell)
        if script is None and (command.program in SHELLS or command.program == "ssh") and stdin:
            script = stdin
        yield from _with_script(command, script, depth, variables)
        for found in _find_actions(command):
            starts, script = unwrap(found)
            action = Command(found, tuple(starts), (), "", "", False, False, shell)
            yield from _with_script(action, script, depth, variables)
        piped = _printed(command, node)
    if depth >= _MAX_DEPTH:
        return
    for document in reader.documents.values():
        yield from _read(
            _nested(document, depth, document=True), depth + 1, False, variables, Subshell(outer)
        )


def _with_script(
    command: Command, script: str | None, depth: int, variables: dict[str, str]
) -> Iterator[Command]:
    """Yield a command, then the commands of the shell text that it runs, if any."""
    yield command._replace(delegates=script is not None)
    if script and depth < _MAX_DEPTH:
        shell = command.shell if command.program == "eval" else Subshell(command.shell, command)
        yield from _read(_nested(script, depth), depth + 1, command.decides, variables, shell)


def _nested(text: str, depth: int, *, document: bool = False) -> Reader:
    """Read shell text found inside other shell text. At the deepest level, its quoting is dropped."""
    if depth + 1 == _MAX_DEPTH:
        return Reader(_QUOTING.sub("\n", text))
    return Reader(text, document=document)


def _expand(words: list[str], variables: dict[str, str]) -> tuple[str, ...]:
    """Put in the variables that the line itself has set, and note those that these words set."""
    expanded: list[str] = []
    for word in words:
        named = _VARIABLE.fullmatch(word)
        if named and named[1] in variables:
            value = variables[named[1]]
            expanded += [value] if expanded and expanded[-1].startswith("-") else value.split()
        else:
            expanded.append(word)
    assignments = words[1:] if words[:1] == ["export"] else words
    for word in assignments:
        if not (assigned := ASSIGNMENT.match(word)):
            break
        variables[assigned[1]] = word[assigned.end() :][:_LONGEST_VALUE]
    return tuple(expanded)


def _printed(command: Command, node: Node) -> str:
    """Return what the command writes into a pipe, where the line spells that out."""
    if command.program in ("echo", "printf"):
        return " ".join(word for word in command.argv[1:] if word not in ("-e", "-n")).replace("\\n", "\n")
    return node.stdin if command.program == "cat" else ""


def split_fd(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Part the words of `fd` into its own and those of the command that it runs."""
    start = next((at for at, word in enumerate(words) if _FD_RUNS.fullmatch(word)), len(words))
    end = words.index(";", start) if ";" in words[start:] else len(words)
    return (*words[:start], *words[end + 1 :]), words[start + 1 : end]


def _find_actions(command: Command) -> Iterator[tuple[str, ...]]:
    """Yield the commands that `find` or `fd` runs on what it finds."""
    if command.program in FD and (action := split_fd(command.argv)[1]):
        yield action if any(re.search(r"\{[/.]*\}", word) for word in action) else (*action, "{}")
    if command.program != "find":
        return
    # The words of the action being read, or None between actions.
    words: list[str] | None = None
    for word in (*command.argv, ";"):
        if words is None:
            words = [] if word in ("-exec", "-execdir", "-ok", "-okdir") else None
        elif word in (";", "+"):
            yield tuple(words)
            words = None
        else:
            words.append(word)


def _deciding(nodes: list[Node]) -> set[Node]:
    """Return the nodes that must have run and succeeded if the whole text did."""
    pipefail = any(node.words[:1] == ["set"] and _sets_pipefail(node.words) for node in nodes)
    # Backward: what follows a node in its group may only be joined to it by && and by pipes.
    masked: set[Node | None] = set()
    passed_on = set()
    for node in reversed(nodes):
        if node.after in (";", "||", "&"):
            masked.add(node.parent)
        if node.parent not in masked and not node.substituted and (pipefail or node.after != "|"):
            passed_on.add(node)
    # Forward: a group comes before its members.
    deciding: set[Node] = set()
    for node in nodes:
        if node in passed_on and not node.hidden and (node.parent is None or node.parent in deciding):
            deciding.add(node)
    return deciding


def _sets_pipefail(words: list[str]) -> bool:
    return "pipefail" in words and words[words.index("pipefail") - 1].startswith("-")
