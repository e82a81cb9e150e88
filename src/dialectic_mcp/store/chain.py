"""Events and their hash chains: one chain for each recorded thing.

An event's body is JSON: `data` says what happened, and `set` holds every top-level field of the
thing that changed. Applying each `set` in order rebuilds the thing's whole state.
"""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pydantic_core import from_json


def link(previous: str, stream: str, seq: int, at: float, kind: str, body: str) -> str:
    """The hash of an event. `previous` is empty for the first of a chain."""
    return sha256(f"{previous}\n{stream}\n{seq}\n{at!r}\n{kind}\n{body}".encode()).hexdigest()


@dataclass(frozen=True)
class Event:
    seq: int
    at: float
    kind: str
    data: dict[str, Any]

    @classmethod
    def read(cls, seq: int, at: float, kind: str, body: str) -> "Event":
        return cls(seq, at, kind, from_json(body)["data"])
