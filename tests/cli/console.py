"""The operator's command line, run in this process on a world whose clock is close to the real one."""

import io
import json
import shlex
import time
from typing import NamedTuple

import pytest

from dialectic_mcp.cli.app import run
from dialectic_mcp.machine import launcher

DAY = 86400
DROP = 'psql -c "DROP TABLE orders"'
TEST = "Add a regression test for the retry bug"


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Operator:
    def __init__(self, world, capsys, monkeypatch):
        self.world, self.capsys, self.monkeypatch = world, capsys, monkeypatch
        self.go_back(60)

    def go_back(self, seconds):
        """What the world does next happened this long ago."""
        self.world.now = time.time() - seconds

    def run(self, *arguments, typed=""):
        self.monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            run(arguments if "--db" in arguments else [*arguments, "--db", self.world.db])
        out, err = self.capsys.readouterr()
        status = ended.value.code
        return Ran(1, out, f"{err}{status}\n") if isinstance(status, str) else Ran(status, out, err)

    def __call__(self, *arguments, typed=""):
        ran = self.run(*arguments, typed=typed)
        assert ran.status == 0, ran.err
        return ran.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def fails(self, *arguments):
        ran = self.run(*arguments)
        assert ran.status != 0
        assert ran.out == ""
        assert ran.err.count("\n") == 1, ran.err
        return ran.err

    def paste(self, command):
        words, program = shlex.split(command), launcher.command()
        assert words[: len(program)] == program
        # The printed command has no password, so it is given the database as the world has it.
        words[words.index("--db") + 1] = self.world.db
        return self(*words[len(program) :])


def escalated(agent, action=DROP, conditions=()):
    reply = agent.request_dialectic_review(
        action=action,
        reasoning="The rows are archived. Nothing reads the table.",
        root_cause="The disk of the orders database is full",
        proposed_conditions=list(conditions),
    )
    if reply["phase"] != "escalated":
        reply = agent.end_review(
            end="escalate", reasoning="A person should see this", session_id=reply["session_id"]
        )
    return reply["session_id"]
