"""From a spelled line to the words of the vocabulary."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from dialectic_mcp.conditions.language.phrases import PHRASES
from dialectic_mcp.conditions.language.spelling import NUMBER
from dialectic_mcp.conditions.language.vocabulary import WORDS

COMPARISONS = frozenset({"CMP", "AMOUNT"})
# Kinds that state a bound on their own.
BANDS = frozenset({"RANGE", "AROUND", "MARGIN", "NEAR"})
# Kinds that name what is bounded.
SUBJECTS = frozenset({"METRIC", "COUNT", "FREE", "TESTS", "CHECKIN", "GAP"})
_NUMBERS = re.compile(rf"(?<!\S)({NUMBER})( %)?(?!\S)")


class Unreadable(Exception):
    """The text is no measured condition. The message says why, in the server's own words."""


@dataclass(slots=True)
class Word:
    """A word or phrase. Its kind is `other` if the vocabulary lacks it."""

    kind: str
    value: str
    text: str
    # The cues that stood just before it and, at the end of a clause, just after it.
    before: tuple["Word", ...] = ()
    after: tuple["Word", ...] = ()

    @property
    def numbers(self) -> list[float]:
        """The numbers in it, with percentages as fractions. "Next check-in" and "once" count as one."""
        found = _NUMBERS.findall(self.text.replace("none", "0"))
        return [float(Decimal(digits) / 100 if percent else digits) + 0.0 for digits, percent in found] or [
            1.0
        ]


@cache
def _phrases() -> re.Pattern[str]:
    # An empty group at its end tells which phrase matched, and costs a phrase that fails nothing.
    return re.compile("".join(f"(?:{pattern}) ()|" for _, _, pattern in PHRASES) + "[^ ]+ ()")


def words_of(line: str) -> list[Word]:
    words = []
    for found in _phrases().finditer(line):
        place = found.lastindex or 0
        text = found[0][:-1]
        kind, value = PHRASES[place - 1][:2] if place <= len(PHRASES) else WORDS.get(text, ("other", ""))
        words.append(Word(kind, value, text))
    for place, word in enumerate(words):
        if word.text == "i" and not _is_integrity(words, place):
            words[place] = Word("cue", "", "i")
    return words


def text_of(words: list[Word]) -> str:
    return "".join(f"{word.text} " for word in words)


def _is_integrity(words: list[Word], place: int) -> bool:
    """A lone "I" is the metric if a bound follows that belongs to nothing else, or it is listed with one."""
    around = [word.text for word in words[max(place - 1, 0) : place + 2]]
    if around == ["(", "i", ")"] or around[0] in ("<", "<=", ">", ">="):
        return True
    ahead = words[place + 1 : place + 14]
    rest = [word for word in ahead if word.kind not in ("cue", "FROM", "WINDOW") and word.text not in "(:)"]
    if not rest or any(word.value == "it" for word in ahead[: ahead.index(rest[0])]):
        return False
    first, *rest = [*rest, *[Word("JOINT", "stop", ".")] * 3]
    if first.kind == "JOINT":
        listed = rest[rest[0].kind == "JOINT"]
        return first is ahead[0] and (listed.kind == "METRIC" or listed.kind in COMPARISONS)
    if first.kind in COMPARISONS:
        first, *rest = rest
    if first.kind != "NUM":
        return first.kind in BANDS or first.kind == "DIFFER"
    owner = rest[rest[0].kind == "POST"]
    if owner.kind == "other":
        return "." in first.text or ahead[0].kind == "CMP"
    return owner.kind not in ("COUNT", "METRIC", "GAP")
