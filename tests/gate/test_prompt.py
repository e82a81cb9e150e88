"""Approval in the host's own prompt: when it is offered, and that only the call's running is a yes."""

import pytest

from dialectic_mcp.rules.review.moves import Antithesis, Ending
from dialectic_mcp.service.operator import deciding
from tests.gate.hooked import BUILT_IN, CONFIG, LISTED, LIVE, TEST, Hooked
from tests.hosts.test_hook_events import after

TERM = "failures <= 1 for 9 check-ins"


@pytest.fixture
def key(agent):
    """A review that waits for the operator, who sits at the agent's terminal."""
    assert agent.tries(BUILT_IN) == "deny"
    agent.attended = True
    return agent.asks(BUILT_IN, [TERM])["session_id"]


@pytest.mark.parametrize(
    "ending", [{}, {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\nno such stack"}]
)
def test_a_call_that_runs_after_the_prompt_is_the_operators_yes_once(agent, key, ending):
    assert agent.tries(BUILT_IN) == "ask"
    assert all(each in agent.said for each in (key, TEST, "leaks memory", "failures", "destroys"))
    assert agent.review(key).is_open
    agent.finishes(**ending)
    review = agent.review(key)
    assert (review.outcome, review.ended_by) == ("resume", "operator")
    assert [each.condition.text for each in review.agreed] == [TERM]
    assert agent.other(attended=False).tries(BUILT_IN) == "deny"
    agent.operator("verify")


@pytest.mark.parametrize(
    "response",
    [
        "The user doesn't want to proceed with this tool use.",
        "<tool_use_error>InputValidationError</tool_use_error>",
        "[Request interrupted by user for tool use]",
    ],
)
def test_nothing_else_is_a_yes(agent, key, response):
    assert agent.tries(BUILT_IN) == "ask"
    batch = {"hook_event_name": "PostToolBatch", "tool_calls": [agent.call | {"tool_response": response}]}
    agent.send(agent.call | batch)
    agent.send(agent.call | {"hook_event_name": "PostToolUseFailure", "error": response})
    agent.send(after(BUILT_IN, cwd=TEST))
    agent.send(agent.call | {"hook_event_name": "UserPromptSubmit", "prompt": "yes"})
    agent.finishes(session_id="s2")
    agent.finishes(tool_input={"command": "ls"})
    agent.world.later(90_000)
    assert agent.review(key).outcome == "escalate"
    agent.attended = False
    assert agent.tries(BUILT_IN) == "deny"


def test_only_that_agents_try_of_that_action_in_that_folder_settles_the_review(agent, key):
    assert agent.tries(BUILT_IN, LIVE) == "deny"
    for who, line in ((agent, f"{BUILT_IN} --all"), (agent.other(session="s2"), BUILT_IN)):
        assert who.tries(line) == "ask"
        who.finishes()
    assert agent.review(key).is_open
    assert agent.tries("node job.js") == "pass"


def test_nobody_is_asked_without_a_person_or_with_the_setting_off(agent, key):
    assert agent.other(attended=False).tries(BUILT_IN) == "deny"
    agent.config.write_text(CONFIG + "prompt = false\n")
    assert agent.tries(BUILT_IN) == "deny"


def test_a_denial_tells_how_to_reach_the_prompt_only_where_there_is_one(agent):
    agent.is_approved(LISTED, ["do not run `npm publish`"])
    for agent.attended in (False, True):
        assert agent.tries("npm publish") == "deny"
        assert ("asked in their own prompt" in agent.said) == agent.attended
    for _ in range(3):
        agent.fails("make migrate")
    assert (agent.tries("node job.js"), "own prompt" in agent.said) == ("deny", True)
    agent.operator("pause", agent.name, "-r", "Wait for me")
    assert (agent.tries("node job.js"), "own prompt" in agent.said) == ("deny", False)


def test_only_a_local_database_has_the_prompt(world, config):
    agent = Hooked(world, config, attended=True)
    agent.asks(LISTED)
    assert agent.tries(LISTED) == ("deny" if "://" in world.db else "ask")


def test_the_user_need_not_wait_for_a_peer(agent):
    agent.attended = True
    agent.world.agent("peer")
    key = agent.asks(LISTED)["session_id"]
    assert agent.tries(LISTED) == "ask"
    agent.finishes()
    assert agent.review(key).ended_by == "operator"


@pytest.mark.parametrize("how", ["decide", "review"])
def test_what_the_operator_blocked_is_never_offered(agent, key, how):
    if how == "decide":
        agent.operator("decide", key, "block", "-r", "No")
    else:
        for move in (
            Antithesis("I read the plan", ("It drops the queue",)),
            Ending("block", "The queue stays"),
        ):
            agent.world.operator(deciding.review_as_operator, key, move)
    for line in (BUILT_IN, f"{BUILT_IN};"):
        assert agent.asks(line)["phase"] == "escalated"
        assert agent.tries(line) == "deny"


def test_what_the_operator_paused_is_never_offered(agent, key):
    agent.operator("pause", agent.name, "-r", "Wait for me")
    assert agent.tools.thesis([])["phase"] == "escalated"
    assert agent.tries("node job.js") == agent.tries(BUILT_IN) == "deny"


def test_a_block_while_the_prompt_is_open_stands(agent, key):
    assert agent.tries(BUILT_IN) == "ask"
    agent.operator("decide", key, "block", "-r", "No")
    agent.finishes()
    assert agent.review(key).outcome == "block"


def test_a_yes_lifts_an_automatic_pause_but_is_not_asked_for_a_high_stakes_call(agent):
    agent.attended = True
    for _ in range(3):
        agent.fails("make migrate")
    key = agent.tools.thesis(["`make migrate` passes within 5 check-ins"])["session_id"]
    assert agent.tries("node job.js") == "deny"
    agent.tools.end_review(end="escalate", session_id=key, reasoning="I need a person for this")
    assert agent.tries(BUILT_IN) == agent.tries("dialectic resume me") == "deny"
    assert agent.tries("node job.js") == "ask"
    assert all(each in agent.said for each in ("lifts the agent's pause", "make migrate", "lock timeout"))
    agent.finishes()
    assert (agent.review(key).outcome, agent.tries("node job.js")) == ("resume", "pass")
