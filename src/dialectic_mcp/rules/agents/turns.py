"""The end of an agent's turn: whether it is sent back, and what its user is told."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.detectors import claims, ledger
from dialectic_mcp.rules.detectors.claims import Doubt
from dialectic_mcp.rules.detectors.ledger import Ledger
from dialectic_mcp.rules.eisv.step import Step
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.claims.model import Said
from dialectic_mcp.rules.observation.model import Answer, Excerpt

# A claim that the record refutes, as a check-in. It costs integrity, and can be contested.
FALSE_CLAIM = Step("claim", "claim", "success", refuted=True)

# Finds the excerpt of a step by its key, if that is kept.
Lookup = Callable[[str], Excerpt | None]


@immutable
class TurnRecord:
    """The ledger of an agent and its subagents, and how the agent's last message disagrees with it."""

    ledger: Ledger
    doubt: Doubt | None


def read(agent: Agent, subagents: Sequence[Ledger], said: Said) -> TurnRecord:
    """Set an agent's last message against its record and that of its subagents."""
    whole = ledger.of_family(agent.ledger, subagents)
    return TurnRecord(whole, claims.doubt(said, whole, agent.turn.asked_at))


def is_rejected(agent: Agent, record: TurnRecord, *, held: bool) -> bool:
    """Say whether the message earns a reject. It does so once at most for each request of the user."""
    return record.doubt is not None and record.doubt.kind == "false" and not (held or agent.turn.sent_back)


def end(agent: Agent, record: TurnRecord, lookup: Lookup, now: float, *, hold: str | None) -> Answer:
    """Send the agent back, or let its turn end, perhaps with a line for the user. `hold` says why it is held."""
    doubt = record.doubt
    if doubt and not (hold or agent.turn.sent_back):
        agent.turn = replace(agent.turn, sent_back=True)
        excerpt = lookup(doubt.step)
        report = " "
        if doubt.kind == "false" and excerpt and excerpt.error != excerpt.headline:
            report = f"\n{excerpt.error}\n"
        return Answer(
            send_back=f"Dialectic: {quoted(doubt.words, excerpt)}{report}{claims.what_to_do(doubt)}"
        )

    since = max(agent.turn.asked_at, agent.turn.ended_at)
    agent.turn = replace(agent.turn, ended_at=now)
    if hold:
        return Answer(notice=f"Dialectic: the agent is paused. {hold}")
    if doubt:
        return Answer(
            notice=f"Dialectic: sent back once, to no avail. {quoted(doubt.words, lookup(doubt.step))}"
        )
    if found := claims.remark(record.ledger, since):
        return Answer(notice=f"Dialectic: {quoted(found.words, lookup(found.step))}")
    return Answer()
