"""What keeps one agent from acting. It is small and holds no secret, so it can be kept outside the database."""

import json
from dataclasses import field

from dialectic_mcp.rules.agents import probation
from dialectic_mcp.rules.agents.model import Agent, Pause
from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask

_LONGEST_NOTE = 500


@immutable
class Prohibition:
    """What a term in force forbids."""

    term_id: str
    reading: Reading


@immutable
class Restraints:
    """An agent's pause and prohibitions. The default is that of an agent that nobody has heard of."""

    agent_id: str = ""
    # The reason of its pause.
    pause: str | None = None
    prohibitions: tuple[Prohibition, ...] = ()
    # How many events the agent had, which tells the later of two readings.
    version: int = field(default=0, compare=False)
    # The server imposed the pause, and not the operator.
    automatic: bool = False
    # Hashes of the calls that brought its pause by going round.
    loop: tuple[str, ...] = ()

    @property
    def are_none(self) -> bool:
        return not (self.pause or self.prohibitions)


def restraints_of(agent: Agent, pause: Pause | None, version: int) -> Restraints:
    """Sum up an agent. `pause` is its own, or that of a relative which holds it."""
    forbidden = tuple(Prohibition(term.id, each.reading) for term, each in probation.prohibiting(agent))
    if pause is None:
        return Restraints(agent.id, None, forbidden, version)
    return Restraints(agent.id, _reason(pause), forbidden, version, pause.automatic, pause.cause.calls)


def _reason(pause: Pause) -> str:
    if not pause.note:
        return pause.cause.reason
    note = clipped(mask(pause.note), _LONGEST_NOTE)
    return f"{pause.cause.reason} operator_note: {json.dumps(note, ensure_ascii=False)}"
