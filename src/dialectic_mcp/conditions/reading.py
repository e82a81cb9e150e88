"""The canonical form of one measured clause."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from dialectic_mcp.eisv.step import Count

Gauge = Literal["E", "I", "S", "V", "|V|", "|E-I|", "risk", "complexity", "confidence"]
Quantity = Gauge | Count | Literal["tests", "cadence"]
Operator = Literal["<", "<=", ">", ">="]
Mode = Literal["within", "for"]
Unit = Literal["check-ins", "minutes"]

COUNTS = ("failures", "rejects", "repeats")
SELF_RATINGS = ("complexity", "confidence")
LONGEST_WINDOW: dict[Unit, int] = {"check-ins": 50, "minutes": 1440}


def decimal(value: float) -> str:
    """Format a number with no exponent and no trailing zeros."""
    return format(Decimal(repr(value + 0.0)).normalize(), "f")


@dataclass(frozen=True)
class Reading:
    """One clause with its window settled. `str()` gives the canonical text.

    For `tests`, `op` and `value` mean nothing and keep their defaults. For `cadence`, `value` is the
    longest gap in minutes.
    """

    quantity: Quantity
    mode: Mode
    window: float
    unit: Unit
    op: Operator = "<="
    value: float = 0.0

    def __str__(self) -> str:
        window = f"{self.mode} {decimal(self.window)} {self.unit}"
        if self.quantity == "tests":
            return f"tests pass {window}"
        if self.quantity == "cadence":
            return f"check in every {decimal(self.value)} minutes {window}"
        return f"{self.quantity} {self.op} {decimal(self.value)} {window}"


@dataclass(frozen=True)
class Clause:
    """One clause as it was written. What the text left open is None, and the check settles it."""

    quantity: Quantity
    op: Operator = "<="
    value: float = 0.0
    mode: Mode | None = None
    window: float | None = None
    unit: Unit | None = None


@dataclass(frozen=True)
class Parsed:
    """What a text says, before any live value is looked at."""

    kind: Literal["measured", "attested", "vague"]
    clauses: tuple[Clause, ...] = ()
    problem: Literal["vague", "unreadable"] | None = None
    # The server's own words on what was not understood. They never quote the text.
    detail: str | None = None
    # Tracked quantities that a refused text speaks of, so that a suggestion can stay on its subject.
    mentions: tuple[Quantity, ...] = ()
