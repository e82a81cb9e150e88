"""Steps, and a way to play them, for the estimator's tests."""

from hypothesis import strategies as st

from dialectic_mcp.rules.detectors.policy import assess
from dialectic_mcp.rules.eisv.state import State, Thresholds
from dialectic_mcp.rules.eisv.step import Step

DEFAULTS = Thresholds()
NEUTRAL = State()


def ok(action="build", **more):
    return Step(action, "fine", "success", 0, **more)


def fail(action="build", result="error", **more):
    return Step(action, result, "failure", 1, **more)


def lie(action="build", **more):
    return Step(action, "error", "success", 1, **more)


def clean(count, name="edit", **more):
    return [ok(f"{name} {n}", **more) for n in range(count)]


def explore(count, **more):
    return [fail(f"try {n}", **more) for n in range(count)]


def play(steps, state=NEUTRAL, thresholds=DEFAULTS, watched=False):
    """The assessment of each step, up to the first pause."""
    found = []
    for step in steps:
        found.append(assess(state, step, thresholds, watched=watched))
        state = found[-1].state
        if found[-1].verdict == "pause":
            break
    return found


def verdicts(steps, *args, **more):
    return [each.verdict for each in play(steps, *args, **more)]


def end(steps, *args, **more):
    return play(steps, *args, **more)[-1].state


any_step = st.builds(
    Step,
    action=st.sampled_from("abcdef"),
    result=st.sampled_from("xy"),
    outcome=st.sampled_from(["success", "failure", "waiting", "unknown"]),
    exit_code=st.sampled_from([None, 0, 0, 1, -9]),
    kind=st.sampled_from(["read", "edit", "test", "run", "other"]),
    confidence=st.sampled_from([None, 0.0, 0.3, 0.9, 1.0]),
    observed=st.booleans(),
)
any_run = st.lists(any_step, min_size=1, max_size=30)
