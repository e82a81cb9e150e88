"""Who may defend a finding, and how the end of a review reads afterwards."""

import pytest

from dialectic_mcp.rules.events import of_reviews
from tests.cli.console import Operator
from tests.knowledge.test_disputes import argue, say, statuses, win
from tests.report.scenes import html_of
from tests.world import refused

SYNTHESIS = "Keep the pool, and move the nightly vacuum to Sunday."
THESIS = {"reasoning": "A larger pool clears the queue.", "root_cause": "The connection pool is exhausted"}


@pytest.fixture
def operator(world, capsys, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    return Operator(world, capsys, monkeypatch)


@pytest.fixture
def chats(world):
    desktop = world.agent("claude-ai", proof="host", shared=True)
    return [desktop, *(desktop.delegate(name) for name in ("one", "two", "three"))]


@pytest.mark.parametrize("defender", [0, 1])
def test_a_chat_defends_its_finding_against_another_chat(world, chats, defender):
    old, new = say(chats[defender], 30), say(chats[2], 60)
    chats[2].thesis([])
    assert chats[defender].identity()["waiting"][0]["need"] == "review"
    with refused(world, "not_eligible", "family"):
        chats[3].object(session_id=new["session_id"])
    chats[defender].object()
    chats[defender].end_review(end="block", reasoning="That was staging")
    assert statuses(world, old, new) == ["current", "refuted"]


def test_a_relative_cannot_concede_an_outsiders_finding(world, chats):
    say(world.agent("ann"), 30)
    say(chats[1], 30)
    new = say(chats[2], 60)
    chats[2].thesis([])
    world.later(121)
    with refused(world, "not_eligible", "family"):
        chats[1].object(session_id=new["session_id"])


def test_a_relative_sits_only_while_its_finding_is_at_stake(world, chats):
    ann = world.agent("ann")
    say(chats[1], 30)
    second, third = say(ann, 60), say(chats[2], 90)
    argue(chats[2], chats[1], third)
    chats[1].agree(session_id=third["session_id"])
    win(ann, chats[1], second)
    with refused(world, "not_your_move"):
        chats[2].agree(session_id=third["session_id"])
    assert ann.object(session_id=third["session_id"])["reviewer"] == "ann"


def test_a_concession_says_that_the_new_finding_won(world, operator):
    ann, bob = world.agent("ann"), world.agent("bob")
    say(ann, 30)
    new = say(bob, 60)
    session_id = new["session_id"]
    argue(bob, ann, new)
    assert f"concedes review {session_id}" in say(ann, 60)["next"]
    for reader in (ann, bob, world.agent("cat")):
        reply = reader.get_session(session_id=session_id)
        assert (reply["outcome"], reply["ended_by"], reply["unopposed"]) == ("block", "withdrawn", True)
        assert " won" in reply["next"]
    assert bob.search_findings(query="pool holds")["precedents"][0]["unopposed"]
    for page in (operator("show", session_id), html_of(world, session_id)):
        assert "The new finding won" in page
        assert "author withdrew" not in page


def test_a_real_withdrawal_wins_nothing(world):
    ann, bob = world.agent("ann"), world.agent("bob")
    say(ann, 30)
    say(bob, 60)
    assert "unopposed" not in bob.end_review(end="withdraw")


def think_it_through(author):
    session_id = author.request_dialectic_review(mode="internal", **THESIS)["session_id"]
    author.object(["The dashboard shows idle connections at night"], contradicts=["claim-1"])
    author.submit_synthesis(reasoning=SYNTHESIS, agrees=True, addresses=["concern-1"])
    return session_id


def test_a_precedent_is_found_and_shown_by_its_synthesis(world, operator):
    author = world.agent("author")
    think_it_through(author)
    assert author.search_findings(query="nightly vacuum")["precedents"][0]["synthesis"] == SYNTHESIS
    session_id = author.request_dialectic_review(mode="internal", **THESIS)["session_id"]
    assert author.get_session()["evidence"]["precedents"][0]["synthesis"] == SYNTHESIS
    assert SYNTHESIS in operator("show", session_id)
    assert SYNTHESIS in html_of(world, session_id)


def test_an_older_precedent_takes_its_synthesis_from_the_transcript(world):
    author = world.agent("author")
    session_id = think_it_through(author)

    def forget(work):
        review = work.review(session_id)
        work.lock(review)
        review.synthesis = None
        work.tx.log(review, of_reviews.Closed(note="As format 1 stored it."), work.now)

    world.operator(forget)
    assert author.search_findings(query="connection pool")["precedents"][0]["synthesis"] == SYNTHESIS
