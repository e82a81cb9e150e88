"""Readings to offer in place of refused ones. Ordinary good work meets each of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dialectic_mcp.rules.conditions.bounds import (
    RANGES,
    holds,
    is_metric,
    is_upper,
    shortfall,
    tightness,
    value_of,
)
from dialectic_mcp.rules.conditions.clash import fits
from dialectic_mcp.rules.conditions.problems import fault_of_form
from dialectic_mcp.rules.conditions.reach import has_slack, ordinary_failures, ordinary_level
from dialectic_mcp.rules.conditions.reading import (
    COUNTS,
    LONGEST_WINDOW,
    PROHIBITIONS,
    SELF_RATINGS,
    Quantity,
    Reading,
)
from dialectic_mcp.rules.conditions.runs import Outlook
from dialectic_mcp.rules.conditions.terms import strictest
from dialectic_mcp.rules.eisv.state import State, metrics

DEFAULT_WINDOW = 10
# The window of a cadence or a prohibition that gives none.
DEFAULT_MINUTES = 60
# Suggested values are multiples of this, and at least this far beyond what ordinary work reaches.
MARGIN = 0.05
# The least change of a metric that counts as an improvement.
IMPROVEMENT = 0.1

_RISING = ("E", "I")
_STANDARD: dict[Quantity, Reading] = {
    "tests": Reading("tests", "within", DEFAULT_WINDOW, "check-ins"),
    "cadence": Reading("cadence", "for", DEFAULT_MINUTES, "minutes", "<=", 15),
    "repeats": Reading("repeats", "for", DEFAULT_WINDOW, "check-ins", "<=", 1),
    "rejects": Reading("rejects", "for", DEFAULT_WINDOW, "check-ins", "<=", 1),
    "complexity": Reading("complexity", "for", DEFAULT_WINDOW, "check-ins", "<=", 0.7),
    "confidence": Reading("confidence", "for", DEFAULT_WINDOW, "check-ins", ">=", 0.5),
}


def is_safe(reading: Reading, outlook: Outlook) -> bool:
    """Say whether it passes the check with slack."""
    return not fault_of_form(reading, outlook.live) and has_slack(reading, outlook)


def replacement(readings: Sequence[Reading], beside: Sequence[Reading], outlook: Outlook) -> list[Reading]:
    """Return for each reading the nearest safe one, which fits with `beside` and with the others."""
    chosen, others = [], list(beside)
    for reading in readings:
        safe = (each for each in _nearby(reading, outlook) if is_safe(each, outlook))
        chosen.append(next(each for each in safe if fits(each, others, outlook)))
        others = strictest(chosen[-1:], others)
    return list(dict.fromkeys(chosen))


def fitted(quantity: Quantity, outlook: Outlook) -> Reading:
    """Return a sensible term on a quantity: improve a metric that is poor now, and keep one that is good."""
    if quantity in _STANDARD:
        return _STANDARD[quantity]
    if quantity == "failures":
        return _roomy_count(Reading("failures", "for", DEFAULT_WINDOW, "check-ins"))
    if quantity in (*PROHIBITIONS, "command"):
        # With no command or path to go on, the nearest term is one on the tests.
        return _STANDARD["tests"]
    quantity = "|V|" if quantity == "V" else quantity
    goal = Reading(quantity, "within", DEFAULT_WINDOW, "check-ins", ">=" if quantity in _RISING else "<")
    halfway = (_loosened(goal, outlook).value + (value_of(quantity, outlook.now) or 0.0)) / 2
    goal = replace(goal, value=_rounded(halfway, up=is_upper(goal)))
    if shortfall(goal, outlook.now) >= IMPROVEMENT:
        return goal
    return _loosened(replace(goal, mode="for"), outlook)


def _nearby(reading: Reading, outlook: Outlook) -> Iterator[Reading]:
    """Yield candidates, the most similar first. The last is safe and clashes with nothing."""
    window = min(reading.window, LONGEST_WINDOW[reading.unit]) if reading.window > 0 else DEFAULT_WINDOW
    window = math.ceil(window) if reading.unit == "check-ins" else window
    reading = replace(reading, window=window, for_conversation=False)
    yield reading
    if is_metric(reading):
        yield from _nearby_bounds(reading, outlook)
    elif reading.is_about_work:
        yield replace(reading, window=DEFAULT_WINDOW, unit="check-ins")
    elif reading.quantity in COUNTS:
        yield _roomy_count(reading)
    elif reading.quantity == "cadence" and reading.value > 0:
        longest = LONGEST_WINDOW["minutes"]
        yield replace(
            reading, value=min(reading.value, longest), window=min(2 * reading.value, longest), unit="minutes"
        )
    elif reading.quantity in SELF_RATINGS:
        yield replace(reading, value=0.8 if is_upper(reading) else 0.3)
    yield fitted(reading.quantity, outlook)
    yield fitted("failures", outlook)
    yield _STANDARD["tests"]


def _nearby_bounds(reading: Reading, outlook: Outlook) -> Iterator[Reading]:
    low, high = RANGES[reading.quantity]
    everything = reading.value >= high if is_upper(reading) else reading.value <= low
    # Loosened until good work meets it, a bound on a metric's bad side would promise nothing.
    bad_side = reading.quantity != "V" and is_upper(reading) == (reading.quantity in _RISING)
    if everything or bad_side:
        return
    given = reading.window if reading.unit == "check-ins" else 0
    goal = replace(reading, mode="within", window=max(given, DEFAULT_WINDOW), unit="check-ins")
    goal = min(goal, _loosened(goal, outlook), key=tightness)
    if reading.mode == "for" and holds(goal, outlook.now):
        yield _loosened(reading, outlook)
    yield goal


def _loosened(reading: Reading, outlook: Outlook) -> Reading:
    """Return the bound moved to what good work reaches, with a margin.

    It never asks for better than the neutral value, which is where work with no exit codes ends up.
    """
    levels = ordinary_level(reading, outlook), value_of(reading.quantity, metrics(State())) or 0.0
    if is_upper(reading):
        return replace(reading, value=_rounded(max(levels) + MARGIN, up=True))
    return replace(reading, value=_rounded(min(levels) - MARGIN, up=False))


def _roomy_count(reading: Reading) -> Reading:
    """Return a count that allows one more than ordinary work brings, over a window in check-ins."""
    window = max(reading.window, DEFAULT_WINDOW / 2) if reading.unit == "check-ins" else DEFAULT_WINDOW
    reading = replace(reading, window=window, unit="check-ins")
    return replace(reading, value=1 + (ordinary_failures(reading) if reading.quantity == "failures" else 0))


def _rounded(value: float, *, up: bool) -> float:
    steps = round(value / MARGIN, 6)
    return round((math.ceil(steps) if up else math.floor(steps)) * MARGIN, 2)
