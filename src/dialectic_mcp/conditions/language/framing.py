"""Leaving out what frames a bound: a label, a lead-in, a courtesy.

A text is cut at its punctuation. A part with no bound goes if it only introduces or signs off, and the part
with the bound may open with talk. Whatever else stands there is kept, and so makes the text unreadable.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from dialectic_mcp.conditions.language.claims import LIMITS
from dialectic_mcp.conditions.language.labels import is_label, left_of_label
from dialectic_mcp.conditions.language.lead_ins import with_lead_ins_as_cues
from dialectic_mcp.conditions.language.lexer import SUBJECTS, Word, text_of
from dialectic_mcp.conditions.language.remarks import is_closing, is_opening, is_preamble, looks_back
from dialectic_mcp.conditions.language.talk import TOPICS

_SIGN_OFFS = frozenset(
    {"cheers", "instead", "ok", "okay", "pls", "plz", "thank", "thanks", "then", "thx", "too", "ty", "you"}
)
_PROPOSAL = re.compile(
    r"(?:(?:how|what) about|(?:can|could|shall) we|(?:can|could|would|will) you (?:please|agree|commit|accept)) "
)
_TURN = re.compile(r"(?:we|(?:i )?(?:can|will|now|commit|promise|propose)) ")


def unframed(words: list[Word]) -> list[Word]:
    kinds = {word.kind for word in words}
    timed = "WINDOW" in kinds
    if not kinds & SUBJECTS or not kinds & LIMITS or (not timed and _is_loose(words)):
        return words
    # Only the server counts in check-ins, so with them nothing in the frame can own the quantity.
    ours = any("checkin" in word.text for word in words)
    parts = list(_parts(words))
    bounds = [place for place, (part, _) in enumerate(parts) if any(word.kind in LIMITS for word in part)]
    proposed = any(_PROPOSAL.match(text_of(part[:4])) for part, _ in parts)
    kept: list[Word] = []
    for place, (part, end) in enumerate(parts):
        mark = end.text if end else "."
        following = parts[place + 1][0] if end else []
        first, between = place < bounds[0], place < bounds[-1]
        if between and mark in (":", "-", "—") and is_label(part, following, ours):
            bare = left_of_label(part, following)
        elif (
            is_closing(part)
            or ((first or (between and mark in (",", ":"))) and is_opening(part, mark, following))
            or (first and ours and is_preamble(part, mark, following))
        ):
            bare = []
        else:
            bare = _without_sign_off(part)
        kept += with_lead_ins_as_cues(bare, timed)
        if end:
            answered = mark == "?" and (proposed or len(bare) < len(part))
            kept.append(Word("JOINT", "stop", ".") if answered else end)
    return kept


def _is_loose(words: list[Word]) -> bool:
    """With no window, "I think entropy is below 0.9" is a report, and "retries: 3 failures" is a setting."""
    if any(word.kind == "COUNT" for word in words) and any(word.text in TOPICS for word in words):
        return True
    return any(word.kind in SUBJECTS and after.text in ("is", "are") for word, after in pairwise(words))


def _parts(words: list[Word]) -> Iterator[tuple[list[Word], Word | None]]:
    """The stretches between punctuation marks, each with the mark that ends it."""
    start = 0
    for place, word in enumerate(words):
        punctuates = word.kind == "JOINT" and word.value not in ("and", "or", "with")
        if punctuates or word.text in ("?", "(", ")") or _turns(words, start, place):
            yield words[start:place], word
            start = place + 1
    yield words[start:], None


def _turns(words: list[Word], start: int, place: int) -> bool:
    """As at the "and" of "I found the cause and can now promise"."""
    if words[place].text != "and" or not looks_back(words[start : start + 4]):
        return False
    return bool(_TURN.match(text_of(words[place + 1 : place + 3])))


def _without_sign_off(part: list[Word]) -> list[Word]:
    """Drop a "thanks" that follows a bound with no comma."""
    end = len(part)
    while end and part[end - 1].text in _SIGN_OFFS:
        end -= 1
    return part[:end] if end and part[end - 1].kind not in ("other", "cue", "JOINT") else part
