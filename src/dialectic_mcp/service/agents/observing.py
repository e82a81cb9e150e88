"""What a host's hook asks before and after each tool call of an agent."""

import json

from dialectic_mcp.agents import pauses
from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.agents.model import Agent, Hold
from dialectic_mcp.errors import Refusal
from dialectic_mcp.events import of_agents
from dialectic_mcp.observation.model import Answer, Done, Intent, Observation
from dialectic_mcp.replies import Waiting
from dialectic_mcp.service.agents import agent_views, checking_in
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, call_queries
from dialectic_mcp.store.kinds import REVIEW

# Seconds before an agent is told the same thing again.
REMIND_AFTER = 3600.0
# Characters. A longer command is not repeated in its denial.
LONGEST_QUOTED = 4000


def observe(service: Service, caller: Caller, seen: Observation, until: float) -> Answer:
    """Answer what a hook saw. After `until` the hook has given up, so no approval is used."""
    if isinstance(seen, Intent):
        return Answer(denial=service.read(before_call, caller, seen, until))
    return Answer(advice=service.write(after_call, caller, seen))


def before_call(work: Work, caller: Caller, call: Intent, until: float) -> str | None:
    """Why the call is denied; None if it may go on. After `until` nobody would hear of that."""
    agent = resolve(work, caller, lock=call.high_stakes is not None).agent
    if call.server_call_id:
        call_queries.note(work.tx, call.server_call_id, agent.id, work.now)
    if not call.harmless and (hold := work.hold_on(agent)):
        return _held(work, agent, hold)
    if call.high_stakes is None or _use_approval(work, agent, call.high_stakes, call.attempt, until):
        return None
    return _needs_review(call.high_stakes)


def after_call(work: Work, caller: Caller, done: Done) -> str | None:
    """Record an observed check-in. Returns what the agent should know, if anything."""
    reply = checking_in.check_in(work, caller, checking_in.Report(**done._asdict()))
    if reply.verdict == "proceed" and not reply.waiting:
        return None
    agent = resolve(work, caller).agent
    if hold := work.hold_on(agent):
        return _held(work, agent, hold) if _is_news(work, agent, hold.pause.id) else None
    said = [] if reply.verdict == "proceed" else [reply.reason]
    said += [
        agent_views.aside([each], shared=False)
        for each in reply.waiting
        if _is_news(work, agent, _topic(work, each))
    ]
    return f"Dialectic: {' '.join(said)}" if said else None


def _use_approval(work: Work, agent: Agent, command: str, attempt: str, until: float) -> bool:
    if agent_queries.event_of_request(work.tx, agent.id, attempt):
        return True
    if work.now > until:
        raise Refusal("busy", "the database did not answer in time.")
    approval = pauses.use_approval(agent, command, work.now)
    if approval:
        work.tx.log(agent, of_agents.ApprovalUsed(session_id=approval.review_id), work.now, attempt)
    return approval is not None


def _needs_review(command: str) -> str:
    quoted = len(command) <= LONGEST_QUOTED
    action = json.dumps(command, ensure_ascii=False) if quoted else "<this whole command, unchanged>"
    return (
        "Dialectic: this command is on the high-stakes list, so it needs a review first. "
        f"Call request_dialectic_review(action={action}), with no agent_token, and follow its replies. "
        "An approval lets exactly this command run once. Do not run it another way."
    )


def _held(work: Work, agent: Agent, hold: Hold) -> str:
    fields = agent_views.state_fields(work, agent)
    way_out = fields["next"]
    if hold.agent is not agent:
        way_out = f"End your turn: the paused agent takes this to review. Or {agent_views.SHOW_COMMAND}."
    lines = [f"Dialectic has paused your work. {fields['reason']}", way_out]
    for name in ("operator_note", "suggested_conditions"):
        if fields.get(name):
            lines.append(f"{name}: {json.dumps(fields[name], ensure_ascii=False)}")
    lines.append(
        "You can still read files, ask the user and call the dialectic tools (ToolSearch loads them)."
    )
    return "\n".join([*lines, f"operator_command: {fields['operator_command']}"])


def _topic(work: Work, waiting: Waiting) -> str:
    """It changes when the review does, so that a later turn in the same review is news again."""
    version = work.tx.version(work.tx.get(REVIEW, waiting.session_id))
    return f"{waiting.session_id}/{waiting.need}/{version}"


def _is_news(work: Work, agent: Agent, topic: str) -> bool:
    # No id of a call has a slash.
    key = f"{agent.id}/{topic}"
    told_at = call_queries.noted_at(work.tx, key)
    if told_at is not None and work.now - told_at < REMIND_AFTER:
        return False
    call_queries.note(work.tx, key, agent.id, work.now)
    return True
