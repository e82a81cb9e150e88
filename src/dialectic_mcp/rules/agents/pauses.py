"""Pausing, holding and resuming an agent."""

import json
from collections.abc import Sequence
from dataclasses import replace

from dialectic_mcp.rules.agents.model import Agent, Hold, Pause, Status, Voice
from dialectic_mcp.rules.agents.names import conversation_in
from dialectic_mcp.rules.detectors.detector import reached
from dialectic_mcp.rules.detectors.policy import after_resume
from dialectic_mcp.rules.eisv.state import Thresholds, metrics
from dialectic_mcp.rules.eisv.step import Cause

DAY = 86400.0


def hold_on(agent: Agent, relatives: Sequence[Agent]) -> Hold | None:
    """Return the pause that holds `agent`. `relatives` has its root and its family's paused members."""
    root = next((each for each in relatives if each.id == agent.root_id), agent)
    for member in (agent, root, *(relatives if root.fleet else ())):
        if member.pause and reaches(member, agent, fleet=root.fleet):
            return Hold(member, member.pause)
    return None


def reaches(paused: Agent, member: Agent, *, fleet: bool) -> bool:
    """Say whether a pause on one member of a family holds another.

    A root's holds all, and under a token so does a delegate's. But a conversation under a token holds only
    its own subagents, and they hold nobody else.
    """
    if paused.id in (member.id, member.root_id):
        return True
    if conversation_in(paused.name):
        return paused.name == conversation_in(member.name)
    return fleet


def status(agent: Agent, hold: Hold | None) -> Status:
    """Return "paused" for a held agent, "probation" for one under terms, and otherwise "active"."""
    if hold:
        return "paused"
    return "probation" if agent.terms else "active"


def draft(agent: Agent, pause_id: str, cause: Cause, now: float, voice: Voice | None = None) -> Pause:
    """Return the pause that this cause would put on the agent now."""
    return Pause(
        pause_id,
        now,
        cause,
        metrics(agent.eisv),
        voices=(voice,) if voice else (),
        nth_today=1 + sum(now - at < DAY for at in agent.recent_pauses),
        nth_breach=agent.breaches_in_a_row + 1 if cause.kind == "breach" else 0,
        red=next((each.tests for each in agent.ledger.red if each.step == cause.step), None),
    )


def impose(agent: Agent, pause: Pause) -> None:
    """Pause the agent, replacing any earlier pause."""
    agent.pause, agent.breaches_in_a_row = pause, pause.nth_breach
    if pause.automatic:
        agent.recent_pauses = (*(at for at in agent.recent_pauses[-20:] if pause.at - at < DAY), pause.at)


def count_denial(agent: Agent, *, held: bool) -> None:
    """Count a denied call. Only those of a held agent add up."""
    agent.denials = agent.denials + 1 if held else 0


def keeps_trying(agent: Agent, thresholds: Thresholds) -> bool:
    """Say whether the agent has been denied so often in a row that it will not find the way out itself."""
    return reached(agent.denials, thresholds.denial_count)


def one_voice(voices: Sequence[Voice]) -> bool:
    """Say whether these acts all came with the same proof and client. An unnamed client matches any."""
    return len({each.proof for each in voices}) <= 1 and len({each.client for each in voices} - {None}) <= 1


def hear(agent: Agent, voice: Voice) -> None:
    """Add the proof and client of a check-in to the agent's pause, if they are new to it.

    `identity` reports whether one caller spoke throughout. Once two differ that is settled, so no more are
    kept.
    """
    if agent.pause and voice not in agent.pause.voices and one_voice(agent.pause.voices):
        agent.pause = replace(agent.pause, voices=(*agent.pause.voices, voice))


def lift(agent: Agent, *, must_pass: bool = False) -> None:
    """End the agent's pause, and start its counts again.

    Unless its terms say that the failing check `must_pass`, that failure is known from now on.
    """
    accepted = agent.pause.to_rule_out if agent.pause and not must_pass else None
    agent.pause, agent.denials = None, 0
    agent.eisv = after_resume(agent.eisv, accepted)
    agent.verdict, agent.reason, agent.resumed_with = "proceed", "The pause was lifted.", None


def pass_on_reason(agent: Agent, reason: str) -> None:
    """Tell a resumed agent what the operator said: in its state now, and with the verdict on its next step."""
    said = json.dumps(reason, ensure_ascii=False)
    agent.reason = agent.resumed_with = f"The operator lifted your pause, and said: {said}."
