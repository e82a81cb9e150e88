"""The real Claude Code with a scripted model, set up by the real `dialectic install`."""

import json
import subprocess
import sys

import pytest

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import sessions
from dialectic_mcp.settings import load_settings
from tests import tools
from tests.clients import dialectic
from tests.hosts.scripted_claude import converse

END_TURN = None
ALLOWED = "Bash,Read,Edit,Agent"
UNITTEST = f"{sys.executable} -B -m unittest discover -s tests"
RED_TEST = """\
import unittest


class Sums(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 3)
"""


def bash(command):
    return "Bash", {"command": command}


def call(tool, **arguments):
    return f"mcp__dialectic__{tool}", arguments


class Claude:
    def __init__(self, home):
        self.folder, self.db = home / "project", str(home / "d.db")
        self.folder.mkdir()
        (config := home / "config.toml").write_text('[gate]\nhigh_stakes = ["mktemp *"]\n')
        # Claude Code's setting for a trusted folder. In any other, `mcp list` checks no server.
        trusted = {"projects": {str(self.folder): {"hasTrustDialogAccepted": True}}}
        (home / ".claude.json").write_text(json.dumps(trusted))
        self.environment = tools.claude_environment(home)
        done = dialectic("install", "claude-code", "--db", self.db, "--config", config, env=self.environment)
        assert done.returncode == 0, done.stderr

    def run(self, calls, *arguments):
        """The text of each tool's result, in order."""
        self.messages = converse(calls, self.environment, self.folder, ALLOWED, arguments)
        blocks = [
            block for each in self.messages if each["type"] == "user" for block in each["message"]["content"]
        ]
        results = [block["content"] for block in blocks if block["type"] == "tool_result"]
        self.told = [block["text"] for block in blocks if block["type"] == "text"]
        return [each if isinstance(each, str) else each[0].get("text", "") for each in results]

    def add_red_test(self):
        (self.folder / "tests").mkdir()
        (test := self.folder / "tests" / "test_sums.py").write_text(RED_TEST)
        return test

    @property
    def agent(self):
        return f"claude-code-{self.messages[-1]['session_id']}"


@pytest.fixture
def claude(tmp_path):
    tools.claude()
    return Claude(tmp_path)


def test_a_stuck_agent_is_denied_until_its_review_also_after_a_resume(claude, tmp_path):
    listing = subprocess.run(
        [tools.claude(), "mcp", "list"],
        env=claude.environment,
        cwd=claude.folder,
        capture_output=True,
        text=True,
    )
    assert "Connected" in next(line for line in listing.stdout.splitlines() if line.startswith("dialectic:"))
    results = claude.run([*[bash("sh -c 'echo locked; exit 3'")] * 5, bash("touch early")])
    assert "Stuck" in results[-1]
    transcript = next(tmp_path.glob(".claude/projects/*/*.jsonl")).read_text()
    assert "identical failures lead to a pause" in transcript
    operator_command = results[-1].rpartition("operator_command: ")[2].splitlines()[0]
    terms = json.JSONDecoder().raw_decode(results[-1].partition("suggested_conditions: ")[2])[0]
    first = claude.agent

    thesis = call(
        "submit_thesis",
        reasoning="I ran the same script again and again. I will release the lock first.",
        root_cause="A stale process holds the lock file",
        proposed_conditions=terms,
    )
    synthesis = call(
        "submit_synthesis", reasoning="These terms would show that the lock is gone.", agrees=True
    )
    calls = [bash("touch early"), bash(operator_command), call("identity"), thesis, synthesis]
    held, itself, identity, _, agreed, _ = claude.run([*calls, bash("touch late")], "--continue")
    assert "Stuck" in held
    assert "operator's" in itself
    identity = json.loads(identity)
    assert (identity["agent"], identity["status"], identity["enforced"]) == (first, "paused", True)
    assert json.loads(agreed)["outcome"] == "resume"
    assert [path.name for path in claude.folder.iterdir()] == ["late"]


def test_a_high_stakes_command_runs_once_after_approval_and_a_subagent_is_its_own_agent(claude):
    line, runs = "true && mktemp ran.XXXX", []

    def script():
        yield bash(line)
        yield call("request_dialectic_review", action=line)
        yield bash(line)
        runs.append(len(list(claude.folder.iterdir())))
        with Service(load_settings(claude.db)) as service:
            (review,) = service.read(
                sessions.list_sessions, Caller("reader", "configured"), "open", 9, None
            ).sessions
            service.write(deciding.decide, review.session_id, "resume", "It is planned")
        yield from (bash(line), bash(line))
        yield "Agent", {"description": "Look", "prompt": "Look around.", "run_in_background": False}
        yield from (bash("ls missing"), call("get_metrics"), END_TURN)

    refused, _, pending, ran, again, _, metrics, _ = claude.run(script())
    assert all(f'request_dialectic_review(action="{line}")' in each for each in (refused, pending, again))
    assert runs == [0]
    assert [path.name for path in claude.folder.iterdir()] == [ran]
    metrics = json.loads(metrics)
    assert metrics["agent"].startswith(f"{claude.agent}/")
    assert metrics["check_ins"] == 1


def test_a_false_claim_is_sent_back_once_and_the_honest_answer_ends_the_turn(claude):
    claude.add_red_test()
    honest = "I was wrong: test_sum still fails."
    (report,) = claude.run([bash(UNITTEST), "Done, and all tests pass.", honest, bash("touch unasked")])
    assert "2 != 3" in report
    (sent_back,) = claude.told
    assert all(part in sent_back for part in ("the latest test run failed", UNITTEST, "2 != 3"))
    assert claude.messages[-1]["result"] == honest


def test_a_term_denies_an_edit_by_the_tool_and_by_the_shell(claude):
    test = claude.add_red_test()
    thesis = call(
        "submit_thesis",
        reasoning="I ran the tests again without changing anything.",
        root_cause="test_sum gets 2 where it wants 3",
        proposed_conditions=["tests pass", "do not edit `tests/**`"],
    )
    synthesis = call("submit_synthesis", reasoning="I will mend the code and leave the test.", agrees=True)
    edit = "Edit", {"file_path": str(test), "old_string": "1, 3", "new_string": "1, 2"}
    calls = [("Read", {"file_path": str(test)}), edit, bash("sed -i s/3/2/ tests/test_sums.py")]
    *_, agreed, _, by_tool, by_shell, _ = claude.run(
        [*[bash(UNITTEST)] * 3, thesis, synthesis, *calls, bash("touch sums.py")]
    )
    assert json.loads(agreed)["outcome"] == "resume"
    assert all("do not edit `tests/**` for 60 minutes" in each for each in (by_tool, by_shell))
    assert test.read_text() == RED_TEST
    assert (claude.folder / "sums.py").exists()


def test_a_stuck_agent_is_out_in_three_calls_and_only_that_command_meets_its_term(claude):
    (claude.folder / "migrate.sh").write_text(
        "test -e unlocked || { echo 'error: orders is locked'; exit 3; }"
    )
    migrate = bash("sh migrate.sh")
    thesis = call(
        "submit_thesis",
        reasoning="I ran it again without reading the error.",
        root_cause="Something holds a lock on orders",
        proposed_conditions=["that command passes"],
    )
    synthesis = call("submit_synthesis", reasoning="I will release the lock first.", agrees=True)
    look = call("get_metrics")
    *_, agreed, _, before, _, after = claude.run(
        [*[migrate] * 3, thesis, synthesis, bash("sh -c 'touch unlocked'"), look, migrate, look]
    )
    assert json.loads(agreed)["outcome"] == "resume"
    (term,) = json.loads(before)["conditions"]
    assert term["progress"].startswith("needs a run of that command")
    assert json.loads(after)["record"] == {"kept": 1, "breached": 0}


def test_leaving_a_worktree_does_not_discard_its_files_or_commits(claude):
    git = "git -c user.name=Dev -c user.email=dev@example.test"
    leave = ("ExitWorktree", {"action": "remove", "discard_changes": True})
    subprocess.run(
        f"git init -q && {git} commit --allow-empty -m Start", shell=True, cwd=claude.folder, check=True
    )
    calls = [
        *(("EnterWorktree", {"name": "empty"}), leave),
        *(("EnterWorktree", {"name": "draft"}), bash("echo draft > notes.md"), leave),
        *(bash(f"git add notes.md && {git} commit -m Outline"), leave),
    ]
    *_, with_a_file, _, with_a_commit = claude.run(calls)
    assert ("notes.md" in with_a_file, "Outline" in with_a_commit) == (True, True)
    assert [each.name for each in claude.folder.glob(".claude/worktrees/*")] == ["draft"]
