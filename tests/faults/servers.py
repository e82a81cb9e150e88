"""A real stdio server whose process a test can kill or hem in, and checks of what it left behind."""

import itertools
import json
import os
import subprocess
from collections import Counter

from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.agents import callers
from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import Settings
from tests.clients import DIALECTIC
from tests.record.story import parsed, verified

# Root may write to anything, unless it gives that up.
BOUND_BY_MODES = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


class Refused(Exception):
    """A tool's error."""


class Gone(Exception):
    """The server ended before it answered."""


class Server:
    """Each tool is a method. `acknowledged` holds the summary of each check-in that was answered."""

    def __init__(self, db, agent="worker", under=()):
        command = [*under, *DIALECTIC, "serve", "--db", str(db), "--agent", agent]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.acknowledged = []
        # The arguments of the check-in that was last sent and has had no answer.
        self.in_doubt = None
        self._numbers = itertools.count(1)

    def __enter__(self):
        client = {"name": "test", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def __getattr__(self, tool):
        return lambda **arguments: self._call(tool, arguments)

    def step(self, text="", **more):
        """A check-in that is like no other, and can be sent again."""
        name = f"{self.process.pid}-{next(self._numbers)}"
        return self.send({"summary": f"Step {name}{text}", "request_id": name, **more})

    def send(self, arguments):
        self.in_doubt = arguments
        reply = self.check_in(**arguments)
        self.in_doubt = None
        self.acknowledged.append(arguments["summary"])
        return reply

    def _call(self, tool, arguments):
        result = self._ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return result["structuredContent"]

    def _ask(self, method, **params):
        self._send(id=next(self._numbers), method=method, params=params)
        line = self.process.stdout.readline()
        if not line.endswith(b"\n"):
            raise Gone
        return json.loads(line)["result"]

    def _send(self, **message):
        try:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        except BrokenPipeError:
            raise Gone from None


def assert_holds_exactly(db, summaries):
    """The record is whole, and has each of these check-ins once and no other."""
    assert verified(db).problems == []
    stored = [line["body"]["data"]["summary"] for line in parsed(db) if line.get("kind") == "check_in"]
    assert Counter(stored) == Counter(summaries)


def assert_unlocked(db):
    """Every agent can be locked for a change."""
    names = [line["state"]["name"] for line in parsed(db) if line["type"] == "agent"]
    with Service(Settings(db=locate(str(db))), patience=5) as service:
        service.write(lambda work: [callers.root_named(work, name, lock=True) for name in names])
