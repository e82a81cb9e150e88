"""Real servers behind the relay, with real judges, and a hold that is approved in real Chromium."""

import json
import os
import signal
import sqlite3
from contextlib import AsyncExitStack, closing

import pytest
from playwright.async_api import async_playwright, expect

from dialectic_mcp.hook.listener import listening
from dialectic_mcp.machine.location import locate
from tests import tools
from tests.clients import DIALECTIC, Session, dialectic
from tests.wrap.relays import DESKTOP, SQLITE_SERVER, call, desktop, eventually, processes_with, wire, wrapped

ANSWERS = {
    "sampling/createMessage": {
        "role": "assistant",
        "model": "m",
        "content": {"type": "text", "text": "Sampled"},
    },
    "elicitation/create": {"action": "accept", "content": {"name": "Ada"}},
}
DOCUMENT = "demo://resource/static/document/features.md"


class Exchange:
    """A client that answers the server's requests, and keeps all that it has heard."""

    def __init__(self, connected):
        self.wire, self.heard = connected, []

    def until(self, wanted):
        while not (found := [each for each in self.heard if wanted(each)]):
            self.heard.append(message := self.wire.read())
            if answer := ANSWERS.get(message.get("method")):
                self.wire.send({"jsonrpc": "2.0", "id": message["id"], "result": answer})
        return found[0]

    def ask(self, request):
        self.wire.send({"jsonrpc": "2.0", **request})
        return self.until(lambda each: each.get("id") == request["id"] and "method" not in each)["result"]

    def notified(self, name):
        return self.until(lambda each: each.get("method") == f"notifications/{name}").get("params")


def tour(command):
    """Use all of the protocol, then let the server crash in a call. Returns what a client could tell."""
    with wire(command) as connected:
        talk, seen = Exchange(connected), {}
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"sampling": {}, "elicitation": {}},
            "clientInfo": {"name": DESKTOP, "version": "1"},
        }
        seen["greeting"] = talk.ask({"id": 0, "method": "initialize", "params": hello})
        connected.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        seen["list change"] = talk.notified("tools/list_changed")
        seen["tools"] = talk.ask({"id": 1, "method": "tools/list"})
        seen["sampling"] = talk.ask(call(2, "trigger-sampling-request", arguments={"prompt": "Hello"}))
        seen["elicitation"] = talk.ask(call(3, "trigger-elicitation-request", arguments={}))
        long_run = {"tool": "trigger-long-running-operation", "_meta": {"progressToken": "p"}}
        seen["long run"] = talk.ask(call(4, **long_run, arguments={"duration": 0.02, "steps": 2}))
        seen["progress"] = [each for each in talk.heard if each.get("method") == "notifications/progress"]
        talk.ask({"id": 5, "method": "resources/subscribe", "params": {"uri": DOCUMENT}})
        seen["log"] = talk.notified("message")
        talk.ask(call(6, "toggle-subscriber-updates", arguments={}))
        seen["update"] = talk.notified("resources/updated")
        seen["large"] = talk.ask(call(7, "echo", arguments={"message": "ten chars " * 1_000_000}))

        long_run["_meta"] = {"progressToken": "cancelled"}
        connected.send(call(8, **long_run, arguments={"duration": 600, "steps": 30_000}))
        talk.until(lambda each: each.get("params", {}).get("progressToken") == "cancelled")
        connected.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 8}})
        pid = json.loads(talk.ask(call(9, "get-env", arguments={}))["content"][0]["text"])["SERVER_PID"]
        os.kill(int(pid), signal.SIGKILL)
        talk.heard += map(json.loads, connected.process.stdout)
        seen["answered"] = [each["id"] for each in talk.heard if "method" not in each]
        assert connected.process.wait() in (-signal.SIGKILL, 128 + signal.SIGKILL)
    return seen


def test_server_everything_behaves_as_it_does_directly(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_MARK", mark := os.urandom(8).hex())
    server = ["sh", "-c", 'SERVER_PID=$$ exec "$0" "$@"', *tools.mcp_server("everything")]
    relayed = tour(wrapped(tmp_path / "test.db", "everything", server))
    assert relayed == tour(server)
    assert "Sampled" in str(relayed["sampling"]) and "Ada" in str(relayed["elicitation"])
    assert (len(relayed["progress"]), relayed["update"]) == (2, {"uri": DOCUMENT})
    assert len(relayed["large"]["content"][0]["text"]) > 10_000_000 and 8 not in relayed["answered"]
    monkeypatch.delenv("TEST_MARK")
    eventually(lambda: not processes_with(mark))


def text_of(result):
    return result.content[0].text


@pytest.mark.anyio
async def test_an_overwrite_comes_back_and_a_pause_stops_only_writes(tmp_path, scratch_home):
    db, notes = tmp_path / "test.db", scratch_home / "notes"
    notes.mkdir()
    (plan := notes / "plan.txt").write_text("The only copy")
    with listening(locate(str(db))):
        async with desktop(wrapped(db, "files", [*tools.mcp_server("filesystem"), notes])) as files:
            # The server takes a relative path from its folder.
            assert not (await files.call_tool("write_file", {"path": "plan.txt", "content": "New"})).is_error
            assert plan.read_text() == "New"
            undone = dialectic("undo", plan, "--yes", "--db", db)
            assert plan.read_text() == "The only copy", undone

            assert dialectic("pause", DESKTOP, "--reason", "Wait for me", "--db", db).returncode == 0
            write = await files.call_tool("write_file", {"path": str(notes / "new.txt"), "content": "x"})
            read = await files.call_tool("read_text_file", {"path": str(plan)})
    assert write.is_error and text_of(write).startswith("held:") and not (notes / "new.txt").exists()
    assert [each.text for each in read.content] == ["The only copy"]


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Lists the links given to the user's browser, which is noisy and would read whatever it could."""
    links, browser = tmp_path / "links", tmp_path / "browser"
    links.touch()
    browser.write_text(f'#!/bin/sh\necho "Opening $1"\ncat\necho "$1" >> "{links}"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    return lambda: links.read_text().split()


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "judge"), [("legacy", "server"), ("auto", "child")])
async def test_a_drop_is_held_approved_in_the_browser_and_runs_once(tmp_path, opened, mode, judge):
    db, shop, chromium = tmp_path / "test.db", tmp_path / "shop.db", tools.chromium()
    with closing(sqlite3.connect(shop)) as connection:
        connection.executescript("CREATE TABLE orders (id); CREATE TABLE users (id)")
    async with AsyncExitStack() as stack:
        serve = desktop([*DIALECTIC, "serve", "--db", str(db)], mode=mode)
        chat = Session(await stack.enter_async_context(serve)) if judge == "server" else None
        database = await stack.enter_async_context(
            desktop(wrapped(db, "shop", [*SQLITE_SERVER, shop]), mode=mode)
        )

        async def query(sql):
            return await database.call_tool("query", {"sql": sql})

        held = [await query(f"DROP TABLE {table}") for table in ("orders", "users", "orders")]
        assert all(each.is_error and text_of(each).startswith("held:") for each in held)
        (link,) = eventually(opened)
        assert not any(word in text_of(each) for each in held for word in ("http:", "sign-in"))

        playwright = await stack.enter_async_context(async_playwright())
        page = await (await playwright.chromium.launch(executable_path=chromium)).new_page()
        await page.goto(link)
        await expect(page.locator("main")).to_contain_text("DROP TABLE orders", timeout=60_000)
        async with page.expect_response("**/act"):
            await page.get_by_role("button", name="Approve").click()
        if chat:
            review_id = page.url.rpartition("/")[2]
            assert f'session_id="{review_id}"' in text_of(held[0])
            assert (await chat.get_session(session_id=review_id, wait_seconds=50))["outcome"] == "resume"
            assert (await chat.identity())["enforced"]

        tables = "SELECT name FROM sqlite_master"
        assert text_of(await query(tables)) == "[('orders',), ('users',)]"
        assert not (await query("DROP TABLE orders")).is_error
        assert not (await query("CREATE TABLE orders (id)")).is_error
        assert text_of(await query("DROP TABLE orders")).startswith("held:")
        assert text_of(await query(tables)) == "[('users',), ('orders',)]"
    assert opened() == [link]
