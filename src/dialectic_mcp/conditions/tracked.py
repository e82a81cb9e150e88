"""Whether a text that was not read still bounds something that the server tracks."""

from typing import cast

from dialectic_mcp.conditions.lexer import BANDS, COMPARISONS, Word
from dialectic_mcp.conditions.lexicon import DEEDS, GRAMMAR, LINKS, STANCES, STATISTICS, stem
from dialectic_mcp.conditions.reading import Quantity

_REACH = 12
_EXCEPTIONS = frozenset(
    {"unless", "except", "excluding", "or", "if", "otherwise", "ignoring", "apart", "barring"}
)


def mentions(words: list[Word]) -> tuple[Quantity, ...]:
    """The tracked quantities that the words speak of."""
    found = []
    for place, word in enumerate(words):
        if word.kind in ("METRIC", "COUNT") and not _qualified(words, place):
            found.append(word.value)
        elif word.kind == "TESTS":
            found.append("tests")
        elif word.kind in ("CHECKIN", "GAP") and "checkin" in word.text:
            found.append("cadence")
    return cast(tuple[Quantity, ...], tuple(dict.fromkeys(found)))


def bounds_tracked(words: list[Word]) -> bool:
    kinds = {word.kind for word in words}
    # Only the server counts in check-ins, so such a window marks the quantity as one of its own.
    ours = any(word.kind == "WINDOW" and "checkin" in word.text for word in words)
    if kinds & {"EVERY", "SPAN"} and any(
        word.kind in ("CHECKIN", "GAP") and "checkin" in word.text and _timed(words, place)
        for place, word in enumerate(words)
    ):
        return True
    excepted = any(word.text in _EXCEPTIONS for word in words)
    for place, word in enumerate(words):
        if word.kind == "METRIC" and _metric_bounded(words, place, ours):
            return True
        if word.kind == "COUNT" and _count_bounded(words, place, ours):
            return True
        if word.kind == "TESTS" and _tests_bounded(words, place, ours, excepted):
            return True
    return False


def _timed(words: list[Word], place: int) -> bool:
    return any(word.kind in ("EVERY", "SPAN") for word in words[max(place - 3, 0) : place + 6])


def _is_noun(word: Word) -> bool:
    """Whether a word outside the vocabulary may name or qualify a thing."""
    text = word.text
    if word.kind != "other" or not text[0].isalpha() or text.endswith("ly"):
        return False
    return text not in GRAMMAR and text not in STATISTICS


def _qualified(words: list[Word], place: int) -> bool:
    """Whether the word before makes it another thing, as in "password entropy"."""
    if not place or not _is_noun(words[place - 1]):
        return False
    verb = stem(words[place - 1].text)
    opens = (
        place == 1
        or words[place - 2].kind == "JOINT"
        or words[place - 2].text in ("will", "to", "must", "should", "i")
    )
    return not (opens and (verb in DEEDS or verb in STANCES or verb in LINKS))


def _metric_bounded(words: list[Word], place: int, ours: bool) -> bool:
    if _qualified(words, place) and not ours:
        return False
    ahead = words[place + 1 : place + _REACH]
    if ahead and _is_noun(ahead[0]) and not ours and not ahead[0].text.endswith(("s", "ed", "ing")):
        return False
    symbol = len(words[place].text) == 1
    compared = False
    for step, word in enumerate(ahead):
        if word.kind in BANDS:
            return True
        if word.kind == "NUM" or (compared and word.text[0].isdigit()):
            following = ahead[step + 1] if step + 1 < len(ahead) else word
            unit = _is_noun(following) and following is not word
            if ours or (compared and step < 5 and not unit and not any(map(_is_noun, ahead[:step]))):
                return True
            # Without such a window, the number must look like one of ours: small, and with no unit.
            small = abs(word.numbers[0]) <= 2 and not (unit and "." not in word.text)
            return (
                small
                and (compared or following.kind == "POST")
                and not (symbol and any(map(_is_noun, ahead[:step])))
            )
        if word.value == "stop" and not ours:
            break
        compared = (
            compared
            or word.kind in COMPARISONS
            or word.value in ("to", "is", "cap", "max", "min", "floor")
            or word.text in ("by", "at", "around", "near", "!=", "≈", "~")
        )
    behind = [word.kind for word in words[max(place - 2, 0) : place]]
    return behind == ["NUM", "CMP"] or (ours and behind[-1:] == ["NUM"])


def _opens_clause(words: list[Word], place: int) -> bool:
    """Whether only words of the vocabulary stand between the last joint and this place."""
    for word in reversed(words[max(place - _REACH, 0) : place]):
        if word.kind == "JOINT" and word.value != "with":
            return True
        if word.kind == "other" and word.text not in ("then", "("):
            return False
    return True


def _count_bounded(words: list[Word], place: int, ours: bool) -> bool:
    behind = [word.kind for word in words[max(place - 3, 0) : place]]
    ahead = [word for word in words[place + 1 : place + 6] if word.kind != "cue"]
    limited = [word.kind for word in ahead[:2]] in (["CMP", "NUM"], ["AMOUNT", "NUM"], ["NUM", "POST"])
    if ours:
        return limited or bool({"NUM", "NO"}.intersection(behind + [word.kind for word in ahead[:2]]))
    if ahead and ahead[0] is words[place + 1] and _is_noun(ahead[0]):
        return False
    if behind[-1:] == ["NO"]:
        limited = not ahead or ahead[0].kind in ("WINDOW", "JOINT") or ahead[0].text in _EXCEPTIONS
    return (limited or behind[-1:] == ["NUM"]) and _opens_clause(words, place)


def _tests_bounded(words: list[Word], place: int, ours: bool, excepted: bool) -> bool:
    """With no window and no exception, passing tests are something that a reviewer can sign off."""
    near = words[max(place - 1, 0) : place + 8]
    if not any(word.kind == "PASS" for word in near):
        return False
    timed = any(
        word.kind == "WINDOW" and word.value != "bare" for word in words[max(place - 6, 0) : place + 8]
    )
    return (
        ours
        or (timed and not _qualified(words, place))
        or (excepted and place < 4 and _opens_clause(words, place))
    )
