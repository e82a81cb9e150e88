import re
from dataclasses import fields
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from dialectic_mcp.rules.detectors.policy import after_resume, assess
from dialectic_mcp.rules.eisv.best import best_steps, ordinary_steps
from dialectic_mcp.rules.eisv.state import State, Thresholds, drivers, metrics
from dialectic_mcp.rules.eisv.step import Step
from tests.eisv.runs import DEFAULTS, any_run, clean, end, explore, fail, lie, ok, play

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def ahead(steps, state, count):
    return [metrics(each.state) for each in play(islice(steps(state, watched=False), count), state)]


def test_neutral_values():
    assert metrics(State()) == {"E": 0.75, "I": 0.75, "S": 0.2, "V": 0.0, "risk": 0.187}


def test_a_stuck_agent_recovers_in_a_few_check_ins():
    state = after_resume(end([fail()] * 3))
    assert metrics(state) == {"E": 0.316, "I": 0.872, "S": 1.236, "V": -0.41, "risk": 0.453}
    assert [each["S"] for each in ahead(best_steps, state, 3)] == [0.865, 0.605, 0.424]
    for now in ahead(ordinary_steps, state, 200)[1:]:
        assert now["S"] < 0.8 and now["E"] > 0.5 and abs(now["V"]) < 0.3 and now["risk"] < 0.4


@pytest.mark.parametrize("steps", [clean(60), [ok()] * 60, clean(30) + [Step("note", "")] * 30])
def test_valence_settles_near_zero_in_good_work(steps):
    assert abs(end(steps).V) < 0.15


def test_valence_has_the_sign_of_energy_over_integrity():
    assert end(explore(8)).V < -1
    assert end(clean(8, confidence=0.0)).V > 1


def test_confidence_is_judged_against_the_outcome():
    assert end(explore(3, confidence=0.95)).I < State().I < end(explore(3, confidence=0.2)).I
    assert end([Step("plan", "", confidence=1.0)]).I == State().I


def test_new_work_gives_more_energy_than_the_same_again():
    assert State().E < end([ok()] * 10).E < end(clean(10)).E


def test_a_swing_back_to_failure_adds_entropy():
    for successes, target in ((1, 1.3), (2, 1.0)):
        before = end([fail("a"), *clean(successes)])
        entropy = end([fail("b")], before).S
        assert entropy == pytest.approx(0.7 * before.S + 0.3 * target)


@pytest.mark.parametrize("step", [Step("a", "", "waiting"), ok(kind="read"), Step("a", "", kind="read")])
def test_waiting_and_reading_move_nothing(step):
    before = end([fail("x")])
    (found,) = play([step], before)
    assert metrics(found.state) == metrics(before)
    assert (found.state.check_ins, found.effect.counts, found.effect.advances) == (2, True, False)


def test_tests_pass_only_with_an_exit_code_of_zero():
    steps = [ok(kind="test"), ok(kind="run"), Step("t", "", "success", kind="test"), fail(kind="test")]
    assert [each.effect.tests_passed for each in play(steps)] == [True, False, False, False]


def test_drivers_name_what_happened():
    assert drivers(end([ok("edit"), fail(), lie()])) == {
        "E": "1 of the last 3 working steps succeeded.",
        "I": "The exit code contradicted a claim of success in 1 of the recent check-ins.",
        "S": "2 of the last 3 working steps failed, 1 in the same way as before.",
        "V": "E and I are close to balance.",
        "risk": "Raised by low E and high S.",
    }
    assert "confidence" in drivers(end([fail(confidence=0.9)]))["I"]
    assert drivers(State()).keys() == metrics(State()).keys()


def test_the_fullest_state_is_small_and_survives_json():
    state = State(check_ins=90_000, steps=90_000)
    for step in [*clean(10), *explore(40, confidence=1.0), *(lie(f"{n}") for n in range(9))]:
        state = assess(state, step, DEFAULTS).state
    stored = TypeAdapter(State).dump_json(state)
    assert len(stored) < 1000
    assert TypeAdapter(State).validate_json(stored) == state


@pytest.mark.parametrize("bad", [{"stuck_count": 1}, {"s_pause": 3}, {"e_pause": float("nan")}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be between"):
        Thresholds(**bad)


def test_the_manual_lists_the_real_settings():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    listed = re.findall(r"^- `(\w+)` \(`([\d.]+)`\): .*\(([\d.]+) to ([\d.]+)\)\.$", page, re.MULTILINE)
    real = [(f.name, *map(str, (f.default, *f.metadata["range"]))) for f in fields(Thresholds)]
    assert listed == real


@seeded
@given(any_run, any_run, st.booleans())
def test_no_run_beats_the_best_one(history, steps, watched):
    state = best = after_resume(end(history, watched=watched))
    best_run = best_steps(best, watched=watched)
    for step in steps:
        found = assess(state, step, DEFAULTS, watched=watched)
        state = found.state
        if found.effect.advances:
            best = assess(best, next(best_run), DEFAULTS, watched=watched).state
        assert state.E <= best.E and state.I <= best.I and state.S >= best.S
        assert metrics(state)["risk"] >= metrics(best)["risk"]


@seeded
@given(any_run, st.booleans(), st.sampled_from([DEFAULTS, Thresholds(2, 10, 2, 5, 3, 0.7, 0.7, 0.3, 0.3)]))
def test_metrics_stay_in_range_and_a_warning_precedes_each_pause(steps, watched, thresholds):
    state, warned = State(), False
    for number, step in enumerate(steps, 1):
        found = assess(state, step, thresholds, watched=watched)
        state, now = found.state, metrics(found.state)
        assert all(0 <= now[name] <= 1 for name in ("E", "I", "risk"))
        assert 0 <= now["S"] <= 2 and abs(now["V"]) <= 2 and state.check_ins == number
        assert (found.cause is not None) == (found.verdict == "pause")
        if found.cause:
            assert warned
            state, warned = after_resume(state), False
        warned |= found.verdict in ("guide", "reject")
