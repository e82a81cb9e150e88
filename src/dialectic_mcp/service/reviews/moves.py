"""An agent asks for a review, or makes a move in one."""

from dataclasses import replace

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import head_of
from dialectic_mcp.rules.review import seats
from dialectic_mcp.rules.review.model import Review, Seat
from dialectic_mcp.rules.review.moves import Antithesis, Move, Thesis
from dialectic_mcp.rules.review.table import Role, Stage
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.agents import relaying
from dialectic_mcp.service.agents.callers import Me, bring_back, resolve
from dialectic_mcp.service.replies import ReviewReply
from dialectic_mcp.service.reviews import actions, addressing, losses, opening, referee, review_views
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import agent_queries


def request_review(
    work: Work, caller: Caller, request: opening.ReviewRequest, thesis: Thesis | None = None
) -> ReviewReply:
    """Open the review that a request is about, or find it open, and play the thesis if there is one."""
    me = relaying.asker_of(work, resolve(work, caller, lock=True), request.action)
    work.tx.lock(me.agent)
    if request.mode == "internal" and work.is_shared(me.agent):
        request = replace(request, chat=thesis.reasoning if thesis else new_id())
    review = opening.review_for(work, me.agent, request, me.voice)
    # Asking again about the same work is no new thesis.
    if thesis and not (review.of_work and review.stage is not Stage.THESIS):
        return _play(work, review, me, thesis)
    me.remember(work, replace(me.presence, last_review=review.id))
    return review_views.reply(work, review, me.agent)


def make_move(work: Work, caller: Caller, move: Move, session_id: str | None = None) -> ReviewReply:
    """Play the caller's move in the review that it names, or else in the one that it must mean."""
    me = resolve(work, caller)
    named = work.review(session_id, me.agent) if session_id else None
    if named or not isinstance(move, Antithesis):
        me = relaying.speaker_in(work, me, named)
    return _play(work, named or addressing.review_meant(work, me, move), me, move)


def _play(work: Work, review: Review, me: Me, move: Move) -> ReviewReply:
    """Check that the caller may speak, play its move, and reply. A retry records nothing."""
    work.lock(review)
    deadlines.settle_review(work, review)
    if me.agent.id == review.author_id:
        move = actions.move_without_secret(review, move)
    if addressing.repeats(review, me, move):
        return review_views.reply(work, review, me.agent, repeat=True)
    role = addressing.require_role(work, review, me, move)
    bring_back(work, me.agent)
    if role is Role.AUTHOR:
        seat = Seat("self", me.agent.name)
    else:
        seat = seats.seat_for(review, me.agent, approves=not work.is_bystander(me.agent))
        seat = replace(seat, observed=_is_told_apart(work, review, me))
    referee.play(work, review, referee.Speaker(role, seat, me.agent.id, me.voice), move)
    if review.reviewer_id == me.agent.id:
        losses.note_shown(work, review, me.agent.id, me.agent.name)
    last_seat = None if role is Role.NEWCOMER else me.presence.last_seat
    me.remember(work, replace(me.presence, last_review=review.id, last_seat=last_seat))
    return review_views.reply(work, review, me.agent)


def _is_told_apart(work: Work, review: Review, me: Me) -> bool:
    """Say whether a hook tells this reviewer from the author. A conversation may be the author behind a token."""
    is_subagent = me.agent.name != head_of(me.agent.name)
    return me.presence.watched and (
        is_subagent or agent_queries.presence_of(work.tx, review.author_id).watched
    )
