"""Each thing that needs a person is announced once, when it is due."""

from sqlalchemy import event

from dialectic_mcp.rules.review.moves import Synthesis
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.views import inbox
from tests.console.databases import on_both
from tests.notify.desks import Announcer, escalate
from tests.record.story import exported, verified
from tests.world import LIFTING, in_talks, on_probation

DAY = 86400
ATTESTED = "Add a regression test for the retry bug"


def test_an_escalation_goes_out_at_once_and_once(world, desk, announce):
    author = world.agent("builder")
    session_id = escalate(author, issue_description="Which of the two indexes to keep")
    announce()
    (text,) = desk.texts
    assert text.splitlines()[:-1] == [
        "Dialectic: builder needs your decision",
        "Agent: builder",
        "What: It asks for a second opinion.",
        "Why: A side asked for a person.",
        f"Review: {session_id}",
    ]
    assert "dialectic inbox" in text.splitlines()[-1]
    assert desk.items[0]["operator_command"] == world.service.read(inbox.items, 1)[0].operator_command

    author.thesis(session_id=session_id)
    for _ in range(2):
        announce()
        Announcer(world)()
        world.later(30 * DAY)
    escalate(author)
    announce()
    Announcer(world)()
    assert [each["session_id"] == session_id for each in desk.items] == [True, False]


@on_both
def test_a_review_that_comes_back_to_the_operator_is_announced_again(world, desk, announce):
    author, _, session_id = in_talks(world)
    author.end_review(end="escalate", reasoning="A person should choose")
    announce()
    objection = Synthesis("The lock may be a live job's", agrees=False, conditions=tuple(LIFTING))
    world.operator(deciding.answer_as_operator, session_id, objection, ("Who holds the lock?",))
    announce()
    assert desk.needs == ["decide"]
    author.disagree()
    announce()
    author.end_review(end="escalate", reasoning="Please just decide it")
    announce()
    assert desk.needs == ["decide", "review", "decide"]


def test_the_notifier_itself_brings_the_deadline_that_escalates(world, desk, announce):
    in_talks(world)
    announce()
    assert desk.needs == []
    world.later(3 * 3600)
    announce()
    assert [(each["need"], each["ended_by"]) for each in desk.items] == [("decide", "timeout")]


def test_a_pause_goes_out_after_two_minutes_without_a_review(world, desk, announce):
    author = world.agent("builder")
    for count in (1, 2):
        author.get_stuck()
        world.later(119)
        announce()
        assert len(desk.items) == count - 1
        for _ in range(2):
            world.later(2)
            author.succeed()
            announce()
            assert desk.needs == ["resume"] * count
        world.operator(deciding.resume, "builder", "Go on")
    assert "Cause: Stuck: the same action failed the same way 3 times." in desk.texts[0]


@on_both
def test_a_pause_under_review_waits_until_two_minutes_after_a_block(world, desk, announce):
    _, reviewer, _ = in_talks(world)
    world.later(200)
    announce()
    reviewer.end_review(end="block", reasoning="The lock belongs to a live job")
    world.later(119)
    announce()
    assert desk.needs == []
    world.later(122)
    announce()
    assert desk.needs == ["resume"]


def test_a_pause_whose_review_the_operator_blocked_is_not_news(world, desk, announce):
    _, _, session_id = in_talks(world)
    world.operator(deciding.decide, session_id, "block", "Not today")
    world.later(500)
    announce()
    assert desk.needs == []


def test_zero_turns_pauses_off(make_world, desk):
    world = make_world(notify={"command": desk.command, "pause_after": 0})
    announce = Announcer(world)
    world.agent("builder").get_stuck()
    world.later(500)
    announce()
    assert desk.needs == []


@on_both
def test_evidence_goes_out_when_it_falls_to_the_operator(world, desk, announce):
    author, _, session_id = on_probation(world, [*LIFTING, ATTESTED])
    term = author.get_session(session_id=session_id)["conditions"][1]["id"]
    author.attest(condition_id=term, note="test_retry_gives_up in tests/test_orders.py covers it")
    for _ in range(5):
        author.succeed()
    announce()
    assert desk.needs == []
    for _ in range(2):
        world.later(DAY + 1)
        announce()
        assert [(each["need"], each["conditions"][0]["id"]) for each in desk.items] == [("attest", term)]


@on_both
def test_idle_terms_go_out_once(world, desk, announce):
    on_probation(world, LIFTING)
    for seconds in (DAY + 1, 60):
        world.later(seconds)
        announce()
        Announcer(world)()
        assert desk.needs == ["idle_terms"]


@on_both
def test_of_an_old_inbox_only_the_newest_go_out(world, desk):
    old = [escalate(world.agent(f"old-{number}")) for number in range(8)]
    world.later(1)
    first, second = Announcer(world), Announcer(world)
    first()
    second()
    assert [each["session_id"] for each in desk.items] == old[-3:]
    assert ["Older things wait" in each for each in desk.texts] == [False, False, True]

    new = [escalate(world.agent(f"new-{number}")) for number in range(8)]
    second()
    assert [each["session_id"] for each in desk.items[3:]] == new


def test_turning_it_on_again_after_a_long_time_does_not_flood(world, desk, announce):
    announce()
    for number in range(6):
        escalate(world.agent(f"old-{number}"))
    world.later(DAY)
    Announcer(world)()
    assert len(desk.items) == 3


def test_an_idle_look_writes_nothing_and_loads_nothing(world, announce):
    escalate(world.agent("builder"))
    world.agent("tester").get_stuck()
    world.later(121)
    announce()
    statements = []
    engine = world.service.database.engine
    event.listen(engine, "checkout", lambda driver, *_: driver.set_trace_callback(statements.append))
    announce()
    assert {each.split()[0] for each in statements} - {"COMMIT", "ROLLBACK"} == {"BEGIN", "SELECT"}
    assert "BEGIN IMMEDIATE" not in statements
    assert not [each for each in statements if ".doc" in each]


@on_both
def test_notices_are_no_part_of_the_record(world, desk, announce, tmp_path):
    escalate(world.agent("builder"))
    before = exported(world.db)
    announce()
    assert desk.needs == ["decide"]
    exporting.backup(world.service.settings.db, tmp_path / "copy.db")
    assert exported(world.db) == before == exported(tmp_path / "copy.db")
    assert verified(world.db).problems == []
