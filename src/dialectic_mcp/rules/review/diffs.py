"""The difference between two texts, line by line.

`difflib` alone takes quadratic time on a long file with many edits. So lines that stand exactly once in both
texts are matched first, and `difflib` gets only the short stretches between them.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

CONTEXT = 3
# A stretch with more pairs of lines than this, and no line to anchor on, is shown as replaced whole.
_MOST_PAIRS = 40_000


class LineEdit(NamedTuple):
    """The old lines from `old_start` up to `old_end`, counted from 0, gave way to these new lines."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def lines_of(text: str) -> list[str]:
    """Split a text into lines as an editor numbers them."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def edits(old: Sequence[str], new: Sequence[str]) -> list[LineEdit]:
    """List the edits that make `new` of `old`, in order."""
    found: list[LineEdit] = []
    old_start = new_start = 0
    for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        if old_start < old_end or new_start < new_end:
            found += _between(old, new, LineEdit(old_start, old_end, new_start, new_end))
        old_start, new_start = old_end + 1, new_end + 1
    return found


def unified(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Write the hunks of a unified diff, without the names of the files."""
    written = []
    for hunk in _hunks(edits(old, new)):
        first, last = hunk[0], hunk[-1]
        before, after = min(CONTEXT, first.old_start), min(CONTEXT, len(old) - last.old_end)
        old_range = _range(first.old_start - before, last.old_end + after)
        new_range = _range(first.new_start - before, last.new_end + after)
        written.append(f"@@ -{old_range} +{new_range} @@")
        at = first.old_start - before
        for edit in hunk:
            written += (f" {line}" for line in old[at : edit.old_start])
            written += (f"-{line}" for line in old[edit.old_start : edit.old_end])
            written += (f"+{line}" for line in new[edit.new_start : edit.new_end])
            at = edit.old_end
        written += (f" {line}" for line in old[at : at + after])
    return written


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pair the places of the most lines that stand once in each text, and in the same order in both."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == 1}
    pairs = [(at, places[line]) for at, line in enumerate(old) if in_old[line] == 1 and line in places]
    # The longest rising run of the new places. `ends[n]` is the lowest place at which a run of n + 1 ends.
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _between(old: Sequence[str], new: Sequence[str], stretch: LineEdit) -> Iterator[LineEdit]:
    """Yield the edits within a stretch that has no anchor."""
    old_start, old_end, new_start, new_end = stretch
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start, new_start = old_start + 1, new_start + 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    if (old_start, new_start) == (old_end, new_end):
        return
    if not 1 < (old_end - old_start) * (new_end - new_start) <= _MOST_PAIRS:
        yield LineEdit(old_start, old_end, new_start, new_end)
        return
    matcher = SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if tag != "equal":
            yield LineEdit(old_start + old_from, old_start + old_to, new_start + new_from, new_start + new_to)


def _hunks(found: list[LineEdit]) -> list[list[LineEdit]]:
    """Group the edits whose context would touch."""
    hunks: list[list[LineEdit]] = []
    for edit in found:
        if hunks and edit.old_start - hunks[-1][-1].old_end <= 2 * CONTEXT:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    return hunks


def _range(start: int, end: int) -> str:
    return f"{start + 1},{end - start}" if end > start else f"{start},0"
