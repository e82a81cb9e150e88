"""Keeping the graph of findings in step with the reviews of its conflicts."""

from collections.abc import Sequence

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_findings, of_reviews
from dialectic_mcp.rules.knowledge import graph, hints
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.review import flow, seats
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.table import Act, Role, Stage
from dialectic_mcp.service.findings import searching
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import finding_queries
from dialectic_mcp.store.kinds import FINDING, REVIEW

# How many of a finding's latest challengers are searched for an earlier attempt.
REMEMBERED = 200


def named(work: Work, prefix: str, argument: str) -> Finding:
    """A finding by its id or a unique start of it."""
    found = finding_queries.by_prefix(work.tx, prefix.strip().lower())
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise Refusal("invalid_argument", f"{argument} fits several findings: {ids}. Give more of the id.")
    if not found:
        raise Refusal(
            "not_found", f"{argument}: no finding has the id {prefix[:40]!r}. Find it with search_findings."
        )
    return found[0]


def rivals(work: Work, findings: Sequence[Finding]) -> list[Finding]:
    """The live findings that conflict with any of these, oldest first."""
    found = [
        work.tx.get(FINDING, key) for each in findings for key in each.contradicts + each.contradicted_by
    ]
    for claim in {each.claim for each in findings if each.claim}:
        found += finding_queries.other_values(work.tx, claim)
    return graph.oldest_first(each for each in found if each.live)


def holders(work: Work, findings: Sequence[Finding]) -> list[Finding]:
    """The established findings that these would overturn."""
    return graph.established(rivals(work, findings))


def link(work: Work, finding: Finding, others: Sequence[Finding]) -> None:
    """Record that `finding` contradicts the others, and log that on each. The caller logs `finding`."""
    for other in others:
        if graph.link(finding, other):
            work.tx.log(other, of_findings.Contradicted(finding_id=finding.id), work.now)


def matter(work: Work, author: Agent, finding_id: str) -> str:
    """The matter under which the author may have this finding reviewed."""
    finding_queries.lock_graph(work.tx)
    finding = named(work, finding_id, "finding_id")
    if finding.author_id != author.id:
        raise Refusal(
            "not_eligible",
            "finding_id names your own, newer finding, and this one is another agent's. "
            f'To dispute it, call record_finding(summary, contradicts="{finding.id}").',
        )
    if finding.status == "superseded":
        raise Refusal(
            "not_eligible",
            f"finding {finding.id} was superseded by {finding.replaced_by}. "
            "To dispute that, record a new finding that contradicts it.",
        )
    if finding.status == "disputed" and finding.review_id:
        review = work.tx.get(REVIEW, finding.review_id)
        if finding.pending and review.author_id == author.id:
            return review.matter
        raise Refusal(
            "not_eligible",
            f"review {review.id} already settles finding {finding.id}. Follow it with get_session.",
        )
    return f"finding:{finding.id}"


def begin(work: Work, review: Review) -> Review | None:
    """Put the finding of a new review in dispute. Returns the last review of the same challenge."""
    finding = work.tx.get(FINDING, review.matter.removeprefix("finding:"))
    at_stake = holders(work, [finding]) or _suspected(work, finding)
    previous = _last_attempt(work, finding, at_stake)
    review.issue = review.issue or finding.summary
    review.defenders, review.first_offer = _defence(work, review, at_stake)
    link(work, finding, graph.one_for_each_value(at_stake))
    join(work, finding, review.id)
    return previous


def join(work: Work, finding: Finding, review_id: str) -> None:
    """Put a finding on the challenging side of a review, with which it then stands or falls."""
    graph.challenge(finding, review_id)
    work.tx.log(finding, of_findings.Disputed(session_id=review_id), work.now)
    _restate(work, rivals(work, [finding]))


def _suspected(work: Work, finding: Finding) -> list[Finding]:
    """With no declared conflict, a review is about the closest one that the words suggest."""
    return graph.established(
        each for each in searching.nearby(work, finding) if hints.may_conflict(finding, each)
    )[:1]


def _last_attempt(work: Work, finding: Finding, at_stake: Sequence[Finding]) -> Review | None:
    """Find the family's latest resolved review of the same challenge.

    Neither new words nor a new delegate make a new matter. Another value does.
    """
    keys = [key for each in at_stake for key in each.contradicted_by[-REMEMBERED:]]
    earlier = [finding, *(work.tx.get(FINDING, key) for key in keys)]
    if finding.claim:
        earlier += finding_queries.tried(work.tx, finding.claim, finding.family)
    reviews = [
        work.tx.get(REVIEW, each.challenge)
        for each in earlier
        if each.challenge and each.family == finding.family and not graph.values_differ(finding, each)
    ]
    resolved = [review for review in reviews if not review.is_open]
    return max(resolved, key=lambda review: (review.resolved_at, review.opened_at), default=None)


def settle(work: Work, review: Review) -> None:
    """Apply the outcome of a contradiction's review, as it resolves."""
    finding_queries.lock_graph(work.tx)
    side = graph.oldest_first(finding_queries.side_of(work.tx, review.id))
    if review.outcome == "resume":
        reconsider(work, _uphold(work, review, side))
    else:
        reconsider(work, _refute(work, review, side))


def _uphold(work: Work, review: Review, side: Sequence[Finding]) -> list[Finding]:
    """Let the challengers supersede what they conflict with. Returns every finding that changed."""
    overturned = holders(work, side)
    for old in overturned:
        graph.supersede(old, next(new for new in side if graph.conflict(new, old)))
        old.review_id = review.id
        work.tx.log(old, of_findings.Superseded(session_id=review.id, finding_id=old.replaced_by), work.now)
    for finding in side:
        finding.pending = False
        work.tx.log(finding, of_findings.Upheld(session_id=review.id), work.now)
    return [*side, *overturned]


def _refute(work: Work, review: Review, side: Sequence[Finding]) -> list[Finding]:
    """Mark the challengers as refuted, and return them."""
    prevailing = holders(work, side)
    for finding in side:
        graph.refute(finding, prevailing)
        work.tx.log(finding, of_findings.Refuted(session_id=review.id), work.now)
    return list(side)


def correct(work: Work, old: Finding, new: Finding) -> list[Finding]:
    """An author replaces its own finding, which withdraws any review of it. Returns what that changed."""
    review = work.tx.get(REVIEW, old.challenge) if old.pending and old.challenge else None
    graph.supersede(old, new)
    work.tx.log(old, of_findings.Superseded(finding_id=new.id), work.now)
    if review is None or review.finding_id != old.id:
        return [old]
    _withdraw(work, review, "The author corrected the finding.")
    side = [each for each in finding_queries.side_of(work.tx, review.id) if not _corrects(new, each)]
    return [old, *_refute(work, review, side)]


def _corrects(new: Finding, old: Finding) -> bool:
    return new.author_id == old.author_id and graph.conflict(new, old)


def reconsider(work: Work, changed: Sequence[Finding]) -> None:
    """Bring whatever conflicts with the changed findings up to date, and the open reviews among those."""
    touched = graph.oldest_first([*changed, *rivals(work, changed)])
    for review_id in dict.fromkeys(each.challenge for each in touched if each.pending and each.challenge):
        review = work.tx.get(REVIEW, review_id)
        side = finding_queries.side_of(work.tx, review_id)
        if at_stake := holders(work, side):
            _offer_again(work, review, at_stake)
            continue
        note = "No finding that stands conflicts with the new one any more, so it is current."
        _withdraw(work, review, note, unopposed=True)
        for finding in side:
            # Nothing was decided against it, so no later review inherits from this one.
            finding.pending, finding.challenge = False, None
            work.tx.log(finding, of_findings.Unopposed(session_id=review_id), work.now)
        touched += side
    _restate(work, touched)


def _defence(work: Work, review: Review, at_stake: Sequence[Finding]) -> tuple[list[str], str | None]:
    """Return who may defend these findings, and who has the seat first.

    A relative of the challenger may defend its finding, but keeps no outside reviewer waiting.
    """
    found = graph.defenders(at_stake, work.tx.get(FINDING, review.finding_id or ""))
    authors = list(dict.fromkeys(each.author_id for each in found))
    if found and (found[0].family != review.family or seats.is_open_to_family(review, work.seat_policy)):
        return authors, authors[0]
    return authors, None


def _offer_again(work: Work, review: Review, at_stake: Sequence[Finding]) -> None:
    """Let the authors of what is now at stake defend it. Until the seat is taken, the first has it first."""
    _unseat_relative(work, review, at_stake)
    defenders, first = _defence(work, review, at_stake)
    waiting = review.stage is Stage.THESIS or (review.stage is Stage.SEAT_OPEN and review.first_offer)
    if not waiting:
        first = review.first_offer
    if (review.defenders, review.first_offer) != (defenders, first):
        work.lock(review)
        review.defenders, review.first_offer = defenders, first
        work.tx.log(review, of_reviews.SeatOffered(note="Another finding is now at stake."), work.now)


def _unseat_relative(work: Work, review: Review, at_stake: Sequence[Finding]) -> None:
    """Take the seat from a relative of the challenger that sat only to defend a finding, once that has gone."""
    seat = review.seat
    if seat is None or seat.kind != "delegate" or seats.is_open_to_family(review, work.seat_policy):
        return
    if all(each.author_id != seat.agent_id for each in at_stake):
        work.lock(review)
        seats.unseat(review, work.now)
        note = "The reviewer's own finding is no longer at stake."
        work.tx.log(review, of_reviews.SeatLost(agent=seat.name, note=note), work.now)


def _withdraw(work: Work, review: Review, note: str, *, unopposed: bool = False) -> None:
    work.lock(review)
    review.unopposed = unopposed
    flow.finish(review, Role.AUTHOR, Act.WITHDRAW, work.now, "block", "withdrawn")
    work.tx.log(review, of_reviews.Closed(note=note), work.now)


def _restate(work: Work, findings: Sequence[Finding]) -> None:
    """Mark each established finding among these as disputed or current, and log any change.

    Only a pending finding can dispute an established one, so each is compared with those few.
    """
    established = graph.established(findings)
    challengers = [each for each in rivals(work, established) if each.pending]
    for finding in established:
        if graph.restate(finding, [each for each in challengers if graph.conflict(finding, each)]):
            event = of_findings.Disputed if finding.status == "disputed" else of_findings.CurrentAgain
            work.tx.log(finding, event(session_id=finding.review_id), work.now)
