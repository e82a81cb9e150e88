"""From a host's event to the observations that the service takes. Replay reads events by this too."""

from typing import TYPE_CHECKING

from dialectic_mcp.agents.names import host_name
from dialectic_mcp.agents.pauses import action_key
from dialectic_mcp.digests import digest
from dialectic_mcp.gate.own_commands import operator_only
from dialectic_mcp.gate.patterns import high_stakes
from dialectic_mcp.hosts.host import HostEvent
from dialectic_mcp.masking import mask_command
from dialectic_mcp.observation import excerpts
from dialectic_mcp.observation.calls import ToolCall
from dialectic_mcp.observation.model import Intent, Observation, Request, Stakes, TurnEnd
from dialectic_mcp.observation.observe import observe

if TYPE_CHECKING:
    from dialectic_mcp.settings import Settings

# Characters. A longer command is not repeated in its denial.
LONGEST_QUOTED = 4000


def observations(event: HostEvent, settings: "Settings", attempt: str) -> list[Observation]:
    """Read an event. `attempt` names this run of the hook, and stands in for any id that the event lacks."""

    def key(call_id: str = "") -> str:
        return digest(f"{event.conversation}\0{call_id or attempt}")

    match event.moment:
        case "before":
            return [_intent(call, event.folder, settings, key(call.id), attempt) for call in event.calls]
        case "after":
            found = (observe(call, event.folder, key(call.id)) for call in event.calls)
            return [each for each in found if each]
        case "request":
            return [Request(key(), excerpts.of_request(event.text, event.folder))]
        case "turn_end":
            return [TurnEnd(key())]
    return []


def _intent(call: ToolCall, folder: str, settings: "Settings", key: str, attempt: str) -> Intent:
    stakes = None
    if call.command and high_stakes(call.command, settings.gate.high_stakes):
        plain = len(call.command) <= LONGEST_QUOTED and mask_command(call.command) == call.command
        stakes = Stakes(action_key(call.command), call.command if plain else None)
    return Intent(
        key,
        attempt,
        excerpts.of_call(call, folder),
        server_call_id=host_name(call.id) if call.id and call.purpose == "server" else None,
        harmless=call.harmless,
        operators=bool(call.command) and operator_only(call.command),
        stakes=stakes,
    )
