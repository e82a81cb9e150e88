"""The evidence reviewer's turn: gathering the record that it argues from."""

from dialectic_mcp.rules.agents.model import Agent, Pause
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.review import evidence
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Move
from dialectic_mcp.rules.review.table import Stage
from dialectic_mcp.service.agents.evidence import MOST_STEPS, excerpt_of, own_live
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import excerpt_queries, review_queries


def next_move(work: Work, review: Review, author: Agent) -> Move:
    """Return the move that the evidence reviewer makes now."""
    assert review.pause, "the evidence reviewer is seated only on a pause"
    record = _record(work, review, review.pause)
    if review.stage is Stage.SEATED:
        return evidence.antithesis(review, review.pause, author, record)
    return evidence.synthesis(review, review.pause, own_live(work, author), record)


def _record(work: Work, review: Review, pause: Pause) -> evidence.Record:
    excerpt = excerpt_of(work, review.author_id, pause.to_rule_out.step)
    if excerpt is None:
        return evidence.Record()
    steps = excerpt_queries.latest(work.tx, work.kept, review.author_id, "step", pause.at, MOST_STEPS)
    first_failure = next((each.at for each in steps if each.excerpt.error), pause.at)
    edits = [each.key for each in steps if each.excerpt.edits and first_failure < each.at < pause.at]
    moves = [each.event for each in review_queries.events_of(work.tx, review.id)]
    said = [
        each.reasoning for each in moves if isinstance(each, of_reviews.MoveMade) and each.role == "author"
    ]
    said += [review.root_cause or "", review.issue or ""]
    return evidence.Record(excerpt, len(edits), edits[-1] if edits else None, tuple(said))
