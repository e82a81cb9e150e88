"""The verdict on an agent's step: the detectors, its terms and any breach, taken together."""

from dialectic_mcp.rules.agents import approvals, breaches, pauses, probation
from dialectic_mcp.rules.agents.breaches import Breach
from dialectic_mcp.rules.agents.model import Agent, Turn, Voice
from dialectic_mcp.rules.agents.probation import Settled
from dialectic_mcp.rules.detectors import ledger
from dialectic_mcp.rules.detectors.policy import after_request, assess, follows_a_sleep, while_held
from dialectic_mcp.rules.eisv.state import Thresholds, metrics
from dialectic_mcp.rules.eisv.step import Cause, Step, Verdict
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Done, Facts


@immutable
class Judgement:
    """What a step led to. With a `cause`, the caller pauses the agent; a `breach` is that cause."""

    verdict: Verdict
    settled: tuple[Settled, ...] = ()
    cause: Cause | None = None
    breach: Breach | None = None


def take_in(agent: Agent, done: Done, now: float) -> Step:
    """Enter what a hook saw in the agent's ledger, and return it as the check-in that is to be judged."""
    agent.ledger = ledger.after_step(agent.ledger, done.facts, done.key, now)
    if agent.terms or agent.excused:
        actions = set(approvals.keys_of(done.performed))
        if actions.isdisjoint(agent.excused) and not done.off:
            probation.note_violations(agent, done.performed)
        agent.excused = tuple(each for each in agent.excused if each not in actions)
    if follows_a_sleep(agent.eisv, done.facts):
        return Step(done.action, done.result, "waiting", observed=True)
    return Step(
        done.action,
        done.result,
        done.outcome,
        done.exit_code,
        done.kind,
        observed=True,
        edits=done.facts.edits,
        checks=bool(done.facts.checks),
    )


def hear_request(agent: Agent, now: float) -> None:
    """Start every count again, since the user has asked for something new. A pause stays."""
    agent.denials, agent.turn = 0, Turn(asked_at=now)
    agent.eisv = after_request(agent.eisv)


def judge_held(agent: Agent, voice: Voice) -> Judgement:
    """Count a check-in of a held agent. It moves no metric and no term."""
    agent.eisv = while_held(agent.eisv)
    pauses.hear(agent, voice)
    return Judgement("pause")


def leave_unjudged(agent: Agent) -> Judgement:
    """Count a check-in in a project that is switched off. It moves no metric and no term."""
    agent.eisv = while_held(agent.eisv)
    return Judgement("proceed")


def judge(
    agent: Agent, step: Step, thresholds: Thresholds, now: float, *, watched: bool, facts: Facts | None = None
) -> Judgement:
    """Apply a step to an agent that is not held. A breach comes before a detector's pause."""
    found = assess(agent.eisv, step, thresholds, watched=watched, facts=facts)
    agent.eisv, agent.verdict, agent.reason = found.state, found.verdict, found.reason
    if agent.resumed_with:
        agent.reason, agent.resumed_with = f"{agent.reason} {agent.resumed_with}", None
    values = {**metrics(agent.eisv), "complexity": step.complexity, "confidence": step.confidence}
    settled = tuple(probation.observe(agent, found.effect, values, now, facts))
    if breach := breaches.weigh(agent, settled):
        return Judgement("pause", settled, breach.cause, breach)
    if found.cause:
        return Judgement("pause", settled, found.cause)
    _tell_notice(agent)
    return Judgement(agent.verdict, settled)


def _tell_notice(agent: Agent) -> None:
    """Put a breach that did not pause the agent into its verdict, once."""
    if agent.notice is None:
        return
    if agent.verdict == "proceed":
        agent.verdict, agent.reason = "guide", agent.notice
    else:
        agent.reason = f"{agent.reason} {agent.notice}"
    agent.notice = None
