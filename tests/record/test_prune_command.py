"""`dialectic prune` as an operator runs it."""

import json
import os
import pty

import pytest
import typer

from dialectic_mcp.cli import pruning
from tests.clients import dialectic
from tests.observed import Conversation, kind
from tests.record.story import exported
from tests.world import World


@pytest.fixture
def old(tmp_path):
    """A database with three check-ins from years ago."""
    world = World(tmp_path / "old.db")
    world.now = 1_600_000_000.0
    with world.service:
        agent = world.agent("worker")
        for _ in range(3):
            agent.succeed()
    return world.db


@pytest.mark.parametrize(
    "typed", ["84d", "84 days", " 84D ", "12w", "12 Weeks", "11w7d", "2016h", "2015h60m"]
)
def test_an_age_is_read_as_people_type_it(typed):
    assert pruning.age_of(typed) == 84 * 86400


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        *((each, "is not an age") for each in ("90", "-5d", "soon", "", "1e3d", "3 months", "9" * 400 + "d")),
        *((each, "minutes or months") for each in ("6m", "6 M", "6m2w", "1m 15d")),
        ("99999999d", "too long"),
    ],
)
def test_any_other_age_is_refused(typed, cause):
    with pytest.raises(typer.BadParameter, match=cause):
        pruning.age_of(typed)


def test_with_no_terminal_it_needs_yes(old):
    before = exported(old)
    done = dialectic("prune", "--older-than", "90d", "--db", old, input="y\n")
    assert done.returncode == 1 and "Add --yes" in done.stderr
    done = dialectic("prune", "--older-than", "90d", "--dry-run", "--json", "--db", old)
    assert json.loads(done.stdout).items() >= {"dry_run": True, "check_ins": 3, "events": 4}.items()
    assert exported(old) == before


@pytest.mark.parametrize(("answer", "status"), [(b"\n", 1), (b"y\n", 0)])
def test_on_a_terminal_it_asks_first(old, answer, status):
    before, (keyboard, terminal) = exported(old), pty.openpty()
    os.write(keyboard, answer)
    done = dialectic("prune", "--older-than", "90d", "--db", old, stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "This removes 3 check-ins, 0 reviews and 0 conversations" in done.stderr
    assert done.returncode == status
    assert ("Removed 3 check-ins" in done.stdout) == (exported(old) != before) == (status == 0)


def test_the_hook_denies_it_to_agents(tmp_path):
    world = World(tmp_path / "hooked.db")
    with world.service:
        assert kind(Conversation(world).tries("dialectic prune --older-than 1d --yes")) == "deny"
