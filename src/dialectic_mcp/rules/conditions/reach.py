"""Whether any run of check-ins meets a reading, and whether ordinary work does."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dialectic_mcp.rules.conditions.bounds import (
    allowed_ends,
    holds,
    is_metric,
    is_upper,
    shortfall,
    value_of,
)
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reading import LONGEST_WINDOW, PASSES, SELF_RATINGS, Reading
from dialectic_mcp.rules.conditions.runs import CYCLE, Outlook, Point, Trajectory
from dialectic_mcp.rules.conditions.steer import steered
from dialectic_mcp.rules.eisv.step import Step
from dialectic_mcp.rules.immutable import immutable

# A window in minutes holds any number of check-ins. After this many, no metric has further to go.
MANY = LONGEST_WINDOW["check-ins"]
# Ordinary work checks in about once a minute, and has found its level after this many steps.
SETTLED = 20


@immutable
class Attempt:
    """A run's try at a bound, up to the check-in that decides it, or else that comes nearest."""

    met: bool
    points: tuple[Point, ...]


def reachable(reading: Reading, live: Live) -> bool:
    """Say whether some run of check-ins from the live values meets the reading."""
    return run_that_meets(reading, Outlook(live)) is not None


def run_that_meets(reading: Reading, outlook: Outlook) -> list[Step] | None:
    """Return working steps that meet a reading with no pause, or None if there are none.

    Polling fills what is left of a window in minutes.
    """
    watched = outlook.live.watched
    if is_metric(reading):
        attempt = best_attempt(reading, outlook)
        return [point.step for point in attempt.points] if attempt.met else None
    if reading.quantity not in SELF_RATINGS:
        return [point.step for point in outlook.best.first(_length(reading))]
    if watched or not (ends := allowed_ends(reading)):
        return None
    step = Step("rated", "")
    step = (
        replace(step, confidence=ends[0])
        if reading.quantity == "confidence"
        else replace(step, complexity=ends[0])
    )
    return [step] * _length(reading)


def best_attempt(reading: Reading, outlook: Outlook, *, may_fail: bool = True) -> Attempt:
    """Return the first run that meets a bound on a metric, or else the one that gets furthest."""
    if reading.mode == "for" and reading.unit == "minutes" and holds(reading, outlook.now):
        return Attempt(True, ())
    missed = []
    for points in _candidates(reading, outlook, may_fail):
        attempt = _attempt(reading, points)
        if attempt.met:
            return attempt
        missed.append(attempt)
    if reading.mode == "for":
        longest = max(len(each.points) for each in missed)
        missed = [each for each in missed if len(each.points) == longest]
    return min(missed, key=lambda each: shortfall(reading, each.points[-1].values))


def is_comfortable(reading: Reading, outlook: Outlook) -> bool:
    """Say whether ordinary work meets it even when its very first step fails."""
    if is_metric(reading):
        return _meets(reading, outlook.unlucky)
    if reading.quantity == "failures":
        return reading.value >= ordinary_failures(reading)
    if reading.quantity in PASSES:
        return reading.unit == "minutes" or reading.window > 1
    return True


def has_slack(reading: Reading, outlook: Outlook) -> bool:
    """Say whether ordinary work meets it wherever its failures fall, and better work does too."""
    if is_metric(reading):
        return all(_meets(reading, run) for run in outlook.good_work)
    # Enough check-ins in a window of minutes bring any number of failures.
    open_ended = reading.quantity == "failures" and reading.unit == "minutes"
    return not open_ended and is_comfortable(reading, outlook)


def ordinary_failures(reading: Reading) -> int:
    """Return the most failures that ordinary work brings in the reading's window."""
    return math.ceil(reading.window / CYCLE)


def ordinary_level(reading: Reading, outlook: Outlook) -> float:
    """Return the tightest value of a metric's bound at which all good work still meets it."""
    # A bound to keep must allow the worst point of a run; one to reach, only its best.
    pick = max if reading.mode == "for" else min
    # With this sign, greater is worse for either kind of bound.
    sign = 1 if is_upper(reading) else -1
    length = _ordinary_length(reading)
    levels = []
    for run in outlook.good_work:
        values = [value_of(reading.quantity, point.values) or 0.0 for point in run.first(length)]
        levels.append(pick(sign * value for value in values))
    return sign * max(levels)


def _length(reading: Reading) -> int:
    """Count the working steps that can matter. One is enough to keep a bound for any number of minutes."""
    if reading.unit == "check-ins":
        return int(reading.window)
    return MANY if reading.mode == "within" else 1


def _ordinary_length(reading: Reading) -> int:
    if reading.unit == "check-ins":
        return int(reading.window)
    return SETTLED if reading.mode == "for" else min(SETTLED, math.ceil(reading.window))


def _meets(reading: Reading, run: Trajectory) -> bool:
    results = (holds(reading, point.values) for point in run.first(_ordinary_length(reading)))
    return all(results) if reading.mode == "for" else any(results)


def _candidates(reading: Reading, outlook: Outlook, may_fail: bool) -> Iterator[Iterable[Point]]:
    """Yield the runs to try: the best work, then runs steered at the bound.

    The best run beats every other on the good side of E, I, S and risk, where nothing is steered.
    """
    yield outlook.best.first(_length(reading))
    yield from steered(reading, outlook.live, _length(reading), may_fail=may_fail)


def _attempt(reading: Reading, run: Iterable[Point]) -> Attempt:
    """Follow a run to the check-in that decides the bound, or else to the one that comes nearest."""
    points = []
    for point in run:
        points.append(point)
        if (good := holds(reading, point.values)) == (reading.mode == "within"):
            return Attempt(good, tuple(points))
    if reading.mode == "for":
        return Attempt(True, tuple(points))
    nearest = min(range(len(points)), key=lambda index: shortfall(reading, points[index].values))
    return Attempt(False, tuple(points[: nearest + 1]))
