"""What the hook tells the service, and what it hears back. All of it is plain data.

Every text that the agent or the user wrote is in an `Excerpt`, masked. The rest is hashes and numbers.
"""

from dataclasses import dataclass
from typing import Literal

from dialectic_mcp.eisv.step import StepKind, StepOutcome
from dialectic_mcp.shell.checks import Subject


@dataclass(frozen=True)
class TestRun:
    """What a test runner reported. A count is None where the output does not show it."""

    __test__ = False

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Excerpt:
    """The texts of one step or request. It is stored outside the hash chains, and expires."""

    # How the step came out, in the server's words.
    summary: str | None = None
    exit_code: int | None = None
    tool: str | None = None
    command: str | None = None
    path: str | None = None
    folder: str | None = None
    # For a failure: the lines that name the error, and the most telling of them.
    error: str | None = None
    headline: str | None = None
    tests: TestRun | None = None
    # The start of what the user asked for.
    request: str | None = None


@dataclass(frozen=True)
class Check:
    """How tests, a build, a type checker or a linter came out. What nothing shows is never a pass."""

    subject: Subject
    result: Literal["passed", "failed", "unknown"]


@dataclass(frozen=True)
class Change:
    """An edit, as hashes of the file's path and of the text before and after. `before` may be unknown."""

    file: str
    before: str | None
    after: str


@dataclass(frozen=True)
class Facts:
    """What detectors know of a call that was made. Each text is a hash."""

    # The same for a command however it is piped, and for any call of a file tool on one file.
    command: str = ""
    # For a failure: the same for the same error, whichever command met it.
    error: str = ""
    checks: tuple[Check, ...] = ()
    # It may have changed the project's files; `change` says how, where that is known.
    edits: bool = False
    change: Change | None = None
    commits: bool = False
    # It does nothing but sleep.
    sleeps: bool = False


@dataclass(frozen=True)
class Stakes:
    """A high-stakes action: the hash that an approval must have, and how the denial quotes it."""

    action_key: str
    quoted: str | None


@dataclass(frozen=True)
class Intent:
    """A call that is about to be made."""

    # The same for all that is heard of this call.
    key: str
    # The same in each attempt of one hook to get this answered, and in no other.
    attempt: str
    excerpt: Excerpt
    # The host's id of the call, if it goes to this server.
    server_call_id: str | None = None
    harmless: bool = False
    # It runs one of the commands that only the operator may.
    operators: bool = False
    stakes: Stakes | None = None
    type: Literal["intent"] = "intent"


@dataclass(frozen=True)
class Done:
    """A call that was made. `summary` holds nothing that the agent wrote, so the chain can keep it."""

    # The same for an event and its repeat.
    key: str
    summary: str
    kind: StepKind
    # None where the event does not show it: the command still runs, or the line hides its status.
    exit_code: int | None
    # Hashes of what was done, and of what came of it.
    action: str
    result: str
    # "waiting" for polling and background work; "failure" for a check that fails behind a hidden status.
    outcome: StepOutcome
    facts: Facts
    excerpt: Excerpt
    type: Literal["done"] = "done"


@dataclass(frozen=True)
class Refused:
    """A call that the user or a hook did not let run. It is no failure."""

    key: str
    excerpt: Excerpt
    type: Literal["refused"] = "refused"


@dataclass(frozen=True)
class Request:
    """The user has asked for something."""

    key: str
    excerpt: Excerpt
    type: Literal["request"] = "request"


@dataclass(frozen=True)
class TurnEnd:
    """The agent is about to end its turn."""

    key: str
    type: Literal["turn_end"] = "turn_end"


Observation = Intent | Done | Refused | Request | TurnEnd


@dataclass(frozen=True)
class Answer:
    """What the host is to do. An empty one lets the call through, to the user's own permission settings."""

    # Why the call may not be made.
    denial: str | None = None
    # Context for the agent.
    advice: str | None = None
    # A line for the user, which the agent does not see.
    notice: str | None = None
    # End the agent's turn, and tell the user this.
    stop: str | None = None
