"""From a host's event to the observations that the service takes. Replay reads events by this too."""

from dataclasses import replace
from typing import TYPE_CHECKING

from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts.host import HostEvent
from dialectic_mcp.rules.agents.names import host_name
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.rules.gate.patterns import high_stakes
from dialectic_mcp.rules.observation import excerpts
from dialectic_mcp.rules.observation.calls import ToolCall
from dialectic_mcp.rules.observation.claims import read_message
from dialectic_mcp.rules.observation.model import (
    Done,
    Intent,
    Observation,
    Reach,
    Request,
    Stakes,
    TurnEnd,
)
from dialectic_mcp.rules.observation.observe import observe

if TYPE_CHECKING:
    from dialectic_mcp.settings import GateTable, Settings

# Characters. Of a longer last message only the end is read.
LONGEST_MESSAGE = 50_000


def observations(
    event: HostEvent, settings: "Settings", around: Surroundings, attempt: str
) -> list[Observation]:
    """Read an event. `attempt` names this run of the hook, and stands in for any id that the event lacks."""

    def key(call_id: str = "") -> str:
        return digest(f"{event.conversation}\0{call_id or attempt}")

    def reach(call: ToolCall) -> Reach:
        path = call.path if call.purpose == "edit" else ""
        if not (path or call.command):
            return Reach(folder=event.folder)
        return Reach(
            call.command, call.powershell, path, event.folder, around.home, around.root_of(event.folder)
        )

    match event.moment:
        case "before":
            return [
                _intent(call, reach(call), settings.gate, around, key(call.id), attempt)
                for call in event.calls
            ]
        case "after":
            found = ((call, observe(call, reach(call), key(call.id))) for call in event.calls)
            return [_with_files(seen, call, settings.gate, around) for call, seen in found if seen]
        case "request":
            return [Request(key(), excerpts.of_request(event.text, event.folder))]
        case "turn_end":
            return [TurnEnd(key(), read_message(event.text[-LONGEST_MESSAGE:]))]
    return []


def stakes_of(call: ToolCall, folder: str, gate: "GateTable", around: Surroundings) -> Stakes | None:
    """Say why a call needs an approval: by a built-in rule, or by the user's list."""
    built_in = around.stakes(call, folder, gate.allow) if gate.builtin and call.purpose != "server" else None
    if not (call.command and high_stakes(call.command, gate.high_stakes, whole_line=gate.whole_line)):
        return built_in
    # What the user has listed is held, whoever made the files.
    return (
        replace(built_in, versions=(), depends=False)
        if built_in
        else Stakes("This command is on the high-stakes list.")
    )


def _intent(
    call: ToolCall, reach: Reach, gate: "GateTable", around: Surroundings, key: str, attempt: str
) -> Intent:
    stakes, excerpt = stakes_of(call, reach.folder, gate, around), excerpts.of_call(call, reach.folder)
    if stakes:
        stakes = replace(stakes, lost=tuple(map(excerpts.masked_name, stakes.lost)))
        excerpt = replace(excerpt, why=stakes.why, lost=stakes.lost or None)
    return Intent(
        key,
        attempt,
        excerpt,
        server_call_id=host_name(call.id) if call.id and call.purpose == "server" else None,
        harmless=call.harmless,
        operators=bool(call.command) and operator_only(call.command, powershell=call.powershell),
        stakes=stakes,
        reach=reach,
        files=around.files(call, reach.folder) if gate.builtin and (reach.command or reach.path) else (),
        can_ask=gate.prompt and around.attended and bool(call.id),
    )


def _with_files(seen: Observation, call: ToolCall, gate: "GateTable", around: Surroundings) -> Observation:
    """Add the state in which a finished call has left the files that it wrote."""
    if isinstance(seen, Done) and gate.builtin and (seen.reach.command or seen.reach.path):
        return replace(seen, files=around.files(call, seen.reach.folder))
    return seen
