"""Answering a hook on another machine, which has read the call by the policy that it last saw."""

from dataclasses import dataclass

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.conditions.reading import PROHIBITIONS
from dialectic_mcp.rules.observation.model import Holds, Policy, Prohibition
from dialectic_mcp.service.agents.callers import observed_names
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries


@dataclass(frozen=True)
class Standing:
    """What a hook reads an agent's calls by, and what it is to go by while the server is away."""

    policy: Policy
    holds: Holds


def standing(work: Work, caller: Caller) -> Standing:
    """Look up the policy and the pauses of the token's agent, the conversation and its subagent. Registers nobody."""
    found = [agent_queries.by_name(work.tx, name) for name in observed_names(caller)]
    root, *below = agents = [each[0] if each else None for each in found]
    forbidden = tuple(each for agent in agents if agent for each in _prohibitions(agent))
    hold = work.hold_on(root) if root else None
    pauses = [hold.pause if hold else None, *(each.pause if each else None for each in below)]
    return Standing(
        Policy.of(work.settings.gate, forbidden),
        Holds(*(each.cause.reason if each else None for each in pauses)),
    )


def _prohibitions(agent: Agent) -> list[Prohibition]:
    pending = (each.reading for term in agent.terms for each in term.trackers if each.state == "pending")
    return [Prohibition(each.quantity, each.subject) for each in pending if each.quantity in PROHIBITIONS]
