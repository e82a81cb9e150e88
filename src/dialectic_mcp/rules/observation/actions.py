"""What an agent is about to do, or has done. An action has its raw command, so it is never stored.

Each kind has a `text`, by which a review names it, and `spellings`: every text that a review may have used.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import Literal

from dialectic_mcp.rules.gate.tools.spelling import PREFIX, text_of
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell import places


def _nothing_passed(keys: frozenset[str], folder: str) -> bool:
    return False


@immutable
class _Located:
    _: KW_ONLY
    folder: str = ""
    home: str = ""
    # The project's root. Where that is not known, it is the folder or one above it.
    root: str = ""


@immutable
class Shell(_Located):
    """A shell line, whichever tool runs it."""

    line: str
    powershell: bool = False
    # Says whether the commands with these keys have passed, since the last edit, in the working tree of a folder.
    # Finding out takes git, so it is only asked where a term needs it.
    has_passed: Callable[[frozenset[str], str], bool] = field(default=_nothing_passed, compare=False)

    @property
    def text(self) -> str:
        return self.line

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.line,)


@immutable
class Edit(_Located):
    """A change to one file by an editing tool."""

    path: str

    @property
    def text(self) -> str:
        """`edit PATH`, with the path from the project's root if the file is in the project."""
        path = places.absolute(self.path, self.folder) or self.path
        root = places.normal(self.root or self.folder)
        if places.within(path, root):
            depth = len(root.rstrip("/").split("/"))
            path = "/".join(path.split("/")[depth:]) or "."
        return f"edit {path}"

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.text, f"edit {self.path}")


@immutable
class ToolCall(_Located):
    """A call of any other tool: the host's own, or a server's."""

    tool: str
    # None for a tool of the host's own.
    arguments: Mapping[str, object] | None = None
    # The shell line and the edit that it amounts to.
    parts: tuple[Shell | Edit, ...] = ()

    @cached_property
    def text(self) -> str:
        return self.tool if self.arguments is None else text_of(self.tool, self.arguments)

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.text,)


Action = Shell | Edit | ToolCall


def named_by(text: str) -> Action:
    """Return the action that a review names by this text, without its folder or a tool's arguments."""
    if text.startswith(PREFIX):
        return ToolCall(text.partition(" ")[0])
    if text.startswith("edit "):
        return Edit(text.removeprefix("edit "))
    return Shell(text)


@immutable
class Sealed:
    """An action on another machine. The hook there has put to it all that a decision would ask."""

    folder: str = ""
    # Empty if it is long, or holds a secret or a file's content.
    quotable: str = ""
    # The `approvals.action_key` of each spelling.
    keys: tuple[str, ...] = ()
    # The `prohibitions.key_of` each prohibition that covers it.
    forbidden_by: tuple[str, ...] = ()
    type: Literal["sealed"] = "sealed"

    @property
    def text(self) -> str:
        return self.quotable or "<this whole command, unchanged; for a file, edit PATH>"
