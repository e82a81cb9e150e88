"""Reviews that are stored as a block, although nobody refused anything."""

from sqlalchemy import func, select

from dialectic_mcp.store.tables import reviews
from dialectic_mcp.store.transaction import Transaction


def count(tx: Transaction) -> int:
    """Count the reviews that their author withdrew, or whose dispute went away."""
    withdrawn = select(func.count()).where(reviews.c.outcome == "block", reviews.c.ended_by == "withdrawn")
    return int(tx.query(withdrawn).scalar_one())
