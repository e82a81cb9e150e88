from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectic_mcp.rules.conditions.check import check
from dialectic_mcp.rules.conditions.lift import how_to_lift, lifting_terms, lifts
from dialectic_mcp.rules.conditions.runs import Outlook
from dialectic_mcp.rules.conditions.suggest import is_safe
from dialectic_mcp.rules.conditions.terms import stricter
from dialectic_mcp.rules.eisv.step import Cause
from tests.conditions.playing import (
    BOASTFUL,
    DRAINED,
    FRESH,
    STUCK,
    agents,
    is_met_by_ordinary_work,
    readings,
    seeded,
)

BREACH = Cause("breach", "")
causes = st.just(BREACH) | st.builds(
    Cause,
    st.sampled_from(["stuck", "rejects", "metric"]),
    st.just(""),
    st.sampled_from("EISV"),
    st.integers(2, 20),
)


def read(texts, live):
    return [reading for each in check(texts, live) for reading in each.readings]


def at(**values):
    return replace(FRESH.live, state=replace(FRESH.live.state, **values))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S <= 1.1 within 5 check-ins", True),
        ("S < 1.11 within 5 check-ins", False),
        ("S > 0.1 within 5 check-ins", False),
        ("S < 0.01 within 1 check-ins", False),
        ("E > 0.8 within 10 check-ins", False),
        ("failures <= 2 for 5 check-ins", True),
        ("failures <= 3 for 10 check-ins", False),
        ("repeats <= 0 for 4 check-ins", False),
        ("repeats <= 0 for 60 minutes", False),
        ("tests pass within 30 minutes", True),
        ("check in every 5 minutes", False),
        ("Add a regression test for the retry bug", False),
    ],
)
def test_what_lifts_a_stuck_pause(text, expected):
    live = at(S=1.2)
    assert lifts(check([text], live), Cause("stuck", "", "S", 3), live) is expected


@pytest.mark.parametrize(
    ("metric", "value", "good", "bad"),
    [
        ("S", 1.9, "S < 1.2", "S < 1.5"),
        ("I", 0.4, "I >= 0.5", "I >= 0.45"),
        ("E", 0.01, "E >= 0.15", "E >= 0.12"),
        ("V", -1.8, "|V| < 1.5", "|V| < 1.6"),
        ("V", -1.8, "V > -1", "V < 1"),
        ("V", 1.8, "V < 1", "V > -1"),
    ],
)
def test_the_metric_must_come_inside_its_threshold_and_improve(metric, value, good, bad):
    live, cause = at(**{metric: value}), Cause("metric", "", metric, 20)
    assert [lifts(check([each], live), cause, live) for each in (good, bad)] == [True, False]


@pytest.mark.parametrize(
    ("breached", "text", "expected"),
    [
        ("failures <= 0 for 3 check-ins", "failures <= 0 for 3 check-ins", True),
        ("failures <= 0 for 3 check-ins", "failures <= 0 for 2 check-ins", False),
        ("failures <= 0 for 3 check-ins", "failures <= 1 for 10 check-ins", False),
        ("check in every 10 minutes", "check in every 5 minutes", True),
        ("check in every 10 minutes", "check in every 20 minutes", False),
        ("check in every 10 minutes", "repeats <= 1", True),
        ("E > 0.7 for 10 check-ins", "E > 0.85 within 10 check-ins", True),
        ("E > 0.7 for 10 check-ins", "E > 0.6 for 10 check-ins", False),
    ],
)
def test_after_a_breach(breached, text, expected):
    assert lifts(check([text], FRESH.live), BREACH, FRESH.live, read([breached], FRESH.live)) is expected


@seeded
@given(agents(), causes, st.lists(readings(), max_size=3), st.integers(0, 2))
def test_lifting_terms_always_lift_with_slack(agent, cause, agreed, broken):
    live, breached = agent.live, agreed[:broken]
    if any(each.problem == "contradictory" for each in check([str(each) for each in agreed], live)):
        return
    terms = check(lifting_terms(cause, live, breached, agreed), live)
    assert not any(each.problem or each.warning for each in terms)
    assert lifts(terms, cause, live, breached)
    new = [reading for each in terms for reading in each.readings]
    assert all(is_met_by_ordinary_work(each, agent) for each in new)
    assert stricter([*new, *agreed], agreed)
    assert stricter(new, [each for each in agreed if is_safe(each, Outlook(live))])


@pytest.mark.parametrize(
    ("agent", "quantities"),
    [(STUCK, ["S", "repeats"]), (BOASTFUL, ["I", "rejects"]), (DRAINED, ["E", "failures"])],
)
def test_suggested_terms_speak_to_the_cause(agent, quantities):
    assert [each.quantity for each in read(lifting_terms(agent.cause, agent.live), agent.live)] == quantities


def test_the_rule_is_stated_with_the_agents_numbers():
    assert how_to_lift(Cause("stuck", "", "S", 3), at(S=1.25)) == (
        "To lift the pause, one measured condition must bring S from 1.25 to 1.15 or lower, or keep "
        "failures, repeats or rejects below 3 for at least 5 check-ins, or have the tests pass."
    )
