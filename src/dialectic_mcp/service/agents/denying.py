"""A call that is not to be made: recording that, and telling the agent why."""

from dataclasses import replace

from dialectic_mcp.rules.agents import approvals, loops, pauses, wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.decision import Decision
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Answer, Excerpt, Intent, Refused
from dialectic_mcp.service.agents import evidence, messages, prompting
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.reviews import actions, losses, required
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries


def after_refusal(work: Work, caller: Caller, refused: Refused) -> Answer:
    """Record a call that the user or another hook refused. One that we denied is recorded already."""
    agent = resolve(work, caller).agent
    if not agent_queries.event_of_request(work.tx, agent.id, refused.key):
        work.tx.lock(agent)
        _record(work, agent, refused.key, "Refused by the user or a hook", refused.excerpt)
    return Answer()


def deny(work: Work, agent: Agent, call: Intent, decision: Decision, asking: bool) -> Answer:
    """Record a denial once for each attempt. A held agent that keeps trying has its turn ended."""
    hold = work.hold_on(agent)
    reviewable = decision.ground in ("term", "standing_term", "gate")
    summary, why = _words(work, agent, call, decision)
    liftable = decision.ground == "pause" and hold is not None and hold.pause.automatic and not call.stakes
    blocked = (
        actions.operators_block(work, agent.id, actions.as_reviewed(call.action, call.excerpt))
        if reviewable
        else None
    )
    if blocked:
        summary, why = of_agents.BLOCKED, wording.blocked(blocked, call.action.text)
    elif asking and (reviewable or liftable):
        why = f"{why}\n{prompting.WAY_TO_PROMPT}"

    excerpt = call.excerpt
    if decision.term and not excerpt.why:
        excerpt = replace(excerpt, why=losses.FORBIDDEN)
    earlier = agent_queries.event_of_request(work.tx, agent.id, call.key)
    # A host that uses an id again makes another call.
    key = f"denied {call.attempt}" if earlier else call.key
    if not (earlier and agent_queries.event_of_request(work.tx, agent.id, key)):
        work.tx.lock(agent)
        pauses.count_denial(agent, held=hold is not None)
        if reviewable:
            losses.note_denial(work, agent, approvals.denial(call, key), excerpt)
        _record(work, agent, key, summary, excerpt)
    if hold and pauses.keeps_trying(agent, work.settings.estimator):
        return Answer(denial=why, stop=messages.of_ended_turn(work, agent, hold))
    return Answer(denial=why)


def _words(work: Work, agent: Agent, call: Intent, decision: Decision) -> tuple[str, str]:
    """Word a denial for the record, and for the agent."""
    if decision.ground == "operator":
        return of_agents.OPERATORS, wording.OPERATORS
    if hold := work.hold_on(agent):
        return "Denied: the agent is held", messages.of_hold(work, agent, hold)
    if decision.ground == "loop":
        return "Denied: it repeats a loop", loops.DENIED
    if decision.outgrown and call.stakes:
        unseen = approvals.unseen(decision.outgrown, call.stakes.marks)
        new = [
            line
            for mark, line in zip(call.stakes.marks, call.excerpt.lost or (), strict=False)
            if mark in unseen
        ]
        return "Denied: it would lose more than was approved", wording.outgrown(
            new, call.stakes, call.action.text
        )
    if term := decision.term:
        return f"Denied: term {term.term_id} forbids it", wording.forbidden(term, call.action.text)
    if call.standing_term:
        why = wording.forbidden_by_project(call.standing_term, call.action.text)
        return "Denied: a standing term forbids it", why
    if decision.ground == "unreviewed":
        return of_agents.UNREVIEWED, required.of_held_push(work, agent, call.outgoing)
    assert call.stakes
    return "Denied: it needs a review first", wording.needs_review(call.stakes, call.action.text)


def _record(work: Work, agent: Agent, key: str, summary: str, excerpt: Excerpt) -> None:
    work.tx.log(agent, of_agents.Denied(summary=summary), work.now, key)
    evidence.keep(work, agent, key, "denied", replace(excerpt, summary=summary))
