"""Metrics that stay past their thresholds, and the run of failures that leads there."""

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen
from dialectic_mcp.rules.eisv.state import FAILED, State, Thresholds, shown
from dialectic_mcp.rules.eisv.step import Metric

# Failures in a row that earn advice, however different they are.
DRIFT = 4

_METRICS: tuple[Metric, ...] = ("E", "I", "S", "V")
_STEP_BACK = "Step back and check your assumptions with something small."
_RECALIBRATE = "Bring claims and stated confidence in line with the results."


class Extremes(Detector):
    """Advises at extreme check-ins, and pauses after `sustain` of them in a row (`State.strain`)."""

    name = "metric"
    remedy = Remedy(
        "failing failures entropy energy integrity valence thrashing guessing scattered confidence",
        passing_tests=True,
        suggested=("failures",),
    )

    def see(self, memory: None, seen: Seen) -> tuple[None, Alert | None]:
        state, sustain = seen.after, seen.thresholds.sustain
        longest = _longest_extreme(seen.before, state)
        if longest is None:
            return None, _drift(seen)
        name, steps = longest
        past = _past(state, seen.thresholds, name)
        if steps >= sustain:
            return None, Alert("pause", f"{past}, for {steps} steps in a row.", name, steps)
        if seen.facts and steps > 1:
            # A hook's advice lands in the agent's context unasked, so it is given once.
            return None, None
        remedy = _RECALIBRATE if state.I < state.E or name == "I" else _STEP_BACK
        reason = f"{past}. {sustain} such steps in a row lead to a pause; this is step {steps}. {remedy}"
        return None, Alert("guide", reason)


def _longest_extreme(before: State, after: State) -> tuple[Metric, int] | None:
    """Of the metrics that this check-in kept extreme, return the one that has been so longest."""
    counts = zip(_METRICS, before.strain, after.strain, strict=True)
    kept = [(name, new) for name, old, new in counts if new > old]
    return max(kept, key=lambda each: each[1], default=None)


def _drift(seen: Seen) -> Alert | None:
    """Advise after several failures in a row. Where a hook sees the errors, only the same one is worth a word."""
    state = seen.after
    if seen.facts:
        return None
    if not (seen.effect.failed and seen.effect.counts) or state.steps - state.resumed_step < DRIFT:
        return None
    if not all(mark in FAILED for mark in state.marks[-DRIFT:]):
        return None
    return Alert(
        "guide", f"The last {DRIFT} working steps all failed, and E is {shown(state, 'E')}. {_STEP_BACK}"
    )


def _past(state: State, thresholds: Thresholds, name: Metric) -> str:
    side = {
        "E": f"below {thresholds.e_pause:g}",
        "I": f"below {thresholds.i_pause:g}",
        "S": f"above {thresholds.s_pause:g}",
        "V": f"further from 0 than {thresholds.v_pause:g}",
    }
    return f"{name} is {shown(state, name)}, {side[name]}"
