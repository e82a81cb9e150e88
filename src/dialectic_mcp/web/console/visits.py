"""What the parts of the console share: the way to the use cases, and one request of a signed-in person."""

import re
from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.core import Service
from dialectic_mcp.undo.copies import Copies

R = TypeVar("R")


class Runner(Protocol):
    """Whatever runs a job with the service, off the event loop."""

    async def call(self, job: Callable[[Service], R]) -> R: ...


@immutable
class Visitor:
    """A signed-in person. `name` is on their token; the holder of a one-time link has none."""

    name: str | None
    secret: str


@immutable
class Visit:
    """A request that may go ahead. `fields` has its path's, and its query's or its form's."""

    service: Service
    visitor: Visitor
    fields: Mapping[str, str]

    @property
    def own_copies(self) -> Copies | None:
        """This machine's copies of work. They are not for an operator who came with a server's token."""
        return Copies.of_user() if self.visitor.name is None else None

    def copies(self) -> Copies:
        """Return this machine's copies of work, or refuse."""
        if self.own_copies is None:
            raise Refusal("not_found", "copies stay on each agent's machine. Run `dialectic undo` there.")
        return self.own_copies

    def text(self, name: str) -> str:
        """Return a field without the spaces around it, or an empty text."""
        return self.fields.get(name, "").replace("\r\n", "\n").strip()

    def lines(self, name: str) -> tuple[str, ...]:
        """Return the lines of a field that are not blank."""
        return tuple(line.strip() for line in self.text(name).split("\n") if line.strip())

    def number(self, name: str, default: int, most: int) -> int:
        """Return a field as a number from 1 to `most`, or the default if it is no such number."""
        given = self.text(name)
        if not (given.isascii() and given.isdigit() and len(given) < 12):
            return default
        return min(int(given), most) or default

    def moment(self, name: str) -> float | None:
        """Return a field as a time in seconds, or None if it is no such number."""
        return (
            float(self.text(name)) if re.fullmatch(r"[0-9]{1,11}(\.[0-9]{1,20})?", self.text(name)) else None
        )
