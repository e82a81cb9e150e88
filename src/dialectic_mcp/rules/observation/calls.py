"""A tool call as a host reported it, in words that no host owns. It is never stored."""

from collections.abc import Mapping
from typing import Literal

from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.immutable import immutable

# "poll" looks at background work, "delegate" runs a subagent, and "server" is one of this product's tools.
Purpose = Literal["shell", "read", "edit", "poll", "sleep", "delegate", "server", "other"]


@immutable
class CallEnding:
    """How a call ended."""

    # The exit code; for a tool that has none, 0 or 1. None where the host does not say.
    code: int | None
    output: str
    # The host took exit code 1 for a search's "no match", as it does with grep and diff.
    excused: bool = False
    # The host gave up waiting for it.
    timed_out: bool = False
    # The host saw tests fail behind a pipe.
    tests_failed: bool = False
    # The user or a hook did not let it run.
    refused: bool = False
    # False where nothing shows that it began to run.
    started: bool = True
    # A command with no `code` has ended all the same. Otherwise it runs on in the background.
    finished: bool = False


@immutable
class Replacement:
    """What an editing tool changes in a file. `before` is None if the host does not say what was there."""

    before: str | None
    after: str
    # The texts are the whole file, and not only the part that changes.
    whole: bool = False
    # The file goes away, and perhaps to another path.
    deletes: bool = False
    moved_to: str = ""


@immutable
class HostCall:
    """A call that is about to be made or, with an `ending`, one that was."""

    id: str
    tool: str
    purpose: Purpose
    # The shell line that it runs. A tool of any purpose may take one.
    command: str = ""
    # All of its input, as text.
    arguments: str = ""
    # A held agent may make it: it reads, asks the user, stops its own job, or reaches this server.
    harmless: bool = False
    # The file that it reads or edits, and for an edit what changes.
    path: str = ""
    replacement: Replacement | None = None
    powershell: bool = False
    ending: CallEnding | None = None
    # It leaves plan mode with this plan, which is empty if it cannot be read.
    plan: str | None = None
    # For a call to this server: the action of which it asks for a review.
    asks_about: str = ""
    # For another server's tool: its arguments, the rule that holds it by these and by its name, and whether it is
    # known only to read. `command` and `replacement` are then what it amounts to.
    given: Mapping[str, object] | None = None
    harm: Rule | None = None
    reads: bool = False
