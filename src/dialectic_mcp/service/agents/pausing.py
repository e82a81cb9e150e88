"""Pausing an agent, and recording what became of its terms."""

from collections.abc import Sequence

from dialectic_mcp.rules.agents import breaches, names, pauses, probation
from dialectic_mcp.rules.agents.breaches import Breach
from dialectic_mcp.rules.agents.model import Agent, Pause, Voice
from dialectic_mcp.rules.agents.probation import Settled
from dialectic_mcp.rules.eisv.step import Cause
from dialectic_mcp.rules.events import Event, of_agents
from dialectic_mcp.rules.observation.model import Facts
from dialectic_mcp.rules.review import follow_up
from dialectic_mcp.service.agents import telling_terms
from dialectic_mcp.service.reviews import outcomes, referee
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW


def pause_for(
    work: Work, agent: Agent, cause: Cause, breach: Breach | None, voice: Voice | None = None
) -> None:
    """Pause an agent for a detector's cause, or for a breach."""
    pause = pauses.draft(agent, new_id(), cause, work.now, voice)
    if breach:
        agreement = follow_up.agreement(work.tx.get(REVIEW, breach.review_id), breach)
        pause = breaches.remembering(pause, breach, agreement, work.live(agent))
    impose(work, agent, pause)


def settle_terms(work: Work, agent: Agent, results: Sequence[Settled], event: Event) -> None:
    """Record terms that were met or breached outside a check-in, and pause the agent if that follows."""
    breach = breaches.weigh(agent, results)
    telling_terms.note_ended(work, agent, results)
    work.tx.log(agent, event, work.now)
    outcomes.record_results(work, results)
    if breach:
        pause_for(work, agent, breach.cause, breach)


def credit_root(work: Work, agent: Agent, facts: Facts) -> None:
    """Set what a subagent ran, and what it did to tests, against its root's terms, if they work in one tree."""
    if agent.id == agent.root_id or not (facts.passed or facts.checks or facts.meddling):
        return
    # Under a token, a subagent works for its conversation.
    above = names.conversation_in(agent.name)
    root = work.agent(above) if above and above != agent.name else work.tx.get(AGENT, agent.root_id)
    if facts.tree in root.ledger.trees and probation.is_moved_by(root, facts) and not work.hold_on(root):
        work.tx.lock(root)
        settle_terms(work, root, probation.credit(root, facts, work.now), of_agents.SubagentWorked())


def impose(work: Work, agent: Agent, pause: Pause) -> None:
    """Put the pause on the agent. Whoever it holds loses any seat in a review."""
    pauses.impose(agent, pause)
    work.tx.log(
        agent, of_agents.Paused(cause=pause.cause.kind, reason=pause.cause.reason, note=pause.note), work.now
    )
    work.relatives.pop(agent.root_id, None)
    for review in review_queries.seats_of_family(work.tx, agent.root_id):
        referee.unseat_if_held(work, review)
