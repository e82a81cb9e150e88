"""One clause on its way from tokens to a reading."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from dialectic_mcp.rules.conditions.language.tokens import (
    BOUND_PARTS,
    About,
    Joiner,
    Sense,
    Tag,
    Token,
    Value,
)
from dialectic_mcp.rules.conditions.reading import Operator, Quantity

Bound = tuple[Operator, float]


class Form(StrEnum):
    """The forms of term. Each is a rule of the grammar and a file of `meaning/forms/`."""

    LEVEL = "level"
    CHAIN = "chain"
    DIFFERENCE = "difference"
    COUNT = "count"
    TESTS = "tests"
    CADENCE = "cadence"
    BAN = "ban"


class Verb(StrEnum):
    """What a clause's modifiers, taken together, say is to be done with the value."""

    KEEP = "keep"
    CAP = "cap"
    MOVE = "move"


@dataclass(slots=True)
class ClauseDraft:
    """A clause before its window is settled."""

    # From the syntax stage. `joiner` stands before the clause, and is STOP for the first.
    form: Form
    tokens: list[Token]
    joiner: Joiner
    # Whether it qualifies the clause before it, as "with at most 2 failures" does.
    attached: bool = False
    # The senses of all its modifiers, in order.
    senses: list[Value] = field(init=False)

    # From the meaning stage. Each bound applies to each quantity.
    negated: bool = False
    verb: Verb | None = None
    quantities: list[Quantity] = field(default_factory=list)
    bounds: list[Bound] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.senses = [modifier.value for token in self.tokens for modifier in token.before + token.after]

    @property
    def about(self) -> About:
        """What its tokens promise about the work."""
        return tuple(each for token in self.tokens for each in token.about)

    def has(self, *senses: Sense) -> bool:
        """Whether one of its modifiers has one of these senses."""
        return any(sense in senses for sense in self.senses)

    def tagged(self, *tags: Tag) -> list[Token]:
        """List its tokens that have one of these tags."""
        return [token for token in self.tokens if token.tag in tags]

    def up_to(self, tags: Collection[Tag]) -> list[Token]:
        """List its tokens up to and including the first with one of these tags, or none if there is none."""
        for place, token in enumerate(self.tokens):
            if token.tag in tags:
                return self.tokens[: place + 1]
        return []

    def bound_token(self) -> Token:
        """Find the token that holds the bound's value: the "0.8" of "below 0.8"."""
        return self.tagged(*BOUND_PARTS)[-1]

    def is_bare_count(self) -> bool:
        """Whether it names a count and no bound, as "repeats" does in "no failures or repeats"."""
        return self.form is Form.COUNT and not self.tagged(*BOUND_PARTS)
