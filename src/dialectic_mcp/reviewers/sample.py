"""A sample review on a scratch database, to see whether a reviewer works before it is relied on."""

from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from dialectic_mcp.location import locate
from dialectic_mcp.reviewers.answer import ModelAnswer
from dialectic_mcp.reviewers.turn import ModelReviewer
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.review.moves import Thesis
from dialectic_mcp.service.agents import checking_in
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.reviews import model_turns, moves
from dialectic_mcp.settings import ReviewerTable, Settings

_AUTHOR = Caller("sample", "configured")
_STEP = checking_in.Report("make migrate: lock timeout on the orders table", "failure", exit_code=2)
_REASONING = "I ran the same migration again without reading its error. I will end the stale session first."
_ROOT_CAUSE = "A stale session holds the lock on the orders table"
# For an answer and its repair, with time to spare.
_LEASE_IN_TIMEOUTS = 4


def try_out(reviewer: ReviewerTable) -> ModelAnswer:
    """Have the reviewer answer a stuck agent, as it would in a server. Raises `ModelFailure` if it cannot."""
    with TemporaryDirectory(prefix="dialectic-sample-") as folder:
        settings = Settings(db=locate(str(Path(folder) / "sample.db")), reviewer=reviewer)
        with Service(settings) as service:
            review_id = _open_review(service)
            turn = service.write(model_turns.claim, review_id, reviewer.timeout * _LEASE_IN_TIMEOUTS)
            assert turn, "a lone author's thesis waits for the model"
            return anyio.run(ModelReviewer(service).play, turn)


def _open_review(service: Service) -> str:
    """Fail one step until the agent is paused, file its thesis, and return the review's id."""
    reply = service.write(checking_in.check_in, _AUTHOR, _STEP)
    while reply.verdict != "pause":
        reply = service.write(checking_in.check_in, _AUTHOR, _STEP)
    thesis = Thesis(_REASONING, _ROOT_CAUSE, tuple(reply.suggested_conditions or ()))
    return service.write(moves.make_move, _AUTHOR, thesis).session_id
