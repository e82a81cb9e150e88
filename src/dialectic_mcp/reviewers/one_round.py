"""One round with the model on a scratch database, with no server. If the model fails, `ModelFailure` is raised."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from dialectic_mcp.machine.location import locate
from dialectic_mcp.reviewers.answer import ModelAnswer
from dialectic_mcp.reviewers.turn import ModelReviewer
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.moves import Thesis
from dialectic_mcp.service.agents import checking_in
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.replies import SessionReply
from dialectic_mcp.service.reviews import model_turns, moves, opening, review_views
from dialectic_mcp.service.reviews.model_turns import ModelTurn
from dialectic_mcp.service.work import Work
from dialectic_mcp.settings import ReviewerTable, Settings

_AUTHOR = Caller("author", "configured")
_STEP = checking_in.SelfReport("make migrate: lock timeout on the orders table", "failure", exit_code=2)
_REASONING = "I ran the same migration again without reading its error. I will end the stale session first."
_ROOT_CAUSE = "A stale session holds the lock on the orders table"
_NO_PURPOSE = "The author gave no account of this work. Judge it by what it is evidently meant to do."
# Nobody else has the scratch database, so the lease need not run out.
_LEASE_SECONDS = 86400.0


def of_sample(reviewer: ReviewerTable) -> ModelAnswer:
    """Have the reviewer answer a stuck agent, as it would in a server."""
    with scratch_service(reviewer) as service:
        return anyio.run(ModelReviewer(service).play, _claim(service, _open_review(service)))


def of_work(reviewer: ReviewerTable, work: Frozen, purpose: str | None) -> SessionReply:
    """Have the reviewer look once at changes or a document, and return the review as that leaves it."""
    with scratch_service(reviewer) as service:
        turn = first_turn(service, work, purpose)
        anyio.run(ModelReviewer(service).play, turn)
        review = service.read(_as_its_author, turn.review_id)
    # Nobody can make the next move in a database that is gone.
    return review.model_copy(update={"next": "", "operator_command": None})


def _as_its_author(work: Work, review_id: str) -> SessionReply:
    review = work.review(review_id)
    return review_views.session(work, review, work.author(review))


def first_turn(service: Service, work: Frozen, purpose: str | None) -> ModelTurn:
    """Open a review of the work, and claim the model's move in it."""
    thesis = Thesis(purpose or _NO_PURPOSE)
    opened = service.write(moves.request_review, _AUTHOR, opening.ReviewRequest(work=work), thesis)
    return _claim(service, opened.session_id)


@contextmanager
def scratch_service(reviewer: ReviewerTable) -> Iterator[Service]:
    """Open a database that lasts as long as the block."""
    with (
        TemporaryDirectory(prefix="dialectic-round-") as folder,
        Service(Settings(db=locate(str(Path(folder) / "round.db")), reviewer=reviewer)) as service,
    ):
        yield service


def _claim(service: Service, review_id: str) -> ModelTurn:
    turn = service.write(model_turns.claim, review_id, _LEASE_SECONDS)
    assert turn, "a lone author's thesis waits for the model"
    return turn


def _open_review(service: Service) -> str:
    """Fail one step until the agent is paused, file its thesis, and return the review's id."""
    reply = service.write(checking_in.check_in, _AUTHOR, _STEP)
    while reply.verdict != "pause":
        reply = service.write(checking_in.check_in, _AUTHOR, _STEP)
    thesis = Thesis(_REASONING, _ROOT_CAUSE, tuple(reply.suggested_conditions or ()))
    return service.write(moves.make_move, _AUTHOR, thesis).session_id
