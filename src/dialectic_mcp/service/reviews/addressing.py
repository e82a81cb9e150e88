"""Which review a move without `session_id` is meant for. It never guesses between two."""

from collections.abc import Sequence

from dialectic_mcp.rules.detectors.policy import contestable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import flow, seats
from dialectic_mcp.rules.review.deadlines import is_abandoned
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Antithesis, Ending, Move, Synthesis, Thesis, fingerprint
from dialectic_mcp.rules.review.table import Role
from dialectic_mcp.service.agents.callers import Me
from dialectic_mcp.service.reviews import opening
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.kinds import REVIEW

LISTED = 20


def repeats(review: Review, me: Me, move: Move) -> bool:
    """Say whether a move is a retry of the caller's latest one in this review.

    Once a review is resolved, a thesis or antithesis belongs to a new one.
    """
    same = review.latest.get(me.agent.id) == fingerprint(move)
    return same and (review.is_open or isinstance(move, Synthesis | Ending))


def review_meant(work: Work, me: Me, move: Move) -> Review:
    """Find the review that a move is meant for. A thesis on a pause or a reject may open it."""
    return _only(work, me, _candidates(work, me, move))


def _candidates(work: Work, me: Me, move: Move) -> Sequence[Review]:
    """List the reviews that a move could equally be meant for: at least one."""
    last = work.tx.find(REVIEW, me.presence.last_review) if me.presence.last_review else None
    if last and repeats(last, me, move):
        return [last]
    read = work.tx.find(REVIEW, me.presence.last_seat) if me.presence.last_seat else None
    mine = review_queries.open_with(work.tx, me.agent.id)
    if read and not mine and _takes_over(work, read, me, move):
        return [read]
    fitting = [review for review in mine if flow.fits(review, review.role_of(me.agent.id), move.act)]
    if isinstance(move, Antithesis):
        return _seats_meant(work, me, move, read, mine, fitting)
    pause = me.agent.pause
    if isinstance(move, Thesis) and pause:
        # An internal review from before the pause must not swallow the thesis on the pause.
        fitting = [review for review in fitting if review.mode == "external" or review.opened_at > pause.at]
    if isinstance(move, Synthesis) and (move.answers or move.defects or move.document):
        fitting = [review for review in fitting if review.of_work] or fitting
    external = [review for review in fitting if review.mode == "external"]
    # `addresses` is how an internal review is answered, so with it neither kind goes first.
    if fitting:
        if external and not getattr(move, "addresses", None):
            return external
        return fitting
    if isinstance(move, Thesis) and (work.hold_on(me.agent) or contestable(me.agent.eisv) is not None):
        work.tx.lock(me.agent)
        return [opening.review_for(work, me.agent, opening.ReviewRequest(), me.voice)]
    # The rules of that review say what is wrong with the move.
    if mine:
        return [last] if last in mine and last else mine[-1:]
    if last and not isinstance(move, Thesis):
        return [last]
    raise Refusal("not_found", "you are in no open review. Open one with request_dialectic_review.")


def _seats_meant(
    work: Work, me: Me, move: Antithesis, read: Review | None, mine: Sequence[Review], inner: Sequence[Review]
) -> Sequence[Review]:
    """List the reviews that an antithesis could be meant for: an internal one, the seat last read, or an open one."""
    if inner and move.contradicts:
        return [*inner, *([read] if read and seats.is_takeable(read) else [])]
    if read:
        return [read]
    open_seats = list(review_queries.open_seats(work.tx))
    eligible = [review for review in open_seats if work.bar(review, me.agent) is None]
    offered = [review for review in eligible if not is_abandoned(review, work.seat_policy, work.now)]
    if meant := offered or inner or eligible:
        return meant
    if mine or open_seats:
        return mine[-1:] or open_seats[:1]
    raise Refusal(
        "not_found", 'no review has an open seat. Look again with list_sessions(status="needs_reviewer").'
    )


def _only(work: Work, me: Me, found: Sequence[Review]) -> Review:
    """Return the one review found. Refuse to choose among several, or one that may be another chat's."""
    if any(each.author_id == me.agent.id and not work.shows(each, me.agent) for each in found):
        raise Refusal(
            "ambiguous_session",
            "other chats may share this connection. Pass the whole session_id that your review was given.",
        )
    if len(found) > 1:
        listed = ", ".join(f"{review.id} ({review.trigger or review.mode})" for review in found[:LISTED])
        raise Refusal(
            "ambiguous_session", f"this move fits several reviews: {listed}. Pass one as session_id."
        )
    return found[0]


def require_role(work: Work, review: Review, me: Me, move: Move) -> Role:
    """Return the caller's role in the review, or refuse if it may not speak there at all."""
    role = review.role_of(me.agent.id)
    if isinstance(move, Antithesis) and role is not Role.REVIEWER:
        if role is Role.AUTHOR and review.mode == "internal":
            return role
        if why := work.bar(review, me.agent):
            raise Refusal("not_eligible", why)
        if review.phase == "thesis":
            raise flow.out_of_turn(review, role)
        if not seats.is_takeable(review):
            raise Refusal(
                "not_eligible",
                f'the seat of review {review.id} is gone. Find another with list_sessions(status="needs_reviewer").',
            )
    elif role is Role.NEWCOMER and not _takes_over(work, review, me, move):
        remedy = (
            "Take its seat with submit_antithesis first"
            if work.may_take(review, me.agent)
            else "You may read it"
        )
        raise Refusal("not_eligible", f"you are no side in review {review.id}. {remedy}.")
    elif role is Role.REVIEWER and seats.is_held_off(review, me.agent, work.hold_on(me.agent)):
        raise Refusal("not_eligible", seats.HELD_OFF)
    return role


def _takes_over(work: Work, review: Review, me: Me, move: Move) -> bool:
    """Say whether this is a new reviewer's verdict on the answers in a review of work."""
    return isinstance(move, Synthesis) and review.answers > 0 and work.may_take(review, me.agent)
