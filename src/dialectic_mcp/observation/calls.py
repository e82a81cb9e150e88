"""A tool call as a host reported it, in words that no host owns. It is never stored."""

from dataclasses import dataclass
from typing import Literal

# "poll" looks at background work, and "server" is one of this product's own tools.
Purpose = Literal["shell", "read", "edit", "poll", "server", "other"]


@dataclass(frozen=True)
class Ending:
    """How a call ended."""

    # The exit code; for a tool that has none, 0 or 1. None while a command runs in the background.
    code: int | None
    output: str
    # The host took exit code 1 for a search's "no match", as it does with grep and diff.
    excused: bool = False


@dataclass(frozen=True)
class ToolCall:
    """A call that is about to be made or, with an `ending`, one that was."""

    id: str
    tool: str
    purpose: Purpose
    # The shell line that it runs. A tool of any purpose may take one.
    command: str = ""
    # All of its input, as text.
    arguments: str = ""
    # A held agent may make it: it only reads, asks the user, or reaches this server.
    harmless: bool = False
    ending: Ending | None = None
