"""The hook as a process, with and without a server to hand its events to."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from dialectic_mcp.hook import handover, local
from dialectic_mcp.hook.doors import open_door
from dialectic_mcp.hook.listener import listening
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.machine.location import locate
from tests.clients import DIALECTIC, UNHURRIED, stdio_session
from tests.hosts.test_hook_events import DEPLOY, LIST, before, denial, failure

HEAVY = {"json", "re", "pathlib", "typing", "enum", "collections", "socket", "platformdirs", "typer"}
HEAVY |= {"ctypes", "pydantic", "sqlalchemy"}


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(handover, "GREETING_SECONDS", 600)
    monkeypatch.setattr(handover, "ANSWER_SECONDS", 600)


def run(event, *arguments, **variables):
    """What it printed, and what it imported."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *UNHURRIED[1:], *arguments],
        input=event if isinstance(event, str) else json.dumps(event),
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    own = done.stderr.partition("| site\n")[2]
    assert all(line.startswith("import time:") for line in own.splitlines())
    return json.loads(done.stdout or "null"), {line.rpartition("|")[2].strip() for line in own.splitlines()}


def ask(db, event, *flags):
    return handover.ask(read_options(["--db", db, *flags], os.environ), "attempt", json.dumps(event).encode())


def socket_path(db, end):
    return Path(handover.folder(create=True), handover.prefix(handover.service_name(db)) + end)


@contextmanager
def left_behind(path):
    """The file of a server that was killed."""
    if handover.BY_PORT:
        path.touch()
    else:
        with socket.socket(socket.AF_UNIX) as dead:
            dead.bind(str(path))
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def unattended(db):
    """The door of a server that has stopped."""
    door = open_door(Path(handover.folder(create=True)), handover.service_name(db))
    with door.socket:
        try:
            yield door
        finally:
            door.shut()


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "d.db")


@pytest.mark.anyio
async def test_a_running_server_answers_under_the_hooks_own_config(tmp_path):
    file = locate(None).target
    differently = {"XDG_CONFIG_HOME": str(tmp_path / "other"), "TMPDIR": str(tmp_path), "TEMP": str(tmp_path)}
    config = Path(read_options([], os.environ | differently).usual_config)
    config.parent.mkdir(parents=True, exist_ok=True)
    async with stdio_session(file, env={"CLAUDE_CODE_SESSION_ID": "s1"}) as server:
        assert (await server.identity())["enforced"] is False
        assert run(before(DEPLOY), "hook", **differently)[0] is None
        config.write_text(LIST)
        output, imported = run(before(DEPLOY), "hook", **differently)
        assert "request_dialectic_review" in denial(output)
        assert "_socket" in imported
        assert not imported & HEAVY
        assert run(failure("make"), "--db", file, "hook")[0] is None
        assert (await server.get_metrics())["check_ins"] == 1
        assert (await server.identity())["enforced"] is True


def test_with_no_server_the_hook_answers_itself(file, tmp_path):
    (config := tmp_path / "config.toml").write_text(LIST)
    flags = ["hook", "--db", file, "--config", str(config)]
    assert "request_dialectic_review" in denial(run(before(DEPLOY), *flags)[0])
    assert list(run(before("ls"), *flags, "--nonsense")[0]) == ["systemMessage"]
    output, imported = run({"hook_event_name": "Notification"}, *flags)
    assert output is None
    assert not imported & {"pydantic", "sqlalchemy"}
    output, imported = run(before("ls"), *flags)
    assert output is None
    unneeded = {
        "service.deadlines",
        "service.replies",
        "rules.conditions.language",
        "rules.events.of_reviews",
    }
    assert "sqlalchemy" in imported
    assert not imported & {f"dialectic_mcp.{name}" for name in unneeded}
    assert denial(run({"padding": "x" * (40 << 20), **before(DEPLOY)}, *flags)[0])


def test_an_input_that_never_ends_is_answered(file):
    command = [*DIALECTIC, "hook", "--db", file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps(before("dialectic resume x")).encode())
        hook.stdin.flush()
        assert hook.wait(30) == 0
        assert denial(json.load(hook.stdout))


def test_dead_and_stopped_servers_are_passed_over(file, monkeypatch):
    with left_behind(socket_path(file, "dead")), unattended(file) as stopped:
        with listening(locate(file)), listening(locate(file)):
            assert ask(file, before("ls")) == b""
            assert ask(file + "2", before("ls")) is None
        monkeypatch.setattr(handover, "GREETING_SECONDS", 0.05)
        assert ask(file, before("ls")) is None
        with stopped.socket.accept()[0] as hook, hook.makefile("rb") as incoming:
            assert incoming.read() == stopped.key


@pytest.mark.parametrize("hangs", [True, False])
def test_a_server_that_stops_halfway_gives_no_answer(file, monkeypatch, hangs):
    monkeypatch.setattr(handover, "ANSWER_SECONDS", 0.2)
    asked = threading.Event()

    def serve():
        with door.socket.accept()[0] as hook, hook.makefile("rb") as incoming:
            hook.sendall(door.greeting)
            incoming.read()
            asked.wait(30 * hangs)

    with unattended(file) as door:
        threading.Thread(target=serve).start()
        assert ask(file, before("ls")) is None
        asked.set()


def test_a_server_removes_its_socket_and_those_of_killed_servers(file):
    with left_behind(stale := socket_path(file, f"abc-{2**30}")), listening(locate(file)):
        assert not stale.exists()
        (own,) = stale.parent.glob(socket_path(file, "*").name)
    assert not own.exists()


def test_a_database_that_is_removed_under_a_server_gives_a_warning(file):
    with listening(locate(file)):
        assert ask(file, before("ls")) == b""
        Path(file).unlink()
        assert "was removed" in json.loads(ask(file, before("ls")))["systemMessage"]


@pytest.mark.parametrize(("tool", "is_denied"), [("Bash", True), ("Read", False)])
def test_with_a_broken_library_only_reading_passes(tmp_path, tool, is_denied):
    (tmp_path / "pydantic.py").write_text("raise ImportError")
    event = before("node job.js") | {"tool_name": tool}
    output, _ = run(event, "hook", "--db", str(tmp_path / "d.db"), PYTHONPATH=str(tmp_path))
    assert "ImportError" in output["systemMessage"]
    assert ("hookSpecificOutput" in output) == is_denied


@pytest.mark.parametrize(
    ("mode", "stranger", "used"),
    [(0o40700, 0, True), (0o40750, 0, False), (0o120700, 0, False), (0o40700, 1, False)],
)
def test_only_a_private_folder_is_used(monkeypatch, mode, stranger, used):
    with monkeypatch.context() as patch:
        patch.setattr(
            os, "lstat", lambda _: os.stat_result((mode, 0, 0, 0, os.geteuid() + stranger, *[0] * 5))
        )
        assert bool(handover.folder()) is used


def test_a_server_that_fails_leaves_the_event_to_the_hook(file, monkeypatch):
    monkeypatch.setattr(local.LocalService, "_open", lambda *_: 1 / 0)
    with listening(locate(file)):
        assert ask(file, before("ls")) is None
    options = read_options(["--db", file], os.environ)
    output = json.loads(local.answer_here(options, "attempt", json.dumps(before("ls")).encode()))
    assert list(output) == ["systemMessage"]
