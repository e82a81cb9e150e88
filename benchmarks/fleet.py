"""A fleet on two replicas and PostgreSQL, all on loopback: `python benchmarks/fleet.py URL [AGENTS]`.

Half of the agents get stuck, are paused and state a thesis, while the other half race for the seats.
Then they change places. No agent rests between calls, and each call goes to the other replica.
"""

import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from sqlalchemy import make_url

from dialectic_mcp.location import locate
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import Settings

MOST_AGENTS = 1000
SECONDS = 420
REVISION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "fleet-benchmark", "version": "1"},
}


class Failed(Exception):
    pass


@dataclass
class Tally:
    give_up: float
    # Of the calls that do not wait for another agent.
    seconds: list[float] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    lost_races: list[str] = field(default_factory=list)


class Agent:
    def __init__(self, number, token, ports, tally):
        self.token, self.tally, self.turn = token, tally, number
        self.random = random.Random(number)
        self.connections = [http.client.HTTPConnection("127.0.0.1", port, timeout=120) for port in ports]

    def close(self):
        for connection in self.connections:
            connection.close()

    def call(self, tool, **arguments):
        if time.monotonic() > self.tally.give_up:
            raise Failed("out of time")
        self.turn += 1
        connection = self.connections[self.turn % len(self.connections)]
        params = {"name": tool, "arguments": arguments, "_meta": META}
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": REVISION,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        body = json.dumps({"jsonrpc": "2.0", "id": self.turn, "method": "tools/call", "params": params})
        start = time.perf_counter()
        try:
            connection.request("POST", "/mcp", body.encode(), headers)
            answer = json.load(connection.getresponse())
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise Failed(str(error)) from error
        self.tally.tools.append(tool)
        if "wait_seconds" not in arguments:
            self.tally.seconds.append(time.perf_counter() - start)
        if "error" in answer:
            raise Failed(answer["error"]["message"])
        if answer["result"].get("isError"):
            raise Failed(answer["result"]["content"][0]["text"])
        return answer["result"]["structuredContent"]

    def await_turn(self, session_id, role):
        while True:
            review = self.call("get_session", session_id=session_id, wait_seconds=20)
            if review["whose_move"] in (role, "either", "nobody", "operator"):
                return review

    def agree(self, session_id, role, reasoning):
        self.call("submit_synthesis", session_id=session_id, reasoning=reasoning, agrees=True)
        if self.await_turn(session_id, role).get("outcome") != "resume":
            raise Failed("a review did not end in resume")

    def author(self, theses):
        try:
            session_id = self.get_stuck()
        finally:
            theses.release()
        self.await_turn(session_id, "author")
        self.agree(session_id, "author", "The lock's holder is idle, so no job is live")
        for step in range(5):
            self.call("check_in", summary=f"Migrated table {step}", outcome="success", exit_code=0)

    def get_stuck(self):
        for _ in range(5):
            reply = self.call("check_in", summary="make migrate", outcome="failure", exit_code=1)
            if reply["verdict"] == "pause":
                return self.call(
                    "submit_thesis",
                    reasoning="I retried the same migration. I will release the lock first.",
                    root_cause="A stale session holds the lock on the orders table",
                    proposed_conditions=reply["suggested_conditions"],
                )["session_id"]
        raise Failed("five identical failures did not pause an agent")

    def review(self, theses):
        theses.acquire()
        self.agree(self.take_a_seat(), "reviewer", "These terms would show that the cause is gone")

    def take_a_seat(self):
        while seats := self.call("list_sessions", status="needs_reviewer")["sessions"]:
            session_id = self.random.choice(seats)["session_id"]
            try:
                self.call(
                    "submit_antithesis",
                    session_id=session_id,
                    reasoning="The record shows one migration failing again and again",
                    concerns=["The lock may come from a live job"],
                )
                return session_id
            except Failed as refusal:
                if not str(refusal).startswith("not_eligible: the seat"):
                    raise
                self.tally.lost_races.append(session_id)
        raise Failed("a thesis had no open seat")


def run(postgres_url, agents=200):
    """Work in a schema of its own, which is dropped afterwards. `errors` counts agents that met one."""
    if agents % 2 or not 2 <= agents <= MOST_AGENTS:
        raise ValueError(f"agents is an even number from 2 to {MOST_AGENTS}")
    with ExitStack() as stack:
        db, admin = stack.enter_context(_scratch_schema(postgres_url))
        with Service(Settings(db=locate(db))) as service:
            secrets = [service.write(tokens.add, f"agent-{number}") for number in range(agents)]
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = [stack.enter_context(_replica(db, folder / name)) for name in ("first", "second")]
        tally = Tally(time.monotonic() + SECONDS)
        fleet = [Agent(number, secret, ports, tally) for number, secret in enumerate(secrets)]
        for agent in fleet:
            stack.callback(agent.close)
            agent.call("identity")
        tally.tools.clear()
        tally.seconds.clear()
        start = time.perf_counter()
        _wave(fleet[::2], fleet[1::2], tally)
        _wave(fleet[1::2], fleet[::2], tally)
        elapsed = time.perf_counter() - start
        reviews, ended = admin.execute("SELECT count(*), count(resolved_at) FROM reviews").fetchone()
    percentiles = statistics.quantiles(tally.seconds, n=100, method="inclusive")
    return {
        "agents": agents,
        "seconds": elapsed,
        "calls": len(tally.tools),
        "throughput": len(tally.tools) / elapsed,
        "p50_ms": percentiles[49] * 1000,
        "p99_ms": percentiles[98] * 1000,
        "errors": len(tally.errors),
        "commonest_errors": dict(Counter(tally.errors).most_common(5)),
        "lost_seat_races": len(tally.lost_races),
        "reviews": reviews,
        "reviews_ended": ended,
    }


def _wave(authors, reviewers, tally):
    theses = threading.Semaphore(0)

    def play(part):
        try:
            part(theses)
        except Failed as error:
            tally.errors.append(str(error))

    parts = [agent.author for agent in authors] + [agent.review for agent in reviewers]
    with ThreadPoolExecutor(len(parts)) as threads:
        list(threads.map(play, parts))


@contextmanager
def _scratch_schema(postgres_url):
    if psycopg.conninfo.conninfo_to_dict(postgres_url).get("host") not in ("127.0.0.1", "localhost", "::1"):
        raise ValueError("the PostgreSQL server has to be on loopback")
    schema = f"fleet_{uuid.uuid4().hex}"
    url = make_url(postgres_url).update_query_dict({"options": f"-csearch_path={schema}"})
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}")
        try:
            yield url.render_as_string(hide_password=False), admin
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")


@contextmanager
def _replica(db, stem):
    """A server process that reads none of the user's settings. Yields its port."""
    config, log = stem.with_suffix(".toml"), stem.with_suffix(".log")
    # On a slow machine a seat would otherwise pass to the evidence reviewer before its peer gets there.
    config.write_text(f"[review]\npeer_wait = {SECONDS}\n")
    command = [sys.executable, "-m", "dialectic_mcp", "serve", "--http", "--port", "0", "--db", db]
    with log.open("w") as stderr, subprocess.Popen([*command, "--config", config], stderr=stderr) as server:
        try:
            give_up = time.monotonic() + 60
            while not (found := [line for line in log.read_text().splitlines() if '"listening"' in line]):
                if server.poll() is not None or time.monotonic() > give_up:
                    raise RuntimeError(f"a replica did not start: {log.read_text()}")
                time.sleep(0.05)
            yield urlsplit(json.loads(found[0])["url"]).port
        finally:
            server.terminate()


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], *map(int, sys.argv[2:3])), indent=2))
