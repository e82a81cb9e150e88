"""A database with a clock that tests turn by hand, and agents that call the tools as a client would."""

import itertools
import json
from contextlib import contextmanager

import pytest
from sqlalchemy import select

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server import handlers, tools
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.reviews import sessions
from dialectic_mcp.settings import Settings
from dialectic_mcp.store.tables import metadata

LIFTING = ["S < 0.8 within 5 check-ins"]
_numbers = itertools.count(1)


def fresh(words):
    """A text that no earlier move has used."""
    return f"{words} (note {next(_numbers)})"


class World:
    def __init__(self, db, **tables):
        self.db = str(db)
        self.now = 1_800_000_000.0
        self.service = Service(Settings(db=locate(self.db), **tables), clock=self.tick)

    def tick(self):
        self.now += 0.001
        return self.now

    def later(self, seconds):
        self.now += seconds

    def agent(self, name, **known):
        """An agent that has just been seen."""
        agent = Player(self, Caller(name, **{"proof": "configured", "client": "test", **known}))
        agent.identity()
        return agent

    def operator(self, use_case, *args, **kwargs):
        return self.service.write(use_case, *args, **kwargs)

    def dump(self):
        """Every row of the database."""
        with self.service.database.engine.connect() as connection:
            return {
                table.name: sorted(map(repr, connection.execute(select(table))))
                for table in metadata.sorted_tables
            }


class Player:
    """Each tool is a method that returns the reply's fields, or raises its refusal."""

    def __init__(self, world, caller):
        self.world, self.caller, self.name = world, caller, caller.name

    def __getattr__(self, name):
        tool = tools.TOOLS[name]

        def call(**arguments):
            sent, service = tool.takes.read(arguments), self.world.service
            if name == "get_session":
                reply = sessions.glance(service, self.caller, sent.session_id).reply
            else:
                reply = getattr(handlers, name)(service, self.caller, sent)
            return json.loads(reply.model_dump_json(exclude_none=True))

        return call

    def delegate(self, name):
        reply = self.identity(name=name)
        player = Player(self.world, Caller(**{**vars(self.caller), "agent_token": reply["agent_token"]}))
        player.name = reply["agent"]
        return player

    def succeed(self, **more):
        return self.check_in(**{"summary": fresh("A step"), "outcome": "success", "exit_code": 0, **more})

    def fail(self, **more):
        return self.check_in(**{"summary": fresh("A step"), "outcome": "failure", "exit_code": 1, **more})

    def get_stuck(self):
        action = fresh("make migrate")
        for _ in range(5):
            reply = self.fail(action=action, result="lock timeout")
            if reply["verdict"] == "pause":
                return reply
        raise AssertionError("five identical failures did not pause")

    def thesis(self, conditions=LIFTING, **more):
        return self.submit_thesis(
            reasoning=fresh("I retried the same migration. I will release the lock first."),
            root_cause="A stale session holds the lock on the orders table",
            proposed_conditions=conditions,
            **more,
        )

    def object(self, concerns=("The lock may come from a live job",), **more):
        return self.submit_antithesis(reasoning=fresh("I read the record"), concerns=list(concerns), **more)

    def agree(self, conditions=None, **more):
        return self.submit_synthesis(
            reasoning=fresh("These terms would show it"), agrees=True, proposed_conditions=conditions, **more
        )

    def disagree(self, conditions=None, **more):
        return self.submit_synthesis(
            reasoning=fresh("That is not enough"), agrees=False, proposed_conditions=conditions, **more
        )


@contextmanager
def refused(world, code, match=None):
    """The call inside is refused with this code, and changes nothing."""
    world.service.read(lambda work: None)
    before = world.dump()
    with pytest.raises(Refusal, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert world.dump() == before


def in_talks(world, conditions=LIFTING):
    """A paused author and a peer, after the antithesis."""
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.get_stuck()
    session_id = author.thesis(conditions)["session_id"]
    reviewer.object()
    return author, reviewer, session_id


def on_probation(world, conditions):
    """An author whose pause was just lifted on these terms."""
    author, reviewer, session_id = in_talks(world, conditions)
    author.agree()
    assert reviewer.agree()["outcome"] == "resume"
    return author, reviewer, session_id
