"""Agreed terms are followed up until kept or breached."""

import pytest

from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import attesting
from tests.world import LIFTING, on_probation, refused

DELIVERABLE = "Add a regression test for the lock timeout"
DAY = 86400


def states(author, session_id):
    review = author.get_session(session_id=session_id)
    return review["follow_up"], [each["state"] for each in review["conditions"]]


def test_terms_are_kept_by_good_work_with_progress_on_the_way(world):
    author, _, session_id = on_probation(world, LIFTING)
    first = author.succeed()
    assert (
        first["conditions"][0]["progress"] == f"S is {first['metrics']['S']}, needs < 0.8, 4 check-ins left"
    )
    assert author.succeed()["status"] == "active"
    assert states(author, session_id) == ("kept", ["met"])
    assert author.get_metrics()["record"] == {"kept": 1, "breached": 0}


def test_a_breach_pauses_again_and_says_which_term_and_value(world):
    author, _, session_id = on_probation(world, ["S < 0.8 within 3 check-ins"])
    *_, last = (author.fail() for _ in range(3))
    assert last["verdict"] == "pause"
    assert "S < 0.8 within 3 check-ins" in last["reason"]
    assert str(last["metrics"]["S"]) in last["reason"]
    assert states(author, session_id) == ("breached", ["breached"])


def test_polling_uses_up_no_window(world):
    author, _, session_id = on_probation(world, LIFTING)
    for _ in range(10):
        assert author.check_in(summary="Waiting for CI", outcome="waiting")["verdict"] == "proceed"
    assert states(author, session_id) == ("pending", ["pending"])


def test_a_breach_after_a_mere_doubt_only_guides(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.request_dialectic_review()
    author.thesis(["No failures for 5 check-ins"])
    reviewer.object()
    author.agree()
    reviewer.agree()
    reply = author.fail()
    assert (reply["verdict"], reply["status"], "breached" in reply["reason"]) == ("guide", "active", True)


def test_a_missed_cadence_pauses_without_any_call_of_the_author(world):
    _, reviewer, _ = on_probation(world, [*LIFTING, "Check in every 10 minutes for 60 minutes"])
    world.later(601)
    assert reviewer.get_metrics(agent="author")["status"] == "paused"


def test_a_closed_laptop_is_no_breach_but_the_clock_starts_again(world):
    author, _, session_id = on_probation(world, ["Tests pass within 30 minutes"])
    world.later(3 * DAY)
    assert author.succeed()["status"] == "probation"
    world.later(1500)
    author.succeed()
    world.later(301)
    assert states(author, session_id) == ("breached", ["breached"])


def test_no_deadline_runs_against_a_held_agent(world):
    author = world.agent("author")
    helper = author.delegate("helper")
    world.operator(deciding.pause, "author/helper", "Wait")
    world.operator(deciding.resume, "author/helper", "Go", ["Check in every 10 minutes for 60 minutes"])
    world.operator(deciding.pause, "author", "Everybody wait")
    world.later(DAY)
    world.operator(deciding.resume, "author", "Go")
    world.later(500)
    assert helper.succeed()["status"] == "probation"
    world.later(601)
    assert helper.get_metrics()["status"] == "paused"


def test_old_terms_that_a_pause_put_out_of_reach_do_not_pause_again(world):
    author = world.agent("author")
    world.operator(deciding.pause, "author", "Wait")
    terms = ["No failures for 10 check-ins", "S < 0.45 for 10 check-ins", "E > 0.74 for 10 check-ins"]
    world.operator(deciding.resume, "author", "Go", terms)
    assert author.fail()["verdict"] == "pause"
    world.operator(deciding.resume, "author", "Go on")
    assert {author.succeed()["verdict"] for _ in range(12)} == {"proceed"}


def test_evidence_is_given_by_the_author_and_judged_by_the_reviewer(world):
    author, reviewer, session_id = on_probation(world, [*LIFTING, DELIVERABLE])
    measured, attested = (each["id"] for each in author.get_metrics()["conditions"])
    with refused(world, "invalid_argument", "measured"):
        reviewer.attest(condition_id=measured, note="Trust me", met=True)
    assert (
        author.attest(condition_id=attested, note="See test_lock.py", met=True)["condition"]["state"]
        == "pending"
    )
    assert reviewer.identity()["waiting"] == [{"session_id": session_id, "need": "attest"}]
    outsider = world.agent("outsider")
    with refused(world, "not_eligible"):
        outsider.attest(condition_id=attested, note="Fine", met=True)
    reviewer.attest(condition_id=attested, note="I ran it", met=True)
    assert states(author, session_id) == ("pending", ["pending", "met"])
    with refused(world, "not_your_move"):
        reviewer.attest(condition_id=attested, note="On second thought", met=False)


def test_evidence_judged_wanting_brings_the_pause_back(world):
    author, reviewer, session_id = on_probation(world, [*LIFTING, DELIVERABLE])
    author.attest(condition_id=f"{session_id}.2", note="See test_lock.py")
    reviewer.attest(condition_id=f"{session_id}.2", note="It asserts nothing", met=False)
    assert author.get_metrics()["status"] == "paused"


@pytest.mark.parametrize(("at_work", "status"), [(True, "paused"), (False, "probation")])
def test_no_evidence_in_time_is_a_breach_for_an_agent_at_work(world, at_work, status):
    author, _, _ = on_probation(world, [*LIFTING, DELIVERABLE])
    world.later(0.9 * DAY)
    if at_work:
        author.succeed()
    world.later(0.2 * DAY)
    assert author.get_metrics()["status"] == status


def test_evidence_that_nobody_judged_goes_to_the_operator(world):
    author, _, session_id = on_probation(world, [*LIFTING, DELIVERABLE])
    assert "operator_command" not in author.attest(condition_id=f"{session_id}.2", note="See test_lock.py")
    world.later(DAY + 1)
    assert f"attest {session_id}.2" in author.get_session(session_id=session_id)["operator_command"]
    assert states(author, session_id) == ("pending", ["pending", "pending"])
    world.operator(attesting.attest_as_operator, session_id, "I read it", met=True)
    assert states(author, session_id)[1] == ["pending", "met"]
