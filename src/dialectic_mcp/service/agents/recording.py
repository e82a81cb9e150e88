"""Recording what a hook saw happen: a step, a request, or a notice of its own."""

from dataclasses import replace

from dialectic_mcp.rules.agents import verdicts
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import (
    Answer,
    Done,
    Request,
    Told,
)
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.agents import (
    checking_in,
    evidence,
    messages,
    own_files,
    pausing,
    prompting,
    telling_terms,
)
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries


def after_call(work: Work, caller: Caller, done: Done) -> Answer:
    """Record an observed step. The agent hears of advice, a pause, and a review that waits for it."""
    me = resolve(work, caller, lock=True)
    agent = me.agent
    deadlines.settle_agent(work, agent)
    resumed_with = agent.resumed_with
    notice = None
    if not agent_queries.event_of_request(work.tx, agent.id, done.key):
        notice = telling_terms.take_notice(work, agent)
        prompting.after_run(work, agent, done)
        own_files.after_edit(work, agent, done.files)
        step = verdicts.take_in(agent, done, work.now)
        checking_in.record(
            work, me, done.summary, step, done.key, done.facts, off=done.off, relayed=caller.relayed
        )
        pausing.credit_root(work, agent, done.facts)
        excerpt = replace(
            done.excerpt, summary=done.summary, exit_code=done.exit_code, edits=done.facts.edits or None
        )
        evidence.keep(work, agent, done.key, "step", excerpt)
    return Answer(
        advice=None if done.off else _advice(work, caller, agent, done, resumed_with), notice=notice
    )


def _advice(work: Work, caller: Caller, agent: Agent, done: Done, resumed_with: str | None) -> str | None:
    if hold := work.hold_on(agent):
        news = not caller.relayed and messages.is_news(work, agent, hold.pause.id)
        return messages.of_hold(work, agent, hold) if news else None
    said = [] if agent.verdict == "proceed" else [quoted(agent.reason, done.excerpt)]
    if resumed_with and not said:
        said.append(resumed_with)
    # A relayed result may go to any chat, and is changed only for advice on that very call.
    if not caller.relayed:
        said += messages.of_waiting_reviews(work, agent)
    return f"Dialectic: {' '.join(said)}" if said else None


def after_notice(work: Work, caller: Caller, told: Told) -> Answer:
    """Record a notice that the hook gave by itself, as it does of lost work."""
    agent = resolve(work, caller, lock=True).agent
    if not agent_queries.event_of_request(work.tx, agent.id, told.key):
        work.tx.log(agent, of_agents.UserTold(), work.now, told.key)
        evidence.keep(work, agent, told.key, "notice", told.excerpt)
    return Answer()


def after_request(work: Work, caller: Caller, request: Request) -> Answer:
    """Record that the user asked for something, which starts every count again."""
    agent = resolve(work, caller, lock=True).agent
    if agent_queries.event_of_request(work.tx, agent.id, request.key):
        return Answer()
    deadlines.settle_agent(work, agent)
    notice = telling_terms.take_notice(work, agent)
    verdicts.hear_request(agent, work.now)
    work.tx.log(agent, of_agents.UserAsked(), work.now, request.key)
    evidence.keep(work, agent, request.key, "request", request.excerpt)
    return Answer(notice=notice)
