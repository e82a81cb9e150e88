"""Telling an agent the terms that it is under, and the user when one that the operator set has run out."""

from collections.abc import Sequence

from dialectic_mcp.rules.agents import wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.probation import Settled
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.observation.model import Answer
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.kinds import REVIEW


def at_start(work: Work, caller: Caller) -> Answer:
    """List the agreed terms in force. It records nothing, since a conversation may end before it does anything."""
    agents = filter(None, (agent_queries.find(work.tx, name) for name in caller.lineage))
    terms = [printable(term.text) for agent in agents for term in agent.terms]
    return Answer(advice=wording.of_terms("these agreed terms are still in force:", terms) if terms else None)


def note_ended(work: Work, agent: Agent, settled: Sequence[Settled]) -> None:
    """Remember which of these terms were the operator's, and held for a time that is now over."""
    for each in settled:
        # One that the operator ends early has no tracker that is met.
        if each.met and any((one.reading.mode, one.state) == ("for", "met") for one in each.term.trackers):
            review = work.tx.get(REVIEW, each.term.review_id)
            if "operator" in (review.ended_by, review.reviewer_kind):
                agent.ended_terms += (each.term.text,)


def take_notice(work: Work, agent: Agent) -> str | None:
    """Word the terms that have run out for the user, once."""
    if not agent.ended_terms:
        return None
    listed = "; ".join(f'"{printable(each)}"' for each in agent.ended_terms)
    agent.ended_terms = ()
    notice = (
        f"Dialectic: what you set has run out, and binds this agent no longer: {listed}. "
        "A term in the project's .dialectic.toml never runs out: see `dialectic init`."
    )
    evidence.keep_notice(work, agent, notice)
    return notice
