"""The events of the record, as types.

An agent, a token, a review or a finding changes only when an event is logged on its chain
(`Transaction.log`). Each event is a class here: its stored name, and the fields that say what
happened. Writers build one, and readers get one back from `read`, so neither spells a key.

The stored form is an event's fields in the order of its class, without those that are None. It is
hashed and exported, so never rename or reorder a field; add a new one last, with a default.
Start at `base.py`.
"""

from typing import Any

from dialectic_mcp.rules.events.base import NAMED, Event

__all__ = ["Event", "read"]


def read(name: str, data: dict[str, Any]) -> Event:
    """Rebuild an event from its stored name and data."""
    if name not in NAMED:
        # An event is named when its module is loaded.
        from dialectic_mcp.rules.events import of_agents, of_findings, of_reviews  # noqa: F401
    cls = NAMED[name]
    return cls(**{key: value for key, value in data.items() if key in cls.__dataclass_fields__})
