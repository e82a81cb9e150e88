"""What came of an intervention. It is worked out when it is read, from what the record has since."""

from typing import NamedTuple

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.events.base import Event
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.rules.review import flow
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.reviews import frozen_work
from dialectic_mcp.service.views import work_under_review
from dialectic_mcp.service.views.wording import outcome_word, span
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import activity_queries, event_queries, excerpt_queries, review_queries
from dialectic_mcp.store.kinds import REVIEW
from dialectic_mcp.store.tail import Committed

# How many of the steps that follow an intervention are read, to see what came of it.
STEPS_AHEAD = 20


class Result(NamedTuple):
    """What came of an intervention, in a word and in a sentence, and the review in which that was settled."""

    word: str
    detail: str | None = None
    session_id: str | None = None


def of_action(work: Work, review: Review) -> Result:
    """Say what has become of the action that a review is about."""
    if review.outcome != "resume":
        return _not_approved(work, review)
    by = _decider(review)
    if event_queries.landmark_of_review(work.tx, review.author_id, of_agents.ApprovalUsed, review.id):
        return Result("ran", f"Approved by {by}, and let through once.", review.id)
    if event_queries.landmark_of_review(work.tx, review.author_id, of_agents.ApprovalRevoked, review.id):
        return Result("blocked", f"Approved by {by}, but revoked before it ran.", review.id)
    if any(each.review_id == review.id for each in approvals.unused(work.author(review), work.now)):
        return Result("approved", f"Approved by {by}, and not run yet.", review.id)
    return Result("approved", f"Approved by {by}, but the approval expired unused.", review.id)


def review_of_hold(work: Work, row: Committed) -> Review | None:
    """Find the review that a held call led to, or that a yes in the host's prompt would settle."""
    if review_id := getattr(row.event, "session_id", None):
        return work.tx.find(REVIEW, review_id)
    if row.event.gist == of_agents.UNREVIEWED:
        latest = reversed(frozen_work.latest(work, row.key, "changes:"))
        return next((each for each in latest if each.resolved_at is None or each.resolved_at >= row.at), None)
    denial = next((each for each in row.changed.get("denied", ()) if each["step"] == row.request_key), None)
    if denial is None:
        return None
    review = activity_queries.review_after(work.tx, row.key, f"action:{denial['action']}", row.at)
    if review and isinstance(row.event, of_agents.UserPrompted):
        # A yes is recorded within its turn. A later one answers another question.
        _, end = _rest_of_turn(work, row)
        if end is not None and review.opened_at > end:
            return None
    return review


def of_hold(work: Work, row: Committed, call: Excerpt | None, review: Review | None) -> Result:
    """Say whether a held call waits, was approved, ran, was blocked or was dropped."""
    if row.event.gist == of_agents.BLOCKED:
        return Result("blocked", "The operator had blocked it before.")
    if row.event.gist == of_agents.OPERATORS:
        return Result("blocked", "Only the operator may run it.")
    if review and review.action:
        return of_action(work, review)
    if review is None:
        return _without_review(work, row, call)
    if review.outcome != "resume":
        return _not_approved(work, review)
    if not review.of_work or _ran_after(work, row.key, call, review.resolved_at or row.at):
        return Result("ran", f"After a review by {_decider(review)}.", review.id)
    return Result("approved", f"Its changes were approved by {_decider(review)}.", review.id)


def of_send_back(work: Work, row: Committed) -> Result:
    """Say what an agent did after its turn was sent back."""
    turn, end = _rest_of_turn(work, row)
    if any(isinstance(each, of_agents.CheckedIn) for each in turn):
        return Result("went on", "The agent went back to work.")
    if end is not None:
        return Result("stopped", "The agent ended its turn with no further step.")
    return Result("waiting", "The agent has taken no step since.")


def of_pause(work: Work, row: Committed) -> Result:
    """Say whether a pause was lifted, and how."""
    lifted = event_queries.landmark_after(work.tx, row.key, of_agents.Resumed, row.seq)
    another = event_queries.landmark_after(work.tx, row.key, of_agents.Paused, row.seq)
    if another and (lifted is None or another.seq < lifted.seq):
        return Result("replaced", "Another pause took its place.")
    if lifted is None:
        return Result("waiting", "It is still paused.")
    assert isinstance(lifted.event, of_agents.Resumed)
    review_id = lifted.event.session_id
    how = "in a review" if review_id else "by the operator"
    return Result("resumed", f"Lifted {how} after {span(lifted.at - row.at)}.", review_id)


def of_review(work: Work, review: Review) -> Result:
    """Say how a review ended, with what it found in work, or else why the operator decided as they did."""
    word = "waiting" if review.is_open else outcome_word(review.outcome, review.ended_by, review.unopposed)
    if review.of_work and (review.concerns or review.outcome == "resume"):
        detail: str | None = work_under_review.tally([each.fate or "open" for each in review.concerns])
    else:
        detail = _awaited(review) if review.is_open else _operator_reason(work, review)
    return Result(word or "resolved", detail, review.id)


def _not_approved(work: Work, review: Review) -> Result:
    if review.is_open:
        return Result("waiting", _awaited(review), review.id)
    if review.ended_by == "withdrawn":
        return Result("dropped", "The agent withdrew its request.", review.id)
    by, reason = _decider(review), _operator_reason(work, review)
    return Result("blocked", f"By {by}: {reason}" if reason else f"By {by}.", review.id)


def _without_review(work: Work, row: Committed, call: Excerpt | None) -> Result:
    if isinstance(row.event, of_agents.UserPrompted):
        return Result("dropped", "You were asked in the host's prompt, and it has not run.")
    if _ran_after(work, row.key, call, row.at):
        return Result("ran", "It ran later, when nothing held it any more.")
    return Result("dropped", "It did not run, and no review was asked for.")


def _ran_after(work: Work, agent_id: str, call: Excerpt | None, at: float) -> bool:
    if call is None or not (call.command or call.path):
        return False
    return _what(call) in map(
        _what, excerpt_queries.next_steps(work.tx, work.kept, agent_id, at, STEPS_AHEAD)
    )


def _what(call: Excerpt) -> tuple[str | None, ...]:
    return call.tool, call.command, call.path, call.folder


def _rest_of_turn(work: Work, row: Committed) -> tuple[list[Event], float | None]:
    """Return the next events of the same turn, and the time at which it ended if that was soon."""
    turn: list[Event] = []
    for each in event_queries.between(work.tx, row.key, row.seq + 1, row.seq + STEPS_AHEAD):
        if isinstance(each.event, of_agents.TurnEnded | of_agents.UserAsked):
            return turn, each.at
        turn.append(each.event)
    return turn, None


def _awaited(review: Review) -> str:
    return "It needs you." if flow.needs_operator(review) else "Its review is under way."


def _decider(review: Review) -> str:
    return "the operator" if review.ended_by == "operator" or review.seat is None else review.seat.name


def _operator_reason(work: Work, review: Review) -> str | None:
    if review.ended_by != "operator":
        return None
    events = (each.event for each in reversed(review_queries.events_of(work.tx, review.id)))
    return next((each.reasoning for each in events if isinstance(each, of_reviews.Decided)), None)
