"""Export and import."""

import gc
import json
import math
import sqlite3
import struct
import tracemalloc
from contextlib import closing
from random import Random
from types import SimpleNamespace

import pytest

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import callers, tokens
from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.record.export_lines import VERSION
from dialectic_mcp.store.snapshot import BATCH
from tests.record.story import exported, load, parsed, sql, tell, verified
from tests.world import World


def log(world, *happenings):
    """Append an event for each time and data."""

    def append(work):
        agent, _ = callers.root_named(work, "scribe", lock=True)
        for at, data in happenings:
            work.tx.log(agent, SimpleNamespace(name="note", data=data.copy), at)

    world.operator(append)


def test_a_move_to_the_other_database_and_back_changes_nothing(lines, db, tmp_path):
    load(db, lines)
    load(tmp_path / "back.db", exported(db))
    assert exported(db) == exported(tmp_path / "back.db") == list(lines)


def test_work_goes_on_after_a_move(db, tmp_path):
    world = World(tmp_path / "old.db")
    with closing(world.service):
        told = tell(world)
        found = told.reviewer.search_findings(query="pool connections lock")
    load(db, exported(world.db))
    moved = World(db)
    moved.now, world.service = world.now, moved.service
    with closing(moved.service):
        assert moved.dump()["presence"] == World(world.db).dump()["presence"]
        assert tokens.bearer_of(moved.service, told.bearer).name == "fleet"
        assert told.delegate.identity()["agent"] == "builder/tester"
        before = told.builder.get_metrics()["check_ins"]
        again = told.builder.succeed(summary="Built the orders service", request_id="build-1")
        assert again["check_ins"] == before
        assert found["findings"] and found["precedents"]
        assert told.reviewer.search_findings(query="pool connections lock") == found
        told.author.agree()
        assert told.reviewer.agree(session_id=told.open)["outcome"] == "resume"
    assert verified(db).ok
    secrets = (told.bearer, told.delegate.caller.agent_token)
    assert not any(secret.encode() in line for secret in secrets for line in exported(db))


def test_every_character_and_float_survives(world, tmp_path):
    random = Random(1)
    floats = [0.0, 5e-324, 1e-7, 1e16, 1e22, 0.1 + 0.2, 1.7976931348623157e308]
    floats += filter(math.isfinite, struct.unpack("300d", random.randbytes(2400)))
    characters = "".join(chr(point) for point in range(0x11000) if not 0xD800 <= point <= 0xDFFF)
    texts = [characters, r"\u2028 \\u2028 \\" + "\u2028", ',"body":{"state":1}}', "\ufeff \r\n"]
    sent = [{"x": each, "body": each} for each in (*floats, -0.0, 2**70, *texts)]
    log(world, *zip([*floats, *[1.5] * 6], sent, strict=True))

    lines = exported(world.db)
    assert [line["body"]["data"] for line in parsed(world.db) if line.get("kind") == "note"] == sent
    text = b"".join(lines).decode()
    assert len(text.splitlines()) == len(lines)
    assert not {"\x1b", "\x9b", "\u202e"} & set(text)
    load(tmp_path / "copy.db", lines)
    assert exported(tmp_path / "copy.db") == lines


def test_an_export_is_one_moment_while_agents_write(world, tmp_path):
    agent = world.agent("busy")
    agent.succeed()
    before, during = exported(world.db), []
    for line in exporting.export(locate(world.db)):
        during.append(line)
        agent.succeed()
        agent.delegate("helper")
    assert during == before


def test_an_export_that_nobody_reads_to_the_end_stops_quietly(world, caplog):
    log(world, *[(1.0, {})] * 2 * BATCH)
    with closing(exporting.export(locate(world.db))) as lines:
        assert [json.loads(next(lines))["type"] for _ in range(3)] == ["header", "agent", "event"]
    gc.collect()
    assert caplog.messages == []


def test_an_empty_record_moves(world, tmp_path):
    assert [line["type"] for line in parsed(world.db)] == ["header", "end"]
    assert load(tmp_path / "copy.db", exported(world.db)).things == 0


def test_memory_does_not_grow_with_the_record(tmp_path):
    def peak(events):
        world = World(tmp_path / f"{events}.db")
        with closing(world.service):
            log(world, *[(1.0, {"text": "x" * 4000})] * events)
        tracemalloc.start()
        try:
            load(tmp_path / f"{events}-copy.db", exporting.export(locate(world.db)))
            assert verified(world.db).ok
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak(2 * BATCH)
    assert peak(12 * BATCH) < 1.5 * small


def test_line_ends_a_byte_order_mark_and_blank_lines_do_not_matter(lines, tmp_path):
    saved = b"\xef\xbb\xbf\r\n" + b" \r\n\r\n".join(line.rstrip() for line in lines)
    load(tmp_path / "copy.db", saved.splitlines(keepends=True))
    assert exported(tmp_path / "copy.db") == list(lines)


def place(lines, text):
    return next(at for at, line in enumerate(lines) if text in line)


def replacing(old, new):
    def edit(lines):
        at = place(lines, old)
        lines[at] = lines[at].replace(old, new, 1)
        return at

    return edit


def chain_at(lines, name):
    """Where an agent's lines start and end."""
    start = place(lines, b'"name":"%s"' % name)
    return start, start + 1 + json.loads(lines[start])["seq"]


def remove_an_event(lines):
    at = chain_at(lines, b"builder")[0] + 3
    del lines[at]
    return at


def remove_the_last_event(lines):
    start, end = chain_at(lines, b"builder")
    del lines[end - 1]
    return start


def swap_events(lines):
    at = chain_at(lines, b"builder")[0] + 3
    lines[at], lines[at + 1] = lines[at + 1], lines[at]
    return at


def repeat_a_chain(lines):
    start, end = chain_at(lines, b"builder")
    lines[end:end] = lines[start:end]
    return end


def remove_a_root(lines):
    start, end = chain_at(lines, b"builder")
    del lines[start:end]
    return start


def remove_a_token(lines):
    at = place(lines, b'"type":"token"')
    del lines[at : at + 2]
    return len(lines) - 1


def cut_between_lines(lines):
    del lines[-1]
    return len(lines) - 1


def cut_within_a_line(lines):
    lines[30:] = [lines[30][:70]]
    return 30


def join_two_exports(lines):
    lines *= 2
    return len(lines) // 2


FAULTS = [
    (replacing(b"Built the orders", b"Broke the orders"), "event 2 was altered"),
    (replacing(b'"terms_kept":0', b'"terms_kept":9'), "disagrees with its events in terms_kept"),
    (replacing(b'"request_key":"', b'"request_key":"0'), "request_key"),
    (replacing(b'"seq":2,"at"', b'"seq":"2","at"'), "seq: Input should be a valid integer"),
    (replacing(b'"event","id":2,', b'"event","id":%d,' % 2**70), "id: Input should be less"),
    (replacing(b'"type":"review"', b'"type":["review"]'), "its type"),
    (replacing(b'"last_seen":', b'"last_seen":"x","other":'), "last_seen"),
    (replacing(b'"presence","agent_id":"', b'"presence","agent_id":"x'), "agent_id names nothing"),
    (replacing(b'"stage":', b'"scene":'), "not that of any review"),
    (replacing(b"Built", b"\xff"), "not UTF-8"),
    (replacing(b'{"type":"token"', b'"type":"token"'), "not a line of an export"),
    (remove_an_event, "event 3 is missing"),
    (remove_the_last_event, "is missing"),
    (swap_events, "event 3 is missing"),
    (repeat_a_chain, "does not take it"),
    (remove_a_root, "root_id names nothing"),
    (remove_a_token, "lines were removed"),
    (cut_between_lines, "cut off"),
    (cut_within_a_line, "cut off"),
    (join_two_exports, "after the closing line"),
]


def test_a_fault_is_named_by_its_line_and_nothing_is_loaded(lines, world):
    empty = world.dump()
    for edit, cause in FAULTS:
        edited = list(lines)
        at = edit(edited)
        # The blank line counts.
        with pytest.raises(Refusal, match=f"line {at + 2}: .*{cause}"):
            load(world.db, [b"\n", *edited])
        assert world.dump() == empty
    load(world.db, lines)
    assert verified(world.db).ok


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (b"", "empty"),
        (b'{"run": "a"}\n', "not the header"),
        (b"SQLite format 3\0", "not a line of an export"),
        ('{"type":"header"}\n'.encode("utf-16"), "not UTF-8"),
        (
            b'{"type":"header","format":"dialectic-record","version":%d}\n' % (VERSION + 1),
            "newer release",
        ),
    ],
)
def test_a_wrong_file_creates_no_database(first, cause, tmp_path):
    with pytest.raises(Refusal, match=f"line 1: .*{cause}"):
        load(tmp_path / "new.db", [first])
    assert not list(tmp_path.iterdir())


def test_a_database_that_is_not_empty_is_refused(lines, world):
    world.agent("early")
    before = world.dump()
    with pytest.raises(Refusal, match="not empty"):
        load(world.db, lines)
    assert world.dump() == before


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM tokens",
        "UPDATE events SET body = 'a' || char(10) || 'b' WHERE id = 3",
        "UPDATE events SET body = replace(body, ',', ',' || char(10)) WHERE id = 3",
        "UPDATE events SET kind = x'ff00', body = CAST(x'ff' AS TEXT) WHERE id = 3",
    ],
)
def test_an_altered_record_is_exported_whole_and_does_not_come_out_clean(statement, lines, tmp_path):
    load(tmp_path / "old.db", lines)
    with closing(sqlite3.connect(tmp_path / "old.db", isolation_level=None)) as connection:
        connection.execute(statement)
    events = [line for line in parsed(tmp_path / "old.db") if line["type"] == "event"]
    assert len(events) == json.loads(lines[-1])["events"]
    with pytest.raises(Refusal, match="line"):
        load(tmp_path / "new.db", exported(tmp_path / "old.db"))


def test_a_move_rebuilds_the_searched_columns(lines, world, tmp_path):
    load(world.db, lines)
    sql(world, "UPDATE agents SET paused_at = NULL")
    load(tmp_path / "new.db", exported(world.db))
    assert not verified(world.db).ok
    assert verified(tmp_path / "new.db").ok
