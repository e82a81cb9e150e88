"""Taking out of an observation what must not leave the agent's machine."""

from dataclasses import replace
from typing import Any

from dialectic_mcp.hook.remote.wire import MOST_ITEMS
from dialectic_mcp.rules.agents.approvals import action_key
from dialectic_mcp.rules.conditions import prohibitions
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.masking import mask, mask_command, mask_path
from dialectic_mcp.rules.observation.model import (
    Done,
    Hashed,
    Intent,
    Observation,
    Policy,
    Reach,
    Sealed,
    Stakes,
    TurnEnd,
)
from dialectic_mcp.rules.shell import places


def sealed(seen: Observation, policy: Policy) -> Observation:
    """Return the observation with nothing but masked texts and hashes in it."""
    match seen:
        case Intent():
            reach = _reach(seen.reach, policy, _quotable(seen))
            return replace(seen, reach=reach, stakes=seen.stakes and _stakes(seen.stakes))
        case Done():
            return replace(seen, reach=_reach(seen.reach, policy, ""))
        case TurnEnd():
            claims = tuple(replace(each, command=mask_command(each.command)) for each in seen.said.claims)
            return replace(seen, said=replace(seen.said, claims=claims))
    return seen


def masked_again(seen: Observation) -> Observation:
    """Mask the texts that would be stored. A server does this too, since an older hook knows fewer secrets."""
    if isinstance(seen, TurnEnd):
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
        return mask_command(text)
    return mask_path(text) if name in ("tool", "path", "folder") else mask(text)


def sealed_folder(folder: str) -> str:
    """Mask a folder. An approval is for one folder, so two that look the same masked are told apart by a hash."""
    masked = mask_path(folder)
    return folder if masked == folder else f"{masked} ({digest(places.folded(places.normal(folder)))})"


def _reach(reach: Reach, policy: Policy, action: str) -> Reach:
    """Put to the raw command all that the server would ask of it."""
    actions = tuple(Hashed(action_key(each)) for each in prohibitions.actions_of(reach))
    forbidding = (each for each in policy.prohibitions if prohibitions.forbids(each, reach))
    answers = Sealed(action, actions, tuple(map(prohibitions.key_of, forbidding)))
    return Reach(folder=sealed_folder(reach.folder), sealed=answers)


def _quotable(call: Intent) -> str:
    """Return the action that a denial may quote. It is sent only if its excerpt shows all of it anyway."""
    shown = call.excerpt.command if call.reach.command else call.excerpt.path
    return prohibitions.action_of(call.reach) if shown == (call.reach.command or call.reach.path) else ""


def _stakes(stakes: Stakes) -> Stakes:
    """A list of files that is cut on its way could pass for the agent's own, so one too long is not sent."""
    return replace(stakes, versions=()) if len(stakes.versions) > MOST_ITEMS else stakes
