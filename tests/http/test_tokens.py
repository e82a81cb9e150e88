"""Who a token proves, and what revoking it does."""

import json
from hashlib import sha256

import pytest

from dialectic_mcp.cli.app import run
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import tokens
from tests.http.replicas import bearer, call, in_process, request, status

pytestmark = pytest.mark.anyio


async def test_only_a_valid_bearer_token_passes(world):
    token = world.operator(tokens.add, "alice")
    async with in_process(world) as http:
        delegate = (await call(http, token, name="helper"))["agent_token"]
        before = world.dump()
        stored = sha256(token.encode()).hexdigest()
        wrong = ["Bearer", "Bearer ", token, f"Basic {token}", "Bearer \xe9\xff", f"Bearer {stored}"]
        wrong += [f"Bearer {token[:-1]}", f"Bearer {token}x", f"Bearer {delegate}"]
        twice = [("Authorization", f"Bearer {token}"), ("Authorization", "Bearer other")]
        for headers in [{}, twice, *({"Authorization": each.encode("latin-1")} for each in wrong)]:
            response = await http.post("/mcp", json=request("check_in", summary="A step"), headers=headers)
            assert response.status_code == 401, headers
            assert response.headers["WWW-Authenticate"].startswith("Bearer")
            assert "dialectic token add" in response.json()["error"]["message"]
        for method in ("GET", "DELETE", "OPTIONS", "POST"):
            assert (await http.request(method, f"/mcp/?access_token={token}")).status_code == 401
        assert world.dump() == before
        assert await status(http, token, Authorization=f"bearer  {token}") == 200


async def test_the_token_alone_says_who_calls(world, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "conversation")
    token = world.operator(tokens.add, "alice")
    sent = request()
    sent["params"]["_meta"] = {"threadId": "thread", "claudecode/toolUseId": "call"}
    async with in_process(world) as http:
        response = await http.post("/mcp", json=sent, headers=bearer(token))
    reply = response.json()["result"]["structuredContent"]
    assert (reply["agent"], reply["proof"], reply["enforced"]) == ("alice", "bearer", False)
    assert "mcp-session-id" not in response.headers


async def test_revoking_a_root_revokes_its_delegates_for_good(make_world):
    world, operator = make_world(), make_world().operator
    alice, bob = operator(tokens.add, "alice"), operator(tokens.add, "bob")
    async with in_process(world) as http:
        delegate = (await call(http, alice, name="helper"))["agent_token"]
        assert (await call(http, alice, agent_token=delegate))["agent"] == "alice/helper"
        assert (await call(http, bob, agent_token=delegate)).startswith("unauthorized:")
        assert (await call(http, bob, agent_token=alice)).startswith("unauthorized:")

        assert operator(tokens.revoke, "alice") == tokens.Revoked("alice", 1, 1)
        assert (await status(http, alice), await status(http, bob)) == (401, 200)
        again = operator(tokens.add, "alice")
        assert (await status(http, alice), await status(http, again)) == (401, 200)
        assert (await call(http, again, agent_token=delegate)).startswith("unauthorized:")
    record = repr(world.dump())
    assert not any(secret[4:] in record for secret in (alice, bob, again, delegate))


async def test_rotation_keeps_the_delegates_until_the_last_token_goes(world):
    old, new = world.operator(tokens.add, "alice"), world.operator(tokens.add, "alice")
    first, second = world.operator(tokens.listed)
    async with in_process(world) as http:
        delegate = (await call(http, old, name="helper"))["agent_token"]
        assert world.operator(tokens.revoke, "alice", first.id[:8].upper()) == tokens.Revoked("alice", 1, 0)
        assert await status(http, old) == 401
        assert (await call(http, new, agent_token=delegate))["proof"] == "delegate"
    assert world.operator(tokens.revoke, "alice", second.id) == tokens.Revoked("alice", 1, 1)


def test_a_delegate_can_be_revoked_alone(world):
    token = world.operator(tokens.add, "alice")
    root = world.agent("alice")
    gone, kept = root.delegate("gone"), root.delegate("kept")
    world.operator(tokens.revoke, "alice/gone")
    with pytest.raises(Refusal, match="unauthorized"):
        gone.identity()
    assert kept.identity()["agent"] == "alice/kept"
    assert tokens.bearer_of(world.service, token).name == "alice"


def test_with_a_token_a_pause_on_any_member_holds_the_family(world):
    author, root = world.agent("author"), world.agent("alice")
    root.delegate("helper").get_stuck()
    author.get_stuck()
    review = author.thesis()["session_id"]
    assert root.object(session_id=review)["reviewer"] == "alice"
    world.operator(tokens.add, "alice")
    assert root.succeed()["verdict"] == "pause"
    assert author.get_session(session_id=review).get("reviewer") != "alice"


@pytest.mark.parametrize("use_case", [tokens.add, tokens.revoke])
def test_a_token_in_place_of_a_name_is_neither_stored_nor_printed(world, use_case):
    secret = world.service.write(tokens.add, "builder")
    with pytest.raises(Refusal, match="that is a token") as refused:
        world.service.write(use_case, f"Bearer {secret}")
    assert secret not in str([refused.value, world.dump()])


def test_the_commands(tmp_path, capsys):
    def token(*words):
        with pytest.raises(SystemExit) as ended:
            run(["token", *words, "--db", str(tmp_path / "new" / "fleet.db")])
        return ended.value.code or capsys.readouterr().out

    assert token("list").startswith("not_found: no database")
    printed = token("add", " build  bot ")
    (secret,) = printed.split()
    assert printed == f"{secret}\n"
    (listed,) = json.loads(token("list", "--json"))
    assert set(listed) == {"id", "agent", "status", "created_at"}
    assert token("list").splitlines()[1].split(maxsplit=3) == [
        listed["id"],
        "active",
        listed["created_at"],
        "build bot",
    ]
    assert token("add", "a/b").startswith("invalid_argument:")
    assert token("revoke", "build").startswith("not_found:")
    assert token("revoke", "build bot", "--id", "").startswith("not_found:")
    assert token("revoke", "build  bot") == "Revoked 1 token of build bot.\n"
    assert token("revoke", "build bot") == "Already revoked.\n"
    assert json.loads(token("list", "--json"))[0]["status"] == "revoked"


@pytest.mark.parametrize(
    "sent",
    [
        request("check_in", summary="A step"),
        request("identity", name="helper"),
        request("record_finding", summary="The orders table is large"),
        request("get_session", session_id="none", wait_seconds=30),
        request("check_in", nonsense=1),
        request("no_such_tool"),
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        {"jsonrpc": "2.0", "id": 1, "method": "resources/list"},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        "not a request",
    ],
)
async def test_a_token_that_a_replica_knows_does_nothing_once_revoked(world, sent):
    token = world.operator(tokens.add, "alice")
    async with in_process(world) as http:
        await call(http, token)
        world.operator(tokens.revoke, "alice")
        world.later(10)
        before = world.dump()
        answer = await http.post("/mcp", json=sent, headers=bearer(token))
        assert (answer.status_code, answer.headers["www-authenticate"]) == (
            401,
            'Bearer error="invalid_token"',
        )
        assert world.dump() == before
