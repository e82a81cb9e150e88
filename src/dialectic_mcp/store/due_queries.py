"""Finding whatever is past its deadline."""

from collections.abc import Callable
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


def check_overdue(tx: Transaction, now: float, most: int, check: Callable[[list[Due]], None]) -> None:
    """Hand `check` up to `most` overdue things, before the transaction's next query returns.

    That costs no round trip of its own.
    """
    values = {"now": now, "most": most}
    tx.line.send(_OVERDUE, values, lambda cursor: check([Due(*row) for row in cursor.fetchall()]))
