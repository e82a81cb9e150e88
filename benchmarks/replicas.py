"""HTTP servers on loopback, their PostgreSQL database, and a plain client for them."""

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import make_url

from benchmarks.lab import Failed, Fields, Lab
from benchmarks.table import Skipped
from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import Settings

POSTGRES = Path(__file__).parent.parent / ".ci" / "postgres"
REVISION = "2026-07-28"
# The SDK does more work for each call of this one.
EARLIER_REVISION = "2025-11-25"
META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
}


@dataclass(frozen=True)
class Replica:
    """A server process that is listening."""

    pid: int
    port: int


class PlainClient:
    """Posts tool calls with one token, each to the next replica. It checks no reply against a schema."""

    def __init__(
        self, replicas: Sequence[Replica], token: str, turn: int = 0, revision: str = REVISION
    ) -> None:
        self._token, self._turn, self._revision = token, turn, revision
        self._connections = [
            http.client.HTTPConnection("127.0.0.1", each.port, timeout=120) for each in replicas
        ]

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    async def call(self, tool: str, /, **arguments: Any) -> Fields:
        """`post`, for the workload's reviews."""
        return self.post(tool, arguments)

    def noop(self) -> Fields:
        return self.post("noop", {"summary": "Ran the tests of the orders service"})

    def post(self, tool: str, arguments: Fields) -> Fields:
        self._turn += 1
        connection = self._connections[self._turn % len(self._connections)]
        params = {"name": tool, "arguments": arguments, "_meta": META if self._revision == REVISION else {}}
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": self._revision,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        body = json.dumps({"jsonrpc": "2.0", "id": self._turn, "method": "tools/call", "params": params})
        try:
            connection.request("POST", "/mcp", body.encode(), headers)
            answer = json.load(connection.getresponse())
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise Failed(str(error)) from error
        if "error" in answer:
            raise Failed(answer["error"]["message"])
        if answer["result"].get("isError"):
            raise Failed(answer["result"]["content"][0]["text"])
        fields: Fields = answer["result"]["structuredContent"]
        return fields


@contextmanager
def database(lab: Lab) -> Iterator[str]:
    """Yield the URL of a schema that is dropped afterwards, on the given server or a throwaway one."""
    with nullcontext(lab.postgres) if lab.postgres else _throwaway_postgres() as server:
        if make_url(server).host not in ("127.0.0.1", "localhost", "::1"):
            raise Failed("the PostgreSQL server has to be on loopback")
        schema = f"bench_{uuid.uuid4().hex}"
        url = make_url(server).update_query_dict({"options": f"-csearch_path={schema}"})
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"CREATE SCHEMA {schema}")
            try:
                yield url.render_as_string(hide_password=False)
            finally:
                admin.execute(f"DROP SCHEMA {schema} CASCADE")


def postgres_version(db: str) -> str:
    with psycopg.connect(db) as connection:
        return "{}.{}".format(*divmod(connection.info.server_version, 10_000))


def issue_tokens(db: str, names: Sequence[str]) -> list[str]:
    with Service(Settings(db=locate(db))) as service:
        return [service.write(tokens.add, name) for name in names]


@contextmanager
def replica(lab: Lab, db: str, config: str = "") -> Iterator[Replica]:
    """Run `dialectic serve --http`, with `config` as the text of its config file."""
    file = lab.folder / f"{uuid.uuid4().hex}.toml"
    file.write_text(config)
    serve = ["-m", "dialectic_mcp", "serve", "--http", "--db", db, "--config", str(file), "--port"]
    with _listening(lab, serve) as started:
        yield started


@contextmanager
def bare_replica(lab: Lab) -> Iterator[Replica]:
    """Run the bare SDK server over HTTP, stateless and with JSON replies as a replica is."""
    with _listening(lab, [str(Path(__file__).with_name("bare.py"))]) as started:
        yield started


@contextmanager
def _listening(lab: Lab, arguments: list[str]) -> Iterator[Replica]:
    """Start Python with these arguments and a free port, and wait until it takes connections."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = lab.folder / f"{port}.log"
    command = [sys.executable, *arguments, str(port)]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr, env=lab.env) as server:
        try:
            give_up = time.monotonic() + 60
            while not _answers(port):
                if server.poll() is not None or time.monotonic() > give_up:
                    raise Failed(f"a server did not start: {log.read_text()}")
                time.sleep(0.05)
            yield Replica(server.pid, port)
        finally:
            server.terminate()


def _answers(port: int) -> bool:
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _throwaway_postgres() -> Iterator[str]:
    """In a folder of its own, since under root it runs as another user."""
    with tempfile.TemporaryDirectory(prefix="dialectic-bench-") as folder:
        try:
            started = _postgres("start", folder)
            if started.returncode:
                raise Skipped("no PostgreSQL server would start; install one, or give --postgres URL")
            yield started.stdout.strip()
        finally:
            _postgres("stop", folder)


def _postgres(action: str, folder: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", POSTGRES, action, folder], stdout=subprocess.PIPE, text=True, check=False)
