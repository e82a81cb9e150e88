"""Real server processes, and real clients on their pipes."""

import shlex
import subprocess

import anyio
import pytest
from mcp.types import Implementation

from tests.clients import stdio_session

pytestmark = pytest.mark.anyio
TERMS = ["Entropy below 0.8 within 5 check-ins"]


async def get_stuck(session):
    for _ in range(3):
        reply = await session.check_in(summary="make migrate", outcome="failure", exit_code=2)
    return reply


async def test_the_five_calls_work_between_two_processes_and_across_restarts(db):
    async with stdio_session(db, "--agent", "author") as author, stdio_session(db, "--agent", "peer") as peer:
        await peer.identity()
        assert (await get_stuck(author))["verdict"] == "pause"
        assert (await author.request_dialectic_review())["trigger"] == "verdict"
        await author.submit_thesis(
            reasoning="I retried blindly", root_cause="A stale lock", proposed_conditions=TERMS
        )
        observed = {"E": 0.45, "I": 0.38, "S": 1.2, "V": 0.8}
        await peer.submit_antithesis(
            reasoning="I read the record", concerns=["Who holds it?"], observed_metrics=observed
        )
    async with (
        stdio_session(db, "--agent", "author", mode="legacy") as author,
        stdio_session(db, env={"DIALECTIC_AGENT": "peer"}) as peer,
    ):
        await author.submit_synthesis(
            reasoning="My own old session does", agrees=True, proposed_conditions=TERMS
        )
        woken = []

        async def wait():
            woken.append(await author.get_session(wait_seconds=50))

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(wait)
            await anyio.sleep(0.2)
            # The waiter does not block its own connection.
            assert (await author.identity())["status"] == "paused"
            assert not woken
            await peer.submit_synthesis(reasoning="That settles it", agrees=True, proposed_conditions=TERMS)
        assert woken[0]["outcome"] == "resume"
        assert (await author.identity())["continuous"]


@pytest.mark.parametrize(("peer_wait", "wait", "ended_by"), [(3600, 0.01, None), (1, 50, "no_reviewer")])
async def test_a_waiter_notices_a_deadline_and_running_out_is_no_error(tmp_path, peer_wait, wait, ended_by):
    (config := tmp_path / "config.toml").write_text(f"[review]\npeer_wait = {peer_wait}\n")
    async with stdio_session(tmp_path / "db", "--config", config) as session:
        other = (await session.identity(name="another chat"))["agent_token"]
        await session.list_sessions(status="needs_reviewer", agent_token=other)
        token = (await session.identity(name="chat"))["agent_token"]
        doubt = {"reasoning": "I doubt that the index helps", "root_cause": "A slow orders query"}
        key = (await session.request_dialectic_review(**doubt, agent_token=token))["session_id"]
        with anyio.fail_after(40):
            reply = await session.get_session(session_id=key, wait_seconds=wait, agent_token=token)
        assert reply.get("ended_by") == ended_by


async def test_the_server_outlives_bad_calls_and_its_command_runs_as_pasted(tmp_path):
    db = tmp_path / "a folder's name" / "db"
    async with stdio_session(db, client_info=Implementation(name="odd/$(host)", version="1")) as session:
        assert (await session.refused("check_in", sumary="x")).startswith("invalid_argument: ")
        assert (await session.refused("check_in", summary="x", result="y" * 3_000_000)).startswith(
            "too_large: "
        )
        assert (await session.identity())["agent"] == "odd-$(host)"
        command = (await get_stuck(session))["operator_command"]
        subprocess.run(shlex.split(command), cwd="/", env={}, check=True, capture_output=True)
        assert (await session.get_metrics())["status"] == "active"


async def test_the_hosts_id_of_a_conversation_names_the_agent(tmp_path):
    async with stdio_session(tmp_path / "db", env={"CLAUDE_CODE_SESSION_ID": "1234"}) as session:
        me = await session.identity()
        assert (me["agent"], me["proof"], me["enforced"]) == ("claude-code-1234", "host", False)
        result = await session.client.call_tool("identity", {}, meta={"threadId": "t-9"})
        assert result.structured_content["agent"] == "codex-t-9"
