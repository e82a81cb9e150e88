"""`dialectic gate` gives the hook's answer, and runs and writes nothing."""

import json
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.worktree import weighing
from tests.gate.hooked import BUILT_IN, LISTED
from tests.gate.repositories import write


@pytest.fixture
def gate(repo, config, monkeypatch):
    write(repo, "src/cart.py")
    monkeypatch.chdir(repo)
    return lambda *words: CliRunner().invoke(app, ["gate", *words, "--config", str(config)])


@pytest.mark.parametrize(
    ("line", "answer", "said"),
    [
        ("git reset --hard", "hold", ["src/cart.py", "git stash"]),
        ("git restore src/cart.py", "hold", ["The agent alone has changed"]),
        ("git restore docs", "pass", ["No built-in rule"]),
        (f"cd docs && {LISTED}", "hold", ["helm upgrade:*"]),
        (f"dialectic gate '{BUILT_IN}'", "pass", []),
        ("dialectic pause me", "operator_only", ["operator's"]),
        ("mysql -phunter2x -e 'DROP TABLE t'", "hold", ["-p[masked]"]),
        ("echo '\x1b[2J [bold]'", "pass", ["\\x1b[2J [bold]"]),
    ],
)
def test_it_explains_the_answer_that_the_hook_gives(gate, agent, line, answer, said):
    found = json.loads(gate(line, "--json").stdout)
    assert found["answer"] == answer
    assert agent.tries(line, found["folder"]) == ("pass" if answer == "pass" else "deny")
    assert [each for each in said if each not in gate(line).stdout] == []


def test_a_held_line_is_read_once(gate, config, monkeypatch):
    config.write_text("[gate]\nprompt = false\n")
    monkeypatch.setattr(weighing, "every_stake", reader := Mock(wraps=weighing.every_stake))
    found = json.loads(gate("git reset --hard", "--json").stdout)
    assert (found["answer"], found["lost"], reader.call_count) == ("hold", ["src/cart.py (changed)"], 1)


def test_it_runs_and_writes_nothing(gate, tmp_path, scratch_home):
    def files():
        return {each: each.stat().st_mtime_ns for top in (tmp_path, scratch_home) for each in top.rglob("*")}

    before = files()
    for flags in ((), ("--db", "new/d.db")):
        assert "Held" in gate("touch ran $(touch too); git restore src/cart.py", *flags).stdout
    assert files() == before


def test_it_reads_powershell_when_told_to(gate):
    assert "Held" in gate("ri -Recurse -Force .\\src", "--powershell").stdout


def test_an_empty_command_and_a_broken_config_are_refused(gate, config):
    assert "empty" in str(gate(" ").exception)
    config.write_text("[gate]\nhigh-stakes = []")
    assert "did you mean gate.high_stakes" in str(gate("ls").exception)
