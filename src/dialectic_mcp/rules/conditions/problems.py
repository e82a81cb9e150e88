"""What can be wrong with one reading, whatever else is in the list."""

from collections.abc import Sequence

from dialectic_mcp.rules.conditions.bounds import RANGES, allowed_ends, is_metric, subjects_of, value_of
from dialectic_mcp.rules.conditions.condition import Problem
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reach import best_attempt, is_comfortable
from dialectic_mcp.rules.conditions.reading import (
    COUNTS,
    LONGEST_SUBJECT,
    LONGEST_WINDOW,
    SELF_RATINGS,
    Reading,
    decimal,
)
from dialectic_mcp.rules.conditions.runs import Outlook, Point

Fault = tuple[Problem, str]


def fault(reading: Reading, outlook: Outlook) -> Fault | None:
    """Return what is wrong with a reading and a sentence on it, or None if it is sound."""
    if found := fault_of_form(reading, outlook.live):
        return found
    if not is_metric(reading) or _surely_reachable(reading, outlook):
        return None
    attempt = best_attempt(reading, outlook)
    return None if attempt.met else ("unreachable", _out_of_reach(reading, attempt.points, outlook))


def fault_of_form(reading: Reading, live: Live) -> Fault | None:
    """Return a fault that shows without looking ahead at any run, or None."""
    if detail := _out_of_range(reading):
        return "out_of_range", detail
    if detail := _vacuous(reading):
        return "vacuous", detail
    if reading.quantity == "no_call" and live.relayed and not live.watched:
        if reading.unit == "minutes" and not reading.for_conversation:
            return None
        return "unobservable", "This client's chats cannot be told apart, so give the time in minutes."
    if reading.is_about_work and not live.watched:
        return "unobservable", "No hook observes this agent, so the server cannot see what it runs or edits."
    if reading.quantity not in SELF_RATINGS:
        return None
    if live.watched:
        return (
            "unobservable",
            f"A hook supplies the check-ins of this agent, and they state no {reading.quantity}.",
        )
    if not allowed_ends(reading):
        return "unreachable", f"{_range(reading)}, so no value meets {reading}."
    return None


def _surely_reachable(reading: Reading, outlook: Outlook) -> bool:
    """Say whether ordinary work meets the reading without a pause.

    The run that the warning needs anyway often settles it, and spares a second one.
    """
    if reading.unit == "minutes" or not is_comfortable(reading, outlook):
        return False
    # Ordinary work can pause only at once, on a strain that was there before.
    return not next(outlook.unlucky.first(1)).paused


def _range(reading: Reading) -> str:
    low, high = RANGES[reading.quantity]
    return f"{reading.quantity} runs from {low} to {high}"


def _out_of_range(reading: Reading) -> str | None:
    longest = LONGEST_WINDOW[reading.unit]
    if reading.unit == "check-ins" and not (1 <= reading.window <= longest and reading.window % 1 == 0):
        return f"A window is a whole number of check-ins from 1 to {longest}."
    if not (0 < reading.window <= longest or reading.for_conversation):
        return f"A window is more than 0 and at most {longest} minutes."
    if reading.is_about_work and not all(subjects_of(reading)):
        return "The command or path is empty. Put it between the backticks."
    if len(reading.subject) > LONGEST_SUBJECT:
        return f"A command, or the paths of one term, can be at most {LONGEST_SUBJECT} characters long."
    if reading.quantity == "cadence" and not 0 < reading.value <= LONGEST_WINDOW["minutes"]:
        return f"The gap between check-ins is more than 0 and at most {LONGEST_WINDOW['minutes']} minutes."
    if reading.quantity in COUNTS and not 0 <= reading.value < float("inf"):
        return f"A count of {reading.quantity} is a number from 0 up."
    if reading.quantity in RANGES:
        low, high = RANGES[reading.quantity]
        if not low <= reading.value <= high:
            return f"{_range(reading)}, and the bound is outside that."
    return None


def _vacuous(reading: Reading) -> str | None:
    """Say why every run would meet the reading, or return None."""
    if reading.quantity in RANGES and len(allowed_ends(reading)) == 2:
        return f"{_range(reading)}, so every value meets {reading}."
    if reading.quantity == "edit_only" and {"**", "**/*", "./**"}.intersection(subjects_of(reading)):
        return "Every file of the project matches that, so it rules out no edit there."
    if reading.quantity in COUNTS and reading.unit == "check-ins" and reading.value >= reading.window:
        return f"The window has no room for more {reading.quantity} than that, so every run meets it."
    if reading.quantity == "cadence" and reading.unit == "minutes" and reading.value > reading.window:
        return f"The window of {decimal(reading.window)} minutes ends before the first check-in is due."
    return None


def _out_of_reach(reading: Reading, points: Sequence[Point], outlook: Outlook) -> str:
    now, best = (
        decimal(value_of(reading.quantity, each) or 0.0) for each in (outlook.now, points[-1].values)
    )
    when = f"at check-in {len(points)}" if reading.mode == "for" else "in the window"
    live = f"{reading.quantity} is {now} now"
    return f"{reading} is out of reach: {live}, and the best reachable value {when} is {best}."
