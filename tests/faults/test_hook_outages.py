"""The hook as a process, while its config has a typo or its database is away. No command here is run."""

import json
import os
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
from sqlalchemy import make_url

from dialectic_mcp.hook.local import answer_here
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.service.operator import deciding
from tests.clients import DIALECTIC, UNHURRIED
from tests.hosts.test_hook_events import DEPLOY, LIST, before, denial, failure
from tests.world import World

ME = "claude-code-s1"


def process(event, *flags):
    printed = subprocess.check_output(
        [*UNHURRIED, "hook", *map(str, flags)], input=json.dumps(event).encode()
    )
    return json.loads(printed or "{}")


def in_process(event, *flags):
    options = read_options(list(map(str, flags)), os.environ)
    return json.loads(answer_here(options, os.urandom(8).hex(), json.dumps(event).encode()) or "{}")


def pause(who, *flags):
    """Pause conversation s1. No hook hears of the operator's pause."""
    for _ in range(3 if who == "hook" else 1):
        in_process(failure("make migrate"), *flags)
    if who == "operator":
        subprocess.run([*DIALECTIC, "pause", ME, "--reason", "Wait", *map(str, flags)], check=True)


def assert_only_the_paused_is_held(*flags):
    said = process(before("node job.js"), *flags)
    assert "has paused" in denial(said) and said["systemMessage"]
    assert "hookSpecificOutput" not in in_process(before(tool="Read"), *flags)
    assert "hookSpecificOutput" not in in_process(before("node job.js", session_id="other"), *flags)


@pytest.mark.parametrize(("who", "garbage"), [("operator", False), ("operator", True), ("hook", False)])
def test_a_database_that_is_deleted_or_garbage(tmp_path, who, garbage):
    pause(who, "--db", db := tmp_path / "live.db")
    db.write_bytes(b"garbage " * 999) if garbage else db.unlink()
    assert_only_the_paused_is_held("--db", db)


def test_the_warning_names_the_way_to_start_afresh(tmp_path):
    pause("hook", "--db", db := tmp_path / "live.db")
    db.unlink()
    warning = in_process(before("node job.js"), "--db", db)["systemMessage"]
    os.remove(warning.partition("delete ")[2].partition(".json")[0] + ".json")  # noqa: PTH107
    assert in_process(before("node job.js"), "--db", db) == {}


@contextmanager
def forwarded(url):
    """The URL of a port that leads to PostgreSQL until the block ends."""
    server = make_url(url)
    with ExitStack() as stack:
        door = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        def pour(source, sink):
            with suppress(OSError):
                while chunk := source.recv(1 << 16):
                    sink.sendall(chunk)
                sink.shutdown(socket.SHUT_WR)

        def accept():
            with suppress(OSError):
                while True:
                    near = stack.enter_context(door.accept()[0])
                    far = stack.enter_context(socket.create_connection((server.host, server.port or 5432)))
                    for ends in ((near, far), (far, near)):
                        threading.Thread(target=pour, args=ends, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        yield server.set(host="127.0.0.1", port=door.getsockname()[1]).render_as_string(hide_password=False)
        with suppress(OSError):
            door.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("who", ["operator", "hook"])
def test_postgres_is_down(postgres_url, who):
    with forwarded(postgres_url) as url:
        pause(who, "--db", url)
    assert_only_the_paused_is_held("--db", url)


def test_a_pause_from_another_machine_is_remembered_once_a_hook_has_read_it(tmp_path, monkeypatch):
    in_process(before("node job.js"), "--db", db := tmp_path / "live.db")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("dialectic_mcp.service.core.usual_folder", lambda: tmp_path / "other")
        with closing((world := World(db)).service):
            world.operator(deciding.pause, ME, "Wait")
    in_process(before(tool="Read"), "--db", db)
    db.write_bytes(b"garbage " * 999)
    assert "has paused" in denial(in_process(before("node job.js"), "--db", db))


def test_a_typo_in_the_config(tmp_path):
    (config := tmp_path / "config.toml").write_text(LIST)
    flags = ["--db", tmp_path / "live.db", "--config", config]
    pause("operator", *flags)
    config.write_text(LIST.replace("high_stakes", "high_steaks"))
    assert_only_the_paused_is_held(*flags)
    said = in_process(before(DEPLOY, session_id="other"), *flags)
    assert "request_dialectic_review" in denial(said) and f"{config}: line 2" in said["systemMessage"]


def test_a_config_that_has_never_loaded_leaves_only_reading_and_asking(tmp_path):
    (config := tmp_path / "config.toml").write_text("[gate\n")
    flags = ["--db", tmp_path / "live.db", "--config", config]
    said = process(before("node job.js"), *flags)
    assert denial(said) and f"{config}: line 1" in said["systemMessage"]
    for tool in ("Read", "AskUserQuestion"):
        assert list(in_process(before(tool=tool), *flags)) == ["systemMessage"]
    config.write_text(LIST)
    assert in_process(before("node job.js"), *flags) == {}
