"""Telling a retry of a call from a new call, by its `request_id`."""

from typing import TypeVar

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import Event
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries

E = TypeVar("E", bound=Event)


def first_try(work: Work, agent: Agent, request_key: str, expected: type[E], /, **sent: object) -> E | None:
    """Return the event that an earlier try of this call logged, if there was one.

    It must be of the `expected` type and have the values that are `sent` now, or the id was used twice.
    """
    earlier = agent_queries.event_of_request(work.tx, agent.id, request_key)
    if earlier is None:
        return None
    given = {name: value for name, value in sent.items() if value is not None}
    if isinstance(earlier, expected) and all(getattr(earlier, name) == given[name] for name in given):
        return earlier
    raise Refusal("invalid_argument", "request_id was used before, for another call. Send a new request_id.")
