"""Writing statements out for one connection to PostgreSQL, with their values quoted in by the driver.

Planning a hot statement costs the server more than running it. So a connection that keeps its server
process prepares each statement in the batch that first uses it, and later only names it.
"""

import time
from typing import Any

from psycopg import Connection
from psycopg.adapt import Transformer

from dialectic_mcp.store.prepared import Values

# A plan made for a small table scans it, and the server keeps that plan until the table is next analysed.
PLAN_SECONDS = 60.0


class Speller:
    """Spells one connection's statements, and knows which of them its server process has prepared."""

    def __init__(self, driver: Connection[Any], *, prepares: bool) -> None:
        self._quote = Transformer(driver).as_literal
        self._prepares = prepares
        # The name of each prepared statement, by its text.
        self._names: dict[str, str] = {}
        # Some of those are prepared by a batch that has not run yet.
        self._pending = False
        self._since = time.monotonic()

    def spell(self, text: str, values: Values) -> list[str]:
        """Return the statements that run this text. The last one gives its result."""
        quoted = {name: self._quote(each).decode() for name, each in values.items()}
        if not self._prepares:
            return [text % quoted]
        statements = []
        name = self._names.get(text)
        if name is None:
            if not self._names:
                statements.append("DEALLOCATE ALL")
            name = self._names[text] = f"s{len(self._names)}"
            self._pending = True
            numbered = {key: f"${number}" for number, key in enumerate(values, 1)}
            statements.append(f"PREPARE {name} AS {text % numbered}")
        arguments = f"({','.join(quoted.values())})" if quoted else ""
        return [*statements, f"EXECUTE {name}{arguments}"]

    def ran(self) -> None:
        """Note that the batch has run to its end."""
        self._pending = False

    def start(self) -> None:
        """Start a transaction, and prepare everything anew if the plans are old or the last batch was never sent."""
        if self._pending or time.monotonic() - self._since > PLAN_SECONDS:
            self.forget()

    def forget(self) -> None:
        """Prepare everything anew. A batch that failed may have prepared some, or met one that no longer fits."""
        self._names.clear()
        self._pending = False
        self._since = time.monotonic()
