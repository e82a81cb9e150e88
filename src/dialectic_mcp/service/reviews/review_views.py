"""How a review reads in a reply."""

from collections.abc import Sequence
from typing import Any

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.clipping import clipped, condensed
from dialectic_mcp.rules.conditions.terms import differences
from dialectic_mcp.rules.eisv.state import drivers, metrics
from dialectic_mcp.rules.events import Event, of_reviews
from dialectic_mcp.rules.gate.loss import shortened
from dialectic_mcp.rules.review import critic, offers, text
from dialectic_mcp.rules.review.model import Agreed, Concern, Review
from dialectic_mcp.rules.review.subjects import ChangesSubject, RejectSubject, WorkSubject
from dialectic_mcp.rules.review.table import TALKING, Role, Stage
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.agents import evidence as excerpts
from dialectic_mcp.service.findings import disputes, finding_views, searching
from dialectic_mcp.service.operator import commands
from dialectic_mcp.service.replies import (
    ClaimView,
    ConcernView,
    ConditionView,
    CriticView,
    Difference,
    Evidence,
    FindingView,
    ReviewReply,
    SessionReply,
    SessionSummary,
    StandingReply,
    SubjectView,
    timestamp,
)
from dialectic_mcp.service.reviews import actions, frozen_work, guidance, losses
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries
from dialectic_mcp.store.chain import Logged
from dialectic_mcp.store.kinds import FINDING

MOVES = ("thesis", "antithesis", "synthesis", "end")
ABOUT = 160
# With room for the spaces that a client may put into the JSON.
SHORT_REPLY = 850


def summary(work: Work, review: Review) -> SessionSummary:
    """Describe a review briefly, for a list."""
    about = review.action or review.issue or review.root_cause or (review.pause and review.pause.cause.reason)
    about = about or (review.claims[0].text if review.claims else review.subject.headline)
    return SessionSummary(**_outline(work, review), about=clipped(condensed(about), ABOUT) if about else None)


def reply(work: Work, review: Review, reader: Agent | None, *, repeat: bool = False) -> ReviewReply:
    """Build the reply to a move. `repeat` says that the move was a retry."""
    with_steps = sees_steps(work, review, reader)
    fields = _whole(work, review, reader, review_queries.events_of(work.tx, review.id), with_steps)
    fields["why_held"], lost = losses.why_and_lost(work, review, with_names=with_steps)
    fields["lost"] = lost and shortened(lost, "get_session")
    if repeat:
        fields["advice"] = (
            "This call repeats your latest move, so nothing was recorded. A new move needs new words."
        )
    return ReviewReply(**fields)


def sees_steps(work: Work, review: Review, reader: Agent | None) -> bool:
    """Say whether the author's commands and errors are shown: to the operator, the sides, and a likely reviewer.

    A bystander is a likely reviewer of work, and of anything else only once it is invited.
    """
    if reader is None or review.role_of(reader.id) is not Role.NEWCOMER:
        return True
    seat_to_come = review.stage is Stage.THESIS and work.bar(review, reader) is None
    if not (seat_to_come or work.may_take(review, reader)):
        return False
    return review.of_work or not work.is_bystander(reader) or work.expects(review, reader)


def session(work: Work, review: Review, reader: Agent | None, *, with_steps: bool = True) -> SessionReply:
    """Build the full view of a review, with transcript and evidence.

    The operator and the model read it with no `reader`; the model only `with_steps` if the settings say so.
    """
    with_steps = with_steps and sees_steps(work, review, reader)
    events = review_queries.events_of(work.tx, review.id)
    return SessionReply(
        **_whole(work, review, reader, events, with_steps),
        issue_description=review.issue,
        transcript=[_entry(work, review, each, with_steps) for each in events],
        evidence=evidence(work, review, with_steps=with_steps),
    )


def with_work(work: Work, review: Review, reader: Agent | None, shown: SessionReply) -> SessionReply:
    """Add the diff or the document to the full view of a review of work, for a reader who may see it."""
    texts = frozen_work.texts(work, review) if sees_steps(work, review, reader) else None
    if texts is None:
        return shown
    shown.document, shown.diff = texts.document, texts.since_diff
    if texts.root is None:
        return shown
    role = review.role_of(reader.id if reader else None)
    if texts.since_diff is None:
        shown.diff = texts.diff
    elif reader and role is Role.NEWCOMER:
        shown.whole_diff = texts.diff
    if role is not Role.AUTHOR:
        shown.evidence.plan = frozen_work.latest_document(work, review.author_id)
        shown.evidence.guidance = texts.guidance or None
    return shown


def standing(work: Work, review: Review, reader: Agent) -> StandingReply:
    """Say where an open review stands, in under `SHORT_REPLY` bytes."""
    fields = _outline(work, review)
    fields["next"] = guidance.next_step(work, review, reader)
    short = StandingReply(**{name: fields[name] for name in StandingReply.model_fields})
    if len(short.model_dump_json(exclude_none=True).encode()) >= SHORT_REPLY:
        short.operator_command = None
        short.next = (
            "Nothing has changed. Wait again, or call get_session with no wait_seconds for all of it."
        )
    return short


def concern_view(work: Work, review: Review, concern: Concern, *, with_steps: bool) -> ConcernView:
    """Show a concern. In a review of work it has a fate, and a plain one counts as major."""
    view = ConcernView(
        id=concern.id,
        text=_concern_text(work, review, concern, with_steps),
        open=concern.open,
        claim=concern.claim,
        inferred=concern.inferred or None,
        carried=concern.carried or None,
    )
    if review.of_work:
        view.fate, view.severity, view.answer, view.note = (
            concern.fate,
            "major",
            concern.answer,
            concern.note or None,
        )
    if defect := concern.defect:
        view.severity, view.path, view.line, view.quote = (
            defect.severity,
            defect.path,
            defect.line,
            defect.quote,
        )
        view.removed, view.unverified = defect.removed or None, defect.unverified or None
    return view


def subject_view(review: Review) -> SubjectView | None:
    """Show the work under review without its text."""
    subject = review.subject
    if isinstance(subject, ChangesSubject):
        return SubjectView(
            version=subject.version,
            base=subject.base,
            files=[each.path for each in subject.files],
            not_shown=[f"{each.path}: {each.withheld}" for each in subject.files if each.withheld] or None,
        )
    return SubjectView(version=subject.version) if isinstance(subject, WorkSubject) else None


def evidence(work: Work, review: Review, *, with_steps: bool) -> Evidence:
    """Gather what the server itself knows of the author and the matter."""
    author = work.author(review)
    seen = agent_queries.presence_of(work.tx, author.id)
    found = Evidence(
        cause=_cause(work, review, with_steps),
        operator_note=review.pause.note if review.pause else None,
        metrics_then=review.metrics_then,
        metrics_now=metrics(author.eisv),
        drivers=drivers(author.eisv),
        check_ins=author.eisv.check_ins,
        record=agent_views.record(author),
        enforced=seen.watched or seen.relayed,
        findings=_findings(work, review.finding_id) if review.finding_id else None,
    )
    if not review.of_work:
        found.precedents = searching.precedents_of(work, review) or None
    if with_steps:
        began = review.pause.at if review.pause else review.opened_at
        found.request = excerpts.request(work, author, began)
        if isinstance(review.subject, WorkSubject):
            # These then include the checks that came before the latest answer.
            began = review.subject.frozen_at
        found.steps = excerpts.steps(work, author.id, began, review.resolved_at or work.now) or None
    found.why_held, found.lost = losses.why_and_lost(work, review, with_names=with_steps)
    found.blocked_because = actions.earlier_block(work, review)
    return found


def agreed_view(work: Work, review: Review, agreed: Agreed) -> ConditionView:
    """Show an agreed condition with its state and, while it is in force, its progress."""
    view = agent_views.condition_view(agreed.condition)
    view.id, view.state, view.evidence, view.progress = agreed.id, agreed.state, agreed.evidence, agreed.note
    author = work.author(review)
    for term in author.terms:
        if term.id == agreed.id:
            view.progress = agent_views.progress(work, author, term)
    return view


def operator_command(work: Work, review: Review) -> str | None:
    """Return the command by which the operator decides the review or judges its evidence, if one is due."""
    if review.phase == "escalated":
        return commands.decide(work.settings, review)
    return next(
        (commands.attest(work.settings, each) for each in review.unjudged_evidence if each.unjudged), None
    )


def _outline(work: Work, review: Review) -> dict[str, Any]:
    """Return the fields that a summary and a full reply share."""
    return {
        "session_id": review.id,
        "trigger": review.trigger,
        "mode": review.mode,
        "phase": review.phase,
        "outcome": review.outcome,
        "ended_by": review.ended_by,
        "unopposed": review.unopposed or None,
        "round": review.round,
        "author": review.author,
        "reviewer": review.seat and review.seat.name,
        "reviewer_kind": review.reviewer_kind,
        "whose_move": review.whose_move,
        "follow_up": review.follow_up,
        "opened_at": timestamp(review.opened_at),
        "operator_command": operator_command(work, review),
    }


def _whole(
    work: Work, review: Review, reader: Agent | None, events: Sequence[Logged[Event]], with_steps: bool
) -> dict[str, Any]:
    """Return the fields of a `ReviewReply`, as this reader sees them."""
    role = review.role_of(reader.id if reader else None)
    moves = [each.event for each in events if isinstance(each.event, of_reviews.MoveMade)]
    theirs = [move for move in moves if (move.role == "author") != (role is Role.AUTHOR)]
    objections = [move for move in moves if isinstance(move, of_reviews.AntithesisMade)]
    their_reasoning = None
    if theirs and review.mode == "external":
        their_reasoning = theirs[-1].reasoning or None
    ended_well = review.outcome == "resume" or review.ended_by == "synthesis"
    fields = _outline(work, review) | {
        "next": guidance.next_step(work, review, reader),
        "rounds": review.limits.rounds,
        "action": review.action,
        "folder": review.folder,
        "finding_id": review.finding_id,
        "subject": subject_view(review),
        "recorded_cause": _cause(work, review, with_steps),
        "root_cause": review.root_cause,
        "terms_id": review.terms_id,
        "conditions": [agreed_view(work, review, each) for each in review.agreed]
        or [agent_views.condition_view(each) for each in review.terms],
        "claims": [ClaimView(**vars(claim)) for claim in review.claims],
        "concerns": [concern_view(work, review, each, with_steps=with_steps) for each in review.concerns],
        "their_reasoning": their_reasoning,
        "differences": _differences(review),
        "discrepancies": objections[-1].discrepancies if objections else None,
        "resolved_concerns": [c.id for c in review.concerns if not c.open] if ended_well else None,
        "defeated_by": review.defeated_by or None,
    }
    return fields | (_for_author(work, review, reader) if reader and role is Role.AUTHOR else {})


def _entry(work: Work, review: Review, logged: Logged[Event], with_steps: bool) -> dict[str, Any]:
    """Show one event of the transcript, with what its concerns quote filled in."""
    entry = {"move": logged.event.name, "at": timestamp(logged.at), **logged.event.data()}
    if isinstance(logged.event, of_reviews.AntithesisMade):
        texts = {
            each.id: _concern_text(work, review, each, with_steps) for each in review.concerns if each.step
        }
        entry["concerns"] = [
            {**each, "text": texts.get(each["id"], each["text"])} for each in logged.event.concerns
        ]
    return entry


def _concern_text(work: Work, review: Review, concern: Concern, with_steps: bool) -> str:
    excerpt = excerpts.excerpt_of(work, review.author_id, concern.step) if with_steps else None
    return quoted(concern.text, excerpt)


def _for_author(work: Work, review: Review, author: Agent) -> dict[str, Any]:
    """Return the fields that only the author gets, or gets differently."""
    fields: dict[str, Any] = {"advice": _advice(review)}
    if review.stage is Stage.CRITIC_DUE:
        fields["brief"] = [CriticView(**vars(each)) for each in critic.brief(review)]
    if review.stage in (Stage.THESIS, Stage.NO_REVIEWER) and review.pause and review.pause.automatic:
        fields["suggested_conditions"] = offers.suggested_terms(review.pause, excerpts.own_live(work, author))
    if review.mode == "external" and not review.is_open and (hold := work.hold_on(author)):
        fields["operator_command"] = agent_views.hold_command(work, hold)
    elif review.finding_id and not review.is_open and not review.agreed:
        fields["next"] = finding_views.after_dispute(review, work.tx.get(FINDING, review.finding_id))
    return fields


def _findings(work: Work, finding_id: str) -> list[FindingView]:
    new = work.tx.get(FINDING, finding_id)
    return finding_views.in_dispute(work, new, disputes.rivals(work, [new]))


def _cause(work: Work, review: Review, with_steps: bool) -> str | None:
    if isinstance(review.subject, RejectSubject):
        return f"Check-in {review.subject.reject.number} claimed success, but what it spoke of had failed."
    if review.pause is None:
        return None
    return (
        excerpts.cause_of(work, review.author_id, review.pause) if with_steps else review.pause.cause.reason
    )


def _advice(review: Review) -> str | None:
    notes = []
    if review.is_open and not review.of_work and review.root_cause and text.names_nothing(review.root_cause):
        notes.append(
            "The root cause names nothing specific. Name the file, command, input or assumption at fault."
        )
    if review.is_open and review.temperature is not None and review.temperature < critic.STRAWMAN_BELOW:
        notes.append("At this temperature the critic tests only details, and risks being a strawman.")
    return " ".join(notes) or None


def _differences(review: Review) -> list[Difference] | None:
    if review.countered is None or review.stage not in TALKING:
        return None
    added, removed = differences(review.terms, review.terms_of(review.countered))
    return [Difference(change="added", condition=each) for each in added] + [
        Difference(change="removed", condition=each) for each in removed
    ]
