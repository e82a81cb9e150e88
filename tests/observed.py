"""A conversation in Claude Code, told to the hook one event at a time."""

import itertools
import json
import os

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.agents import observing
from tests.world import Player

FOLDER = "/srv/shop"
RED = "FAILED tests/test_tax.py::test_rounding - assert 7 == 8\n1 failed, 4 passed in 0.31s"
_numbers = itertools.count()


def kind(output):
    """Name what the hook printed: "" for nothing, or advice, pause, deny or stop."""
    if output is None:
        return ""
    if output.get("continue") is False:
        return "stop"
    said = output["hookSpecificOutput"]
    if "permissionDecision" in said:
        return said["permissionDecision"]
    return "pause" if said["additionalContext"].startswith("Dialectic has paused") else "advice"


def heard(outputs):
    """Each answer up to the first pause, by its place counted from 1. Nothing after that is played."""
    found = {}
    for place, output in enumerate(outputs, 1):
        if output:
            found[place] = kind(output)
        if found.get(place) == "pause":
            break
    return found


class Conversation:
    """Each method sends one event, and returns what the hook printed. The world's settings apply."""

    def __init__(self, world, session="c1", **common):
        self.world, self.name = world, f"claude-code-{session}"
        self.common = {"session_id": session, "cwd": FOLDER, **common}
        # The home is only a name in commands. Files go to the test's own folders.
        folders = {name: os.environ[name] for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        self.options = read_options(["--db", world.db], {"HOME": "/home/dev", **folders})

    def send(self, name, **fields):
        def deliver(_, caller, seen):
            return observing.observe(self.world.service, caller, seen, self.world.now + 5)

        raw = json.dumps({"hook_event_name": name, **self.common, **fields}).encode()
        output = answering.answer(self.options, f"try {next(_numbers)}", raw, deliver)
        return json.loads(output) if output else None

    def call(self, name, tool, given, **fields):
        fields.setdefault("tool_use_id", f"call_{next(_numbers)}")
        return self.send(name, tool_name=tool, tool_input=given, **fields)

    def asked(self, prompt="Mend the tax rounding"):
        return self.send("UserPromptSubmit", prompt=prompt)

    def tries(self, command="make", tool="Bash", **fields):
        return self.call("PreToolUse", tool, {"command": command}, **fields)

    def ran(self, command, stdout="", tool="Bash", **response):
        response = {"stdout": stdout, "stderr": "", **response}
        return self.call("PostToolUse", tool, {"command": command}, tool_response=response)

    def failed(self, command, output="", code=1, tool="Bash"):
        return self.call(
            "PostToolUseFailure", tool, {"command": command}, error=f"Exit code {code}\n{output}"
        )

    def edited(self, old=None, new=None, path="src/tax.py"):
        old, new = old or f"rate = {next(_numbers)}", new or f"rate = {next(_numbers)}"
        given = {"file_path": f"{FOLDER}/{path}", "old_string": old, "new_string": new}
        return self.call("PostToolUse", "Edit", given, tool_response={})

    def never_ran(self, tool, given, said, call_id=None):
        """A call of which only the batch tells."""
        call = {"tool_name": tool, "tool_input": given, "tool_response": said}
        return self.send(
            "PostToolBatch", tool_calls=[{**call, "tool_use_id": call_id or f"b{next(_numbers)}"}]
        )

    def get_stuck(self, command="pytest tests/test_tax.py", output=RED):
        """Fail three times alike, and return what the agent is told."""
        outputs = [self.failed(command, output) for _ in range(3)]
        assert kind(outputs[-1]) == "pause", outputs
        return outputs[-1]["hookSpecificOutput"]["additionalContext"]

    @property
    def tools(self):
        """The server's tools, as this conversation calls them."""
        return Player(self.world, Caller(self.name, "host", "claude-code"))
