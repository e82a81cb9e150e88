"""What the hook tells the service, and what it hears back. All of it is plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from dialectic_mcp.eisv.step import StepKind, StepOutcome


@dataclass(frozen=True)
class Intent:
    """A call that is about to be made."""

    # The same in each attempt of one hook to get this answered, and in no other.
    attempt: str
    # The host's id of the call, if it goes to this server.
    server_call_id: str | None = None
    harmless: bool = False
    # Its command, if that is on the high-stakes list.
    high_stakes: str | None = None


class Done(NamedTuple):
    """A call that was made. `summary` holds nothing of its action or result, and may be stored."""

    summary: str
    kind: StepKind
    # None where the event does not show it: the command still runs, or the line hides its status.
    exit_code: int | None
    action: str
    result: str
    # "waiting" for polling and background work; "failure" for tests that fail behind a hidden status.
    outcome: StepOutcome = "unknown"
    # Equal for an event and its repeat.
    request_id: str = ""


Observation = Intent | Done


@dataclass(frozen=True)
class Answer:
    """What the host is to do. An empty one lets the call through, to the user's own permission settings."""

    # Why the call may not be made.
    denial: str | None = None
    # Context for the agent.
    advice: str | None = None
    # A line for the user, which the agent does not see.
    notice: str | None = None
