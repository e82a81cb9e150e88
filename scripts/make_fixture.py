"""Write this release's sample database and its export to tests/fixtures: `python -m scripts.make_fixture`.

Every later release must open them, so run this only for a format that is not yet released.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

from pydantic import TypeAdapter

from dialectic_mcp.service.agents import observing
from dialectic_mcp.service.operator import retiring
from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.record.export_lines import VERSION
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.worktree import changes
from tests.gate.hooked import Hooked
from tests.observed import FOLDER, RED
from tests.project import team
from tests.projects import BUGGY, DEFECT, MENDED, TAX, Project, answer, ask, find, judge
from tests.record.story import tell, tell_of_hooks
from tests.world import World
from tests.wrap.test_agent import DROP, relay

T = TypeVar("T")

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"
RULES = """\
terms = ["do not edit `migrations/**`"]

[review]
before = ["push"]
guidance = "Money is in integer cents."
"""
PLAN = "Move the orders to the new table.\nDrop the old table at once.\nTell support."


def tell_of_work(world: World, agent: Hooked, project: Project) -> None:
    """Add a project's term, a push that waits for a review of its changes, and an open review of a document."""
    agent.send(
        {"hook_event_name": "UserPromptSubmit", "prompt": "Round the tax", "cwd": agent.folder, **agent.who}
    )
    assert team.edits(agent, project.folder / "migrations/1.sql") == "deny"
    project.write({"tax.py": BUGGY})
    assert agent.tries("git commit -am Round && git push") == "deny"

    reviewer = world.agent("reviewer")
    key = ask(agent.tools, changes="HEAD")["session_id"]
    remark = {"path": "tax.py", "quote": "RATE = 20", "text": "The rate has no unit", "severity": "minor"}
    find(reviewer, key, DEFECT, remark)
    project.write({"tax.py": MENDED})
    answer(agent.tools, key)
    assert judge(reviewer, key)["outcome"] == "resume"
    assert agent.tries("git commit -am Round && git push") == "pass"

    key = world.agent("planner").request_dialectic_review(document=PLAN, reasoning="Move the orders")[
        "session_id"
    ]
    find(reviewer, key, {"quote": "Drop the old table at once.", "text": "Nothing checks the copy first"})


def tell_of_holds(world: World, agent: Hooked) -> None:
    """Add an approved loss, other servers' calls, a send-back, a notice and a retired agent that came back."""
    agent.is_approved("git reset --hard", ["Never call `send_email` in this session"])
    attended = agent.other(attended=True)
    assert team.call(attended, "mcp__db__query", {"sql": "DROP TABLE carts"}) == "ask"
    attended.finishes()
    assert "denial" in relay(world, DROP, folder=FOLDER)

    agent.fails("pytest", f"Exit code 1\n{RED}")
    stop = {
        "hook_event_name": "Stop",
        "last_assistant_message": "All tests pass.",
        "cwd": agent.folder,
        **agent.who,
    }
    assert agent.send(stop)["decision"] == "block"
    assert agent.send(stop | {"stop_hook_active": True})["systemMessage"]

    world.operator(retiring.retire, "planner")
    world.agent("planner").succeed()


@contextmanager
def recorded_elsewhere(project: Project) -> Iterator[None]:
    """Have the record say `FOLDER` for the project's real path. Hashes cover it, so it cannot be changed later."""
    observe, freeze = observing.observe, changes.freeze

    def moved(value: T) -> T:
        adapter = TypeAdapter(type(value))
        return adapter.validate_json(adapter.dump_json(value).decode().replace(str(project.folder), FOLDER))

    def observe_moved(service, caller, seen, until):
        if hasattr(seen, "excerpt"):
            seen = replace(seen, excerpt=moved(seen.excerpt))
        return observe(service, moved(caller), seen, until)

    def freeze_moved(_, revision):
        return moved(freeze(str(project.folder), revision))

    with patch.object(observing, "observe", observe_moved), patch.object(changes, "freeze", freeze_moved):
        yield


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ.update(
            {each: str(folder / "home") for each in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        )
        project = Project(folder / "shop", {"tax.py": TAX, ".dialectic.toml": RULES})
        project.publish()
        (config := folder / "config.toml").touch()
        world = World(folder / "sample.db")
        agent = Hooked(world, config, folder=project.folder)
        with world.service:
            tell(world)
            tell_of_hooks(world)
            with recorded_elsewhere(project):
                tell_of_work(world, agent, project)
                tell_of_holds(world, agent)
        export = partial(exporting.export_to, kept=Kept(world.now))
        for write, suffix in ((exporting.backup, ".sqlite"), (export, ".jsonl")):
            target = FIXTURES / f"format-{VERSION}{suffix}"
            write(world.service.settings.db, target, replace=True)
            target.chmod(0o644)
            print(target)


if __name__ == "__main__":
    main()
