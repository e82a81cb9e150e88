"""Runs for the bounds that good work does not serve best: V, |V|, |E-I|, and a metric's bad side.

Each plan takes, step by step, the check-in that moves the quantity furthest toward its bound, and
gives way only where that would pause the agent.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from dialectic_mcp.rules.conditions.bounds import holds, is_upper, shortfall
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.conditions.runs import Point, advance
from dialectic_mcp.rules.eisv.state import KEPT_FAILURES, State
from dialectic_mcp.rules.eisv.step import Step

# Halvings of a stated confidence: finer than the digits that a metric shows.
HALVINGS = 14
# The start of the action and result of a step that repeats a remembered failure. Its fingerprint follows.
AGAIN = "again "

Options = Callable[[State], Iterator[Point]]


def steered(reading: Reading, live: Live, length: int, *, may_fail: bool = True) -> Iterator[Iterator[Point]]:
    """Yield runs of up to `length` check-ins that aim at a bound. None of them pauses."""
    moves, sustain = _Moves(live, may_fail), live.thresholds.sustain
    # Where a pause for sustained extremes is in sight, a step taken early to ease them can beat a late one.
    rests = (None, max(0, length - sustain)) if max(live.state.strain) + length >= sustain else (None,)
    for rest, options in product(rests, _plans(reading, moves, length)):
        yield _play(reading, moves, options, length, rest)


class _Moves:
    """The check-ins that an agent can make from a state."""

    def __init__(self, live: Live, may_fail: bool) -> None:
        self.live, self.may_fail = live, may_fail

    def work(self, state: State, fails: bool, misjudged: float = 0.0) -> Point:
        """Make a step of new work. Its stated confidence is `misjudged` away from the outcome, which costs I."""
        return advance(self.live, state, self._step(state, fails, misjudged))

    def sink(self, state: State) -> Iterator[Point]:
        """Yield steps that lower E and raise I, the strongest first."""
        if self.may_fail:
            yield self.work(state, True)
        yield self.no_outcome(state)

    def soar(self, state: State) -> Iterator[Point]:
        """Yield steps that raise E and lower I, the strongest first."""
        yield (point := self.work(state, False, 1.0))
        if point.paused:
            yield self._edge(state, False, lambda each: not each.paused)
        yield self.no_outcome(state)

    def spiral(self, state: State, *, misjudged: float, saving: int, thrifty: bool) -> Iterator[Point]:
        """Yield steps that raise S.

        Repeats raise it most but are few, so they are spent after `saving` steps, or at need.
        """
        if self.may_fail:
            waits = thrifty or state.steps - self.live.state.steps < saving
            if waits:
                yield self.work(state, True, misjudged)
            if state.failures:
                yield self._again(state, misjudged)
            if not waits:
                yield self.work(state, True, misjudged)
        yield from self.soar(state) if misjudged else (self.no_outcome(state),)

    def centre(self, state: State, reading: Reading) -> Iterator[Point]:
        """Yield steps that bring E and I together, to keep |V| or |E-I| inside its bound."""
        outcomes = (False, True) if self.may_fail else (False,)
        ends = {fails: (self.work(state, fails), self.work(state, fails, 1.0)) for fails in outcomes}
        points = [each for pair in ends.values() for each in pair] + [self.no_outcome(state)]
        yield from sorted(points, key=lambda each: abs(each.state.E - each.state.I))

        def below(point: Point) -> bool:
            return point.state.V < 0 if reading.quantity == "|V|" else point.state.E < point.state.I

        for fails, (low, high) in ends.items():
            if below(low) and not below(high):
                yield self._edge(state, fails, below)

    def _edge(self, state: State, fails: bool, fine: Callable[[Point], bool]) -> Point:
        """Find by bisection the most misjudged work that is still `fine`."""
        low, high = 0.0, 1.0
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if fine(self.work(state, fails, middle)) else (low, middle)
        return self.work(state, fails, low)

    def no_outcome(self, state: State) -> Point:
        """Make a step that neither succeeds nor fails."""
        return advance(self.live, state, Step("no outcome", "", observed=self.live.watched))

    def _again(self, state: State, misjudged: float) -> Point:
        """Repeat the remembered failure that is furthest from a pause."""
        times = Counter(each[:2] for each in state.failures if each.step > state.resumed_step)
        action, result, _ = min(state.failures, key=lambda each: times[each[:2]])
        step = replace(self._step(state, True, misjudged), action=AGAIN + action, result=AGAIN + result)
        # Only its fingerprint is known, so the memory is relabelled to match the step, and then back.
        alias = advance(self.live, State(), step).state.failures[-1][:2]
        point = advance(self.live, _relabelled(state, (action, result), alias), step)
        return point._replace(state=_relabelled(point.state, alias, (action, result)))

    def _step(self, state: State, fails: bool, misjudged: float) -> Step:
        name = f"steered-{state.check_ins}"
        confidence = misjudged if fails else 1 - misjudged
        return Step(name, name, exit_code=int(fails), confidence=confidence, observed=self.live.watched)


def _relabelled(state: State, old: tuple[str, str], new: tuple[str, str]) -> State:
    failures = (f._replace(action=new[0], result=new[1]) if f[:2] == old else f for f in state.failures)
    return replace(state, failures=tuple(failures))


def _plans(reading: Reading, moves: _Moves, length: int) -> list[Options]:
    """Return the plans that push a quantity toward its bound. Where good work does that best, there are none."""
    match reading.quantity, is_upper(reading):
        case "E" | "V", True:
            return [moves.sink]
        case ("I", True) | ("V", False):
            return [moves.soar]
        case "|V|" | "|E-I|", True:
            return [partial(moves.centre, reading=reading)]
        case "|V|" | "|E-I|", False:
            return [moves.sink, moves.soar]
        case "S" | "risk", False:
            thrifty = reading.mode == "for"
            spiral = partial(moves.spiral, misjudged=float(reading.quantity == "risk"), thrifty=thrifty)
            most = 0 if thrifty else min(length - 1, KEPT_FAILURES // 2)
            savings = range(most, -1, -1) if length <= KEPT_FAILURES else {most, 0}
            return [partial(spiral, saving=saving) for saving in savings]
    return []


def _play(
    reading: Reading, moves: _Moves, options: Options, length: int, rest: int | None
) -> Iterator[Point]:
    """Follow one plan for `length` check-ins, with a step of no outcome at index `rest`."""
    state = moves.live.state
    for index in range(length):
        if index == rest:
            point = moves.no_outcome(state)
        else:
            point = _choose(reading, (each for each in options(state) if not each.paused))
        yield point
        state = point.state


def _choose(reading: Reading, points: Iterator[Point]) -> Point:
    """Take the plan's first choice. Where each step is judged: its first that holds, else its nearest."""
    if reading.mode == "within" and not (reading.quantity in ("|V|", "|E-I|") and is_upper(reading)):
        return next(points)
    missed = []
    for point in points:
        if holds(reading, point.values):
            return point
        missed.append(point)
    return min(missed, key=lambda each: shortfall(reading, each.values))
