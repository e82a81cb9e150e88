"""Findings through a real server, and on the command line."""

import json

import pytest
from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from tests.clients import stdio_session
from tests.world import World


@pytest.mark.anyio
async def test_two_clients_share_and_dispute_a_finding(tmp_path):
    async with stdio_session(tmp_path / "team.db", "--agent", "ann") as ann:
        token = (await ann.identity(name="helper"))["agent_token"]
        old = await ann.record_finding(summary="TLS is on", subject="tls", value=True, tags='["net"]')
        new = await ann.record_finding(summary="TLS is off", subject="TLS", value=False, agent_token=token)
        found = await ann.search_findings(query="tls", limit="5")
        review = await ann.get_session(session_id=new["session_id"])
    assert {(each["value"], each["status"]) for each in found["findings"]} == {
        ("true", "disputed"),
        ("false", "disputed"),
    }
    assert review["evidence"]["findings"][1]["finding_id"] == old["finding_id"]


def test_the_command_lists_every_status_and_filters(tmp_path):
    world = World(tmp_path / "team.db")
    ann, bob = world.agent("ann"), world.agent("bob")
    with world.service:
        first = ann.record_finding(summary="Pool of 20", subject="pool", value=20)["finding_id"]
        ann.record_finding(summary="Pool of 30", subject="pool", value=30)
        bob.record_finding(summary="Red \x1b[31m [bold]text\nforged  current", tags=["UI"])

    def run(*arguments):
        result = CliRunner().invoke(app, ["findings", "--db", world.db, *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout if "--json" in arguments else result.output

    def values(*arguments):
        return [each.get("value") for each in json.loads(run("--json", *arguments))]

    assert values() == [None, "30", "20"]
    assert values("--limit", "1") == values("--tag", "ui") == values("--author", "bo") == [None]
    assert values("pool", "of", "20") == values("--subject", "POOL") == ["30", "20"]
    assert values("pool", "--status", "superseded") == values(first[:6]) == ["20"]
    assert values("zebra") == []
    assert f"{first}  superseded  ann" in run()
    assert "\n  Red \\x1b[31m [bold]text\n  forged" in run("--tag", "ui")
    assert "There are more" in run("--limit", "2")
