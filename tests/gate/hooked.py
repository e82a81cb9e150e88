"""An agent whose calls go through the hook, and the operator's commands. The agent's commands are never run."""

import json
import os
import shlex
from copy import copy

from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import observing
from dialectic_mcp.service.operator import deciding
from tests.hosts.test_hook_events import after, before
from tests.world import Player, fresh

LISTED = "helm upgrade shop ./chart"
BUILT_IN = "pulumi destroy --yes"
CONFIG = '[gate]\nhigh_stakes = ["helm upgrade:*"]\n'
TEST, LIVE = "/srv/shop/envs/test", "/srv/shop/envs/live"


class Hooked:
    def __init__(self, world, config, session="s1", subagent=None, folder=TEST, attended=False):
        self.world, self.config, self.folder, self.attended = world, config, str(folder), attended
        self.who = {"session_id": session} | ({"agent_id": subagent} if subagent else {})
        self.name = "/".join(filter(None, (f"claude-code-{session}", subagent)))

    def other(self, **differences):
        return Hooked(
            self.world, self.config, **{"folder": self.folder, "attended": self.attended} | differences
        )

    def send(self, event):
        """What the hook prints."""
        variables = os.environ | {"CLAUDE_CODE_SESSION_ATTENDED": str(int(self.attended))}
        output = answering.answer(
            read_options(["--db", self.world.db, "--config", str(self.config)], variables),
            fresh("attempt"),
            json.dumps(event).encode(),
            self._deliver,
        )
        return json.loads(output) if output else {}

    def _deliver(self, settings, caller, seen):
        service = copy(self.world.service)
        service.settings = service.settings.model_copy(update={"gate": settings.gate})
        return observing.observe(service, caller, seen, self.world.now + 5)

    def tries(self, command=None, folder=None, **more):
        """Return "pass", "deny" or "ask". `said` is then the reason."""
        self.call = before(command, cwd=str(folder or self.folder), **self.who, **more)
        output = self.send(self.call)
        assert "systemMessage" not in output, output
        answer = output.get("hookSpecificOutput", {})
        self.said = answer.get("permissionDecisionReason", "")
        return answer.get("permissionDecision", "pass")

    def finishes(self, **more):
        """Report that the call which it last tried has run."""
        return self.send(after(**self.call | {"hook_event_name": "PostToolUse"} | more))

    def fails(self, command, error="Exit code 2\nlock timeout"):
        event = before(
            command, cwd=self.folder, hook_event_name="PostToolUseFailure", error=error, **self.who
        )
        return self.send(event)

    @property
    def tools(self):
        call = before(tool="mcp__dialectic__identity", cwd=self.folder, **self.who)
        assert self.send(call) == {}
        return Player(
            self.world, Caller("claude-code-old", "host", "claude-code", None, None, call["tool_use_id"])
        )

    def asks(self, action, terms=(), **more):
        """Open a review with a thesis, and return the reply."""
        return self.tools.request_dialectic_review(
            action=action,
            reasoning=fresh("The plan touches one service"),
            root_cause="The old release leaks memory",
            proposed_conditions=list(terms),
            **more,
        )

    def is_approved(self, action, terms=()):
        """Be denied, ask, and get the operator's approval. Returns the review's id."""
        assert self.tries(action) == "deny"
        key = self.asks(action, terms)["session_id"]
        self.world.operator(deciding.decide, key, "resume", "It is planned")
        return key

    def review(self, key):
        return self.world.service.read(lambda work: work.review(key))

    def operator(self, *words):
        """Run one of the operator's commands, and return what it prints. A refusal is raised."""
        done = CliRunner().invoke(app, [*map(str, words), "--db", self.world.db])
        if isinstance(done.exception, Refusal):
            raise done.exception
        assert done.exit_code == 0, (done.output, done.exception)
        return done.stdout

    def pastes(self, operator_command):
        words = shlex.split(operator_command)
        return self.operator(*words[next(at for at, w in enumerate(words) if w in ("decide", "resume")) :])


def agrees_with(author, reviewer, key):
    """Talk until both have agreed, and return the last reply."""
    reviewer.object(["The plan may touch more than one service"], session_id=key)
    author.tools.agree(session_id=key)
    return reviewer.submit_synthesis(
        session_id=key, agrees=True, reasoning=fresh("I read the plan, and it lists only the cart service")
    )
