"""What a detector is, what it is shown, and what it may answer."""

from typing import Any, Literal, Protocol

from dialectic_mcp.rules.eisv.state import State, Thresholds
from dialectic_mcp.rules.eisv.step import Cause, Count, Effect, Metric, Step
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Facts


@immutable
class Seen:
    """One step, with the estimator's state before and after it."""

    step: Step
    effect: Effect
    before: State
    after: State
    thresholds: Thresholds
    # What a hook saw of it. None for an agent's own check-in.
    facts: Facts | None = None


@immutable
class Alert:
    """A verdict other than `proceed`. A pause says which metric drove it, and how many steps it took."""

    verdict: Literal["guide", "reject", "pause"]
    reason: str
    metric: Metric | None = None
    count: int | None = None
    # The actions of the steps that went round, where they are more than the last one.
    calls: tuple[str, ...] = ()


@immutable
class Remedy:
    """Which terms lift a detector's pause, besides a bound that improves the alert's metric."""

    # Words by which a thesis speaks to this cause.
    words: str
    # Any of these counts lifts it, if it is kept below the alert's count.
    counts: tuple[Count, ...] = ("failures", "repeats", "rejects")
    # "tests pass" lifts it.
    passing_tests: bool = False
    # Counts to suggest ahead of the usual ones.
    suggested: tuple[Count, ...] = ()
    # Counts that lift it on paper, but that the evidence reviewer does not accept alone.
    beside_the_point: tuple[Count, ...] = ()


class Detector(Protocol):
    """One way in which work goes wrong. `name` is stored as the cause of its pauses."""

    name: str
    remedy: Remedy
    # What it remembers before its first step: a frozen dataclass, or None if it reads only `Seen`.
    # It is stored with the agent, so it holds no text of the agent's, and does not grow.
    blank: Any = None

    def see(self, memory: Any, seen: Seen) -> tuple[Any, Alert | None]:
        """Return the memory after this step, and an alert if the step calls for one."""

    def restart(self, memory: Any, accepted: Cause | None) -> Any:
        """Return what it still remembers once every count starts again: at a resume, or a new request.

        `accepted` is the cause of a pause that was lifted with no term that the failing check pass.
        """
        return self.blank


def reached(count: int, limit: int) -> bool:
    """Say whether a count has reached a setting for which 0 means never."""
    return 0 < limit <= count


def before_pause(limit: int) -> str:
    """Write the end of an advice's first sentence, which says when the pause would come."""
    return f"; {limit} lead to a pause." if limit else "."
