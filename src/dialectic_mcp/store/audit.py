"""Checking one thing against its chain of events. Nothing stored is trusted, not even its type."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json

from dialectic_mcp.rules.events.of_agents import Checkpoint
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.store.chain import RESTATED, link
from dialectic_mcp.store.kinds import ThingKind

Code = Literal[
    "altered", "removed", "inserted", "reordered", "state", "no_events", "no_thing", "reference", "corrupt"
]


class StoredEvent(NamedTuple):
    """A row of the events table."""

    id: Any
    stream: Any
    seq: Any
    at: Any
    kind: Any
    hash: Any
    request_key: Any
    body: Any


@immutable
class Problem:
    """One fault in the record, with its chain and event where those are known."""

    problem: Code
    detail: str
    stream: str | None = None
    seq: int | None = None

    def __str__(self) -> str:
        return f"{self.stream}: {self.detail}" if self.stream else self.detail


def json_object(text: object) -> dict[str, Any] | None:
    """Parse a JSON object. Anything else gives None, even a value that is not text."""
    try:
        value = from_json(text) if isinstance(text, str) else None
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def thing_of(kind: ThingKind[Any], doc: str) -> tuple[Any, dict[str, Any]] | None:
    """The thing that a state describes, and its searched columns; None if it describes none."""
    try:
        thing = kind.adapter.validate_json(doc)
        return thing, {"id": thing.id, **kind.columns(thing)}
    except Exception:
        # The rules assume a state that they made, and may fail in any way on another.
        return None


class Audit:
    """The check of one thing's row against its events.

    Give `add` each event in order, then call `finish`. A chain means nothing past its first problem.
    """

    def __init__(self, kind: ThingKind[Any], row: Mapping[str, Any]) -> None:
        self.kind, self.row, self.stream = kind, row, kind.stream(row["id"])
        self.problem: Problem | None = None
        self._count = 0
        # These follow the events up to the first problem.
        self._seq, self._head, self._id = 0, "", float("-inf")
        self._state: dict[str, Any] = {}
        # The later place, if any, of the event that belongs where the problem is.
        self._found_at: int | None = None
        # The id of the chain's first row, and the time of the last good event.
        self._first_id, self._at = 0, 0.0

    def add(self, event: StoredEvent) -> None:
        """Check the next event. After a problem, only look for the event that belonged in that place."""
        self._count += 1
        if self._count == 1 and event.kind == Checkpoint.name and isinstance(event.seq, int):
            self._count, self._seq = max(event.seq, 1), max(event.seq, 1) - 1
        if self.problem is None:
            self.problem = self._follow(event)
        elif self._comes_next(event):
            self._found_at = self._count

    def checkpoint(self) -> StoredEvent:
        """Make the event that stands for all the good ones so far, with the state that they give.

        It has the id of the first, by which an export orders things, and the number and time of the last.
        """
        body = to_json({"data": Checkpoint(head=self._head).data(), "set": self._state}).decode()
        digest = link("", self.stream, self._seq, self._at, Checkpoint.name, body)
        return StoredEvent(
            self._first_id, self.stream, self._seq, self._at, Checkpoint.name, digest, None, body
        )

    def finish(self) -> Problem | None:
        """Return the first problem of the chain or the row, or None if both are intact."""
        if not self._count:
            return Problem("no_events", "it has no events", self.stream)
        if self._found_at:
            return self._displaced()
        return self.problem or self._check_end() or self._check_state()

    def _comes_next(self, event: StoredEvent) -> bool:
        """Whether the event's hash makes it the successor of the last good one."""
        return bool(
            link(self._head, self.stream, self._seq + 1, event.at, event.kind, event.body) == event.hash
        )

    def _follow(self, event: StoredEvent) -> Problem | None:
        """Apply an event to the rebuilt state, or return what is wrong with it."""
        seq = self._seq + 1
        linked = self._comes_next(event)
        if not linked and isinstance(event.seq, int) and event.seq > seq:
            return self._missing(event.seq - 1)
        if not linked or event.seq != seq:
            return self._at_next("altered", "was altered: it does not match its hash")
        if not isinstance(event.id, int) or event.id <= self._id:
            return self._at_next("reordered", f"is stored ahead of event {seq - 1}")
        body = json_object(event.body)
        if body is None or not all(isinstance(body.get(part), dict) for part in ("data", "set")):
            return self._at_next("altered", "was altered: its body is not that of an event")
        if event.kind == Checkpoint.name and self._first_id:
            return self._at_next("inserted", "is a checkpoint, which can only begin a chain")
        if body.get("request_key") != event.request_key:
            return self._at_next("altered", "was altered: its request_key is not the one in its body")
        self._state.pop(RESTATED, None)
        self._state.update(body["set"])
        if isinstance(gone := body.get("unset"), list):
            self._state = {name: value for name, value in self._state.items() if name not in gone}
        # The event after a checkpoint still links to the one that the checkpoint has replaced.
        head = body["data"].get("head") if event.kind == Checkpoint.name else event.hash
        self._seq, self._head, self._id, self._at = seq, head, event.id, event.at
        self._first_id = self._first_id or event.id
        return None

    def _check_end(self) -> Problem | None:
        """Check that the chain ends where the row says that it does."""
        last = self.row["seq"]
        if isinstance(last, int) and self.row["head"] != self._head:
            if last > self._seq:
                return self._missing(last)
            if last < self._seq:
                detail = f"event {last + 1} was inserted: the chain should end at event {last}"
                return Problem("inserted", detail, self.stream, last + 1)
            detail = f"the chain was altered: event {last} is not the one that should end it"
            return Problem("altered", detail, self.stream, last)
        return None

    def _check_state(self) -> Problem | None:
        """Check the row's JSON and searched columns against the state that the events rebuild."""
        doc = json_object(self.row["doc"])
        if doc is None:
            return Problem("state", "its state is not a JSON object", self.stream)
        if doc != self._state:
            return self._disagrees("state", doc, self._state)
        read = thing_of(self.kind, self.row["doc"])
        if read is None:
            return Problem("state", f"its state is not that of any {self.kind.name}", self.stream)
        expected = {**read[1], "seq": self._seq, "head": self._head}
        stored = {name: self.row[name] for name in expected}
        return self._disagrees("row", stored, expected) if stored != expected else None

    def _disagrees(self, what: str, stored: Mapping[str, Any], expected: Mapping[str, Any]) -> Problem:
        names = [name for name in {**expected, **stored} if stored.get(name, ...) != expected.get(name, ...)]
        return Problem(
            "state", f"its {what} disagrees with its events in {', '.join(names)[:200]}", self.stream
        )

    def _missing(self, last: int) -> Problem:
        if last == self._seq + 1:
            return self._at_next("removed", "is missing")
        return Problem("removed", f"events {self._seq + 1} to {last} are missing", self.stream, self._seq + 1)

    def _displaced(self) -> Problem:
        """Describe an event that turned up late: it was moved, or another was inserted before it."""
        if self._count == self.row["seq"]:
            return self._at_next("reordered", f"was moved to place {self._found_at}")
        return self._at_next("inserted", f"was inserted: the true one is now at place {self._found_at}")

    def _at_next(self, code: Code, what: str) -> Problem:
        return Problem(code, f"event {self._seq + 1} {what}", self.stream, self._seq + 1)
