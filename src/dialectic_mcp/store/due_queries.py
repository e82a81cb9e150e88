"""Finding whatever is past its deadline."""

from typing import NamedTuple

from sqlalchemy import text

from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.transaction import Transaction

_OVERDUE = Prepared(
    text(
        "SELECT 'review', id, NULL FROM reviews WHERE due_at <= :now "
        "UNION ALL SELECT 'agent', id, root_id FROM agents WHERE due_at <= :now LIMIT :most"
    )
)


class Due(NamedTuple):
    """A review or an agent whose deadline has come. Only an agent has a `root_id`."""

    kind: str
    key: str
    root_id: str | None


def overdue(tx: Transaction, now: float, most: int) -> list[Due]:
    """List up to `most` things whose deadline has come."""
    if now < tx.nothing_due_before:
        return []
    return [Due(*row) for row in tx.rows(_OVERDUE, {"now": now, "most": most})]
