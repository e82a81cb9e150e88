"""Pausing an agent, for whatever cause, and what a breach leads to."""

from dataclasses import replace

from dialectic_mcp.agents import pauses
from dialectic_mcp.agents.model import Agent, Pause, Voice
from dialectic_mcp.agents.probation import Settled
from dialectic_mcp.conditions.runs import Outlook
from dialectic_mcp.conditions.suggest import replacement
from dialectic_mcp.eisv.policy import after_resume
from dialectic_mcp.eisv.step import Cause
from dialectic_mcp.service import outcomes, referee
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.kinds import REVIEW


def breach(work: Work, agent: Agent, results: list[Settled], voice: Voice | None = None) -> Pause | None:
    """The pause that these results call for, if any. A lesser breach becomes the agent's notice."""
    broken = [each for each in results if not each.met]
    if not broken:
        return None
    binding = [each for each in broken if each.term.binding]
    told = binding or broken
    reason = f"Breach of agreed term {told[0].term.id}: {told[0].note}"
    reason += f" {len(told) - 1} more terms failed too." if len(told) > 1 else ""
    if not binding or agent.pause:
        agent.notice = reason
        return None
    review = work.tx.get(REVIEW, binding[0].term.review_id)
    breached = tuple(reading for each in binding for reading in each.failed)
    outlook = Outlook(replace(work.live(agent), state=after_resume(agent.eisv)))
    return replace(
        pauses.draft(agent, new_id(), Cause("breach", reason), work.now, voice),
        earlier_cause=review.pause.to_rule_out if review.pause and review.pause.automatic else None,
        breached=breached,
        eased=tuple(replacement(breached, (), outlook)),
        agreed=tuple(reading for each in review.agreed for reading in each.condition.readings),
    )


def settle_terms(work: Work, agent: Agent, results: list[Settled], event: str) -> None:
    """Record what became of terms outside a check-in."""
    called_for = breach(work, agent, results)
    work.tx.log(agent, event, work.now, {})
    outcomes.record_results(work, results)
    if called_for:
        impose(work, agent, called_for)


def impose(work: Work, agent: Agent, pause: Pause) -> None:
    """Hold the agent. Whoever becomes held by that loses any seat."""
    pauses.impose(agent, pause)
    data = {"cause": pause.cause.kind, "reason": pause.cause.reason, "note": pause.note}
    work.tx.log(agent, "paused", work.now, data)
    work.relatives.pop(agent.root_id, None)
    for review in review_queries.seats_of_family(work.tx, agent.root_id):
        referee.unseat_if_held(work, review)
