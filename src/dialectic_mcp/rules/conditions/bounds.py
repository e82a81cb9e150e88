"""What a bound means: the value that it looks at, and whether that value meets it."""

import operator
from collections.abc import Callable, Mapping

from dialectic_mcp.rules.conditions.reading import SELF_RATINGS, Operator, Quantity, Reading

Values = Mapping[str, float | None]

RANGES: dict[Quantity, tuple[float, float]] = {
    "E": (0, 1),
    "I": (0, 1),
    "S": (0, 2),
    "V": (-2, 2),
    "|V|": (0, 2),
    "|E-I|": (0, 1),
    "risk": (0, 1),
    "complexity": (0, 1),
    "confidence": (0, 1),
}
COMPARE: dict[Operator, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def value_of(quantity: Quantity, values: Values) -> float | None:
    """Return a quantity's value, or None for a self-rating that was left out."""
    if quantity == "|V|":
        return abs(values["V"] or 0.0)
    if quantity == "|E-I|":
        # Rounded, so that 0.7 - 0.4 is the 0.3 that a reader of the two metrics works out.
        return round(abs((values["E"] or 0.0) - (values["I"] or 0.0)), 9)
    return values.get(quantity)


def holds(reading: Reading, values: Values) -> bool:
    """Say whether these values meet the bound. A missing value does not."""
    value = value_of(reading.quantity, values)
    return value is not None and COMPARE[reading.op](value, reading.value)


def is_upper(reading: Reading) -> bool:
    """Say whether the bound is a ceiling rather than a floor."""
    return reading.op in ("<", "<=")


def tightness(reading: Reading) -> tuple[float, bool]:
    """Return a sort key: of two bounds on the same side of a quantity, the greater allows less."""
    return (-reading.value if is_upper(reading) else reading.value), reading.op in ("<", ">")


def shortfall(reading: Reading, values: Values) -> float:
    """Return how far a metric is on the wrong side of its bound. Negative when it has room to spare."""
    gap = (value_of(reading.quantity, values) or 0.0) - reading.value
    return round(gap if is_upper(reading) else -gap, 9)


def allowed_ends(reading: Reading) -> list[float]:
    """List the ends of the quantity's range that meet a bound. With both it is vacuous, with none impossible."""
    return [end for end in RANGES[reading.quantity] if COMPARE[reading.op](end, reading.value)]


def is_metric(reading: Reading) -> bool:
    """Say whether it bounds a value that the estimator works out."""
    return reading.quantity in RANGES and reading.quantity not in SELF_RATINGS


def subjects_of(reading: Reading) -> list[str]:
    """List the places of an `edit_only` or the commands of a `pass_before`, or else the reading's one subject."""
    if reading.quantity in ("edit_only", "pass_before"):
        return reading.subject.split("\n")
    return [reading.subject]


def starts_with(command: str, words: str) -> bool:
    """Say whether a command starts with these whole words."""
    start = words.split()
    return command.split()[: len(start)] == start


def lies_in(glob: str, place: str) -> bool:
    """Say whether all that a glob matches is plainly in a place: it is the same, or under that folder."""
    return glob == place or (place.endswith("/**") and glob.startswith(place.removesuffix("**")))
