"""How findings and precedents read in a reply. A list holds short entries; the whole text is a call away."""

from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.knowledge import graph
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.replies import ConditionView, FindingView, Precedent, timestamp
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.kinds import FINDING

SHORT = 280
SYNTHESIS = 600
LABEL = 80
FEW = 5


def whole(finding: Finding) -> FindingView:
    """Show a finding with nothing cut."""
    return FindingView(
        finding_id=finding.id,
        status=finding.status,
        summary=finding.summary,
        details=finding.details,
        subject=finding.subject,
        value=finding.value,
        tags=list(finding.tags) or None,
        author=finding.author,
        at=timestamp(finding.at),
        supports=finding.supports or None,
        contradicts=finding.contradicts or None,
        contradicted_by=finding.contradicted_by or None,
        supersedes=finding.supersedes or None,
        replaced_by=finding.replaced_by,
        session_id=finding.review_id,
    )


def brief(finding: Finding) -> FindingView:
    """Show a finding for a list. `more` is set if anything was cut."""
    full = whole(finding)
    links = ("supports", "contradicts", "contradicted_by", "supersedes")
    short = {
        "summary": clipped(finding.summary, SHORT),
        "details": None,
        "subject": finding.subject and clipped(finding.subject, LABEL),
        "value": finding.value and clipped(finding.value, LABEL),
        "tags": [clipped(tag, LABEL // 2) for tag in finding.tags[:FEW]] or None,
        **{name: getattr(finding, name)[-FEW:] or None for name in links},
    }
    view = full.model_copy(update=short)
    view.more = view != full or None
    return view


def in_dispute(work: Work, new: Finding, rivals: list[Finding]) -> list[FindingView]:
    """The new finding and the one at stake in whole, then a few more of the dispute."""
    earlier = [work.tx.get(FINDING, key) for key in [*new.contradicts[:FEW], *new.supersedes[-FEW:]]]
    others = {each.id: each for each in [*graph.established(rivals), *earlier, *rivals]}
    listed = [new, *others.values()][:FEW]
    return [*map(whole, listed[:2]), *map(brief, listed[2:])]


def precedent(work: Work, review: Review) -> Precedent:
    """Show a resolved review in short: what it was about, how it ended and how its terms held."""
    about = review.action or review.issue or review.subject.headline
    synthesis = _synthesis(work, review)
    states: list[str | None] = [each.state for each in review.agreed]
    states += [None] * (len(review.terms) - len(states))
    return Precedent(
        session_id=review.id,
        trigger=review.trigger,
        outcome=review.outcome,
        ended_by=review.ended_by,
        unopposed=review.unopposed or None,
        about=about and clipped(about, SHORT),
        recorded_cause=review.pause.cause.reason if review.pause else None,
        root_cause=review.root_cause and clipped(review.root_cause, SHORT),
        synthesis=synthesis and clipped(synthesis, SYNTHESIS),
        conditions=[
            ConditionView(
                text=clipped(term.text, SHORT),
                kind=term.kind,
                readings=list(map(str, term.readings)),
                state=state,
            )
            for term, state in zip(review.terms[:FEW], states, strict=False)
        ],
        follow_up=review.follow_up,
        open_concerns=[clipped(each.text, SHORT) for each in review.open_concerns[:2]] or None,
    )


def _synthesis(work: Work, review: Review) -> str | None:
    """Return the author's latest synthesis. A review stored in format 1 has it only in its transcript."""
    if review.synthesis or not review.syntheses:
        return review.synthesis
    for logged in reversed(review_queries.events_of(work.tx, review.id)):
        if isinstance(logged.event, of_reviews.SynthesisMade) and logged.event.role == "author":
            return logged.event.reasoning
    return None


def after_dispute(review: Review, finding: Finding) -> str:
    """Tell the author of a resolved contradiction what became of its finding, and what to do next."""
    if review.unopposed and finding.status == "current":
        return (
            "Your finding is current: it won unopposed, and the review reads block and withdrawn only "
            "because it had nothing left to decide. Resume your work."
        )
    instead = (
        f"work from the older one, {finding.replaced_by}" if finding.replaced_by else "do not rely on it"
    )
    return {
        "current": "Your finding is current. Resume your work.",
        "disputed": f'Your finding is disputed in another review: get_session(session_id="{finding.review_id}").',
        "superseded": f"Your finding is superseded by {finding.replaced_by}, so work from that one.",
        "refuted": f"Your finding is refuted, so {instead}.",
    }[finding.status]
