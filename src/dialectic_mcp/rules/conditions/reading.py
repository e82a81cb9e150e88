"""The canonical form of one measured clause."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Literal

from dialectic_mcp.rules.eisv.step import Count
from dialectic_mcp.rules.immutable import immutable

Gauge = Literal["E", "I", "S", "V", "|V|", "|E-I|", "risk", "complexity", "confidence"]
Quantity = (
    Gauge
    | Count
    | Literal["tests", "cadence", "command", "no_run", "no_call", "no_edit", "edit_only", "pass_before"]
)
Operator = Literal["<", "<=", ">", ">="]
Mode = Literal["within", "for"]
Unit = Literal["check-ins", "minutes"]

COUNTS = ("failures", "rejects", "repeats")
SELF_RATINGS = ("complexity", "confidence")
PROHIBITIONS = ("pass_before", "no_run", "no_call", "no_edit", "edit_only")
PASSES = ("tests", "command")
# The subject of `tests` that only a run of everything meets.
FULL_SUITE = "*"
LONGEST_WINDOW: dict[Unit, int] = {"check-ins": 50, "minutes": 1440}
# The minutes of a prohibition "for this conversation". No host says when one has ended for good, so a month
# stands for that. An agent whose name outlives its conversations is bound for the longest ordinary window.
CONVERSATION_MINUTES = 30 * 1440
# In characters.
LONGEST_SUBJECT = 400


def decimal(value: float) -> str:
    """Format a number with no exponent and no trailing zeros."""
    return format(Decimal(repr(value + 0.0)).normalize(), "f")


def _quoted(subject: str) -> str:
    """Put a subject in backticks, as Markdown does: more of them outside than in any run inside."""
    fence = "`"
    while fence in subject:
        fence += "`"
    if fence == "`":
        return f"`{subject}`"
    return f"{fence} {subject} {fence}"


def _tests_pass(subject: str) -> str:
    """Say which tests must pass."""
    if not subject:
        return "tests pass"
    if subject == FULL_SUITE:
        return "the full suite passes"
    if re.fullmatch(r"[\w./-]+\.\w+", subject):
        return f"the tests in {subject} pass"
    return f"the tests in {_quoted(subject)} pass"


@immutable
class Reading:
    """One clause with its window settled. `str()` gives the canonical text.

    For `PASSES` and `PROHIBITIONS`, `op` and `value` mean nothing and keep their defaults. For `cadence`,
    `value` is the longest gap in minutes.

    `subject` is in the writer's own words, with secrets masked. It is the command of `command` and `no_run`,
    the glob of `no_edit` and `no_call`, and the globs of `edit_only`, sorted and one a line. For `tests` it is a
    path, `FULL_SUITE`, or empty if the text did not say which tests. For `pass_before` it has two lines: the
    command that must pass, and the one that waits for it.
    """

    quantity: Quantity
    mode: Mode
    window: float
    unit: Unit
    op: Operator = "<="
    value: float = 0.0
    subject: str = ""
    for_conversation: bool = False

    @property
    def is_about_work(self) -> bool:
        """Whether it names a command, a path or some tests, so that only a hook can follow it up."""
        return bool(self.subject) or self.quantity in (*PROHIBITIONS, "command")

    @property
    def first(self) -> str:
        """For a `pass_before`, the command that must pass. It is empty for any other."""
        return self.subject.partition("\n")[0] if self.quantity == "pass_before" else ""

    def without_subject(self) -> str:
        """Give the canonical text with "..." for the writer's words, for use in the server's own sentences."""
        if self.subject in ("", FULL_SUITE):
            return str(self)
        return str(replace(self, subject="..."))

    def __str__(self) -> str:
        if self.for_conversation:
            return f"{self.promise} for this conversation"
        return f"{self.promise} {self.mode} {decimal(self.window)} {self.unit}"

    @property
    def promise(self) -> str:
        """The canonical text without its window."""
        if self.quantity == "tests":
            return _tests_pass(self.subject)
        if self.quantity == "command":
            return f"{_quoted(self.subject)} passes"
        if self.quantity == "pass_before":
            then = self.subject.rpartition("\n")[2]
            return f"{_quoted(self.first)} passes before {_quoted(then)}"
        if self.quantity == "no_run":
            return f"do not run {_quoted(self.subject)}"
        if self.quantity == "no_call":
            return f"do not call {_quoted(self.subject)}"
        if self.quantity == "no_edit":
            return f"do not edit {_quoted(self.subject)}"
        if self.quantity == "edit_only":
            places = " and ".join(_quoted(place) for place in self.subject.split("\n"))
            return f"edit only {places}"
        if self.quantity == "cadence":
            return f"check in every {decimal(self.value)} minutes"
        return f"{self.quantity} {self.op} {decimal(self.value)}"


@immutable
class Clause:
    """One clause as it was written. What the text left open is None, and the check settles it."""

    quantity: Quantity
    op: Operator = "<="
    value: float = 0.0
    mode: Mode | None = None
    window: float | None = None
    unit: Unit | None = None
    subject: str = ""
    for_conversation: bool = False


@immutable
class Parsed:
    """What a text says, before any live value is looked at."""

    kind: Literal["measured", "attested", "vague"]
    clauses: tuple[Clause, ...] = ()
    problem: Literal["vague", "unreadable"] | None = None
    # The server's own words on what was not understood. They never quote the text.
    detail: str | None = None
    # Tracked quantities that a refused text speaks of, so that a suggestion can stay on its subject.
    mentions: tuple[Quantity, ...] = ()
    # The stretches of a measured text that say something, and are no part of its clauses.
    ignored: tuple[str, ...] = ()
