"""How a review reads to a person, where its stored form would mislead. Pure, and shared by every page.

The record names the author on a review that the operator opened, keeps no difference between a
withdrawal and a refusal in `outcome`, and dates a missed deadline by the call that noticed it.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from dialectic_mcp.rules.events.of_agents import SteppedIn
from dialectic_mcp.rules.review.model import OPERATOR, Review
from dialectic_mcp.service.replies import timestamp

Entry = dict[str, Any]

# For each entry that a deadline can cause: the field of `Limits` that says how long the wait was.
_WAITS = {
    "timeout": "move_timeout",
    "seat_passed": "peer_wait",
    "seat_kept": "peer_wait",
    "reviewer_failed": "model_wait",
}
# These leave the review in its stage, so the wait goes on.
_SAME_STAGE = ("seat_kept", "model_named")


def result(outcome: str | None, ended_by: str | None, unopposed: bool | None = None) -> str | None:
    """Name a review's outcome. One that was withdrawn, or won with nobody against it, is not called a block."""
    if unopposed:
        return "unopposed"
    if outcome == "block" and ended_by == "withdrawn":
        return "withdrawn"
    return outcome


def who_stepped_in(event: SteppedIn) -> str:
    """Say which operator made the pause or the resume just before this event."""
    return f"{'Paused' if event.act == 'pause' else 'Resumed'} by {event.agent}."


def entries(review: Review, transcript: Sequence[Entry]) -> list[Entry]:
    """Copy a transcript, with the right opener and times, and with more on each concern.

    A concern gains `inferred`, if the server chose its claim, and that claim's words as `claim_text`.
    """
    told = [dict(entry) for entry in transcript]
    # Every call of an agent's has a proof. The operator opens a review only to set terms on a resume.
    if told[0]["move"] == "request" and "proof" not in told[0]:
        told[0]["agent"] = OPERATOR.name
        told[0]["by_operator"] = True
    _date_lapses(review, told)
    _link_concerns(review, told)
    return told


def _date_lapses(review: Review, told: list[Entry]) -> None:
    """Date each missed deadline by when it came. No daemon keeps time, so it may be noticed days later."""
    since = review.opened_at
    evidence_at = {each.id: each.evidence_at for each in review.agreed}
    for entry in told:
        move = entry["move"]
        due = noticed = datetime.fromisoformat(entry["at"]).timestamp()
        if move in _WAITS:
            due = since + getattr(review.limits, _WAITS[move])
        elif move == "evidence_unjudged" and (given := evidence_at.get(entry["condition_id"])):
            due = given + review.limits.evidence_timeout
        if due < noticed:
            entry["at"] = timestamp(due)
        if move not in _SAME_STAGE:
            since = noticed
    # Evidence for several terms can lapse in another order than it was noticed in.
    lapsed = [at for at, entry in enumerate(told) if entry["move"] == "evidence_unjudged"]
    if lapsed:
        told[lapsed[0] - 1 :] = sorted(told[lapsed[0] - 1 :], key=lambda entry: entry["at"])


def _link_concerns(review: Review, told: list[Entry]) -> None:
    inferred = {each.id for each in review.concerns if each.inferred}
    claims = {each.id: each.text for each in review.claims}
    for entry in told:
        claims |= {each["id"]: each["text"] for each in entry.get("claims", ())}
        if "concerns" in entry:
            entry["concerns"] = [
                each | {"inferred": each["id"] in inferred, "claim_text": claims.get(each.get("claim"))}
                for each in entry["concerns"]
            ]
