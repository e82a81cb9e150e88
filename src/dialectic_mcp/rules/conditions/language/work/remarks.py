"""The remarks around terms about the work: which more may be left out, and which may not."""

from dialectic_mcp.rules.conditions.language.omissions.harmless import is_harmless
from dialectic_mcp.rules.conditions.language.refusals import NARROWED, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import (
    BOUND_PARTS,
    PUNCTUATION,
    Tag,
    Token,
    left_out,
    text_of,
)
from dialectic_mcp.rules.conditions.language.vocabulary import wording

_BRACKETS = ("(", ")")
_TERM_PARTS = (BOUND_PARTS - {Tag.NUMBER}) | {Tag.WINDOW}


def without_remarks(tokens: list[Token]) -> list[Token]:
    """Leave out a label ("Scope:"), a reason, a statement ("it is generated") and a permission ("then I may")."""
    kept: list[Token] = []
    place = 0
    while place < len(tokens):
        end = _end_of_part(tokens, place)
        if end > place and _is_remark(tokens[place:end], kept, tokens[end : end + 1]):
            place = end
        else:
            kept.append(tokens[place])
            place += 1
    return kept


def refuse_narrowed(tokens: list[Token], kept: list[Token]) -> None:
    """Refuse a text unless each of its prohibitions is flat, going by what was kept and what was not.

    Words that are idle beside a bound can narrow a prohibition: "do not run it live", "... to main".
    """
    bans = [place for place, token in enumerate(kept) if token.tag is Tag.BAN]
    if len(bans) != sum(token.tag is Tag.BAN for token in tokens):
        raise Unreadable(NARROWED)
    if not all(_stands_alone(kept, place) for place in bans):
        raise Unreadable(NARROWED)
    if bans:
        before = tokens[: tokens.index(kept[bans[-1]])]
        if wording("circumstance").search(text_of(each for each in before if each.tag is not Tag.WINDOW)):
            raise Unreadable(NARROWED)
    for start, end in left_out(tokens, kept):
        # A command as a label, as in "`frontend`: the tests pass", says what the term is about.
        if tokens[start].about:
            raise Unreadable(NARROWED)
        terms_before = [token for token in tokens[:start] if token.tag in (Tag.BAN, Tag.PASS)]
        if terms_before and terms_before[-1].tag is Tag.BAN and _may_narrow(tokens, start, end):
            raise Unreadable(NARROWED)


def _end_of_part(tokens: list[Token], start: int) -> int:
    for place in range(start, len(tokens)):
        if _is_mark(tokens[place]):
            return place
    return len(tokens)


def _is_mark(token: Token) -> bool:
    return token.value in PUNCTUATION or token.text in _BRACKETS


def _is_remark(part: list[Token], before: list[Token], mark: list[Token]) -> bool:
    if any(token.tag is Tag.BAN for token in part):
        return False
    text = text_of(part)
    if permission := wording("permission").match(text):
        rest = part[len(permission[0].split()) :]
        return _may_precede_permission(before) and is_harmless(rest)
    if wording("reason").match(text):
        return _only_explains(part)
    if before and not _is_mark(before[-1]):
        return False
    if text_of(mark) in (": ", ", ") and wording("label").fullmatch(text):
        return True
    follows_pass = any(token.tag is Tag.PASS for token in before)
    is_statement = wording("statement").match(text) or (
        not follows_pass and wording("other_statement").match(text)
    )
    return bool(is_statement) and _only_explains(part)


def _only_explains(part: list[Token]) -> bool:
    """Whether a reason or a statement holds no term, exception or permission."""
    if any(token.tag in _TERM_PARTS for token in part):
        return False
    text = text_of(part)
    return not wording("loophole").search(text) and not wording("proviso").search(text)


def _may_precede_permission(before: list[Token]) -> bool:
    """Whether "then I may" can follow. After a prohibition with no window of its own, it would end that."""
    tags = [token.tag for token in before if token.tag not in (Tag.JOINER, Tag.MODIFIER)]
    if Tag.BAN in tags:
        return tags[-2:] == [Tag.BAN, Tag.WINDOW]
    return Tag.PASS in tags


def _stands_alone(kept: list[Token], ban: int) -> bool:
    """Whether nothing but a window and courtesies follows a prohibition, and no permission leads to it."""
    if wording("before_prohibition").match(text_of(kept[:ban])):
        return False
    for place in range(ban + 1, len(kept)):
        token = kept[place]
        if token.text in ("with", "while"):
            return False
        if token.tag is Tag.JOINER:
            break
        if token.tag is not Tag.WINDOW and not wording("after_prohibition").fullmatch(token.text):
            return False
    return True


def _may_narrow(tokens: list[Token], start: int, end: int) -> bool:
    """Whether a stretch that was left out after a prohibition may say more than why."""
    text = text_of(token for token in tokens[start:end] if not _is_mark(token))
    if wording("permission").match(text):
        return False
    if wording("loophole").search(text) and not text.startswith("so "):
        return True
    # "`dist/`, which is generated" gives a reason. With no comma, it picks out some of the files.
    if text.startswith("which "):
        return not _is_mark(tokens[start - 1]) and not _is_mark(tokens[start])
    return bool(wording("narrows").match(text))
