"""PostgreSQL crashes and comes back while servers write."""

import re
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.faults.servers import Refused, Server, assert_holds_exactly, assert_unlocked
from tests.tools import missing

SCRIPT = Path(__file__).parents[2] / ".ci" / "postgres"
AWAY = re.compile(r"storage: the database postgresql://\S+ (cannot be reached|.*database system is)")


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self.url = self.run("start").stdout.strip()

    def run(self, action, check=True):
        return subprocess.run(
            ["bash", SCRIPT, action, self.folder], stdout=subprocess.PIPE, text=True, check=check
        )


@pytest.fixture
def postgres():
    if not (shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        missing("PostgreSQL's initdb", "install the PostgreSQL server")
    # Not under tmp_path, which the server's own user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        yield server
        server.run("stop", check=False)


def keep_writing(server, refusals, stop):
    """A refused check-in is sent again, as its request id allows."""
    while not stop.is_set():
        try:
            server.send(server.in_doubt) if server.in_doubt else server.step()
        except Refused as refusal:
            refusals.append(str(refusal))
            time.sleep(0.01)


def wait_for(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def test_servers_ride_out_restarts_under_load(postgres):
    def wait_for_more_writes():
        goals = {server: len(server.acknowledged) + 20 for server in servers}
        wait_for(lambda: all(len(server.acknowledged) >= goal for server, goal in goals.items()))

    servers = [Server(postgres.url, name) for name in ("shared", "shared", "alone")]
    refusals, stop = [], threading.Event()
    with servers[0], servers[1], servers[2], ThreadPoolExecutor() as pool:
        writers = [pool.submit(keep_writing, server, refusals, stop) for server in servers]
        try:
            wait_for_more_writes()
            assert not refusals
            postgres.run("restart")
            wait_for_more_writes()
            postgres.run("stop")
            seen = len(refusals)
            wait_for(lambda: len(refusals) > seen + len(servers))
            postgres.run("restart")
            wait_for_more_writes()
        finally:
            stop.set()
        for writer in writers:
            writer.result()
    assert [each for each in refusals if not AWAY.match(each)] == []
    assert_holds_exactly(postgres.url, [summary for server in servers for summary in server.acknowledged])
    assert_unlocked(postgres.url)
