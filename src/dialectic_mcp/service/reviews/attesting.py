"""Attested terms: the author gives evidence, and the reviewer or the operator judges it.

A term about the work is attested only where no hook measures it. Where one does, a side's word is a note.
"""

from dialectic_mcp.rules.agents import probation
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.review import seats, text
from dialectic_mcp.rules.review.model import Agreed, Review
from dialectic_mcp.rules.review.table import Role
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.agents import agent_views, pausing
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.operator import commands
from dialectic_mcp.service.operator.deciding import require_reason, seat_of
from dialectic_mcp.service.replies import AttestReply
from dialectic_mcp.service.reviews import actions, review_views
from dialectic_mcp.service.work import Work
from dialectic_mcp.store.kinds import AGENT


def attest(work: Work, caller: Caller, condition_id: str, note: str, met: bool | None = None) -> AttestReply:
    """Record the author's evidence for an attested term, or the reviewer's judgement of it."""
    me = resolve(work, caller)
    review, agreed = _find(work, condition_id)
    role = review.role_of(me.agent.id)
    if role is Role.AUTHOR:
        note = actions.without_its_secret(review, note)
    if agreed.condition.kind == "measured" and role in (Role.AUTHOR, Role.REVIEWER):
        return _take_note(work, review, agreed, me.agent.name, note)
    if role is Role.AUTHOR:
        _give_evidence(work, review, agreed, note)
    elif role is not Role.REVIEWER:
        raise Refusal(
            "not_eligible", "only the author and the reviewer of that review attest. Leave it to them."
        )
    elif seats.is_held_off(review, me.agent, work.hold_on(me.agent)):
        raise Refusal("not_eligible", seats.HELD_OFF)
    elif met is None:
        raise Refusal(
            "invalid_argument", "a reviewer's call settles the condition. Add met=true or met=false."
        )
    else:
        _judge(work, review, agreed, me.agent.name, note, met=met)
    return _reply(work, review, agreed)


def attest_as_operator(
    work: Work, condition_id: str, note: str, *, met: bool, by: str | None = None
) -> AttestReply:
    """Settle an attested term, or one about the work, as met or breached on the operator's word."""
    require_reason(note)
    review, agreed = _find(work, condition_id)
    _judge(work, review, agreed, seat_of(by).name, note, met=met)
    return _reply(work, review, agreed)


def _find(work: Work, condition_id: str) -> tuple[Review, Agreed]:
    """Find an attested condition, or one about the work, by its id, and lock its review.

    A condition's id is its review's, a dot and a number. The number may go if only one is attested.
    """
    prefix, _, number = condition_id.strip().partition(".")
    review = work.review(prefix)
    deadlines.settle_agent(work, work.lock(review))
    attested = [each for each in review.agreed if each.condition.kind == "attested"]
    about_work = [each for each in review.agreed if _is_about_work(each)]
    found = attested or about_work
    if number:
        found = [each for each in review.agreed if each.id == f"{review.id}.{number}"]
    if len(found) != 1:
        known = ", ".join(each.id for each in attested) or "none"
        raise Refusal("not_found", f"that names no agreed condition. Attested in this review: {known}.")
    if found[0] not in (*attested, *about_work):
        raise Refusal(
            "invalid_argument", "that condition is measured, so the server settles it. Go on with your work."
        )
    return review, found[0]


def _is_about_work(agreed: Agreed) -> bool:
    return any(each.is_about_work for each in agreed.condition.readings)


def _take_note(work: Work, review: Review, agreed: Agreed, speaker: str, note: str) -> AttestReply:
    """Add a side's word on a term that the hook measures to the transcript. It settles nothing."""
    work.tx.log(
        review, of_reviews.EvidenceOffered(agent=speaker, condition_id=agreed.id, note=note), work.now
    )
    reply = _reply(work, review, agreed)
    if agreed.state == "pending":
        reply.next = (
            "The note is recorded. The server settles this condition itself, from what the hook sees."
        )
    return reply


def _require_pending(agreed: Agreed) -> None:
    if agreed.state != "pending":
        raise Refusal(
            "not_your_move", f"condition {agreed.id} is already {agreed.state}. It needs nothing more."
        )


def _give_evidence(work: Work, review: Review, agreed: Agreed, note: str) -> None:
    if agreed.evidence == note:
        return
    _require_pending(agreed)
    if not text.words(note):
        raise Refusal("invalid_argument", "note is empty. Say what you did, and where it can be inspected.")
    author = work.author(review)
    term = next(each for each in author.terms if each.id == agreed.id)
    term.evidence_due = term.evidence_seconds = None
    agreed.evidence, agreed.evidence_at = note, agreed.evidence_at or work.now
    if review.reviewer_id is None or work.tx.get(AGENT, review.reviewer_id).retired:
        agreed.unjudged = True
    work.tx.log(author, of_agents.EvidenceGiven(condition_id=agreed.id), work.now)
    work.tx.log(
        review, of_reviews.EvidenceOffered(agent=author.name, condition_id=agreed.id, note=note), work.now
    )


def _judge(work: Work, review: Review, agreed: Agreed, judge: str, note: str, *, met: bool) -> None:
    if agreed.state == ("met" if met else "breached"):
        return
    _require_pending(agreed)
    author = work.author(review)
    term = next(each for each in author.terms if each.id == agreed.id)
    work.tx.log(review, of_reviews.Judged(agent=judge, condition_id=agreed.id, met=met, note=note), work.now)
    result = probation.Settled(term, met, "It was signed off." if met else "It was judged not to be met.")
    pausing.settle_terms(work, author, probation.close(author, [result]), of_agents.TermJudged())


def _reply(work: Work, review: Review, agreed: Agreed) -> AttestReply:
    command = (
        commands.attest(work.settings, agreed) if agreed.state == "pending" and agreed.unjudged else None
    )
    if command:
        then = f"The operator judges this evidence, so {agent_views.SHOW_COMMAND}."
    elif agreed.state == "pending":
        then = "The evidence is recorded, and the reviewer will judge it. get_metrics shows the result."
    else:
        then = f"The condition is {agreed.state}, and needs nothing more."
    return AttestReply(
        session_id=review.id,
        condition=review_views.agreed_view(work, review, agreed),
        follow_up=review.follow_up or "pending",
        operator_command=command,
        next=then,
    )
