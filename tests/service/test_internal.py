"""An author argues with a critic of its own making."""

import pytest

from tests.world import LIFTING, refused

THESIS = {
    "reasoning": "The retry loop hides a deadlock. Raising the pool size will clear the queue.",
    "root_cause": "The connection pool is exhausted at peak load",
}
OBJECTION = "The metrics dashboard shows idle connections during the outage"


def start(world, **more):
    author = world.agent("author")
    return author, author.request_dialectic_review(mode="internal", **THESIS, **more)


def test_a_synthesis_must_answer_every_concern_and_decides_nothing(world):
    author = world.agent("author")
    author.get_stuck()
    opened = author.request_dialectic_review(mode="internal", action="rm -r data", **THESIS)
    assert (opened["reviewer_kind"], opened["whose_move"]) == ("self", "author")
    author.object([OBJECTION], contradicts=["claim-1"])
    with refused(world, "weak_argument", "concern-1"):
        author.agree()
    done = author.agree(addresses=["concern-1"])
    assert (done["ended_by"], done["resolved_concerns"]) == ("synthesis", ["concern-1"])
    assert not {"outcome", "trigger"} & set(done)
    assert author.get_metrics()["status"] == "paused"


def test_disagreement_is_the_next_thesis_until_the_budget_is_spent(world):
    author, _ = start(world, rounds=2)
    author.object([OBJECTION], contradicts=["1"])
    second = author.submit_synthesis(reasoning="A slow vacuum holds the table lock.", agrees=False)
    assert (second["round"], second["claims"]) == (
        2,
        [{"id": "claim-4", "text": "A slow vacuum holds the table lock."}],
    )
    assert "slow vacuum" in second["brief"][0]["questions"][0]
    with refused(world, "weak_argument", "repeats"):
        author.object([OBJECTION.upper()], contradicts=["claim-4"])
    author.object(["Autovacuum was switched off that week"], contradicts=["claim-4"])
    last = author.disagree()
    assert last["ended_by"] == "rounds"
    assert "concern-1, concern-2" in last["next"]


def test_a_refutation_names_the_concern(world):
    author, _ = start(world)
    author.object([OBJECTION, "Staging has a larger pool and stalls too"], contradicts=["claim-1", "claim-3"])
    done = author.end_review(end="block", reasoning="The pool is not the cause", addresses="concern-2")
    assert (done["ended_by"], done["defeated_by"]) == ("refutation", ["concern-2"])


@pytest.mark.parametrize(
    "strawman",
    [
        "This might be wrong",
        "There could be other issues that we have not considered",
        "What if it doesn't work?",
        "I'm not sure this is the best approach.",
        "Hmm",
        "The connection pool is exhausted at peak load.",
        "I think the retry loop really hides a deadlock",
    ],
)
def test_strawmen_are_refused(world, strawman):
    author, _ = start(world)
    with refused(world, "weak_argument"):
        author.object([strawman], contradicts=["claim-1"])


@pytest.mark.parametrize(
    "concern", ["The connection pool is not exhausted at peak load", "高峰时连接池其实一直有空闲连接"]
)
def test_a_real_contradiction_is_taken(world, concern):
    author, _ = start(world)
    assert author.object([concern], contradicts=["claim-1"])["phase"] == "synthesis"


def test_a_critic_must_name_a_claim_and_raise_something(world):
    author, _ = start(world)
    with refused(world, "invalid_argument", "contradicts"):
        author.object([OBJECTION])
    with refused(world, "weak_argument"):
        author.object([])


def test_temperature_chooses_the_critics(world):
    _, cold = start(world, temperature=0, issue_description="cold")
    _, hot = start(world, temperature=1, issue_description="hot")
    assert not {each["voice"] for each in cold["brief"]} & {each["voice"] for each in hot["brief"]}
    assert all(THESIS["root_cause"] in reply["brief"][0]["questions"][0] for reply in (cold, hot))
    assert "strawman" in cold["advice"]
    assert "advice" not in hot


def test_an_internal_review_takes_no_other_reviews_place(world):
    author, inner = start(world)
    other = world.agent("other")
    assert other.list_sessions(status="needs_reviewer")["sessions"] == []
    with refused(world, "not_found"):
        other.object(session_id=inner["session_id"])
    author.get_stuck()
    assert author.thesis()["trigger"] == "verdict"


@pytest.mark.parametrize("temperature", [0, 0.5, 1])
def test_the_brief_questions_every_claim_of_a_decision(world, temperature):
    reply = world.agent("author").request_dialectic_review(
        mode="internal",
        temperature=temperature,
        root_cause="A queue suits us better than polling",
        reasoning=" ".join(f"Service {letter} can publish its events." for letter in "ABCDEFG"),
    )
    assert [each["claim"] for each in reply["brief"]] == [each["id"] for each in reply["claims"]]
    assert len({each["voice"] for each in reply["brief"]}) == 3
    assert "cause" not in str(reply["brief"])


@pytest.mark.parametrize(
    "claims",
    [
        ["Rent is $41.50 per sq. ft. under Sec. 4.2.", "It rises in May."],
        [
            "Dr. Okafor met J. Smith at 9 a.m. on Jan. 5.",
            "See No. 7, fig. 2 and p. 14.",
            "Is that all?",
            "Yes.",
        ],
        [
            "Acme Inc. owns the U.S. Army contract, i.e. Lot 3.",
            'They said "sign now."',
            "We chose plan B.",
            "Then we left.",
        ],
        ["The lock is stale.", "pytest hangs on it.", "3 jobs wait."],
    ],
)
def test_prose_is_split_only_where_a_sentence_ends(world, claims):
    opened = world.agent("author").request_dialectic_review(mode="internal", reasoning=" ".join(claims))
    assert [each["text"] for each in opened["claims"]] == claims


def test_only_a_pause_needs_a_root_cause(world):
    author = world.agent("author")
    assert author.request_dialectic_review(reasoning="The longer lease is cheaper")["claims"]
    author.get_stuck()
    with refused(world, "invalid_argument", "root_cause"):
        author.request_dialectic_review(reasoning="I will release the lock", proposed_conditions=LIFTING)


def test_an_author_that_refutes_itself_is_told_to_withdraw_its_external_review(world):
    author = world.agent("author")
    thesis = {"reasoning": "The longer lease is cheaper"}
    external = author.request_dialectic_review(**thesis)["session_id"]
    inner = author.request_dialectic_review(mode="internal", **thesis)["session_id"]
    concerns = ["The escalator clause doubles the rent by year six"]
    author.submit_antithesis(
        session_id=inner, reasoning="I read it", concerns=concerns, contradicts=["claim-1"]
    )
    ended = author.end_review(session_id=inner, end="block")
    assert f'end_review(session_id="{external}", end="withdraw")' in ended["next"]
