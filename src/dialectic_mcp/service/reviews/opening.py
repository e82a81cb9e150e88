"""Opening a review, or finding the one that is already open on the same matter."""

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent, Voice
from dialectic_mcp.rules.detectors.policy import contest, contestable
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.excerpts import masked_action
from dialectic_mcp.rules.review import critic, flow, matters
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.model import Limits, Mode, Review, Seat
from dialectic_mcp.rules.review.subjects import (
    ActionSubject,
    AnySubject,
    DoubtSubject,
    FindingSubject,
    PauseSubject,
    RejectSubject,
)
from dialectic_mcp.rules.review.table import Act, Role, Stage
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.findings import disputes
from dialectic_mcp.service.reviews import actions, frozen_work
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import event_queries, review_queries


@immutable
class ReviewRequest:
    """What an author asks to have reviewed, and how."""

    issue: str | None = None
    action: str | None = None
    finding_id: str | None = None
    mode: Mode = "external"
    rounds: int | None = None
    temperature: float | None = None
    # The revision since which changes are to be reviewed; and those changes, or a document, once frozen.
    changes: str | None = None
    work: Frozen | None = None
    # For an internal review by one of several chats that share an agent: words that tell it from the others.
    chat: str = ""


def review_for(work: Work, author: Agent, request: ReviewRequest, voice: Voice | None = None) -> Review:
    """Find or open the author's review of the matter that the request is about. The author must be locked."""
    if request.changes and request.work is None:
        raise frozen_work.ask_for_changes(work, author, request.changes)
    matter = _matter(work, author, request)
    found = review_queries.open_on(work.tx, author.id, matter)
    if request.work:
        found = _of_same_version(work, author, matter, request.work, found)
    if found:
        return found
    rules, model = work.settings.review, work.settings.reviewer
    limits = Limits(
        rounds=request.rounds or rules.rounds,
        peer_wait=rules.peer_wait,
        move_timeout=rules.move_timeout,
        evidence_timeout=rules.evidence_timeout,
        refuse_praise=rules.refuse_praise,
        model=model.name if model.code or not request.changes else None,
        # Time for an answer and its repair, and then for a second process to try both again.
        model_wait=4 * (model.work_timeout if request.work else model.timeout) + 30,
    )
    review = Review(
        id=new_id(),
        author_id=author.id,
        author=author.name,
        family=author.root_id,
        matter=matter,
        limits=limits,
        opened_at=work.now,
        stage=Stage.THESIS,
        since=work.now,
        deadline=work.now + limits.move_timeout,
        mode=request.mode,
        subject=_subject(work, author, request, matter),
        issue=request.issue,
        metrics_then=metrics(author.eisv),
        voices=[voice] if voice else [],
    )
    _begin(work, review, author, request)
    speaker = vars(voice) if voice else {}
    action = request.action and masked_action(request.action)
    event = of_reviews.Requested(
        agent=author.name,
        issue_description=request.issue,
        action=action,
        version=request.work.version if request.work else None,
        **speaker,
    )
    work.tx.log(review, event, work.now)
    return review


def _of_same_version(
    work: Work, author: Agent, matter: str, version: Frozen, still_open: Review | None
) -> Review | None:
    """Find the review that stands for this version of the work. If none does, end the open one of an older version."""
    found = frozen_work.review_of(work, author, matter, version)
    if found and (not found.is_open or frozen_work.texts(work, found)):
        return found
    if still_open:
        work.lock(still_open)
        flow.finish(still_open, Role.AUTHOR, Act.WITHDRAW, work.now, "block", "withdrawn")
        note = "A new review of the work takes its place, and its open concerns."
        work.tx.log(still_open, of_reviews.Closed(note=note), work.now)
        frozen_work.after_end(work, still_open)
    return None


def _matter(work: Work, author: Agent, request: ReviewRequest) -> str:
    """Return the key that all reviews of the same thing share. The first rule that matches decides."""
    if request.work:
        return frozen_work.matter_of(work, author, request.work)
    if request.mode == "internal":
        return matters.issue_matter("internal", f"{request.issue or request.action or ''} {request.chat}")
    if request.action:
        return f"action:{approvals.key_meant(author, request.action)}"
    if request.finding_id:
        return disputes.matter(work, author, request.finding_id)
    if hold := work.hold_on(author):
        if hold.agent is not author:
            raise agent_views.refuse_held(work, author, hold, "the pause that holds you is another's.")
        return matters.pause_matter(hold.pause)
    # An open contest of the latest reject is what a repeated request means.
    numbers = [contestable(author.eisv) or 0] + [
        review.subject.reject.number
        for review in review_queries.open_with(work.tx, author.id)
        if isinstance(review.subject, RejectSubject)
        and review.author_id == author.id
        and request.issue in (None, review.issue)
    ]
    if max(numbers):
        return f"reject:{max(numbers)}"
    return matters.issue_matter("issue", request.issue)


def _subject(work: Work, author: Agent, request: ReviewRequest, matter: str) -> AnySubject:
    """Make the subject of a new review of this matter."""
    if request.work:
        return frozen_work.subject_of(request.work, work.now)
    kind, _, which = matter.partition(":")
    if kind == "action" and request.action:
        return actions.describe(work, author, request.action)
    if kind == "finding":
        return FindingSubject(which)
    if kind == "pause" and author.pause:
        if not author.pause.automatic:
            return PauseSubject(author.pause)
        return PauseSubject(author.pause, event_queries.summary_at(work.tx, author.id, author.pause.at))
    if kind == "reject":
        author.eisv, cost = contest(author.eisv, int(which))
        return RejectSubject(cost)
    return DoubtSubject()


def _begin(work: Work, review: Review, author: Agent, request: ReviewRequest) -> None:
    """Do what opening a review of this subject entails, and hand on what earlier blocks of its matter left."""
    if review.mode == "internal":
        review.stage, review.seat = Stage.INNER_THESIS, Seat("self", author.name)
        review.temperature = request.temperature
        if review.temperature is None:
            review.temperature = critic.DEFAULT_TEMPERATURE
        return
    if request.work:
        frozen_work.keep(work, review, request.work)
        last = review_queries.last_resolved_on(work.tx, author.id, review.matter)
        matters.inherit_work(review, last, request.work)
        return
    if isinstance(review.subject, RejectSubject):
        work.tx.log(author, of_agents.Contested(session_id=review.id), work.now)
    if isinstance(review.subject, FindingSubject):
        previous = disputes.begin(work, review)
    elif isinstance(review.subject, ActionSubject):
        previous = actions.last_resolved(work, review)
    else:
        previous = review_queries.last_resolved_on(work.tx, author.id, review.matter)
    matters.inherit(review, previous, work.now)
