"""Writing numbers that are given in words as digits."""

import re

from dialectic_mcp.rules.conditions.language.vocabulary import load
from dialectic_mcp.rules.regexes import regex

_SMALL, _TENS, _SMALL_ORDINALS, _TENS_ORDINALS = (
    load("spelling")["numbers"][name].split() for name in ("small", "tens", "small_ordinals", "tens_ordinals")
)
_VALUES: dict[str, int] = {
    **dict(zip(_SMALL, range(20), strict=True)),
    **dict(zip(_SMALL_ORDINALS, range(1, 20), strict=True)),
    **dict(zip(_TENS, range(20, 100, 10), strict=True)),
    **dict(zip(_TENS_ORDINALS, range(20, 100, 10), strict=True)),
}
_ANY_DIGIT = "|".join(_SMALL[:10])
_ANY_SMALL = "|".join(_SMALL)
_ANY_TENS = "|".join(_TENS)
_ANY_ORDINAL = "|".join(_SMALL_ORDINALS + _TENS_ORDINALS)

# "twenty-first check-in". Before other words, "first" and "second" are seldom numbers.
_ORDINAL = regex(
    rf"(?<= )(?:(?:{_ANY_TENS})[ -])?(?:{_ANY_ORDINAL})(?= (?:next )?(?:checkin|status|update|report|step))"
)
# "forty five", "two-hour"
_CARDINAL = regex(
    rf"(?<= )(?:(?:{_ANY_TENS})(?:[ -](?:{_ANY_DIGIT}))?|{_ANY_SMALL})(?:-(?=hour|minute|check|half)|(?= ))"
)
# "0 point 8 5"
_POINT = regex(r"(?<= )(?:([0-9]++) )?point ([0-9]++(?: [0-9](?= ))*+)(?= )")
# "half a dozen", "a hundred and 20"
_DOZENS_OR_HUNDREDS = regex(
    r"(?<= )(?:((?:a )?half(?: a)?|a|[0-9]) )?(dozen|hundred)(?: (?:and )?([0-9]{1,2})(?= ))?(?= )"
)
# "a couple of hours"
_COUPLE = regex(
    r"(?<= )(?:a |(?<=next ))(?:couple|pair)(?: of)?(?= (?:more )?(?:checkin|hours|minutes|fail|reject|repeat))"
)
# "minus 0.2"
_NEGATIVE = regex(r"(?<= )(?:minus|negative) (?=[0-9.])")
# "five (5)"
_RESTATED = regex(r"(?<= )([0-9]++) \( \1 \)")


def with_digits(line: str) -> str:
    """Write the numbers of a line as digits. Each step builds on the digits that those before it wrote."""
    line = line.replace(" plus or minus ", " ± ").replace(" a single ", " 1 ")
    line = _ORDINAL.sub(lambda found: f"{_sum_of(found[0])} th", line)
    line = _CARDINAL.sub(_cardinal, line)
    # Looking for a word is much quicker than running a pattern that cannot match.
    if "point" in line:
        line = _POINT.sub(lambda found: f"{found[1] or 0}.{found[2].replace(' ', '')}", line)
    if "dozen" in line or "hundred" in line:
        line = _DOZENS_OR_HUNDREDS.sub(_dozens_or_hundreds, line)
    if "couple" in line or "pair" in line:
        line = _COUPLE.sub("2", line)
    if "minus" in line or "negative" in line:
        line = _NEGATIVE.sub("-", line)
    line = line.replace(" and plus ", " and + ")
    if "(" in line:
        line = _RESTATED.sub(r"\1", line)
    return line


def _sum_of(words: str) -> int:
    """Add up number words, as in "forty-five"."""
    return sum(_VALUES[word] for word in words.replace("-", " ").split())


def _cardinal(found: re.Match[str]) -> str:
    """Write a number as digits, with a space for the hyphen that ties it to its unit."""
    digits = str(_sum_of(found[0]))
    return f"{digits} " if found[0].endswith("-") else digits


def _dozens_or_hundreds(found: re.Match[str]) -> str:
    """Multiply out so many dozen or hundred, and add the rest."""
    how_many, unit, rest = found.groups()
    size = 12 if unit == "dozen" else 100
    if "half" in found[0]:
        size //= 2
    elif how_many not in (None, "a"):
        size *= int(how_many)
    return str(size + int(rest or 0))
