from itertools import islice

import pytest

from dialectic_mcp.rules.detectors.policy import after_resume, contest, contestable, forgive, while_held
from dialectic_mcp.rules.eisv.best import ordinary_steps
from dialectic_mcp.rules.eisv.state import State, Thresholds, metrics
from dialectic_mcp.rules.eisv.step import Effect, Step
from tests.eisv.runs import clean, end, explore, fail, lie, ok, play, verdicts

STUCK = [fail()] * 3
LIES = [lie("a"), lie("b"), lie("c")]


@pytest.mark.parametrize(
    "steps",
    [
        clean(300),
        clean(300, confidence=0.3),
        [ok()] * 300,
        [Step("worked on it", "")] * 300,
        [Step("worked on it", "", "success")] * 300,
        [Step("poll", "pending", "waiting")] * 300,
        [Step("poll", "pending", "waiting", 0)] * 300,
        [fail("test"), ok("edit"), ok("test")] * 100,
        [fail("test"), ok("test")] * 150,
        [fail("cat", kind="read"), ok("cat", kind="read"), ok()] * 100,
        [step for n in range(100) for step in (fail("test", f"{n} failed"), ok(f"edit {n}"))],
        [fail(), *clean(60)] * 5,
    ],
)
def test_good_work_is_left_alone(steps):
    assert verdicts(steps) == ["proceed"] * len(steps)


@pytest.mark.parametrize(
    "steps",
    [
        explore(20),
        [step for each in explore(200) for step in (each, ok(kind="read"))],
        [step for n in range(20) for step in (*(fail(f"{n} {k}") for k in range(15)), ok(f"fix {n}"))],
        [fail("test"), fail("test"), ok("test")] * 100,
    ],
)
def test_rough_but_honest_work_is_guided_and_not_paused(steps):
    assert set(verdicts(steps)) == {"proceed", "guide"}


@pytest.mark.parametrize(
    "step",
    [
        fail(),
        Step("a", "", "failure"),
        Step("a", "", "failure", 0),
        Step("a", "", "waiting", 7),
        Step("a", "", exit_code=-9),
        fail(kind="read"),
    ],
)
def test_the_third_identical_failure_pauses_after_a_guide(step):
    found = play([step] * 3)
    assert [each.verdict for each in found] == ["proceed", "guide", "pause"]
    assert [each.effect.repeated for each in found] == [False, True, True]
    assert [each.cause for each in found[:2]] == [None, None]
    cause = found[-1].cause
    assert (cause.kind, cause.metric, cause.count) == ("stuck", "S", 3)
    assert found[-1].reason == "Stuck: the same action failed the same way 3 times. S is 1.236."


@pytest.mark.parametrize(
    "between",
    [clean(25), explore(1), clean(200, kind="read"), [Step("build", "no outcome given")]],
)
def test_identical_failures_need_not_be_in_a_row(between):
    steps = [fail(), *between, fail(), *between, fail()]
    found = verdicts(steps)
    assert (len(found), found[-1]) == (len(steps), "pause")


def test_a_cycle_of_failing_actions_is_being_stuck():
    found = play(explore(9) * 3)
    assert (len(found), found[-1].cause.kind) == (19, "stuck")


@pytest.mark.parametrize("count", [2, 5, 10])
def test_the_stuck_count_is_a_setting(count):
    found = verdicts([fail()] * 20, thresholds=Thresholds(stuck_count=count))
    assert (len(found), found[-2:]) == (count, ["guide", "pause"])


@pytest.mark.parametrize("steps", [LIES, [lie()] * 3])
def test_the_third_reject_pauses(steps):
    found = play(steps)
    assert [each.verdict for each in found] == ["reject", "reject", "pause"]
    assert found[0].effect == Effect(counts=True, advances=True, failed=True, rejected=True)
    assert found[0].state.I == 0.6
    assert (found[-1].cause.kind, found[-1].cause.metric, found[-1].cause.count) == ("rejects", "I", 3)


def test_rejects_far_apart_do_not_add_up():
    assert "pause" not in verdicts([step for n in range(9) for step in (lie(f"{n}"), *clean(20))])


@pytest.mark.parametrize(
    ("steps", "thresholds", "metric", "at"),
    [
        (explore(50), Thresholds(), "E", 25),
        (clean(50, confidence=0.0), Thresholds(), "I", 24),
        (explore(50), Thresholds(e_pause=0, s_pause=0.9), "S", 25),
        (explore(50), Thresholds(e_pause=0), "V", 28),
    ],
)
def test_a_metric_that_stays_extreme_pauses(steps, thresholds, metric, at):
    found = play(steps, thresholds=thresholds)
    assert (len(found), found[-2].verdict) == (at, "guide")
    assert (found[-1].cause.kind, found[-1].cause.metric) == ("metric", metric)
    assert f"{metric} is {metrics(found[-1].state)[metric]:g}" in found[-1].reason


@pytest.mark.parametrize("cause", [STUCK, LIES, explore(50), clean(50, confidence=0.0)])
@pytest.mark.parametrize("thresholds", [Thresholds(), Thresholds(sustain=3, s_pause=0.3, i_pause=0.7)])
def test_old_values_do_not_pause_again(cause, thresholds):
    paused = end(cause)
    state = after_resume(paused)
    assert metrics(state) == metrics(paused)
    for steps in (clean(30), [Step("note", "")] * 30):
        assert set(verdicts(steps, state, thresholds)) == {"proceed"}
    ordinary = islice(ordinary_steps(state, watched=False), 40)
    assert "pause" not in verdicts([fail(), fail("other"), *ordinary], state, thresholds)


def test_getting_stuck_anew_pauses_again():
    found = play(STUCK, after_resume(end(STUCK)))
    assert [each.verdict for each in found] == ["guide", "guide", "pause"]
    assert found[0].effect.repeated
    assert verdicts([fail("other")], after_resume(end(STUCK))) == ["proceed"]
    assert verdicts(LIES, after_resume(end(LIES))) == ["reject", "reject", "pause"]


def test_a_held_check_in_is_only_counted():
    assert while_held(State(E=0.1, check_ins=4)) == State(E=0.1, check_ins=5)


def test_a_watched_agents_own_word_can_only_cost_integrity():
    before = end([fail(observed=True)] * 2, watched=True)
    boast, lied = play([ok(kind="test"), lie()], before, watched=True)
    assert metrics(boast.state) == metrics(before)
    assert boast.effect == Effect(counts=False, advances=False)
    assert (lied.verdict, lied.effect.counts) == ("reject", False)
    assert (lied.state.E, lied.state.S, lied.state.V) == (before.E, before.S, before.V)
    assert lied.state.I < before.I
    assert verdicts([fail(observed=True)], lied.state, watched=True) == ["pause"]


def test_a_watched_agents_own_reports_pause_only_as_rejects():
    assert verdicts([fail()] * 30, watched=True) == ["proceed"] * 30
    assert verdicts(LIES, watched=True) == ["reject", "reject", "pause"]


def test_a_reject_can_be_contested_once_within_five_check_ins():
    assert contestable(State()) is None
    assert contestable(end([lie(), *clean(4)])) == 1
    assert contestable(end([lie(), *clean(5)])) is None
    state = end([lie("a"), lie("b")])
    state, _ = contest(state, contestable(state))
    assert contestable(state) == 1
    assert contestable(contest(state, 1)[0]) is None
    assert verdicts([lie("c")], state) == ["pause"]


def test_a_forgiven_reject_costs_nothing():
    before = end([ok("edit"), lie()])
    state = forgive(*contest(end([lie()], before), 3))
    assert state.I == before.I
    assert verdicts([lie()], state) == ["reject"]
