"""The real processes on an agent's machine: the hook, its relay, and the stdio server that passes calls on."""

import json
import os
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from dialectic_mcp.hook import handover
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.service.agents import tokens
from tests.clients import DIALECTIC, UNHURRIED, Session
from tests.http.replicas import until
from tests.projects import BUGGY, DEFECT, MENDED, TAX, Project
from tests.remote.machines import call


def test_the_hook_starts_a_relay_that_has_no_token_and_answers_as_the_hook_would(chat):
    variables = {**os.environ, "DIALECTIC_TOKEN": chat.token, "DIALECTIC_URL": chat.url}
    variables["DIALECTIC_RELAY_SECONDS"] = "30"
    options = read_options([], variables)
    event = json.dumps(
        chat.event("PreToolUse", tool_name="Bash", tool_input={"command": "shipit it"})
    ).encode()
    first = subprocess.run([*UNHURRIED, "hook"], input=event, env=variables, capture_output=True, check=True)
    sockets = f"{handover.prefix(handover.relay_name(options.remote))}*"
    (door,) = until(lambda: list(Path(handover.folder()).glob(sockets)))
    pid = door.name.rpartition("-")[2]
    try:
        assert b"needs a review" in first.stdout
        # The relay has its real time limits, so on a busy machine an answer may be that of an outage.
        until(lambda: handover.ask(options, "second", event) == first.stdout)
        process = Path("/proc", pid)
        for shown in filter(Path.exists, (process / "cmdline", process / "environ")):
            assert chat.token.encode() not in shown.read_bytes()
        options.remote.token = "dlc_another"
        until(lambda: b"refused the token" in (handover.ask(options, "third", event) or b""))
    finally:
        # A relay ends when its file goes, but Windows removes no file that is open.
        if handover.BY_PORT:
            os.kill(int(pid), signal.SIGTERM)
        else:
            door.unlink()


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_stdio_server_with_a_url_speaks_for_its_conversation(server, chat, mode):
    chat.get_stuck()
    variables = {**os.environ, "DIALECTIC_TOKEN": chat.token, "CLAUDE_CODE_SESSION_ID": chat.session}
    command, *arguments = [*DIALECTIC, "serve", "--url", server.url]
    async with Client(
        StdioServerParameters(command=command, args=arguments, env=variables), mode=mode
    ) as client:
        assert "check_in" in [tool.name for tool in (await client.list_tools()).tools]
        me = (await client.call_tool("identity", {})).structured_content
        assert (me["agent"], me["status"]) == (chat.name, "paused")
        server.operator(tokens.revoke, chat.root)
        refused = await client.call_tool("identity", {})
        assert refused.is_error and "refused the token" in refused.content[0].text


@pytest.mark.anyio
async def test_a_stdio_server_with_a_url_freezes_the_changes_on_its_own_machine(server, tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    project.write({"tax.py": BUGGY})
    command, *arguments = [*DIALECTIC, "serve", "--url", server.url]
    variables = {**os.environ, "DIALECTIC_TOKEN": server.token()[1]}
    started = StdioServerParameters(command=command, args=arguments, env=variables, cwd=project.folder)
    review = partial(call, server.url, server.token()[1])
    async with Client(started) as client:
        author = Session(client)
        unknown = await author.refused("request_dialectic_review", changes="nowhere", reasoning="Round it")
        assert unknown.startswith("invalid_argument") and "nowhere" in unknown
        key = (await author.request_dialectic_review(changes="HEAD", reasoning="Round it"))["session_id"]
        review("submit_antithesis", session_id=key, reasoning="I traced the callers", defects=[DEFECT])
        project.write({"tax.py": MENDED})
        await author.submit_synthesis(reasoning="Mended", answers=[{"concern": 1, "answer": "Fixed"}])
        assert "+    return round(cents * RATE / 100)" in review("get_session", session_id=key)["diff"]
        waited = await author.get_session(wait_seconds=0.1)
        assert waited["whose_move"] == "reviewer" and len(json.dumps(waited)) < 900
        assert "transcript" not in waited
        review("submit_synthesis", session_id=key, agrees=True, reasoning="The divisor is a hundred now")
        ended = await author.get_session(wait_seconds=5)
        assert ended["outcome"] == "resume" and "diff" not in ended


@pytest.mark.anyio
async def test_a_session_that_starts_while_the_server_is_away_has_its_tools_afterwards(chat, tap):
    tap.fault = "drop"
    command, *arguments = [*DIALECTIC, "serve", "--url", tap.url]
    variables = {**os.environ, "DIALECTIC_TOKEN": chat.token}
    async with Client(StdioServerParameters(command=command, args=arguments, env=variables)) as client:
        assert "check_in" in [tool.name for tool in (await client.list_tools()).tools]
        refused = await client.call_tool("identity", {})
        assert refused.is_error and "cannot be reached" in refused.content[0].text
        tap.fault = None
        assert (await client.call_tool("identity", {})).structured_content["agent"] == chat.root
