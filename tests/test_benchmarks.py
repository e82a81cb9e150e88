"""The benchmark runs and gives figures. How good they are is for `make bench` to say."""

import asyncio
import json
import re
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace

from benchmarks import __main__ as benchmark
from benchmarks import seeding
from benchmarks.sizes import QUICK
from benchmarks.table import compared, markdown
from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.record.verifying import verify

TINY = replace(QUICK, warm_up=0, reviews=1)


def test_a_quick_run_prints_figures_and_cleans_up(tmp_path, monkeypatch, capsys):
    scratch, labelled = tmp_path / "scratch", tmp_path / "labelled.txt"
    scratch.mkdir()
    cases = [
        {"text": "Keep S under 0.9 for 6 check-ins", "kind": "measured", "readings": ["S < 0.9"]},
        {"text": "Keep S under 0.9 for 6 check-ins", "kind": "measured", "readings": ["S < 0.95"]},
    ]
    labelled.write_text("\n".join(map(json.dumps, cases)))
    monkeypatch.setattr(benchmark, "QUICK", TINY)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    only = "moves,pauses,language"
    status = benchmark.main(["--quick", "--only", only, "--conditions", str(labelled)])

    out = capsys.readouterr().out
    assert status == 0, out
    assert "Quick run" in out and "Hardware:" in out
    timed = re.findall(
        r"^\| .+ \| [\d,.]+ ms \| .+ \| [\d.]+x \| at most \d+x \| (?:met|MISS) \|$", out, re.M
    )
    assert len(timed) == 4
    assert "| pauses | skipped: " in out
    assert "read exactly | 1 of 2, 50.0% |  |  | at least 95% | MISS |" in out
    assert "wrong readings | 1 |" in out
    assert not list(scratch.iterdir())


def test_seeded_databases_are_sound_records_of_the_stated_size(tmp_path, monkeypatch):
    db = tmp_path / "seeded.db"
    for name, size in (("REAL_CHECK_INS", 7), ("REAL_REVIEWS", 2), ("BATCH", 4)):
        monkeypatch.setattr(seeding, name, size)

    def count(what):
        with closing(sqlite3.connect(db)) as connection:
            return connection.execute(f"SELECT count(*) FROM {what}").fetchone()[0]

    asyncio.run(seeding.check_ins(db, "worker", 24))
    assert count("events WHERE kind = 'check_in'") == 24
    asyncio.run(seeding.past_reviews(db, 12, escalated=1))
    asyncio.run(seeding.findings(db, 9))
    assert (count("reviews"), count("precedent_text"), count("live_text")) == (12, 11, 9)
    assert count("(SELECT DISTINCT opened_at FROM reviews)") == 12
    verified = verify(locate(str(db)))
    assert verified.ok, verified.problems


def test_a_ratio_past_its_target_is_a_miss():
    rows = markdown(compared("call", value, 1.0, "no-op", 2) for value in (2.0, 2.01)).splitlines()[2:]
    assert rows == [
        "| call | 2.00 ms | 1.00 ms, no-op | 2.00x | at most 2x | met |",
        "| call | 2.01 ms | 1.00 ms, no-op | 2.01x | at most 2x | MISS |",
    ]
