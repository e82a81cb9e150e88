"""A review that has waited for a week is offered to nobody, and is otherwise as it was."""

import pytest

from dialectic_mcp.service.views import inbox
from tests.observed import Conversation
from tests.world import LIFTING, fresh, on_probation, refused

DAY = 86400
ATTESTED = "Add a regression test for the retry bug"


def asks(author, action="make deploy"):
    reply = author.request_dialectic_review(
        action=action, reasoning=fresh("It is tested"), root_cause="A fix"
    )
    return reply["session_id"]


def offered(agent):
    return [each["session_id"] for each in agent.succeed()["waiting"]]


@pytest.mark.parametrize(("days", "is_offered"), [(6.9, True), (7.1, False), (30, False)])
def test_a_new_agent_is_told_of_a_seat_for_a_week(world, days, is_offered):
    session_id = asks(world.agent("author"))
    world.later(days * DAY)
    new = world.agent("newcomer")
    replies = [new.identity(), new.succeed(), new.list_sessions(), new.list_sessions(status="needs_reviewer")]
    assert [session_id in each["next"] for each in replies] == [is_offered] * 4
    assert offered(new) == [session_id] * is_offered
    assert ("session_id" in new.identity()) == is_offered
    if not is_offered:
        with refused(world, "not_found"):
            new.get_session()


@pytest.mark.parametrize(("days", "is_offered"), [(1, True), (30, False)])
def test_the_hook_follows_the_same_rule(make_world, days, is_offered):
    world = make_world(review={"reviewers": ["*"]})
    session_id = asks(world.agent("author"))
    world.later(days * DAY)
    assert (session_id in str(Conversation(world).ran("make"))) == is_offered


def test_a_deadline_that_is_noticed_a_month_late_does_not_make_a_review_new(world):
    world.agent("peer")
    author = world.agent("author")
    author.get_stuck()
    assert author.thesis()["phase"] == "antithesis"
    world.later(30 * DAY)
    assert offered(world.agent("new")) == []
    assert author.get_metrics()["status"] == "paused"


def test_it_stays_with_the_operator_and_can_be_taken_on_purpose(world):
    author = world.agent("author")
    session_id = asks(author)
    world.later(30 * DAY)
    new = world.agent("new")
    assert [each.session_id for each in world.service.read(inbox.items, 10)] == [session_id]
    assert [each["session_id"] for each in new.list_sessions(status="needs_reviewer")["sessions"]] == [
        session_id
    ]
    assert new.get_session(session_id=session_id)["outcome"] == "escalate"
    assert "session_id" not in new.identity()
    assert new.object()["reviewer"] == "new"
    assert offered(new) == offered(author) == [session_id]


def test_abandoned_seats_do_not_get_in_the_way_of_a_new_one(world):
    for number in range(13):
        asks(world.agent("author"), f"make deploy-{number}")
    world.later(30 * DAY)
    session_id = asks(world.agent("author"))
    new = world.agent("new")
    assert offered(new) == [session_id]
    assert new.object()["session_id"] == session_id


def test_evidence_is_pressed_on_its_reviewer_for_a_week_after_it_was_given(make_world):
    world = make_world(review={"evidence_timeout": 60 * DAY})
    author, reviewer, session_id = on_probation(world, [*LIFTING, ATTESTED])
    world.later(10 * DAY)
    author.attest(condition_id=f"{session_id}.2", note="It is in tests/test_retry.py")
    assert offered(reviewer) == [session_id]
    world.later(8 * DAY)
    assert offered(reviewer) == []
    judged = reviewer.attest(condition_id=f"{session_id}.2", note="I ran it", met=True)
    assert judged["condition"]["state"] == "met"


def test_the_setting_turns_it_off(make_world):
    world = make_world(review={"abandoned_after": 0})
    session_id = asks(world.agent("author"))
    world.later(400 * DAY)
    assert offered(world.agent("new")) == [session_id]
