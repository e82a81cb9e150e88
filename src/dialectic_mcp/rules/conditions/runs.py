"""Runs of check-ins that have not happened yet, on the real estimator."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from dialectic_mcp.rules.conditions.bounds import Values
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.detectors.policy import assess
from dialectic_mcp.rules.eisv.best import best_steps, ordinary_steps
from dialectic_mcp.rules.eisv.state import State, metrics
from dialectic_mcp.rules.eisv.step import Step

# Ordinary work has one failure in this many steps.
CYCLE = 4


class Point(NamedTuple):
    """One check-in of a run, and where it leaves the agent."""

    step: Step
    state: State
    values: Values
    paused: bool


def advance(live: Live, state: State, step: Step) -> Point:
    """Work out where one more step would leave the agent, and whether it would pause it."""
    result = assess(state, step, live.thresholds, watched=live.watched)
    return Point(step, result.state, metrics(result.state), result.verdict == "pause")


class Trajectory:
    """A lazy sequence of points. Each is worked out once, so that all the conditions of a list share it."""

    def __init__(self, live: Live, steps: Iterable[Step], known: Iterable[Point] = ()) -> None:
        self._live, self._steps, self._points = live, iter(steps), list(known)

    def first(self, length: int) -> Iterator[Point]:
        """Yield the first `length` points, working out those that are not yet known."""
        points = self._points
        for index in range(length):
            if index == len(points):
                state = points[-1].state if points else self._live.state
                points.append(advance(self._live, state, next(self._steps)))
            yield points[index]


class Outlook:
    """The live values and the runs ahead of them, for the length of one call."""

    def __init__(self, live: Live) -> None:
        self.live = live
        self.now: Values = metrics(live.state)
        self.best = Trajectory(live, best_steps(live.state, watched=live.watched))
        self.unlucky = self._failing_after(0)

    @cached_property
    def good_work(self) -> tuple[Trajectory, ...]:
        """Ordinary work with its failure at each place of the cycle, and work with no failure."""
        return (self.unlucky, *map(self._failing_after, range(1, CYCLE)), self.best)

    def _failing_after(self, successes: int) -> Trajectory:
        steps = islice(ordinary_steps(self.live.state, watched=self.live.watched), CYCLE - 1, None)
        return Trajectory(self.live, steps, self.best.first(successes))
