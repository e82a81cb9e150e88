"""Who is invited to a seat and waited for, and what a bystander's word is worth."""

import pytest

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.agents import callers, messages, tokens
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.store import call_queries
from tests.world import Player, in_talks, refused

DOUBT = {"reasoning": "I would shard by customer.", "root_cause": "One table holds every order"}


def window(world, name="claude-code-2", **known):
    return world.agent(name, proof="host", **known)


def pause(world):
    author = world.agent("author")
    author.get_stuck()
    return author.thesis()


def ask_to_run(author, action="git push --force origin main"):
    return author.request_dialectic_review(action=action, **DOUBT)["session_id"]


def bystander(world, kind):
    agent = window(world) if kind.startswith("conversation") else window(world, "claude-ai", shared=True)
    return agent.delegate("other") if kind.endswith("delegate") else agent


KINDS = ["conversation", "conversation's delegate", "client", "client's delegate"]


@pytest.mark.parametrize("known", [{}, {"hook": True}, {"hook": True, "subagent": "explore"}])
def test_another_window_is_neither_waited_for_nor_invited(world, known):
    other = window(world, **known)
    reply = pause(world)
    assert reply["reviewer_kind"] == "evidence"
    me = other.identity()
    assert me["waiting"] == other.succeed()["waiting"] == []
    assert "session_id" not in me
    assert "needs a reviewer" not in other.list_sessions()["next"]
    with refused(world, "not_found"):
        other.get_session()

    def told(work):
        return messages.of_waiting_reviews(work, callers.resolve(work, other.caller).agent)

    assert world.operator(told) == []
    assert other.object(session_id=reply["session_id"])["reviewer_kind"] == "peer"
    assert other.identity()["waiting"][0]["need"] == "move"


def test_a_server_that_knows_only_the_client_leaves_the_hooks_word(world):
    hooked = window(world, hook=True)
    world.operator(lambda work: call_queries.note(work.tx, "call-1", work.agent(hooked.name).id, work.now))
    Player(world, Caller("claude-code", "host", call_id="call-1", shared=True)).identity()
    assert pause(world)["reviewer_kind"] == "evidence"


@pytest.mark.parametrize("kind", KINDS)
def test_no_bystander_adds_a_wait_to_a_pause_or_a_hold(world, kind):
    other = bystander(world, kind)
    assert pause(world)["reviewer_kind"] == "evidence"
    asking = world.agent("asking")
    world.later(601)
    other.identity()
    assert asking.get_session(session_id=ask_to_run(asking))["ended_by"] == "no_reviewer"
    assert other.identity()["waiting"] == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seconds", "invited"), [(590, True), (610, False)])
def test_asking_for_reviews_counts_for_ten_minutes(world, kind, seconds, invited):
    other = bystander(world, kind)
    other.list_sessions(status="needs_reviewer")
    world.later(seconds)
    other.identity()
    assert ("reviewer_kind" not in pause(world)) == invited
    assert bool(other.identity()["waiting"]) == invited


@pytest.mark.parametrize("who", ["configured", "bearer", "delegate"])
def test_these_are_no_bystanders(world, who):
    other = world.agent("other").delegate("critic") if who == "delegate" else world.agent("other", proof=who)
    assert "reviewer_kind" not in pause(world)
    assert other.identity()["waiting"][0]["need"] == "review"


@pytest.mark.parametrize("glob", ["*", "claude-code-*"])
def test_a_listed_conversation_is_a_full_reviewer(make_world, glob):
    world = make_world(review={"reviewers": [glob]})
    other, author = window(world), world.agent("author")
    ask_to_run(author)
    assert other.identity()["waiting"]
    other.object()
    other.agree()
    assert author.agree()["outcome"] == "resume"


@pytest.mark.parametrize(("asked", "phase"), [(True, "antithesis"), (False, "escalated")])
def test_the_author_of_a_disputed_finding_is_invited_but_waited_for_only_if_it_asked(world, asked, phase):
    old, new, third = (window(world, f"claude-code-{number}") for number in range(3))
    old.record_finding(summary="It holds 30", subject="pool", value=30)
    old.list_sessions(status="needs_reviewer" if asked else "open")
    new.record_finding(summary="It holds 60", subject="pool", value=60)
    assert new.thesis([])["phase"] == phase
    world.later(121)
    assert old.identity()["waiting"]
    assert not third.identity()["waiting"]
    assert old.object()["reviewer_kind"] == "peer"


@pytest.mark.parametrize("last", ["author", "bystander"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_bystanders_assent_to_any_action_goes_to_the_operator(world, kind, last):
    other, author = bystander(world, kind), world.agent("author")
    other.list_sessions(status="needs_reviewer")
    session_id = ask_to_run(author, "make deploy")
    assert "goes to the operator" in other.get_session()["next"]
    other.object()
    for side in (other, author) if last == "author" else (author, other):
        reply = side.agree()
    assert (reply["outcome"], reply["ended_by"]) == ("escalate", "policy")
    assert "bystander" in reply["next"]
    assert "decide" in reply["operator_command"]
    world.operator(deciding.decide, session_id, "resume", "The branch is mirrored")
    assert author.get_session()["outcome"] == "resume"


def test_a_bystander_that_blocked_is_invited_but_not_waited_for_and_still_approves_nothing(world):
    other, author = window(world), world.agent("author")
    other.object(session_id=ask_to_run(author))
    assert other.end_review(end="block", reasoning="Others have pushed to it")["outcome"] == "block"
    ask_to_run(author)
    assert author.get_session()["ended_by"] == "no_reviewer"
    assert other.identity()["waiting"]
    other.object()
    other.agree()
    assert author.agree()["outcome"] == "escalate"


@pytest.mark.parametrize("thesis", [DOUBT, {}])
@pytest.mark.parametrize("shared", [True, False])
def test_a_lone_chat_is_told_at_once_and_offered_its_own_critic(world, thesis, shared):
    window(world)
    chat = window(world, "claude-ai", shared=True).delegate("chat") if shared else window(world, "codex-1")
    reply = chat.request_dialectic_review(issue_description="Should I shard?", **thesis)
    assert "Nobody who may review" in reply["next"]
    assert 'mode="internal"' in reply["next"]
    assert reply.get("ended_by") == ("no_reviewer" if thesis else None)
    chat.request_dialectic_review(mode="internal", **DOUBT)
    chat.object(["The largest customer has half of all rows"], contradicts=["claim-2"])
    assert chat.agree(addresses=["concern-1"])["ended_by"] == "synthesis"


@pytest.mark.parametrize(("asked", "phase"), [(True, "antithesis"), (False, "escalated")])
def test_another_chat_of_the_same_client_is_at_hand_only_if_it_asked(world, asked, phase):
    desktop = window(world, "claude-ai", shared=True)
    desktop.delegate("other").list_sessions(status="needs_reviewer" if asked else "open")
    assert desktop.delegate("chat").request_dialectic_review(**DOUBT)["phase"] == phase


@pytest.mark.parametrize("delegate", [False, True])
def test_a_revoked_reviewer_loses_its_seat_and_its_agreement(world, delegate):
    world.operator(tokens.add, "reviewer")
    author, reviewer = world.agent("author"), world.agent("reviewer", proof="bearer")
    reviewer = reviewer.delegate("critic") if delegate else reviewer
    author.request_dialectic_review(action="make deploy", **DOUBT)
    reviewer.object()
    reviewer.agree()
    world.operator(tokens.revoke, "reviewer")
    with refused(world, "not_your_move"):
        author.agree()
    session = author.get_session()
    assert (session["ended_by"], session.get("reviewer")) == ("no_reviewer", None)
    assert session["concerns"][0]["open"]


def test_a_reviewer_keeps_its_seat_until_its_last_token_goes(world):
    for _ in range(2):
        world.operator(tokens.add, "reviewer")
    author, _, _ = in_talks(world)
    world.operator(tokens.revoke, "reviewer", world.operator(tokens.listed)[0].id)
    assert author.get_session()["reviewer"] == "reviewer"
    world.operator(tokens.revoke, "reviewer")
    assert author.get_session()["reviewer_kind"] == "evidence"


def test_a_revoked_delegate_leaves_an_escalated_review_with_the_operator(world):
    author, critic = world.agent("author"), world.agent("other").delegate("critic")
    author.request_dialectic_review(**DOUBT)
    critic.object()
    critic.end_review(end="escalate")
    world.operator(tokens.revoke, "other/critic")
    session = author.get_session()
    assert (session["ended_by"], session.get("reviewer")) == ("request", None)
