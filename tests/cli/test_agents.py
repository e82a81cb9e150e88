"""`agents` with its limit and filters, and `retire`."""

import pytest
from sqlalchemy import event

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.agents import callers, tokens
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import agents
from tests.cli.console import DAY
from tests.observed import Conversation
from tests.world import in_talks, on_probation


def names(operator, *arguments):
    return [each["agent"] for each in operator.json("agents", *arguments)]


def test_filters_narrow_the_list_together(operator):
    world = operator.world
    operator.go_back(3 * DAY)
    world.agent("Éclair_old")
    operator.go_back(60)
    on_probation(world, ["S < 0.8 within 5 check-ins"])
    world.agent("root").delegate("helper[1]")
    world.operator(deciding.pause, "root", "Wrong branch")
    for arguments, expected in {
        ("--status", "Paused"): ["root/helper[1]", "root"],
        ("--status", "probation"): ["author"],
        ("--status", "active"): ["reviewer", "Éclair_old"],
        ("--status", "active", "--since", "2 days"): ["reviewer"],
        ("--status", "paused", "-n", "1"): ["root/helper[1]"],
        ("--name", " e\u0301CLAIR "): ["Éclair_old"],
        ("--name", "r*"): ["root/helper[1]", "root", "reviewer"],
        ("--name", "ro?t"): ["root"],
        ("--name", "helper[1]"): ["root/helper[1]"],
        ("--name", "_"): ["Éclair_old"],
        ("--name", "%"): [],
        ("--retired",): [],
    }.items():
        assert names(operator, *arguments) == expected, arguments
    assert operator.run("agents", "--name", "nobody").err == "No agent matches.\n"


def test_the_table_has_a_limit_and_json_has_none(local, monkeypatch):
    monkeypatch.setattr("dialectic_mcp.store.agent_list_queries._batches.__defaults__", (7,))

    def register(work):
        for number in range(53):
            callers.resolve(work, Caller(f"agent-{number:02}", "configured"))

    local.world.operator(register)
    table = local.run("agents")
    assert len(table.out.splitlines()) == 1 + 50
    assert table.err.startswith("3 more left out, after the 50 shown.")
    assert len(local("agents", "--all").splitlines()) == 1 + 53
    assert names(local) == [f"agent-{number:02}" for number in range(53)]
    assert local.run("agents", "--json").err == ""
    assert local.run("agents", "--json", "-n", "2", "--status", "active").err.startswith("51 more left out")


@pytest.mark.parametrize("flag", [("--limit", "0"), ("--since", "lately"), ("--status", "asleep")])
def test_a_bad_filter_is_named(local, flag):
    assert flag[0] in local.fails("agents", *flag)


def test_more_agents_take_no_more_queries(world):
    def add(number):
        Conversation(world, f"c{number}").get_stuck()
        world.operator(tokens.add, f"fleet-{number}")
        world.agent(f"fleet-{number}", proof="bearer").delegate("helper")

    def queries():
        ran = []

        def counted(work):
            if work.tx.postgres:
                event.listen(work.tx.connection, "before_cursor_execute", lambda *_: ran.append(1))
            else:
                work.tx.connection.connection.driver_connection.set_trace_callback(ran.append)
            found = agents.listed(work, agents.Wanted())
            return len(ran), found

        return world.service.read(counted)

    add(0)
    few, _ = queries()
    add(1), add(2)
    many, found = queries()
    assert many == few > 0
    assert ["pytest tests/test_tax.py" in each.reason for each in found if each.status == "paused"] == [
        True
    ] * 3


def test_retire_says_what_it_freed_and_what_stays(operator):
    _, reviewer, session_id = in_talks(operator.world)
    reviewer.delegate("helper")
    said = " ".join(operator("retire", " rev").split())
    assert said.startswith("reviewer is retired, with 1 agent under it.")
    assert f"Review {session_id} no longer waits for it." in said
    assert names(operator) == ["author"]
    assert [each.get("retired") for each in operator.json("agents", "--all")] == [True, True, None]
    assert operator("agent", "reviewer").startswith("reviewer: retired\n")

    said = " ".join(operator("retire", "author").split())
    assert f"Its review {session_id} stays open" in said
    assert "The pause on author stays." in said
    assert "retired, paused" in operator("agents", "--retired")
    assert operator.run("agents").err == "Only retired agents match: 3. Add --retired to see them.\n"


def test_retiring_twice_or_nobody_changes_nothing(local):
    local.world.agent("builder")
    assert local.json("retire", "builder")["retired"] == ["builder"]
    before = local.world.dump()
    assert local("retire", "builder") == "builder is already retired. Nothing changed.\n"
    for name in ("nobody", "", "/operators"):
        assert "no agent is named" in local.fails("retire", name)
    assert local.world.dump() == before
