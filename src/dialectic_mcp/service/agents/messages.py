"""What a hook tells an agent or its user, and how it avoids saying the same thing twice."""

import json

from dialectic_mcp.rules.agents.model import Agent, Hold
from dialectic_mcp.rules.agents.names import conversation_in
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import call_queries
from dialectic_mcp.store.kinds import REVIEW

# Seconds before an agent is told the same thing again.
REMIND_AFTER = 3600.0

_OLDER_FAILURE = (
    "If this failure is older than your work, say so, and offer only terms that do not ask it to pass: "
    "then it will not pause you again while you go on editing."
)
_STILL_ALLOWED = (
    "You can still read files (also by plain `git diff`, `cat`, `grep` or `ls`, but not by a call that made the loop), "
    "ask the user, stop your background jobs and call the dialectic tools "
    "(in Claude Code, ToolSearch loads them)."
)


def of_hold(work: Work, agent: Agent, hold: Hold) -> str:
    """Tell a held agent why, what it may still do, and the ways out."""
    fields = agent_views.state_fields(work, agent)
    way_out = fields["next"]
    if conversation_in(agent.name) and hold.agent.id == agent.root_id:
        way_out = f"End your turn, and {agent_views.SHOW_COMMAND}."
    elif hold.agent is not agent:
        way_out = f"End your turn: the paused agent takes this to review. Or {agent_views.SHOW_COMMAND}."
    elif hold.pause.to_rule_out.error:
        way_out += f" {_OLDER_FAILURE}"
    lines = [f"Dialectic has paused your work. {fields['reason']}", way_out]
    for name in ("operator_note", "suggested_conditions"):
        if fields.get(name):
            lines.append(f"{name}: {json.dumps(fields[name], ensure_ascii=False)}")
    return "\n".join([*lines, _STILL_ALLOWED, f"operator_command: {fields['operator_command']}"])


def of_ended_turn(work: Work, agent: Agent, hold: Hold) -> str:
    """Tell the user why the agent's turn was ended, and how to let it go on."""
    return (
        f"Dialectic ended this turn: the agent is paused, and {agent.denials} calls in a row were denied. "
        f"{agent_views.hold_reason(work, agent, hold, quoting=True)} "
        f"Ask it to take the pause to review, or run: {agent_views.hold_command(work, hold)}"
    )


def of_waiting_reviews(work: Work, agent: Agent) -> list[str]:
    """Name each review that waits for the agent, unless it has been told since that review last changed."""
    said = []
    for waiting in agent_views.waiting(work, agent):
        version = work.tx.version(work.tx.get(REVIEW, waiting.session_id))
        if is_news(work, agent, f"{waiting.session_id}/{waiting.need}/{version}"):
            said.append(agent_views.aside([waiting], shared=False))
    return said


def is_news(work: Work, agent: Agent, topic: str) -> bool:
    """Say whether the agent has not heard of this lately, and note that it hears of it now."""
    # No id of a call has a slash.
    key = f"{agent.id}/{topic}"
    told_at = call_queries.noted_at(work.tx, key)
    if told_at is not None and work.now - told_at < REMIND_AFTER:
        return False
    call_queries.note(work.tx, key, agent.id, work.now)
    return True
