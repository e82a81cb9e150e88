"""A Claude Code conversation as its hook sees it, answered in process. No command in it is run."""

import itertools
import json
import os

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.agents import observing
from dialectic_mcp.service.operator import deciding
from tests.world import Player, World, fresh

ROOT = "/srv/shop"
NAME = "claude-code-talk"
_ids = itertools.count()


class Conversation:
    """Each method sends the events of one thing that happens, and returns what the hook said, by kind."""

    def __init__(self, world, config, **fields):
        self.world, self.config, self.fields = world, config, fields

    @classmethod
    def start(cls, folder, **tables):
        (config := folder / "config.toml").touch()
        talk = cls(World(folder / "talk.db", **tables), config)
        talk.ask()
        return talk

    def subagent(self, name="helper"):
        return Conversation(self.world, self.config, agent_id=name)

    def within(self, folder):
        return Conversation(self.world, self.config, **self.fields | {"cwd": f"{ROOT}/{folder}"})

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": "talk", "cwd": ROOT, **self.fields, **fields}
        flags = ["--db", self.world.db, "--config", str(self.config)]
        data = {"XDG_DATA_HOME": os.environ["XDG_DATA_HOME"]}
        output = answering.answer(
            read_options(flags, {"CLAUDE_PROJECT_DIR": ROOT, "HOME": "/home/dev"} | data),
            f"attempt {next(_ids)}",
            json.dumps(event).encode(),
            lambda _, caller, seen: observing.observe(self.world.service, caller, seen, self.world.now + 5),
        )
        said = json.loads(output or "{}")
        specific = said.get("hookSpecificOutput", {})
        kinds = {
            "denial": specific.get("permissionDecisionReason"),
            "advice": specific.get("additionalContext"),
            "notice": said.get("systemMessage"),
            "send_back": said.get("reason"),
        }
        assert "hook failed" not in (kinds["notice"] or ""), kinds
        return {kind: words for kind, words in kinds.items() if words}

    def ask(self, prompt="Fix the checkout."):
        return self.send("UserPromptSubmit", prompt=prompt)

    def end(self, message):
        return self.send("Stop", last_assistant_message=message)

    def call(self, tool, given, output="", code=0, *, asking=True):
        """Without `asking`, the hook sees the call only after it was made."""
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{next(_ids)}"}
        if asking and (said := self.send("PreToolUse", **call)):
            return said
        if code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {code}\n{output}")
        return self.send("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})

    def run(self, command, output="", code=0, **options):
        return self.call("Bash", {"command": command}, output, code, **options)

    def edit(self, path, old="limit = 1", new=None, **options):
        given = {"file_path": f"{ROOT}/{path}", "old_string": old, "new_string": new or fresh("limit = 2 #")}
        return self.call("Edit", given, **options)

    def get_stuck(self, command, output):
        said = [self.run(command, output, 1) for _ in range(3)][-1]
        assert "paused" in said["advice"]
        return said["advice"]

    def resume(self, *conditions):
        """The operator lifts the pause on these terms."""
        _, review = self.world.operator(deciding.resume, NAME, "Go on", conditions)
        self.session_id = review.session_id

    def put_under(self, *conditions):
        self.world.operator(deciding.pause, NAME, "Wait a moment")
        self.resume(*conditions)
        # The agent hears the operator's reason with its next step.
        self.run("pwd")

    @property
    def tools(self):
        """The server, as this conversation calls it."""
        return Player(self.world, Caller(NAME, "host", "claude-code"))

    def argue(self, conditions, cause):
        """Take the pause to the evidence reviewer, and return the review after the author's agreement."""
        review = self.tools.submit_thesis(
            reasoning=fresh("I will look before I try again"),
            root_cause=cause,
            proposed_conditions=conditions,
        )
        self.session_id = review["session_id"]
        return self.tools.agree()

    @property
    def terms(self):
        return self.tools.get_session(session_id=self.session_id)["conditions"]

    @property
    def states(self):
        return [each["state"] for each in self.terms]
