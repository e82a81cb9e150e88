"""When a breached term pauses an agent, and what that pause remembers."""

from collections.abc import Sequence
from dataclasses import replace

from dialectic_mcp.rules.agents.model import Agent, Pause
from dialectic_mcp.rules.agents.probation import Settled
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.conditions.runs import Outlook
from dialectic_mcp.rules.conditions.suggest import replacement
from dialectic_mcp.rules.detectors.policy import after_resume
from dialectic_mcp.rules.detectors.red_tests import RedTests
from dialectic_mcp.rules.eisv.step import Cause
from dialectic_mcp.rules.immutable import immutable


@immutable
class Breach:
    """Binding terms that failed: the cause of the pause, the first one's review, and what failed."""

    cause: Cause
    review_id: str
    readings: tuple[Reading, ...]
    # The tests that they asked to pass, with what was done to them meanwhile.
    red: RedTests | None


@immutable
class Agreement:
    """What a review settled: the cause that its terms answered, if any, and all of their readings."""

    answered: Cause | None
    readings: tuple[Reading, ...]
    red: RedTests | None


def weigh(agent: Agent, results: Sequence[Settled]) -> Breach | None:
    """Return the breach that pauses the agent, if these results hold one.

    Only a binding term pauses, and only an agent that is not paused already. Any other breach
    becomes the agent's notice, which its next check-in tells it.
    """
    broken = [each for each in results if not each.met]
    if not broken:
        return None
    binding = [each for each in broken if each.term.binding]
    told = binding or broken
    reason = f"Breach of agreed term {told[0].term.id}: {told[0].note}"
    if len(told) > 1:
        reason += f" {len(told) - 1} more terms failed too."
    if not binding or agent.pause:
        agent.notice = reason
        return None
    readings = tuple(reading for each in binding for reading in each.failed)
    red = next((tracker.red for each in binding for tracker in each.term.trackers if tracker.red), None)
    return Breach(Cause("breach", reason), binding[0].term.review_id, readings, red)


def remembering(pause: Pause, breach: Breach, agreement: Agreement, live: Live) -> Pause:
    """Add to a breach's pause what the next terms must be stricter than."""
    outlook = Outlook(replace(live, state=after_resume(live.state)))
    return replace(
        pause,
        earlier_cause=agreement.answered,
        breached=breach.readings,
        eased=tuple(replacement(breach.readings, (), outlook)),
        agreed=agreement.readings,
        red=agreement.red,
    )
