"""Whether a call may be made, and the record of those that were not."""

from dataclasses import dataclass, replace

from dialectic_mcp.rules.agents import approvals, denials, names, probation, wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent, Denial, Hold, Term
from dialectic_mcp.rules.conditions import prohibitions
from dialectic_mcp.rules.conditions.follow import Tracker
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Answer, Excerpt, Intent, Refused
from dialectic_mcp.service.agents import evidence, own_files, prompting, revoking, telling
from dialectic_mcp.service.agents.callers import call_key, resolve
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, call_queries
from dialectic_mcp.store.kinds import AGENT

_NO_WAY_OUT = (
    "But Dialectic's database takes no writes just now, so its tools cannot help yet and no approval can be used. "
    "First ask the user to run `dialectic doctor`."
)


def before_call(work: Work, caller: Caller, call: Intent, until: float) -> Answer:
    """Deny the call, have the user asked about it, or say nothing. The first rule that fits decides."""
    agent = resolve(work, caller, lock=call.stakes is not None).agent
    if call.server_call_id:
        call_queries.note(work.tx, call_key(caller, call.server_call_id), agent.id, work.now)
    if call.operators:
        return _deny(work, agent, call, "Denied: it is the operator's command", wording.OPERATORS)
    hold = None if call.harmless else work.hold_on(agent)
    obstacle = _obstacle(work, agent, call)
    # Even a call that the user is asked about may run.
    own_files.before_edit(work, agent, call.files)
    if hold:
        question = None if obstacle else prompting.about_pause(work, agent, hold, call)
        return question or _deny(
            work, agent, call, "Denied: the agent is held", _why_held(work, agent, hold, call)
        )
    if obstacle and not _use_approval(work, agent, call, until, excuses=obstacle.by_term):
        question = prompting.about_action(work, agent, call)
        why = prompting.with_way_to_prompt(obstacle.why, call)
        return question or _deny(work, agent, call, obstacle.summary, why, reviewable=True)
    if not obstacle and _is_approved(work, agent, call):
        # Left unspent, it would cover a later run that has more to lose.
        _use_approval(work, agent, call, until, excuses=False)
    if agent.denials:
        work.tx.lock(agent)
        agent.denials = 0
        work.tx.log(agent, of_agents.DenialsEnded(), work.now)
    return Answer()


def denial_by_reading(work: Work, caller: Caller, call: Intent) -> str | None:
    """Say why the call may not be made while nothing can be written, or None if it may.

    An approval that cannot be marked as used is none. And without its note, the server could take a held
    subagent's call for its parent's, and tell it to proceed.
    """
    if call.operators:
        return wording.OPERATORS
    agent = resolve(work, caller).agent
    hold = work.hold_on(agent)
    if hold and (call.server_call_id or not call.harmless):
        return f"{telling.of_hold(work, agent, hold)}\n{_NO_WAY_OUT}"
    obstacle = _obstacle(work, agent, call)
    if obstacle is None or _has_used_approval(work, agent, call):
        return None
    if call.stakes and not obstacle.by_term:
        return wording.unchecked(call.stakes)
    return f"{obstacle.why}\n{_NO_WAY_OUT}"


@dataclass(frozen=True)
class _Obstacle:
    """Why a call needs an approval: for the record, and for the agent."""

    summary: str
    why: str
    by_term: bool = False


def _obstacle(work: Work, agent: Agent, call: Intent) -> _Obstacle | None:
    """Find a term that forbids the call, or else what makes it high-stakes."""
    if call.harmless:
        return None
    if forbidding := _forbidding(work, agent, call):
        term, tracker = forbidding[0]
        why = wording.forbidden(term.id, str(tracker.reading), prohibitions.action_of(call.reach))
        return _Obstacle(f"Denied: term {term.id} forbids it", why, by_term=True)
    if call.stakes and not own_files.are_own(work, agent, call.stakes.versions):
        why = wording.needs_review(call.stakes, prohibitions.action_of(call.reach))
        return _Obstacle("Denied: it needs a review first", why)
    return None


def _why_held(work: Work, agent: Agent, hold: Hold, call: Intent) -> str:
    why = telling.of_hold(work, agent, hold)
    return prompting.with_way_to_prompt(why, call) if hold.pause.automatic and not call.stakes else why


def after_refusal(work: Work, caller: Caller, refused: Refused) -> Answer:
    """Record a call that the user or another hook refused. One that we denied is recorded already."""
    agent = resolve(work, caller).agent
    if not agent_queries.event_of_request(work.tx, agent.id, refused.key):
        work.tx.lock(agent)
        _record(work, agent, refused.key, "Refused by the user or a hook", refused.excerpt)
    return Answer()


def _deny(
    work: Work, agent: Agent, call: Intent, summary: str, why: str, *, reviewable: bool = False
) -> Answer:
    """Record a denial once for each attempt. A held agent that keeps trying has its turn ended."""
    hold = work.hold_on(agent)
    earlier = agent_queries.event_of_request(work.tx, agent.id, call.key)
    # A host that uses an id again makes another call.
    key = f"denied {call.attempt}" if earlier else call.key
    if not (earlier and agent_queries.event_of_request(work.tx, agent.id, key)):
        work.tx.lock(agent)
        denials.count(agent, held=hold is not None)
        if reviewable:
            action, folder = _keys(call)[0], approvals.folder_key(call.reach.folder)
            built_in = call.stakes is not None and call.stakes.built_in
            approvals.note_denial(agent, Denial(action, folder, key, built_in))
        _record(work, agent, key, summary, call.excerpt)
    if hold and denials.end_the_turn(agent, work.settings.estimator):
        return Answer(denial=why, stop=telling.of_ended_turn(work, agent, hold))
    return Answer(denial=why)


def _record(work: Work, agent: Agent, key: str, summary: str, excerpt: Excerpt) -> None:
    work.tx.log(agent, of_agents.Denied(summary=summary), work.now, key)
    evidence.keep(work, agent, key, "denied", replace(excerpt, summary=summary))


def _forbidding(work: Work, agent: Agent, call: Intent) -> list[tuple[Term, Tracker]]:
    """List the terms that forbid the call. A subagent is under those above it too, or it would be a way round."""
    bound = {each.id: each for each in (agent, work.tx.get(AGENT, agent.root_id))}
    conversation = names.conversation_in(agent.name)
    if (
        conversation
        and conversation != agent.name
        and (above := agent_queries.by_name(work.tx, conversation))
    ):
        bound[above[0].id] = above[0]
    return [found for each in bound.values() for found in probation.forbidding(each, call.reach)]


def _keys(call: Intent) -> list[str]:
    return [approvals.action_key(each) for each in prohibitions.actions_of(call.reach)]


def _is_approved(work: Work, agent: Agent, call: Intent) -> bool:
    """Say whether the agent has an approval of this call, without taking a lock."""
    return bool(agent.approvals and approvals.find(agent, _keys(call), call.reach.folder, work.now))


def _has_used_approval(work: Work, agent: Agent, call: Intent) -> bool:
    """Say whether an earlier attempt at this very event has spent an approval."""
    return agent_queries.event_of_request(work.tx, agent.id, call.attempt) is not None


def _use_approval(work: Work, agent: Agent, call: Intent, until: float, *, excuses: bool) -> bool:
    """Spend an approval of this call. A second attempt at one event finds the one that the first spent."""
    work.tx.lock(agent)
    if _has_used_approval(work, agent, call):
        return True
    if work.now > until:
        raise Refusal("busy", "the database did not answer in time.")
    keys = _keys(call)
    if call.stakes and call.stakes.built_in:
        revoking.of_bystanders(work, agent, keys)
    approval = approvals.find(agent, keys, call.reach.folder, work.now)
    if approval:
        approvals.spend(agent, approval, excuses=excuses)
        work.tx.log(agent, of_agents.ApprovalUsed(session_id=approval.review_id), work.now, call.attempt)
    return approval is not None
