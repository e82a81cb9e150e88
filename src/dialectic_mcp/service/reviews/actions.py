"""What a review of a high-stakes action is about: its folder, its denial, and earlier reviews of the same."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent, Weighing
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.masking import MASK, mask, mask_path, secrets_in
from dialectic_mcp.rules.observation.actions import Action, Sealed
from dialectic_mcp.rules.observation.excerpts import masked_action
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Move, Thesis
from dialectic_mcp.rules.review.subjects import ActionSubject
from dialectic_mcp.rules.review.subjects.action import ANYBODY
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries

# How many of the author's latest reviews of actions are searched for another spelling.
REMEMBERED = 200
# Shown for a folder of which only the hash is left, so that the approval does not look like one for any.
NOT_STORED = "the folder of its denial, whose name is not stored"
NO_ARGUMENTS = "(its latest denied call, whose arguments are not stored)"
# A secret stands between spaces or quotes, or is a run of the characters that secrets usually have.
_CANDIDATES = [
    re.compile(form) for form in (r"\S+", r"""[^\s'"`()]+""", r"[\w!#%*+^~-]+", r"""(?<=['"`])[^'"`\n]+""")
]


def describe(work: Work, author: Agent, action: str) -> ActionSubject:
    """Make the subject for an action: masked, in the folder of its latest denial or else the author's last."""
    subject = ActionSubject(masked_action(action), approvals.key_meant(author, action))
    subject.secrets = _hashed_secrets(subject.key, action)
    seen = agent_queries.presence_of(work.tx, author.id)
    last_folder = seen.cwd if seen.watched else None
    subject.folder_key = approvals.folder_key(last_folder)
    denial = approvals.denial_of(author, subject.key)
    if denial and (denial.folder == subject.folder_key or not denial.untried):
        subject.folder_key = denial.folder
        subject.loss = subject.shown[ANYBODY] = Weighing(denial.step, denial.marks)
        excerpt = evidence.excerpt_of(work, author.id, denial.step)
        subject.folder = excerpt.folder if excerpt else None
    if denial and subject.key != approvals.action_key(action):
        excerpt = evidence.excerpt_of(work, author.id, denial.step)
        subject.text = (
            excerpt and (excerpt.whole_command or excerpt.command)
        ) or f"{subject.text} {NO_ARGUMENTS}"
    if last_folder and approvals.folder_key(last_folder) == subject.folder_key:
        subject.folder = mask_path(last_folder)
    if subject.folder_key and not subject.folder:
        subject.folder = NOT_STORED
    return subject


# A request is described for its weighing, and again while it holds the write lock.
@lru_cache(maxsize=2)
def _hashed_secrets(key: str, action: str) -> tuple[str, ...]:
    return tuple(digest(key + each) for each in secrets_in(action))


def as_reviewed(action: Action | Sealed, excerpt: Excerpt) -> str:
    """Return the text that a review of this action would have. Of a remote one, only the excerpt is known."""
    if isinstance(action, Sealed):
        return excerpt.whole_command or excerpt.command or action.text
    return masked_action(action.text)


def operators_block(work: Work, author_id: str, action: str) -> str | None:
    """Return the reason for which the operator blocked this masked action, unless it has been approved since."""
    decisive = [
        each
        for each in islice(review_queries.resolved_actions(work.tx, author_id), REMEMBERED)
        if (each.outcome == "resume" or _is_operators_block(each))
        and approvals.is_same_action(each.action or "", action)
    ]
    last = max(decisive, key=_ended, default=None)
    if last is None or last.outcome == "resume":
        return None
    events = (each.event for each in review_queries.events_of(work.tx, last.id))
    reasons = [
        each.reasoning for each in events if isinstance(each, of_reviews.Decided | of_reviews.EndingMade)
    ]
    return reasons[-1] if reasons and reasons[-1] else "No reason was given."


def earlier_block(work: Work, review: Review) -> str | None:
    """Return the reason of the operator's block that stands against the action of an open review."""
    if not (review.action and review.is_open and (review.past.by_operator or review.past.blocks)):
        return None
    return operators_block(work, review.author_id, review.action)


def _is_operators_block(review: Review) -> bool:
    from_the_seat = review.reviewer_kind == "operator" and review.ended_by == "refutation"
    return review.outcome == "block" and (review.ended_by == "operator" or from_the_seat)


def without_its_secret(review: Review, text: str) -> str:
    """Mask the action's secrets where a later text repeats one with no label.

    No secret is stored, so a word is known to be one by its hash.
    """
    action = review.subject
    if not isinstance(action, ActionSubject) or MASK not in action.text:
        return text
    words = {word for form in _CANDIDATES for word in form.findall(text)}
    words |= {word.rstrip(".,;:!?") for word in words} | {word[:-1] for word in words}
    found = [word for word in words if _is_secret_of(action, word)]
    return mask(text, found) if found else text


def _is_secret_of(action: ActionSubject, word: str) -> bool:
    # An action that was asked for by its tool's name alone has no hashes of secrets, but has its own.
    fills_the_mask = approvals.action_key(action.text.replace(MASK, word)) == action.key
    return fills_the_mask or digest(action.key + word) in action.secrets


def move_without_secret(review: Review, move: Move) -> Move:
    """Mask the action's secret in a move's prose. A condition is measured as written, so one that has it is refused."""
    if any(without_its_secret(review, each) != each for each in getattr(move, "conditions", ())):
        raise Refusal("bad_conditions", "a condition repeats a secret of the action. Word it without that.")
    prose: dict[str, Any] = {"reasoning": without_its_secret(review, move.reasoning)}
    if isinstance(move, Thesis) and move.root_cause:
        prose["root_cause"] = without_its_secret(review, move.root_cause)
    return replace(move, **prose)


def last_resolved(work: Work, review: Review) -> Review | None:
    """Find the review of this action by its author, in any spelling, that was the last to end."""
    last = review_queries.last_resolved_on(work.tx, review.author_id, review.matter)
    for each in islice(review_queries.resolved_actions(work.tx, review.author_id), REMEMBERED):
        # From here on they were over before the one that is found began.
        if last and _ended(each) < last.opened_at:
            break
        if is_alike(each, review) and (last is None or _ended(each) > _ended(last)):
            last = each
    return last


def _ended(review: Review) -> float:
    return review.resolved_at or 0.0


def is_alike(one: Review, other: Review) -> bool:
    """Say whether two reviews are of the same action, however it is spelled."""
    if not (one.action and other.action):
        return False
    return approvals.is_same_action(one.action, other.action)
