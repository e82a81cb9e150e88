"""One clause on its way from words to a reading."""

from dataclasses import dataclass, field
from typing import cast

from dialectic_mcp.conditions.language.lexer import BANDS, Word
from dialectic_mcp.conditions.language.syntax import Phrase
from dialectic_mcp.conditions.reading import Operator, Quantity

EXTREMES = {"cap": "<=", "max": "<=", "only": "<=", "floor": ">=", "min": ">="}
MOVES = frozenset({"move", "fall", "rise"})
LIMITS = BANDS | {"CMP", "AMOUNT", "NUM", "SIGN", "SPAN", "NO", "FREE", "PASS", "EVERY"}

Bound = tuple[str, float]


@dataclass(slots=True)
class Claim:
    """A clause before its window is settled. `verb` is "keep", "cap", "move" or empty."""

    phrase: Phrase
    cues: list[str]
    negated: bool = False
    verb: str = ""
    subjects: list[str] = field(default_factory=list)
    bounds: list[Bound] = field(default_factory=list)

    def has(self, *cues: str) -> bool:
        return any(cue in self.cues for cue in cues)

    def clauses(self) -> list[tuple[Quantity, Operator, float]]:
        found = [(subject, op, value) for subject in self.subjects for op, value in self.bounds]
        return cast(list[tuple[Quantity, Operator, float]], found)


def up_to(phrase: Phrase, kinds: set[str] | frozenset[str]) -> list[Word]:
    """The words as far as the first of these kinds, or none if there is no such word."""
    for place, word in enumerate(phrase.words):
        if word.kind in kinds:
            return phrase.words[: place + 1]
    return []


def is_bare_count(phrase: Phrase) -> bool:
    return phrase.rule == "tally" and not phrase.all(*LIMITS)
