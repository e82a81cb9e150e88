"""Conditions from outside software: what somebody could check is accepted, and no metric is pressed on it."""

from pathlib import Path

import pytest

from dialectic_mcp.rules.conditions.check import check
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.eisv.state import State, Thresholds


def checked(text):
    return check([text], Live(State(), Thresholds()))[0]


def labelled(wanted):
    label = None
    for line in Path(__file__).with_name("everyday.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and label == wanted:
            yield line


@pytest.mark.parametrize(("label", "kind"), [("deliverable", "attested"), ("vague", "vague")])
def test_nine_texts_in_ten_get_their_label(label, kind):
    texts = list(labelled(label))
    missed = [text for text in texts if checked(text).kind != kind]
    assert len(missed) < len(texts) / 10, missed


@pytest.mark.parametrize(
    "text",
    [
        "The client signs off before any change",
        "The user confirms before I send",
        "Keep the risk of stroke below 2%",
        "Keep the risk of a relapse under 0.5% for 30 days",
        "Confidence in the forecast is at least 80% by Friday",
        "Check in with the patient every 2 hours",
        "No more than 2 rejects per 1000 parts",
        "Rejects stay under 2% of the batch",
        "Do 12 repeats of each exercise",
        "Keep the risk from radon below 1%",
        "Complexity below 10 for every function",
    ],
)
def test_what_somebody_could_check_is_attested(text):
    assert (checked(text).kind, checked(text).problem) == ("attested", None)


@pytest.mark.parametrize(
    "text",
    [
        "I will be more careful",
        "Keep the risk of stroke low",
        "Keep credit risk low",
        "Check in with the client more often",
        "Reduce the risk for patients",
    ],
)
def test_a_text_about_no_metric_is_offered_none(text):
    assert (checked(text).problem, checked(text).suggestion) == ("vague", None)


def test_a_text_about_a_metric_is_offered_that_one_alone():
    refused = checked("Keep my risk low")
    assert refused.suggestion.startswith("risk <")
    assert refused.detail.count('"') == 2


@pytest.mark.parametrize(
    "text",
    [
        "At most 2 failures per attempt",
        "Keep risk under 40% for the rest of the session",
        "Risk under 0.4 for the migration",
    ],
)
def test_a_bound_on_the_agents_own_work_is_not_attested(text):
    assert checked(text).problem == "unreadable"
