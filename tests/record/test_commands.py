"""The four commands as an operator runs them."""

import json
import os
import pty
import sqlite3
import subprocess
from contextlib import closing, suppress

from tests.clients import DIALECTIC, dialectic
from tests.record.story import exported, load


def test_import_back_up_export_and_verify(lines, tmp_path):
    text = b"".join(lines).decode()
    count = json.loads(lines[-1])
    size = f"{count['events']} events in {count['things']} chains"
    assert size in dialectic("import", "-", "--db", "live.db", input=text, cwd=tmp_path).stdout
    assert dialectic("backup", "copy.db", "--db", "live.db", cwd=tmp_path).returncode == 0
    done = dialectic("export", "--db", "copy.db", cwd=tmp_path)
    assert (done.stdout, done.stderr) == (text, "")
    done = dialectic("verify", "--db", "copy.db", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"The record is intact: {size}.\n", "")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["copy.db", "live.db"]


def test_an_altered_record_fails_and_its_text_stays_text(lines, tmp_path):
    load(tmp_path / "live.db", lines)
    with closing(sqlite3.connect(tmp_path / "live.db", isolation_level=None)) as connection:
        connection.execute("UPDATE events SET stream = ? WHERE id = 1", ["\x1b[2J\nThe record is intact"])
    done = dialectic("verify", "--db", tmp_path / "live.db")
    assert done.returncode == 1
    assert done.stdout.splitlines()[0].endswith("event 1 is missing")
    assert done.stdout.splitlines()[1].startswith(r"\x1b[2J\nThe record is intact: it has events")
    assert done.stderr.startswith("altered:") and done.stderr.count("\n") == 1
    done = dialectic("verify", "--json", "--db", tmp_path / "live.db")
    assert done.returncode == 1
    assert [each["problem"] for each in json.loads(done.stdout)["problems"]] == ["removed", "no_thing"]


def test_a_missing_file_is_one_line_and_creates_nothing(tmp_path):
    done = dialectic("import", "typo.jsonl", "--db", "new.db", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("not_found: typo.jsonl") and done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_the_home_of_an_unknown_user_is_a_missing_folder(lines, tmp_path):
    load(tmp_path / "live.db", lines)
    for command in ("import", "backup"):
        done = dialectic(command, "~no-such-user/record", "--db", "live.db", cwd=tmp_path)
        assert done.returncode == 1
        assert "No such file" in done.stderr and done.stderr.count("\n") == 1


def test_progress_shows_on_a_terminal_and_stays_out_of_the_export(lines, tmp_path):
    load(tmp_path / "live.db", lines)
    screen, terminal = pty.openpty()
    with (tmp_path / "out.jsonl").open("wb") as out:
        command = [*DIALECTIC, "export", "--db", tmp_path / "live.db"]
        process = subprocess.Popen(command, stdout=out, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert process.wait() == 0
    assert b"Exporting" in shown
    assert (tmp_path / "out.jsonl").read_bytes() == b"".join(exported(tmp_path / "live.db"))
