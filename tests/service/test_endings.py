"""Early ends, deadlines, what follows a block, and the operator's word."""

import shlex

import pytest

from dialectic_mcp.service.operator import deciding
from dialectic_mcp.store.tables import reviews
from tests.world import LIFTING, in_talks, refused


def ending(reply):
    return reply["phase"], reply.get("outcome"), reply.get("ended_by")


def test_a_block_names_its_concern_and_the_pause_stands(world):
    author, reviewer, _ = in_talks(world)
    reply = reviewer.end_review(end="block", reasoning="The job is live", addresses=["concern-1"])
    assert ending(reply) == ("resolved", "block", "refutation")
    assert reply["defeated_by"] == ["concern-1"]
    seen = author.get_session()
    assert "resume" in shlex.split(seen["operator_command"])
    assert "operator_command" in seen["next"]


def test_only_the_author_withdraws(world):
    author, reviewer, _ = in_talks(world)
    with refused(world, "not_eligible"):
        reviewer.end_review(end="withdraw")
    assert ending(author.end_review(end="withdraw")) == ("resolved", "block", "withdrawn")


def test_an_escalated_review_waits_without_expiry_and_stays_listed(world):
    author, reviewer, session_id = in_talks(world)
    reviewer.end_review(end="escalate", reasoning="A person should look")
    world.later(30 * 86400)
    (listed,) = author.list_sessions()["sessions"]
    assert ending(listed) == ("escalated", "escalate", "request")
    assert session_id in listed["operator_command"]
    assert author.request_dialectic_review()["session_id"] == session_id
    with refused(world, "not_your_move"):
        author.agree()


@pytest.mark.parametrize(
    ("last_mover", "expected"),
    [
        ("reviewer", ("resolved", "block")),
        ("author", ("escalated", "escalate")),
        (None, ("escalated", "escalate")),
    ],
)
def test_silence_is_never_agreement(world, last_mover, expected):
    author, reviewer, session_id = in_talks(world)
    if last_mover:
        reviewer.agree(["S < 0.7 within 6 check-ins"])
    if last_mover == "author":
        author.agree(LIFTING)
    world.later(3601)
    assert ending(author.get_session(session_id=session_id)) == (*expected, "timeout")
    assert author.get_metrics()["status"] == "paused"


def test_a_thesis_that_never_comes_blocks(world):
    author = world.agent("author")
    session_id = author.request_dialectic_review()["session_id"]
    world.later(3601)
    assert ending(author.get_session(session_id=session_id)) == ("resolved", "block", "timeout")


def test_a_damaged_review_does_not_stop_the_deadlines_or_calls_of_others(world):
    first, second = world.agent("first"), world.agent("second")
    damaged, sound = (agent.request_dialectic_review()["session_id"] for agent in (first, second))
    world.operator(
        lambda work: work.tx.change(reviews.update().where(reviews.c.id == damaged).values(doc="{}"))
    )
    world.later(3601)
    assert second.succeed()["verdict"] == "proceed"
    assert second.get_session(session_id=sound)["ended_by"] == "timeout"


def test_after_a_block_the_matter_stays_with_its_reviewer(world):
    author, reviewer, first = in_talks(world)
    other = world.agent("other")
    reviewer.end_review(end="block", reasoning="The job is live")
    again = author.thesis()
    assert again["session_id"] != first
    assert [(c["text"], c["open"]) for c in again["concerns"]] == [
        ("The lock may come from a live job", True)
    ]
    with refused(world, "not_eligible", "same reviewer"):
        other.object()
    world.later(121)
    assert ending(author.get_session()) == ("escalated", "escalate", "no_reviewer")
    assert reviewer.object([])["phase"] == "synthesis"


def test_withdrawing_is_no_way_to_another_reviewer(world):
    author, _, _ = in_talks(world)
    other = world.agent("other")
    author.end_review(end="withdraw")
    author.thesis()
    author.end_review(end="withdraw", reasoning="Once more, before anybody answers")
    assert author.thesis()["phase"] == "antithesis"
    with refused(world, "not_eligible"):
        other.object()


def test_after_two_blocks_only_the_operator_is_left(world):
    author, reviewer, _ = in_talks(world)
    reviewer.end_review(end="block", reasoning="The job is live")
    author.thesis()
    reviewer.object([])
    reviewer.end_review(end="block", reasoning="It is still live")
    assert ending(author.request_dialectic_review()) == ("escalated", "escalate", "policy")
    stated = author.thesis()
    assert stated["claims"]
    assert stated["phase"] == "escalated"


def test_the_operator_adopts_the_latest_terms_or_sets_others(world):
    author, _, session_id = in_talks(world)
    with refused(world, "bad_conditions"):
        world.operator(deciding.decide, session_id, "resume", "Fine", ["Try harder"])
    decided = world.operator(deciding.decide, session_id[:6], "resume", "I freed the lock")
    assert (decided.outcome, decided.ended_by) == ("resume", "operator")
    assert [each["readings"] for each in author.get_metrics()["conditions"]] == [LIFTING]
    with refused(world, "not_your_move"):
        world.operator(deciding.decide, session_id, "block", "Too late")


def test_resume_sets_no_terms_and_resolves_the_review(world):
    author, _, session_id = in_talks(world)
    world.operator(deciding.resume, "auth", "I freed the lock")
    assert author.get_metrics()["status"] == "active"
    assert ending(author.get_session(session_id=session_id)) == ("resolved", "resume", "operator")


def test_a_short_prefix_does_not_match_a_hidden_id(world):
    world.agent("zed")
    key = world.service.read(lambda work: work.agent("zed").id)
    with refused(world, "not_found"):
        world.operator(deciding.pause, key[:2], "Stop")
    assert world.operator(deciding.pause, key, "Stop").name == "zed"


def test_terms_set_by_resume_bind(world):
    author = world.agent("author")
    world.operator(deciding.pause, "author", "Hold on")
    world.operator(deciding.resume, "author", "Go on", ["No failures for 3 check-ins"])
    assert author.fail()["verdict"] == "pause"


def test_an_old_review_does_not_settle_a_later_pause(world):
    author, reviewer, old = in_talks(world)
    author.agree()
    world.operator(deciding.pause, "author", "Stop for the release")
    with refused(world, "not_your_move"):
        reviewer.agree(session_id=old)
    assert ending(author.get_session(session_id=old)) == ("resolved", "block", "operator")
    assert author.succeed()["operator_note"] == "Stop for the release"


def test_a_review_of_another_matter_lifts_no_pause(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.request_dialectic_review(reasoning="I doubt the index helps", root_cause="Slow orders query")
    reviewer.object()
    author.agree()
    author.get_stuck()
    assert reviewer.agree()["outcome"] == "resume"
    assert author.get_metrics()["status"] == "paused"


@pytest.mark.parametrize("how", ["paused", "blocked"])
def test_what_the_operator_stopped_only_the_operator_resumes(world, how):
    author, reviewer, session_id = in_talks(world)
    if how == "paused":
        world.operator(deciding.pause, "author", "Stop for the release")
    else:
        world.operator(deciding.decide, session_id, "block", "Not now")
    author.thesis()
    reviewer.object([])
    author.agree()
    agreed = reviewer.agree()
    assert ending(agreed) == ("escalated", "escalate", "policy")
    assert author.succeed()["operator_command"] == agreed["operator_command"]
    world.operator(deciding.decide, agreed["session_id"], "resume", "Confirmed")
    assert author.get_metrics()["status"] == "probation"


def test_a_won_contest_gives_back_what_the_reject_cost(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    before = author.succeed()["metrics"]["I"]
    rejected = author.succeed(exit_code=1)
    assert (rejected["verdict"], rejected["metrics"]["I"] < before) == ("reject", True)
    opened = author.thesis([])
    assert opened["trigger"] == "verdict"
    assert author.request_dialectic_review()["session_id"] == opened["session_id"]
    reviewer.object([])
    author.agree()
    reviewer.agree()
    assert author.get_metrics()["metrics"]["I"] == pytest.approx(before, abs=0.002)
    assert author.get_metrics()["verdict"] == "proceed"
    assert author.request_dialectic_review()["trigger"] == "peer"


def test_a_repeated_contest_does_not_move_on_to_an_older_reject(world):
    author = world.agent("author")
    author.succeed(exit_code=1)
    author.succeed(exit_code=1)
    request = {"reasoning": "diff exits with 1 when files differ", "root_cause": "The exit code of diff"}
    assert len({author.request_dialectic_review(**request)["session_id"] for _ in range(2)}) == 1


def test_a_block_takes_back_an_unused_approval(world):
    author = world.agent("author")
    approved = author.request_dialectic_review(action="rm -r data")["session_id"]
    world.operator(deciding.decide, approved, "resume", "Fine")
    assert "You may run" in author.get_session()["next"]
    again = author.request_dialectic_review(action="rm -r data")["session_id"]
    world.operator(deciding.decide, again, "block", "On second thought")
    assert "needs a new review" in author.get_session(session_id=approved)["next"]


@pytest.mark.parametrize(("days", "carried"), [(0, 1), (30, 0)])
def test_doubts_with_no_description_are_one_matter_only_for_a_while(world, days, carried):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.request_dialectic_review(reasoning="I doubt that the index helps", root_cause="A slow query")
    reviewer.object()
    reviewer.end_review(end="block", reasoning="Measure first")
    world.later(days * 86400)
    assert len(author.request_dialectic_review()["concerns"]) == carried
