"""Readings that plainly cannot hold together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dialectic_mcp.rules.conditions.bounds import RANGES, is_metric, is_upper, starts_with
from dialectic_mcp.rules.conditions.reach import best_attempt
from dialectic_mcp.rules.conditions.reading import Quantity, Reading
from dialectic_mcp.rules.conditions.runs import Outlook
from dialectic_mcp.rules.conditions.terms import strictest
from dialectic_mcp.rules.eisv.state import State, metrics

# Stands in for the open end of `<` and `>`. It is far below the digits that a metric shows.
HAIR = 1e-9
# Risk is worked out from unrounded metrics, and then rounded itself.
RISK_ROUNDING = 0.002

Interval = tuple[float, float]


def clashes(readings: Sequence[Reading], outlook: Outlook) -> Iterator[list[Reading]]:
    """Yield the smallest groups that cannot all be met. Each reading is taken to be sound by itself."""
    others = strictest(readings)
    bounds = [each for each in others if each.quantity in RANGES]
    for reading in dict.fromkeys(each for each in readings if each.quantity in RANGES):
        if group := _at_one_check_in(reading, bounds) or _needs_a_failure(reading, others, outlook):
            yield group
    for goal in dict.fromkeys(each for each in readings if each.quantity == "command"):
        yield from ([goal, ban] for ban in dict.fromkeys(readings) if _forbids(ban, goal))


def fits(reading: Reading, others: Sequence[Reading], outlook: Outlook) -> bool:
    """Say whether a reading, which ordinary work meets, can join a list without a clash."""
    if reading.quantity not in RANGES:
        return not any(_forbids(reading, each) or _forbids(each, reading) for each in others)
    bounds = [each for each in others if each.quantity in RANGES]
    if _at_one_check_in(reading, bounds) or _needs_a_failure(reading, others, outlook):
        return False
    return all(_possible([each, reading]) for each in bounds if _in_force(reading, each))


def _forbids(ban: Reading, goal: Reading) -> bool:
    """Say whether one reading forbids running the command that the other needs to pass.

    There is no clash if the prohibition surely ends before the deadline.
    """
    if ban.quantity != "no_run" or goal.quantity != "command":
        return False
    if ban.unit == goal.unit and ban.window < goal.window:
        return False
    return any(starts_with(part, ban.subject) for part in re.split(r"&&|[;|\n]", goal.subject))


def _at_one_check_in(reading: Reading, bounds: Sequence[Reading]) -> list[Reading]:
    """Return a smallest group with `reading` that no values meet at once, or an empty list."""
    others = [each for each in bounds if each is not reading and _in_force(each, reading)]
    if not others or _possible([reading, *others]):
        return []
    for other in others:
        if not _possible([reading, other]):
            return [reading, other]
    if not _possible(others):
        # That clash is theirs, and is found on their turn.
        return []
    for other in list(others):
        if not _possible([reading, *(each for each in others if each is not other)]):
            others.remove(other)
    return [reading, *others]


def _in_force(other: Reading, reading: Reading) -> bool:
    """Say whether `other` must hold at a check-in at which `reading` must."""
    if _from_the_start(reading):
        return _from_the_start(other)
    return other.mode == "for" and other.unit == reading.unit and other.window >= reading.window


def _from_the_start(reading: Reading) -> bool:
    return reading.mode == "for" or (reading.unit == "check-ins" and reading.window == 1)


def _needs_a_failure(reading: Reading, others: Iterable[Reading], outlook: Outlook) -> list[Reading]:
    """Return the reading and a ban on failures, if only a run with a failure could meet the reading."""
    for count in (each for each in others if each.quantity == "failures" and each.value < 1):
        if not is_metric(reading) or count.unit != reading.unit:
            continue
        if reading.mode == "within" and reading.window > count.window:
            continue
        shared = replace(reading, window=min(reading.window, count.window))
        if not best_attempt(shared, outlook, may_fail=False).met:
            return [reading, count]
    return []


def _possible(bounds: Iterable[Reading]) -> bool:
    """Say whether some values meet all of these bounds at once."""
    spans: dict[Quantity, Interval] = dict(RANGES)
    for each in bounds:
        low, high = spans[each.quantity]
        hair = HAIR if each.op in ("<", ">") else 0.0
        spans[each.quantity] = (
            (low, min(high, each.value - hair)) if is_upper(each) else (max(low, each.value + hair), high)
        )
    if any(low > high for low, high in spans.values()):
        return False
    e, i, s, v = spans["E"], spans["I"], spans["S"], _size(spans["V"])
    gap = _size((round(e[0] - i[1], 12), round(e[1] - i[0], 12)))
    return (
        _overlap(v, spans["|V|"]) and _overlap(gap, spans["|E-I|"]) and _risk_fits(spans["risk"], e, i, s, v)
    )


def _risk_fits(risk: Interval, e: Interval, i: Interval, s: Interval, v: Interval) -> bool:
    if risk == RANGES["risk"]:
        return True
    least = metrics(State(E=e[1], I=i[1], S=s[0], V=v[0]))["risk"]
    most = metrics(State(E=e[0], I=i[0], S=s[1], V=v[1]))["risk"]
    return _overlap(risk, (least - RISK_ROUNDING, most + RISK_ROUNDING))


def _size(span: Interval) -> Interval:
    """The absolute values of a span."""
    low, high = span
    return max(low, -high, 0.0), max(-low, high)


def _overlap(one: Interval, other: Interval) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]
