"""What the hook would make of a command. It reads a made-up event as it reads any, and stops before the database."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import Options
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.patterns import high_stakes
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation

if TYPE_CHECKING:
    from dialectic_mcp.settings import Settings


@dataclass(frozen=True)
class Explanation:
    """The answer to a command in a folder, for an agent with no pause, term or approval. Secrets are masked."""

    command: str
    folder: str
    answer: Literal["pass", "hold", "operator_only"]
    why: str
    built_in: bool = False
    # The user's patterns that match.
    patterns: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    safe_way: str | None = None
    # It passes for an agent that alone has changed the files in `lost`.
    unless_own_files: bool = False


def explain(options: Options, command: str, folder: str, *, powershell: bool = False) -> Explanation:
    """Say what the hook would answer, and why. Refuses an empty command, and a config that does not load."""
    if not command.strip():
        raise Refusal("invalid_argument", "the command is empty. Give it as one argument, in quotes.")
    gate = answering.settings_of(options).gate
    call = _read(options, command, folder, "PowerShell" if powershell else "Bash")
    shown, folder = call.excerpt.command or "", call.excerpt.folder or ""
    if call.operators:
        return Explanation(shown, folder, "operator_only", "It is one of the operator's own commands.")
    if call.stakes is None:
        rules = "No built-in rule holds it" if gate.builtin else "The built-in rules are off"
        return Explanation(shown, folder, "pass", f"{rules}, and it is not on the high-stakes list.")
    return Explanation(
        shown,
        folder,
        "hold",
        call.stakes.why,
        built_in=call.stakes.built_in,
        patterns=tuple(
            each for each in gate.high_stakes if high_stakes(command, [each], whole_line=gate.whole_line)
        ),
        lost=call.stakes.lost,
        safe_way=call.stakes.safe_way or None,
        unless_own_files=bool(call.stakes.versions),
    )


def _read(options: Options, command: str, folder: str, tool: str) -> Intent:
    """Return what the hook would send to the service before this call."""
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "gate",
        "cwd": folder,
        "tool_name": tool,
        "tool_input": {"command": command},
    }
    sent: list[Intent] = []

    def keep(_settings: "Settings", _caller: Caller, seen: Observation) -> Answer:
        if isinstance(seen, Intent):
            sent.append(seen)
        return Answer()

    answering.answer(options, "gate", json.dumps(event).encode(), keep)
    return sent[0]
