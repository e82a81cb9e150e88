"""What a review is about. A new subject is one file here, and one row of `AnySubject`."""

from typing import Annotated, Any

from pydantic import Field

from dialectic_mcp.rules.review.subjects.action import ActionSubject
from dialectic_mcp.rules.review.subjects.base import DoubtSubject, Subject
from dialectic_mcp.rules.review.subjects.finding import FindingSubject
from dialectic_mcp.rules.review.subjects.verdict import PauseSubject, RejectSubject
from dialectic_mcp.rules.review.subjects.work import ChangesSubject, DocumentSubject, WorkSubject

__all__ = [
    "ActionSubject",
    "AnySubject",
    "ChangesSubject",
    "DocumentSubject",
    "DoubtSubject",
    "FindingSubject",
    "PauseSubject",
    "RejectSubject",
    "Subject",
    "WorkSubject",
    "of_flat_review",
]

AnySubject = Annotated[
    PauseSubject
    | RejectSubject
    | ActionSubject
    | FindingSubject
    | DoubtSubject
    | ChangesSubject
    | DocumentSubject,
    Field(discriminator="kind"),
]


def of_flat_review(stored: dict[str, Any]) -> dict[str, Any]:
    """Gather the subject of a review that is stored in format 1 or 2, where its fields stand among the others."""
    if stored.get("action") is not None:
        where = {name: stored.get(name) for name in ("folder", "folder_key")}
        if stored.get("denial"):
            where["loss"] = where["accepted"] = {"step": stored["denial"]}
        key = stored.get("matter", "").removeprefix("action:")
        return {"kind": "action", "text": stored["action"], "key": key, **where}
    if stored.get("finding_id"):
        return {"kind": "finding", "finding_id": stored["finding_id"]}
    if stored.get("pause"):
        return {"kind": "pause", "pause": stored["pause"], "doing": stored.get("doing")}
    if stored.get("reject"):
        return {"kind": "reject", "reject": stored["reject"]}
    return {"kind": "doubt"}
