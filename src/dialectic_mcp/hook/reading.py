"""From a host's event to the observations that the service takes. `gate` and `replay` read events by this too."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dialectic_mcp.hook import exempting
from dialectic_mcp.hook.stakes import CallAtStake
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.rules.agents.approvals import action_key
from dialectic_mcp.rules.agents.names import host_name
from dialectic_mcp.rules.decision import Policy, stakes_of
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.rules.observation import excerpts
from dialectic_mcp.rules.observation.actions import Action, Edit, Sealed, Shell, ToolCall, named_by
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.model import (
    Asked,
    Done,
    Intent,
    Observation,
    Refused,
    Request,
    Start,
    Told,
    TurnEnd,
)
from dialectic_mcp.rules.observation.observe import call_digest, observe
from dialectic_mcp.rules.observation.outgoing import Outgoing
from dialectic_mcp.rules.review.limits import LONGEST_DOCUMENT
from dialectic_mcp.rules.shell.reads import only_reads

# Characters. Of a longer last message only the end is read.
LONGEST_MESSAGE = 50_000


def of_live_event(
    host: Host, event: HostEvent, policy: Policy, around: Surroundings, attempt: str
) -> Iterable[Observation]:
    """Read an event that a host waits for. Each call is read only once the one before it is answered."""
    if host.speaks_apart and event.moment in ("request", "message", "turn_end"):
        return _with_last_message(event, policy, around, attempt)
    return _of_each_call(event, policy, around, attempt)


def observations(event: HostEvent, policy: Policy, around: Surroundings, attempt: str) -> list[Observation]:
    """Read an event. `attempt` names this run of the hook, and stands in for any id that the event lacks."""
    match event.moment:
        case "start":
            return [Start()]
        case "before":
            return [
                _with_asked(intent_of(call, event, policy, around, attempt), call.asks_about, policy, around)
                for call in event.calls
            ]
        case "after":
            ended = (_outcome_of(call, event, policy, around, attempt) for call in event.calls)
            return [seen for seen in ended if seen]
        case "request":
            return [Request(_key(event, attempt), excerpts.of_request(event.text, event.folder))]
        case "turn_end":
            from dialectic_mcp.rules.observation.claims.message import read_message

            said = read_message(event.text[-LONGEST_MESSAGE:])
            return [TurnEnd(_key(event, attempt), said, around.projects.is_off_in(event.folder))]
    return []


def of_notice(event: HostEvent, attempt: str, notice: str) -> Told:
    """Sum up a notice that the hook adds to its answer to this event."""
    return Told(_key(event, f"notice {attempt}"), excerpts.of_notice(notice, event.folder))


def intent_of(call: HostCall, event: HostEvent, policy: Policy, around: Surroundings, attempt: str) -> Intent:
    """Find out all about a call that only the agent's machine can tell."""
    at_stake = CallAtStake(call, event.folder, around)
    # Every action gets its copy here, before anything is decided.
    about_copy = at_stake.copy()
    action = _action_of(call, event.folder, around)
    policy = around.projects.policy_over(policy, action)
    is_weighed = policy.builtin and (call.given is not None or not isinstance(action, ToolCall))
    stakes = stakes_of(policy, action, at_stake.stakes(policy.allow) if is_weighed else None)
    excerpt = excerpts.of_call(call, event.folder)
    if stakes:
        marks, lines = at_stake.listed_loss()
        stakes = replace(stakes, lost=tuple(map(excerpts.masked_name, stakes.lost)), marks=marks)
        excerpt = replace(excerpt, why=stakes.why)
        excerpt = excerpts.with_loss(excerpt, lines, around.project, powershell=call.powershell)
    if term := around.projects.term_against(action):
        excerpt = replace(excerpt, why=f"{term.why} {excerpt.why or ''}".strip())
    if (stakes or term) and isinstance(action, ToolCall):
        excerpt = excerpts.with_whole(excerpt, action.text)
    intent = Intent(
        _key(event, call.id or attempt),
        attempt,
        excerpt,
        action,
        server_call_id=_server_call_id(call),
        harmless=call.harmless,
        reads=_only_reads(call),
        digest=_digest_of(call, event.folder),
        operators=bool(call.command) and operator_only(call.command, powershell=call.powershell),
        stakes=stakes,
        files=around.files(call, event.folder) if is_weighed else (),
        outgoing=_outgoing(action, policy, around),
        plan=_masked_plan(call, policy),
        attended=around.attended and bool(call.id),
        standing_term=term,
        off=around.projects.is_off(action),
    )
    if not (stakes and intent.attended and policy.prompt):
        return intent
    allow_command = exempting.allow_command(at_stake, action, policy, around)
    return replace(intent, copy=about_copy, allow_command=allow_command)


def _server_call_id(call: HostCall) -> str | None:
    return host_name(call.id) if call.id and call.purpose == "server" else None


def _only_reads(call: HostCall) -> bool:
    if call.reads:
        return True
    return call.purpose == "shell" and only_reads(call.command, powershell=call.powershell)


def _digest_of(call: HostCall, folder: str) -> str:
    if call.harmless or call.command or call.given is not None:
        return call_digest(call, folder)
    return ""


def _outgoing(action: Action, policy: Policy, around: Surroundings) -> tuple[Outgoing, ...]:
    """List what a line would push, if that needs a review."""
    if not ("push" in policy.before and around.live and isinstance(action, Shell)):
        return ()
    # Few require a review, and the others should not have to load this.
    from dialectic_mcp.worktree import pushes

    return pushes.outgoing(action)


def _masked_plan(call: HostCall, policy: Policy) -> str | None:
    """Mask a call's plan, if that needs a review. One that is too long counts as one that cannot be read."""
    if call.plan is None or "plan" not in policy.before:
        return None
    from dialectic_mcp.rules.review import frozen

    return frozen.masked(call.plan) if len(call.plan) <= LONGEST_DOCUMENT else ""


def _with_asked(request: Intent, line: str, policy: Policy, around: Surroundings) -> Intent:
    """Weigh the shell line of which a request asks for a review. A remote server could not."""
    if not (line and around.live and isinstance(named_by(line), Shell)):
        return request
    at_stake = CallAtStake(HostCall("", "Bash", "shell", line), request.action.folder, around)
    held = at_stake.stakes(policy.allow) if policy.builtin else None
    marks, lines = at_stake.listed_loss()
    excerpt = replace(request.excerpt, why=held.why if held else None)
    excerpt = excerpts.with_loss(excerpt, lines, around.project, powershell=False)
    return replace(request, excerpt=excerpt, asked=Asked(action_key(line), marks))


def _of_each_call(
    event: HostEvent, policy: Policy, around: Surroundings, attempt: str
) -> Iterator[Observation]:
    """Give each file of a patch an attempt of its own, or an approval for one would let all through."""
    yield from observations(replace(event, calls=event.calls[:1]), policy, around, attempt)
    for number, call in enumerate(event.calls[1:], 1):
        yield from observations(replace(event, calls=(call,)), policy, around, f"{attempt}-{number}")


def _with_last_message(
    event: HostEvent, policy: Policy, around: Surroundings, attempt: str
) -> list[Observation]:
    """Carry the agent's last message to the end of its turn. A new request makes it stale."""
    from dialectic_mcp.hook import last_message

    said = last_message.take(event.conversation)
    if event.moment == "message":
        (end,) = observations(replace(event, moment="turn_end"), policy, around, attempt)
        assert isinstance(end, TurnEnd)
        last_message.keep(event.conversation, end.said)
        return []
    found = observations(event, policy, around, attempt)
    return [replace(seen, said=said) if said and isinstance(seen, TurnEnd) else seen for seen in found]


def _outcome_of(
    call: HostCall, event: HostEvent, policy: Policy, around: Surroundings, attempt: str
) -> Done | Refused | None:
    """Read a finished call, with the state in which it has left the files that it wrote."""
    seen = observe(
        call, _action_of(call, event.folder, around), _key(event, call.id or attempt), around.worktree_of
    )
    if not isinstance(seen, Done) or isinstance(seen.performed, Sealed):
        return seen
    around.projects.note_run(seen.performed, seen.facts)
    written = policy.builtin and _touches_files(seen.performed)
    files = around.files(call, seen.performed.folder) if written else ()
    return replace(seen, files=files, off=around.projects.is_off(seen.performed))


def _touches_files(action: Action) -> bool:
    return bool(action.parts) if isinstance(action, ToolCall) else True


def _action_of(call: HostCall, folder: str, around: Surroundings) -> Action:
    if call.given is not None:
        return ToolCall(call.tool, call.given, _parts_of(call, folder, around), folder=folder)
    if call.purpose == "edit" and call.path:
        return around.locate(Edit(call.path), folder)
    if call.command:
        return around.locate(Shell(call.command, call.powershell, around.projects.have_passed), folder)
    return ToolCall(call.tool, folder=folder)


def _parts_of(call: HostCall, folder: str, around: Surroundings) -> tuple[Shell | Edit, ...]:
    """List the shell line and the edit that a call of another server's tool amounts to."""
    parts: list[Shell | Edit] = []
    if call.command:
        parts.append(around.locate(Shell(call.command, has_passed=around.projects.have_passed), folder))
    if call.replacement:
        parts.append(around.locate(Edit(call.path), folder))
    return tuple(parts)


def _key(event: HostEvent, call_id: str) -> str:
    return digest(f"{event.conversation}\0{call_id}")
