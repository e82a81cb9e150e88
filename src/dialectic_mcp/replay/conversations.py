"""A saved conversation, played through the very rules that answer the hook."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from dialectic_mcp.agents import pauses, verdicts
from dialectic_mcp.agents.model import Agent
from dialectic_mcp.agents.quoting import quoted
from dialectic_mcp.hook.reading import observations
from dialectic_mcp.hosts.claude_transcript import Past
from dialectic_mcp.observation.model import Done, Intent, Request
from dialectic_mcp.settings import Settings

InterventionKind = Literal["notice", "advice", "send_back", "hold", "depends", "pause"]


@dataclass(frozen=True)
class Intervention:
    """Something that the product would have said or done, at a tool call that is counted from 1."""

    step: int
    kind: InterventionKind
    reason: str


@dataclass
class Conversation:
    """What a replay found in one file."""

    run: str
    paused_at: int | None = None
    calls: int = 0
    commands: int = 0
    turns: int = 0
    interventions: list[Intervention] = field(default_factory=list)


def play(name: str, events: Iterable[Past], settings: Settings) -> Conversation:
    """Play a conversation to its end. After a pause it goes on as if the agent were resumed on no terms."""
    found = Conversation(name)
    agents: dict[str, Agent] = {}
    for number, past in enumerate(events):
        event = past.event
        if event.subagent not in agents:
            agents[event.subagent] = Agent(event.subagent, name, "", past.at)
        agent = agents[event.subagent]
        if event.moment == "before":
            found.calls += 1
            found.commands += event.calls[0].purpose == "shell"
        for seen in observations(event, settings, str(number)):
            answer = None
            match seen:
                case Intent():
                    answer = _before(seen)
                case Done():
                    answer = _after(agent, seen, settings, past.at)
                case Request():
                    found.turns += 1
                    verdicts.hear_request(agent)
            if answer:
                found.interventions.append(Intervention(past.step, *answer))
    found.paused_at = next((each.step for each in found.interventions if each.kind == "pause"), None)
    return found


def _before(call: Intent) -> tuple[InterventionKind, str] | None:
    if call.operators:
        return "hold", quoted("This command is the operator's.", call.excerpt)
    if call.stakes:
        return "hold", quoted("This command is on the high-stakes list.", call.excerpt)
    return None


def _after(agent: Agent, done: Done, settings: Settings, now: float) -> tuple[InterventionKind, str] | None:
    step = verdicts.step_of(agent, done)
    judged = verdicts.judge(agent, step, settings.estimator, now, watched=True, facts=done.facts)
    if judged.cause:
        pauses.impose(agent, pauses.draft(agent, "", judged.cause, now))
        pauses.lift(agent)
        return "pause", quoted(judged.cause.reason, done.excerpt)
    if judged.verdict == "proceed":
        return None
    return "advice", quoted(agent.reason, done.excerpt)
