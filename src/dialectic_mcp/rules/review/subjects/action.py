"""A high-stakes action as the subject of a review."""

from dataclasses import dataclass
from typing import Literal

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent, Approval
from dialectic_mcp.rules.review.subjects.base import Subject


@dataclass
class ActionSubject(Subject):
    """An action that the author wants to take. A resume approves one run of it."""

    # The action with its secrets masked, and its hash as it was asked for.
    text: str
    key: str
    # The folder that an approval is for, and its hash.
    folder: str | None = None
    folder_key: str | None = None
    # The key of the excerpt of its denial.
    denial: str | None = None
    kind: Literal["action"] = "action"

    trigger = "high_stakes"
    resume_means = "Lets it run exactly this action, once"
    block_means = "do not run the action"
    refuses_praise = True
    terms_bind = True

    @property
    def headline(self) -> str:
        return self.text

    def grant(self, author: Agent, review_id: str, now: float, until: float) -> None:
        approvals.grant(author, Approval(review_id, self.key, until, self.folder_key), now)
