import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.conditions.condition import Condition
from tests.conditions.playing import FRESH, STUCK, agents, is_met_by_ordinary_work, readings, seeded


def assert_passes_with_slack(text, agent):
    (better,) = check([text], agent.live)
    assert (better.kind, better.problem, better.warning) == ("measured", None, None)
    assert all(is_met_by_ordinary_work(each, agent) for each in better.readings)


@seeded
@given(agents(), st.lists(st.lists(readings(wild=True), min_size=1, max_size=2), min_size=1, max_size=3))
def test_every_suggestion_passes_with_slack_and_with_the_rest(agent, lists):
    checked = recheck(
        [Condition(" and ".join(map(str, each)), "measured", tuple(each)) for each in lists], agent.live
    )
    for each in checked:
        assert bool(each.problem) == bool(each.suggestion) == bool(each.detail)
        if each.problem:
            assert_passes_with_slack(each.suggestion, agent)
    assert not any(each.problem for each in check([c.suggestion or c.text for c in checked], agent.live))


@seeded
@given(agents(), st.sampled_from(["Fewer failures", "Keep valence low", "Raise my confidence"]))
def test_a_vague_text_about_a_quantity_gets_terms_that_pass(agent, text):
    (refused,) = check([text], agent.live)
    assert refused.kind == "vague"
    assert refused.suggestion in refused.detail
    assert_passes_with_slack(refused.suggestion, agent)


@pytest.mark.parametrize(
    ("text", "agent", "starts", "ends"),
    [
        ("S < 0.8 for 10 check-ins", STUCK, "S < 0.8", "within 10 check-ins"),
        ("S < 0.6 within 1 check-ins", STUCK, "S < 0.6", "within 10 check-ins"),
        ("S < 0.8 within 100 check-ins", STUCK, "S < 0.8", "within 50 check-ins"),
        ("S < 0.01 for 8 check-ins", FRESH, "S < 0.", "for 8 check-ins"),
        ("entropy below -1", STUCK, "S < 0.", "within 10 check-ins"),
        ("E >= 0", FRESH, "E >= 0.", "for 10 check-ins"),
        ("failures <= 9 for 8 check-ins", FRESH, "failures <= 3", "for 8 check-ins"),
        ("check in every 90 minutes", FRESH, "check in every 90", "for 180 minutes"),
        ("Lower my entropy", STUCK, "S < ", "within 10 check-ins"),
        ("Lower my entropy", FRESH, "S < ", "for 10 check-ins"),
    ],
)
def test_a_suggestion_stays_close(text, agent, starts, ends):
    suggestion = check([text], agent.live)[0].suggestion
    assert suggestion.startswith(starts)
    assert suggestion.endswith(ends)
