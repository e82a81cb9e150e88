"""Keeps in sight whatever a command line would run, as the shell reader and its wrappers see it.

Each character of the line gets an owner. Literal text has the number of its word, and may be masked. A quote,
a variable or a substitution has that number negated: it is part of the word, and stays. Everything else has 0:
operators, the names of programs, redirections, and values that are run. A span is masked only in the literal
text of the word where it starts.

Text that is handed to a shell or an interpreter (`sh -c`, `eval`, `ssh`, `| sh`) is unquoted and read again
as a line of its own, and its characters take the owners that they have there.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby, pairwise, zip_longest

from dialectic_mcp.rules.masking.finding import Span, ascii_regex
from dialectic_mcp.rules.masking.shapes import looks_random
from dialectic_mcp.rules.shell.syntax import Node, Part, Reader, Word
from dialectic_mcp.rules.shell.wrappers import SHELLS, find_layers, program_name

_DEEPEST = 4

# A word with substitutions is judged by this many characters, since nested ones would be read again for each.
_JUDGED = 200

_WINDOWS_SHELLS = frozenset({"pwsh", "powershell", "cmd"})
# These run what they read from their input or a file.
_RUN_INPUT = SHELLS | _WINDOWS_SHELLS | {"ssh", "stdin", "iex", "invoke-expression", "at", "crontab"}
# What follows these is run, now or later, though they are no wrappers.
_EVALUATORS = frozenset("iex invoke-expression send-keys -exec -execdir alias".split())
_INTERPRETERS = frozenset(
    "python node deno bun perl ruby php psql mysql mariadb sqlite mongosh sqlcmd".split()
)
_PRINTERS = frozenset("echo printf printenv cat write-output".split())
# What these are pointed at is what a reviewer must see.
_DESTROYERS = frozenset("rm rmdir shred unlink mv truncate chmod chown remove-item del".split())

# The flags after which a Windows shell takes a line, and an interpreter its code.
_LINE_FLAG = ascii_regex(r"(?i)-command|[-/]c")
_CODE_FLAG = ascii_regex(r"-[a-z]{0,4}[ce]|--(?:command|eval|execute)|-[Qr]")
# Settings whose value is a command line: git's aliases and helpers, ssh's ProxyCommand, RESTIC_PASSWORD_COMMAND.
_COMMAND_SETTING = ascii_regex(
    r"""["']?(?:[\w.-]{1,60}=["']?!|[\w.-]{0,60}(?i:command|cmd|editor|pager)=)|["']!"""
)
_ENVIRONMENT_SETTING = ascii_regex(r"""["']?[A-Z_]{2,60}=""")
_POWERSHELL = ascii_regex(
    r"(?i:\$env:)|(?:^|[;\n] ?)\$\w+ ?=|\b(?:Get|Set|New|Invoke|Remove|ConvertTo)-[A-Z][a-z]"
)
_DEFAULT = ascii_regex(r"\$\{\w+:?[-=]([^}]+)\}")
_ASSIGNMENT = ascii_regex(r"(?:\$(?i:env:)?)?([A-Za-z_]\w*)(?:\+?=| =)")
_LIKE_A_COMMAND = ascii_regex(
    r"""(?:\w+=)?["'](?:(?:[a-z./][\w./-]{0,60} ){1,4}(?:--?[a-zA-Z]|[/~|]|https?:)|-[a-z]{1,4} """
    r"""|(?:rm|sudo|git|kubectl|terraform|docker|curl|DROP|DELETE|TRUNCATE) )"""
)
_NAME = ascii_regex(r"[A-Za-z_]\w*")
# A word with `=` or `:` in it, or a long token, names no program even where one would stand.
_NO_PROGRAM = ascii_regex(r"[^=:]*[=:]|(?=[a-z_-]*[A-Z\d])[\w-]{20,}$")
# After the first argument, or in a quoted command, a name is not what is run.
_LATER_ARGUMENTS = ascii_regex(r""",.*|^ ?f?["'](?![{$]).*""")
# A call by which code in another language runs something, with its arguments.
_NESTED_RUN = ascii_regex(
    r"\b(?:system|exec\w{0,8}|eval|popen|Popen|spawn\w{0,4}|subprocess\.\w{1,20})\(([^()\n]{0,200}(?:\([^()\n]{0,200})?)"
)
# In a line that is not known to be PowerShell, this may still end a string and start a command.
_POWERSHELL_END = ascii_regex(r"""\\["'][ \t]{0,40}[;|&\n]|\\[;|]\s""")
_DECODES = ascii_regex(
    r"(?i)base64 +(?:-d|--decode)|xxd -r|fromhex|b64decode|frombase64|atob\(|[\"']base64[\"']"
)
_EXECUTES = ascii_regex(
    r"(?i)\| ?(?:sudo )?(?:\w{0,2}sh|python3?|node|perl)\b|\b(?:eval|exec|iex|system|\w{0,2}sh -c)\b"
)
_ENCODED_COMMAND = ascii_regex(r"(?i)(?:powershell|pwsh)[^\n]{0,100} -e(?:c|nc\w*)? ")


def runs_encoded_text(line: str) -> bool:
    """Say whether a line decodes something and runs it. Its random-looking strings may then be commands."""
    if _ENCODED_COMMAND.search(line):
        return True
    return bool(_DECODES.search(line) and _EXECUTES.search(line))


def inert_parts(line: str, spans: list[Span]) -> Iterator[Span]:
    """Cut spans down to the parts that can be hidden without hiding anything that would run."""
    reading = _Owners(line, _Nesting(), is_shell=True, depth=0)
    owners = reading.owners
    done: dict[int, int] = {}
    for span in sorted(spans, key=lambda span: span.start):
        owner = abs(owners[span.start])
        if not owner:
            continue
        end = span.end
        if span.open_ended:
            end = max(end, reading.end_of_value(span.start))
        position = max(span.start, done.get(owner, 0))
        done[owner] = max(end, position)
        for run_owner, run in groupby(owners[position:end]):
            length = len(list(run))
            if run_owner == owner:
                yield Span(position, position + length)
            position += length


def _by_substitution(nodes: list[Node]) -> dict[Node | None, list[Node]]:
    """Group the commands by the substitution that holds them. None stands for the line itself."""
    holders: dict[Node | None, Node | None] = {}
    members: dict[Node | None, list[Node]] = {}
    for node in nodes:
        holder = holders.get(node.parent)
        holders[node] = node if node.substituted else holder
        if node.words:
            members.setdefault(holder, []).append(node)
    return members


class _Nesting:
    """What a line has in common with the lines nested in it."""

    def __init__(self) -> None:
        self.numbers = count(1)
        self.run_variables: set[str] = set()  # their value is run as a command
        self.spliced_variables: set[str] = set()  # their value becomes part of a line that is run


class _Owners:
    """The owner of each character of one line."""

    def __init__(self, line: str, nesting: _Nesting, is_shell: bool, depth: int) -> None:
        self.owners = [0] * len(line)
        self._line = line
        self._nesting = nesting
        self._depth = depth
        self._word_ends: dict[int, int] = {}
        self._values_start = bytearray(len(line))
        self._scripts: set[str] = set()
        self._documents: set[Word] = set()
        # To PowerShell a backslash is an ordinary character.
        nodes, words = self._read(line.replace("\\", "/") if is_shell and _POWERSHELL.search(line) else line)
        commands = [node for node in nodes if node.words or node.files]
        self._members = _by_substitution(nodes)
        self._leading = {command: self._leading_words(command) for command in commands}
        for word in words:
            self._number(word)
        if is_shell:
            self._read_as_shell(commands)
        else:
            self._read_as_other_code(words)
        self._show_run_values(commands)

    def _read(self, line: str) -> tuple[list[Node], list[Word]]:
        """Give the nodes and the words of a line, with those that are substituted into its here-documents."""
        reader = Reader(line)
        nodes, words, documents = reader.nodes, reader.words, list(reader.documents)
        self._documents = {word for node in nodes if "\n" in node.stdin for word in node.inputs}
        for _ in range(_DEEPEST):
            bodies, documents = documents, []
            for body in bodies:
                inner = Reader(line, document=True, within=body)
                if inner.words:
                    whole = inner.words.pop()
                    body.parts, body.substitutions = whole.parts, whole.substitutions
                nodes += inner.nodes
                words += inner.words
                documents += inner.documents
        # What is nested too deeply to be read gets no owner, and so stays in sight.
        unread = set(documents)
        return nodes, [word for word in words if word not in unread]

    def end_of_value(self, start: int) -> int:
        """Say where a value ends at the earliest: with its word, unless it starts inside a longer string."""
        if self._values_start[start]:
            return self._word_ends.get(abs(self.owners[start]), start)
        return start

    def _number(self, word: Word) -> None:
        number = next(self._nesting.numbers)
        for part, start, end in word.parts:
            if part is Part.ESCAPE and _POWERSHELL_END.match(self._line, start):
                self._own(start, end, 0)
                number = next(self._nesting.numbers)
            elif part is Part.SUBSTITUTION:
                self.owners[start] = -number  # the words inside have their own numbers
            elif part in (Part.VARIABLE, Part.QUOTE):
                self._own(start, end, -number)
                if default := _DEFAULT.match(self._line, start, end):
                    self._own(*default.span(1), number)
            else:
                self._own(start, end, number)
                if end > start and word not in self._documents:
                    starts = end - start if part is Part.BARE else 1
                    self._values_start[start : start + starts] = b"\1" * starts
            self._word_ends[number] = end

    def _read_as_shell(self, commands: list[Node]) -> None:
        feeding_a_shell: set[Node] = set()
        for members in self._members.values():
            for command, following in reversed(list(pairwise(members))):
                if command.after == "|" and (following in feeding_a_shell or self._runs_its_input(following)):
                    feeding_a_shell.add(command)
        self._scripts = {self._name(word) for leading in self._leading.values() for word in leading}
        for command in commands:
            self._show_program_and_files(command)
            self._read_code_in(command)
            if command in feeding_a_shell or self._writes_a_script(command):
                self._show_printed(command)

    def _runs_its_input(self, command: Node) -> bool:
        """Say whether a command runs what is piped to it. In `sudo -S sh -c …` that is only the password."""
        if command.words[:2] == ["sudo", "-S"] and "-c" in command.words:
            return False
        return self._program(command) in _RUN_INPUT

    def _writes_a_script(self, command: Node) -> bool:
        """Say whether a command's output goes to a file that the same line runs."""
        return any(self._name(file) in self._scripts for file in command.files)

    def _read_as_other_code(self, words: list[Word]) -> None:
        """Read Python, SQL and the like. If the code starts commands, any of its strings may be one."""
        if len(words) == 1:
            self._nesting.run_variables.update(self._variables(words[0]))
        calls = _NESTED_RUN.findall(self._line)
        for arguments in calls:
            self._nesting.run_variables.update(_NAME.findall(_LATER_ARGUMENTS.sub("", arguments)))
        if calls and self._depth < _DEEPEST:
            for word in words:
                if any(char in self._text(word) for char in ";&|`("):
                    self._read_again([word], is_shell=False)

    def _show_program_and_files(self, command: Node) -> None:
        leading = self._leading[command]
        shown = command.files + leading
        if self._program(command) in _DESTROYERS:
            shown += command.written
        is_piped_alone = command.after == "|" and len(command.words) == 1
        for word in shown:
            text = self._text(word)
            is_piped_string = is_piped_alone and text.startswith(("'", '"'))
            is_random = not word.substitutions and looks_random(text)
            if not (is_piped_string or is_random or _NO_PROGRAM.match(text)):
                self._show(word)
        for word in leading:
            self._nesting.run_variables.update(self._variables(word))
            self._show_substituted(word)

    def _show_substituted(self, word: Word) -> None:
        """Treat what the substitutions in a word print as a line that is run."""
        for group in word.substitutions:
            for command in self._members.get(group, []):
                self._show_printed(command)

    def _show_printed(self, command: Node) -> None:
        """Treat what a command prints as a line that is run."""
        if self._program(command) not in _PRINTERS:
            return
        arguments = [word for word in command.written[1:] if not self._text(word).startswith("-")]
        for word in arguments:
            self._nesting.run_variables.update([*self._variables(word), self._text(word)])
        self._read_again(arguments, is_shell=True)
        for word in command.inputs:
            self._read_again([word], is_shell=True)

    def _read_code_in(self, command: Node) -> None:
        """Find the arguments and the input that a command runs as code, and read them again."""
        if script := self._script_words(command):
            self._read_again(script, is_shell=True)
            return
        runner = self._program(command)
        for word, following in zip_longest(command.written, command.written[1:]):
            name, text = self._name(word), self._text(word)
            if name in _INTERPRETERS or name in _WINDOWS_SHELLS:
                runner = name
            elif following and self._is_code_after(runner, text, following):
                self._read_again([following], is_shell=runner in _WINDOWS_SHELLS)
                runner = ""
            elif _COMMAND_SETTING.match(text) and " " in text:
                self._read_again([word], is_shell=True)
        if runner in _RUN_INPUT or runner in _INTERPRETERS:
            for word in command.inputs:
                self._read_again([word], is_shell=runner in _RUN_INPUT)

    def _is_code_after(self, runner: str, flag: str, word: Word) -> bool:
        if runner in _WINDOWS_SHELLS:
            return bool(_LINE_FLAG.fullmatch(flag))
        # In `docker run --name mysql -e A=b`, the flag is Docker's.
        if flag == "-e" and _ENVIRONMENT_SETTING.match(self._text(word)):
            return False
        return runner in _INTERPRETERS and bool(_CODE_FLAG.fullmatch(flag))

    def _script_words(self, command: Node) -> list[Word]:
        """Give the words that a command hands to a shell, also behind a wrapper that is not known as one."""
        starts, script = find_layers(command.words)
        if script:
            return command.written[script]
        for at in range(starts[-1], len(command.words)):
            name = self._name(command.written[at])
            if name in _EVALUATORS:
                return command.written[at + 1 :]
            if name in SHELLS or name in ("ssh", "eval"):
                script = find_layers(command.words[at:])[1]
                return command.written[at:][script] if script else []
        return []

    def _read_again(self, words: list[Word], is_shell: bool) -> None:
        """Unquote words, read them as a line, and give their characters the owners that they have in it."""
        if not words:
            return
        if self._depth >= _DEEPEST:
            for word in words:
                self._show(word)
            return
        code, positions = self._unquoted(words)
        inner = _Owners(code, self._nesting, is_shell, self._depth + 1)
        for position, owner in zip(positions, inner.owners, strict=True):
            if position >= 0 and self.owners[position]:
                self.owners[position] = owner
        for word in words:
            self._nesting.spliced_variables.update(self._variables(word))
            for part, start, end in word.parts:
                if part is Part.ESCAPE:
                    self.owners[start] = self.owners[end - 1]
            if is_shell and word is words[0] and self._text(word).lstrip('"').startswith(("$(", "`")):
                self._show_substituted(word)

    def _unquoted(self, words: list[Word]) -> tuple[str, list[int]]:
        """Join words as a program receives them. Give each character's position, or -1 if it is not literal."""
        pieces: list[str] = []
        positions: list[int] = []
        for word in words:
            for part, start, end in word.parts:
                if part is Part.QUOTE:
                    continue
                if part is Part.ESCAPE and self._line[end - 1] in "\"'$`\\ ;&|":
                    start = end - 1
                piece = "$_" if part is Part.SUBSTITUTION else self._line[start:end]
                pieces.append(piece)
                positions += (
                    [-1] * len(piece) if part in (Part.VARIABLE, Part.SUBSTITUTION) else range(start, end)
                )
            pieces.append(" ")
            positions.append(-1)
        return "".join(pieces), positions

    def _show_run_values(self, commands: list[Node]) -> None:
        """Show the values of variables that are run, and of those that they are made from."""
        assigned: dict[str, list[Word]] = {}
        for command in commands:
            for index, word in enumerate(command.written):
                if assignment := _ASSIGNMENT.match(self._line, word.start):
                    is_spaced = assignment.end() > word.end
                    value = command.written[index + 1 : index + 3] if is_spaced else [word]
                    assigned.setdefault(assignment[1].lower(), []).extend(value)
        mentioned = _NAME.findall(self._line) if assigned else []
        waiting = [name for name in mentioned if name in self._nesting.run_variables]
        # There are too many indirect ways to run a variable to follow them all. So a value that reads like
        # a command stays in sight if the line names its variable again.
        for name, times in Counter(mentioned).items():
            words = assigned.get(name.lower(), [])
            if times > len(words) and any(_LIKE_A_COMMAND.match(self._text(word)) for word in words):
                waiting.append(name)
        while waiting:
            for word in assigned.pop(waiting.pop().lower(), []):
                self._show(word)
                waiting += self._variables(word)
                if word.substitutions:
                    waiting += _NAME.findall(self._text(word))
        if self._depth == 0:
            for name in list(self._nesting.spliced_variables):
                for word in assigned.pop(name.lower(), []):
                    if any(char in self._text(word) for char in ";&|`(<>\n"):
                        self._read_again([word], is_shell=True)

    def _leading_words(self, command: Node) -> list[Word]:
        """Give the words that name a program: the wrappers, and what they run."""
        starts, _ = find_layers(command.words)
        words = [command.written[at] for at in starts if at < len(command.written)]
        return [word for word in words if not self._is_setting(word)]

    def _is_setting(self, word: Word) -> bool:
        return self._line.startswith("-", word.start) or bool(_ASSIGNMENT.match(self._line, word.start))

    def _program(self, command: Node) -> str:
        leading = self._leading[command]
        return self._name(leading[-1]) if leading else ""

    def _name(self, word: Word) -> str:
        """Give a word as a program's name, without its folder, quotes and version."""
        name = program_name(self._text(word)[-100:].strip("\"'\\")).lower()
        return name.rstrip("0123456789.") or name

    def _variables(self, word: Word) -> list[str]:
        references = [self._line[start:end] for part, start, end in word.parts if part is Part.VARIABLE]
        return [name for reference in references for name in _NAME.findall(reference)]

    def _text(self, word: Word) -> str:
        end = min(word.end, word.start + _JUDGED) if word.substitutions else word.end
        return self._line[word.start : end]

    def _show(self, word: Word) -> None:
        for part, start, end in word.parts:
            if part is not Part.SUBSTITUTION:
                self._own(start, end, 0)

    def _own(self, start: int, end: int, owner: int) -> None:
        self.owners[start:end] = [owner] * (end - start)
