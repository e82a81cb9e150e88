"""Whether a text that was not read still bounds something that the server tracks."""

from itertools import pairwise, takewhile
from typing import cast

from dialectic_mcp.conditions.language.claims import MOVES
from dialectic_mcp.conditions.language.lexer import BANDS, COMPARISONS, Word
from dialectic_mcp.conditions.language.lexicon import DEEDS, GRAMMAR, LINKS, STANCES, STATISTICS, stem
from dialectic_mcp.conditions.reading import Quantity

_REACH = 12
# Cues and words that point at a value without comparing.
_POINTERS = frozenset({
    "to", "is", "cap", "max", "min", "floor", "by", "at", "around", "near", "outside", "within", "!=", "=>", "≈", "~",
})  # fmt: skip
# Verbs that make a text or a piece of code, and the words that open what it says or does.
_AUTHORING = frozenset({
    "add", "build", "clarify", "create", "define", "describe", "document", "draft", "emit", "explain", "implement",
    "introduce", "log", "print", "write",
})  # fmt: skip
_CONTENT = frozenset({"that", "which", "when", "whenever", "if", "why", "how", "whether", "where", "showing"})
_TRIGGERS = _CONTENT | {"after", "upon"}
_LIMITS = BANDS | {"NUM", "NO", "SIGN", "FREE"}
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
    # Only the server counts in check-ins, so such a window marks the quantity as one of its own.
    ours = any(word.kind == "WINDOW" and "checkin" in word.text for word in words)
    named = any(_is_metric(word) or word.kind in ("COUNT", "FREE") for word in words)
    if ours and named and any(_is_limit(words, place) for place in range(len(words))):
        return True
    timed = any(word.kind == "WINDOW" or word.text == "hour" for word in words)
    excepted = any(word.text in _EXCEPTIONS for word in words)
    for place, word in enumerate(words):
        if (
            _is_metric(word)
            and (timed or not _is_described(words, place))
            and _metric_bounded(words, place, timed)
        ):
            return True
        if word.kind in ("CHECKIN", "GAP") and ("checkin" in word.text or excepted) and _timed(words, place):
            return True
        if word.kind == "COUNT" and _count_bounded(words, place, ours, timed):
            return True
        if word.kind == "TESTS" and _tests_bounded(words, place, ours, excepted):
            return True
    return False


def _is_metric(word: Word) -> bool:
    return word.kind == "METRIC" or word.text in ("e-i", "i-e", "e/i", "i/e", "-v")


def _is_limit(words: list[Word], place: int) -> bool:
    """Whether a value stands here that counts no other thing, as "3 mitigations" does."""
    word, ahead = words[place], words[place + 1 : place + 4]
    if word.kind not in _LIMITS:
        return False
    counts_things = word.kind in ("NUM", "NO") and "." not in word.text and ahead and _is_noun(ahead[0])
    return not counts_things or any(later.kind == "COUNT" for later in ahead)


def _clause_before(words: list[Word], place: int) -> list[Word]:
    """The words between the last joint and this place."""
    before = words[max(place - _REACH, 0) : place]
    joints = [at for at, word in enumerate(before) if word.kind == "JOINT" and word.value != "with"]
    return before[joints[-1] + 1 :] if joints else before


def _is_described(words: list[Word], place: int) -> bool:
    """In "add an alert that fires when risk exceeds 0.7" the bound belongs to the thing that is made."""
    before = _clause_before(words, place)
    if any(word.value in ("so", "keep", *MOVES) or word.text == "my" for word in before):
        return False
    texts = [word.text for word in before]
    return bool(_AUTHORING.intersection(texts[:3]) and _CONTENT.intersection(texts[1:]))


def _timed(words: list[Word], place: int) -> bool:
    near = words[max(place - 3, 0) : place + 6]
    if any(word.kind == "EVERY" for word in words[max(place - _REACH, 0) : place + _REACH]):
        return True
    return any(word.kind == "SPAN" for word in near) or any(
        word.text == "every" and following.kind in ("WINDOW", "NUM") for word, following in pairwise(near)
    )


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
    moved = any(word.text in ("to", "back", "down", "up") for word in words[place + 1 : place + 2])
    owned = place > 1 and words[place - 2].text in ("my", "your", "agent")
    return not (owned or verb in STANCES or verb in LINKS or (opens and (moved or verb in DEEDS)))


def _metric_bounded(words: list[Word], place: int, timed: bool) -> bool:
    """With no window in check-ins, the name must stand alone and the number must look like one of ours."""
    ahead = list(takewhile(lambda word: word.value != "stop", words[place + 1 : place + _REACH]))
    behind = words[max(place - 2, 0) : place]
    renamed = _qualified(words, place) or bool(ahead and _extends_name(ahead[0]))
    if len(words[place].text) > 1 and (timed or not renamed) and _has_fraction([*behind, *ahead[:7]]):
        return True
    if renamed:
        return False
    compared = any(word.value in _POINTERS for word in behind[-1:])
    for step, (word, following) in enumerate(pairwise([*ahead, words[place]])):
        if len(words[place].text) == 1 and _is_noun(word):
            break
        if word.kind in BANDS or (compared and word.kind == "other" and word.text[0].isdigit() and step < 3):
            return True
        if word.kind == "NUM" and (compared or following.kind == "POST"):
            unit = following is not words[place] and _is_noun(following)
            plain = step < 5 and not any(map(_is_noun, ahead[:step]))
            small = abs(word.numbers[0]) <= 2
            return (plain and (small or not unit)) or (small and ("." in word.text or not unit))
        compared = compared or word.kind in COMPARISONS or word.value in _POINTERS or word.text in _POINTERS
    return [word.kind for word in behind] == ["NUM", "CMP"]


def _has_fraction(words: list[Word]) -> bool:
    """Whether a decimal on the scale of our metrics stands here with no unit, whatever verb leads to it."""
    return any(
        word.kind == "NUM"
        and "." in word.text
        and abs(word.numbers[0]) <= 2
        and not _is_noun(following)
        and previous.text not in ("version", "section", "release")
        for previous, word, following in zip(
            [*words[:1], *words], words, [*words[1:], *words[-1:]], strict=False
        )
    )


def _extends_name(word: Word) -> bool:
    """Whether the word after makes it another thing, as in "confidence interval"."""
    return _is_noun(word) and not word.text.endswith(("s", "ed", "ing")) and word.text != "imbalance"


def _opens_clause(words: list[Word], place: int) -> bool:
    """Whether only words of the vocabulary stand between the last joint and this place."""
    return all(word.kind != "other" or word.text in ("then", "(") for word in _clause_before(words, place))


def _count_bounded(words: list[Word], place: int, ours: bool, timed: bool) -> bool:
    behind = [word.kind for word in words[max(place - 3, 0) : place]]
    ahead = [word for word in words[place + 1 : place + 6] if word.kind != "cue"]
    limited = [word.kind for word in ahead[:2]] in (["CMP", "NUM"], ["AMOUNT", "NUM"], ["NUM", "POST"])
    if ours:
        return any(word.value in ("not", "block") for word in words[max(place - 4, 0) : place])
    if ahead and ahead[0] is words[place + 1] and _is_noun(ahead[0]):
        return False
    if timed and _counted_over_time(words, place):
        return True
    if behind[-1:] == ["NO"]:
        limited = not ahead or ahead[0].kind in ("WINDOW", "JOINT") or ahead[0].text in _EXCEPTIONS
    return (limited or behind[-1:] == ["NUM"]) and _opens_clause(words, place)


def _counted_over_time(words: list[Word], place: int) -> bool:
    """A figure or a denial by a count of no named thing, in a clause that orders no deed."""
    before = _clause_before(words, place)
    if _qualified(words, place) or any(word.text in DEEDS or word.text in _TRIGGERS for word in before):
        return False
    near = [*before[-2:], *words[place + 1 : place + 6]]
    return any(word.kind in ("NUM", "NO") or word.text == "nothing" for word in near)


def _tests_bounded(words: list[Word], place: int, ours: bool, excepted: bool) -> bool:
    """With no window and no exception, passing tests are something that a reviewer can sign off."""
    near = words[max(place - 3, 0) : place + 8]
    if not any(word.kind == "PASS" or word.text in ("passed", "succeeded") for word in near):
        return False
    timed = any(
        word.kind == "WINDOW" and word.value != "bare" for word in words[max(place - 6, 0) : place + 8]
    )
    return (
        ours
        or (timed and not _qualified(words, place))
        or (excepted and place < 4 and _opens_clause(words, place))
    )
