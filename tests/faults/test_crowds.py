import time

from dialectic_mcp.machine.location import locate
from tests.faults import crowd
from tests.faults.servers import assert_holds_exactly, assert_unlocked
from tests.record.story import parsed, verified


def test_many_processes_start_at_once_on_a_new_database_and_all_write(db):
    count = 16 if locate(db).path else 6
    written = crowd.together(crowd.start_and_write, count, db, 20)
    assert_holds_exactly(db, [summary for each in written for summary in each])
    agents = [line["state"] for line in parsed(db) if line["type"] == "agent"]
    assert len(agents) == count + 1
    assert sum(each["eisv"]["check_ins"] for each in agents) == count * 20
    assert_unlocked(db)


def test_exactly_one_of_many_reviewers_gets_a_seat(world):
    world.service.clock = time.time
    authors = [world.agent(f"author-{number}") for number in range(5)]
    world.agent("peer")
    for author in authors:
        author.get_stuck()
    ids = [author.thesis()["session_id"] for author in authors]

    results = crowd.together(crowd.race_for_seats, 10, world.db, ids)
    for session_id, race in zip(ids, zip(*results, strict=True), strict=True):
        assert race.count("won") == 1
        assert set(race) <= {"won", "not_your_move", "not_eligible"}
        session = authors[0].get_session(session_id=session_id)
        assert session["reviewer"] == f"reviewer-{race.index('won')}"
        assert [each["move"] for each in session["transcript"]].count("antithesis") == 1
    assert verified(world.db).problems == []
    assert_unlocked(world.db)
