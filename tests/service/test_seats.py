"""Who may review, and the line from peer to operator."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis
from dialectic_mcp.service.operator import deciding
from tests.world import LIFTING, in_talks, refused

DOUBT = {"reasoning": "I doubt that the index helps", "root_cause": "A slow orders query"}


def lone_and_stuck(world):
    author = world.agent("author")
    author.get_stuck()
    return author


def test_a_lone_agent_resumes_in_two_calls_on_terms_that_bind(world):
    author = lone_and_stuck(world)
    offer = author.thesis(["repeats <= 0 for 5 check-ins"])
    assert (offer["reviewer_kind"], offer["whose_move"]) == ("evidence", "author")
    assert "3 times" in offer["concerns"][0]["text"]
    assert {concern["claim"] for concern in offer["concerns"]} <= {claim["id"] for claim in offer["claims"]}
    assert author.agree()["outcome"] == "resume"
    assert "repeats <= 0" in author.get_stuck()["reason"]


def test_the_evidence_reviewer_counters_lax_terms(world):
    author = lone_and_stuck(world)
    offer = author.thesis(["S < 1.1 within 50 check-ins", "Add a test for the lock timeout"])
    assert {"change": "removed", "condition": "S < 1.1 within 50 check-ins"} in offer["differences"]
    assert "Add a test for the lock timeout" in [each["text"] for each in offer["conditions"]]
    again = author.agree(["S < 1.1 within 50 check-ins"])
    assert again["whose_move"] == "author"
    assert author.agree(terms_id=again["terms_id"])["outcome"] == "resume"


def test_a_fourth_pause_in_a_day_goes_to_the_operator(world):
    author = world.agent("author")
    for _ in range(3):
        offer = author.thesis(author.get_stuck()["suggested_conditions"])
        author.agree(terms_id=offer["terms_id"])
        for _ in range(12):
            author.succeed()
    author.get_stuck()
    reply = author.thesis()
    assert reply["ended_by"] == "no_reviewer"
    assert "withdraw" not in reply["next"]


def test_after_a_breach_the_evidence_reviewer_wants_stricter_terms_and_acts_once(world):
    author = lone_and_stuck(world)
    terms = ["failures <= 1 for 5 check-ins"]
    author.thesis(terms)
    author.agree()
    author.fail()
    assert author.fail()["verdict"] == "pause"
    same = author.thesis(terms)
    assert (same["ended_by"], "withdraw" in same["next"]) == ("no_reviewer", True)
    author.end_review(end="withdraw")
    offer = author.thesis(same["suggested_conditions"])
    assert any("breached" in concern["text"] for concern in offer["concerns"])
    assert author.agree(terms_id=offer["terms_id"])["outcome"] == "resume"
    while (paused := author.fail())["verdict"] != "pause":
        pass
    assert author.thesis(paused["suggested_conditions"])["ended_by"] == "no_reviewer"


@pytest.mark.parametrize("matter", ["action", "operator", "doubt"])
def test_the_evidence_reviewer_approves_nothing_else(world, matter):
    author = lone_and_stuck(world) if matter == "action" else world.agent("author")
    if matter == "operator":
        world.operator(deciding.pause, "author", "Stop")
    action = "psql -c 'DROP TABLE orders'" if matter == "action" else None
    reply = author.request_dialectic_review(action=action, proposed_conditions=LIFTING, **DOUBT)
    assert (reply["outcome"], reply["ended_by"]) == ("escalate", "no_reviewer")
    assert "decide" in reply["operator_command"]
    assert ("subagent" in reply["next"]) == (matter == "doubt")


def test_a_seat_is_kept_for_a_recent_peer_and_then_passes_on(world):
    author, _ = lone_and_stuck(world), world.agent("idle")
    assert "evidence reviewer" in author.thesis()["next"]
    world.later(119)
    assert author.get_session()["phase"] == "antithesis"
    world.later(2)
    assert author.identity()["waiting"][0]["need"] == "move"
    assert author.get_session()["reviewer_kind"] == "evidence"


def test_a_peer_long_gone_is_not_waited_for(world):
    world.agent("gone")
    world.later(601)
    assert lone_and_stuck(world).thesis()["reviewer_kind"] == "evidence"


def test_a_peer_that_wanders_off_does_not_strand_the_author(world):
    author, reviewer, session_id = in_talks(world)
    author.agree()
    world.later(121)
    taken = author.get_session()
    assert (taken["reviewer_kind"], taken["concerns"][0]["open"]) == ("evidence", True)
    with refused(world, "not_eligible"):
        reviewer.agree(session_id=session_id)
    assert author.agree()["outcome"] == "resume"


def test_a_peer_that_disagreed_cannot_be_waited_out(world):
    author, reviewer, _ = in_talks(world)
    reviewer.disagree()
    author.agree()
    world.later(3000)
    assert author.get_session()["reviewer"] == "reviewer"


def test_a_slow_peer_keeps_the_seat_if_nobody_else_may_act(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.request_dialectic_review(action="rm -r build", **DOUBT)
    reviewer.object()
    author.agree()
    world.later(3000)
    assert reviewer.agree()["outcome"] == "resume"


def test_a_late_peer_takes_the_seat_and_the_earlier_agreement_is_void(world):
    author = lone_and_stuck(world)
    session_id = author.thesis()["session_id"]
    late = world.agent("late")
    assert late.identity()["waiting"] == [{"session_id": session_id, "need": "review"}]
    assert late.object()["reviewer_kind"] == "peer"
    assert author.agree()["whose_move"] == "reviewer"


def test_nobody_reviews_itself_or_through_a_delegate(world):
    author = world.agent("author")
    helper = author.delegate("helper")
    author.request_dialectic_review(action="rm -r build", **DOUBT)
    for agent in (author, helper):
        with refused(world, "not_eligible"):
            agent.object()


def test_a_delegate_may_review_a_doubt(world):
    author = world.agent("author")
    author.request_dialectic_review(**DOUBT)
    helper = author.delegate("helper")
    assert helper.object()["reviewer_kind"] == "delegate"
    author.agree()
    assert helper.agree()["outcome"] == "resume"


def test_family_may_review_the_very_pause_that_holds_it(make_world):
    author = make_world(review={"family_may_review": True}).agent("author")
    helper = author.delegate("helper")
    author.get_stuck()
    author.thesis()
    helper.object()
    helper.agree()
    assert author.agree()["outcome"] == "resume"


def test_only_listed_reviewers_count(make_world):
    world = make_world(review={"reviewers": ["senior-*"]})
    author, junior = lone_and_stuck(world), world.agent("junior")
    assert author.thesis()["reviewer_kind"] == "evidence"
    with refused(world, "not_eligible"):
        junior.object()
    assert world.agent("senior-1").object()["reviewer"] == "senior-1"


def test_a_reviewer_that_becomes_held_loses_the_seat_and_its_agreement(world):
    author, reviewer, session_id = in_talks(world)
    world.agent("third")
    reviewer.agree()
    reviewer.get_stuck()
    assert author.get_session()["phase"] == "antithesis"
    with refused(world, "not_your_move"):
        author.agree()
    with refused(world, "not_eligible"):
        reviewer.object(session_id=session_id)


def test_an_antithesis_never_lands_on_a_thesis_that_was_not_read(world):
    first, second, slow, quick = (world.agent(name) for name in ("first", "second", "slow", "quick"))
    read = first.request_dialectic_review(**DOUBT)["session_id"]
    slow.get_session(session_id=read)
    quick.object()
    other = second.request_dialectic_review(**DOUBT)["session_id"]
    with refused(world, "not_eligible", "is gone"):
        slow.object()
    slow.list_sessions()
    with refused(world, "not_eligible", "is gone"):
        slow.object()
    slow.list_sessions(status="needs_reviewer")
    assert slow.object()["session_id"] == other


def test_exactly_one_of_many_wins_a_seat(world):
    author, rivals = lone_and_stuck(world), [world.agent(f"rival-{n}") for n in range(12)]
    session_id = author.thesis()["session_id"]

    def race(rival):
        try:
            return rival.object(session_id=session_id)["reviewer"]
        except Refusal as refusal:
            return refusal.code

    with ThreadPoolExecutor(len(rivals)) as pool:
        results = list(pool.map(race, rivals))
    assert sorted(results) == ["not_eligible"] * 11 + [author.get_session()["reviewer"]]


def test_the_operator_reviews_through_the_same_moves(world):
    author = world.agent("author")
    world.operator(deciding.pause, "author", "Stop")
    session_id = author.thesis([])["session_id"]
    world.operator(deciding.review_as_operator, session_id, Antithesis("I need proof", ("Tests are red",)))
    offer = Synthesis("Green tests will do", True, ("Tests pass within 3 check-ins",))
    terms_id = world.operator(deciding.review_as_operator, session_id, offer).terms_id
    done = author.agree(terms_id=terms_id)
    assert (done["outcome"], done["reviewer_kind"]) == ("resume", "operator")


@pytest.mark.parametrize(
    "broken",
    [
        "failures <= 0 for 5 check-ins",
        "failures <= 1 for 10 check-ins",
        "failures <= 2 for 5 check-ins",
        "S < 0.8 within 2 check-ins",
        "S < 0.8 within 10 check-ins",
    ],
)
def test_after_a_first_breach_the_suggested_terms_are_taken_but_unrelated_ones_are_not(world, broken):
    author = lone_and_stuck(world)
    author.thesis([broken])
    author.agree()
    while (paused := author.fail())["verdict"] != "pause":
        pass
    assert author.thesis(["tests pass within 20 check-ins"])["ended_by"] == "no_reviewer"
    author.end_review(end="withdraw")
    assert author.thesis(paused["suggested_conditions"])["reviewer_kind"] == "evidence"
    assert author.agree()["outcome"] == "resume"
