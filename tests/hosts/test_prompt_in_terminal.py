"""Approval in the prompt of the real Claude Code, by the keys that a person would press."""

import json

from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import load_settings
from dialectic_mcp.store import review_queries
from tests import tools
from tests.clients import dialectic
from tests.hosts.terminal import KEY, claude_in_terminal

LINE = "mktemp ran.XXXX"
QUESTION = "Do you want to proceed?"


def test_esc_approves_nothing_and_yes_runs_the_command_once(tmp_path):
    tools.claude()
    (folder := tmp_path / "project").mkdir()
    (config := tmp_path / "config.toml").write_text('[gate]\nhigh_stakes = ["mktemp *"]\n')
    first_start_is_over = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    (tmp_path / ".claude.json").write_text(json.dumps(first_start_is_over))
    environment = tools.claude_environment(tmp_path) | {"MCP_CONNECTION_NONBLOCKING": "false"}
    db = str(tmp_path / "d.db")
    assert (
        dialectic("install", "claude-code", "--db", db, "--config", config, env=environment).returncode == 0
    )

    def state():
        with Service(load_settings(db)) as service:
            (review,) = service.read(lambda work: list(review_queries.listed(work.tx, "all")))
            approvals = service.read(lambda work: work.author(review).approvals)
        return review.outcome, review.ended_by, approvals, len(list(folder.iterdir()))

    run = ("Bash", {"command": LINE})
    thesis = {
        "action": LINE,
        "root_cause": "The import needs a marker file",
        "reasoning": "It adds one file.",
    }
    calls = [run, ("mcp__dialectic__request_dialectic_review", thesis), run, run, run]
    with claude_in_terminal(calls, environment, folder, "Bash,mcp__dialectic") as terminal:
        screen = terminal.wait_for(QUESTION)
        assert all(each in screen for each in ("Yes runs this once", "needs a marker file", str(folder)))
        terminal.answer(QUESTION, "Escape")
        terminal.wait_for("Interrupted")
        assert state() == ("escalate", "no_reviewer", (), 0)

        terminal.press("Try it again.")
        terminal.wait_for("Try it again.")
        terminal.press("Enter")
        terminal.wait_for(QUESTION)
        assert state() == ("escalate", "no_reviewer", (), 0)
        terminal.answer(QUESTION, "Enter")
        terminal.wait_for("Done.")
        assert state() == ("resume", "operator", (), 1)
