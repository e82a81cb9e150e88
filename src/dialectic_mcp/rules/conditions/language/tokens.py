"""The token that the stages hand on: a tag that says what it is, and a value that says which one."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import Literal, cast

from dialectic_mcp.rules.conditions.reading import Operator, Quantity
from dialectic_mcp.rules.regexes import regex

NUMBER_PATTERN = r"-?(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:e[-+]?[0-9]{1,3})?+"
_NUMBER_OR_PERCENTAGE = regex(rf"(?<!\S)({NUMBER_PATTERN})( %)?(?!\S)")


class Tag(StrEnum):
    """What a token is. All but the last three are terminals of the grammar."""

    # What is bounded.
    METRIC = "METRIC"  # "entropy"
    COUNT = "COUNT"  # "failed check-ins"
    FREE = "FREE"  # "failure-free": a count and its bound in one
    TESTS = "TESTS"  # "the test suite"
    CHECKIN = "CHECKIN"  # "check in"
    GAP = "GAP"  # "between check-ins"
    DIFFER = "DIFFER"  # "differ by"
    APART = "APART"  # "apart"
    BAN = "BAN"  # "do not run `git push`": a whole prohibition

    # The bound.
    COMPARISON = "COMPARISON"  # "below": always a level
    AMOUNT = "AMOUNT"  # "at most": a level or, after "rise", the size of a change
    POSTFIX = "POSTFIX"  # "or less", after its number
    NUMBER = "NUMBER"  # "0.8", "45%"
    DURATION = "DURATION"  # "10 minutes"
    RANGE = "RANGE"  # "between 0.2 and 0.6"
    AROUND = "AROUND"  # "within 0.1 of 0.5"
    MARGIN = "MARGIN"  # "0.5 ± 0.1"
    NEAR = "NEAR"  # "within 0.2 of I", "within ±0.3"
    SIGN = "SIGN"  # "positive"
    NO = "NO"  # "no", "without"
    PASS = "PASS"  # "green"
    EVERY = "EVERY"  # "every 10 minutes"

    WINDOW = "WINDOW"  # "within 5 check-ins"
    JOINER = "JOINER"  # "and", a comma

    MODIFIER = "MODIFIER"  # a verb, a negation or filler, which may stand anywhere in its clause
    ORIGIN = "ORIGIN"  # "from 1.4": where the value stands now; attached as a modifier is
    UNKNOWN = "UNKNOWN"  # not in the vocabulary


class Sense(StrEnum):
    """The value of a MODIFIER: what it does to its clause."""

    FILLER = "filler"  # "the", "will": nothing
    LEAD_IN = "lead-in"  # "promise", "make sure"

    KEEP = "keep"  # "stay", "at all times"
    MOVE = "move"  # "get", "bring": in no stated direction
    FALL = "fall"  # "reduce"
    RISE = "rise"  # "raise"
    UP = "up"
    DOWN = "down"
    TO = "to"
    EQUALS = "equals"  # "="

    NOT = "not"  # "never"
    PREVENT = "prevent"  # "avoid"
    FROM = "from"  # as in "keep it from rising"
    MAY = "may"  # "let", "allow"
    EVER = "ever"  # "at any point"

    CAP = "cap"  # "limit", "ceiling"
    FLOOR = "floor"
    MAX = "max"
    MIN = "min"
    ONLY = "only"

    ABSOLUTE = "absolute"  # "in either direction"
    EACH_CHECKIN = "each-checkin"  # "at every check-in"
    APIECE = "apiece"  # as in "failures and rejects at most 2 each"
    IT = "it"
    SO = "so"
    SHARED = "shared"  # no word: it marks a window that is set off after the clauses that it covers


class Joiner(StrEnum):
    """The value of a JOINER, weakest first. Of several in a row, the strongest counts."""

    NEWLINE = "newline"
    COMMA = "comma"  # or a colon
    DASH = "dash"
    WITH = "with"
    AND = "and"
    STOP = "stop"  # the end of a sentence or of an item in a list
    OR = "or"


class Preposition(StrEnum):
    """The value of a WINDOW: what its first words say about holding or reaching the bound."""

    FOR = "for"  # held
    WITHIN = "within"  # reached
    IN = "in"  # the verb decides, and with no verb it is reached
    OVER = "over"  # the verb decides, and with no verb it is held
    ANY = "any"  # "at any point in": held, and plain only in a denial
    BARE = "bare"  # no preposition, as in "none of the next 5 check-ins"


class Relation(StrEnum):
    """The value of a comparison whose side depends on the quantity. Other comparisons have an `Operator`."""

    BETTER = "better"
    WORSE = "worse"
    PAST = "past"
    REACH = "reach"


class Centre(StrEnum):
    """What a distance is taken from, if not from a metric: the value of a NEAR, or of a NUMBER after "±"."""

    ZERO = "zero"
    EACH_OTHER = "each-other"


# No two of these share a spelling, so a value can be tested without its tag.
Value = Sense | Joiner | Preposition | Relation | Centre | Quantity | Operator | Literal[""]
# What a token promises about the work: each quantity with its command, glob or tests.
About = tuple[tuple[Quantity, str], ...]

SUBJECTS = frozenset({Tag.METRIC, Tag.COUNT, Tag.FREE, Tag.TESTS, Tag.CHECKIN, Tag.GAP, Tag.BAN})
COMPARISONS = frozenset({Tag.COMPARISON, Tag.AMOUNT})
# These bound a value on both sides, with no comparison.
BANDS = frozenset({Tag.RANGE, Tag.AROUND, Tag.MARGIN, Tag.NEAR})
# With one of these a clause has said its bound.
BOUND_VALUES = BANDS | {Tag.NUMBER, Tag.SIGN, Tag.DURATION, Tag.NO, Tag.FREE, Tag.PASS, Tag.BAN}
BOUND_PARTS = BOUND_VALUES | COMPARISONS | {Tag.EVERY}

MOVES = frozenset({Sense.MOVE, Sense.FALL, Sense.RISE})
DENIALS = frozenset({Sense.NOT, Sense.PREVENT})
# What these say by themselves about a number, as in "entropy capped at 0.8".
EXTREMES: dict[Value, Operator] = {
    Sense.CAP: "<=",
    Sense.MAX: "<=",
    Sense.ONLY: "<=",
    Sense.FLOOR: ">=",
    Sense.MIN: ">=",
}

# Punctuation that may stand inside a clause as well as between two.
LIGHT_PUNCTUATION = frozenset({Joiner.NEWLINE, Joiner.COMMA, Joiner.DASH})
PUNCTUATION = LIGHT_PUNCTUATION | {Joiner.STOP}


@dataclass(slots=True)
class Token:
    """A word or a phrase of the spelled line."""

    tag: Tag
    value: Value
    text: str
    # From the syntax stage on: the modifiers just before it and, at the end of a clause, just after it.
    before: tuple["Token", ...] = ()
    after: tuple["Token", ...] = ()
    about: About = ()

    @property
    def numbers(self) -> tuple[float, ...]:
        """The numbers in its text, with percentages as fractions."""
        return _numbers_in(self.text)

    @property
    def quantity(self) -> Quantity:
        """The value of a METRIC, a COUNT or a FREE."""
        return cast(Quantity, self.value)

    def is_preceded_by(self, *senses: Sense) -> bool:
        """Whether one of the modifiers before it has one of these senses."""
        return any(modifier.value in senses for modifier in self.before)


def full_stop() -> Token:
    return Token(Tag.JOINER, Joiner.STOP, ".")


def text_of(tokens: Iterable[Token]) -> str:
    """Join the tokens' texts, with a space after each, as the vocabulary's patterns expect."""
    return "".join([f"{token.text} " for token in tokens])


def left_out(tokens: list[Token], kept: list[Token]) -> list[tuple[int, int]]:
    """Give the start and end of each stretch of `tokens` that is not in `kept`.

    A word that was only given another tag, such as a guessed verb, counts as kept.
    """
    same = {id(token) for token in kept}
    originals = {id(token) for token in tokens}
    retagged = {token.text for token in kept if id(token) not in originals}
    stretches: list[tuple[int, int]] = []
    for place, token in enumerate(tokens):
        if id(token) in same:
            continue
        if stretches and stretches[-1][1] == place:
            stretches[-1] = (stretches[-1][0], place + 1)
        else:
            stretches.append((place, place + 1))
    return [
        (start, end)
        for start, end in stretches
        if any(each.text not in retagged for each in tokens[start:end])
    ]


@lru_cache(maxsize=1024)
def _numbers_in(text: str) -> tuple[float, ...]:
    """Find the numbers in a token's text. A text with none, such as "next check-in" or "once", counts as 1."""
    numbers = []
    for digits, percent in _NUMBER_OR_PERCENTAGE.findall(text.replace("none", "0")):
        number = float(Decimal(digits) / 100 if percent else digits)
        numbers.append(number + 0.0)  # The addition turns -0.0 into 0.0.
    return tuple(numbers) or (1.0,)
