"""Whether an action may run: `decide(standing, call)` answers pass, deny or ask.

Theory of operation
-------------------

Everything that stops a call is in this file. An edge does three things and has no rule of its own: it gathers
a call and a standing, asks `decide`, and carries out the answer.

A **call** (`Intent`) is an action (`Shell`, `Edit` or `ToolCall`) with what the agent's machine found out about
it: whether it only reads, whether it is one of the operator's commands, and what is at stake. That is found
before the decision, because it takes git and the raw command, and a remote server has neither. `stakes_of` says
how the policy turns what was found into stakes. So is what the projects that it touches add, since their files
lie there too: more patterns for the policy, a standing term that forbids it, and whether they are switched off.

A **standing** is what is true of the agent: its pause, the terms that forbid it things, its approvals, and the
policy over it. Edges differ only in where they get it:

    edge                        standing                                  effects
    the hook, local or remote   from the database, in the transaction     `service/agents/gating.py` records them
    the hook, after a fault     what can be read, else the last seen      none; `hook/faults.py` adds a warning
    `gate` and `replay`         the policy alone                          none; they print the answer

The first row that fits decides:

    the call                                      answer   unless
    is one of the operator's commands             deny
    made the loop for which its agent is paused   deny     nothing else stops it and its review waits: ask
    reads by a tool, asks the user or calls us    pass     it calls us, paused and unrecorded: deny
    comes from an agent that is shut out          deny
    is a shell line that only reads               pass     a term or the gate stops it: the next rows
    is in a project that is switched off          pass     the operator paused it, or it changes our own files
    comes from a paused agent                     deny     nothing else stops it and its review waits: ask
    made a relayed agent's loop, a moment ago     deny
    is forbidden by a term, agreed or standing    deny     it is approved: pass; its review waits: ask
    is held by the gate                           deny     it is approved: pass; a person is there: ask
    pushes what no review covers                  deny     the same
    offers a plan that its review holds back      deny
    is anything else                              pass

Three things follow, and a property test holds every edge to them.

*A fault loosens nothing.* Whatever lets a stopped call through is a field of `Allowances`, and a standing has
those only while the answer can be recorded. With less known, the answer is the same or a denial. Only a plan
then goes on: its user decides on it anyway, and no review could end to release it.

*An approval covers the loss that its approver was shown.* A call that would lose another file, or new changes
in one, is denied, and leaves the approval for a call that would lose no more.

*An approval is spent by the first call that it covers,* even one that nothing stops. It is for one run.

A new reason to stop a call is a field of `Standing` or `Policy`, a `Ground`, and a line in `_obstacle`. A new
way through is a field of `Allowances`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Protocol, Self

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Approval
from dialectic_mcp.rules.agents.restraints import Prohibition, Restraints
from dialectic_mcp.rules.conditions.prohibitions import forbids
from dialectic_mcp.rules.gate.patterns import high_stakes, lists_call
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.actions import Action, Shell, ToolCall
from dialectic_mcp.rules.observation.model import Intent, Stakes
from dialectic_mcp.rules.observation.outgoing import Reviewed, first_unreviewed

Ground = Literal[
    "operator", "shut_out", "pause", "loop", "term", "standing_term", "gate", "unreviewed", "plan"
]
# What `[review] before` can list.
Required = Literal["push", "plan"]
LISTED = "It is on the high-stakes list."


class _GateSettings(Protocol):
    high_stakes: tuple[str, ...]
    builtin: bool
    allow: tuple[str, ...]
    prompt: bool


class _ReviewSettings(Protocol):
    before: tuple[Required, ...]


class _Settings(Protocol):
    @property
    def gate(self) -> _GateSettings: ...
    @property
    def review(self) -> _ReviewSettings: ...


@immutable
class Policy:
    """What the operator has set for every agent: the `[gate]` settings, and `[review] before`."""

    high_stakes: tuple[str, ...] = ()
    builtin: bool = True
    allow: tuple[str, ...] = ()
    prompt: bool = True
    before: tuple[Required, ...] = ()

    @classmethod
    def of(cls, settings: _Settings) -> Self:
        gate = settings.gate
        return cls(gate.high_stakes, gate.builtin, gate.allow, gate.prompt, before=settings.review.before)


@immutable
class Allowances:
    """What may let a stopped call through."""

    # Those that are unused and have not run out.
    approvals: tuple[Approval, ...] = ()
    # An earlier attempt at this very event has spent one.
    already_approved: bool = False
    # All that the call would lose is files that this agent alone has changed.
    loses_own_files: bool = False
    # The ids of the reviews, of the pause and of this action, that the user may settle in the host's prompt.
    pause_review: str | None = None
    action_review: str | None = None
    # The user may be asked about it with no review, since the operator has not blocked it.
    ask_at_once: bool = False
    # For a push: the changes that reviews have approved.
    reviewed: Reviewed = ()


@immutable
class Standing:
    """All that bears on an agent's next action."""

    policy: Policy
    # The agent's own, and those of each agent above it. Otherwise delegating would be a way round them.
    restraints: Sequence[Restraints] = ()
    # None while nothing can be recorded.
    allowances: Allowances | None = None
    # Nobody knows what the agent may do: its config has never loaded, or its server refuses its token.
    shut_out: bool = False
    # The model is reading the plan of this call, or a defect in it is open.
    plan_is_held: bool = False
    # Hashes of the calls that are denied for a while in place of a pause. See `agents/loops.py`.
    stopped: tuple[str, ...] = ()

    @property
    def pause(self) -> str | None:
        """The reason of the nearest pause that holds the agent."""
        return next((each.pause for each in reversed(self.restraints) if each.pause), None)

    @property
    def is_paused_by_operator(self) -> bool:
        return any(each.pause and not each.automatic for each in self.restraints)

    @property
    def prohibitions(self) -> list[Prohibition]:
        return [term for each in reversed(self.restraints) for term in each.prohibitions]


@immutable
class Decision:
    """The answer, and what an edge needs to word it and carry it out."""

    answer: Literal["pass", "deny", "ask"]
    # What stops the call. With "pass", what would have stopped it but for an approval.
    ground: Ground | None = None
    term: Prohibition | None = None
    # With "pass": the approval that is to be used up. With "ask": the review that a yes would settle, if any.
    spends: Approval | None = None
    review_id: str | None = None
    # With "deny": an approval of this action that covers less than the call would lose.
    outgrown: Approval | None = None


def decide(standing: Standing, call: Intent) -> Decision:
    """Say whether an agent with this standing may make this call."""
    if call.operators:
        return Decision("deny", "operator")
    in_loop = any(call.digest in each.loop for each in standing.restraints)
    if call.harmless and not in_loop:
        # Unless the hook notes who calls, our server could take a paused subagent for its parent.
        if call.server_call_id and standing.pause and standing.allowances is None:
            return Decision("deny", "pause")
        return Decision("pass")
    if standing.shut_out:
        return Decision("deny", "shut_out")
    if call.off and not (call.stakes and call.stakes.guarded) and not standing.is_paused_by_operator:
        return Decision("pass")

    allowed = standing.allowances or Allowances()
    obstacle = _obstacle(standing, allowed, call)
    looks_for_the_cause = call.reads and not (in_loop or obstacle)
    if standing.pause and not looks_for_the_cause:
        if allowed.pause_review and may_ask(standing.policy, call) and not obstacle:
            return Decision("ask", "pause", review_id=allowed.pause_review)
        return Decision("deny", "pause")

    if call.digest in standing.stopped:
        return Decision("deny", "loop")
    if standing.plan_is_held:
        return Decision("deny", "plan")

    unstopped = replace(obstacle, answer="pass") if obstacle else Decision("pass")
    if allowed.already_approved:
        return unstopped
    fitting = approvals.fitting(allowed.approvals, call.action)
    marks = call.stakes.marks if obstacle and call.stakes else ()
    if approval := next((each for each in fitting if not approvals.unseen(each, marks)), None):
        return replace(unstopped, spends=approval)
    if obstacle is None:
        return unstopped
    if allowed.action_review and may_ask(standing.policy, call):
        return replace(obstacle, answer="ask", review_id=allowed.action_review)
    if obstacle.ground == "gate" and allowed.ask_at_once and may_ask(standing.policy, call):
        return replace(obstacle, answer="ask")
    return replace(obstacle, outgrown=fitting[-1] if fitting else None)


def _obstacle(standing: Standing, allowed: Allowances, call: Intent) -> Decision | None:
    """Return the denial that only an approval of this call would lift, if there is one."""
    for term in standing.prohibitions:
        if forbids(term.reading, call.action):
            return Decision("deny", "term", term)
    if call.standing_term:
        return Decision("deny", "standing_term")
    # Before the gate, whose approval of a forced push would otherwise stand in for the review.
    if first_unreviewed(call.outgoing, allowed.reviewed):
        return Decision("deny", "unreviewed")
    if call.stakes and not allowed.loses_own_files:
        return Decision("deny", "gate")
    return None


def may_ask(policy: Policy, call: Intent) -> bool:
    """Say whether the host's own prompt may be used for this call."""
    return policy.prompt and call.attended


def is_listed(action: Action, patterns: Sequence[str]) -> bool:
    """Say whether one of the user's high-stakes patterns matches an action, or a shell line that it runs."""
    if isinstance(action, ToolCall) and patterns:
        runs_one = any(is_listed(part, patterns) for part in action.parts)
        return runs_one or lists_call(action.text, patterns, in_doubt=True)
    return isinstance(action, Shell) and high_stakes(action.line, patterns)


def stakes_of(policy: Policy, action: Action, built_in: Stakes | None) -> Stakes | None:
    """Say why an action needs an approval: by the built-in rule that holds it, if any, or by the user's list."""
    if built_in and isinstance(action, ToolCall) and lists_call(action.text, policy.allow, in_doubt=False):
        built_in = None
    if not is_listed(action, policy.high_stakes):
        return built_in
    if built_in is None:
        return Stakes(LISTED)
    # What the user has listed is held, whoever made the files.
    return replace(built_in, versions=(), depends=False)
