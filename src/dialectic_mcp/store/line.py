"""How a transaction's statements reach the database. This plain way runs each at once."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection

from dialectic_mcp.store.prepared import Prepared, Values

# Looks at a statement's cursor. What it raises ends the transaction.
Check = Callable[[Any], None]


class Line:
    """Runs statements in the order in which they are given. `BatchedLine` does so in fewer round trips."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def connection(self) -> Connection:
        """Return the connection for any other statement, with everything before that done."""
        return self._connection

    def rows(self, statement: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        """Run a query that takes no lock, and return its rows."""
        return statement.rows(self._connection, values)

    def locked_rows(self, statement: Prepared, values: Values) -> Sequence[Sequence[Any]]:
        """Run a query that locks, and return its rows."""
        return statement.rows(self._connection, values)

    def read_ahead(self, statement: Prepared, values: Values) -> None:
        """Say that `rows` will probably be asked for this."""

    def send(self, statement: Prepared, values: Values, check: Check | None = None) -> None:
        """Run a statement whose result nobody waits for. Its `check` runs before the commit."""
        cursor = statement.run(self._connection, values)
        if check:
            check(cursor)

    def before_commit(self) -> None:
        """Fail if the server has ended the transaction. A commit that fails so would leave its result unknown."""

    def commit(self) -> None:
        """Make everything that was sent durable."""
        self._connection.commit()
