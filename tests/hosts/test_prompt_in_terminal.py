"""Approval in the prompt of the real Claude Code, by the keys that a person would press."""

import json

import pytest

from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import load_settings
from dialectic_mcp.store import review_queries
from tests import tools
from tests.clients import dialectic
from tests.hosts.scripted_claude import converse
from tests.hosts.terminal import KEY, claude_in_terminal

LINE = "mktemp ran.XXXX"
RUN = ("Bash", {"command": LINE})
TERM = "do not edit `migrations/**`"
DENIAL = "goes against the project's standing term"
QUESTION = "Do you want to proceed?"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / ".dialectic.toml").write_text(f'terms = ["{TERM}"]\n[gate]\nhigh_stakes = ["mktemp *"]\n')
    return folder


@pytest.fixture
def environment(tmp_path, folder):
    """A home in which the product has just been installed."""
    tools.claude()
    first_start_is_over = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    (tmp_path / ".claude.json").write_text(json.dumps(first_start_is_over))
    environment = tools.claude_environment(tmp_path)
    assert dialectic("install", "claude-code", "--db", tmp_path / "d.db", env=environment).returncode == 0
    return environment


def state(folder):
    """How each review has ended, and how often the command ran."""
    with Service(load_settings(str(folder.parent / "d.db"))) as service:
        reviews = service.read(lambda work: list(review_queries.listed(work.tx, "all")))
    return [(each.outcome, each.ended_by) for each in reviews], len(list(folder.glob("ran.*")))


def test_a_held_command_costs_one_key_and_a_standing_term_outlasts_compaction(folder, environment):
    heard = []

    def listening(call):
        return lambda request: heard.append(json.dumps(request["messages"])) or call

    def says(text):
        terminal.press(text)
        terminal.wait_for(text)
        terminal.press("Enter")

    def once_it_ran(request):
        # The host also asks the model for the summary, and for things of its own.
        said = json.dumps(request["messages"])
        if "Write it now." not in said:
            return "A summary."
        return listening("Still denied." if DENIAL in said else write)(request)

    write = ("Write", {"file_path": str(folder / "migrations/1.sql"), "content": "x"})
    calls = [listening(write), listening(RUN), RUN, "It ran.", *[once_it_ran] * 9]
    with claude_in_terminal(calls, environment, folder, "Bash,Write") as terminal:
        assert "Yes runs it once" in terminal.wait_for(QUESTION)
        terminal.answer(QUESTION, "Escape")
        terminal.wait_for("Interrupted")
        assert state(folder) == ([], 0)

        says("Try it again.")
        terminal.wait_for(QUESTION)
        terminal.answer(QUESTION, "Enter")
        terminal.wait_for("It ran.")
        assert state(folder) == ([("resume", "operator")], 1)

        says("/compact")
        terminal.wait_for("Compacted")
        says("Write it now.")
        terminal.wait_for("Still denied.")
    # Before the compaction and after it, the agent is first told of the term and then denied.
    assert [(TERM in each, DENIAL in each) for each in heard[:4]] == [(True, False), (True, True)] * 2
    assert not (folder / "migrations").exists()


def test_with_nobody_there_a_held_agent_reaches_its_review(folder, environment):
    thesis = {
        "action": LINE,
        "root_cause": "The import needs a marker file",
        "reasoning": "It adds one file.",
    }
    converse([RUN, ("mcp__dialectic__request_dialectic_review", thesis)], environment, folder)
    assert state(folder) == ([("escalate", "no_reviewer")], 0)
