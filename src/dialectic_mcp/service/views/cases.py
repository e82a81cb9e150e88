"""A case: one thing that the operator can settle, as it is on a screen.

Its `Basis` goes to the screen with it, and comes back with the decision. `operator/acting.py` refuses a decision whose
`Basis` is no longer true.
"""

from collections.abc import Sequence
from dataclasses import field
from hashlib import sha256
from typing import Literal

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import offers
from dialectic_mcp.rules.review.model import Review, ThesisClaim
from dialectic_mcp.rules.review.moves import require_within_limits
from dialectic_mcp.rules.review.subjects import ActionSubject, WorkSubject
from dialectic_mcp.service.agents import agent_views, evidence
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.operator.commands import NO_TERMS
from dialectic_mcp.service.replies import ConditionView
from dialectic_mcp.service.views import inbox, matters, work_under_review
from dialectic_mcp.service.views.inbox import InboxItem
from dialectic_mcp.service.work import Work

NO_PAUSE = "none"


@immutable
class Basis:
    """What a decision is about. `detail` is a digest of what can change under the same ids."""

    pause_id: str
    terms_id: str = NO_TERMS
    detail: str = ""


@immutable
class Case:
    """A pause, an open review or a term's evidence, with what is needed to settle it."""

    # The same for as long as it is the same matter, even as a pause goes to review.
    key: str
    agent: str
    # The act that settles it.
    act: Literal["approve", "resume", "pause", "judge"]
    basis: Basis
    # Why it needs a person, if it does.
    item: InboxItem | None = None
    # For evidence: its term. For an open review: the rest.
    condition_id: str | None = None
    session_id: str | None = None
    claims: list[ThesisClaim] = field(default_factory=list)
    # The latest terms, checked against this moment. A resume drops those that have a problem.
    terms: list[ConditionView] = field(default_factory=list)
    has_seat: bool = False
    may_answer: bool = False
    # For a review of work: the version that is decided on, and the concerns that are open.
    version: str | None = None
    open_remarks: list[work_under_review.Remark] = field(default_factory=list)


@immutable
class CheckedTerms:
    """How typed terms are read, and others that would rule out the cause of a pause if these do not."""

    conditions: list[ConditionView]
    suggested: list[str]


def of_item(work: Work, item: InboxItem) -> Case:
    """Make the case of one inbox item."""
    agent = work.agent(item.agent)
    if item.need == "idle_terms":
        return Case(f"idle-{agent.id}", agent.name, "pause", basis_of_agent(agent), item)
    if item.session_id is None:
        return of_agent(agent, item)
    review = work.review(item.session_id)
    if item.need != "attest":
        return of_review(work, review, item)
    assert item.conditions, "an item of evidence has its term"
    term = item.conditions[0]
    basis = basis_of_evidence(agent, term.evidence)
    return Case(f"term-{term.id}", agent.name, "judge", basis, item, condition_id=term.id)


def of_agent(agent: Agent, item: InboxItem | None = None) -> Case:
    """Make the case for pausing an agent, or for lifting its pause."""
    if agent.pause is None:
        return Case(f"agent-{agent.id}", agent.name, "pause", basis_of_agent(agent), item)
    return Case(f"pause-{agent.pause.id}", agent.name, "resume", basis_of_agent(agent), item)


def of_review(work: Work, review: Review, item: InboxItem | None = None) -> Case:
    """Make the case of an open review."""
    has_seat = deciding.has_seat(review)
    terms = _rechecked(work, review)
    return Case(
        key=f"pause-{review.pause.id}" if review.pause else f"review-{review.id}",
        agent=review.author,
        act="resume" if review.pause else "approve",
        basis=_basis_with(work, review, terms),
        item=item,
        session_id=review.id,
        claims=review.claims,
        terms=[agent_views.condition_view(each) for each in terms],
        has_seat=has_seat,
        may_answer=bool(review.claims) and (review.reviewer_may_move or not has_seat),
        version=_version(review),
        open_remarks=[each for each in work_under_review.remarks(work, review) if each.fate == "open"],
    )


def in_review(work: Work, review: Review) -> list[Case]:
    """List what the operator can settle in a review, whether or not it waits for that."""
    if review.mode == "internal":
        return []
    items = inbox.of_review(work, review)
    if review.is_open and not items:
        return [of_review(work, review)]
    return [of_item(work, item) for item in items]


def basis_of_agent(agent: Agent) -> Basis:
    """Return what a pause or a resume is about: the agent's own pause, if it has one."""
    return Basis(agent.pause.id if agent.pause else NO_PAUSE)


def basis_of_review(work: Work, review: Review) -> Basis:
    """Return what a decision is about: the author's pause, the stakes or the work, and the terms that pass."""
    return _basis_with(work, review, _rechecked(work, review))


def basis_of_evidence(author: Agent, given: str | None) -> Basis:
    """Return what a verdict is about. An author can replace its evidence until it is judged."""
    return Basis(basis_of_agent(author).pause_id, detail=_digest(given or ""))


def check_terms(work: Work, name: str, texts: Sequence[str]) -> CheckedTerms:
    """Read terms as a resume of this agent would, and suggest some that rule out the cause of its pause."""
    require_within_limits("", texts)
    agent = work.agent(name)
    live = evidence.own_live(work, agent)
    conditions = check(texts, live)
    views = [agent_views.condition_view(each) for each in conditions]
    pause = agent.pause
    if pause is None or not pause.automatic or offers.lifts_pause(conditions, pause, live):
        return CheckedTerms(views, [])
    return CheckedTerms(views, offers.suggested_terms(pause, live))


def _version(review: Review) -> str | None:
    return review.subject.version if isinstance(review.subject, WorkSubject) else None


def _work_shown(work: Work, review: Review) -> tuple[str | None, list[str]] | None:
    """Return the version of the work, and the concerns that others than the operator have raised about it."""
    if not review.of_work:
        return None
    raisers = work_under_review.raisers(work, review)
    return _version(review), [key for key, (_, kind) in raisers.items() if kind != "operator"]


def _rechecked(work: Work, review: Review) -> list[Condition]:
    return recheck(review.terms, work.live(work.author(review))) if review.terms else []


def _basis_with(work: Work, review: Review, terms: Sequence[Condition]) -> Basis:
    passing = [each.problem is None for each in terms]
    # New changes in a file that is listed already change only its mark.
    loss = review.subject.loss if isinstance(review.subject, ActionSubject) else None
    detail = _digest(
        ascii(
            (passing, _work_shown(work, review), matters.stakes_of(work, review).stakes, loss and loss.marks)
        )
    )
    return Basis(basis_of_agent(work.author(review)).pause_id, review.terms_id or NO_TERMS, detail)


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]
