"""Finding the commands and paths in a text, and telling one from the other."""

import re

from dialectic_mcp.rules.conditions.language.vocabulary import wording
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask_command

# Unicode's private use area, whose characters stand in for the subjects.
_FIRST_STAND_IN = 0xE000
_MOST_SUBJECTS = 100


@immutable
class CommandOrPath:
    """What may be a command or a path: as it was `typed`, and its `text` without the quotes."""

    typed: str
    text: str

    @property
    def is_code(self) -> bool:
        """Whether it stood in backticks, which nobody puts around plain English."""
        return self.typed.startswith("`")

    def is_surely_command(self) -> bool:
        """Whether it is a command whatever the verb before it."""
        return bool(wording("command_start").match(self.text))

    def is_command(self) -> bool:
        """Whether it is a command, given that it is said to be run."""
        if self.is_surely_command() or not self.text:
            return True
        if self.text.startswith("-") or self.text.endswith(("/", "/**")) or self.is_test_name():
            return False
        return self.is_code or bool(wording("is_lone_command").fullmatch(self.text))

    def is_tool(self) -> bool:
        """Whether it is a tool's name or a glob for one, given that it is said to be called."""
        is_name = self.is_code and wording("is_tool").fullmatch(self.text) and not self.is_surely_command()
        return bool(is_name) or self.is_surely_tool()

    def is_surely_tool(self) -> bool:
        """Whether it is a tool's full name."""
        return bool(wording("bare_tool").fullmatch(self.text))

    def is_test_name(self) -> bool:
        """Whether it names one test or class of tests."""
        return bool(wording("is_test_name").fullmatch(self.text))

    def as_glob(self, *, called_folder: bool) -> str | None:
        """Give it as a glob, or None if it may be no path. A folder's glob ends in "/**"."""
        path = self.text
        if not path:
            return path
        if wording("is_no_path").fullmatch(path):
            return None
        is_path = bool(wording("is_path").fullmatch(path))
        if " " in path and (self.is_surely_command() or not is_path):
            return None
        if path.endswith("/"):
            return f"{path}**"
        if "*" in path or wording("is_file").fullmatch(path):
            return path
        if called_folder or wording("folder_name").fullmatch(path):
            return f"{path}/**"
        is_relative = "/" in path and not path.startswith("/")
        if is_path or (self.is_code and is_relative):
            return path
        return None


class Subjects:
    """A text as a `line` in which one character stands in for each command or path."""

    def __init__(self, text: str) -> None:
        self.found: dict[str, CommandOrPath] = {}
        self.line = text
        if wording("subject").search(text):
            return
        line = text.strip()
        if whole := wording("quoted").fullmatch(line):
            inner = _inside(whole)
            # The first and the last quote of "`a` and `b`" are no pair.
            if line[0] not in inner:
                line = inner
        line = wording("quoted").sub(lambda found: self._stand_in(found[0], _inside(found)), line)
        line = re.sub(r"[ \t\xa0]+", " ", wording("emphasis").sub(r"\2", line))
        for bare in (wording("bare_tool"), wording("bare_command"), wording("bare_path")):
            line = bare.sub(lambda found: self._stand_in(found[0], found[0]), line)
        self.line = line

    def restored(self, line: str) -> str:
        """Put the subjects back into a part of the line, as they were typed."""
        return line.translate({ord(stand_in): each.typed for stand_in, each in self.found.items()})

    def _stand_in(self, typed: str, text: str) -> str:
        if len(self.found) >= _MOST_SUBJECTS:
            return typed
        stand_in = chr(_FIRST_STAND_IN + len(self.found))
        self.found[stand_in] = CommandOrPath(typed, text)
        return stand_in


def masked(text: str) -> str:
    """Mask the secrets in a text that may quote commands. A path keeps its ids, which a term about it needs."""

    def within_quotes(found: re.Match[str]) -> str:
        command = _inside(found)
        return found[0].replace(command, mask_command(command, whole_paths=True), 1)

    return mask_command(wording("quoted").sub(within_quotes, text), whole_paths=True)


def _inside(quoted: re.Match[str]) -> str:
    return (quoted["code"] or quoted["double"] or quoted["single"] or "").strip()
