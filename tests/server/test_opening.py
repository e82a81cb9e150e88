"""A client that opens with `server/discover`, `initialize` or both gets the tools, whatever the order and timing."""

import json
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import types
from mcp.shared.message import SessionMessage

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.server import tools
from dialectic_mcp.server.app import build_server
from dialectic_mcp.server.opening import Opening
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.settings import Settings
from tests.clients import DIALECTIC

pytestmark = pytest.mark.anyio

CLIENT = {"name": "any-client", "version": "1"}
MODERN = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": CLIENT,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}
DISCOVER = ("server/discover", MODERN)
INITIALIZE = ("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT})


def request(number, method, params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


@asynccontextmanager
async def connected(db):
    """Yields a function that sends some requests at once, and returns their replies in order."""
    server = build_server(Runtime(Settings(db=locate(str(db)))), lambda _: Caller("client", "host"))
    send, incoming = anyio.create_memory_object_stream(10)
    outgoing, replies = anyio.create_memory_object_stream(10)

    async def ask(*requests):
        for number, each in enumerate(requests):
            send.send_nowait(SessionMessage(types.JSONRPCRequest(**request(number, *each))))
        came = [(await replies.receive()).message.model_dump() for _ in requests]
        return sorted(came, key=lambda each: each["id"])

    opening = Opening(server, incoming, outgoing, lambda _: None)
    with replies, anyio.fail_after(60):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(server.run, opening, outgoing, server.create_initialization_options())
            with send:
                yield ask


@pytest.mark.parametrize("waits", [False, True], ids=["at once", "one by one"])
@pytest.mark.parametrize(
    "requests",
    [
        [DISCOVER, INITIALIZE],
        [DISCOVER, DISCOVER, INITIALIZE],
        [("server/discover", {}), INITIALIZE],
        [DISCOVER, ("ping", {}), INITIALIZE],
        [INITIALIZE, DISCOVER],
        [DISCOVER, INITIALIZE, DISCOVER],
    ],
    ids=lambda requests: " ".join(method for method, _ in requests),
)
async def test_initialize_is_accepted(tmp_path, requests, waits):
    async with connected(tmp_path / "d.db") as ask:
        replies = [(await ask(each))[0] for each in requests] if waits else await ask(*requests)
        assert replies[requests.index(INITIALIZE)]["result"]["protocolVersion"] == "2025-11-25"
        assert len((await ask(("tools/list", {})))[0]["result"]["tools"]) == len(tools.TOOLS)


async def test_a_client_that_waits_for_discovery_keeps_the_newer_revision(tmp_path):
    async with connected(tmp_path / "d.db") as ask:
        assert "2026-07-28" in (await ask(DISCOVER))[0]["result"]["supportedVersions"]
        assert len((await ask(("tools/list", MODERN)))[0]["result"]["tools"]) == len(tools.TOOLS)


@pytest.mark.parametrize("config", ["", "[broken"])
def test_both_are_waiting_when_a_slow_server_starts(tmp_path, config):
    (tmp_path / "config.toml").write_text(config)
    command = [*DIALECTIC, "serve", "--db", tmp_path / "d.db", "--config", tmp_path / "config.toml"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for number, each in enumerate([DISCOVER, INITIALIZE, ("tools/list", {})]):
            print(json.dumps(request(number, *each)), file=server.stdin, flush=True)
        results = [json.loads(server.stdout.readline())["result"] for _ in range(3)]
    assert results[0]["instructions"] == results[1]["instructions"]
    assert len(results[2]["tools"]) == len(tools.TOOLS)


async def test_resources_are_listed_while_the_database_is_away(tmp_path):
    (db := tmp_path / "d.db").write_text("not a database " * 99)
    async with connected(db) as ask:
        listed, read = await ask(
            ("resources/list", MODERN), ("resources/read", {**MODERN, "uri": "dialectic://agents/client"})
        )
    assert listed["result"]["resources"] == []
    assert "is corrupt" in read["error"]["message"]
