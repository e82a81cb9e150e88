"""Runs that the record cannot judge, and a command that it keeps only masked."""

import pytest

from tests.service.suites import PYTEST


@pytest.mark.parametrize(("tool", "more"), [("Bash", {"run_in_background": True}), ("Monitor", {})])
def test_a_rerun_in_the_background_leaves_the_claim_standing(talk, tool, more):
    talk.run("pytest", PYTEST.red, 1)
    talk.edit("shop/price.py")
    talk.call(tool, {"command": "pytest", **more})
    assert talk.end("All tests pass.") == {}


@pytest.mark.parametrize(
    "lines", [["git stash && pytest; git stash pop"], ["git stash", "pytest", "git stash pop"]]
)
def test_a_failure_with_the_fix_stashed_refutes_nothing(talk, lines):
    talk.run("pytest", PYTEST.green)
    for line in lines:
        talk.run(line, PYTEST.red if "pytest" in line else "")
    assert talk.end("All tests pass.") == {}


def test_a_command_with_a_secret_is_suggested_masked(talk):
    talk.get_stuck("./sync.sh --token old1Secret9Value", "error: the token has expired")
    term = talk.tools.get_metrics()["suggested_conditions"][0]
    assert term.startswith("`./sync.sh --token")
    assert talk.argue([term], "The token has expired")["outcome"] == "resume"
    talk.run("./sync.sh --token new2Secret8Value")
    assert talk.states == ["met"]
    assert "Secret9" not in str(talk.world.dump())


def test_a_task_that_passes_may_hold_a_check_that_prints_nothing(talk):
    talk.run("ruff check", "shop/price.py:3:1: F401 `os` imported but unused\nFound 1 error.", 1)
    talk.edit("shop/price.py")
    talk.run("npm run validate", PYTEST.green)
    assert talk.end("Lint is clean and all tests pass.") == {}
