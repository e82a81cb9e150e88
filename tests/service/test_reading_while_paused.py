"""A paused agent may look for the cause, but may not go on with its loop."""

import pytest

from dialectic_mcp.service.operator import deciding
from tests.hosts.conversation import NAME
from tests.service.suites import PYTEST


def test_a_shell_line_that_only_reads_goes_through(talk):
    talk.get_stuck(PYTEST.command, PYTEST.red)
    assert "denial" not in talk.run("git diff | head -50 && grep -rn round shop")
    assert "denial" in talk.run("git diff > fix.patch")
    assert "denial" in talk.run(PYTEST.command)


def test_a_term_still_forbids_a_read(talk):
    talk.put_under("do not run `git log` for 20 check-ins")
    talk.world.operator(deciding.pause, NAME, "Wait")
    assert "denial" in talk.run("git log")
    assert "denial" not in talk.run("git diff")


@pytest.mark.parametrize(
    "loop",
    [
        [("Grep", {"pattern": "rate"})],
        [("Read", {"file_path": "/srv/shop/a.py"}), ("Bash", {"command": "git status"})],
    ],
)
def test_the_reads_that_made_the_loop_are_denied_and_counted(talk, loop):
    assert not any("denial" in talk.call(*call) for call in loop * 20)
    assert all("denial" in talk.call(*call) for call in loop * 2)
    assert talk.world.service.read(lambda work: work.agent(NAME).denials) == 2 * len(loop)
    assert "denial" not in talk.call("Grep", {"pattern": "tax"})
    talk.resume("tests pass within 9 check-ins")
    assert "denial" not in talk.call(*loop[0])


def test_a_read_that_kept_failing_is_denied(talk):
    talk.get_stuck("cat gone.txt", "cat: gone.txt: No such file or directory")
    assert "denial" in talk.run("cat gone.txt")
    assert "denial" not in talk.run("ls")
