"""Finding what a defect quotes in the frozen work. Spaces make no difference, and neither does masking."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import MASK, mask
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.review import diffs
from dialectic_mcp.rules.review.frozen import DOCUMENT, Frozen, Versions

_DIFF_MARK = regex(r"^[+-]", re.MULTILINE)


@immutable
class Found:
    """Where a quote stands. `quote` has no secret, even if the reviewer's own had one."""

    quote: str
    path: str | None
    line: int | None
    # It stands in lines that were taken out, and `line` counts in the text that had them.
    removed: bool = False
    # It changed since the last round.
    recent: bool = False


def find(frozen: Frozen, path: str | None, quote: str) -> Found | None:
    """Find a quote in a file of the work, or in the document. Of several places, a changed one is meant."""
    key = path_in(frozen, path)
    if key is None or not quote.strip():
        return None
    shown = None if frozen.root is None else key
    if key in frozen.since and (found := _in_changed_lines(frozen.since[key], quote)):
        return Found(found[0], shown, found[1], removed=found[2], recent=True)
    text = frozen.texts.get(key, Versions())
    if found := _in_changed_lines(text, quote):
        return Found(found[0], shown, found[1], removed=found[2])
    for said, lines in _places(diffs.lines_of(text.new), quote):
        return Found(said, shown, lines.start + 1)
    # A file that shows no line can still be at fault for being there.
    if not (text.old or text.new) and quote.strip() == key:
        return Found(key, key, None, recent=f" b/{key}\n" in (frozen.since_diff or ""))
    return None


def path_in(frozen: Frozen, path: str | None) -> str | None:
    """Return the file of the work that a reviewer means, by its path as in the diff, or its full or former one."""
    if frozen.root is None:
        return DOCUMENT
    known = {each.renamed_from: each.path for each in frozen.files if each.renamed_from}
    known |= {each.path: each.path for each in frozen.files}
    known = {each: each for each in frozen.since} | known
    given = plain_path(frozen, path)
    spellings = (given.removeprefix(start) for start in ("", "a/", "b/"))
    return next((known[each] for each in spellings if each in known), None)


def plain_path(frozen: Frozen, path: str | None) -> str:
    """Spell a reviewer's path from the top of the project."""
    return (path or "").replace("\\", "/").removeprefix(f"{frozen.root}/").removeprefix("./")


def find_unchanged(path: str, text: str, quote: str) -> Found | None:
    """Find a quote in the text of a file that the work leaves as it is."""
    places = _places(diffs.lines_of(text), quote)
    return next((Found(said, path, lines.start + 1) for said, lines in places), None)


def _in_changed_lines(text: Versions, quote: str) -> tuple[str, int, bool] | None:
    """Find a quote that has a line that was added or removed. Return it, its line, and whether it was removed."""
    old, new = diffs.lines_of(text.old), diffs.lines_of(text.new)
    edits = diffs.edits(old, new)
    added = {line for each in edits for line in range(each.new_start, each.new_end)}
    removed = {line for each in edits for line in range(each.old_start, each.old_end)}
    for side, changed in ((new, added), (old, removed)):
        for said, lines in _places(side, quote):
            if not changed.isdisjoint(lines):
                return said, lines.start + 1, side is old
    return None


def _places(lines: list[str], quote: str) -> Iterator[tuple[str, range]]:
    """Yield each place of a quote: the quote as it may be stored, and its lines, counted from 0."""
    packed = [_packed(line) for line in lines]
    whole, ends = "".join(packed), list(accumulate(map(len, packed)))
    bare = _DIFF_MARK.sub("", quote)
    for said in dict.fromkeys([quote, bare, mask(quote), mask(bare)]):
        wanted = _packed(said)
        start = whole.find(wanted) if wanted else -1
        while start >= 0:
            last = bisect_right(ends, start + len(wanted) - 1)
            yield said.strip(), range(bisect_right(ends, start), last + 1)
            start = whole.find(wanted, max(start + 1, ends[last] - len(wanted) + 1))
    # A secret may be known for one only by what stands around it in the file, and not in the quote.
    wanted = _packed(bare)
    for number, line in enumerate(packed):
        before, hidden, _ = line.partition(MASK)
        if hidden and before and wanted.startswith(before) and wanted.endswith(line.rpartition(MASK)[2]):
            yield lines[number].strip(), range(number, number + 1)


def _packed(text: str) -> str:
    return "".join(text.split())
