"""What a review is about, and what earlier blocks of the same matter hand on to it."""

from dataclasses import replace
from hashlib import sha256

from dialectic_mcp.rules.agents.model import Pause
from dialectic_mcp.rules.review import flow, quotes, text
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.model import Concern, Past, Review
from dialectic_mcp.rules.review.subjects import DoubtSubject
from dialectic_mcp.rules.review.table import Act, Role

BLOCKS_BEFORE_OPERATOR = 2


def pause_matter(pause: Pause) -> str:
    """Return the matter of a review of this pause: the key that all reviews of it share."""
    return f"pause:{pause.id}"


def issue_matter(kind: str, description: str | None) -> str:
    """Return the matter of a described issue. Case and punctuation make no difference."""
    return f"{kind}:{sha256(' '.join(text.words(description or '')).encode()).hexdigest()[:32]}"


def inherit(review: Review, previous: Review | None, now: float) -> None:
    """Carry a block forward, so that asking again is no way to find an easier reviewer."""
    if previous is None or previous.outcome != "block":
        return
    # Doubts with no description cannot be told apart, so only a recent one counts as the same.
    age = now - (previous.resolved_at or now)
    if isinstance(review.subject, DoubtSubject) and not review.issue and age > review.limits.evidence_timeout:
        return
    past = previous.past
    review.past = Past(
        blocks=past.blocks + (previous.was_refused and previous.ended_by != "timeout"),
        reviewer=previous.seat if previous.answered and previous.seat else past.reviewer,
        by_operator=past.by_operator or previous.ended_by == "operator",
    )
    review.concerns = [
        Concern(f"concern-{number}", each.text, carried=True, step=each.step)
        for number, each in enumerate(previous.open_concerns, 1)
    ]
    with_operator = review.past.reviewer is not None and review.past.reviewer.kind == "operator"
    if review.past.blocks >= BLOCKS_BEFORE_OPERATOR or with_operator:
        flow.finish(review, Role.SERVER, Act.ESCALATE, now, "escalate", "policy")


def inherit_work(review: Review, previous: Review | None, work: Frozen) -> None:
    """Carry the open concerns of the last review of the same work forward, and a block by the operator."""
    if previous is None or previous.outcome != "block":
        return
    review.past = Past(by_operator=previous.past.by_operator or previous.ended_by == "operator")
    for each in previous.open_concerns:
        defect = each.defect
        if defect and (found := quotes.find(work, defect.path, defect.quote)):
            defect = replace(defect, path=found.path, line=found.line, removed=found.removed)
        carried = Concern(
            review.next_concern_id, each.text, carried=True, defect=defect, version=each.version
        )
        review.concerns.append(carried)
