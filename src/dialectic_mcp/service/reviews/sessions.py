"""An agent reads reviews."""

from dataclasses import replace
from itertools import islice

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.deadlines import is_abandoned
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.table import Role, Stage
from dialectic_mcp.service.agents import relaying
from dialectic_mcp.service.agents.callers import PRESENCE_SECONDS, Me, resolve
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.replies import SessionReply, SessionsReply, StandingReply
from dialectic_mcp.service.reviews import losses, review_views, weighing
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import call_queries, review_queries
from dialectic_mcp.store.kinds import REVIEW

# For this many seconds after its review ends, an author's bare call still means that review.
JUST_NOW = 60.0


@immutable
class Glance:
    """A review as it stands, and what a reader needs in order to wait on it."""

    # A reader that goes on waiting is told only where the review stands.
    reply: SessionReply | StandingReply
    # It is the reader's move, the review has ended, or there is news on which the reader has to act.
    ready: bool
    version: int
    deadline: float | None
    has_reviewer: bool


def glance(
    service: Service,
    caller: Caller,
    session_id: str | None = None,
    *,
    waiting: bool = False,
    before: Glance | None = None,
) -> Glance:
    """Read a review by `get_session`. Unless the reader goes on waiting, an action's loss is as of now."""
    seen = service.read(get_session, caller, session_id, waiting=waiting, before=before)
    reply = seen.reply
    if isinstance(reply, SessionReply) and reply.action and weighing.look_again(service, reply.session_id):
        return service.read(get_session, caller, reply.session_id, waiting=waiting, before=before)
    return seen


def get_session(
    work: Work,
    caller: Caller,
    session_id: str | None = None,
    *,
    waiting: bool = False,
    before: Glance | None = None,
) -> Glance:
    """Read the named or current review. An open seat is remembered, for an antithesis that names none.

    A reader that is `waiting` gets the text of the work only when it is its turn to review that.
    `before` is what it saw last in this wait.
    """
    me = resolve(work, caller)
    named = work.review(session_id, me.agent) if session_id else None
    me = relaying.speaker_in(work, me, named)
    review = named or current_review(work, me)
    if review is None:
        raise Refusal(
            "not_found",
            "you are in no review, and are invited to none. To review, pass session_id, or look with "
            'list_sessions(status="needs_reviewer"). To be reviewed, call request_dialectic_review.',
        )
    role = review.role_of(me.agent.id)
    if role is Role.NEWCOMER:
        due = work.may_take(review, me.agent)
        if due:
            me.remember(work, replace(me.presence, last_seat=review.id))
    elif review.of_work and role is Role.REVIEWER:
        due = review.awaits_verdict
    else:
        due = review.whose_move in (role.value, "either")
    has_failed = role is Role.AUTHOR and _first_hears_of_failure(work, review)
    ready = due or has_failed or not review.is_open or _has_news(review, before)
    reply: SessionReply | StandingReply
    if waiting and not ready:
        reply = review_views.standing(work, review, me.agent)
    else:
        reply = _read_whole(work, review, me, due=due, waiting=waiting)
    return Glance(reply, ready, work.tx.version(review), review.deadline, review.seat is not None)


def _read_whole(work: Work, review: Review, me: Me, *, due: bool, waiting: bool) -> SessionReply:
    """Show all of a review, and note what the reader has now seen. With `due`, it is the reader's move."""
    is_author = review.role_of(me.agent.id) is Role.AUTHOR
    reviews_now = due and not is_author
    if not is_author and review_views.sees_steps(work, review, me.agent):
        losses.note_shown(work, review, me.agent.id, me.agent.name)
    reply = review_views.session(work, review, me.agent)
    if review.of_work and (reviews_now or not waiting):
        review_views.with_work(work, review, me.agent, reply)
    if reviews_now and review.answers and me.agent.id not in review.read_by:
        _note_reading(work, review, me)
    return reply


def _has_news(review: Review, before: Glance | None) -> bool:
    """Say whether the review has escalated during a wait, or work has lost its reviewer.

    A wait that starts after an escalation is for the operator's word.
    """
    if before is None:
        return False
    escalated = review.phase == "escalated" and before.reply.phase != "escalated"
    return escalated or (review.of_work and before.has_reviewer and review.seat is None)


def current_review(work: Work, me: Me) -> Review | None:
    """Return the review that the caller is in; else a seat that it has read or is invited to; else its last."""
    mine = [each for each in review_queries.open_with(work.tx, me.agent.id) if work.shows(each, me.agent)]
    if mine:
        return next((each for each in mine if each.id == me.presence.last_review), mine[-1])
    last = work.tx.find(REVIEW, me.presence.last_review) if me.presence.last_review else None
    if last and not work.shows(last, me.agent):
        last = None
    # An author that waits for its result must get that, not another's thesis.
    if last and last.author_id == me.agent.id and (last.resolved_at or work.now) >= work.now - JUST_NOW:
        return last
    read = work.tx.find(REVIEW, me.presence.last_seat) if me.presence.last_seat else None
    if read and work.may_take(read, me.agent) and not is_abandoned(read, work.seat_policy, work.now):
        return read
    return next((each for each in review_queries.open_seats(work.tx) if work.invites(each, me.agent)), last)


def list_sessions(
    work: Work, caller: Caller, status: str = "open", limit: int = 20, cursor: str | None = None
) -> SessionsReply:
    """List one page of reviews, newest first, and point to a seat that the caller is invited to."""
    me = resolve(work, caller)
    after = work.tx.find(REVIEW, cursor) if cursor and cursor.isalnum() else None
    if cursor and after is None:
        raise Refusal(
            "invalid_argument", "cursor is not one that this tool gave. Leave it out to start again."
        )
    listed = review_queries.listed(work.tx, status, me.agent.id, after)
    found = (review for review in listed if work.shows(review, me.agent))
    if status == "needs_reviewer":
        _note_asking(work, me)
        found = (review for review in found if work.bar(review, me.agent) is None)
    reviews, beyond = list(islice(found, limit)), next(found, None)
    takeable = [review.id for review in reviews if work.invites(review, me.agent)]
    # A list of one seat is a reading of it. Only a search for seats ends the memory of one that has gone.
    read = me.presence.last_seat
    if takeable and read not in takeable and (read is None or status == "needs_reviewer"):
        me.remember(work, replace(me.presence, last_seat=takeable[0] if len(takeable) == 1 else None))

    if takeable:
        then = f'Read a review that needs a reviewer with get_session(session_id="{takeable[0]}").'
    elif reviews:
        then = "Read one with get_session(session_id=...)."
    else:
        then = "No review matches, so there is none to read."
    return SessionsReply(
        sessions=[review_views.summary(work, review) for review in reviews],
        cursor=reviews[-1].id if beyond else None,
        next=then + (" Pass cursor for older ones." if beyond else ""),
    )


def _first_hears_of_failure(work: Work, review: Review) -> bool:
    """Say, only once, that the model has failed on the work. It may have done so before its author began to wait."""
    if not (review.of_work and review.model_failed and review.stage is Stage.SEAT_OPEN):
        return False
    key = f"{review.id}/failed"
    if call_queries.noted_at(work.tx, key) is not None:
        return False
    work.lock(review)
    call_queries.note(work.tx, key, review.author_id, work.now)
    return True


def _note_reading(work: Work, review: Review, me: Me) -> None:
    """Record that an agent has been shown the author's latest answers, which lets it judge them."""
    work.lock(review)
    review.read_by.append(me.agent.id)
    note = f"{me.agent.name} reads the answers, and what changed."
    work.tx.log(review, of_reviews.AnswersRead(agent=me.agent.name, note=note), work.now)


def _note_asking(work: Work, me: Me) -> None:
    """Remember that a bystander has asked for reviews, which gets it invited for a while."""
    seen = me.presence
    if seen.by_hosts_word and work.now - (seen.asked_at or 0.0) >= PRESENCE_SECONDS:
        me.remember(work, replace(seen, asked_at=work.now))
