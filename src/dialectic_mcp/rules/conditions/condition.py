"""A condition after the check."""

from typing import Literal

from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.immutable import immutable

ConditionKind = Literal["measured", "attested", "vague"]
Problem = Literal[
    "vague", "unreadable", "out_of_range", "vacuous", "unreachable", "contradictory", "unobservable"
]


@immutable
class Condition:
    """A condition's text, how it was read, and any problem that the check found.

    `text`, `ignored` and the subjects in `readings` and `suggestion` hold an agent's words. The other texts are
    the server's and never quote it.
    `ignored` has the stretches of a measured text that say something but bind nobody.
    """

    text: str
    kind: ConditionKind
    readings: tuple[Reading, ...] = ()
    problem: Problem | None = None
    detail: str | None = None
    suggestion: str | None = None
    warning: str | None = None
    ignored: tuple[str, ...] = ()
