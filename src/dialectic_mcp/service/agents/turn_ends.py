"""The end of an observed agent's turn."""

from dataclasses import replace

from dialectic_mcp.rules.agents import turns
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Answer, TurnEnd
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.agents import agent_views, checking_in, evidence, telling_terms
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries


def at_turn_end(work: Work, caller: Caller, end: TurnEnd) -> Answer:
    """Record that the agent ends its turn, and set its last message against the record."""
    me = resolve(work, caller, lock=True)
    agent, answer, sent_back = me.agent, Answer(), None
    if agent_queries.event_of_request(work.tx, agent.id, end.key):
        return answer
    deadlines.settle_agent(work, agent)
    if work.settings.hook.claims and not end.off:
        family = evidence.with_subagents(work, agent)
        record = turns.read(agent, [each.ledger for each in family[1:]], end.said)
        if turns.is_rejected(agent, record, held=work.hold_on(agent) is not None):
            assert record.doubt
            checking_in.record(work, me, record.doubt.words, turns.FALSE_CLAIM, None)
        why = None
        if hold := work.hold_on(agent):
            why = f"{agent_views.hold_reason(work, agent, hold, quoting=True)} "
            why += f"To lift that: {agent_views.hold_command(work, hold)}"
        answer = turns.end(
            agent, record, lambda key: evidence.excerpt_among(work, family, key), work.now, hold=why
        )
        sent_back = record.doubt.words if answer.send_back and record.doubt else None
    ended = telling_terms.take_notice(work, agent)
    work.tx.log(agent, of_agents.TurnEnded(sent_back=sent_back), work.now, end.key)
    # The notice of a pause repeats the pause, and names the operator's command.
    if answer.notice and not work.hold_on(agent):
        evidence.keep_notice(work, agent, answer.notice)
    return replace(answer, notice="\n".join(filter(None, (answer.notice, ended))) or None)
