"""Required reviews in the real Claude Code, with a scripted model."""

import json
import re

import pytest

from tests import tools
from tests.clients import dialectic
from tests.hosts.scripted_claude import converse
from tests.hosts.terminal import KEY, claude_in_terminal
from tests.projects import BUGGY, DEFECT, TAX, Project
from tests.reviewers import models

PUSH = "Bash", {"command": "git add -A && git commit -qm Round && git push -u origin HEAD"}


@pytest.fixture
def project(tmp_path):
    tools.claude()
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    project.git("config", "user.name", "Test")
    project.git("config", "user.email", "test@example.invalid")
    project.publish()
    return project


def installed(home, project, config):
    """Install under this config, and return Claude Code's environment."""
    (home / "config.toml").write_text(config)
    first_start_is_over = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY]},
        "projects": {str(project.folder): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(first_start_is_over))
    environment = tools.claude_environment(home)
    flags = ("--db", home / "d.db", "--config", home / "config.toml")
    assert dialectic("install", "claude-code", *flags, env=environment).returncode == 0
    return environment


def in_review(tool, **arguments):
    """A call about the review whose id the model has last been told."""

    def call(request):
        key = re.findall(r"session_id=\W+([a-f]\w{11})", json.dumps(request["messages"]))[-1]
        return f"mcp__dialectic__{tool}", {"session_id": key, **arguments}

    return call


def hand_over(request):
    """Start a subagent with the prompt that the server gave for it."""
    prompt = re.findall(r"You review the work.*?Change no file", json.dumps(request["messages"]))[-1]
    return "Agent", {"description": "Review", "prompt": prompt, "run_in_background": False}


def test_a_push_is_held_until_a_subagent_has_checked_the_fix(tmp_path, project):
    environment = installed(tmp_path, project, '[review]\nbefore = ["push"]\n')
    project.write({"tax.py": BUGGY})
    fixed = [{"concern": "concern-1", "answer": "fixed", "note": "See the divisor"}]
    calls = [
        PUSH,
        (
            "mcp__dialectic__request_dialectic_review",
            {"changes": "origin/main", "reasoning": "Round the tax"},
        ),
        hand_over,
        in_review("get_session"),
        in_review("submit_antithesis", reasoning="I worked out the tax on 105 cents", defects=[DEFECT]),
        "One defect.",
        ("Bash", {"command": "sed -i 's|/ 10)|/ 100)|' tax.py"}),
        in_review("submit_synthesis", reasoning="I mended it", agrees=True, answers=fixed),
        PUSH,
        hand_over,
        in_review("get_session"),
        in_review("submit_synthesis", reasoning="Now 105 cents give a tax of 21", agrees=True),
        "It is fixed.",
        PUSH,
    ]
    messages = converse(calls, environment, project.folder, "Bash,Agent")
    blocks = [block for each in messages if each["type"] == "user" for block in each["message"]["content"]]
    errors = [block["content"] for block in blocks if block.get("is_error")]
    assert ['changes="origin/main"' in each for each in errors] == [True, True], errors
    assert project.git("rev-list", "--count", "origin/main") == "2"
    assert "RATE / 100" in project.git("show", "origin/main:tax.py")


def test_a_plan_is_sent_back_once_and_then_reaches_the_user(tmp_path, project):
    def writing(plan):
        def call(request):
            file = re.search(r"/[^\s\"]+/\.claude/plans/[\w-]+\.md", json.dumps(request))[0]
            return "Write", {"file_path": file, "content": plan}

        return call

    rash = {"path": "", "quote": "Drop the old table.", "text": "Nothing checks the copy first"}
    leave, wait = ("ExitPlanMode", {}), in_review("get_session", wait_seconds=50)
    calls = [
        *(writing("Copy the orders.\nDrop the old table."), leave, wait, leave),
        *(writing("Copy the orders.\nCompare the counts.\nDrop the old table."), leave, wait, leave),
    ]
    with models.serving() as model:
        model.replies = [models.verdict(rash), models.verdict()]
        reviewer = f'[reviewer]\nbase_url = "{model.settings["base_url"]}"\nmodel = "judge"\n'
        environment = installed(tmp_path, project, f'[review]\nbefore = ["plan"]\n{reviewer}')
        with claude_in_terminal(calls, environment, project.folder, "Read", "plan") as terminal:
            screen = terminal.wait_for("Would you like to proceed?")
    assert "Compare the counts." in screen
    assert len(model.requests) == 2
    assert "+Compare the counts." in model.prompt()
