"""How reviews end, how long they take, and whose terms hold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, get_args

import numpy

from dialectic_mcp.rules.review.model import OPERATOR, Outcome, Seat
from dialectic_mcp.service.replies import View
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_list_queries

_SHARES = {"median": 0.5, "p90": 0.9, "max": 1.0}


class TermCounts(View):
    """What became of agreed terms."""

    kept: int = 0
    breached: int = 0
    pending: int = 0
    # Breached, as a share of kept and breached.
    breach_rate: float | None = None


class ReviewerRecord(TermCounts):
    """What became of the terms that one reviewer accepted."""

    reviewer: str
    reviewer_kind: str
    sessions: int


class Stats(View):
    """All but `sessions` and `internal` is about external reviews: an internal one decides nothing."""

    sessions: int
    internal: int
    in_progress: int
    outcomes: dict[str, int]
    ended_by: dict[str, dict[str, int]]
    seconds_to_resolve: dict[str, float] | None = None
    terms: TermCounts
    reviewers: list[ReviewerRecord]


def stats(work: Work, age: float | None = None) -> Stats:
    """Compute the figures over the reviews that are at most `age` seconds old.

    Of each review, only its time to resolve is kept in memory.
    """
    counts: Counter[str] = Counter()
    ended_by: dict[str, Counter[str]] = {outcome: Counter() for outcome in get_args(Outcome)}
    accepted: dict[Seat, Counter[str]] = defaultdict(Counter)
    groups, times = review_list_queries.results(work.tx, None if age is None else work.now - age)
    for each in groups:
        if each.outcome is None or each.ended_by is None:
            counts["internal" if each.mode == "internal" else "in_progress"] += each.reviews
            continue
        ended_by[each.outcome][each.ended_by] += each.reviews
        if each.terms:
            # Terms that the operator decided on are the operator's, whoever had the seat.
            seat = each.seat if each.seat and each.ended_by == "agreement" else OPERATOR
            for counted in ("sessions", *each.terms):
                accepted[seat][counted] += each.reviews
    outcomes = {outcome: ways.total() for outcome, ways in ended_by.items()}
    return Stats(
        sessions=counts.total() + sum(outcomes.values()),
        internal=counts["internal"],
        in_progress=counts["in_progress"],
        outcomes=outcomes,
        ended_by={outcome: dict(ways.most_common()) for outcome, ways in ended_by.items()},
        seconds_to_resolve=_spread(times) if times else None,
        terms=TermCounts(**_terms(sum(accepted.values(), Counter()))),
        reviewers=_reviewers(accepted),
    )


def _spread(times: Sequence[float]) -> dict[str, float]:
    return {name: round(float(numpy.quantile(times, share)), 3) for name, share in _SHARES.items()}


def _reviewers(accepted: dict[Seat, Counter[str]]) -> list[ReviewerRecord]:
    records = (
        ReviewerRecord(
            reviewer=seat.name, reviewer_kind=seat.kind, sessions=counts["sessions"], **_terms(counts)
        )
        for seat, counts in accepted.items()
    )
    return sorted(records, key=lambda each: (-each.breached, -each.sessions, each.reviewer))


def _terms(counts: Counter[str]) -> dict[str, Any]:
    kept, breached = counts["met"], counts["breached"]
    rate = round(breached / (kept + breached), 3) if kept + breached else None
    return {"kept": kept, "breached": breached, "pending": counts["pending"], "breach_rate": rate}
