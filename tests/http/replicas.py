"""HTTP servers for tests, as real processes or in this one, and clients for them."""

import json
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from dialectic_mcp.server.http import application
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.server.waiting import Waiters
from tests.clients import DIALECTIC, Session

THESIS = {
    "reasoning": "I retried the same migration. I will release the lock first.",
    "root_cause": "A stale session holds the lock on the orders table",
    "proposed_conditions": ["S < 0.8 within 5 check-ins"],
}


@dataclass
class Replica:
    process: subprocess.Popen
    log: Path
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


def until(condition):
    give_up = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < give_up, "it never came to that"
        time.sleep(0.02)
    return found


@contextmanager
def replica(db, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "config.toml"), Path(folder, "log")
        config.touch()
        command = [*DIALECTIC, "serve", "--http", "--port", "0", "--db", db, "--config", config, *arguments]
        with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr, **options) as process:
            try:
                until(lambda: process.poll() is not None or '"listening"' in log.read_text())
                assert process.poll() is None, log.read_text()
                started = Replica(process, log, 0)
                started.port = next(urlsplit(each["url"]).port for each in started.events() if "url" in each)
                yield started
            finally:
                process.kill()


@asynccontextmanager
async def http_session(url, token, *, headers=None, verify=True, **options):
    headers = bearer(token) | (headers or {})
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=verify) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield Session(client)


@asynccontextmanager
async def in_process(world, *public_names):
    """A plain HTTP client of the whole application, with no socket between them."""
    runtime = Runtime(world.service.settings, world.service)
    async with (
        application(runtime, Names(public_names), Waiters()) as gate,
        httpx2.AsyncClient(transport=httpx2.ASGITransport(gate), base_url="http://127.0.0.1:8765") as http,
    ):
        yield http


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def request(tool="identity", **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


async def call(http, token, tool="identity", **arguments):
    """The reply's fields, or the text of its refusal."""
    response = await http.post("/mcp", json=request(tool, **arguments), headers=bearer(token))
    assert response.status_code == 200, response.text
    result = response.json()["result"]
    return result["content"][0]["text"] if result["isError"] else result["structuredContent"]


async def status(http, token, **headers):
    return (await http.post("/mcp", json=request(), headers=bearer(token) | headers)).status_code


async def get_stuck(session):
    for _ in range(5):
        reply = await session.check_in(summary="make migrate", outcome="failure", exit_code=1)
    assert reply["verdict"] == "pause"
