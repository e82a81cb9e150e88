"""Real servers that share a database."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import anyio
import pytest
import tomlkit

from tests.clients import DIALECTIC, stdio_session
from tests.reviewers.models import answer, by_model, entries, is_running, stuck_author, until
from tests.world import World

pytestmark = pytest.mark.anyio

# Notes who called it, waits for the test's leave, and answers.
MODEL = """
import os, pathlib, sys, time
folder = pathlib.Path(sys.argv[1])
with (folder / "calls").open("a") as calls:
    print(os.getppid(), os.getpid(), file=calls)
while not (folder / "answer").exists():
    time.sleep(0.02)
print((folder / "answer").read_text())
"""


class Fleet:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.config = folder, stack, folder / "config.toml"
        reviewer = {"command": [sys.executable, "-S", "-c", MODEL, str(folder)], "model": "judge"}
        self.config.write_text(tomlkit.dumps({"reviewer": reviewer}))
        (folder / "calls").touch()
        self.world = World(folder / "test.db", reviewer=reviewer)
        self.world.service.clock = time.time
        stack.enter_context(self.world.service)
        stack.callback(self.let_answer)

    def start(self):
        command = [*DIALECTIC, "serve", "--db", self.world.db, "--config", self.config]
        server = self.stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
        self.stack.callback(server.kill)
        return server

    def calls(self):
        """The process ids of the server and the command, for each call."""
        return [tuple(map(int, line.split())) for line in (self.folder / "calls").read_text().splitlines()]

    def let_answer(self):
        (self.folder / "draft").write_text(json.dumps(answer()))
        (self.folder / "draft").replace(self.folder / "answer")


@pytest.fixture
def fleet(tmp_path):
    with ExitStack() as stack:
        yield Fleet(tmp_path, stack)


async def test_one_of_two_servers_calls_and_the_other_takes_over_after_a_kill(fleet):
    servers = {server.pid: server for server in (fleet.start(), fleet.start())}
    author = stuck_author(fleet.world)
    await until(fleet.calls)
    first_lease = fleet.world.dump()["leases"]
    await until(lambda: fleet.world.dump()["leases"] != first_lease)
    ((caller, _),) = fleet.calls()

    servers.pop(caller).kill()
    await until(lambda: len(fleet.calls()) == 2)
    fleet.let_answer()
    await until(lambda: by_model(author.get_session()))
    assert [server for server, _ in fleet.calls()] == [caller, *servers]
    assert by_model(author.get_session()) == ["antithesis", "synthesis"]
    assert author.agree()["outcome"] == "resume"


@pytest.mark.parametrize("how", ["stdin closes", signal.SIGTERM, signal.SIGINT], ids=str)
async def test_a_server_that_stops_kills_the_command_and_frees_the_move(fleet, how):
    server = fleet.start()
    author = stuck_author(fleet.world)
    ((_, command),) = await until(fleet.calls)
    if how == "stdin closes":
        server.stdin.close()
    else:
        server.send_signal(how)
    await until(lambda: not is_running(command) and not fleet.world.dump()["leases"])
    if how is signal.SIGINT:
        server.stdin.close()
    await until(lambda: server.poll() is not None)

    session = author.get_session()
    assert (session["reviewer_kind"], entries(session, "reviewer_failed")) == ("model", [])


async def test_an_agent_is_served_while_the_model_thinks_and_wakes_for_its_answer(fleet):
    async with stdio_session(fleet.world.db, "--config", fleet.config, "--agent", "author") as author:
        await author.request_dialectic_review(action="rm -r old", reasoning="Unused", root_cause="Old build")
        await until(fleet.calls)
        assert (await author.check_in(summary="Reading meanwhile"))["verdict"] == "proceed"
        fleet.let_answer()
        assert (await author.get_session(wait_seconds=50))["whose_move"] == "author"
        done = await author.submit_synthesis(reasoning="No job uses that folder", agrees=True)
    assert (done["ended_by"], done["reviewer"], len(fleet.calls())) == ("policy", "judge", 1)


async def test_the_author_of_work_wakes_when_the_model_fails_and_may_find_another_reviewer(fleet):
    async with stdio_session(fleet.world.db, "--config", fleet.config, "--agent", "author") as author:
        asked = await author.request_dialectic_review(document="Drop the old table.", reasoning="A plan")
        assert (asked["reviewer_kind"], asked["whose_move"]) == ("model", "reviewer")
        await until(fleet.calls)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(anyio.Path(fleet.folder / "answer").write_text, "Out of quota")
            woken = await author.get_session(wait_seconds=50)
    assert ("outcome" in woken, "reviewer" in woken, "subagent" in woken["next"]) == (False, False, True)
