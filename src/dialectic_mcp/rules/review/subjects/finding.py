"""A finding that contradicts another as the subject of a review."""

from dataclasses import dataclass
from typing import Literal

from dialectic_mcp.rules.review.subjects.base import Subject


@dataclass
class FindingSubject(Subject):
    """The author's new finding. The outcome acts on the graph of findings, and grants the author nothing."""

    finding_id: str
    kind: Literal["finding"] = "finding"

    trigger = "contradiction"
    resume_means = "Lets the new finding supersede the old one"
    block_means = "the older finding stands"
