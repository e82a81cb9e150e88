"""Writing every length of time in minutes. Numbers are digits by now."""

import re
from decimal import Decimal

from dialectic_mcp.rules.conditions.language.tokens import NUMBER_PATTERN
from dialectic_mcp.rules.regexes import regex

# By the first letter of the unit.
_MINUTES_IN = {
    "s": Decimal(1) / 60,
    "m": Decimal(1),
    "h": Decimal(60),
    "d": Decimal(1440),
    "w": Decimal(10080),
}
# In this order, so that a half of an hour is taken before any other half.
_FRACTIONS = (
    (regex(r"(?<= )(?:a |1 )?(?:half|1/2) (?:of )?(?:an )?hour(?= )"), "30 minutes"),
    (regex(r"(?<= )3 quarters of an hour(?= )"), "45 minutes"),
    (regex(r"(?<= )(?:a |1 )?quarter[ -](?:of an )?hour(?= )"), "15 minutes"),
    (
        regex(r"(?<= )(?:an |1 |(?<=next )|(?<=coming )|(?<=following ))hour and a half(?= )"),
        "90 minutes",
    ),
    (regex(r"(?<= )([0-9]++) and a half(?= )"), r"\1.5"),
    (regex(r"(?<= )(?:a|1) half(?= )"), "0.5"),
)
# "4 times an hour"
_RATE = regex(r"(?<= )([2-6]|10|12) times (?:an|per|every|each) hour(?= )")
# "an hour", "the next day"
_SINGLE_UNIT = regex(
    r" (?:an?(?: full| whole)?|(next|coming|following|every|each|per|within the)) (?=(?:hour|minute|day|week) )"
)
# "90 s", "2 hours and 15 minutes"
_DURATION = regex(
    rf"(?<= )({NUMBER_PATTERN}) (?:more |full )?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|days?|weeks?)"
    r"(?:(?: and)? ([0-9]{1,2}) (?:m|mins?|minutes?))?(?= )"
)


def with_minutes(line: str) -> str:
    """Write each length of time in a line as a number and the word "minutes"."""
    if "hour" in line or "half" in line:
        for fraction, spelling in _FRACTIONS:
            line = fraction.sub(spelling, line)
        line = _RATE.sub(lambda found: f"every {60 // int(found[1])} minutes", line)
    line = _SINGLE_UNIT.sub(lambda found: f" {found[1]} 1 " if found[1] else " 1 ", line)
    return _DURATION.sub(_in_minutes, line)


def _in_minutes(found: re.Match[str]) -> str:
    """Convert one duration. Only hours may have further minutes after them."""
    number, unit, further_minutes = found.groups()
    if further_minutes and not unit.startswith("h"):
        return found[0]
    minutes = Decimal(number) * _MINUTES_IN[unit[0]] + int(further_minutes or 0)
    return f"{float(minutes)!r} minutes"
