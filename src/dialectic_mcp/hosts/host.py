"""What an adapter for a host has to do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from dialectic_mcp.rules.observation.calls import ToolCall
from dialectic_mcp.rules.observation.model import Answer

# "message" is something that the agent says, in a host that does not repeat it at the end of the turn.
Moment = Literal["before", "after", "request", "message", "turn_end"]


@dataclass(frozen=True)
class HostEvent:
    """One event of a host's. An empty text is a value that the event lacks."""

    # The host's own name for it, which an answer may have to repeat.
    name: str
    # None for an event that this product has no use for.
    moment: Moment | None
    conversation: str = ""
    subagent: str = ""
    folder: str = ""
    # The calls that it is about, without any that the user interrupted.
    calls: tuple[ToolCall, ...] = ()
    # The user's request, or the agent's last message of its turn.
    text: str = ""
    # Why it cannot be acted on. `calls` then has the command, if that could be picked out.
    fault: str | None = None
    # The folder that the host was started in, where a call may run in another.
    project: str = ""
    # The input with which the host is to make the call: that of a call to this server, with its tag.
    new_input: Mapping[str, Any] | None = None


class Host(Protocol):
    """A program that runs agents and tells a hook of their calls."""

    name: str
    # The name that it gives itself as an MCP client.
    client: str = ""
    # The events for which `install` adds the hook.
    hook_events: tuple[str, ...]
    # Those of them that an earlier release did not add. Without them the hook works, but sees less.
    later_events: tuple[str, ...] = ()
    # It tells of the agent's last message in an event before the one that ends the turn.
    speaks_apart: bool = False

    def parse(self, raw: bytes) -> HostEvent:
        """Read what the host sent to its hook, as far as it can be read. Never raises."""

    def render(self, event: HostEvent, answer: Answer) -> bytes:
        """Write what the hook prints. It never grants a permission."""

    def recognises(self, fields: Mapping[str, Any]) -> bool:
        """Say whether an event that came through Claude Code's entry is in fact this host's."""
        return False

    def sample(self, command: str) -> bytes:
        """Make up the event before a shell command, in no conversation. `doctor` tries the hook with it."""
        return b""

    def conversation_of_call(self, meta: Mapping[str, Any]) -> str | None:
        """Return the conversation that a call to the server names in its `_meta`, if it does."""
        return None

    def conversation_of_server(self, variables: Mapping[str, str]) -> str | None:
        """Return the conversation for which this host started a server with these variables, if it did."""
        return None

    def project(self, variables: Mapping[str, str]) -> str:
        """Return the folder that the host was started in, if the hook's variables say."""
        return ""

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        """List the files that could hold our hook's entries, or switch them off, for an agent in this folder."""
        return ()

    def can_ask(self, variables: Mapping[str, str]) -> bool:
        """Say whether a person is there to answer a prompt, and a call runs only after their yes."""
        return False

    def call_id(self, meta: Mapping[str, Any]) -> str | None:
        """Return the id under which the hook saw this call to the server, if the call's `_meta` has it."""
        return None
