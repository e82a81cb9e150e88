"""Conflicts between findings, and what their reviews do to the graph."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.knowledge import graph
from dialectic_mcp.service.findings import searching
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.store import finding_queries
from tests.world import fresh


@pytest.fixture
def team(world):
    return [world.agent(name) for name in ("ann", "bob", "cat")]


def say(agent, value, **more):
    return agent.record_finding(summary=f"The pool holds {value}", subject="pool size", value=value, **more)


def listed(world):
    found = world.service.read(searching.list_findings, "", searching.Filters(), None)
    return {each.finding_id: each for each in found}


def statuses(world, *replies):
    found = listed(world)
    return [found[reply["finding_id"]].status for reply in replies]


def argue(author, reviewer, reply):
    author.thesis([], session_id=reply["session_id"])
    reviewer.object(session_id=reply["session_id"])


def win(author, reviewer, reply):
    argue(author, reviewer, reply)
    reviewer.agree(session_id=reply["session_id"])
    return author.agree(session_id=reply["session_id"])


def lose(author, reviewer, reply):
    argue(author, reviewer, reply)
    block(reviewer, reply)


def block(reviewer, reply):
    reviewer.end_review(
        end="block", reasoning=fresh("The config says so"), addresses=["1"], session_id=reply["session_id"]
    )


def decide(world, reply, outcome):
    world.operator(deciding.decide, reply["session_id"], outcome, "I checked it")


def test_another_value_opens_a_review_that_the_older_author_reviews_first(world, team):
    ann, bob, cat = team
    old, new = say(ann, 30, details="From db.toml"), say(bob, 60, details="From the log")
    assert statuses(world, old, new) == ["disputed", "disputed"]
    assert new["related"][0]["finding_id"] == old["finding_id"]
    review = bob.get_session()
    assert (review["trigger"], review["phase"], review["author"]) == ("contradiction", "thesis", "bob")
    assert review["finding_id"] == new["finding_id"]

    bob.thesis([])
    with pytest.raises(Refusal, match="has this seat first"):
        cat.object(session_id=new["session_id"])
    assert [each["details"] for each in ann.get_session()["evidence"]["findings"]] == [
        "From the log",
        "From db.toml",
    ]
    ann.object()
    ann.agree()
    assert "is current" in bob.agree()["next"]
    older, newer = (listed(world)[each["finding_id"]] for each in (old, new))
    assert (older.status, older.replaced_by) == ("superseded", newer.finding_id)
    assert (newer.status, newer.supersedes) == ("current", [older.finding_id])
    assert older.session_id == newer.session_id == new["session_id"]


@pytest.mark.parametrize("end", ["withdraw", "block", "timeout", "operator"])
def test_a_failed_challenge_leaves_the_old_finding_current(world, team, end):
    ann, bob, _ = team
    old = ann.record_finding(summary="The cache is shared")
    new = bob.record_finding(summary="Each worker has its own", contradicts=old["finding_id"][:9].upper())
    {
        "withdraw": lambda: bob.end_review(end="withdraw"),
        "block": lambda: lose(bob, ann, new),
        "timeout": lambda: world.later(3601),
        "operator": lambda: decide(world, new, "block"),
    }[end]()
    assert statuses(world, old, new) == ["current", "refuted"]
    assert listed(world)[new["finding_id"]].replaced_by == old["finding_id"]


def test_an_escalated_review_leaves_both_disputed(world, team):
    ann, bob, _ = team
    old, new = say(ann, 30), say(bob, 60)
    bob.end_review(end="escalate", reasoning="Only a person can read the production config")
    world.later(10**6)
    assert statuses(world, old, new) == ["disputed", "disputed"]


def test_agreeing_and_correcting_oneself_open_no_review(world, team):
    ann, bob, _ = team
    first, second = say(ann, 20), say(ann, 30)
    third = bob.record_finding(summary="Thirty it is", subject=" Pool  SIZE", value="30.0")
    topic = bob.record_finding(summary="It is set at start", subject="pool size")
    assert statuses(world, first, second, third, topic) == ["superseded", "current", "current", "current"]
    assert listed(world)[third["finding_id"]].supports == [second["finding_id"]]
    assert second["finding_id"] in [each["finding_id"] for each in topic["related"]]
    assert ann.list_sessions(status="all")["sessions"] == []


def test_values_at_the_same_instant_get_one_review(world, team):
    ann, bob, _ = team
    for number in range(8):
        start = threading.Barrier(2)

        def record(agent, number=number, start=start):
            start.wait()
            return agent.record_finding(summary="Measured", subject=f"limit {number}", value=agent.name)

        with ThreadPoolExecutor(2) as pool:
            replies = list(pool.map(record, (ann, bob)))
        (opened,) = [each for each in replies if "session_id" in each]
        decide(world, opened, "resume" if number % 2 else "block")
        assert statuses(world, *replies).count("current") == 1


@pytest.mark.parametrize(
    ("steps", "winner"),
    [
        ("bob:resume cat:resume", 2),
        ("bob:resume cat:block", 1),
        ("bob:block cat:block", 0),
        ("cat:resume bob:resume", 1),
        ("cat:resume bob:block", 2),
        ("cat:block bob:resume", 1),
    ],
)
def test_a_third_value_has_its_own_review(world, team, steps, winner):
    replies = {agent.name: say(agent, value) for agent, value in zip(team, (30, 60, 90), strict=True)}
    for step in steps.split():
        assert "current" not in statuses(world, *replies.values())
        name, outcome = step.split(":")
        decide(world, replies[name], outcome)
    ended = statuses(world, *replies.values())
    assert ended.pop(winner) == "current"
    assert set(ended) <= {"superseded", "refuted"}


def test_the_winner_has_the_first_seat_against_a_third_value(team):
    ann, bob, cat = team
    _, second, third = say(ann, 30), say(bob, 60), say(cat, 90)
    win(bob, ann, second)
    cat.thesis([])
    with pytest.raises(Refusal, match="has this seat first"):
        ann.object(session_id=third["session_id"])
    assert bob.object(session_id=third["session_id"])["reviewer"] == "bob"


@pytest.mark.parametrize(
    ("outcome", "old", "new"), [("resume", "superseded", "current"), ("block", "current", "refuted")]
)
def test_those_who_agree_share_their_side_s_fate(world, team, outcome, old, new):
    ann, bob, cat = team
    before = [say(ann, 30), say(cat, 30)]
    challenge = say(bob, 60)
    defender, ally = say(world.agent("dan"), 30), say(world.agent("eve"), "60.0")
    objector = cat.record_finding(summary="That log is from staging", contradicts=challenge["finding_id"])
    assert len(ann.list_sessions(status="all")["sessions"]) == 1
    assert "session_id" not in ally
    assert set(statuses(world, *before, challenge, defender, ally, objector)) == {"disputed"}
    decide(world, challenge, outcome)
    assert statuses(world, *before, defender, objector, challenge, ally) == [old] * 4 + [new] * 2


def test_conceding_closes_the_review(world, team):
    ann, bob, _ = team
    old, new, conceded = say(ann, 30), say(bob, 60), say(ann, 60)
    assert conceded["status"] == "current"
    assert statuses(world, old, new) == ["superseded", "current"]
    review = bob.get_session(session_id=new["session_id"])
    assert (review["phase"], review["ended_by"]) == ("resolved", "withdrawn")
    assert "is current" in review["next"]


def test_a_challenger_that_corrects_itself_withdraws_its_challenge(world, team):
    ann, bob, _ = team
    old, first, second = say(ann, 30), say(bob, 60), say(bob, 90)
    assert [each["session_id"] for each in bob.list_sessions()["sessions"]] == [second["session_id"]]
    last = say(bob, 30)
    assert statuses(world, old, first, second, last) == ["current", "superseded", "superseded", "current"]
    assert bob.list_sessions()["sessions"] == []


def test_a_holder_that_corrects_itself_stays_in_dispute(world, team):
    ann, bob, _ = team
    old, new, corrected = say(ann, 30), say(bob, 60), say(ann, 45)
    assert "session_id" not in corrected
    decide(world, new, "block")
    assert statuses(world, old, new, corrected) == ["superseded", "refuted", "current"]


def test_a_correction_still_meets_the_others_who_hold_the_old_value(world, team):
    ann, _, cat = team
    own, shared, corrected = say(ann, 30), say(cat, 30), say(ann, 60)
    assert statuses(world, own, shared, corrected) == ["superseded", "disputed", "disputed"]
    assert win(ann, cat, corrected)["outcome"] == "resume"


def test_a_delegate_against_its_root_is_reviewed_outside_the_family(world, team):
    ann, bob, _ = team
    helper = ann.delegate("helper")
    old, new = say(ann, 30), say(helper, 60)
    win(helper, bob, new)
    assert statuses(world, old, new) == ["superseded", "current"]


@pytest.mark.parametrize("way", ["same value", "a delegate", "only contradicts", "finding_id"])
def test_trying_again_finds_no_easier_reviewer(world, team, way):
    ann, bob, cat = team
    old, new = say(ann, 30), say(bob, 60)
    lose(bob, ann, new)
    author = bob.delegate("helper") if way == "a delegate" else bob
    if way == "finding_id":
        again = bob.request_dialectic_review(finding_id=new["finding_id"])
    elif way == "only contradicts":
        again = bob.record_finding(summary="It is larger than that", contradicts=old["finding_id"])
    else:
        again = say(author, "60.0")
    assert author.thesis([])["concerns"][0]["carried"]
    world.later(121)
    with pytest.raises(Refusal, match="same reviewer"):
        cat.object(session_id=again["session_id"])
    ann.object(session_id=again["session_id"])
    block(ann, again)

    third = say(bob, 60)
    assert "decide" in third["operator_command"]
    assert bob.get_session(session_id=third["session_id"])["ended_by"] == "policy"


def test_contradicting_what_no_longer_stands_opens_nothing(team):
    ann, bob, _ = team
    old, new = say(ann, 20), say(ann, 30)
    reply = bob.record_finding(summary="It was never twenty", contradicts=[old["finding_id"]])
    assert (reply["status"], reply.get("session_id")) == ("current", None)
    assert reply["related"][0]["replaced_by"] == new["finding_id"]


def test_a_likely_conflict_is_pointed_out_and_can_be_reviewed(world, team):
    ann, bob, _ = team
    old = ann.record_finding(summary="The API timeout is 30 seconds")
    new = bob.record_finding(summary="API timeout is 60s")
    assert (new["status"], new.get("session_id")) == ("current", None)
    assert new["related"][0]["possible_conflict"]
    review = bob.request_dialectic_review(finding_id=new["finding_id"])
    assert bob.request_dialectic_review(finding_id=new["finding_id"])["session_id"] == review["session_id"]
    win(bob, ann, review)
    assert statuses(world, old, new) == ["superseded", "current"]


def test_a_likely_conflict_with_oneself_or_with_a_challenge_is_declared_instead(world, team):
    ann, bob, cat = team
    old = ann.record_finding(summary="The API timeout is 30 seconds")
    assert f'contradicts="{old["finding_id"]}"' in ann.record_finding(summary="API timeout is 60s")["next"]
    challenge = bob.record_finding(summary="Uploads are retried", contradicts=old["finding_id"])
    hint = cat.record_finding(summary="Uploads are not retried")["next"]
    assert f'contradicts="{challenge["finding_id"]}"' in hint


def test_next_follows_the_state_of_a_dispute(world, team):
    ann, bob, cat = team
    old, new = say(ann, 30), say(bob, 60)
    assert f'submit_thesis(session_id="{new["session_id"]}"' in say(bob, 60)["next"]
    assert "None of these is current" in cat.search_findings(query="pool")["next"]
    assert old["finding_id"] in bob.end_review(end="withdraw")["next"]
    alone = cat.record_finding(summary="Builds are slow")
    cat.request_dialectic_review(finding_id=alone["finding_id"])
    assert "older" not in cat.end_review(end="withdraw")["next"]


@pytest.mark.parametrize("blank", ["", " ", "\u200b"])
def test_a_blank_value_is_no_value(world, team, blank):
    ann, bob, _ = team
    assert statuses(world, say(ann, 30), say(bob, blank)) == ["current", "current"]


def test_refusals_change_nothing(world, team):
    ann, bob, _ = team
    gone, old = say(ann, 20)["finding_id"], say(ann, 30)["finding_id"]
    say(bob, 60, request_id="r1")
    before = world.dump()
    for code, call in [
        ("not_found", lambda: say(bob, 90, contradicts="ffffffffffff")),
        ("not_found", lambda: say(bob, 90, supports="no\0id")),
        ("invalid_argument", lambda: say(bob, 90, supports=old, contradicts=old)),
        ("invalid_argument", lambda: say(bob, 90, request_id="r1")),
        ("invalid_argument", lambda: bob.record_finding(summary=" \u200b")),
        ("invalid_argument", lambda: bob.record_finding(summary="half \ud800")),
        ("too_large", lambda: bob.record_finding(summary="x" * 20_001)),
        ("not_eligible", lambda: bob.request_dialectic_review(finding_id=old)),
        ("not_eligible", lambda: ann.request_dialectic_review(finding_id=old)),
        ("not_eligible", lambda: ann.request_dialectic_review(finding_id=gone)),
    ]:
        with pytest.raises(Refusal, match=f"^{code}"):
            call()
    assert world.dump() == before


def test_a_retry_records_nothing(world, team):
    ann, bob, _ = team
    say(ann, 30)
    first = say(bob, 60, request_id="r1")
    before = world.dump()
    assert say(bob, 60, request_id="r1") == first
    assert world.dump() == before


def check_graph(work):
    findings = list(finding_queries.newest(work.tx, None, None, None))
    live = [each for each in findings if each.live]
    for finding in live:
        rivals = [other for other in live if graph.conflict(finding, other)]
        assert (finding.status == "disputed") == bool(rivals or finding.pending)
        assert finding.pending or not graph.established(rivals)
        assert finding.status == "current" or work.review(finding.review_id).is_open
    return findings


@pytest.mark.parametrize("seed", range(2))
def test_no_order_of_events_leaves_two_current_values(world, team, seed):
    dice, findings = random.Random(seed), []
    for _ in range(45):
        agent, reviews = dice.choice(team), team[0].list_sessions(limit=100)["sessions"]
        if reviews and dice.random() < 0.3:
            decide(world, dice.choice(reviews), dice.choice(["resume", "block"]))
        elif lost := dice.random() < 0.1 and [
            each for each in findings if each.status == "refuted" and each.author == agent.name
        ]:
            agent.request_dialectic_review(finding_id=dice.choice(lost).id)
        else:
            agent.record_finding(
                summary="Measured",
                subject=dice.choice(["a", "a", "b", None]),
                value=dice.randint(1, 3),
                contradicts=dice.choice(findings[:8]).id if findings and dice.random() < 0.3 else None,
            )
        findings = world.service.read(check_graph)
    while reviews := team[0].list_sessions()["sessions"]:
        decide(world, reviews[0], dice.choice(["resume", "block"]))
    assert "disputed" not in {each.status for each in world.service.read(check_graph)}
