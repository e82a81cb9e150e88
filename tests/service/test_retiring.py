"""What retiring an agent changes, what it leaves, and how the agent comes back."""

import json

import pytest

from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.notices import needs
from dialectic_mcp.service.operator import deciding, retiring
from dialectic_mcp.service.views import agents, events, inbox, screens
from tests.record.story import exported, load, parsed, sql, verified
from tests.report.scenes import html_of
from tests.world import LIFTING, World, fresh, in_talks, on_probation, refused

ATTESTED = "Add a regression test for the retry bug"


def retire(world, name):
    return world.operator(retiring.retire, name)


def listed(world, **wanted):
    return sorted(each.agent for each in world.service.read(agents.listed, agents.Wanted(**wanted)))


def needed(world):
    return [(each.need, each.agent) for each in world.service.read(inbox.items, 10)]


def asks(author):
    return author.request_dialectic_review(
        action="make deploy", reasoning=fresh("Tested"), root_cause="A fix"
    )


def test_its_seat_goes_to_another_without_what_it_agreed_to(world):
    author, reviewer, session_id = in_talks(world)
    other = world.agent("other")
    reviewer.agree()
    assert retire(world, "reviewer").freed == [session_id]
    session = author.get_session()
    assert (session["phase"], session.get("reviewer")) == ("antithesis", None)
    assert reviewer.identity()["waiting"] == []
    assert other.identity()["waiting"] == [{"session_id": session_id, "need": "review"}]
    other.object()
    assert "outcome" not in author.agree()


def test_with_nobody_else_at_hand_it_resumes_nothing(world):
    author, _, _ = in_talks(world)
    author.agree()
    retire(world, "reviewer")
    session = author.get_session()
    assert (session["reviewer_kind"], session.get("outcome")) == ("evidence", None)
    assert author.get_metrics()["status"] == "paused"


def test_no_seat_is_kept_for_it(world):
    world.agent("peer")
    retire(world, "peer")
    assert asks(world.agent("author"))["ended_by"] == "no_reviewer"


def test_its_first_claim_on_a_dispute_ends(world):
    ann, bob, cat = (world.agent(name) for name in ("ann", "bob", "cat"))
    for agent, value in ((ann, 30), (bob, 60)):
        agent.record_finding(summary=f"The pool holds {value}", subject="pool size", value=value)
    session_id = bob.thesis([])["session_id"]
    assert retire(world, "ann").freed == [session_id]
    assert cat.object()["reviewer"] == "cat"


def test_what_it_blocked_goes_to_the_operator_and_to_no_other_peer(world):
    author, reviewer, other = (world.agent(name) for name in ("author", "reviewer", "other"))
    asks(author)
    reviewer.object()
    reviewer.end_review(end="block", reasoning="There is no backup")
    session_id = asks(author)["session_id"]
    assert retire(world, "reviewer").freed == [session_id]
    assert needed(world) == [("decide", "author")]
    with refused(world, "not_eligible", "same reviewer"):
        other.object(session_id=session_id)


@pytest.mark.parametrize("given", ["before", "after"])
def test_evidence_that_it_would_judge_goes_to_the_operator(world, given):
    author, _, session_id = on_probation(world, [*LIFTING, ATTESTED])
    if given == "after":
        retire(world, "reviewer")
    author.attest(condition_id=f"{session_id}.2", note="It is in tests/test_retry.py")
    retire(world, "reviewer")
    assert needed(world) == [("attest", "author")]


def test_its_pause_and_its_own_review_stay(world):
    author, _, session_id = in_talks(world)
    done = retire(world, "author")
    assert (done.freed, done.still_open, done.still_paused) == ([], [session_id], ["author"])
    assert needed(world) == []
    assert world.service.read(events.totals).paused == 0
    assert author.get_session()["phase"] == "synthesis"
    assert author.succeed()["verdict"] == "pause"
    assert needed(world) == [("resume", "author")]


def test_its_terms_stay_but_no_longer_ask_for_the_operator(world):
    author, _, _ = on_probation(world, LIFTING)
    world.later(86401)
    assert needed(world) == [("idle_terms", "author")]
    retire(world, "author")
    assert needed(world) == world.service.read(needs.look, {})[0] == []
    assert author.succeed()["status"] == "probation"


def test_its_pause_stays_in_the_inbox_while_it_holds_another(world):
    secret = world.operator(tokens.add, "fleet")
    root = world.agent("fleet", proof="bearer")
    root.delegate("one").get_stuck()
    world.later(200)
    retire(world, "fleet/one")
    assert root.succeed()["verdict"] == "pause"
    assert needed(world) == [("resume", "fleet/one")]
    assert len(world.service.read(needs.look, {})[0]) == 1
    retire(world, "fleet")
    assert needed(world) == world.service.read(needs.look, {})[0] == []
    assert tokens.bearer_of(world.service, secret).name == "fleet"


def test_those_under_it_go_with_it_and_each_comes_back_alone(world):
    root = world.agent("root")
    one, _ = root.delegate("one"), root.delegate("one-more")
    world.agent("root-2")
    assert retire(world, "root/one").retired == ["root/one"]
    assert retire(world, "root").retired == ["root", "root/one-more"]
    assert listed(world) == ["root-2"]
    one.succeed()
    assert listed(world) == ["root-2", "root/one"]
    assert retire(world, "root").retired == ["root/one"]


@pytest.mark.parametrize("work", ["succeed", "object"])
def test_work_brings_it_back_and_reading_does_not(world, work):
    agent = world.agent("agent")
    session_id = asks(world.agent("author"))["session_id"]
    retire(world, "agent")
    agent.identity(), agent.get_metrics(), agent.get_session(session_id=session_id)
    assert listed(world, retired=True) == ["agent"]
    getattr(agent, work)()
    assert listed(world, retired=True) == []
    assert agent.identity()["waiting"][0]["session_id"] == session_id


def test_the_console_and_the_report_hide_it(world):
    world.agent("kept-agent")
    world.agent("gone-agent").get_stuck()
    world.operator(deciding.pause, "kept-agent", 'It wrote "retired":true')
    retire(world, "gone-agent")
    for status, names in (("", ["kept-agent"]), ("paused", ["kept-agent"]), ("retired", ["gone-agent"])):
        assert [each.agent for each in world.service.read(screens.of_agents, status, "", 1).rows] == names
    latest, *_ = world.service.read(screens.of_agent, "gone-agent", None, "", None).timeline.events.values()
    assert (latest.word, latest.text) == ("retired", "Retired by operator.")
    html = html_of(world)
    assert "gone-agent" not in html
    assert "Retired, and not shown or counted: 1 agent." in html


def test_an_event_that_is_no_work_leaves_it_retired_and_unhiding_it_is_detected(world):
    world.agent("agent")
    retire(world, "agent")
    world.operator(deciding.pause, "agent", "Stay put")
    assert listed(world, retired=True) == ["agent"]
    assert verified(world.db).problems == []
    sql(world, "UPDATE agents SET doc = replace(doc, :field, '')", field=',"retired":true')
    assert [each.problem for each in verified(world.db).problems] == ["state"]


def test_the_record_verifies_and_moves(world, tmp_path):
    _, reviewer, _ = in_talks(world)
    world.agent("other")
    retire(world, "reviewer")
    reviewer.succeed()
    retire(world, "other")
    states = [line["state"] for line in parsed(world.db) if line["type"] == "agent"]
    assert {each["name"]: each.get("retired", "absent") for each in states} == {
        "author": "absent",
        "reviewer": "absent",
        "other": True,
    }
    assert json.dumps(parsed(world.db)).count('"data": {"agent": "operator"}') == 2
    load(tmp_path / "copy.db", exported(world.db))
    assert verified(world.db).problems == verified(tmp_path / "copy.db").problems == []
    copy = World(tmp_path / "copy.db")
    with copy.service:
        assert listed(copy, retired=True) == ["other"]
