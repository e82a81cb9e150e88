"""Following one reading, check-in by check-in, until it is met or breached. Time is in seconds."""

import math
from dataclasses import replace
from typing import Literal, Self

from dialectic_mcp.rules.conditions import passing
from dialectic_mcp.rules.conditions.bounds import RANGES, Values, holds, value_of
from dialectic_mcp.rules.conditions.reading import COUNTS, PASSES, PROHIBITIONS, Reading, decimal
from dialectic_mcp.rules.detectors.red_tests import RedTests
from dialectic_mcp.rules.eisv.step import Effect
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Facts


@immutable
class Deadline:
    """A deadline that counts only if the agent checked in during its last half.

    Otherwise it lapses, and starts again at the next check-in: a closed laptop breaches nothing,
    and silence fulfils nothing.
    """

    ends: float
    seconds: float
    present: bool = False
    lapsed: bool = False

    @classmethod
    def start(cls, now: float, seconds: float) -> Self:
        """Return a deadline that comes `seconds` from now."""
        return cls(now + seconds, seconds)

    def seen(self, now: float) -> Self:
        """Return the deadline after a check-in."""
        if self.at(now).lapsed:
            return self.start(now, self.seconds)
        return replace(self, present=True) if now >= self.ends - self.seconds / 2 else self

    def at(self, now: float) -> Self:
        """Return the deadline as it is at `now`: lapsed, if it came while the agent was away."""
        return replace(self, lapsed=True) if now >= self.ends and not self.present else self

    def passed(self, now: float) -> bool:
        """Say whether the deadline has come and counts."""
        return self.present and now >= self.ends

    @property
    def due(self) -> float | None:
        """When it comes, or None once it has lapsed."""
        return None if self.lapsed else self.ends


@immutable
class Tracker:
    """One reading being followed. Once it is settled, `note` says how."""

    reading: Reading
    state: Literal["pending", "met", "breached"] = "pending"
    note: str = ""
    # The check-ins of the window that are used up, and the end of a window in minutes.
    used: int = 0
    deadline: Deadline | None = None
    # A bound: the latest value seen, and whether the bound has held at any check-in.
    value: float | None = None
    held: bool = False
    # A count: its size, and the numbers of the rejected check-ins in it, which may be forgiven.
    count: int = 0
    rejected: tuple[int, ...] = ()
    # A cadence: the time of the latest check-in, or of the start.
    since: float | None = None
    # A pass, after a pause: the tests that were failing, and the hashes of the failing commands and their folder.
    red: RedTests | None = None
    failed: tuple[str, ...] = ()
    folder: str | None = None


def start(reading: Reading, now: float) -> Tracker:
    """Begin to follow a reading, with its whole window ahead."""
    deadline = Deadline.start(now, reading.window * 60) if reading.unit == "minutes" else None
    return Tracker(reading, deadline=deadline, since=now if reading.quantity == "cadence" else None)


def restart(tracker: Tracker, now: float) -> Tracker:
    """Give a reading its whole window again. What it has to show stays the same."""
    return replace(start(tracker.reading, now), red=tracker.red, failed=tracker.failed, folder=tracker.folder)


def violate(tracker: Tracker, number: int) -> Tracker:
    """Settle a prohibition that a call went against, though it was not denied beforehand."""
    return _settle(tracker, "breached", f"check-in {number} did it all the same")


def observe(
    tracker: Tracker, *, effect: Effect, values: Values, number: int, now: float, facts: Facts | None = None
) -> Tracker:
    """Return the tracker after check-in `number`. `values` are the metrics after it, and its self-ratings."""
    if tracker.state != "pending" or not effect.counts:
        return tracker
    tracker = _arrive(tracker, now)
    reading = tracker.reading
    if reading.quantity in RANGES and (value := value_of(reading.quantity, values)) is not None:
        tracker = replace(tracker, value=value, held=tracker.held or holds(reading, values))
    if reading.quantity in PASSES:
        tracker = _look_for_pass(tracker, effect, facts, number)
    if not effect.advances or tracker.state != "pending":
        return tracker
    tracker = _judge(replace(tracker, used=tracker.used + 1), effect, values, number)
    if tracker.state == "pending" and reading.unit == "check-ins" and tracker.used >= reading.window:
        return _close(tracker)
    return tracker


def credit(tracker: Tracker, facts: Facts) -> Tracker:
    """Return the tracker after a step of a subagent. That may show a pass, but uses up none of the window."""
    if tracker.state != "pending" or tracker.reading.quantity not in PASSES:
        return tracker
    return _seen_by_hook(tracker, facts, "in a subagent")


def expire(tracker: Tracker, now: float) -> Tracker:
    """Return the tracker with every deadline up to `now` applied."""
    when = due(tracker)
    if when is None or now < when:
        return tracker
    reading, deadline = tracker.reading, tracker.deadline
    if _late_at(tracker) is not None:
        return _settle(tracker, "breached", f"no check-in came for {decimal(reading.value)} minutes")
    assert deadline is not None
    if reading.quantity in ("cadence", *PROHIBITIONS):
        return _close(tracker)
    if not deadline.passed(now):
        return replace(tracker, deadline=deadline.at(now))
    if reading.quantity in RANGES and reading.mode == "for" and not tracker.held:
        # Only polling came, and the bound never held. That breaches nothing and keeps nothing.
        return replace(tracker, deadline=replace(deadline, present=False).at(now))
    return _close(tracker)


def due(tracker: Tracker) -> float | None:
    """Return when `expire` next changes something, if no check-in comes first."""
    if tracker.state != "pending":
        return None
    if (late := _late_at(tracker)) is not None:
        return late
    return tracker.deadline.due if tracker.deadline else None


def forgive(tracker: Tracker, number: int) -> Tracker:
    """Return the tracker without the reject of check-in `number` in its count."""
    if tracker.state != "pending" or number not in tracker.rejected:
        return tracker
    return replace(
        tracker, count=tracker.count - 1, rejected=tuple(n for n in tracker.rejected if n != number)
    )


def progress(tracker: Tracker, values: Values, now: float) -> str:
    """Say where a reading stands, in a few words."""
    if tracker.state != "pending":
        return tracker.note
    return f"{_value_and_goal(tracker, values, now)}, {_left(tracker, now)}"


def _arrive(tracker: Tracker, now: float) -> Tracker:
    """Note that the agent is there. A window that had lapsed begins afresh, with its count."""
    if tracker.reading.quantity == "cadence":
        return replace(tracker, since=now)
    # A prohibition runs out by the clock, whether or not the agent is at work.
    if tracker.deadline is None or tracker.reading.quantity in PROHIBITIONS:
        return tracker
    if tracker.deadline.at(now).lapsed:
        return restart(tracker, now)
    return replace(tracker, deadline=tracker.deadline.seen(now))


def _look_for_pass(tracker: Tracker, effect: Effect, facts: Facts | None, number: int) -> Tracker:
    """Settle a reading that asks for a pass, if this step shows it. Without a hook, the agent's word counts."""
    where = f"at check-in {number}"
    if facts is not None:
        return _seen_by_hook(tracker, facts, where)
    return _passed(tracker, where) if effect.tests_passed and tracker.reading.quantity == "tests" else tracker


def _seen_by_hook(tracker: Tracker, facts: Facts, where: str) -> Tracker:
    """Note what a step did to the failing tests, and settle the reading if the step shows its pass."""
    if tracker.red:
        tracker = replace(tracker, red=tracker.red.after(facts.meddling))
    met = passing.meets(tracker.reading, facts, tracker.red, tracker.folder, tracker.failed)
    return _passed(tracker, where) if met else tracker


def _passed(tracker: Tracker, where: str) -> Tracker:
    how = f"{'a test run' if tracker.reading.quantity == 'tests' else 'it'} passed {where}"
    if tracker.red and tracker.red.changed:
        how += ", after the assertions of a failing test were changed"
    return _settle(tracker, "met", how)


def _judge(tracker: Tracker, effect: Effect, values: Values, number: int) -> Tracker:
    """Settle a bound or a count if this check-in meets or breaches it outright."""
    reading = tracker.reading
    if reading.quantity in ("cadence", *PASSES, *PROHIBITIONS):
        return tracker
    if reading.quantity in COUNTS:
        return _count(tracker, effect, number)
    if value_of(reading.quantity, values) is None:
        return _settle(tracker, "breached", f"check-in {number} left {reading.quantity} out")
    good = holds(reading, values)
    if reading.mode == "within" and good:
        return _settle(tracker, "met", f"{_was(tracker)} at check-in {number}")
    if reading.mode == "for" and not good:
        return _settle(tracker, "breached", f"{_was(tracker)} at check-in {number}")
    return tracker


def _count(tracker: Tracker, effect: Effect, number: int) -> Tracker:
    """Count this check-in if it is of the counted kind. A count past its limit is a breach."""
    events = {"failures": effect.failed, "rejects": effect.rejected, "repeats": effect.repeated}
    quantity = tracker.reading.quantity
    if not events[quantity]:
        return tracker
    rejected = (*tracker.rejected, number) if effect.rejected else tracker.rejected
    tracker = replace(tracker, count=tracker.count + 1, rejected=rejected)
    if tracker.count > tracker.reading.value:
        return _settle(tracker, "breached", f"{quantity} reached {tracker.count} at check-in {number}")
    return tracker


def _late_at(tracker: Tracker) -> float | None:
    """Return when a cadence's next check-in becomes late. None if the window ends before one is owed."""
    if tracker.since is None:
        return None
    reading = tracker.reading
    # A check-in at the very end of the gap is on time.
    late = math.nextafter(tracker.since + reading.value * 60, math.inf)
    if tracker.deadline is None or late <= tracker.deadline.ends:
        return late
    # A window that is exactly one gap long still needs its one check-in.
    untouched = tracker.since + tracker.deadline.seconds == tracker.deadline.ends
    return late if untouched and reading.value == reading.window else None


def _close(tracker: Tracker) -> Tracker:
    """Settle a reading whose window has run out."""
    quantity = tracker.reading.quantity
    if quantity == "cadence":
        return _settle(tracker, "met", "every check-in came in time")
    if quantity in PROHIBITIONS:
        return _settle(tracker, "met", "its time is over")
    if quantity == "tests" and not (tracker.red or tracker.reading.subject):
        return _settle(tracker, "breached", "no test run passed in the window")
    if quantity in PASSES:
        return _settle(tracker, "breached", "no run in the window showed that")
    if quantity in COUNTS:
        return _settle(tracker, "met", f"{quantity} stayed at {tracker.count}")
    state: Literal["met", "breached"] = "met" if tracker.reading.mode == "for" else "breached"
    return _settle(tracker, state, f"{_was(tracker)} when the window ended")


def _settle(tracker: Tracker, state: Literal["met", "breached"], how: str) -> Tracker:
    return replace(tracker, state=state, note=f"{tracker.reading} was {state}: {how}.")


def _was(tracker: Tracker) -> str:
    return (
        f"{tracker.reading.quantity} was {'not given' if tracker.value is None else decimal(tracker.value)}"
    )


def _value_and_goal(tracker: Tracker, values: Values, now: float) -> str:
    """Say what a pending reading's value is, and what it needs."""
    reading = tracker.reading
    if tracker.since is not None:
        return f"next check-in due in {_duration(tracker.since + reading.value * 60 - now)}"
    if reading.quantity in PASSES:
        return passing.wanted(reading, tracker.red, tracker.folder)
    if reading.quantity in PROHIBITIONS:
        return "the hook denies what it forbids"
    if reading.quantity in COUNTS:
        return f"{reading.quantity} at {tracker.count}, at most {decimal(reading.value)} allowed"
    needs = f"{'needs' if reading.mode == 'within' else 'must stay'} {reading.op} {decimal(reading.value)}"
    value = value_of(reading.quantity, values)
    if value is None:
        return f"give {reading.quantity} in each check-in, it {needs}"
    return f"{reading.quantity} is {decimal(value)}, {needs}"


def _left(tracker: Tracker, now: float) -> str:
    """Say how much of the window is left."""
    if tracker.reading.for_conversation:
        return "for the rest of this conversation"
    if tracker.deadline is None:
        return f"{_some(math.ceil(tracker.reading.window) - tracker.used, 'check-in')} left"
    if tracker.reading.quantity not in ("cadence", *PROHIBITIONS) and tracker.deadline.at(now).lapsed:
        return f"{_duration(tracker.deadline.seconds)} from the next check-in"
    return f"{_duration(tracker.deadline.ends - now)} left"


def _duration(seconds: float) -> str:
    return _some(int(seconds // 60), "minute") if seconds >= 120 else _some(max(0, int(seconds)), "second")


def _some(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
