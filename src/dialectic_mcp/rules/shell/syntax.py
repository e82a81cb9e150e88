"""Shell syntax, read in one pass and without recursion. Any text is read as far as it makes sense."""

import re
from enum import Enum, auto

from dialectic_mcp.rules.regexes import regex

# Stands in a word for what a substitution would print.
UNKNOWN = "$?"
# The variable that stands for what `git rev-parse --show-toplevel` would print.
PROJECT_ROOT = "PROJECT_TOPLEVEL"

_VARIABLE = r"""(?P<variable>\$(?:(?i:env:)?[A-Za-z_]\w*+|[\d@*#?!-]|\$(?!\()|\{[^{}$`"'\n]*+\}))"""
_TOKEN = regex(
    rf"""(?P<blank>[ \t\r]+)
    |(?P<redirect>\d?(?:<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|&>>?)
    |(?P<operator>&&|\|\||\|&|;;&?|[;|&\n])
    |(?P<open>\$?\(|[<>]\(|`)
    |(?P<close>\))
    |'(?P<literal>[^']*+)'?
    |\$'(?P<ansi>(?:[^'\\]++|\\.?)*+)'?
    |(?P<quote>\$?")
    |\\(?P<escaped>\r\n|.?)
    |{_VARIABLE}
    |(?P<text>[^ \t\r\n<>&|;()`'"\\$]++|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_TOKEN = regex(
    rf"""(?P<open>\$\(|`)|(?P<quote>")|\\(?P<escaped>[$`"\\\n])|{_VARIABLE}|(?P<text>[^$`"\\]++|.)""",
    re.DOTALL,
)
_LINE = regex(r"([^\n]*)\n?")
_ANSI_ESCAPE = regex(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", re.DOTALL)
_LOCATORS = frozenset({"which", "command", "type", "realpath", "readlink"})


class Part(Enum):
    """What a stretch of a word is."""

    BARE = auto()
    QUOTED = auto()
    ESCAPE = auto()  # a backslash and the character after it
    VARIABLE = auto()
    QUOTE = auto()  # the mark itself
    SUBSTITUTION = auto()


class Word:
    """Where a word, a comment or the body of a here-document stands in the text."""

    __slots__ = ("parts", "substitutions")

    def __init__(self, parts: list[tuple[Part, int, int]]) -> None:
        # Each with its start and its end.
        self.parts = parts
        # The nodes that stand for the substitutions in it.
        self.substitutions: list[Node] = []

    @property
    def start(self) -> int:
        return self.parts[0][1]

    @property
    def end(self) -> int:
        return self.parts[-1][2]


class Node:
    """A simple command or, with no words, a group or substitution that later nodes name as `parent`."""

    __slots__ = (
        "after",
        "before",
        "files",
        "hidden",
        "inputs",
        "parent",
        "redirects",
        "stdin",
        "subshell",
        "substituted",
        "words",
        "written",
    )

    def __init__(self, parent: "Node | None", before: str = "") -> None:
        self.parent = parent
        self.words: list[str] = []
        self.redirects: list[tuple[str, str]] = []
        # Its here-document or here-string.
        self.stdin = ""
        # Where each of `words`, the targets of `redirects`, and `stdin` stand in the text.
        self.written: list[Word] = []
        self.files: list[Word] = []
        self.inputs: list[Word] = []
        # The operators on either side: "&&", "||", "|", "&", ";", or "" at an end.
        self.before = before
        self.after = ""
        # It is a substitution, so its exit status is lost.
        self.substituted = False
        # It is a group that runs in a shell of its own, so a `cd` in it ends with it.
        self.subshell = False
        # It may not run, or is negated: it follows "||" or "!", or is the body of a function.
        self.hidden = before == "||"


class _Level:
    """What is being read inside one pair of brackets."""

    __slots__ = (
        "arithmetic",
        "cases",
        "closer",
        "last",
        "node",
        "opened",
        "quoted",
        "redirect",
        "verbatim",
        "word",
        "written",
    )

    def __init__(self, parent: Node | None, closer: str, arithmetic: bool = False) -> None:
        # What ends this level: ")", "}" or a backtick, and "" for the whole text.
        self.closer = closer
        # Inside "((", where "<" and ">" are no redirects and "#" starts no comment.
        self.arithmetic = arithmetic
        # The command being read, and the one before it.
        self.node = Node(parent)
        self.last: Node | None = None
        # The pieces of the word being read, and the redirect that waits for that word.
        self.word: list[str] = []
        self.redirect = ""
        # Where that word stands in the text, and where this level's bracket does.
        self.written = Word([])
        self.opened = 0
        # Inside double quotes now; and whether any part of the word was quoted.
        self.quoted = self.verbatim = False
        # How many `case` statements are open. In one, ")" ends a pattern and not the level.
        self.cases = 0


class Reader:
    """Reads `text` into `nodes`. With `document`, it is a here-document: only substitutions run.

    With `within`, only that stretch of the text is read.

    The state is a position in the text and a stack of levels, one for each open bracket. Each token goes to
    the innermost level, where pieces gather into a word and words into a node. A blank ends the word, an
    operator ends the node, and a bracket pushes or pops a level. The words `{` and `}` do that too, so
    after ending a word the innermost level must be looked up again.
    """

    def __init__(self, text: str, *, document: bool = False, within: Word | None = None) -> None:
        self.nodes: list[Node] = []
        # The here-documents in which the shell expands substitutions, each with its text.
        self.documents: dict[Word, str] = {}
        # Every word, comment and here-document, however deeply nested. With `document`, the last is the whole.
        self.words: list[Word] = []
        self._text = text
        self._at, self._end = (within.start, within.end) if within else (0, len(text))
        # Where the token in hand starts.
        self._start = self._at
        self._document = document
        # Here-documents whose bodies start on the next line: the node, the delimiter, and whether it expands.
        self._awaited: list[tuple[Node, str, bool]] = []
        # The whole text, then each bracket that is open, the innermost last.
        self._levels = [_Level(None, "")]
        self._levels[0].quoted = document
        while token := (_QUOTED_TOKEN if self._levels[-1].quoted else _TOKEN).match(
            text, self._at, self._end
        ):
            self._start, self._at = token.span()
            self._take(self._levels[-1], token)
        self._end_word(self._levels[-1])
        while len(self._levels) > 1:
            self._close()
        self._end_word(self._levels[0])
        if not document:
            self._end_command(self._levels[0], "")

    def _take(self, level: _Level, token: re.Match[str]) -> None:
        """Apply one token to the innermost level. Its kind is the name of the group that matched it."""
        kind = token.lastgroup or "text"
        text = token[kind]
        if kind == "text" and text[0] == "#" and not (level.word or level.quoted or level.arithmetic):
            self._skip_comment(level)
        elif kind == "text":
            self._add(level, Part.QUOTED if level.quoted else Part.BARE, text)
        elif kind == "variable":
            self._add(level, Part.VARIABLE, text)
        elif kind == "blank":
            self._end_word(level)
        elif kind == "redirect":
            self._end_word(level)
            self._levels[-1].redirect = "" if level.arithmetic else text
        elif kind == "operator":
            self._operator(level, text)
        elif kind == "close" or (text == level.closer == "`" and kind == "open"):
            self._bracket(level, text)
        elif kind == "open":
            self._open(level, text)
        elif kind == "quote":
            level.quoted = not level.quoted or (self._document and len(self._levels) == 1)
            level.verbatim = True
            self._add(level, Part.QUOTE, "")
        elif kind == "ansi":
            self._add_string(level, _ANSI_ESCAPE.sub(_unescape, text), *token.span(kind))
        elif kind == "literal":
            self._add_string(level, text, *token.span(kind))
        elif not text.endswith("\n"):
            level.verbatim = True
            self._add(level, Part.ESCAPE, text)

    def _add(self, level: _Level, part: Part, text: str) -> None:
        """Add the token in hand to the word. `text` is what it means."""
        level.word.append(text)
        level.written.parts.append((part, self._start, self._at))

    def _add_string(self, level: _Level, text: str, start: int, end: int) -> None:
        """Add a string in single quotes, whose content lies between `start` and `end`."""
        level.word.append(text)
        level.verbatim = True
        parts = ((Part.QUOTE, self._start, start), (Part.QUOTED, start, end), (Part.QUOTE, end, self._at))
        level.written.parts += parts

    def _skip_comment(self, level: _Level) -> None:
        comment = re.compile(r"[^\n`]*" if level.closer == "`" else r"[^\n]*")
        if rest := comment.match(self._text, self._at, self._end):
            self._at = rest.end()
        self.words.append(Word([(Part.QUOTED, self._start, self._at)]))

    def _operator(self, level: _Level, text: str) -> None:
        """End the command at an operator. After a newline, read the here-documents that the line announced."""
        self._end_word(level)
        if text == "|&":
            operator = "|"
        elif text[0] in ";\n":
            operator = ";"
        else:
            operator = text
        self._end_command(self._levels[-1], operator)
        if text == "\n":
            for node, delimiter, expands in self._awaited:
                body = Word([(Part.QUOTED, self._at, self._read_document(delimiter))])
                node.stdin = self._text[body.start : body.end]
                node.inputs.append(body)
                self.words.append(body)
                if expands:
                    self.documents[body] = node.stdin
            self._awaited.clear()

    def _read_document(self, delimiter: str) -> int:
        """Consume the lines up to a here-document's delimiter, and return where its body ends."""
        for line in _LINE.finditer(self._text, self._at, self._end):
            self._at = line.end()
            if line[1].strip("\t\r") == delimiter:
                return line.start()
        return self._end

    def _open(self, level: _Level, text: str) -> None:
        """Push a level for a group or a substitution, and add the node that stands for it."""
        if text in ("(", "{"):
            self._end_word(level)
            level = self._levels[-1]
            hidden = level.node.hidden or level.node is level.last or "!" in level.node.words
            self._end_command(level, ";")
            group = level.node
            group.hidden = hidden
        else:
            group = Node(level.node.parent)
            group.substituted = True
        group.subshell = text != "{"
        self.nodes.append(group)
        arithmetic = text == "(" and (level.arithmetic or self._text[self._at - 2 : self._at] == "((")
        self._levels.append(_Level(group, {"`": "`", "{": "}"}.get(text, ")"), arithmetic))
        self._levels[-1].opened = self._start

    def _bracket(self, level: _Level, text: str) -> None:
        """Handle a closing bracket: it ends a pattern of `case`, the level, or else just the command."""
        self._end_word(level)
        level = self._levels[-1]
        if level.cases and text == ")":
            level.node.words.clear()
            level.node.written.clear()
        elif level.closer == text:
            self._close()
        else:
            self._end_command(level, ";")

    def _close(self) -> None:
        """Pop the innermost level. A substitution leaves a stand-in for its output in the outer word."""
        inner = self._levels.pop()
        self._end_command(inner, "")
        group, outer = inner.node.parent, self._levels[-1]
        if group and group.substituted:
            words = inner.last.words if inner.last else []
            outer.word.append(_printed_by(words))
            outer.written.parts.append((Part.SUBSTITUTION, inner.opened, self._at))
            outer.written.substitutions.append(group)
        else:
            outer.last = group

    def _end_word(self, level: _Level) -> None:
        """Finish the word in hand, as a redirect's target, a here-document's delimiter, a brace or a plain word."""
        if not level.word:
            return
        word, bare, redirect = "".join(level.word), not level.verbatim, level.redirect
        level.word, level.verbatim, level.redirect = [], False, ""
        written, level.written = level.written, Word([])
        self.words.append(written)
        node = level.node
        if redirect.endswith("<<<"):
            node.stdin = word
            node.inputs.append(written)
        elif "<<" in redirect:
            self._awaited.append((node, word, bare))
        elif redirect:
            node.redirects.append((redirect, word))
            node.files.append(written)
        elif bare and not node.words and word == "{" and level is self._levels[-1]:
            self._open(level, word)
        elif bare and not node.words and word == level.closer == "}" and level is self._levels[-1]:
            self._close()
        else:
            if bare and (not node.words or node.words[-1] in ("do", "then", "else")):
                level.cases = max(0, level.cases + (word == "case") - (word == "esac"))
            node.words.append(word)
            node.written.append(written)

    def _end_command(self, level: _Level, operator: str) -> None:
        """Finish the node in hand with the operator that follows it, and start the next."""
        self._end_word(level)
        node = level.node
        if node is not level.last:
            if not (node.words or node.redirects):
                # A blank line, or the end: a closing ";" joins nothing.
                if not operator and level.last and level.last.after == ";":
                    level.last.after = ""
                return
            self.nodes.append(node)
        node.after = operator
        level.last, level.node, level.redirect = node, Node(node.parent, operator), ""
        level.node.hidden |= operator == "|" and (node.hidden or node.words[:1] == ["!"])


def _printed_by(words: list[str]) -> str:
    """What stands in a word for the output of a substitution whose last command is `words`."""
    if words and words[0] in _LOCATORS:
        # `$(which x)` is x by another path.
        return words[-1][-255:]
    if words == ["pwd"]:
        return "${PWD}"
    if words[:1] == ["mktemp"]:
        return "${TMPDIR}/tmp.XXXXXX"
    return f"${{{PROJECT_ROOT}}}" if words == ["git", "rev-parse", "--show-toplevel"] else UNKNOWN


def _unescape(escape: re.Match[str]) -> str:
    """Return the character that an escape in `$'...'` stands for."""
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return {"n": "\n", "t": "\t"}.get(code, code)
