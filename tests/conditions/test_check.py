import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.conditions.condition import Problem
from dialectic_mcp.rules.conditions.runs import Outlook
from tests.conditions.playing import FRESH, STUCK


def one(text, agent=FRESH):
    return check([text], agent.live)[0]


@pytest.mark.parametrize(
    ("text", "agent", "reading"),
    [
        ("entropy below 0.8", FRESH, "S < 0.8 for 10 check-ins"),
        ("entropy below 0.8", STUCK, "S < 0.8 within 10 check-ins"),
        ("keep entropy below 0.8", STUCK, "S < 0.8 for 10 check-ins"),
        ("failures <= 3", STUCK, "failures <= 3 for 10 check-ins"),
        ("complexity <= 0.6", FRESH, "complexity <= 0.6 for 10 check-ins"),
        ("tests pass", FRESH, "tests pass within 10 check-ins"),
        ("check in every 10 minutes", FRESH, "check in every 10 minutes for 60 minutes"),
    ],
)
def test_defaults(text, agent, reading):
    assert [str(each) for each in one(text, agent).readings] == [reading]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("I will be more careful", "vague"),
        ("Add a regression test for the retry bug", None),
        ("entropy below -1", "out_of_range"),
        ("E > 1.5", "out_of_range"),
        ("S < 1 within 51 check-ins", "out_of_range"),
        ("S < 1 within 0 check-ins", "out_of_range"),
        ("S < 1 for 1441 minutes", "out_of_range"),
        ("S < 1 for 1440 minutes", None),
        ("check in every 0 minutes", "out_of_range"),
        ("S <= 2", "vacuous"),
        ("S < 2", None),
        ("V >= -2", "vacuous"),
        ("failures <= 5 for 5 check-ins", "vacuous"),
        ("check in every 61 minutes for 60 minutes", "vacuous"),
        ("check in every 60 minutes", None),
        ("S < 0 within 60 minutes", "unreachable"),
        ("confidence > 1", "unreachable"),
        ("E > 0.99 within 2 check-ins", "unreachable"),
        ("E > 0.99 within 2 minutes", None),
        ("E > 0.99 for 2 minutes", "unreachable"),
    ],
)
def test_problems(text, problem):
    assert one(text).problem == problem


def test_a_hook_states_no_self_ratings():
    (refused,) = check(["complexity <= 0.6"], replace(FRESH.live, watched=True))
    assert refused.problem == "unobservable"
    assert "complexity" not in refused.suggestion


def test_unreachable_gives_the_live_and_the_best_value():
    outlook = Outlook(STUCK.live)
    *_, best = outlook.best.first(2)
    detail = one("S < 0.05 within 2 check-ins", STUCK).detail
    assert f"S is {outlook.now['S']} now" in detail
    assert detail.endswith(f"is {best.values['S']}.")


@pytest.mark.parametrize(
    "texts",
    [
        ["S < 0.3 for 5 check-ins", "S >= 0.3 for 9 check-ins"],
        ["S < 0.5 for 5 check-ins", "S > 0.6 within 5 check-ins"],
        ["S < 0.5 for 30 minutes", "S > 0.6 within 20 minutes"],
        ["S < 0.25 for 30 minutes", "S > 0.3 for 5 check-ins"],
        ["S < 0.25 within 1 check-ins", "S > 0.3 within 1 check-ins"],
        ["S < 0.5 for 5 check-ins and S > 0.6 within 5 check-ins"],
        ["|V| < 0.2 for 10 check-ins", "V < -0.3 within 10 check-ins"],
        ["E > 0.7 for 10 check-ins", "|E-I| < 0.1 for 10 check-ins", "I < 0.5 within 10 check-ins"],
        ["risk < 0.2 for 10 check-ins", "E < 0.1 within 10 check-ins"],
        ["failures <= 0 for 10 check-ins", "S > 0.8 within 5 check-ins"],
        ["confidence > 0.8 for 5 check-ins", "confidence < 0.5 for 5 check-ins"],
    ],
)
def test_contradictions_name_only_those_involved(texts):
    *involved, bystander = check([*texts, "S < 1.9 for 10 check-ins"], FRESH.live)
    assert [each.problem for each in involved] == ["contradictory"] * len(texts)
    assert bystander.problem is None


@pytest.mark.parametrize(
    "texts",
    [
        ["S < 0.2 within 10 check-ins", "S > 0.6 within 10 check-ins"],
        ["S < 0.5 for 2 check-ins", "S > 0.6 within 10 check-ins"],
        ["S < 0.5 for 5 check-ins", "S > 0.6 within 5 minutes"],
        ["E >= 0.4 for 5 check-ins", "E <= 0.9 for 5 check-ins"],
        ["failures <= 0 for 2 check-ins", "S > 0.8 within 10 check-ins"],
        ["S < 0.5 for 5 check-ins", "S < 0.5 for 5 check-ins"],
    ],
)
def test_what_can_hold_together_is_no_contradiction(texts):
    assert [each.problem for each in check(texts, FRESH.live)] == [None, None]


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("S < 0.05 within 20 check-ins", True),
        ("S < 0.8 within 10 check-ins", False),
        ("failures <= 0 for 10 check-ins", True),
        ("failures <= 3 for 10 check-ins", False),
        ("tests pass within 1 check-ins", True),
        ("repeats <= 0 for 10 check-ins", False),
    ],
)
def test_a_near_perfect_run_is_accepted_with_a_warning(text, warned):
    checked = one(text, STUCK)
    assert (checked.problem, bool(checked.warning)) == (None, warned)


def test_recheck_keeps_the_readings_and_judges_them_anew():
    agreed = check(["entropy below 0.5", "Add a regression test for the retry bug"], FRESH.live)
    later = recheck(agreed, STUCK.live)
    assert [each.readings for each in later] == [each.readings for each in agreed]
    assert [each.problem for each in later] == ["unreachable", None]
    assert recheck(later, FRESH.live) == agreed


def test_the_servers_words_do_not_quote_the_agent():
    texts = ["entropy below -1 (zebra)", "Be more zebra", "S < 0.5 unless zebra", "failures <= 0 (zebra)"]
    for each in check(texts, FRESH.live):
        assert each.detail or each.warning
        assert "zebra" not in f"{each.detail} {each.suggestion} {each.warning}"


def test_the_examples_in_the_manual_have_their_problems():
    page = (Path(__file__).parents[2] / "docs" / "terms.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \|", page.split("| `problem` |")[1].split("\n\n")[0], re.M)
    assert {problem for problem, _ in rows} == set(get_args(Problem))
    for problem, text in rows:
        assert check([text], replace(FRESH.live, watched=True))[0].problem == problem
