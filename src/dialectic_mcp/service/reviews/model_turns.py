"""The model's turns: claiming one, keeping it during the call, and ending it with moves or a failure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import offers, text
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.model import Review, Seat
from dialectic_mcp.rules.review.moves import Antithesis, Ending, Synthesis, require_within_limits
from dialectic_mcp.rules.review.subjects import ChangesSubject
from dialectic_mcp.rules.review.table import Role, Stage
from dialectic_mcp.service.agents.evidence import own_live
from dialectic_mcp.service.replies import SessionReply
from dialectic_mcp.service.reviews import frozen_work, losses, referee, review_views
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import event_queries, lease_queries, review_queries
from dialectic_mcp.store.kinds import REVIEW

RECENT_CHECK_INS = 15
SHOWN_SUMMARY = 300
_OF_A_STEP = ("kind", "outcome", "exit_code", "verdict")

ReviewerMove = Antithesis | Synthesis | Ending


class MovesRefused(Exception):
    """The rules refuse the model's moves. Unlike trouble with the database, the model can mend that."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


@immutable
class ModelTurn:
    """A claimed move, and the review as it was then."""

    review_id: str
    holder: str
    version: int
    # Whether the antithesis is due.
    first: bool
    session: SessionReply
    check_ins: list[dict[str, Any]]
    lifting_terms: list[str] | None
    # The changes or the document, in a review of work.
    work: Frozen | None


def due(work: Work) -> list[str]:
    """List the ids of the reviews that wait for the model, and that no process has claimed."""
    return review_queries.unclaimed(work.tx, work.now)


def claim(work: Work, review_id: str, seconds: float) -> ModelTurn | None:
    """Lease the model's move for `seconds`. Return None if it is not due, or another process was quicker."""
    review = work.tx.get(REVIEW, review_id)
    author, holder = work.lock(review), new_id()
    if review.reviewer_kind != "model" or not review.reviewer_may_move:
        return None
    if review.of_work and (why := _may_not_read(work, review)):
        referee.pass_on(work, review, why, failed=True)
        return None
    if not lease_queries.take(work.tx, review_id, holder, work.now, work.now + seconds):
        return None
    pause, with_steps = review.pause, work.settings.reviewer.excerpts
    live = own_live(work, author) if with_steps else work.live(author)
    losses.note_shown(work, review, "model", review.limits.model)
    session = review_views.session(work, review, None, with_steps=with_steps)
    return ModelTurn(
        review_id,
        holder,
        work.tx.version(review),
        first=review.stage is Stage.SEATED,
        session=review_views.with_work(work, review, None, session),
        check_ins=_recent_check_ins(work, author.id),
        lifting_terms=offers.suggested_terms(pause, live) if pause and pause.automatic else None,
        work=frozen_work.texts(work, review),
    )


def keep(work: Work, turn: ModelTurn, seconds: float) -> bool:
    """Renew the lease. False once the answer is no longer wanted."""
    unmoved = work.tx.version(work.tx.get(REVIEW, turn.review_id)) == turn.version
    return unmoved and lease_queries.renew(work.tx, turn.review_id, turn.holder, work.now + seconds)


def give_up(work: Work, turn: ModelTurn) -> None:
    """Leave the move to any process. Nothing is recorded."""
    lease_queries.release(work.tx, turn.review_id, turn.holder)


def play(
    work: Work, turn: ModelTurn, moves: Sequence[ReviewerMove], model: str, served_by: str | None
) -> None:
    """Make all of the moves or none. `served_by` is what an endpoint says that its model is."""
    review = _finish(work, turn)
    if review is None:
        return
    if served_by and served_by != model:
        note = f"The endpoint names its model {served_by}."
        work.tx.log(review, of_reviews.ModelNamed(agent=model, served_by=served_by, note=note), work.now)
    known = len(review.concerns)
    speaker = referee.Speaker(
        Role.REVIEWER, Seat("model", model, approves=work.settings.reviewer.may_approve)
    )
    try:
        for move in moves:
            _require_within_limits(move)
            if isinstance(move, Synthesis):
                _allow_restating(review, turn, move.reasoning)
            referee.play(work, review, speaker, _upholding(review, move, known))
    except Refusal as refusal:
        raise MovesRefused(refusal) from None


def fail(work: Work, turn: ModelTurn, model: str, why: str) -> None:
    """Record that the model gave no usable answer, and pass its seat on."""
    if review := _finish(work, turn):
        review.seat = Seat("model", model)
        referee.pass_on(work, review, why, failed=True)
        referee.advance(work, review)


def _require_within_limits(move: ReviewerMove) -> None:
    listed = move.concerns if isinstance(move, Antithesis) else getattr(move, "conditions", ())
    require_within_limits(move.reasoning, listed)
    if not isinstance(move, Ending):
        require_within_limits("", [each.text for each in move.defects])
        require_within_limits("", [each.quote for each in move.defects])


def _upholding(review: Review, move: ReviewerMove, known: int) -> ReviewerMove:
    """Keep the model from agreeing away, in a review of work, what the same answer has raised as blocking."""
    if review.of_work and isinstance(move, Synthesis) and any(each.open for each in review.concerns[known:]):
        return replace(move, agrees=False)
    return move


def _may_not_read(work: Work, review: Review) -> str | None:
    """Say why this server cannot put the work to its model. Another server may have opened the review."""
    if isinstance(review.subject, ChangesSubject) and not work.settings.reviewer.code:
        return "The model may not see code: [reviewer] code is off."
    return None if frozen_work.texts(work, review) else "The text of the work has expired."


def _allow_restating(review: Review, turn: ModelTurn, reasoning: str) -> None:
    """Let the model repeat its own reasoning, though not the author's.

    Refused for holding its position in the same words, it would lose the seat to a reviewer that may agree.
    """
    gist = text.gist(reasoning)
    by_author = [entry for entry in turn.session.transcript if entry.get("role") == "author"]
    if all(
        text.gist(entry.get(key, "")) != gist for entry in by_author for key in ("reasoning", "root_cause")
    ):
        review.said = [each for each in review.said if each != gist]


def _finish(work: Work, turn: ModelTurn) -> Review | None:
    """End the lease. Returns the review only if the lease was still ours and nobody has moved."""
    review = work.tx.get(REVIEW, turn.review_id)
    work.lock(review)
    ours = lease_queries.release(work.tx, turn.review_id, turn.holder)
    return review if ours and work.tx.version(review) == turn.version else None


def _recent_check_ins(work: Work, agent_id: str) -> list[dict[str, Any]]:
    steps = (
        each.event.data() for each in event_queries.latest_check_ins(work.tx, agent_id, RECENT_CHECK_INS)
    )
    return [
        {"summary": step["summary"][:SHOWN_SUMMARY]} | {key: step[key] for key in _OF_A_STEP if key in step}
        for step in steps
    ]
