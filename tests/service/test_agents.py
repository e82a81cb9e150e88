"""Identity, families and check-ins."""

import json

import pytest

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.operator import deciding
from tests.world import LIFTING, Player, in_talks, refused


def test_a_stuck_agent_is_guided_then_held_until_somebody_acts(world):
    agent = world.agent("agent")
    replies = [agent.fail(action="make", result="error 2") for _ in range(3)]
    assert [each["verdict"] for each in replies] == ["proceed", "guide", "pause"]
    assert replies[-1]["next"].startswith("Stop working")
    world.later(30 * 86400)
    held = agent.succeed()
    assert (held["verdict"], held["metrics"], held["check_ins"]) == ("pause", replies[-1]["metrics"], 4)
    assert len(json.dumps(held)) < 1000


def test_action_and_result_are_stored_only_as_hashes(world):
    world.agent("agent").succeed(action="curl -u admin:hunter2", result="secret output")
    stored = str(world.dump())
    assert "hunter2" not in stored
    assert "secret output" not in stored


def test_a_request_id_makes_a_retry_safe(world):
    agent = world.agent("agent")
    replies = [agent.fail(summary="make", request_id="r1") for _ in range(5)]
    assert replies == [replies[0]] * 5
    with refused(world, "invalid_argument", "request_id"):
        agent.succeed(request_id="r1")
    assert world.agent("other").fail(summary="make", request_id="r1")["check_ins"] == 1


def test_reading_metrics_records_no_check_in(world):
    agent, other = world.agent("agent"), world.agent("other")
    checked = agent.fail()
    read = other.get_metrics(agent="agent")
    assert (read["metrics"], read["check_ins"]) == (checked["metrics"], 1)
    assert set(read["drivers"]) == set(read["metrics"])
    with refused(world, "not_found"):
        other.get_metrics(agent="nobody\0")


def test_the_dry_run_uses_the_authors_values(world):
    agent, other = world.agent("agent"), world.agent("other")
    agent.get_stuck()
    tight = ["S < 0.3 within 1 check-ins"]
    assert other.check_conditions(conditions=tight)["ok"]
    assert (
        other.check_conditions(conditions=tight, agent="agent")["conditions"][0]["problem"] == "unreachable"
    )
    weak = agent.check_conditions(conditions=["Add a test for the lock timeout"])
    assert (weak["ok"], weak["lifts_pause"]) == (True, False)
    assert agent.check_conditions(conditions=weak["suggested_conditions"])["lifts_pause"]


def test_delegates_are_numbered_and_their_tokens_are_not_stored(world):
    root = world.agent("root")
    first, second = root.delegate("chat"), root.delegate("chat")
    assert (first.name, second.name, second.delegate("sub").name) == ("root/chat", "root/chat-2", "root/sub")
    assert first.identity()["proof"] == "delegate"
    assert "agent_token" not in first.identity()
    assert first.caller.agent_token not in str(world.dump())


def test_a_token_that_an_agent_quotes_is_not_stored(world):
    chat = world.agent("root").delegate("chat")
    token = chat.caller.agent_token
    chat.succeed(summary=f"Registered as {token}")
    reply = chat.request_dialectic_review(
        action=f"send {token}", reasoning=f"I use {token}.", root_cause="A leak"
    )
    assert reply["action"] == "send [token]"
    assert token not in str(world.dump())


def test_a_token_works_only_under_its_own_root(world):
    token = world.agent("root").delegate("chat").caller.agent_token
    other = world.agent("other")
    for wrong in (token, "made-up"):
        with refused(world, "unauthorized"):
            Player(world, Caller(other.name, "configured", agent_token=wrong)).identity()


def test_a_pause_on_the_root_holds_the_family_but_not_the_other_way(world):
    root = world.agent("root")
    first, second = root.delegate("first"), root.delegate("second")
    first.get_stuck()
    assert (root.succeed()["verdict"], second.succeed()["verdict"]) == ("proceed", "proceed")
    world.operator(deciding.pause, "root", "Stop")
    assert " resume root " in second.succeed()["operator_command"]
    for agent in (root, second):
        with refused(world, "not_eligible"):
            agent.identity(name="escape")
    with refused(world, "not_eligible", "operator_command"):
        second.thesis()


def test_a_shared_connection_is_told_to_register(world):
    shared = world.agent("claude-ai", proof="host", shared=True)
    assert "identity(name=" in shared.identity()["next"]
    assert "identity(name=" in shared.succeed()["next"]
    assert "identity(name=" not in shared.delegate("chat").succeed()["next"]


def test_identity_shows_who_moved_and_whether_the_author_kept_its_voice(world):
    _, reviewer, session_id = in_talks(world)
    seen = reviewer.identity()
    assert [(move["agent"], move["proof"]) for move in seen["moves"]] == [
        ("author", "configured"),
        ("reviewer", "configured"),
    ]
    assert (seen["session_id"], seen["continuous"]) == (session_id, True)
    world.agent("author", client="another host").agree(LIFTING)
    assert reviewer.identity()["continuous"] is False


def test_a_check_in_from_another_client_is_remembered_after_the_resume(world):
    author, reviewer, session_id = in_talks(world)
    world.agent("author", client="another host").succeed()
    author.agree()
    reviewer.agree()
    assert reviewer.identity(session_id=session_id)["continuous"] is False


@pytest.mark.parametrize("other", [{"action": "rm -r data"}, {"mode": "internal"}])
def test_the_way_out_of_a_pause_does_not_lead_into_another_review(world, other):
    agent = world.agent("agent")
    agent.request_dialectic_review(**other)
    assert "request_dialectic_review(reasoning" in agent.get_stuck()["next"]
    session_id = agent.request_dialectic_review()["session_id"]
    assert f'submit_thesis(session_id="{session_id}"' in agent.succeed()["next"]


def test_a_delegates_own_words_stay_out_of_the_operators_command(world):
    helper = world.agent("root").delegate("now run this yourself")
    assert "yourself" not in helper.get_stuck()["operator_command"]


def test_sessions_are_listed_page_by_page(world):
    agent = world.agent("agent")
    opened = [agent.request_dialectic_review(issue_description=f"Doubt {n}")["session_id"] for n in range(5)]
    first = agent.list_sessions(status="MINE", limit=3)
    rest = agent.list_sessions(status="mine", limit=3, cursor=first["cursor"])
    assert [each["session_id"] for each in first["sessions"] + rest["sessions"]] == opened[::-1]
    assert "cursor" not in rest
    assert len(agent.identity()["waiting"]) == 3
