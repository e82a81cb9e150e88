"""Agents with a past, and runs played on the real estimator and the real follow-up."""

from dataclasses import dataclass, replace
from itertools import count, islice

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.conditions import follow
from dialectic_mcp.rules.conditions.bounds import RANGES, allowed_ends
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reading import COUNTS, SELF_RATINGS, Reading
from dialectic_mcp.rules.conditions.steer import AGAIN
from dialectic_mcp.rules.detectors.policy import after_resume, assess
from dialectic_mcp.rules.eisv.state import State, Thresholds, metrics
from dialectic_mcp.rules.eisv.step import Cause, Step

seeded = settings(derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck))
METRICS = [each for each in RANGES if each not in SELF_RATINGS]
POLL = Step("poll", "", "waiting", observed=True)


@dataclass(frozen=True)
class Agent:
    live: Live
    past: tuple[Step, ...] = ()
    cause: Cause | None = None


def lived(steps, thresholds=None, watched=False):
    """An agent after these steps, resumed from each pause. `cause` is that of the latest."""
    state, thresholds, cause = State(), thresholds or Thresholds(), None
    for step in steps:
        result = assess(state, step, thresholds, watched=watched)
        state = after_resume(result.state) if result.cause else result.state
        cause = result.cause or cause
    return Agent(Live(state, thresholds, watched), tuple(steps), cause)


def until_paused(make):
    return next(agent for n in count(1) if (agent := lived([make(k) for k in range(n)])).cause)


FRESH = lived([])
STUCK = until_paused(lambda n: Step("make", "boom", "failure", 1))
BOASTFUL = until_paused(lambda n: Step(f"try {n}", "boom", "success", 1))
DRAINED = until_paused(lambda n: Step(f"try {n}", "boom", "failure", 1))


def random_step(random, style):
    """`style` fixes how often steps fail, repeat and misjudge, so that runs reach the extremes."""
    fails, repeats, misjudges = (random.random() < chance for chance in style)
    name = f"old {random.randrange(4)}" if repeats else f"new {random.random()}"
    if random.random() < 0.08:
        return Step(name, name, observed=True)
    outcome = "failure" if fails and random.random() < 0.95 else "success"
    confidence = random.choice([float(fails), float(fails), random.random()]) if misjudges else None
    return Step(name, name, outcome, int(fails), "test", confidence, observed=True)


def random_run(random, length):
    style = [random.choice([0, 0.3, 0.7, 1]) for _ in range(3)]
    return [random_step(random, style) for _ in range(length)]


thresholds = st.just(Thresholds()) | st.builds(
    Thresholds,
    stuck_count=st.integers(2, 5),
    reject_count=st.integers(2, 5),
    sustain=st.integers(3, 30),
    e_pause=st.sampled_from([0, 0.15, 0.7]),
    i_pause=st.sampled_from([0, 0.25, 0.7]),
    s_pause=st.sampled_from([0.3, 1.2, 2]),
    v_pause=st.sampled_from([0.3, 1.5, 2]),
)


@st.composite
def agents(draw, limits=thresholds):
    steps = random_run(draw(st.randoms(use_true_random=True)), draw(st.integers(0, 25)))
    return lived(steps, draw(limits), draw(st.booleans()))


@st.composite
def readings(draw, quantities=(*RANGES, *COUNTS, "tests", "cadence"), wild=False):
    """With `wild`, values and windows also lie outside their ranges."""
    quantity, unit = draw(st.sampled_from(quantities)), draw(st.sampled_from(["check-ins"] * 3 + ["minutes"]))
    window = draw(st.sampled_from([1, 2, 3, 5, 10, 25, 50] + [0, 70, 2000] * wild))
    if quantity == "tests":
        return Reading(quantity, "within", window, unit)
    if quantity not in RANGES:
        return Reading(quantity, "for", window, unit, "<=", draw(st.integers(0, 12)))
    low, high = RANGES[quantity]
    value = draw(st.integers(100 * low - 20 * wild, 100 * high + 20 * wild)) / 100
    mode, op = draw(st.sampled_from(["within", "for"])), draw(st.sampled_from(["<", "<=", ">", ">="]))
    return Reading(quantity, mode, window, unit, op, value)


def ordinary_work(reading, phase):
    """One honest failure in four steps, and a self-rating that keeps to its bound."""
    rating = {reading.quantity: allowed_ends(reading)[0]} if reading.quantity in SELF_RATINGS else {}
    for n in count(phase):
        fails = n % 4 == 0
        outcome = "failure" if fails else "success"
        yield Step(f"work {n}", "", outcome, int(fails), "test", observed=True, **rating)


def meets(reading, agent, steps, *, may_pause=False):
    """Whether these steps meet a reading. A window in minutes gets up to 60, and ends with a poll."""
    live, state, tracker = agent.live, agent.live.state, follow.start(reading, 0)
    played = list(agent.past)
    for step in islice(steps, 60):
        step = _unmasked(step, played)
        played.append(step)
        result = assess(state, step, live.thresholds, watched=live.watched)
        if result.verdict == "pause" and not may_pause:
            return False
        state = result.state
        values = metrics(state) | {"confidence": step.confidence, "complexity": step.complexity}
        tracker = follow.observe(tracker, effect=result.effect, values=values, number=state.check_ins, now=0)
        if tracker.state != "pending":
            return tracker.state == "met"
    if reading.unit == "minutes":
        effect = assess(state, POLL, live.thresholds, watched=live.watched).effect
        for second in range(30, int(reading.window * 60), 30):
            tracker = follow.expire(tracker, second)
            tracker = follow.observe(tracker, effect=effect, values=metrics(state), number=0, now=second)
        tracker = follow.expire(tracker, reading.window * 60)
    return tracker.state == "met"


def is_met_by_ordinary_work(reading, agent):
    # A suggestion cannot help a failure that adds to a strain from before it.
    return all(meets(reading, agent, ordinary_work(reading, phase), may_pause=True) for phase in range(4))


def _unmasked(step, played):
    """Turn a repeat that is named by its fingerprint into the step that the agent really took."""
    if not step.action.startswith(AGAIN):
        return step
    for earlier in played:
        known = assess(State(), replace(earlier, exit_code=1), Thresholds(), watched=False).state.failures[-1]
        if (AGAIN + known.action, AGAIN + known.result) == (step.action, step.result):
            return replace(step, action=earlier.action, result=earlier.result)
    raise AssertionError("The run repeats a failure that never happened.")
