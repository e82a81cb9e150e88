"""Real server processes: two replicas, signals, and a start that fails."""

import asyncio
import socket
from dataclasses import replace

import httpx2
import pytest

from benchmarks import fleet
from benchmarks.lab import Lab
from benchmarks.sizes import QUICK
from dialectic_mcp.cli.app import run
from dialectic_mcp.service.agents import tokens
from tests.http.replicas import THESIS, bearer, get_stuck, http_session, replica, request
from tests.world import World

pytestmark = pytest.mark.anyio


def issue(db, *names):
    with World(db).service as service:
        return [service.write(tokens.add, name) for name in names]


async def test_a_review_outlives_the_replica_that_began_it(postgres_url):
    alice, bob = issue(postgres_url, "alice", "bob")
    with replica(postgres_url, "--agent", "mallory") as first, replica(postgres_url) as second:
        async with http_session(second.url, bob) as reviewer:
            await reviewer.identity()
            async with http_session(first.url, alice, mode="legacy") as author:
                await get_stuck(author)
                assert (await author.submit_thesis(**THESIS))["author"] == "alice"
                waiting = asyncio.create_task(author.get_session(wait_seconds=50))
                assert not (await asyncio.wait([waiting], timeout=0.3))[0]
                await reviewer.submit_antithesis(
                    reasoning="I read the record", concerns=["A job may be live"]
                )
                assert (await asyncio.wait_for(waiting, 30))["reviewer"] == "bob"
            first.process.kill()
            first.process.wait()

            async with http_session(second.url, alice) as author:
                await author.submit_synthesis(reasoning="The lock's holder is idle", agrees=True)
                ended = await reviewer.submit_synthesis(reasoning="These terms would show it", agrees=True)
                assert (ended["outcome"], ended["ended_by"]) == ("resume", "agreement")
                identity = await author.identity(session_id=ended["session_id"])
        # The older revision names its client only in the handshake, and the newer in every call.
        assert (identity["status"], identity["continuous"]) == ("probation", True)
        assert {move["proof"] for move in identity["moves"]} == {"bearer"}

        with World(postgres_url).service as service:
            service.write(tokens.revoke, "alice")
        assert (
            httpx2.post(second.url, json=request(), headers=bearer(alice), trust_env=False).status_code == 401
        )


async def test_sigterm_answers_the_waiters_and_the_log_holds_no_token(tmp_path):
    db = tmp_path / "fleet.db"
    alice, bob = issue(db, "alice", "bob")
    with replica(db) as server:
        async with (
            http_session(server.url, alice) as author,
            http_session(server.url, alice, mode="legacy") as older,
            http_session(server.url, bob) as reviewer,
            httpx2.AsyncClient(headers=bearer(alice), trust_env=False) as http,
        ):
            delegate = (await reviewer.identity(name="helper"))["agent_token"]
            for params in ({"name": [delegate]}, {"name": "identity", "arguments": delegate}):
                for sent in (request(), {"jsonrpc": "2.0", "method": "notifications/progress"}):
                    await http.post(f"{server.url}?token={alice}", json=sent | {"params": params})
            await get_stuck(author)
            await author.submit_thesis(**THESIS)
            await older.client.list_tools()
            await older.identity()
            waits = [asyncio.create_task(each.get_session(wait_seconds=50)) for each in (author, older)]
            assert not (await asyncio.wait(waits, timeout=1))[0]
            server.process.terminate()
            replies = await asyncio.wait_for(asyncio.gather(*waits), 30)
        assert [each["phase"] for each in replies] == ["antithesis"] * 2
        assert server.process.wait(30) == 0
        last = server.events()[-1]
        assert (last["event"], last["level"]) == ("stopped", "info")
        assert not any(secret[4:] in server.log.read_text() for secret in (alice, bob, delegate))


def test_a_start_that_fails_is_one_line(tmp_path):
    def failure(*words, db=tmp_path / "fleet.db"):
        with pytest.raises(SystemExit) as ended:
            run(["serve", "--db", str(db), *words])
        assert "\n" not in ended.value.code
        return ended.value.code

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in failure("--http", "--port", str(taken.getsockname()[1]))
    assert "is not a port" in failure("--http", "--port", "70000")
    assert "Add --http" in failure("--port", "0")
    assert "is not a host name" in failure("--http", "--port", "0", "--public-name", "*")
    (tmp_path / "notes.txt").write_text("These are notes, and no database." * 10)
    assert "not a database" in failure("--http", "--port", "0", db=tmp_path / "notes.txt")


async def test_a_small_fleet_ends_every_review(postgres_url, tmp_path):
    ended, _ = await fleet.fleet(Lab(tmp_path, tmp_path, replace(QUICK, agents=12), postgres=postgres_url))
    assert ended.figure == "0 errors, 12 of 12 reviews ended"
