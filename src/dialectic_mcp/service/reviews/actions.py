"""What a review of a high-stakes action is about: its folder, its denial, and earlier reviews of the same."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.gate.builtin import examine
from dialectic_mcp.rules.gate.model import Place
from dialectic_mcp.rules.masking import MASK, mask
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Move, Thesis
from dialectic_mcp.rules.shell import places
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries

# How many of the author's latest reviews of actions are searched for another spelling.
REMEMBERED = 200
# Shown for a folder of which only the hash is left, so that the approval does not look like one for any.
NOT_STORED = "the folder of its denial, whose name is not stored"
# A secret stands between spaces or quotes, or is a run of the characters that secrets usually have.
_CANDIDATES = [
    re.compile(form) for form in (r"\S+", r"""[^\s'"`()]+""", r"[\w!#%*+^~-]+", r"""(?<=['"`])[^'"`\n]+""")
]


def describe(work: Work, review: Review, author: Agent, action: str) -> None:
    """Give a new review its masked action, and the folder of its latest denial or else the author's last one."""
    review.action = action
    seen = agent_queries.presence_of(work.tx, author.id)
    last_folder = seen.cwd if seen.watched else None
    if denial := approvals.denial_of(author, review.action_key):
        review.denial, review.folder_key, review.built_in = denial.step, denial.folder, denial.built_in
        excerpt = evidence.excerpt_of(work, author.id, denial.step)
        review.folder = excerpt.folder if excerpt else None
    else:
        review.folder_key = approvals.folder_key(last_folder)
    if last_folder and approvals.folder_key(last_folder) == review.folder_key:
        review.folder = mask(last_folder)
    if work.settings.gate.builtin and not review.built_in:
        folder = places.normal(review.folder or "/project")
        review.built_in = bool(
            examine(action, Place(folder, folder, "/home/user"), allow=work.settings.gate.allow)
        )
    if review.folder_key and not review.folder:
        review.folder = NOT_STORED


def without_its_secret(review: Review, text: str) -> str:
    """Mask the action's secret where a later text repeats it with no label.

    The secret is not stored. A word is known to be it if, put in place of the masks, it gives the action's hash.
    """
    action = review.action or ""
    if MASK not in action:
        return text
    words = {word for form in _CANDIDATES for word in form.findall(text)}
    words |= {word.rstrip(".,;:!?") for word in words} | {word[:-1] for word in words}
    found = [word for word in words if approvals.action_key(action.replace(MASK, word)) == review.action_key]
    return mask(text, found) if found else text


def move_without_secret(review: Review, move: Move) -> Move:
    """Mask the action's secret in a move's prose. Conditions stay as they are, since they are measured."""
    prose: dict[str, Any] = {"reasoning": without_its_secret(review, move.reasoning)}
    if isinstance(move, Thesis):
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
    return bool(one.action and other.action) and approvals.is_same_action(
        one.action or "", other.action or ""
    )
