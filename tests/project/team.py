"""A team's file of rules, and the events that its tests need."""

from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.rules.errors import Refusal
from tests.hosts.test_hook_events import before

RULES = """\
terms = [
    "do not edit `migrations/**`",  # "applied" ones
    "do not run `git commit --no-verify`",
    "`make test` passes before `git push`",
]

[gate]
high_stakes = ["./deploy*"]
allow = ["docker compose down*"]
"""


def call(agent, tool, given):
    """Try a call of any tool. Returns "pass", "deny" or "ask"."""
    agent.call = before(tool=tool, cwd=agent.folder, **agent.who) | {"tool_input": given}
    answer = agent.send(agent.call).get("hookSpecificOutput", {})
    agent.said = answer.get("permissionDecisionReason", "")
    return answer.get("permissionDecision", "pass")


def edits(agent, path):
    return call(agent, "Edit", {"file_path": str(path), "old_string": "old", "new_string": "new"})


def runs(agent, command):
    assert agent.tries(command) == "pass", agent.said
    return agent.finishes()


def told(agent, source="startup"):
    event = {"hook_event_name": "SessionStart", "source": source, "cwd": agent.folder, **agent.who}
    return agent.send(event).get("hookSpecificOutput", {}).get("additionalContext", "")


def user(*words, typed=None):
    """Run one of the user's commands, and return what it prints. A refusal is raised."""
    done = CliRunner().invoke(app, list(map(str, words)), input=typed)
    if isinstance(done.exception, Refusal):
        raise done.exception
    assert done.exit_code == 0, (done.output, done.exception)
    return done.stdout
