"""Whatever is done to the record behind the server's back is found and named."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.record import exporting, verifying
from dialectic_mcp.store.chain import link
from dialectic_mcp.store.kinds import KINDS
from dialectic_mcp.store.tables import events
from tests.record.story import exported, load, sql, tell, verified
from tests.world import World

OF = "WHERE stream = :stream AND seq"
APPEND = "INSERT INTO events (id, stream, seq, at, kind, body, hash) VALUES (9999, :stream, {}, 1, 'x', :body, :hash)"
BODY = '{"data":{},"set":{}}'

# What is done to a chain of five events, and the problem and event that are then named.
TAMPERINGS = [
    ([f"UPDATE events SET body = replace(body, 'success', 'failure') {OF} = 3"], "altered", 3),
    ([f"UPDATE events SET at = at + 0.001 {OF} = 3"], "altered", 3),
    ([f"UPDATE events SET kind = 'other' {OF} = 5"], "altered", 5),
    ([f"UPDATE events SET hash = 'x' {OF} = 1"], "altered", 1),
    ([f"UPDATE events SET seq = 6 {OF} = 5"], "altered", 5),
    ([f"UPDATE events SET request_key = 'other' {OF} = 2"], "altered", 2),
    ([f"UPDATE events SET request_key = NULL {OF} = 2"], "altered", 2),
    ([f"UPDATE events SET request_key = 'new' {OF} = 3"], "altered", 3),
    ([f"DELETE FROM events {OF} = 1"], "removed", 1),
    ([f"DELETE FROM events {OF} IN (3, 4)"], "removed", 3),
    ([f"DELETE FROM events {OF} = 5"], "removed", 5),
    ([f"DELETE FROM events {OF} = 5", "UPDATE agents SET seq = 4 WHERE id = :id"], "altered", 4),
    (
        [f"UPDATE events SET seq = {new} {OF} = {old}" for old, new in ((3, 9), (4, 3), (9, 4))],
        "reordered",
        3,
    ),
    ([f"UPDATE events SET id = 9998 {OF} = 3"], "reordered", 4),
    ([*(f"UPDATE events SET seq = seq + 1 {OF} = {n}" for n in (5, 4)), APPEND.format(4)], "inserted", 4),
    ([APPEND.format(6)], "inserted", 6),
    ([f"DELETE FROM events {OF} > 0"], "no_events", None),
    (["DELETE FROM agents WHERE id = :id"], "no_thing", None),
    (["UPDATE agents SET doc = replace(doc, 'proceed', 'guide') WHERE id = :id"], "state", None),
    (["UPDATE agents SET doc = 'lost' WHERE id = :id"], "state", None),
    (["UPDATE agents SET name = 'another' WHERE id = :id"], "state", None),
    (["UPDATE agents SET paused_at = 1 WHERE id = :id"], "state", None),
    (["UPDATE agents SET seq = 7 WHERE id = :id"], "state", None),
]


def test_each_tampering_is_named(world):
    for number in range(len(TAMPERINGS) + 1):
        agent = world.agent(f"agent-{number}")
        for request_id in ("first", None, None, None):
            agent.succeed(request_id=request_id)
    assert verified(world.db).ok
    rows = [line for line in map(json.loads, exported(world.db)) if line["type"] == "agent"]
    expected = {}
    for number, (row, (statements, problem, seq)) in enumerate(zip(rows, TAMPERINGS, strict=False)):
        stream = f"agent:{row['id']}"
        own = [each.replace("9999", str(10_000 + number)) for each in statements]
        sql(
            world,
            *own,
            id=row["id"],
            stream=stream,
            body=BODY,
            hash=link(row["head"], stream, 6, 1.0, "x", BODY),
        )
        expected[stream] = (problem, seq)
    result = verified(world.db)
    assert {each.stream: (each.problem, each.seq) for each in result.problems} == expected
    assert (result.ok, result.problem_count) == (False, len(TAMPERINGS))


def test_a_whole_chain_is_missed_by_what_refers_to_it(lines, world):
    load(world.db, lines)
    named = "FROM agents WHERE name = 'finder'"
    sql(world, f"DELETE FROM events WHERE stream = (SELECT 'agent:' || id {named})", f"DELETE {named}")
    found = {(each.problem, each.stream.partition(":")[0]) for each in verified(world.db).problems}
    assert found == {("reference", "review"), ("reference", "finding")}


@pytest.mark.parametrize("table", [events, *(kind.table for kind in KINDS.values())], ids=str)
def test_nothing_in_any_column_goes_unnoticed_or_crashes(table, lines, tmp_path):
    """SQLite lets any column hold any type. One row's columns are spoilt in turn, each in another way."""
    load(tmp_path / "clean.db", lines)
    values = ["x'00ff'", "CAST(x'c328' AS TEXT)", "-1e999", "'[]'", f"'{'[' * 5000}'", "7"]
    for number, name in enumerate(table.columns.keys()):
        if (table, name) == (events, "id"):
            continue
        for value in values if name in ("doc", "body", "seq") else [values[number % len(values)]]:
            copy = shutil.copy(tmp_path / "clean.db", tmp_path / "copy.db")
            with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
                connection.execute("PRAGMA ignore_check_constraints=ON")
                connection.execute(f"UPDATE {table.name} SET {name} = {value} WHERE rowid = 1")
            assert not verified(copy).ok, (name, value)


def test_it_is_right_while_agents_write(world):
    agents = [world.agent("first"), world.agent("second")]

    def write(done, total):
        for agent in agents:
            agent.succeed()
            agent.delegate("helper")

    result = verifying.verify(locate(world.db), write)
    assert (result.ok, result.things, result.events) == (True, 2, 2)


def test_no_deadline_is_settled_and_nothing_changes(db, tmp_path):
    world = World(db)
    world.now = 1e9
    with closing(world.service):
        tell(world)
        before = world.dump()
        assert verified(db).ok
        exported(db)
        exporting.backup(locate(db), tmp_path / "backup.db")
        assert world.dump() == before


def test_a_missing_or_empty_database_is_not_intact(db):
    with pytest.raises(Refusal, match="not_found"):
        verified(db)
    if path := locate(db).path:
        path.touch()
        with pytest.raises(Refusal, match="is empty"):
            verified(db)
        assert path.stat().st_size == 0
