"""A review in short and in full, and lists of reviews."""

from collections.abc import Iterator
from itertools import chain, islice

from dialectic_mcp.rules.conditions.terms import differences
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.knowledge import precedents, words
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator.commands import VERSION_DIGITS
from dialectic_mcp.service.replies import Precedent, SessionReply, SessionSummary
from dialectic_mcp.service.reviews import losses, review_views, weighing
from dialectic_mcp.service.views import (
    agents,
    conversations,
    inbox,
    matters,
    results,
    transcript,
    work_under_review,
)
from dialectic_mcp.service.views.wording import Fact, outcome_word
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import finding_queries, full_text, review_list_queries, review_queries
from dialectic_mcp.store.review_list_queries import Filter
from dialectic_mcp.store.tables import precedent_text

# A search reads this many of the newest open reviews, which no index has, and about as many resolved matches.
OPEN_SEARCHED, RESOLVED_SEARCHED = 200, 50
SHORTEST_ID = 4

_TITLES = {
    "verdict": "Review of a verdict",
    "changes": "Review of changes",
    "document": "Review of a document",
    "high_stakes": "Review of a high-stakes action",
    "contradiction": "Review of a disputed finding",
    "peer": "Second opinion",
    None: "Internal review",
}
_ENDINGS = {
    "agreement": "Both sides accepted the same terms",
    "synthesis": "The contradictions were resolved",
    "refutation": "The thesis was refuted",
    "withdrawn": "The author withdrew",
    "rounds": "The rounds ran out",
    "timeout": "A move did not come in time",
    "request": "A side asked for a person",
    "no_reviewer": "Nobody who may review this was at hand",
    "policy": "Only the operator can resume this matter",
    "operator": "The operator decided",
}
_MOVERS = {"author": "the author", "reviewer": "the reviewer", "either": "either side"}


class ListedReview(SessionSummary):
    """A review as the operator's lists have it: with the title and the project of its author's conversation."""

    title: str | None = None
    project: str | None = None


@immutable
class ReviewView:
    """A review with all that the operator needs around it. `session` is what `get_session` would give."""

    session: SessionReply
    summary: SessionSummary
    author: agents.AgentSummary
    entries: list[transcript.TranscriptEntry]
    needs: list[inbox.InboxItem]
    # The terms that were last proposed and that the operator's decision left out.
    dropped_terms: list[str]
    work: work_under_review.WorkView | None
    # For an action that was approved: whether it ran.
    aftermath: results.Result | None

    @property
    def matter(self) -> matters.Matter:
        """What it is about."""
        return matters.of_session(self.session)

    @property
    def facts(self) -> list[Fact]:
        """The facts of its matter in full and, for work, what that is meant to do and its version."""
        theses = [each.text for each in self.entries if each.move == "thesis" and each.text]
        aim = [Fact("Meant to", theses[-1])] if self.work and theses else []
        subject = self.session.subject
        version = [Fact("Version", subject.version[:VERSION_DIGITS])] if subject else []
        return [*self.matter.facts(whole=True), *aim, *version]

    @property
    def opened_by_operator(self) -> bool:
        """Whether the operator opened it, and not its author."""
        return transcript.opened_by_operator(self.session.transcript)

    @property
    def result(self) -> list[Fact]:
        """How it ended or where it stands, and the concerns that are open or came from an earlier review."""
        facts = [self._outcome()]
        if self.aftermath:
            facts.append(Fact("Since then", self.aftermath.detail or "", word=self.aftermath.word))
        if self.work:
            return [
                *facts,
                Fact("Found", work_under_review.tally([each.fate for each in self.work.remarks])),
            ]
        for concern in self.session.concerns:
            if concern.open or concern.carried:
                source = f"{concern.id}, from the review that was blocked" if concern.carried else concern.id
                facts.append(Fact("Still open" if concern.open else "Answered", concern.text, source))
        return facts

    @property
    def terms_heading(self) -> str | None:
        """What to call its terms, or None if it has none that matter any more."""
        if self.session.follow_up:
            return "Follow-up"
        return "Terms" if self.session.conditions and self.session.phase != "resolved" else None

    def _outcome(self) -> Fact:
        session = self.session
        if session.ended_by is None:
            mover = _MOVERS[session.whose_move]
            return Fact("Now", f"Round {session.round} of {session.rounds}. It is the move of {mover}.")
        word = outcome_word(session.outcome, session.ended_by, session.unopposed) or ""
        if session.unopposed:
            won = (
                "The new finding won. The older one was conceded or replaced, so nothing was left to decide."
            )
            return Fact("Outcome", won, "Stored as block, withdrawn.", word)
        ending = _ENDINGS[session.ended_by]
        if self.work and session.ended_by == "agreement":
            ending = "Nothing is left that blocks"
        if any(entry.move == "closed" for entry in self.entries):
            ending = "A review of newer work took its place" if self.work else "The dispute went away"
        if session.defeated_by:
            ending += f", by {', '.join(session.defeated_by)}"
        return Fact("Outcome", f"{ending}.", word=word)


def title(review: SessionSummary) -> str:
    """Say what kind of review it is."""
    return _TITLES.get(review.trigger, "Review")


def state(review: SessionSummary | Precedent) -> list[str]:
    """Return the words for where a review stands, and for what became of its terms."""
    found = [outcome_word(review.outcome, review.ended_by, review.unopposed) or "resolved"]
    if isinstance(review, SessionSummary):
        if review.phase != "resolved":
            found = [review.phase]
        if review.mode == "internal":
            found.insert(0, "internal")
    if review.follow_up:
        found.append(f"terms {review.follow_up}")
    return found


def reviewer(review: SessionSummary) -> str | None:
    """Name who has the seat and of what kind that is. An internal review has no reviewer."""
    if review.reviewer is None or review.mode == "internal":
        return None
    if review.reviewer == review.reviewer_kind:
        return review.reviewer
    return f"{review.reviewer} ({review.reviewer_kind})"


def as_of_now(service: Service, session_id: str) -> ReviewView:
    """Load a review for the operator to read and decide by. Their assent then covers the loss that it shows."""
    weighing.look_again(service, session_id)
    return service.read(_shown, session_id)


def _shown(work: Work, session_id: str) -> ReviewView:
    losses.note_shown(work, work.review(session_id))
    return by_id(work, session_id)


def by_id(work: Work, session_id: str) -> ReviewView:
    """Load the review that this id, or start of one, names."""
    review = work.review(session_id)
    session = review_views.session(work, review, None)
    return ReviewView(
        session=session,
        summary=review_views.summary(work, review),
        author=agents.summary(work, work.author(review)),
        entries=transcript.entries(review, session.transcript),
        needs=inbox.of_review(work, review),
        dropped_terms=_dropped_terms(review, session),
        work=work_under_review.of_review(work, review),
        aftermath=results.of_action(work, review) if review.action and review.outcome == "resume" else None,
    )


def listed(
    work: Work,
    limit: int,
    *,
    skip: int = 0,
    query: str = "",
    status: str = "all",
    agent: str | None = None,
    phase: str | None = None,
    outcome: str | None = None,
    age: float | None = None,
) -> list[ListedReview]:
    """List the first `limit` reviews that match, but for the first `skip`: the newest, or the best for a `query`.

    `agent` is a side's name, and `age` is in seconds.
    """
    agent_id = None if agent is None else agents.named(work, agent).id
    wanted = Filter(status, agent_id, phase, outcome, None if age is None else work.now - age)
    if query:
        found: Iterator[Review] = (each for each in _searched(work, query) if _passes(each, wanted))
    else:
        found = review_list_queries.matching(work.tx, wanted)
    summaries = [review_views.summary(work, review) for review in islice(found, skip, limit)]
    labels = conversations.labels(work, (each.author for each in summaries))
    return [ListedReview(**dict(each), **vars(labels[each.author])) for each in summaries]


def _dropped_terms(review: Review, session: SessionReply) -> list[str]:
    offered = [each["terms_id"] for each in session.transcript if each.get("role") and "terms_id" in each]
    if not offered or review.outcome != "resume":
        return []
    _, dropped = differences(review.terms, review.terms_of(offered[-1]))
    return dropped


def _searched(work: Work, query: str) -> Iterator[Review]:
    """Yield the reviews whose id starts with the query, the open ones with all its words, then the best resolved."""
    terms = words.terms(query)
    by_id = review_queries.by_prefix(work.tx, query.lower()) if len(query) >= SHORTEST_ID else []
    newest_open = islice(review_queries.listed(work.tx, "open"), OPEN_SEARCHED)
    still_open = (each for each in newest_open if terms and _mentions(each, terms))
    seen = set()
    for each in chain(by_id, still_open, _resolved(work, terms)):
        if each.id not in seen:
            seen.add(each.id)
            yield each


def _mentions(found: Review, terms: list[str]) -> bool:
    text = words.indexed(precedents.headline(found), precedents.rest(found))
    return set(map(words.stem, terms)) <= set(map(words.stem, text.split()))


def _resolved(work: Work, terms: list[str]) -> Iterator[Review]:
    (matches,) = full_text.search(work.tx, [precedent_text], terms, RESOLVED_SEARCHED)
    yield from finding_queries.reviews_by_ids(work.tx, [match.id for match in matches])


def _passes(found: Review, wanted: Filter) -> bool:
    """Apply a filter to a review that a search has found."""
    return (
        (found.is_open or not wanted.only_open)
        and wanted.phase in (None, found.phase)
        and wanted.outcome in (None, found.outcome)
        and (wanted.agent_id is None or wanted.agent_id in (found.author_id, found.reviewer_id))
        and found.opened_at >= (wanted.since or 0)
    )
