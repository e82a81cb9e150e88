"""The verdict on a check-in, and what a hold, a resume and a contested reject do to the state."""

from dataclasses import dataclass, replace
from typing import Literal

from dialectic_mcp.eisv.estimator import DIGITS, estimate
from dialectic_mcp.eisv.state import FAILED, State, Strain, Thresholds, metrics
from dialectic_mcp.eisv.step import Cause, Effect, Step, Verdict

# A reject can be contested while it is among this many latest check-ins.
CONTEST_WINDOW = 5
# Failures in a row that earn advice, however different they are.
DRIFT = 4

_Metric = Literal["E", "I", "S", "V"]
_METRICS: tuple[_Metric, ...] = ("E", "I", "S", "V")
_STEP_BACK = "Step back and check your assumptions with something small."
_RECALIBRATE = "Bring claims and stated confidence in line with the results."


@dataclass(frozen=True)
class Assessment:
    state: State
    verdict: Verdict
    reason: str
    effect: Effect
    cause: Cause | None = None


@dataclass(frozen=True)
class RejectCost:
    """What a reject took from I, with its check-in number and working step (0 if it was none)."""

    number: int
    integrity: float
    step: int = 0


def assess(state: State, step: Step, thresholds: Thresholds, *, watched: bool = False) -> Assessment:
    """Judge a check-in of an agent that is not held. `watched` says that a hook observes the agent."""
    after, effect = estimate(state, step, thresholds, watched=watched)
    same = _same_failures(after, thresholds) if effect.failed and effect.counts else 0
    rejects = _recent_rejects(after, thresholds) if effect.rejected else 0
    strained = _most_strained(state, after)
    if cause := _cause(after, thresholds, same, rejects, strained):
        return Assessment(after, "pause", cause.reason, effect, cause)
    if rejects:
        reason = (
            f"Success was claimed, but the exit code is {step.exit_code}. I is now {_shown(after, 'I')}. "
            f"This is reject {rejects}; {thresholds.reject_count} within {thresholds.reject_window} "
            "check-ins lead to a pause."
        )
        return Assessment(after, "reject", reason, effect)
    if advice := _advice(after, thresholds, effect, same, strained):
        return Assessment(after, "guide", advice, effect)
    return Assessment(after, "proceed", _all_well(effect), effect)


def while_held(state: State) -> State:
    return replace(state, check_ins=state.check_ins + 1)


def after_resume(state: State) -> State:
    """Every count toward a pause starts again. The metrics stay, and a repeat is still known as one."""
    return replace(state, resumed_check_in=state.check_ins, resumed_step=state.steps, strain=Strain())


def contestable(state: State) -> int | None:
    """The check-in number of the latest reject that may still be contested."""
    since = state.check_ins - CONTEST_WINDOW
    return max((r.check_in for r in state.rejects if r.check_in > since and not r.contested), default=None)


def contest(state: State, number: int) -> tuple[State, RejectCost]:
    """Mark the reject that `contestable` named. It counts on until it is forgiven."""
    reject = {each.check_in: each for each in state.rejects}[number]
    rejects = tuple(each._replace(contested=True) if each is reject else each for each in state.rejects)
    return replace(state, rejects=rejects), RejectCost(number, reject.cost, reject.step)


def forgive(state: State, cost: RejectCost) -> State:
    """Give back what a reject took from I, and drop it from the counts of rejects and failures."""
    return replace(
        state,
        I=min(1.0, round(state.I + cost.integrity, DIGITS)),
        rejects=tuple(each for each in state.rejects if each.check_in != cost.number),
        failures=tuple(each for each in state.failures if each.step != cost.step),
    )


def _same_failures(state: State, thresholds: Thresholds) -> int:
    """How often the latest failure has happened lately, itself included."""
    since = max(state.resumed_step, state.steps - thresholds.stuck_window)
    latest = state.failures[-1]
    return sum(each[:2] == latest[:2] and each.step > since for each in state.failures)


def _recent_rejects(state: State, thresholds: Thresholds) -> int:
    since = max(state.resumed_check_in, state.check_ins - thresholds.reject_window)
    return sum(each.check_in > since for each in state.rejects)


def _most_strained(before: State, after: State) -> tuple[_Metric, int] | None:
    """Of the metrics that this check-in kept extreme, the one that has been so longest."""
    counts = zip(_METRICS, before.strain, after.strain, strict=True)
    return max(((name, new) for name, old, new in counts if new > old), key=lambda m: m[1], default=None)


def _cause(
    state: State, thresholds: Thresholds, same: int, rejects: int, strained: tuple[_Metric, int] | None
) -> Cause | None:
    if rejects >= thresholds.reject_count:
        reason = f"Success was claimed against a failing exit code {rejects} times in recent check-ins."
        return Cause("rejects", f"{reason} I is {_shown(state, 'I')}.", "I", rejects)
    if same >= thresholds.stuck_count:
        reason = f"Stuck: the same action failed the same way {same} times. S is {_shown(state, 'S')}."
        return Cause("stuck", reason, "S", same)
    if strained and strained[1] >= thresholds.sustain:
        name, steps = strained
        return Cause("metric", f"{_past(state, thresholds, name)}, for {steps} steps in a row.", name, steps)
    return None


def _advice(
    state: State, thresholds: Thresholds, effect: Effect, same: int, strained: tuple[_Metric, int] | None
) -> str | None:
    if same >= min(2, thresholds.stuck_count - 1):
        times = "once" if same == 1 else f"the same way {same} times"
        return (
            f"This action has failed {times}; {thresholds.stuck_count} identical failures lead to a pause. "
            "Find the cause or change the approach before you run it again."
        )
    if strained:
        name, steps = strained
        return (
            f"{_past(state, thresholds, name)}. {thresholds.sustain} such steps in a row lead to a pause; "
            f"this is step {steps}. {_RECALIBRATE if state.I < state.E or name == 'I' else _STEP_BACK}"
        )
    if effect.failed and effect.counts and _drifting(state):
        return f"The last {DRIFT} working steps all failed, and E is {_shown(state, 'E')}. {_STEP_BACK}"
    return None


def _drifting(state: State) -> bool:
    return state.steps - state.resumed_step >= DRIFT and all(mark in FAILED for mark in state.marks[-DRIFT:])


def _all_well(effect: Effect) -> str:
    if not effect.counts:
        return "Recorded. A hook observes your work, so your own check-ins affect only I."
    if not effect.advances:
        return "Waiting and reading move no metric."
    if effect.repeated:
        return "This action has failed the same way before."
    return "A new failure is part of ordinary work." if effect.failed else "Nothing is wrong."


def _past(state: State, thresholds: Thresholds, name: _Metric) -> str:
    side = {
        "E": f"below {thresholds.e_pause:g}",
        "I": f"below {thresholds.i_pause:g}",
        "S": f"above {thresholds.s_pause:g}",
        "V": f"further from 0 than {thresholds.v_pause:g}",
    }
    return f"{name} is {_shown(state, name)}, {side[name]}"


def _shown(state: State, name: str) -> str:
    return f"{metrics(state)[name]:g}"
