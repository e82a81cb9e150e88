"""Comparing two sets of terms."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from dialectic_mcp.rules.conditions.bounds import is_upper, lies_in, starts_with, subjects_of, tightness
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.reading import FULL_SUITE, Reading
from dialectic_mcp.rules.regexes import regex

_SAME_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "–": "-", "٫": ".", "٪": "%"})
_BULLET = regex(r"^\s*(?:[-+>]|\d{1,2}[.)])\s+")
_POWER = regex(r"(?<=\d)[⁰¹²³⁴-⁹]+")
_THOUSANDS = regex(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")
# Punctuation that changes what a text says: within or before a number, a negated "=", a percentage.
_MEANINGFUL = regex(r"(?<=\d)[-.,:/*^](?=\d)|(?<![\w.-])-?\.(?=\d)|(?<![\w-])-(?=\d)|!(?==)|[%‰]")
_BETWEEN_DIGITS = regex(r"(?<=\d)\W+(?=\d)")


def terms_key(conditions: Sequence[Condition]) -> frozenset[str]:
    """Return a key that is equal for two lists exactly when they are the same terms."""
    return frozenset(_terms(conditions))


def differences(mine: Sequence[Condition], theirs: Sequence[Condition]) -> tuple[list[str], list[str]]:
    """Return the terms that are only in `mine`, and those that are only in `theirs`."""
    ours, others = _terms(mine), _terms(theirs)
    return (
        [shown for key, shown in ours.items() if key not in others],
        [shown for key, shown in others.items() if key not in ours],
    )


def stricter(new: Sequence[Reading], old: Sequence[Reading]) -> bool:
    """Say whether no bound of `old` is dropped or loosened, and `new` asks for something more."""
    kept = all(any(covers(_as_soon(each, before), before) for each in new) for before in old)
    return kept and any(all(_adds(each, before) for before in old) for each in new)


def covers(new: Reading, old: Reading) -> bool:
    """Say whether `new` is equal to `old`, or stricter."""
    if not _reaches_as_far(new, old) or tightness(new) < tightness(old):
        return False
    if new.mode != old.mode:
        # What holds from the first check-in on is also reached in time.
        return new.mode == "for" and new.unit == old.unit == "check-ins"
    if new.unit != old.unit:
        return False
    return new.window >= old.window if new.mode == "for" else new.window <= old.window


def strictest(readings: Iterable[Reading], kept: Sequence[Reading] = ()) -> list[Reading]:
    """Return `kept` and these readings, without any that another one covers."""
    kept = list(kept)
    for reading in readings:
        if not any(covers(each, reading) for each in kept):
            kept = [*(each for each in kept if not covers(reading, each)), reading]
    return kept


def _reaches_as_far(new: Reading, old: Reading) -> bool:
    """Say whether `new` is about the same thing as `old`, or forbids all that it does and more."""
    if new.quantity != old.quantity or is_upper(new) != is_upper(old):
        return False
    if new.quantity == "no_run":
        return starts_with(old.subject, new.subject)
    if new.quantity == "no_call":
        return fnmatchcase(old.subject, new.subject)
    if new.quantity == "no_edit":
        return lies_in(old.subject, new.subject)
    if new.quantity == "edit_only":
        return all(any(lies_in(glob, place) for place in subjects_of(old)) for glob in subjects_of(new))
    # A passing run of the full suite also meets a plain "tests pass".
    is_full_suite = new.quantity == "tests" and new.subject == FULL_SUITE
    return new.subject == old.subject or (is_full_suite and not old.subject)


def _as_soon(new: Reading, old: Reading) -> Reading:
    """Give a new goal the window of the old one, for comparing them.

    How soon a goal is due makes terms neither stricter nor looser.
    """
    return replace(new, window=old.window, unit=old.unit) if new.mode == old.mode == "within" else new


def _adds(new: Reading, old: Reading) -> bool:
    """Say whether `new` asks for something that `old` does not.

    An earlier deadline for the same bound is not counted as more: it promises no better state.
    """
    if covers(old, new):
        return False
    same_bound = _reaches_as_far(old, new) and tightness(new) == tightness(old)
    return not (same_bound and new.mode == old.mode == "within")


def _terms(conditions: Sequence[Condition]) -> dict[str, str]:
    """Map each term's key to the term as it is shown."""
    terms: dict[str, str] = {}
    for condition in conditions:
        terms |= {str(each): str(each) for each in condition.readings}
        if not condition.readings:
            terms.setdefault(f"attested:{_plain(condition.text)}", condition.text)
    return terms


def _plain(text: str) -> str:
    """Return a text without case, spacing and punctuation, but with the signs that carry meaning."""
    text = _POWER.sub(r"^\g<0>", text)
    text = unicodedata.normalize("NFKC", text.casefold()).casefold().translate(_SAME_SIGNS)
    text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), _BULLET.sub("", text))
    signs = {at for found in _MEANINGFUL.finditer(text) for at in range(*found.span())}
    # Two numbers stay two numbers: "steps 1, 2" is not "steps 12".
    gaps = {found.start() for found in _BETWEEN_DIGITS.finditer(text)}
    kept = []
    for at, char in enumerate(text):
        if at in signs or _is_content(char):
            kept.append(char)
        elif at in gaps:
            kept.append(" ")
    return "".join(kept)


def _is_content(char: str) -> bool:
    """Letters, marks, digits, and symbols of mathematics, money and the like."""
    category = unicodedata.category(char)
    return category[0] in "LMN" or category in ("Sm", "Sc", "So")
