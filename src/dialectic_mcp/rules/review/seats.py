"""Who may review, and the line down which a seat passes: peer, model, evidence, operator."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from dialectic_mcp.rules.agents.model import Agent, Hold
from dialectic_mcp.rules.conditions.terms import stricter
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import flow
from dialectic_mcp.rules.review.model import EVIDENCE, Review, Seat
from dialectic_mcp.rules.review.table import TALKING, Act, Role, Stage

# An agent that called within this many seconds is worth waiting for.
RECENTLY = 600.0
EVIDENCE_PAUSES_A_DAY = 3
OWN_WORK = (
    'an author cannot review its own work. If you are a subagent or another chat, call identity(name="reviewer") '
    "first, and pass its agent_token."
)
HELD_OFF = "you are held by a pause. Settle that first: get_metrics says how."


@immutable
class SeatPolicy:
    """The operator's rules on who reviews. `reviewers` are globs of agents' names, or None if unset."""

    reviewers: Sequence[str] | None
    family_may_review: bool
    # Seconds after which a review is no longer offered; 0 for never.
    abandoned_after: float = 0.0

    def admits(self, name: str) -> bool:
        """Say whether the list of reviewers, if there is one, matches this name."""
        return self.reviewers is None or any(fnmatchcase(name, glob) for glob in self.reviewers)


def is_takeable(review: Review) -> bool:
    """Say whether an agent could take the seat: it is empty, or only the evidence reviewer has it.

    A subagent has usually ended by the time that the author answers its defects, so another may judge the answers.
    """
    if review.stage in (Stage.SEAT_OPEN, Stage.NO_REVIEWER):
        return True
    if review.of_work:
        return review.stage is Stage.REVIEWER_DUE and review.reviewer_kind == "delegate"
    return review.stage in TALKING and review.reviewer_kind == "evidence"


def is_held_off(review: Review, agent: Agent, hold: Hold | None) -> bool:
    """Say whether a pause bars this reviewer. Any does, but a relative's that is itself under review."""
    return hold is not None and (
        hold.agent.id == agent.id or hold.pause.id != (review.pause and review.pause.id)
    )


def is_open_to_family(review: Review, policy: SeatPolicy) -> bool:
    """Say whether the author's own root and delegates may review this. They always may give a second opinion."""
    return review.subject.open_to_family or policy.family_may_review


def bar(review: Review, agent: Agent, hold: Hold | None, policy: SeatPolicy) -> str | None:
    """Say why this agent may not review this matter, with the remedy; None if it may."""
    earlier = review.past.reviewer
    if agent.id == review.author_id and review.of_work:
        return OWN_WORK
    if agent.id == review.author_id:
        return "an author cannot review its own thesis. Wait for a reviewer with get_session."
    if review.mode == "internal":
        return "an internal review is its author's alone. Choose another from list_sessions."
    if is_held_off(review, agent, hold):
        return HELD_OFF
    if review.of_work:
        return None
    related = agent.root_id == review.family and agent.id not in review.defenders
    if related and not is_open_to_family(review, policy):
        return "the author's own family may not review this matter. Leave it to another reviewer."
    if not policy.admits(agent.name):
        return "the operator's list of reviewers leaves you out. Leave it to another reviewer."
    if earlier and earlier.kind != "evidence" and earlier.agent_id != agent.id:
        return "this matter was blocked before, so it stays with the same reviewer. Leave it to them."
    if review.stage is Stage.SEAT_OPEN and review.first_offer not in (None, agent.id):
        return "the author of the disputed finding has this seat first. Wait for it with get_session."
    return None


def seat_for(review: Review, agent: Agent, *, approves: bool) -> Seat:
    """Return the seat that this agent would take: a delegate's in the author's family, else a peer's."""
    return Seat("delegate" if agent.root_id == review.family else "peer", agent.name, agent.id, approves)


def evidence_could_act(review: Review) -> bool:
    """Say whether the pause is of a kind that the evidence reviewer takes, given the right terms."""
    pause = review.pause
    if pause is None or review.operator_only:
        return False
    return pause.nth_today <= EVIDENCE_PAUSES_A_DAY and pause.nth_breach <= 1


def is_stricter_than_breached(review: Review) -> bool:
    """Say whether the latest terms keep what was breached, at least as eased, and ask for more.

    This is true of any review that does not follow a breach.
    """
    pause = review.pause
    if pause is None or pause.cause.kind != "breach":
        return True
    new = [reading for each in review.terms for reading in each.readings]
    kept = stricter(new, pause.breached) or stricter(new, pause.eased)
    return kept and stricter([*new, *pause.agreed], pause.agreed)


def stand_in(review: Review) -> Seat | None:
    """Return the next reviewer after the peers. After a block, only the reviewer that blocked."""
    earlier = review.past.reviewer.kind if review.past.reviewer and not review.of_work else None
    if review.limits.model and not review.model_failed and earlier in (None, "model"):
        return Seat("model", review.limits.model)
    if earlier in (None, "evidence") and evidence_could_act(review) and is_stricter_than_breached(review):
        return EVIDENCE
    return None


def vacate(review: Review) -> None:
    """Empty the seat. The reviewer's concerns stay, and nothing that it agreed to does."""
    review.latest.pop(review.reviewer_id or "", None)
    review.seat = review.stance = None
    review.syntheses, review.resisted = 0, False
    flow.reopen_assumed(review)


def unseat(review: Review, now: float) -> None:
    """Take the seat from its reviewer, and open it again. An escalated review stays with the operator."""
    vacate(review)
    if review.stage in TALKING:
        flow.step(review, Role.SERVER, Act.REOPEN, now)


def pass_on(review: Review, now: float) -> None:
    """Give the seat to the next reviewer in line. If there is none, escalate; a review of work stays open to all."""
    last_in_line = review.reviewer_kind == "evidence"
    review.model_failed = review.model_failed or review.reviewer_kind == "model"
    vacate(review)
    review.seat = None if last_in_line else stand_in(review)
    if review.seat:
        flow.step(review, Role.SERVER, Act.ASSIGN, now)
    elif review.of_work:
        flow.step(review, Role.SERVER, Act.REOPEN, now)
    else:
        flow.finish(review, Role.SERVER, Act.STRAND, now, "escalate", "no_reviewer")
