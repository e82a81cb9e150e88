"""The evidence reviewer, where a hook has kept the command and its error."""

import pytest

from dialectic_mcp.rules.review.evidence import CANNOT_JUDGE
from tests.service.suites import PYTEST
from tests.world import fresh

LOCKED = "ERROR: could not obtain lock on relation orders"
TERMS = ["`make migrate` passes"]


def last_words(talk):
    transcript = talk.tools.get_session(session_id=talk.session_id)["transcript"]
    return [each["reasoning"] for each in transcript if each.get("reviewer_kind") == "evidence"][-1]


def test_it_quotes_the_command_and_the_error_but_the_chain_does_not(talk):
    talk.get_stuck("make migrate", LOCKED)
    review = talk.tools.submit_thesis(
        reasoning="I was hasty", root_cause="x", proposed_conditions=["tests pass"]
    )
    concerns = " ".join(each["text"] for each in review["concerns"])
    assert all(part in concerns for part in ("`make migrate`", LOCKED, "No file was edited", "should name"))
    assert [name for name, rows in talk.world.dump().items() if LOCKED in str(rows)] == ["excerpts"]


@pytest.mark.parametrize(
    "cause", ["x", "The command failed with an error", "I could not get it on the first run"]
)
def test_it_agrees_only_once_the_author_speaks_to_the_evidence(talk, cause):
    talk.get_stuck("make migrate", LOCKED)
    review = talk.argue(TERMS, cause)
    assert (review.get("outcome"), review["whose_move"]) == (None, "author")
    assert "Name the command or the error" in last_words(talk)
    assert "Name the command or the error" in str(review)
    answer = talk.tools.submit_synthesis(reasoning="My own psql session has locked orders.", agrees=True)
    assert answer["outcome"] == "resume"


@pytest.mark.parametrize(
    "cause", ["test_rounds_up expects half-up", "price.py truncates", "I ran pytest before the fix"]
)
def test_the_test_the_file_or_the_command_will_do(talk, cause):
    talk.get_stuck(PYTEST.command, PYTEST.red)
    assert talk.argue(["tests pass"], cause)["outcome"] == "resume"


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("database is locked", "I left a lock behind"),
        ("stale cache entry", "An old answer was cached"),
        ("no such table", "The migration comes too early"),
        ("HTTP 403 Forbidden", "My token gets a 403"),
    ],
)
def test_another_form_of_the_errors_word_will_do(talk, error, cause):
    talk.get_stuck("make migrate", error)
    assert talk.argue(TERMS, cause)["outcome"] == "resume"


@pytest.mark.parametrize(
    "cause", ["f() returns 1 but test_f expects 2", "test_app.py is off by 1", "因为test_f期望2"]
)
def test_a_name_will_do_although_its_parts_are_common(talk, cause):
    talk.get_stuck("pytest", "FAILED test_app.py::test_f - assert 1 == 2\n1 failed in 0.01s")
    assert talk.argue(["tests pass"], cause)["outcome"] == "resume"


def test_it_does_not_vouch_for_the_cause_that_it_accepts(talk):
    talk.get_stuck("make migrate", LOCKED)
    assert talk.argue(TERMS, "make migrate fails because the office wifi is slow")["outcome"] == "resume"
    assert CANNOT_JUDGE in last_words(talk)


def test_after_failing_tests_it_counters_a_metric_with_an_outcome(talk):
    talk.get_stuck(PYTEST.command, PYTEST.red)
    review = talk.tools.submit_thesis(
        reasoning="I was hasty", root_cause="price.py truncates", proposed_conditions=["S < 0.8"]
    )
    assert review["conditions"][0]["readings"] == [f"`{PYTEST.command}` passes within 10 check-ins"]
    assert talk.tools.agree(terms_id=review["terms_id"])["outcome"] == "resume"


@pytest.mark.parametrize(
    "beside", [[], ["rejects <= 1 for 10 check-ins"], ["`make build` passes within 50 check-ins"]]
)
def test_a_metric_is_no_outcome_of_a_build_that_failed(talk, beside):
    talk.get_stuck("make build", LOCKED)
    review = talk.tools.submit_thesis(
        reasoning="I was hasty", root_cause="orders is locked", proposed_conditions=["S < 0.8", *beside]
    )
    assert review["conditions"][0]["readings"] == ["`make build` passes within 10 check-ins"]
    assert talk.tools.agree(terms_id=review["terms_id"])["outcome"] == "resume"


@pytest.mark.parametrize("command", ["ls /no/such/folder", "./upload.sh /no/such/folder"])
def test_a_metric_will_do_after_a_command_that_is_no_check(talk, command):
    talk.get_stuck(command, "cannot access '/no/such/folder': No such file or directory")
    review = talk.argue(
        ["Entropy below 0.8 within 5 check-ins"], "The path /no/such/folder was never created"
    )
    assert review["outcome"] == "resume"


def test_an_author_that_cannot_mend_the_tests_may_promise_not_to_repeat_them(talk):
    talk.get_stuck(PYTEST.command, PYTEST.red)
    assert talk.argue(["repeats <= 1 for 10 check-ins"], "price.py was broken before")["outcome"] == "resume"


def test_an_author_that_never_speaks_to_it_is_not_resumed(talk):
    talk.get_stuck("make migrate", LOCKED)
    review = talk.argue(TERMS, "x")
    while review["whose_move"] == "author":
        review = talk.tools.submit_synthesis(reasoning=fresh("Trust me"), agrees=True)
    assert (review["outcome"], talk.tools.identity()["status"]) == ("block", "paused")


def test_its_counter_offer_starts_with_the_command(talk):
    talk.get_stuck("make migrate", LOCKED)
    review = talk.tools.thesis(["S < 0.8 within 50 check-ins"])
    assert review["conditions"][0]["readings"] == ["`make migrate` passes within 10 check-ins"]
    assert talk.tools.agree(terms_id=review["terms_id"])["outcome"] == "resume"


def test_with_nothing_kept_it_asks_for_nothing(make_talk):
    talk = make_talk(record={"excerpts": False})
    talk.get_stuck("make migrate", LOCKED)
    assert talk.argue(TERMS, "I was hasty")["outcome"] == "resume"
