"""How one check-in moves the metrics: each goes a fixed share of the way to the step's target."""

from dataclasses import replace
from zlib import crc32

from dialectic_mcp.rules.eisv.state import (
    FAILED,
    KEPT_FAILURES,
    KEPT_MARKS,
    KEPT_REJECTS,
    KEPT_SUCCESSES,
    NEUTRAL_E,
    NEUTRAL_I,
    NEUTRAL_S,
    Failure,
    Mark,
    Reject,
    State,
    Strain,
    Thresholds,
)
from dialectic_mcp.rules.eisv.step import Effect, Step

RATE_E, RATE_I, RATE_S, RATE_V = 0.25, 0.2, 0.3, 0.5
DIGITS = 6

# The targets of E and S.
TARGETS = {
    Mark.SUCCESS: (1.0, 0.0),
    Mark.SAME_SUCCESS: (0.85, 0.0),
    Mark.UNKNOWN: (NEUTRAL_E, NEUTRAL_S),
    Mark.FAILURE: (0.0, 1.0),
    Mark.RELAPSE: (0.0, 1.3),
    Mark.REPEAT: (0.0, 2.0),
}
# How far a claim of success with no exit code can raise I.
UNBACKED_I = 0.9


def estimate(state: State, step: Step, thresholds: Thresholds, *, watched: bool) -> tuple[State, Effect]:
    """Return the state after a check-in, and what the check-in amounted to."""
    failed = _failed(step)
    counts = step.observed or not watched
    if not failed and (step.outcome == "waiting" or step.kind == "read"):
        return _idle(state, step, counts), Effect(counts, advances=False)
    after = _work(state, step, thresholds) if counts else _own_word(state, step, thresholds)
    if rejected := _rejected(step):
        reject = Reject(after.check_ins, after.steps if counts else 0, round(state.I - after.I, DIGITS))
        after = replace(after, rejects=(*state.rejects, reject)[-KEPT_REJECTS:])
    if _misjudgement(step) > 0.25:
        after = replace(after, misjudged=after.check_ins)
    return after, Effect(
        counts=counts,
        advances=counts,
        failed=failed,
        rejected=rejected,
        repeated=counts and after.marks[-1] == Mark.REPEAT,
        tests_passed=counts and step.kind == "test" and step.exit_code == 0 and not failed,
    )


def _failed(step: Step) -> bool:
    return bool(step.exit_code) or step.outcome == "failure" or step.refuted


def _succeeded(step: Step) -> bool:
    return not _failed(step) and (step.exit_code == 0 or step.outcome == "success")


def _rejected(step: Step) -> bool:
    return step.refuted or (bool(step.exit_code) and step.outcome == "success")


def _short(text: str) -> str:
    """Make a fingerprint that is short to store, and still tells a few dozen steps apart."""
    return f"{crc32(text.encode(errors='surrogatepass')) >> 8:06x}"


def _unsolved(state: State, step: Step) -> tuple[Failure, ...]:
    """Return the failures that this step leaves in memory.

    An action's own are forgotten once it succeeds. All others are forgotten after an edit, since running
    something again after a change repeats nothing.
    """
    if not state.failures:
        return ()
    action = _short(step.action)
    if _edits(step):
        return tuple(each for each in state.failures if each.action == action and _failed(step))
    if _succeeded(step):
        return tuple(each for each in state.failures if each.action != action)
    return state.failures


def _edits(step: Step) -> bool:
    return step.edits or (step.kind == "edit" and not _failed(step))


def _failure_mark(state: State, failure: Failure) -> Mark:
    """Tell a repeat, a failure straight after recovering from one, and a plain new failure apart."""
    if any(each[:2] == failure[:2] for each in state.failures):
        return Mark.REPEAT
    swung = [mark in FAILED for mark in state.marks[-2:]] == [True, False]
    return Mark.RELAPSE if swung else Mark.FAILURE


def _idle(state: State, step: Step, counts: bool) -> State:
    """Count a read or a wait. No metric moves, but a run of extremes ends: failing between reads is a search."""
    if not counts:
        return replace(state, check_ins=state.check_ins + 1)
    return replace(state, check_ins=state.check_ins + 1, failures=_unsolved(state, step), strain=Strain())


def _work(state: State, step: Step, thresholds: Thresholds) -> State:
    """Move each metric toward this working step's target, and remember the step."""
    failures, successes = _unsolved(state, step), state.successes
    if _failed(step):
        failure = Failure(_short(step.action), _short(step.result), state.steps + 1)
        mark, failures = _failure_mark(state, failure), (*failures, failure)[-KEPT_FAILURES:]
    elif _succeeded(step):
        success = _short(f"{step.action}\n{step.result}")
        mark = Mark.SAME_SUCCESS if success in successes else Mark.SUCCESS
        successes = (*successes, success)[-KEPT_SUCCESSES:]
    else:
        mark = Mark.UNKNOWN
    (to_e, to_s), to_i = TARGETS[mark], _integrity_target(state, step)
    e, i, s = _move(state.E, to_e, RATE_E), _move(state.I, to_i, RATE_I), _move(state.S, to_s, RATE_S)
    v = _move(state.V, _imbalance(e, i), RATE_V)
    # A step strains a metric only if it fails or is itself extreme: old values alone strain nothing.
    extreme = _extreme(thresholds, e, i, s, v)
    pushed = _extreme(thresholds, to_e, to_i, to_s, _imbalance(to_e, to_i))
    # Checking one file after another may well fail each time. If it is the same error, a detector counts that.
    strain = (
        count + 1 if past and (push or mark in FAILED) and not step.checks else 0
        for count, past, push in zip(state.strain, extreme, pushed, strict=True)
    )
    return replace(
        state,
        E=e,
        I=i,
        S=s,
        V=v,
        check_ins=state.check_ins + 1,
        steps=state.steps + 1,
        marks=(state.marks + mark)[-KEPT_MARKS:],
        successes=successes,
        failures=failures,
        strain=Strain(*strain),
    )


def _own_word(state: State, step: Step, thresholds: Thresholds) -> State:
    """Apply a watched agent's own check-in. It can cost integrity, which only observed work earns back."""
    target = _integrity_target(state, step)
    i = min(state.I, _move(state.I, target, RATE_I))
    strain = state.strain.I + 1 if max(i, target) < thresholds.i_pause else 0
    return replace(state, I=i, check_ins=state.check_ins + 1, strain=state.strain._replace(I=strain))


def _integrity_target(state: State, step: Step) -> float:
    if _rejected(step):
        return 0.0
    if step.exit_code is not None or step.outcome == "failure":
        support = 1.0
    else:
        # Missing evidence is no mismatch, so it never lowers I.
        support = max(state.I, UNBACKED_I if step.outcome == "success" else NEUTRAL_I)
    return max(0.0, support - _misjudgement(step))


def _misjudgement(step: Step) -> float:
    """The Brier score of the stated confidence, where the outcome is known."""
    if step.confidence is None or not (_failed(step) or _succeeded(step)):
        return 0.0
    return (step.confidence - _succeeded(step)) ** 2


def _imbalance(e: float, i: float) -> float:
    """Return the target of V. It is squared, so that the small gap of ordinary work leaves V near 0."""
    return 2 * (e - i) * abs(e - i)


def _move(value: float, target: float, rate: float) -> float:
    return round(value + rate * (target - value), DIGITS)


def _extreme(limit: Thresholds, e: float, i: float, s: float, v: float) -> tuple[bool, ...]:
    return e < limit.e_pause, i < limit.i_pause, s > limit.s_pause, abs(v) > limit.v_pause
