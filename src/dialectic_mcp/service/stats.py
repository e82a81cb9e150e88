"""How reviews end, how long they take, and whose terms hold."""

from collections import Counter, defaultdict
from typing import Any, get_args

from dialectic_mcp.review.model import OPERATOR, Outcome, Seat
from dialectic_mcp.service.operator_replies import ReviewerRecord, Stats, TermCounts
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import tallies

_SHARES = {"median": 0.5, "p90": 0.9, "max": 1.0}


def stats(work: Work, age: float | None = None) -> Stats:
    """Over the reviews that are at most `age` seconds old."""
    since = 0.0 if age is None else work.now - age
    groups = tallies.groups(work.tx, since)
    external = sorted((each for each in groups if each.mode == "external"), key=lambda each: -each.reviews)
    ended_by = {
        outcome: {each.ended_by or "": each.reviews for each in external if each.outcome == outcome}
        for outcome in get_args(Outcome)
    }
    resolved = sum(each.reviews for each in external if each.phase == "resolved")
    accepted = _accepted_terms(work, since)
    reviewers = [
        ReviewerRecord(
            reviewer=seat.name, reviewer_kind=seat.kind, sessions=counts["sessions"], **_terms(counts)
        )
        for seat, counts in accepted.items()
    ]
    return Stats(
        sessions=sum(each.reviews for each in groups),
        internal=sum(each.reviews for each in groups if each.mode == "internal"),
        in_progress=sum(each.reviews for each in external if each.outcome is None),
        outcomes={outcome: sum(ways.values()) for outcome, ways in ended_by.items()},
        ended_by=ended_by,
        seconds_to_resolve=_times(work, since, resolved) if resolved else None,
        terms=TermCounts(**_terms(sum(accepted.values(), Counter()))),
        reviewers=sorted(reviewers, key=lambda each: (-each.breached, -each.sessions, each.reviewer)),
    )


def _times(work: Work, since: float, resolved: int) -> dict[str, float]:
    return {
        name: round(tallies.seconds_to_resolve(work.tx, since, share, resolved), 3)
        for name, share in _SHARES.items()
    }


def _accepted_terms(work: Work, since: float) -> dict[Seat, Counter[str]]:
    """Terms that the operator decided on are the operator's, whoever had the seat."""
    accepted: dict[Seat, Counter[str]] = defaultdict(Counter)
    for each in tallies.agreements(work.tx, since):
        seat = each.seat if each.seat and each.ended_by == "agreement" else OPERATOR
        accepted[seat].update(["sessions", *(term.state for term in each.agreed)])
    return accepted


def _terms(counts: Counter[str]) -> dict[str, Any]:
    kept, breached = counts["met"], counts["breached"]
    rate = round(breached / (kept + breached), 3) if kept + breached else None
    return {"kept": kept, "breached": breached, "pending": counts["pending"], "breach_rate": rate}
