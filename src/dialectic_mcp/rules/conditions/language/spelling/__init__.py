"""Stage 1: one spelling for each way of typing a thing, so that later stages need know only that one.

`words.py` drops markup and splits the text into words, `numbers.py` writes numbers as digits, and
`durations.py` writes lengths of time in minutes. This file runs them, and spells the unit "checkin".
"""

from dialectic_mcp.rules.conditions.language.spelling.durations import with_minutes
from dialectic_mcp.rules.conditions.language.spelling.numbers import with_digits
from dialectic_mcp.rules.conditions.language.spelling.words import words_of
from dialectic_mcp.rules.regexes import regex

# "10 minute check-ins for an hour"
_PACED_CHECKINS = regex(r"(?<= )([0-9]++) minute check-?ins(?= (?:for|over) )")
# "check-ins", "checking in", "check_in(s)"
_CHECKIN = regex(r"\bcheck(?:s|ing|ed)?(?: - |[ _-])?ins?(?: \( s \))?(?= )")
# "Within 4 check-ins ... within 8": the only unit in the text is meant again.
_UNIT_LEFT_OUT = regex(r" (?:within|for|next) [1-9][0-9]*+(?= (?:[.,;] |and (?![0-9])|$))")


def spell(text: str) -> str:
    """Write a text as lower-case words with a space on either side of each."""
    line = f" {' '.join(words_of(text))} "
    if " minute check" in line:
        line = _PACED_CHECKINS.sub(r"check-ins every \1 minutes", line)
    line = _CHECKIN.sub("checkin", line)
    line = with_minutes(with_digits(line))
    if "checkin" in line and "minutes" not in line:
        return _UNIT_LEFT_OUT.sub(r"\g<0> checkin", line)
    return line
