"""Ending the loop of an agent that several chats share. A pause would stop them all, so only its calls are denied."""

from dataclasses import replace

from dialectic_mcp.rules.agents.model import Agent, StoppedCall
from dialectic_mcp.rules.agents.verdicts import Judgement
from dialectic_mcp.rules.detectors.policy import after_resume

SECONDS = 600.0
DENIED = (
    "This same call has led nowhere again and again, so it is denied for ten minutes. "
    "Other calls go on: change your approach, or tell the user what fails."
)


def in_place_of_pause(agent: Agent, judged: Judgement, now: float) -> Judgement:
    """Turn a detector's pause into advice, and stop the calls that brought it. A breach still pauses."""
    if judged.cause is None or judged.breach:
        return judged
    new = (StoppedCall(digest, now + SECONDS) for digest in judged.cause.calls)
    agent.stopped = (*(each for each in agent.stopped if each.until > now), *new)
    agent.eisv = after_resume(agent.eisv)
    then = "Repeating this is now denied for ten minutes." if judged.cause.calls else "Change your approach."
    agent.verdict, agent.reason = "guide", f"{judged.cause.reason} {then}"
    return replace(judged, verdict="guide", cause=None)


def stopped(agent: Agent, now: float) -> tuple[str, ...]:
    """List the hashes of the calls that are still denied."""
    return tuple(each.digest for each in agent.stopped if each.until > now)
