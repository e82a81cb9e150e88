"""Splits a command line into words, and keeps the position of every part of each.

Unlike a reader that wants a command's meaning, this one answers which characters are literal text. It takes
any input: a quote or a substitution that is never closed lasts to the end.
"""

from enum import Enum, auto

from dialectic_mcp.rules.masking.rules import Lazy

_DEEPEST = 24

_BARE_TEXT = Lazy(r"""[^\s;&|<>()'"`$\\][^\s;&|<>()'"`$\\}]*""")
_QUOTED_TEXT = Lazy(r'[^"`$\\]+')
_ANSI_STRING = Lazy(r"(?s)\$'((?:[^'\\]|\\.)*+)'?")
_VARIABLE = Lazy(r"\$(?:(?i:env:)?[A-Za-z_]\w*|[\d@*#?$!-]|\{[^{}$`'\"\n]{0,200}\})")
_DEFAULT = Lazy(r"(\$\{\w+:?[-=])([^{}$`'\"\\\n]{1,200})\}")
_REDIRECTION = Lazy(r"<<<|<<-?|[<>]&|&?>[>|]?|<>?")
_BLANKS = Lazy(r"(?:[ \t\r\f\v]|\\\n)+")


class Part(Enum):
    BARE = auto()
    QUOTED = auto()
    ESCAPE = auto()  # a backslash and the character after it
    VARIABLE = auto()
    SYNTAX = auto()  # a quote or a brace
    SUBSTITUTION = auto()


class Word:
    """One word, or the body of a here-document or a comment, with the commands substituted into it."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.end = start
        self.parts: list[tuple[Part, int, int]] = []
        self.substituted: list[Command] = []
        self.is_document = False


class Command:
    """A simple command: its words, the files that it is redirected to, its input and the next in its pipe."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self.files: list[Word] = []
        self.inputs: list[Word] = []
        self.piped_to: Command | None = None


class Reader:
    """Reads a line. `commands` and `words` then hold all of them, however deeply nested."""

    def __init__(self, line: str) -> None:
        self.line = line
        self.commands: list[Command] = []
        self.words: list[Word] = []
        self._at = 0
        self._limit = len(line)
        self._depth = 0
        self._documents: list[tuple[Command, str, bool]] = []
        self._read_commands("")

    def _read_commands(self, closer: str) -> list[Command]:
        commands = [Command()]
        parentheses = 0
        while self._at < self._limit:
            char = self.line[self._at]
            if char == closer and (char != ")" or not parentheses):
                self._at += 1
                break
            if blanks := _BLANKS.regex.match(self.line, self._at, self._limit):
                self._at = blanks.end()
            elif char == "#":
                self._take(self._new_word(), Part.QUOTED, self._find("\n", self._at))
            elif self.line.startswith(("<(", ">("), self._at):
                commands[-1].words.append(self._read_word(closer))
            elif redirection := _REDIRECTION.regex.match(self.line, self._at, self._limit):
                self._at = redirection.end()
                self._read_target(commands[-1], redirection[0], closer)
            elif char in ";&|()\n":
                parentheses = max(0, parentheses + (char == "(") - (char == ")"))
                self._read_operator(commands)
            else:
                commands[-1].words.append(self._read_word(closer))
        self.commands.extend(commands)
        return commands

    def _read_operator(self, commands: list[Command]) -> None:
        char = self.line[self._at]
        self._at += 1
        last = commands[-1]
        if last.words or last.inputs or last.files:
            commands.append(Command())
            if char == "|" and not self.line.startswith("|", self._at):
                last.piped_to = commands[-1]
        if char == "\n":
            self._read_documents()

    def _read_target(self, command: Command, operator: str, closer: str) -> None:
        if blanks := _BLANKS.regex.match(self.line, self._at, self._limit):
            self._at = blanks.end()
        word = self._read_word(closer)
        if operator == "<<<":
            command.inputs.append(word)
            return
        command.files.append(word)
        written = self.line[word.start : word.end]
        delimiter = written.replace("'", "").replace('"', "").replace("\\", "")
        # In `1 << 2` no document starts.
        if operator.startswith("<<") and delimiter and not delimiter.isdigit():
            self._documents.append((command, delimiter, delimiter == written))

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for command, delimiter, expands in documents:
            end = after = self._at
            while end < self._limit:
                after = self._find("\n", end)
                if self.line[end:after].strip().partition(")")[0] == delimiter:
                    after = self.line.index(delimiter, end) + len(delimiter)
                    break
                end = min(after + 1, self._limit)
            word = self._new_word()
            word.is_document = True
            command.inputs.append(word)
            if expands:
                limit, self._limit = self._limit, end
                self._read_expanding(word, "")
                self._limit = limit
            else:
                self._take(word, Part.QUOTED, end)
            self._at = max(end, after)

    def _read_word(self, closer: str) -> Word:
        word = self._new_word()
        if self.line.startswith(("<(", ">("), self._at):
            self._read_substitution(word, 2, ")")
        while self._at < self._limit and self.line[self._at] != closer:
            char = self.line[self._at]
            if text := _BARE_TEXT.regex.match(self.line, self._at, self._limit):
                self._take(word, Part.BARE, text.end())
            elif char == "'":
                self._take_string(word, self._at + 1, self._find("'", self._at + 1))
            elif string := _ANSI_STRING.regex.match(self.line, self._at, self._limit):
                self._take_string(word, *string.span(1))
            elif char == '"':
                self._take(word, Part.SYNTAX, self._at + 1)
                self._read_expanding(word, '"')
            elif char in "$`\\":
                self._read_special(word)
            else:
                break
        return word

    def _read_expanding(self, word: Word, closer: str) -> None:
        """Read text in which only substitutions and variables count: a string, or a here-document."""
        while self._at < self._limit:
            char = self.line[self._at]
            if char == closer:
                self._take(word, Part.SYNTAX, self._at + 1)
                return
            if char in "$`\\":
                self._read_special(word)
            else:
                text = _QUOTED_TEXT.regex.match(self.line, self._at, self._limit)
                self._take(word, Part.QUOTED, text.end() if text else self._at + 1)

    def _read_special(self, word: Word) -> None:
        """Read what starts with a backslash, a backtick or a dollar sign."""
        at = self._at
        if self.line[at] == "\\":
            self._take(word, Part.ESCAPE, at + 2)
        elif self.line.startswith("$(", at):
            self._read_substitution(word, 2, ")")
        elif self.line[at] == "`":
            if self._find("`", at + 1) < self._limit:
                self._read_substitution(word, 1, "`")
            else:
                self._take(word, Part.QUOTED, at + 2)  # PowerShell's escape
        elif default := _DEFAULT.regex.match(self.line, at, self._limit):
            self._take(word, Part.VARIABLE, default.end(1))
            self._take(word, Part.QUOTED, default.end(2))
            self._take(word, Part.SYNTAX, default.end())
        elif variable := _VARIABLE.regex.match(self.line, at, self._limit):
            self._take(word, Part.VARIABLE, variable.end())
        elif self.line.startswith("${", at):
            self._read_substitution(word, 2, "}")
        else:
            self._take(word, Part.QUOTED, at + 1)

    def _read_substitution(self, word: Word, opener_length: int, closer: str) -> None:
        start = self._at
        self._at += opener_length
        if self._depth < _DEEPEST:
            self._depth += 1
            word.substituted += self._read_commands(closer)
            self._depth -= 1
        else:
            self._at = self._limit
        word.parts.append((Part.SUBSTITUTION, start, self._at))
        word.end = self._at

    def _new_word(self) -> Word:
        self.words.append(Word(self._at))
        return self.words[-1]

    def _take_string(self, word: Word, start: int, end: int) -> None:
        self._take(word, Part.SYNTAX, start)
        self._take(word, Part.QUOTED, end)
        self._take(word, Part.SYNTAX, end + 1)

    def _take(self, word: Word, part: Part, end: int) -> None:
        end = min(end, self._limit)
        if end > self._at:
            word.parts.append((part, self._at, end))
            word.end = self._at = end

    def _find(self, char: str, start: int) -> int:
        found = self.line.find(char, start, self._limit)
        return self._limit if found < 0 else found
