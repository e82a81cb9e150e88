"""Real servers, on stdio and HTTP, that share one database."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

from dialectic_mcp.notify.notifier import notifying
from tests.faults.servers import Server
from tests.http.replicas import replica, until
from tests.notify.desks import escalate


def test_one_of_three_servers_sends_and_another_takes_over_from_one_that_is_killed(
    make_world, db, desk, tmp_path, monkeypatch
):
    hang, taken = tmp_path / "hang", tmp_path / "taken"
    script = f"if rm {hang}; then echo $PPID $$ > {taken}; exec sleep 60; fi; {desk.command[2]}"
    config = tmp_path / "config.toml"
    config.write_text(f"[notify]\ncommand = {json.dumps(['sh', '-c', script])}")
    monkeypatch.setenv("DIALECTIC_CONFIG", str(config))
    world = make_world()
    world.service.clock = time.time
    with ExitStack() as running:
        starting = [Server(db, "first"), Server(db, "second")]
        http = running.enter_context(replica(db, "--config", config))
        servers = [running.enter_context(each) for each in starting]
        hang.touch()
        first = escalate(servers[0])
        server, command = map(int, until(lambda: desk.read("taken")).split())
        running.callback(os.kill, command, signal.SIGKILL)
        assert [each.step()["verdict"] for each in servers] == ["proceed", "proceed"]
        (taker,) = (each.process for each in (http, *servers) if each.process.pid == server)
        taker.kill()
        second = escalate(world.agent("third"))
        until(lambda: len(desk.items) >= 2)
    assert sorted(each["session_id"] for each in desk.items) == sorted([first, second])


def test_any_process_can_run_the_notifier(world, desk):
    escalate(world.agent("builder"))
    with notifying(world.service.settings, lambda: world.service):
        until(lambda: desk.texts)
    assert desk.needs == ["decide"]


def test_a_server_with_nothing_configured_loads_none_of_it(tmp_path):
    program = (
        "import anyio, sys\n"
        "from dialectic_mcp.server.runtime import Runtime\n"
        "from dialectic_mcp.settings import load_settings\n"
        "async def main():\n"
        "    listed = anyio.Event(); listed.set()\n"
        "    await Runtime(load_settings(sys.argv[1]))._beside_the_calls(listed)\n"
        "anyio.run(main)\n"
        "print([name for name in sys.modules if 'notif' in name or 'notice' in name or 'apprise' in name])"
    )
    command = [sys.executable, "-c", program, tmp_path / "test.db"]
    assert subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout == "[]\n"
