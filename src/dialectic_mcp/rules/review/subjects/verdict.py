"""A verdict on the author as the subject of a review: a pause, or a rejected check-in."""

from dataclasses import dataclass
from typing import Literal

from dialectic_mcp.rules.agents import probation
from dialectic_mcp.rules.agents.model import Agent, Pause
from dialectic_mcp.rules.detectors.policy import RejectCost, forgive
from dialectic_mcp.rules.review.subjects.base import Subject


@dataclass
class PauseSubject(Subject):
    """The author's pause. A resume lifts it, if it still holds, for the whole family that it held."""

    pause: Pause
    # The summary of the check-in that brought it.
    doing: str | None = None
    kind: Literal["pause"] = "pause"

    trigger = "verdict"
    resume_means = "Lifts the pause"
    block_means = "the verdict stands"

    @property
    def headline(self) -> str | None:
        return self.doing

    @property
    def operator_only(self) -> bool:
        return not self.pause.automatic


@dataclass
class RejectSubject(Subject):
    """A rejection that the author contests. A resume gives back what it cost."""

    reject: RejectCost
    kind: Literal["reject"] = "reject"

    trigger = "verdict"
    resume_means = "Takes the rejection back"
    block_means = "the verdict stands"

    def grant(self, author: Agent, review_id: str, now: float, until: float) -> None:
        author.eisv = forgive(author.eisv, self.reject)
        probation.forgive(author, self.reject.number)
        if author.eisv.check_ins == self.reject.number:
            author.verdict, author.reason = "proceed", "The reject was taken back."
