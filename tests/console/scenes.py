"""Agents that need a person, and consoles to see them in."""

import subprocess
import time
from contextlib import contextmanager

from dialectic_mcp.service.operator import deciding
from tests.clients import DIALECTIC
from tests.world import World

DROP = "psql -c 'DROP TABLE orders_2019'"
ATTESTED = "Add a regression test for the lock in tests/test_migrate.py"


def live_world(db):
    """A world on the real clock, which a console in another process shares. No peer is waited for."""
    world = World(db, review={"reviewers": ["nobody"]})
    world.service.clock = time.time
    return world


@contextmanager
def local_console(db=None):
    """The process of `dialectic console`, and its sign-in link."""
    command = [*DIALECTIC, "console", "--port", "0", "--no-open", *(("--db", str(db)) if db else ())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def asks(agent, action=DROP, terms=()):
    """The id of an escalated review of an action."""
    review = agent.request_dialectic_review(
        action=action,
        root_cause="The disk is 95% full.",
        reasoning="The table was copied to the archive in May, and nothing has read it since.",
        proposed_conditions=list(terms),
    )
    if review["phase"] != "escalated":
        agent.end_review(
            session_id=review["session_id"], end="escalate", reasoning="A person should see this"
        )
    return review["session_id"]


def gives_evidence(world, agent, note="tests/test_migrate.py has it now"):
    """The id of an attested term whose evidence waits for the operator."""
    term = world.operator(deciding.decide, asks(agent), "resume", "It is planned", [ATTESTED]).conditions[0]
    agent.attest(condition_id=term.id, note=note)
    return term.id
