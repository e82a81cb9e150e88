"""Dropping the punctuation that stands inside a clause, so that each joiner left divides two things."""

from dialectic_mcp.rules.conditions.language.refusals import BAD_SHAPE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import (
    BOUND_VALUES,
    LIGHT_PUNCTUATION,
    PUNCTUATION,
    Joiner,
    Sense,
    Tag,
    Token,
)


def without_inner_punctuation(terminals: list[Token]) -> list[Token]:
    """Drop the joiners inside a clause, and the second name of a metric that is named twice: "entropy (S)"."""
    kept: list[Token] = []
    # The tags of the clause so far, and whether it has said its bound.
    seen: set[Tag] = set()
    has_bound = False
    for place, token in enumerate(terminals):
        if token.tag is Tag.JOINER:
            if not _divides(kept[-1], token, terminals[place + 1 : place + 3], seen, has_bound):
                continue
            seen = set()
            has_bound = False
        elif kept and _are_same_metric(kept[-1], token):
            # Of "V" and "|V|", the second says more.
            if len(token.value) > len(kept[-1].value):
                kept[-1].value = token.value
            kept[-1].after += token.before + token.after
            continue
        seen.add(token.tag)
        has_bound = has_bound or _completes_bound(token, kept, seen)
        kept.append(token)
    return kept


def _divides(previous: Token, joiner: Token, ahead: list[Token], seen: set[Tag], has_bound: bool) -> bool:
    """Decide whether a joiner divides two things. A window that it only sets off is marked as shared."""
    following = ahead[0]
    # The dash of "V - 0.2" may be a minus sign. A count has no sign.
    before_figure = following.tag is not Tag.WINDOW and following.text[0].isdigit()
    if joiner.value is Joiner.DASH and before_figure and seen != {Tag.COUNT}:
        raise Unreadable(BAD_SHAPE)
    if has_bound and Tag.WINDOW not in seen and following.tag is Tag.WINDOW:
        if _sets_off_window(joiner, ahead[1:]):
            following.before += (Token(Tag.MODIFIER, Sense.SHARED, ""),)
            return False
        if joiner.value in LIGHT_PUNCTUATION:
            raise Unreadable("It is not clear which clause a window belongs to.")
    if not has_bound and _is_inside_clause(previous, joiner, following):
        return False
    return not _sets_off_postfix(previous, joiner, following)


def _completes_bound(token: Token, kept: list[Token], seen: set[Tag]) -> bool:
    """Whether a clause has said its bound with this token."""
    if token.tag in BOUND_VALUES:
        return True
    # A count that goes on with a list has the list's bound: "no failures, rejects or repeats".
    if token.tag is Tag.COUNT and [each.tag for each in kept[-2:]] == [Tag.COUNT, Tag.JOINER]:
        return True
    return Tag.EVERY in seen and (Tag.CHECKIN in seen or Tag.GAP in seen)


def _sets_off_window(joiner: Token, after_window: list[Token]) -> bool:
    """Whether the window after a joiner stands by itself, and so belongs to what came before."""
    if not after_window:
        return joiner.value in PUNCTUATION
    closer = after_window[0]
    return (
        joiner.value in LIGHT_PUNCTUATION
        and closer.tag is Tag.JOINER
        and closer.value not in LIGHT_PUNCTUATION
    )


def _is_inside_clause(previous: Token, joiner: Token, following: Token) -> bool:
    """Whether a clause that has no bound yet goes on after a joiner, as in "entropy: below 0.8"."""
    is_light = joiner.value in LIGHT_PUNCTUATION
    if previous.tag is Tag.METRIC and following.tag is Tag.METRIC:
        return is_light and _are_same_metric(previous, following)
    if previous.tag is Tag.WINDOW:
        return joiner.value not in (Joiner.AND, Joiner.OR)
    if previous.tag is Tag.METRIC and following.is_preceded_by(Sense.IT):
        return joiner.value is not Joiner.OR
    lists_counts = previous.tag is Tag.COUNT and following.tag is Tag.COUNT
    return is_light and not lists_counts


def _sets_off_postfix(previous: Token, joiner: Token, following: Token) -> bool:
    """Whether a joiner is the comma of "0.8, at most"."""
    if joiner.value is not Joiner.COMMA or following.tag is not Tag.POSTFIX:
        return False
    return previous.tag in (Tag.NUMBER, Tag.COUNT, Tag.DURATION)


def _are_same_metric(first: Token, second: Token) -> bool:
    """Whether two tokens name one metric, signed or absolute."""
    return first.tag is second.tag is Tag.METRIC and first.value.strip("|") == second.value.strip("|")
