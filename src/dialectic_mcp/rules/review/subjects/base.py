"""What every subject of a review can say of itself, and the plainest subject: a doubt."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from dialectic_mcp.rules.agents.model import Agent

Trigger = Literal["high_stakes", "contradiction", "verdict", "peer", "changes", "document"]


@dataclass
class Subject:
    """What a review is about: how that is shown, who may review it, and what a resume means.

    A subject is stored with its review, under its `kind`. A new field needs a default.
    """

    # Its name in a reply.
    trigger: ClassVar[Trigger]
    # What a resume does, as the operator is told, and what a block means, as the author is told.
    resume_means: ClassVar[str] = "Tells it to go ahead"
    block_means: ClassVar[str] = "do not go ahead"
    # The author's own root and delegates may review it, whatever the settings say.
    open_to_family: ClassVar[bool] = False
    # A reviewer's assent has to give a reason.
    refuses_praise: ClassVar[bool] = False
    # Its terms always bind, so that a breach pauses the author.
    terms_bind: ClassVar[bool] = False

    @property
    def headline(self) -> str | None:
        """The text that tells it from other subjects of its kind, if it has one."""
        return None

    @property
    def operator_only(self) -> bool:
        """Whether nobody but the operator may resume it."""
        return False

    def accept(self, reviewer: str) -> None:
        """Note that the reviewer with this `Seat.key` assents."""

    def grant(self, author: Agent, review_id: str, now: float, until: float) -> None:
        """Give the author what a resume grants. What can be spent lasts `until` then."""


@dataclass
class DoubtSubject(Subject):
    """Something on which the author wants a second opinion, or that it argues out with itself."""

    kind: Literal["doubt"] = "doubt"

    trigger = "peer"
    open_to_family = True
