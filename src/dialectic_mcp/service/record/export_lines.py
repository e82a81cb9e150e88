"""The lines of an export.

A body or a state is the last member of its line, in the very text that is stored. So it reads as
an object, and its hash does not depend on how any library spells a number.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from dialectic_mcp.rules.agents.model import Presence
from dialectic_mcp.store.audit import StoredEvent, json_object
from dialectic_mcp.store.excerpt_queries import Sort
from dialectic_mcp.store.kinds import KINDS, ThingKind

FORMAT = "dialectic-record"
# Imports also read the versions before it.
VERSION = 4
KIND_NAMED = {kind.name: kind for kind in KINDS.values()}

# JSON allows these as they are, but they steer a terminal, or end a line for some readers.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ESCAPE = re.compile(r"\\\\|\\u(007f|00[89][0-9a-f]|202[89a-e]|206[6-9])")
_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=repr).encode

Seq = Annotated[int, Field(ge=1, lt=2**31)]
PRESENCE = TypeAdapter(Presence)


@dataclass
class Counts:
    """How many lines of each type an export has. Its closing line states them."""

    things: int = 0
    events: int = 0
    presence: int = 0
    excerpts: int = 0


class _Line(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class ThingLine(_Line):
    type: str
    id: str
    seq: Seq
    head: str
    state: dict[str, Any]


class EventLine(_Line):
    type: Literal["event"]
    id: Annotated[int, Field(ge=1, lt=2**62)]
    stream: str
    seq: Seq
    at: float
    kind: str
    hash: str
    request_key: str | None = None
    body: dict[str, Any]


class ExcerptLine(_Line):
    """The texts of one step or request. No hash covers it."""

    type: Literal["excerpt"]
    agent_id: str
    key: str
    at: float
    expires_at: float
    sort: Sort
    texts: dict[str, Any]


def header() -> bytes:
    """Write the first line, which names the format and its version."""
    return _line({"type": "header", "format": FORMAT, "version": VERSION})


def thing(kind: ThingKind[Any], row: Mapping[str, Any]) -> bytes:
    """Write the line of an agent, token, review or finding."""
    fields = {"type": kind.name, "id": row["id"], "seq": row["seq"], "head": row["head"]}
    return _ending_in(fields, "state", row["doc"])


def event(stored: StoredEvent) -> bytes:
    """Write an event's line, with its body exactly as it is stored."""
    fields = {"type": "event", **stored._asdict()}
    return _ending_in(fields, "body", fields.pop("body"))


def presence(row: Mapping[str, Any]) -> bytes:
    """Write the line that says when and where an agent was last seen."""
    return _line({"type": "presence", **row})


def excerpt(row: Mapping[str, Any]) -> bytes:
    """Return the line of an excerpt."""
    fields = {"type": "excerpt", **row}
    return _ending_in(fields, "texts", fields.pop("doc"))


def end(counts: Counts) -> bytes:
    """Write the closing line, by which an import knows that nothing is missing."""
    return _line({"type": "end", **asdict(counts), "excerpts": counts.excerpts or None})


def stored_text(line: str, name: str) -> str:
    """The text of a line's last member. Inside a string a quote is escaped, so only a name can match."""
    text = line.partition(f',"{name}":')[2][:-1]
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[0], text)


def _line(fields: Mapping[str, Any]) -> bytes:
    return _safe(_members(fields))


def _ending_in(fields: Mapping[str, Any], name: str, text: Any) -> bytes:
    """Write a line whose last member, `name`, is the stored JSON `text` as it is."""
    if json_object(text) is None or "\n" in text or "\r" in text:
        # Only an altered record has such a value. It goes out as a string, which an import refuses.
        return _line({**fields, name: text})
    return _safe(f'{_members(fields)[:-1]},"{name}":{text}}}')


def _members(fields: Mapping[str, Any]) -> str:
    return _ENCODE({name: value for name, value in fields.items() if value is not None})


def _safe(line: str) -> bytes:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line).encode() + b"\n"
