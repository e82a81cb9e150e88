"""Real relays, the clients before them and the servers behind them."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.clients import DIALECTIC

# What Claude Desktop calls itself.
DESKTOP = "claude-ai"
PATIENCE = 90
SQLITE_SERVER = [sys.executable, str(Path(__file__).with_name("sqlite_server.py"))]


def wrapped(db, name, command):
    return [*DIALECTIC, "wrap", name, "--db", str(db), "--", *map(str, command)]


def desktop(command, **options):
    """The SDK's client under Claude Desktop's name, not yet connected."""
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    return Client(server, client_info=Implementation(name=DESKTOP, version="1"), **options)


def call(request_id, tool="note", **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": {"name": tool, **params}}


class Wire:
    """A process, spoken to line by line."""

    def __init__(self, process):
        self.process = process

    def send(self, *messages):
        for each in messages:
            self.process.stdin.write(each if isinstance(each, bytes) else json.dumps(each).encode() + b"\n")
        self.process.stdin.flush()

    def line(self):
        return self.process.stdout.readline()

    def read(self):
        return json.loads(self.line())

    def rest(self):
        """Close its input, and return all that it still says."""
        self.process.stdin.close()
        return list(map(json.loads, self.process.stdout))


@contextmanager
def wire(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Wire(process)
        finally:
            process.kill()


def eventually(condition):
    give_up = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.05)
    return found


def processes_with(mark):
    """The living processes that have this text in their command line or their variables."""
    listed = subprocess.run(["ps", "axeww"], capture_output=True, text=True, errors="replace", check=True)
    return [line for line in listed.stdout.splitlines() if mark in line]
