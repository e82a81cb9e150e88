"""The author's work as the subject of a review: its changes, or a document.

Only what tells one version from another is here. The texts are in `frozen.py`, and stay outside the chains.
"""

from dataclasses import dataclass
from typing import Literal

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.subjects.base import Subject

# Why a file is named to the reviewer, but its text is not shown.
Withheld = Literal["binary", "generated", "large", "secret", "repository"]


@immutable
class FileChange:
    """One file that differs from the base. A digest is the SHA-256 of its bytes, or None where there is no file."""

    path: str
    base_digest: str | None
    digest: str | None
    # As git writes it: 100644, 100755, or 120000 for a link, whose content is its target.
    base_mode: str | None = None
    mode: str | None = None
    # For a renamed file: the path that has `base_digest`, and that is now gone.
    renamed_from: str | None = None
    withheld: Withheld | None = None


@dataclass
class WorkSubject(Subject):
    """Work that is frozen for review. A resume says that a reviewer found nothing to block in this `version`."""

    version: str
    frozen_at: float

    resume_means = "Accepts the work with the concerns that are still open"
    block_means = "the work does not stand as it is"
    open_to_family = True
    refuses_praise = True


@dataclass
class ChangesSubject(WorkSubject):
    """All that a working tree has since it parted from a revision."""

    # The top of the working tree, on the author's machine.
    root: str
    # The commit at which it parted; None in a repository that has no commit.
    base: str | None
    files: tuple[FileChange, ...]
    kind: Literal["changes"] = "changes"

    trigger = "changes"

    @property
    def headline(self) -> str:
        first, *others = (each.path for each in self.files or [FileChange("nothing", None, None)])
        if not others:
            return f"Changes to {first}"
        return f"Changes to {first} and {len(others)} more"


@dataclass
class DocumentSubject(WorkSubject):
    """A plan, a design, a draft or any other text."""

    kind: Literal["document"] = "document"

    trigger = "document"
