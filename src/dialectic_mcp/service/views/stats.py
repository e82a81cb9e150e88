"""How often this product stepped in, how reviews end, whose terms hold, and whose defects are real."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, get_args

import numpy

from dialectic_mcp.rules.review.model import OPERATOR, Outcome, Seat
from dialectic_mcp.service.replies import View
from dialectic_mcp.service.views import activity, work_under_review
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


class ReviewerDefects(View):
    """What became of the defects that one reviewer raised. Many that were withdrawn or accepted mean noise."""

    reviewer: str
    reviewer_kind: str
    open: int = 0
    fixed: int = 0
    withdrawn: int = 0
    accepted: int = 0
    noted: int = 0


class Stats(View):
    """All but `sessions`, `internal` and `interventions` is about external reviews: an internal one decides nothing."""

    sessions: int
    internal: int
    in_progress: int
    outcomes: dict[str, int]
    ended_by: dict[str, dict[str, int]]
    seconds_to_resolve: dict[str, float] | None = None
    terms: TermCounts
    reviewers: list[ReviewerRecord]
    defects: list[ReviewerDefects]
    interventions: dict[activity.Kind, int]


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
        defects=_defects(work, 0.0 if age is None else work.now - age),
        interventions=activity.counts(work, age),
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


def _defects(work: Work, since: float) -> list[ReviewerDefects]:
    """Count each defect once: for the reviewer who raised it, and by its fate in the last review that carried it."""
    fates: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    carried: dict[tuple[str, str, str], str] = {}
    for review in review_list_queries.of_work(work.tx, since):
        raisers = work_under_review.raisers(work, review) if review.concerns else {}
        for concern in review.concerns:
            key, fate = (review.author_id, review.matter, concern.text), concern.fate or "open"
            if concern.carried:
                carried.setdefault(key, fate)
            elif concern.id in raisers:
                fates[raisers[concern.id]][carried.pop(key, fate)] += 1
    ranked = sorted(fates.items(), key=lambda item: (-item[1].total(), item[0]))
    return [ReviewerDefects(reviewer=name, reviewer_kind=kind, **counts) for (name, kind), counts in ranked]


def _terms(counts: Counter[str]) -> dict[str, Any]:
    kept, breached = counts["met"], counts["breached"]
    rate = round(breached / (kept + breached), 3) if kept + breached else None
    return {"kept": kept, "breached": breached, "pending": counts["pending"], "breach_rate": rate}
