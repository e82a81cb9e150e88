import pytest
from sqlalchemy import event

from dialectic_mcp.cli.arguments import seconds_of
from dialectic_mcp.service.views import inbox, reviews
from tests.cli.console import DAY, DROP, TEST, escalated
from tests.world import LIFTING, in_talks, on_probation

ONE_FAILURE = "failures <= 1 for 10 check-ins"


def test_sessions_are_listed_newest_first_and_filtered(operator):
    world = operator.world
    operator.go_back(3 * 3600)
    _, reviewer, resumed = on_probation(world, LIFTING)
    operator.go_back(60)
    waiting = escalated(reviewer)
    other = world.agent("other")
    blocked = escalated(other)
    operator("decide", blocked, "block", "--reason", "No backup")
    seat = other.request_dialectic_review(reasoning="I will split it.", root_cause="app.py is too long")[
        "session_id"
    ]

    def ids(*filters):
        return [each["session_id"] for each in operator.json("sessions", *filters)]

    assert ids() == [seat, blocked, waiting, resumed]
    assert ids("--agent", "rev") == [waiting, resumed]
    assert ids("--agent", "reviewer", "--status", "open") == [waiting]
    assert ids("--agent", "author", "--status", "mine") == [resumed]
    assert ids("--phase", "Resolved") == [blocked, resumed]
    assert ids("--phase", "escalated") == ids("--outcome", "escalate") == [waiting]
    assert ids("--outcome", "block") == [blocked]
    assert ids("--since", "90m") == [seat, blocked, waiting]
    assert ids("--status", "needs_reviewer") == [seat, waiting]
    assert ids("--status", "mine") == []
    assert "more" in operator.run("sessions", "--limit", "3").err
    assert operator.run("sessions", "--limit", "4").err == ""
    assert ids("--limit", "1") == [seat]


@pytest.mark.parametrize(
    ("age", "seconds"), [("90m", 5400), ("2H", 7200), ("3 days", 3 * DAY), ("1h30m", 5400), ("1.5h", 5400)]
)
def test_ages_are_read_as_people_type_them(age, seconds):
    assert seconds_of(age) == seconds


def test_show_as_json_is_the_reply_of_get_session(operator):
    author, _, session_id = on_probation(operator.world, LIFTING)
    shown, got = operator.json("show", session_id[:6].upper()), author.get_session(session_id=session_id)
    assert shown.keys() == got.keys()
    assert {key for key in got if shown[key] != got[key]} <= {"next", "their_reasoning"}


def test_show_tells_the_conversation_in_order(local):
    author, reviewer, session_id = in_talks(local.world, ["Entropy below 0.8 within 5 check-ins"])
    author.agree(terms_id=reviewer.agree([ONE_FAILURE])["terms_id"])
    author.fail(), author.fail()
    told = local("show", session_id)
    steps = [
        "Stuck: the same action",
        "claim-1    A stale session holds the lock",
        "(read as S < 0.8 within 5 check-ins)",
        "concern-1  The lock may come from a live job (the server's guess: claim-1, A stale",
        "Drops      S < 0.8 within 5 check-ins",
        f"Adds       {ONE_FAILURE}",
        "author agrees",
        "Outcome    resume",
        f"{session_id}.1 breached",
    ]
    places = [told.index(step) for step in steps]
    assert places == sorted(places)


def test_show_tells_an_internal_review(local):
    thinker = local.world.agent("thinker")
    session_id = thinker.request_dialectic_review(
        mode="internal", reasoning="A cache halves the latency.", root_cause="The catalog query is slow"
    )["session_id"]
    thinker.object(
        ["Prices change each minute, so cached rows would sell goods at stale prices"], contradicts=["2"]
    )
    thinker.end_review(end="block", reasoning="Stale prices cost more", addresses=["concern-1"])
    told = local("show", session_id)
    assert "as its own critic raises 1 concern" in told
    assert "The thesis was refuted, by concern-1" in told
    assert local.json("stats")["internal"] == 1


def test_agents_show_where_they_are_and_who_holds_them(operator):
    root = operator.world.agent("root", client="cursor", cwd="/srv/shop")
    root.delegate("helper")
    root.get_stuck()
    operator.world.later(10)
    operator.world.agent("late")
    listed = {each["agent"]: each for each in operator.json("agents")}
    assert next(iter(listed)) == "late"
    assert (listed["root"]["host"], listed["root"]["cwd"], listed["root"]["check_ins"]) == (
        "cursor",
        "/srv/shop",
        3,
    )
    assert listed["root"]["last_activity"] < listed["late"]["last_activity"]
    assert listed["root/helper"]["status"] == "paused"
    operator.paste(listed["root/helper"]["operator_command"])
    assert operator.json("agent", "root/h")["status"] == "active"


def test_an_agent_has_sparklines_and_its_record(operator):
    author, _, session_id = on_probation(operator.world, LIFTING)
    replies = [author.succeed() for _ in range(3)]
    detail = operator.json("agent", "author")
    assert [each["metrics"] for each in detail["history"][-3:]] == [each["metrics"] for each in replies]
    assert detail["record"] == {"kept": 1, "breached": 0}
    assert [(each["id"], each["state"]) for each in detail["settled_conditions"]] == [
        (f"{session_id}.1", "met")
    ]
    bars = next(
        line for line in operator("agent", "author").splitlines() if line.startswith("S entropy")
    ).split()[-1]
    assert len(bars) == 6
    assert bars[0] < bars[2] > bars[-1]


def test_stats_charge_terms_to_whoever_accepted_them(operator):
    world = operator.world
    author, reviewer, _ = in_talks(world, [*LIFTING, ONE_FAILURE])
    world.later(30)
    author.agree(), reviewer.agree()
    for step in [author.succeed] * 3 + [author.fail] * 2:
        step()
    second = author.thesis([ONE_FAILURE])["session_id"]
    reviewer.object()
    operator("decide", second, "resume", "--reason", "Once more")
    escalated(reviewer)
    stats = operator.json("stats")
    assert stats["outcomes"] == {"resume": 2, "block": 0, "escalate": 1}
    assert stats["ended_by"]["resume"] == {"agreement": 1, "operator": 1}
    assert stats["terms"] == {"kept": 1, "breached": 1, "pending": 1, "breach_rate": 0.5}
    assert [(each["reviewer"], each.get("breach_rate"), each["pending"]) for each in stats["reviewers"]] == [
        ("reviewer", 0.5, 0),
        ("operator", None, 1),
    ]
    assert 29 < stats["seconds_to_resolve"]["median"] <= stats["seconds_to_resolve"]["max"]
    assert operator.json("stats", "--since", "1s")["sessions"] == 0
    assert "1 kept, 1 breached (50%)" in operator("stats")


def test_the_inbox_shows_the_whole_action_and_its_command_approves_it(operator):
    action = f"{'echo ok; ' * 100}{DROP}"
    session_id = escalated(operator.world.agent("author"), action)
    (item,) = operator.json("inbox")
    assert (item["need"], item["session_id"], item["action"]) == ("decide", session_id, action)
    assert action in operator("inbox")
    assert action in operator.paste(item["operator_command"])
    assert operator.json("show", session_id)["outcome"] == "resume"
    assert operator("inbox") == "Nothing needs you.\n"


def test_a_pause_is_in_the_inbox_once(operator):
    author, reviewer, session_id = in_talks(operator.world)

    def needs():
        return [(each["need"], each["agent"], each["session_id"]) for each in operator.json("inbox")]

    assert needs() == [("resume", "author", session_id)]
    reviewer.end_review(end="escalate", reasoning="I cannot see the lock")
    assert needs() == [("decide", "author", session_id)]
    assert "I cannot see the lock" in operator("inbox")
    operator("review", session_id, "--reasoning", "I can see the lock")
    assert needs() == [("review", "author", session_id)]
    assert "claim-1" in operator.paste(operator.json("inbox")[0]["operator_command"])
    operator("review", session_id, "--agree", "--reasoning", "The lock is gone")
    assert needs() == [("resume", "author", session_id)]
    author.agree()
    assert needs() == []


def test_an_abandoned_pause_leaves_the_inbox_unless_its_review_is_open(operator):
    operator.go_back(2 * DAY)
    gone, waiting, back, root = (operator.world.agent(name) for name in ("gone", "waiting", "back", "root"))
    helper = root.delegate("helper")
    for agent in (gone, waiting, back, root):
        agent.get_stuck()
    waiting.request_dialectic_review()
    waiting.end_review(end="escalate", reasoning="I need a person")
    operator.go_back(60)
    back.succeed(), helper.succeed()
    assert {each["agent"] for each in operator.json("inbox")} == {"waiting", "back", "root"}
    ran = operator.run("inbox", "--limit", "2")
    assert (ran.out.count("--reason"), "more" in ran.err) == (2, True)


def test_unjudged_evidence_and_idle_terms_are_in_the_inbox(operator):
    operator.go_back(2 * DAY)
    author, _, session_id = on_probation(operator.world, [*LIFTING, TEST])
    author.attest(condition_id=f"{session_id}.2", note="See test_retry.py")
    evidence, idle = operator.json("inbox")
    assert (evidence["need"], evidence["conditions"][0]["evidence"]) == ("attest", "See test_retry.py")
    assert (idle["need"], [each["id"] for each in idle["conditions"]]) == ("idle_terms", [f"{session_id}.1"])
    operator.paste(evidence["operator_command"]), operator.paste(idle["operator_command"])
    assert [each["need"] for each in operator.json("inbox")] == ["resume"]
    assert operator.json("show", session_id)["conditions"][1]["state"] == "met"


def test_sqlite_never_goes_through_resolved_reviews_for_what_is_open(local):
    in_talks(local.world)
    service, asked = local.world.service, []
    event.listen(service.database.engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    service.read(inbox.items, 10)
    service.read(reviews.listed, 10, agent="author", phase="synthesis")
    service.read(reviews.listed, 10, outcome="escalate")
    with service.database.engine.connect() as connection:
        queries = [each for each in asked if "FROM reviews" in each[0]]
        steps = [
            row[-1]
            for sql, values in queries
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)
        ]
    small = ("reviews_due", "reviews_open", "reviews_one_open", "reviews_for_operator", "matter=?", "(id=?)")
    of_reviews = [step for step in steps if " reviews" in step]
    assert of_reviews
    assert [step for step in of_reviews if not any(index in step for index in small)] == []


def test_a_disputed_finding_is_shown_beside_the_one_it_would_replace(local):
    first, second = local.world.agent("first"), local.world.agent("second")
    first.record_finding(summary="The API listens on 8080", subject="api port", value="8080")
    session_id = second.record_finding(summary="The API moved to 9090", subject="api port", value="9090")[
        "session_id"
    ]
    second.end_review(end="escalate", reasoning="Only a person can see the config")
    for page in (local("inbox"), local("show", session_id)):
        assert "Finding    The API moved to 9090 [api port = 9090]" in page
        assert "Against    The API listens on 8080 [api port = 8080]" in page
        assert "supersede" in page
