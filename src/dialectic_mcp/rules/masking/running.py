"""Keeps in sight whatever a command line would run.

Each character of the line gets an owner. Literal text has the number of its word, and may be masked. A quote,
a variable or a substitution has that number negated: it is part of the word, and stays. Everything else has 0:
operators, the names of programs, redirections, and values that are run. A span is masked only in the literal
text of the word where it starts.

Text that is handed to a shell or an interpreter (`sh -c`, `eval`, `ssh`, `| sh`) is unquoted and read again
as a line of its own, and its characters take the owners that they have there.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby

from dialectic_mcp.rules.masking.rules import Lazy, Span
from dialectic_mcp.rules.masking.shapes import looks_random
from dialectic_mcp.rules.masking.words import Command, Part, Reader, Word

_DEEPEST = 4

# These run what they read from their input or a file.
_SHELLS = frozenset("sh bash zsh dash ksh ash fish pwsh powershell cmd".split())
_RUN_INPUT = _SHELLS | frozenset("source . iex invoke-expression at crontab".split())
# These take a command line after a flag.
_TAKE_A_LINE = _SHELLS | frozenset("su flock script npx runuser nix-shell env".split())
# These run their arguments, joined by spaces. The second kind are ordinary words unless they are the program.
_EVALUATORS = frozenset("eval ssh iex invoke-expression send-keys -exec -execdir".split())
_LEADING_EVALUATORS = frozenset("watch trap alias parallel".split())
_INTERPRETERS = frozenset(
    "python node deno bun perl ruby php psql mysql mariadb sqlite mongosh sqlcmd".split()
)
# After these, the next word is a program too.
_WRAPPERS = frozenset(
    "sudo doas env exec command builtin nohup time timeout nice xargs if then else elif while until do ! {".split()
)
_PRINTERS = frozenset("echo printf printenv cat write-output".split())
# What these are pointed at is what a reviewer must see.
_DESTROYERS = frozenset("rm rmdir shred unlink mv truncate chmod chown remove-item del".split())

# The flags after which a shell takes a line, and an interpreter its code.
_LINE_FLAG = Lazy(r"-[a-z]{0,4}c|--(?:command|run)|-S|(?i:-command|/c)")
_CODE_FLAG = Lazy(r"-[a-z]{0,4}[ce]|--(?:command|eval|execute)|-[Qr]")
# Settings whose value is a command line: git's aliases and helpers, ssh's ProxyCommand, RESTIC_PASSWORD_COMMAND.
_COMMAND_SETTING = Lazy(r"""["']?(?:[\w.-]{1,60}=["']?!|[\w.-]{0,60}(?i:command|cmd|editor|pager)=)|["']!""")
_ENVIRONMENT_SETTING = Lazy(r"""["']?[A-Z_]{2,60}=""")
_POWERSHELL = Lazy(r"(?i:\$env:)|(?:^|[;\n] ?)\$\w+ ?=|\b(?:Get|Set|New|Invoke|Remove|ConvertTo)-[A-Z][a-z]")
_SSH_OPTION_WITH_VALUE = Lazy(r"-[a-zA-Z]*[bcDEeFIiJLlmOopRSWw]")
_ASSIGNMENT = Lazy(r"(?:\$(?i:env:)?)?([A-Za-z_]\w*)(?:\+?=| =)")
_LIKE_A_COMMAND = Lazy(
    r"""(?:\w+=)?["'](?:(?:[a-z./][\w./-]{0,60} ){1,4}(?:--?[a-zA-Z]|[/~|]|https?:)|-[a-z]{1,4} """
    r"""|(?:rm|sudo|git|kubectl|terraform|docker|curl|DROP|DELETE|TRUNCATE) )"""
)
_NAME = Lazy(r"[A-Za-z_]\w*")
# A word with `=` or `:` in it, or a long token, names no program even where one would stand.
_NO_PROGRAM = Lazy(r"[^=:]*[=:]|(?=[a-z_-]*[A-Z\d])[\w-]{20,}$")
# After the first argument, or in a quoted command, a name is not what is run.
_LATER_ARGUMENTS = Lazy(r""",.*|^ ?f?["'](?![{$]).*""")
# A call by which code in another language runs something, with its arguments.
_NESTED_RUN = Lazy(
    r"\b(?:system|exec\w{0,8}|eval|popen|Popen|spawn\w{0,4}|subprocess\.\w{1,20})\(([^()\n]{0,200}(?:\([^()\n]{0,200})?)"
)
# In a line that is not known to be PowerShell, this may still end a string and start a command.
_POWERSHELL_END = Lazy(r"""\\["'][ \t]{0,40}[;|&\n]|\\[;|]\s""")
_DECODES = Lazy(r"(?i)base64 +(?:-d|--decode)|b64decode|frombase64|atob\(|[\"']base64[\"']")
_EXECUTES = Lazy(
    r"(?i)\| ?(?:sudo )?(?:\w{0,2}sh|python3?|node|perl)\b|\b(?:eval|exec|iex|system|\w{0,2}sh -c)\b"
)
_ENCODED_COMMAND = Lazy(r"(?i)(?:powershell|pwsh)[^\n]{0,100} -e(?:c|nc\w*)? ")


def runs_encoded_text(line: str) -> bool:
    """Say whether a line decodes something and runs it. Its random-looking strings may then be commands."""
    if _ENCODED_COMMAND.regex.search(line):
        return True
    return bool(_DECODES.regex.search(line) and _EXECUTES.regex.search(line))


def inert_parts(line: str, spans: list[Span]) -> Iterator[Span]:
    """Cut spans down to the parts that can be hidden without hiding anything that would run."""
    layout = _Layout(line, _Shared(), is_shell=True, depth=0)
    owners = layout.owners
    done: dict[int, int] = {}
    for span in sorted(spans, key=lambda span: span.start):
        owner = abs(owners[span.start])
        if not owner:
            continue
        end = span.end
        if span.open_ended:
            end = max(end, layout.end_of_value(span.start))
        position = max(span.start, done.get(owner, 0))
        done[owner] = max(end, position)
        for run_owner, run in groupby(owners[position:end]):
            length = len(list(run))
            if run_owner == owner:
                yield Span(position, position + length)
            position += length


class _Shared:
    """What a line has in common with the lines nested in it."""

    def __init__(self) -> None:
        self.numbers = count(1)
        self.run_variables: set[str] = set()  # their value is run as a command
        self.spliced_variables: set[str] = set()  # their value becomes part of a line that is run


class _Layout:
    """The owner of each character of one line."""

    def __init__(self, line: str, shared: _Shared, is_shell: bool, depth: int) -> None:
        self.owners = [0] * len(line)
        self._line = line
        self._shared = shared
        self._depth = depth
        self._word_ends: dict[int, int] = {}
        self._values_start = bytearray(len(line))
        self._scripts: set[str] = set()
        # To PowerShell a backslash is an ordinary character.
        reader = Reader(line.replace("\\", "/") if is_shell and _POWERSHELL.regex.search(line) else line)
        for word in reader.words:
            self._number(word)
        if is_shell:
            self._read_as_shell(reader.commands)
        else:
            self._read_as_other_code(reader.words)
        self._show_run_values(reader.commands)

    def end_of_value(self, start: int) -> int:
        """Say where a value ends at the earliest: with its word, unless it starts inside a longer string."""
        if self._values_start[start]:
            return self._word_ends.get(abs(self.owners[start]), start)
        return start

    def _number(self, word: Word) -> None:
        number = next(self._shared.numbers)
        for part, start, end in word.parts:
            if part is Part.ESCAPE and _POWERSHELL_END.regex.match(self._line, start):
                self._own(start, end, 0)
                number = next(self._shared.numbers)
            elif part is Part.SUBSTITUTION:
                self.owners[start] = -number  # the words inside have their own numbers
            elif part in (Part.VARIABLE, Part.SYNTAX):
                self._own(start, end, -number)
            else:
                self._own(start, end, number)
                if not word.is_document:
                    starts = end - start if part is Part.BARE else 1
                    self._values_start[start : start + starts] = b"\1" * starts
            self._word_ends[number] = end

    def _read_as_shell(self, commands: list[Command]) -> None:
        feeding_a_shell: set[Command] = set()
        for command in reversed(commands):
            program = self._program(command)
            self._scripts.add(program)
            if program in _RUN_INPUT:
                self._scripts.update(self._name(word) for word in command.words)
            following = command.piped_to
            if following and (following in feeding_a_shell or self._runs_its_input(following)):
                feeding_a_shell.add(command)
        for command in commands:
            self._show_program_and_files(command)
            self._read_code_in(command)
            if command in feeding_a_shell or self._writes_a_script(command):
                self._show_printed(command)

    def _runs_its_input(self, command: Command) -> bool:
        """Say whether a command runs what is piped to it. In `sudo -S sh -c …` that is only the password."""
        words = [self._text(word) for word in command.words]
        if words[:2] == ["sudo", "-S"] and any(word == "-c" or word.endswith(".sh") for word in words):
            return False
        return self._program(command) in _RUN_INPUT or (words[:1] == ["xargs"] and "-c" in words)

    def _writes_a_script(self, command: Command) -> bool:
        """Say whether a command's output goes to a file that the same line runs."""
        return any(self._name(file) in self._scripts for file in command.files)

    def _read_as_other_code(self, words: list[Word]) -> None:
        """Read Python, SQL and the like. If the code starts commands, any of its strings may be one."""
        if len(words) == 1:
            self._shared.run_variables.update(self._variables(words[0]))
        calls = _NESTED_RUN.regex.findall(self._line)
        for arguments in calls:
            self._shared.run_variables.update(_NAME.regex.findall(_LATER_ARGUMENTS.regex.sub("", arguments)))
        if calls and self._depth < _DEEPEST:
            for word in words:
                if any(char in self._text(word) for char in ";&|`("):
                    self._read_again([word], is_shell=False)

    def _show_program_and_files(self, command: Command) -> None:
        leading = self._leading_words(command)
        shown = command.files + leading
        if self._program(command) in _DESTROYERS:
            shown += command.words
        for word in shown:
            text = self._text(word)
            is_piped_string = command.piped_to and len(command.words) == 1 and text.startswith(("'", '"'))
            if not (is_piped_string or _NO_PROGRAM.regex.match(text) or looks_random(text)):
                self._show(word)
        for word in leading:
            if not _ASSIGNMENT.regex.match(self._line, word.start):
                self._shared.run_variables.update(self._variables(word))
                for inner in word.substituted:
                    self._show_printed(inner)

    def _show_printed(self, command: Command) -> None:
        """Treat what a command prints as a line that is run."""
        if self._program(command) not in _PRINTERS:
            return
        arguments = [word for word in command.words[1:] if not self._text(word).startswith("-")]
        for word in arguments:
            self._shared.run_variables.update([*self._variables(word), self._text(word)])
        self._read_again(arguments, is_shell=True)
        for word in command.inputs:
            self._read_again([word], is_shell=True)

    def _read_code_in(self, command: Command) -> None:
        """Find the arguments and the input that a command runs as code, and read them again."""
        runner = ""
        reads_input = False
        program = self._program(command)
        for index, word in enumerate(command.words):
            name = self._name(word)
            if name in _EVALUATORS or (name in _LEADING_EVALUATORS and name == program):
                rest = command.words[index + 1 :]
                rest = self._after_host(rest) if name == "ssh" else rest
                self._read_again(rest, is_shell=True)
                reads_input = not rest
                break
            text = self._text(word)
            flag = _LINE_FLAG if runner in _TAKE_A_LINE else _CODE_FLAG
            if runner and flag.regex.fullmatch(text):
                code = command.words[index + 1 : index + 2]
                # In `docker run --name mysql -e A=b`, the flag is Docker's.
                if code and not (text == "-e" and _ENVIRONMENT_SETTING.regex.match(self._text(code[0]))):
                    self._read_again(code, is_shell=runner in _TAKE_A_LINE)
                runner = ""
            elif _COMMAND_SETTING.regex.match(text) and " " in text:
                self._read_again([word], is_shell=True)
            elif name in _TAKE_A_LINE or name in _INTERPRETERS or (name in _RUN_INPUT and name == program):
                runner = name
        if reads_input or runner in _RUN_INPUT or runner in _INTERPRETERS:
            for word in command.inputs:
                self._read_again([word], is_shell=runner not in _INTERPRETERS)
        if runner in _RUN_INPUT:
            for word in command.words:
                if self._text(word).startswith("<("):
                    for inner in word.substituted:
                        self._show_printed(inner)

    def _after_host(self, arguments: list[Word]) -> list[Word]:
        index = 0
        while index < len(arguments) and self._text(arguments[index]).startswith("-"):
            index += 2 if _SSH_OPTION_WITH_VALUE.regex.fullmatch(self._text(arguments[index])) else 1
        return arguments[index + 1 :]

    def _read_again(self, words: list[Word], is_shell: bool) -> None:
        """Unquote words, read them as a line, and give their characters the owners that they have in it."""
        if not words:
            return
        if self._depth >= _DEEPEST:
            for word in words:
                self._show(word)
            return
        code, positions = self._unquoted(words)
        inner = _Layout(code, self._shared, is_shell, self._depth + 1)
        for position, owner in zip(positions, inner.owners, strict=True):
            if position >= 0 and self.owners[position]:
                self.owners[position] = owner
        for word in words:
            self._shared.spliced_variables.update(self._variables(word))
            for part, start, end in word.parts:
                if part is Part.ESCAPE:
                    self.owners[start] = self.owners[end - 1]
            if is_shell and word is words[0] and self._text(word).lstrip('"').startswith(("$(", "`")):
                for command in word.substituted:
                    self._show_printed(command)

    def _unquoted(self, words: list[Word]) -> tuple[str, list[int]]:
        """Join words as a program receives them. Give each character's position, or -1 if it is not literal."""
        pieces: list[str] = []
        positions: list[int] = []
        for word in words:
            for part, start, end in word.parts:
                if part is Part.SYNTAX:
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

    def _show_run_values(self, commands: list[Command]) -> None:
        """Show the values of variables that are run, and of those that they are made from."""
        assigned: dict[str, list[Word]] = {}
        for command in commands:
            for index, word in enumerate(command.words):
                if assignment := _ASSIGNMENT.regex.match(self._line, word.start):
                    is_spaced = assignment.end() > word.end
                    value = command.words[index + 1 : index + 3] if is_spaced else [word]
                    assigned.setdefault(assignment[1].lower(), []).extend(value)
        mentioned = _NAME.regex.findall(self._line) if assigned else []
        waiting = [name for name in mentioned if name in self._shared.run_variables]
        # There are too many indirect ways to run a variable to follow them all. So a value that reads like
        # a command stays in sight if the line names its variable again.
        for name, times in Counter(mentioned).items():
            words = assigned.get(name.lower(), [])
            if times > len(words) and any(_LIKE_A_COMMAND.regex.match(self._text(word)) for word in words):
                waiting.append(name)
        while waiting:
            for word in assigned.pop(waiting.pop().lower(), []):
                self._show(word)
                waiting += self._variables(word)
                if word.substituted:
                    waiting += _NAME.regex.findall(self._text(word))
        if self._depth == 0:
            for name in list(self._shared.spliced_variables):
                for word in assigned.pop(name.lower(), []):
                    if any(char in self._text(word) for char in ";&|`(<>\n"):
                        self._read_again([word], is_shell=True)

    def _leading_words(self, command: Command) -> list[Word]:
        """Give the words that name a program: the first that is no assignment, and those after a wrapper."""
        leading: list[Word] = []
        may_be_option_value = False
        for word in command.words:
            text = self._text(word)
            if text.startswith("-") and leading:
                may_be_option_value = text in ("-u", "-g", "-n")
            elif "=" not in text[:100] or not _ASSIGNMENT.regex.match(text):
                leading.append(word)
                if not (self._name(word) in _WRAPPERS or text[:1].isdigit() or may_be_option_value):
                    break
                may_be_option_value = False
        return leading

    def _program(self, command: Command) -> str:
        leading = self._leading_words(command)
        return self._name(leading[-1]) if leading else ""

    def _name(self, word: Word) -> str:
        """Give a word as a program's name, without its folder, quotes and version."""
        name = self._text(word)[-100:].strip("\"'\\").rpartition("/")[2].lower().removesuffix(".exe")
        return name.rstrip("0123456789.") or name

    def _variables(self, word: Word) -> list[str]:
        references = [self._line[start:end] for part, start, end in word.parts if part is Part.VARIABLE]
        return [name for reference in references for name in _NAME.regex.findall(reference)]

    def _text(self, word: Word) -> str:
        return self._line[word.start : word.end]

    def _show(self, word: Word) -> None:
        for part, start, end in word.parts:
            if part is not Part.SUBSTITUTION:
                self._own(start, end, 0)

    def _own(self, start: int, end: int, owner: int) -> None:
        self.owners[start:end] = [owner] * (end - start)
