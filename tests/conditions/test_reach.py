from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.conditions.bounds import is_upper, value_of
from dialectic_mcp.rules.conditions.check import recheck
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.reach import reachable, run_that_meets
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.conditions.runs import Outlook, advance
from dialectic_mcp.rules.eisv.state import Thresholds
from tests.conditions.playing import FRESH, METRICS, STUCK, agents, meets, random_run, readings, seeded


@settings(seeded, max_examples=600)
@given(agents(), readings())
def test_what_is_accepted_is_met_by_the_run_produced(agent, reading):
    (checked,) = recheck([Condition("", "measured", (reading,))], agent.live)
    run = run_that_meets(reading, Outlook(agent.live))
    if checked.problem == "unreachable":
        assert run is None
    elif checked.problem is None:
        assert meets(reading, agent, run)


@settings(seeded, max_examples=150)
@given(agents(), readings(METRICS), st.randoms(use_true_random=True))
def test_what_is_refused_is_missed_by_every_run(agent, reading, random):
    assert reachable(reading, agent.live) or not any(
        meets(reading, agent, random_run(random, 50)) for _ in range(10)
    )


@settings(seeded, max_examples=600)
@given(agents(st.just(Thresholds())), readings(METRICS), st.randoms(use_true_random=True))
def test_the_tightest_bound_that_a_run_meets_is_reachable(agent, reading, random):
    state, values = agent.live.state, []
    for step in random_run(random, reading.window):
        point = advance(agent.live, state, step)
        if point.paused:
            break
        state = point.state
        values.append(value_of(reading.quantity, point.values))
    if values:
        value = max(values) if is_upper(reading) == (reading.mode == "for") else min(values)
        reading = replace(reading, window=len(values), op=reading.op[0] + "=", value=value)
        assert reachable(reading, agent.live)


def test_the_edge_of_reach_is_the_shown_value():
    *_, point = Outlook(STUCK.live).best.first(3)
    edge = Reading("S", "within", 3, "check-ins", "<=", point.values["S"])
    assert reachable(edge, STUCK.live)
    assert not reachable(replace(edge, op="<"), STUCK.live)
    assert reachable(replace(edge, op="<", window=1, unit="minutes"), STUCK.live)


@pytest.mark.parametrize(
    "reading",
    [
        Reading("E", "for", 50, "check-ins", "<=", 0.8),
        Reading("S", "for", 50, "check-ins", ">", 0.2),
        Reading("S", "within", 30, "check-ins", ">", 1.9),
        Reading("I", "for", 50, "check-ins", "<", 0.7),
        Reading("V", "within", 10, "check-ins", ">", 1),
        Reading("V", "within", 10, "check-ins", "<", -1),
        Reading("|V|", "for", 50, "check-ins", "<", 0.005),
        Reading("|E-I|", "for", 50, "check-ins", "<", 0.02),
        Reading("risk", "within", 20, "minutes", ">", 0.8),
    ],
    ids=str,
)
def test_bounds_that_need_steering(reading):
    assert meets(reading, FRESH, run_that_meets(reading, Outlook(FRESH.live)))


def test_a_run_ends_when_it_pauses():
    limits = Thresholds()
    drained = replace(FRESH.live, state=replace(FRESH.live.state, E=0.0))
    low = Reading("E", "for", limits.sustain - 1, "check-ins", "<", limits.e_pause / 2)
    assert reachable(low, drained)
    assert not reachable(replace(low, window=limits.sustain + 1), drained)
