"""A finding as it is stored. A new field needs a default, so that stored findings still open."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from dialectic_mcp.rules.knowledge.values import subject_key, value_key

Status = Literal["current", "disputed", "superseded", "refuted"]


@dataclass
class Finding:
    """Something that an agent has learnt and shared, with its links to other findings."""

    id: str
    author_id: str
    author: str
    family: str
    at: float
    summary: str
    details: str | None = None
    tags: tuple[str, ...] = ()
    subject: str | None = None
    value: str | None = None

    status: Status = "current"
    supports: list[str] = field(default_factory=list)
    contradicts: list[str] = field(default_factory=list)
    contradicted_by: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    replaced_by: str | None = None
    # The review in which it challenged other findings, and whether that is still open.
    challenge: str | None = None
    pending: bool = False
    # The review that disputes it, or that last settled it.
    review_id: str | None = None

    @property
    def live(self) -> bool:
        """Whether it is neither superseded nor refuted."""
        return self.status in ("current", "disputed")

    @property
    def established(self) -> bool:
        """Whether it is live and is not itself a challenge under review.

        It stands unless a challenge succeeds. No two established findings conflict.
        """
        return self.live and not self.pending

    @cached_property
    def claim(self) -> tuple[str, str] | None:
        """Its subject and value as they are compared, if it has both."""
        if self.subject is None or self.value is None:
            return None
        return subject_key(self.subject), value_key(self.value)
