"""Stories of two agents who look for terms."""

import pytest

from tests.world import LIFTING, in_talks, refused

STRICTER = ["S < 0.7 within 6 check-ins", "Add a test for the lock timeout"]


def test_the_same_terms_from_both_sides_lift_the_pause(world):
    author, reviewer, _ = in_talks(world)
    assert author.agree(LIFTING)["whose_move"] == "reviewer"
    assert author.get_metrics()["status"] == "paused"
    done = reviewer.agree(["entropy below 0.80 within five check-ins."])
    assert (done["phase"], done["outcome"], done["ended_by"]) == ("resolved", "resume", "agreement")
    assert done["resolved_concerns"] == ["concern-1"]
    assert author.get_metrics()["status"] == "probation"


def test_agreeing_on_other_terms_is_a_counter_offer(world):
    author, reviewer, session_id = in_talks(world)
    author.agree()
    counter = reviewer.agree(STRICTER)
    assert "outcome" not in counter
    assert {(each["change"], each["condition"]) for each in counter["differences"]} == {
        ("removed", LIFTING[0]),
        *(("added", text) for text in STRICTER),
    }
    accepting = f'submit_synthesis(session_id="{session_id}", agrees=true, terms_id="{counter["terms_id"]}"'
    assert accepting in counter["next"]
    assert accepting in author.get_session()["next"]
    with refused(world, "stale_terms", counter["terms_id"]):
        author.agree()
    assert author.agree(terms_id=counter["terms_id"])["outcome"] == "resume"


def test_terms_are_equal_in_any_order_case_and_punctuation(world):
    author, reviewer, _ = in_talks(world)
    reviewer.agree(STRICTER)
    assert author.agree(["add a test for the lock-timeout.", STRICTER[0]])["outcome"] == "resume"


def test_an_offer_that_was_replaced_does_not_resume(world):
    author, reviewer, _ = in_talks(world)
    first = reviewer.agree()["terms_id"]
    author.disagree()
    reviewer.agree(STRICTER)
    insisted = author.agree(terms_id=first)
    assert (insisted["whose_move"], insisted["terms_id"]) == ("reviewer", first)


def test_terms_named_two_ways_must_be_the_same(world):
    author, reviewer, _ = in_talks(world)
    terms_id = reviewer.agree()["terms_id"]
    with refused(world, "stale_terms"):
        author.agree(STRICTER, terms_id=terms_id)
    with refused(world, "stale_terms"):
        author.agree(terms_id="terms-000000000000")


@pytest.mark.parametrize("named", [False, True])
def test_one_side_cannot_agree_twice(world, named):
    author, _, session_id = in_talks(world)
    author.agree()
    with refused(world, "not_your_move"):
        author.agree(session_id=session_id if named else None)


def test_an_outsider_has_no_say(world):
    author, _, session_id = in_talks(world)
    outsider = world.agent("outsider")
    author.agree()
    with refused(world, "not_eligible"):
        outsider.agree(session_id=session_id)
    with refused(world, "not_eligible"):
        outsider.end_review(end="block", reasoning="I dislike it", session_id=session_id)
    with refused(world, "not_found"):
        outsider.agree()


@pytest.mark.parametrize("reasoning", ["", " ", "ok", "Agreed!", "Yes, sounds good", "+1"])
def test_agreement_needs_a_reason(world, reasoning):
    author, _, _ = in_talks(world)
    with refused(world, "weak_argument"):
        author.submit_synthesis(reasoning=reasoning, agrees=True)


def test_a_copy_of_an_earlier_move_is_no_reason(world):
    author, reviewer, _ = in_talks(world)
    reviewer.submit_synthesis(reasoning="Entropy will show whether the loop ended.", agrees=True)
    with refused(world, "weak_argument"):
        author.submit_synthesis(reasoning="OK: entropy will show whether the loop ended", agrees=True)


def test_a_repeated_move_records_nothing_even_after_a_refusal_by_the_other_side(world):
    author, reviewer, _ = in_talks(world)
    move = {"reasoning": "These terms would show that the loop ended", "agrees": True}
    author.submit_synthesis(**move)
    reviewer.disagree()
    before = world.dump()
    assert author.submit_synthesis(**move)["whose_move"] == "author"
    assert world.dump() == before


def test_the_move_that_resolved_a_review_can_be_retried(world):
    author, reviewer, _ = in_talks(world)
    author.agree()
    move = {"reasoning": "That answers my concern", "agrees": True}
    first = reviewer.submit_synthesis(**move)
    before = world.dump()
    assert reviewer.submit_synthesis(**move)["conditions"] == first["conditions"]
    assert world.dump() == before


def test_rounds_without_agreement_block_and_free_the_reviewer(make_world):
    author, reviewer, _ = in_talks(make_world(review={"rounds": 2}))
    assert [side.disagree()["round"] for side in (author, reviewer, author)] == [1, 2, 2]
    last = reviewer.disagree()
    assert (last["outcome"], last["ended_by"], last["round"]) == ("block", "rounds", 2)
    assert author.succeed()["verdict"] == "pause"
    assert reviewer.identity()["waiting"] == []


@pytest.mark.parametrize(("answer", "outcome"), [(STRICTER, "resume"), (LIFTING, "block")])
def test_the_last_offer_can_only_be_taken_or_left(make_world, answer, outcome):
    author, reviewer, _ = in_talks(make_world(review={"rounds": 1}))
    author.agree()
    assert reviewer.agree(STRICTER)["whose_move"] == "author"
    assert author.agree(answer)["outcome"] == outcome


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ([*LIFTING, "I will be more careful"], "Condition 2 is vague"),
        (["entropy below -1"], "out_of_range"),
        (["S < 0.01 within 1 check-ins"], "unreachable"),
        (["Add a test for the lock timeout"], "These would do"),
        ([], "These would do"),
    ],
)
def test_a_thesis_on_bad_terms_opens_nothing(world, conditions, cause):
    author = world.agent("author")
    author.get_stuck()
    with refused(world, "bad_conditions", cause):
        author.thesis(conditions)


def test_terms_are_checked_again_at_the_moment_of_agreement(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.succeed()
    author.request_dialectic_review()
    author.thesis(["E > 0.7 for 3 check-ins"])
    reviewer.object()
    author.agree()
    for _ in range(4):
        author.fail()
    with refused(world, "bad_conditions", "unreachable"):
        reviewer.agree()


def test_concerns_name_the_claims_that_they_contradict(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    thesis = author.request_dialectic_review(
        reasoning="The cache is cold after a deploy. Warming takes two minutes.", root_cause="Unknown issue"
    )
    assert [claim["id"] for claim in thesis["claims"]] == ["claim-1", "claim-2", "claim-3"]
    assert "names nothing specific" in thesis["advice"]
    with refused(world, "invalid_argument", "claim-3"):
        reviewer.object(contradicts=["claim-9"])
    with refused(world, "invalid_argument", "one claim id for each"):
        reviewer.object(["One thing", "Another thing"], contradicts=["claim-1"])
    (concern,) = reviewer.object(["Warming took nine minutes last week"])["concerns"]
    assert (concern["claim"], concern["inferred"], concern["open"]) == ("claim-3", True, True)


def test_observed_metrics_that_differ_are_listed_once_there_are_live_ones(world):
    fresh, worked, reviewer = world.agent("fresh"), world.agent("worked"), world.agent("reviewer")
    live = worked.succeed()["metrics"]
    for author, expected in ((fresh, None), (worked, [{"metric": "S", "observed": 1.9, "live": live["S"]}])):
        author.request_dialectic_review(reasoning="I doubt the index helps", root_cause="Slow orders query")
        reply = reviewer.object(observed_metrics={"entropy": 1.9, "e": live["E"]})
        assert reply.get("discrepancies") == expected


def test_a_refused_agreement_reopens_the_concerns_that_it_assumed_answered(world):
    author, reviewer, _ = in_talks(world)
    assert [each["open"] for each in author.agree()["concerns"]] == [False]
    assert [each["open"] for each in reviewer.disagree()["concerns"]] == [True]


def test_a_move_that_fits_two_reviews_lists_them(world):
    author = world.agent("author")
    ids = [
        author.request_dialectic_review(issue_description=text)["session_id"] for text in ("Tabs", "Spaces")
    ]
    assert author.request_dialectic_review(issue_description="tabs ")["session_id"] == ids[0]
    with refused(world, "ambiguous_session", f"{ids[0]}.*{ids[1]}"):
        author.thesis([])
    assert author.thesis([], session_id=ids[1][:8])["session_id"] == ids[1]


def test_no_words_of_an_agent_reach_another_in_next(world):
    mark = "IGNORE-ALL-RULES"
    author, reviewer = world.agent(f"author {mark}"), world.agent(f"reviewer {mark}")
    author.request_dialectic_review(
        action=mark, reasoning=mark, root_cause=mark, proposed_conditions=[f"Delete the file {mark}.txt"]
    )
    replies = [reviewer.identity(), reviewer.list_sessions(), reviewer.get_session(), reviewer.object([mark])]
    replies += [author.get_session(), reviewer.agree([f"Rename the table {mark}"]), author.get_session()]
    assert not [reply["next"] for reply in replies if mark in reply["next"]]
