"""One-time approvals: each is for one agent, one action and one folder, and covers no more than was seen."""

from collections.abc import Callable, Sequence
from hashlib import sha256

from dialectic_mcp.rules.agents.model import Agent, Approval, Denial, Prompt
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.patterns import spelling_key
from dialectic_mcp.rules.gate.tools.spelling import canonical, checked_call_in
from dialectic_mcp.rules.observation.actions import Action, Sealed
from dialectic_mcp.rules.observation.model import Intent
from dialectic_mcp.rules.own_tokens import without_tokens
from dialectic_mcp.rules.shell import places

# How many denials, open prompts and excused calls of an agent are remembered.
KEPT = 8


def action_key(action: str) -> str:
    """Return the hash by which an approval names its action.

    An approval is for the exact text; only white space around it and our own tokens in it are ignored, and in a
    tool's arguments their order and spacing.
    """
    return sha256(without_tokens(canonical(action)).strip().encode(errors="surrogatepass")).hexdigest()


def keys_of(action: Action | Sealed) -> tuple[str, ...]:
    """List the key of each way in which a review may name this action. The first is that of its text."""
    return action.keys if isinstance(action, Sealed) else tuple(map(action_key, action.spellings))


def is_same_action(one: str, other: str) -> bool:
    """Say whether two actions are the same but for their spelling. A block covers all of them."""
    return one == other or spelling_key(one) == spelling_key(other)


def folder_key(folder: str | None) -> str | None:
    """Hash a folder, however its path is spelled. One that is not known has no hash."""
    return digest(places.folded(places.normal(folder))) if folder else None


def denial(call: Intent, step: str) -> Denial:
    """Sum up a held call, whose excerpt is kept under `step`, for a review that may follow."""
    marks = call.stakes.marks if call.stakes else ()
    tool = action_key(call.excerpt.tool or "")
    return Denial(keys_of(call.action)[0], folder_key(call.action.folder), step, marks, tool=tool)


def note_denial(agent: Agent, denial: Denial) -> None:
    """Remember where an action was last denied, since a review of it is about that folder."""
    others = (each for each in agent.denied if each.action != denial.action)
    agent.denied = (*others, denial)[-KEPT:]


def denial_of(agent: Agent, key: str) -> Denial | None:
    """Find the latest denial of the action with this key."""
    return next((each for each in agent.denied if each.action == key), None)


def key_meant(agent: Agent, action: str) -> str:
    """Return the key of the action that a request names. A tool's name alone means its latest denied call."""
    key = action_key(action)
    _, arguments = checked_call_in(action) or ("", {})
    if arguments is not None:
        return key
    latest = next((each for each in reversed(agent.denied) if each.tool == key), None)
    if latest is None:
        raise Refusal(
            "invalid_argument",
            "no call of that tool was denied lately. Give its arguments too, as JSON after its name.",
        )
    return latest.action


def grant(agent: Agent, approval: Approval, now: float) -> None:
    """Add an approval, and drop those that have run out."""
    agent.approvals = (*unused(agent, now), approval)


def unused(agent: Agent, now: float) -> tuple[Approval, ...]:
    """List the approvals that the agent could still use."""
    return tuple(each for each in agent.approvals if each.until > now)


def fitting(approvals: Sequence[Approval], action: Action | Sealed) -> list[Approval]:
    """List the approvals of this action in its folder."""
    if not approvals:
        return []
    keys, folders = keys_of(action), (None, folder_key(action.folder))
    return [each for each in approvals if each.action in keys and each.folder in folders]


def unseen(approval: Approval, marks: Sequence[str]) -> set[str]:
    """Pick the marks of a loss that the approver was not shown."""
    return set(marks).difference(approval.covers or ())


def spend(agent: Agent, approval: Approval, *, excuses: bool) -> None:
    """Use an approval up. If it `excuses` its call from a term, that call is no breach once it has run."""
    agent.approvals = tuple(each for each in agent.approvals if each is not approval)
    if excuses:
        agent.excused = (*agent.excused, approval.action)[-KEPT:]


def revoke(agent: Agent, which: Callable[[Approval], bool]) -> list[Approval]:
    """Take back the approvals that `which` picks, and return them."""
    revoked = [each for each in agent.approvals if which(each)]
    agent.approvals = tuple(each for each in agent.approvals if each not in revoked)
    return revoked


def note_prompt(agent: Agent, prompt: Prompt) -> None:
    """Remember that the user is being asked about a call."""
    agent.prompts = (*(each for each in agent.prompts if each.call != prompt.call), prompt)[-KEPT:]


def take_prompt(agent: Agent, call: str | None) -> Prompt | None:
    """Find and forget what the user was asked about this call."""
    found = next((each for each in agent.prompts if each.call == call), None)
    if found:
        agent.prompts = tuple(each for each in agent.prompts if each is not found)
    return found
