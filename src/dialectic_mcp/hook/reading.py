"""From a host's event to the observations that the service takes. Replay reads events by this too."""

from typing import TYPE_CHECKING

from dialectic_mcp.agents.names import host_name
from dialectic_mcp.digests import digest
from dialectic_mcp.gate.own_commands import operator_only
from dialectic_mcp.gate.patterns import high_stakes
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts.host import HostEvent
from dialectic_mcp.observation import excerpts
from dialectic_mcp.observation.calls import ToolCall
from dialectic_mcp.observation.claims import read_message
from dialectic_mcp.observation.model import Intent, Observation, Reach, Request, Stakes, TurnEnd
from dialectic_mcp.observation.observe import observe

if TYPE_CHECKING:
    from dialectic_mcp.settings import Settings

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
            return [_intent(call, reach(call), settings, key(call.id), attempt) for call in event.calls]
        case "after":
            found = (observe(call, reach(call), key(call.id)) for call in event.calls)
            return [each for each in found if each]
        case "request":
            return [Request(key(), excerpts.of_request(event.text, event.folder))]
        case "turn_end":
            return [TurnEnd(key(), read_message(event.text[-LONGEST_MESSAGE:]))]
    return []


def _intent(call: ToolCall, reach: Reach, settings: "Settings", key: str, attempt: str) -> Intent:
    stakes = None
    if call.command and high_stakes(call.command, settings.gate.high_stakes):
        stakes = Stakes("This command is on the high-stakes list.")
    return Intent(
        key,
        attempt,
        excerpts.of_call(call, reach.folder),
        server_call_id=host_name(call.id) if call.id and call.purpose == "server" else None,
        harmless=call.harmless,
        operators=bool(call.command) and operator_only(call.command),
        stakes=stakes,
        reach=reach,
    )
