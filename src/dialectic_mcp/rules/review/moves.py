"""The four moves, as their speaker sent them."""

from collections.abc import Sequence
from dataclasses import field
from hashlib import sha256
from typing import ClassVar, Literal

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.limits import LONGEST_ITEM, LONGEST_TEXT, MOST_ITEMS
from dialectic_mcp.rules.review.model import AnswerKind, Severity
from dialectic_mcp.rules.review.table import Act


@immutable
class RaisedDefect:
    """A fault in the work, as its reviewer states it. `path` is the file of the quote, in a review of changes."""

    text: str
    quote: str
    severity: Severity = "major"
    path: str | None = None
    # If the work leaves that file as it is: its text, once an edge has read it, or "" if there is none to read.
    unchanged_text: str | None = field(default=None, repr=False)


@immutable
class ConcernAnswer:
    """The author's answer to one concern about its work."""

    concern: str
    answer: AnswerKind
    note: str = ""


@immutable
class Thesis:
    """The author's account of what happened, its cause, and the conditions that it proposes."""

    act: ClassVar[Act] = Act.THESIS
    reasoning: str
    root_cause: str | None = None
    conditions: tuple[str, ...] = ()


@immutable
class Antithesis:
    """The reviewer's concerns. `contradicts` is empty, or has a claim id for each concern."""

    act: ClassVar[Act] = Act.ANTITHESIS
    reasoning: str
    concerns: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()
    observed_metrics: dict[str, float] = field(default_factory=dict)
    # The evidence reviewer's: for each concern that quotes a step, that step's key.
    quotes: dict[str, str] = field(default_factory=dict, repr=False)
    defects: tuple[RaisedDefect, ...] = ()
    # The model's, after its repair: a defect whose quote is not found is noted, and does not void the move.
    keep_unquoted: bool = False


@immutable
class Synthesis:
    """One side's answer: whether it agrees, and to which terms, listed or named by `terms_id`."""

    act: ClassVar[Act] = Act.OFFER
    reasoning: str
    agrees: bool
    conditions: tuple[str, ...] = ()
    terms_id: str | None = None
    # None and an empty list differ: left out, an agreement answers every open concern.
    addresses: tuple[str, ...] | None = None
    # In a review of work, the reviewer's, as in an antithesis.
    defects: tuple[RaisedDefect, ...] = ()
    keep_unquoted: bool = False
    # And the author's: its answers, and the work as it is now, which is frozen before the move is played.
    answers: tuple[ConcernAnswer, ...] = ()
    document: str | None = None
    work: Frozen | None = field(default=None, repr=False)


@immutable
class Ending:
    """An early end. In a block, `addresses` names the concerns that defeated the thesis."""

    end: Literal["block", "escalate", "withdraw"]
    reasoning: str = ""
    addresses: tuple[str, ...] = ()

    @property
    def act(self) -> Act:
        return Act(self.end)


Move = Thesis | Antithesis | Synthesis | Ending


def fingerprint(move: Move) -> str:
    """Return a digest that is equal for a move and its retry."""
    return sha256(ascii(move).encode()).hexdigest()[:16]


def require_within_limits(reasoning: str, items: Sequence[str]) -> None:
    """Refuse a move that is too large. A tool's schema does this for the moves that come through it."""
    if len(reasoning) > LONGEST_TEXT:
        raise Refusal("too_large", f"a text has at most {LONGEST_TEXT:,} characters. Shorten it.")
    if len(items) > MOST_ITEMS or any(len(each) > LONGEST_ITEM for each in items):
        raise Refusal(
            "too_large",
            f"a move has at most {MOST_ITEMS} conditions or concerns, of {LONGEST_ITEM:,} characters each. Send less.",
        )
