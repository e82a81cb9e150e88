"""Leaving out what frames a bound: a label, a lead-in, a courtesy.

A text is cut at its punctuation. A part with no bound goes if it only introduces or signs off, and the part
with the bound may open with small talk. Whatever else stands there is kept, and so makes the text unreadable.
"""

from dataclasses import dataclass
from itertools import pairwise

from dialectic_mcp.rules.conditions.language.omissions.labels import is_label, kept_of_label
from dialectic_mcp.rules.conditions.language.omissions.lead_ins import with_lead_ins_marked
from dialectic_mcp.rules.conditions.language.omissions.remarks import (
    is_closing,
    is_opening,
    is_preamble,
    looks_back,
)
from dialectic_mcp.rules.conditions.language.tokens import (
    BOUND_PARTS,
    PUNCTUATION,
    SUBJECTS,
    Tag,
    Token,
    full_stop,
    text_of,
)
from dialectic_mcp.rules.conditions.language.vocabulary import pattern, word_class

_SIGN_OFFS = word_class("sign_offs")
_TOPICS = word_class("topics")


@dataclass(slots=True)
class _Part:
    """A stretch between punctuation marks, and the mark that ends it. The last part has none."""

    tokens: list[Token]
    end: Token | None


def without_framing(tokens: list[Token]) -> list[Token]:
    """Leave out the labels and remarks around a bound, and mark its lead-ins as modifiers."""
    tags = {token.tag for token in tokens}
    # A prohibition or a named command is a term, with or without a window.
    is_about_work = any(token.about for token in tokens)
    has_window = Tag.WINDOW in tags or is_about_work
    if not tags & SUBJECTS or not tags & BOUND_PARTS:
        return tokens
    if not has_window and _may_be_report(tokens):
        return tokens
    # Only the server counts in check-ins, so with them nothing in the frame can own the quantity.
    surely_tracked = any("checkin" in token.text for token in tokens)
    parts = _parts(tokens)
    bounded = [place for place, part in enumerate(parts) if _has_bound(part)]
    is_proposal = any(pattern("proposal").match(text_of(part.tokens[:4])) for part in parts)
    kept: list[Token] = []
    for place, part in enumerate(parts):
        rest = _kept_of_part(
            part,
            following=parts[place + 1].tokens if part.end else [],
            before_all_bounds=place < bounded[0],
            before_a_bound=place < bounded[-1],
            surely_tracked=surely_tracked,
            is_about_work=is_about_work,
        )
        kept += with_lead_ins_marked(rest, has_window)
        if part.end is None:
            break
        # A question mark is unknown to the grammar. It may go with a proposal, or with words that went.
        if part.end.text == "?" and (is_proposal or len(rest) < len(part.tokens)):
            kept.append(full_stop())
        else:
            kept.append(part.end)
    return kept


def _kept_of_part(
    part: _Part,
    *,
    following: list[Token],
    before_all_bounds: bool,
    before_a_bound: bool,
    surely_tracked: bool,
    is_about_work: bool,
) -> list[Token]:
    """Give what stays of one part. The further forward it stands, the more sorts of remark it may be."""
    tokens = part.tokens
    mark = part.end.text if part.end else "."
    # A label such as "Staging rule:" may say where a prohibition holds.
    may_be_qualified = surely_tracked and not any(token.tag is Tag.BAN for token in following)
    if before_a_bound and mark in (":", "-", "—") and is_label(tokens, following, may_be_qualified):
        return kept_of_label(tokens, following)
    if is_closing(tokens):
        return []
    may_open = before_all_bounds or (before_a_bound and mark in (",", ":"))
    if may_open and is_opening(tokens, mark, following):
        return []
    if before_all_bounds and (surely_tracked or is_about_work) and is_preamble(tokens, mark, following):
        return []
    return _without_sign_off(tokens)


def _has_bound(part: _Part) -> bool:
    return any(token.tag in BOUND_PARTS for token in part.tokens)


def _may_be_report(tokens: list[Token]) -> bool:
    """Whether it could be a report ("I think entropy is below 0.9") or a setting ("retries: 3 failures")."""
    if any(token.tag is Tag.COUNT for token in tokens) and any(token.text in _TOPICS for token in tokens):
        return True
    return any(token.tag in SUBJECTS and after.text in ("is", "are") for token, after in pairwise(tokens))


def _parts(tokens: list[Token]) -> list[_Part]:
    """Cut the tokens at punctuation, and where they turn from the past to a promise."""
    parts = []
    start = 0
    for place, token in enumerate(tokens):
        punctuates = token.value in PUNCTUATION or token.text in ("?", "(", ")")
        if punctuates or _turns_to_promise(tokens, start, place):
            parts.append(_Part(tokens[start:place], token))
            start = place + 1
    return [*parts, _Part(tokens[start:], None)]


def _turns_to_promise(tokens: list[Token], start: int, place: int) -> bool:
    """Whether this is the "and" of a part such as "I found the cause and can now promise"."""
    if tokens[place].text != "and" or not looks_back(tokens[start : start + 4]):
        return False
    return bool(pattern("turn_to_promise").match(text_of(tokens[place + 1 : place + 3])))


def _without_sign_off(tokens: list[Token]) -> list[Token]:
    """Leave out a "thanks" that follows a bound with no comma."""
    end = len(tokens)
    while end and tokens[end - 1].text in _SIGN_OFFS:
        end -= 1
    if end and tokens[end - 1].tag not in (Tag.UNKNOWN, Tag.MODIFIER, Tag.JOINER):
        return tokens[:end]
    return tokens
