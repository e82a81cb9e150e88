"""Host and Origin, sizes, the rate limit, and a database that is away."""

import asyncio
import json
import threading

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server import http_gate
from dialectic_mcp.server.http_gate import LARGEST_BODY, RateLimit
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.service.agents import tokens
from tests.http.replicas import bearer, call, in_process, request, status

pytestmark = pytest.mark.anyio
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def db(tmp_path):
    """Nothing here depends on the kind of database."""
    return str(tmp_path / "test.db")


@pytest.fixture
def token(world):
    return world.operator(tokens.add, "alice")


async def test_host_and_origin(world, token):
    async with in_process(world, "mcp.example.com") as http:
        for name in ("localhost", "LOCALHOST:1", "[::1]:8765", "mcp.example.com", "mcp.example.com.:443"):
            assert await status(http, token, Host=name, Origin=f"https://{name}") == 200, name
        lookalikes = (
            "localhost.other.test",
            "localhost@other.test",
            "other.test#localhost",
            "localhost:1.test",
        )
        for name in ("other.test", "a.mcp.example.com", "", *lookalikes):
            assert await status(http, token, Host=name) == 421, name
            assert await status(http, token, Origin=f"http://{name}") == 403, name
        for origin in ("null", "localhost", "file://localhost"):
            assert await status(http, token, Origin=origin) == 403, origin
        assert (await http.get("/healthz", headers={"Host": "balancer.test"})).json() == {"status": "ok"}
        assert (await http.get("/")).status_code == 404


def test_the_address_that_was_dialled_is_a_name_of_the_server():
    assert Names([]).has_host(["192.0.2.7:8765"], "192.0.2.7")
    assert not Names([]).has_host(["192.0.2.8:8765"], "192.0.2.7")
    assert not Names([]).has_host(["localhost", "localhost"], None)


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        (" MCP.example.com ", "mcp.example.com"),
        ("https://mcp.example.com:8443/mcp", "mcp.example.com"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("2001:db8::1", "[2001:db8::1]:80"),
    ],
)
def test_public_names_as_people_type_them(typed, host):
    assert Names([typed]).has_host([host], None)


@pytest.mark.parametrize("typed", ["*", "*.example.com", "", "a.test,b.test", "http://["])
def test_no_public_name_switches_the_check_off(typed):
    with pytest.raises(Refusal, match="is not a host name"):
        Names([typed])


async def test_the_largest_legal_call_passes(world, token):
    body = json.dumps(
        request("check_in", summary="🙂" * 20_000, action="\x01" * 2**20, result="\x02" * 2**20)
    )
    assert len(body) > 12 * 2**20
    async with in_process(world) as http:
        response = await http.post("/mcp", content=body, headers=bearer(token) | JSON)
    assert response.json()["result"]["structuredContent"]["check_ins"] == 1


@pytest.mark.parametrize(
    ("headers", "code", "megabytes_read"),
    [
        ({"Content-Length": str(LARGEST_BODY + 1)}, 413, 0),
        ({}, 413, (LARGEST_BODY >> 20) + 1),
        ({"Authorization": "Bearer wrong"}, 401, 0),
    ],
)
async def test_a_refused_body_is_not_read(world, token, headers, code, megabytes_read):
    read = []

    async def chunks():
        for number in range(100):
            read.append(number)
            yield b" " * 2**20

    async with in_process(world) as http:
        response = await http.post("/mcp", content=chunks(), headers=bearer(token) | JSON | headers)
    assert (response.status_code, len(read)) == (code, megabytes_read)


async def test_a_family_shares_one_rate_limit(make_world):
    world = make_world(http={"rate_limit": 0.001})
    first, second, other = (world.operator(tokens.add, name) for name in ("alice", "alice", "bob"))
    async with in_process(world) as http:
        delegate = (await call(http, first, name="helper"))["agent_token"]
        for _ in range(4):
            await call(http, second, agent_token=delegate)
        before = world.dump()
        response = await http.post("/mcp", json=request("check_in", summary="A step"), headers=bearer(first))
        assert response.status_code == 429
        assert 0 < int(response.headers["Retry-After"]) <= 1000
        assert world.dump() == before
        assert await status(http, other) == 200


def test_the_bucket_allows_a_burst_and_then_the_rate():
    limit = RateLimit(10)
    assert [limit.take("a", 1e6) for _ in range(22)] == [0] * 20 + [pytest.approx(0.1)] * 2
    assert sum(not limit.take("a", 1e6 + n / 100) for n in range(1, 1001)) == 100
    unlimited = RateLimit(0)
    assert not any(unlimited.take("a", 0) for _ in range(10_000))


def test_the_limit_forgets_idle_agents():
    limit = RateLimit(10)
    for number in range(10_000):
        limit.take("busy", number / 100)
        limit.take(f"agent-{number}", number / 100)
        assert len(limit.full_at) < 250


@pytest.mark.parametrize(
    "fault", [Refusal("storage", "the database /srv/x.db failed."), KeyError("/srv/x.db")]
)
async def test_a_database_fault_is_never_a_pass_and_shows_nothing(world, token, monkeypatch, fault):
    def broken(*_, **__):
        raise fault

    async with in_process(world) as http:
        assert await status(http, token) == 200
        with monkeypatch.context() as patch:
            patch.setattr(world.service.database, "rows", broken)
            refused = await http.post("/mcp", json=request(), headers=bearer(token))
            health = await http.get("/healthz")
        assert (refused.status_code, "/srv" in refused.text) == (503, False)
        assert (health.status_code, health.json()) == (503, {"status": "unavailable"})
        assert (await status(http, token), (await http.get("/healthz")).status_code) == (200, 200)


async def test_health_checks_of_a_hanging_database_share_one_probe(world, monkeypatch):
    probes, back = [], threading.Event()
    monkeypatch.setattr(http_gate, "HEALTH_SECONDS", 0.05)
    monkeypatch.setattr(world.service.database, "rows", lambda *_, **__: probes.append(back.wait(60)) or [])
    async with in_process(world) as http:
        answers = await asyncio.gather(*(http.get("/healthz") for _ in range(20)))
        back.set()
        while not probes:
            await asyncio.sleep(0.01)
    assert ({each.status_code for each in answers}, probes) == ({503}, [True])
