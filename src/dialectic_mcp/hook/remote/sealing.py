"""Taking out of an observation what must not leave the agent's machine."""

from dataclasses import replace
from typing import Any

from dialectic_mcp.hook.remote.wire import MOST_ITEMS
from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.conditions import prohibitions
from dialectic_mcp.rules.decision import Standing
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.masking import mask, mask_command, mask_path
from dialectic_mcp.rules.observation.actions import Action, Edit, Sealed, Shell, ToolCall
from dialectic_mcp.rules.observation.excerpts import masked_action
from dialectic_mcp.rules.observation.model import Done, Intent, Observation, Stakes, Start, TurnEnd
from dialectic_mcp.rules.shell import places


def sealed(seen: Observation, standing: Standing) -> Observation:
    """Return the observation with nothing but masked texts and hashes in it."""
    match seen:
        case Intent():
            action = _seal(seen.action, standing, _quotable(seen))
            return replace(seen, action=action, stakes=seen.stakes and _stakes(seen.stakes))
        case Done():
            return replace(seen, performed=_seal(seen.performed, standing, ""))
        case TurnEnd():
            claims = tuple(replace(each, command=mask_command(each.command)) for each in seen.said.claims)
            return replace(seen, said=replace(seen.said, claims=claims))
    return seen


def masked_again(seen: Observation) -> Observation:
    """Mask the texts that would be stored. A server does this too, since it does not trust a hook to have done so."""
    if isinstance(seen, TurnEnd | Start):
        return seen
    excerpt = seen.excerpt
    texts: dict[str, Any] = {
        name: _masked_field(name, text) for name, text in vars(excerpt).items() if isinstance(text, str)
    }
    tests = excerpt.tests and replace(excerpt.tests, failing=tuple(map(mask, excerpt.tests.failing)))
    lost = excerpt.lost and tuple(map(mask_path, excerpt.lost))
    return replace(seen, excerpt=replace(excerpt, tests=tests, lost=lost, **texts))


def _masked_field(name: str, text: str) -> str:
    if name.endswith("command"):
        return masked_action(text)
    return mask_path(text) if name in ("tool", "path", "folder", "project") else mask(text)


def sealed_folder(folder: str) -> str:
    """Mask a folder. An approval is for one folder, so two that look the same masked are told apart by a hash."""
    masked = mask_path(folder)
    return folder if masked == folder else f"{masked} ({digest(places.folded(places.normal(folder)))})"


def _seal(action: Action | Sealed, standing: Standing, quotable: str) -> Sealed:
    """Put to the raw action all that the server would ask of it."""
    readings = (each.reading for each in standing.prohibitions)
    forbidden_by = tuple(prohibitions.key_of(each) for each in readings if prohibitions.forbids(each, action))
    return Sealed(sealed_folder(action.folder), quotable, approvals.keys_of(action), forbidden_by)


def _quotable(call: Intent) -> str:
    """Return the text that a denial may quote. It is sent only if the excerpt shows all of it anyway."""
    match call.action:
        case Shell(line=line) if line == call.excerpt.command:
            return line
        case Edit(path=path) if path == call.excerpt.path:
            return call.action.text
        case ToolCall(text=text):
            return text if text == call.excerpt.command else call.excerpt.tool or ""
    return ""


def _stakes(stakes: Stakes) -> Stakes:
    """A list of files that is cut on its way could pass for the agent's own, so one too long is not sent."""
    return replace(stakes, versions=()) if len(stakes.versions) > MOST_ITEMS else stakes
