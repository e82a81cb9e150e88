"""Keeping the texts of work under review. They are excerpts of its author's, so no hash covers them and they expire."""

from collections.abc import Sequence
from functools import cache

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import func, select

from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.tables import excerpts, reviews
from dialectic_mcp.store.transaction import Transaction

_SORT = "work"
# The length of a review's id, with which each key starts.
_ID_LENGTH = 12


def keep(tx: Transaction, review: Review, work: Frozen, now: float, expires_at: float) -> None:
    """Keep the texts of the review's present round, in place of any that it has."""
    key = _key(review, review.answers)
    tx.change(excerpts.delete().where(excerpts.c.agent_id == review.author_id, excerpts.c.key == key))
    row = {"agent_id": review.author_id, "key": key, "at": now, "expires_at": expires_at, "sort": _SORT}
    tx.change(
        excerpts.insert().inline(), {**row, "doc": _adapter().dump_json(work, exclude_defaults=True).decode()}
    )


def find(tx: Transaction, kept: Kept, review: Review, answers: int) -> Frozen | None:
    """Find the texts as they were after this many answers of the author. Damaged ones count as erased."""
    mine = (excerpts.c.agent_id == review.author_id, excerpts.c.key == _key(review, answers))
    doc = tx.query(select(excerpts.c.doc).where(*mine, kept.clause)).scalar()
    try:
        return _adapter().validate_json(doc) if doc else None
    except ValidationError:
        return None


def erase(tx: Transaction, review: Review) -> None:
    """Delete the texts of all the review's rounds."""
    keys = [_key(review, answers) for answers in range(review.answers + 1)]
    tx.change(excerpts.delete().where(excerpts.c.agent_id == review.author_id, excerpts.c.key.in_(keys)))


def erase_of_pruned(tx: Transaction, review_ids: Sequence[str]) -> None:
    """Delete the texts of reviews that are about to be pruned."""
    authors = select(reviews.c.author_id).where(reviews.c.id.in_(review_ids))
    theirs = (excerpts.c.agent_id.in_(authors), excerpts.c.sort == _SORT)
    tx.change(excerpts.delete().where(*theirs, func.substr(excerpts.c.key, 1, _ID_LENGTH).in_(review_ids)))


def _key(review: Review, answers: int) -> str:
    return f"{review.id}.{answers}"


@cache
def _adapter() -> TypeAdapter[Frozen]:
    return TypeAdapter(Frozen)
