"""Events and their hash chains: one chain for each recorded thing.

An event's body is JSON: `data` says what happened, and `set` holds every top-level field of the
thing that changed. `unset`, if it is there, names the fields of an earlier format that the state no
longer has. Applying each in order rebuilds the thing's whole state.
"""

from hashlib import sha256
from typing import Any, Generic, TypeVar

from pydantic_core import from_json

from dialectic_mcp.rules import events
from dialectic_mcp.rules.immutable import immutable

# A field that is in a state only while each event sets it again. An older release, which saves a state without
# the fields that it does not know, thus removes it as any event may, and the chain still gives the state.
RESTATED = "retired"

E = TypeVar("E", bound=events.Event, covariant=True)


def link(previous: str, stream: str, seq: int, at: float, kind: str, body: str) -> str:
    """The hash of an event. `previous` is empty for the first of a chain."""
    return sha256(f"{previous}\n{stream}\n{seq}\n{at!r}\n{kind}\n{body}".encode()).hexdigest()


@immutable
class Logged(Generic[E]):
    """An event, with its place in its chain and its time."""

    seq: int
    at: float
    event: E


def logged(seq: int, at: float, kind: str, body: str) -> Logged[Any]:
    """Read a row of the events table. The query says which type of event it is."""
    return Logged(seq, at, events.read(kind, from_json(body)["data"]))
