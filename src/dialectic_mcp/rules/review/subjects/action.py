"""A high-stakes action as the subject of a review."""

from dataclasses import dataclass, field
from typing import Literal

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent, Approval, Weighing
from dialectic_mcp.rules.review.subjects.base import Subject

# In `shown`, any reviewer who has been shown nothing newer than what the review opened with.
ANYBODY = ""


@dataclass
class ActionSubject(Subject):
    """An action that the author wants to take. A resume approves one run of it.

    What it would lose changes while the review is open. So the review keeps what each reviewer was last shown,
    and an approval covers what its approver had been shown when it assented.
    """

    # The action with its secrets masked, and its hash as it was asked for.
    text: str
    key: str
    # The folder that an approval is for, and its hash.
    folder: str | None = None
    folder_key: str | None = None
    # A hash of each of its secrets, by which a later text that repeats one is known.
    secrets: tuple[str, ...] = ()
    # What it would lose: as last weighed, as shown by each `Seat.key`, and as assented to. None if not known.
    loss: Weighing | None = None
    shown: dict[str, Weighing | None] = field(default_factory=dict)
    accepted: Weighing | None = None
    kind: Literal["action"] = "action"

    trigger = "high_stakes"
    resume_means = "Lets it run exactly this action, once"
    block_means = "do not run the action"
    refuses_praise = True
    terms_bind = True

    @property
    def headline(self) -> str:
        return self.text

    def shown_to(self, reviewer: str) -> Weighing | None:
        """Return the loss that this reviewer was last shown."""
        return self.shown.get(reviewer, self.shown.get(ANYBODY))

    def accept(self, reviewer: str) -> None:
        self.accepted = self.shown_to(reviewer)

    def grant(self, author: Agent, review_id: str, now: float, until: float) -> None:
        covers = self.accepted.marks if self.accepted else ()
        approvals.grant(author, Approval(review_id, self.key, until, self.folder_key, covers), now)
