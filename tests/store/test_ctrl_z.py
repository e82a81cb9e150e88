"""Ctrl-Z stops a real process only once nobody waits for it.

Each process runs the real command, but stays inside its first logged change until the test lets it go.
"""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from dialectic_mcp.hook import handover, listener
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.operator import deciding
from tests.http.replicas import until
from tests.world import World

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX: stopping a process")

# It says "w" inside the write, and "s" when Ctrl-Z has been handled.
HELD_IN_A_WRITE = """
import socket, sys
from dialectic_mcp import __main__
from dialectic_mcp.machine import ctrl_z
from dialectic_mcp.store.transaction import Transaction

test = socket.socket(fileno=int(sys.argv.pop(1)))
log, on_signal = Transaction.log, ctrl_z._on_signal

def held(*arguments):
    log(*arguments)
    Transaction.log = log
    test.send(b"w")
    test.recv(1)

def told(*_):
    on_signal()
    test.send(b"s")

Transaction.log, ctrl_z._on_signal = held, told
__main__.main()
"""
STEP = json.dumps(
    {
        "hook_event_name": "PostToolUse",
        "session_id": "c1",
        "cwd": "/srv/shop",
        "tool_name": "Bash",
        "tool_use_id": "call-1",
        "tool_input": {"command": "make"},
        "tool_response": {"stdout": "done"},
    }
).encode()


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "d.db")


@contextmanager
def started(db, *arguments):
    """Yield a process in a group of its own, as a shell starts a job, and the line to it."""
    ours, theirs = socket.socketpair()
    ours.settimeout(120)
    command = [sys.executable, "-c", HELD_IN_A_WRITE, str(theirs.fileno()), *arguments, "--db", db]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [theirs.fileno()]}
    with ours, theirs, subprocess.Popen(command, process_group=0, **pipes) as process:
        try:
            yield process, ours
        finally:
            process.kill()


def press_inside_the_write(process, line):
    assert line.recv(1) == b"w"
    os.killpg(process.pid, signal.SIGTSTP)
    assert line.recv(1) == b"s"


def stops(process):
    return os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])


def is_unlocked(db):
    with closing(sqlite3.connect(db, timeout=0)) as other:
        return bool(other.execute("BEGIN IMMEDIATE"))


def sockets(db):
    return list(Path(handover.folder(create=True)).glob(handover.prefix(handover.service_name(db)) + "*"))


def hand_over(db):
    return handover.ask(read_options(["--db", db], os.environ), os.urandom(8).hex(), STEP)


@pytest.fixture(autouse=True)
def patient_hooks(monkeypatch):
    monkeypatch.setattr(handover, "GREETING_SECONDS", 120)
    monkeypatch.setattr(handover, "ANSWER_SECONDS", 120)


def test_a_server_answers_the_hook_then_stops_without_its_lock_or_socket_and_comes_back(world):
    world.agent("other")
    with started(world.db, "serve") as (server, line), ThreadPoolExecutor() as threads:
        until(lambda: sockets(world.db))
        answer = threads.submit(hand_over, world.db)
        press_inside_the_write(server, line)
        line.send(b"g")
        assert stops(server)
        assert answer.result() is not None
        assert is_unlocked(world.db) and not sockets(world.db)
        world.operator(deciding.pause, "other", "Wait")

        server.send_signal(signal.SIGCONT)
        until(lambda: sockets(world.db))
        assert hand_over(world.db) is not None
        server.send_signal(signal.SIGTSTP)
        assert stops(server) and not sockets(world.db)


@pytest.mark.parametrize("command", [["hook"], ["token", "add", "builder"]], ids=["hook", "command"])
def test_another_process_of_the_window_stops_after_its_write(db, command):
    World(db).service.close()
    with started(db, *command) as (process, line):
        process.stdin.write(STEP)
        process.stdin.close()
        press_inside_the_write(process, line)
        line.send(b"g")
        assert stops(process) and is_unlocked(db)
        process.send_signal(signal.SIGCONT)
        assert process.wait(120) == 0


def test_a_process_that_is_continued_before_its_write_ends_never_stops(db):
    with started(db, "token", "add", "builder") as (process, line):
        press_inside_the_write(process, line)
        process.send_signal(signal.SIGCONT)
        line.send(b"g")
        assert process.wait(120) == 0


def test_a_deleted_socket_is_made_again(db, monkeypatch):
    monkeypatch.setattr(listener, "LOOK_EVERY", 0.01)
    with listener.listening(locate(db)):
        (first,) = sockets(db)
        first.unlink()
        until(lambda: hand_over(db) is not None)
    assert not sockets(db)
