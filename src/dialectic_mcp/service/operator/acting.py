"""Settling a case from a screen.

Each act locks what it is about, refuses if that is no longer what the screen showed, and then runs the use
case of the matching command. It returns a sentence that says what it did.
"""

from dataclasses import replace
from typing import Literal

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis, require_within_limits
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.replies import SessionReply
from dialectic_mcp.service.reviews import attesting, losses
from dialectic_mcp.service.views import cases, copies
from dialectic_mcp.service.views.cases import Basis
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries
from dialectic_mcp.undo import restoring
from dialectic_mcp.undo.copies import Copies

_LOOK_AGAIN = "Your answer was not recorded. Read it again, then decide."


@immutable
class Submission:
    """What an operator sent. `target` is a review's id, an agent's name or a term's id, as the act needs."""

    target: str
    basis: Basis
    reason: str
    by: str | None = None
    terms: tuple[str, ...] = ()
    concerns: tuple[str, ...] = ()
    # The claim that the concerns contradict; if None, the server finds the nearest for each.
    claim: str | None = None
    # In a review of work: new defects as they were typed, and the ids of the concerns to close.
    defects: tuple[str, ...] = ()
    closes: tuple[str, ...] = ()

    @property
    def contradicts(self) -> tuple[str, ...]:
        """The claim of each concern, as a move takes them."""
        return (self.claim,) * len(self.concerns) if self.claim else ()


def decide(work: Work, act: Submission, outcome: Literal["resume", "block"]) -> str:
    """End an open review. A resume takes the typed terms, or else the review's."""
    review = _unchanged_review(work, act)
    if outcome == "block":
        _refuse_terms(act, "a block sets no terms. Clear them to block, or let it go ahead on them.")
    session = deciding.decide(work, review.id, outcome, act.reason, act.terms, by=act.by)
    if outcome == "block":
        return f"Blocked {review.author}."
    if review.action is not None:
        return f"Approved: {review.author} may run it once, {_on_terms(session)}."
    if review.of_work:
        return f"Accepted the work of {review.author}."
    return f"Resumed {review.author} {_on_terms(session)}."


def raise_concerns(work: Work, act: Submission) -> str:
    """Take the reviewer's seat with an antithesis."""
    review = _unchanged_review(work, act)
    _refuse_terms(act, "raising concerns proposes no terms. Clear them, or send them with Agree or Disagree.")
    move = Antithesis(act.reason, act.concerns, act.contradicts)
    deciding.review_as_operator(work, review.id, move, by=act.by)
    return f"You have the seat, and {review.author} can read your antithesis."


def answer(work: Work, act: Submission, *, agrees: bool) -> str:
    """Give a synthesis as the reviewer, on the typed terms or else on those that were shown."""
    require_within_limits(act.reason, act.concerns)
    review = _unchanged_review(work, act)
    move = Synthesis(act.reason, agrees, act.terms, review.terms_id if agrees and not act.terms else None)
    move = replace(move, addresses=act.closes or None)
    session = deciding.argue(work, review.id, move, act.defects, act.concerns, act.contradicts, by=act.by)
    if session.outcome == "resume":
        return f"You both agree: {review.author} goes on {_on_terms(session)}."
    if session.outcome == "block":
        return f"The rounds ran out, so {review.author} is blocked."
    still = " The action stays denied until it agrees, or you approve." if review.action else ""
    return f"Your answer is recorded. It is the move of {review.author}.{still}"


def revoke(work: Work, act: Submission) -> str:
    """Take back an approval that is not used yet."""
    review = work.review(act.target)
    author = work.lock(review)
    if all(each.review_id != review.id for each in approvals.unused(author, work.now)):
        raise Refusal("not_your_move", "that approval was used, revoked or has expired. Nothing changed.")
    deciding.decide(work, review.id, "block", act.reason, by=act.by)
    return f"Revoked: {review.author} may not run it."


def judge(work: Work, act: Submission, *, met: bool) -> str:
    """Judge the evidence for an attested term."""
    review = work.review(act.target.partition(".")[0])
    author = work.lock(review)
    agreed = next((each for each in review.agreed if each.id == act.target), None)
    if agreed is None:
        raise Refusal("not_found", "that review has no such term. Nothing changed.")
    if agreed.state != "pending":
        raise Refusal("not_your_move", f"that term is already {agreed.state}. Nothing changed.")
    _require(act.basis, cases.basis_of_evidence(author, agreed.evidence), author, "the evidence has")
    attesting.attest_as_operator(work, agreed.id, act.reason, met=met, by=act.by)
    return f"Recorded: {review.author} {'kept' if met else 'breached'} the term."


def pause(work: Work, act: Submission) -> str:
    """Pause an agent."""
    agent = _unchanged_agent(work, act)
    deciding.pause(work, agent.name, act.reason, by=act.by)
    return f"Paused {agent.name}. Only an operator can resume it."


def resume(work: Work, act: Submission) -> str:
    """Lift an agent's pause, on the typed terms or on none."""
    agent = _unchanged_agent(work, act)
    _, session = deciding.resume(work, agent.name, act.reason, act.terms, by=act.by)
    return f"Resumed {agent.name} {_on_terms(session)}."


def restore(store: Copies, act: Submission, path: str) -> str:
    """Restore a copy, or one path of it, if that would still do what the preview showed."""
    _, steps = copies.planned(store, act.target, path)
    if copies.basis_of(steps) != act.basis:
        raise Refusal(
            "stale_terms", "the files have changed since that preview. Nothing was restored. Read it again."
        )
    restored = restoring.restore(store, steps)
    said = f"Restored {len(restored.done):,} of {len(steps):,}."
    if restored.failed:
        said += f" The first that failed: {restored.failed[0].obstacle}."
    return f"{said} What it replaced is in copy {restored.replaced.id}." if restored.replaced else said


def _refuse_terms(act: Submission, message: str) -> None:
    """Refuse typed terms that this act has no use for, which would else be lost without a word."""
    if act.terms:
        raise Refusal("invalid_argument", message)


def _unchanged_review(work: Work, act: Submission) -> Review:
    review = work.review(act.target)
    author = work.lock(review)
    if not review.is_open:
        # A block would else revoke what another operator approved a moment ago, unseen.
        raise Refusal("not_your_move", f"{_how_it_ended(work, review)}. Nothing changed.")
    _require(act.basis, cases.basis_of_review(work, review), author, "the terms or the stakes have")
    losses.note_shown(work, review)
    return review


def _unchanged_agent(work: Work, act: Submission) -> Agent:
    agent = work.agent(act.target)
    work.tx.lock(agent)
    _require(act.basis, cases.basis_of_agent(agent), agent, "the terms have")
    return agent


def _require(shown: Basis, now: Basis, agent: Agent, subject: str) -> None:
    """Refuse unless the screen showed what is true now."""
    if shown.pause_id != now.pause_id:
        change = "is under a pause that was not on your screen" if agent.pause else "is no longer paused"
        raise Refusal("stale_terms", f"{agent.name} {change}. {_LOOK_AGAIN}")
    if shown != now:
        raise Refusal("stale_terms", f"{subject} changed. {_LOOK_AGAIN}")


def _how_it_ended(work: Work, review: Review) -> str:
    events = (each.event for each in review_queries.events_of(work.tx, review.id))
    deciders = [each.agent for each in events if isinstance(each, of_reviews.Decided)]
    by = f", decided by {deciders[-1]}" if deciders else ""
    return f"this review has already ended in {review.outcome}{by}"


def _on_terms(session: SessionReply | None) -> str:
    count = len(session.conditions) if session else 0
    return f"on {count or 'no'} term{'' if count == 1 else 's'}"
