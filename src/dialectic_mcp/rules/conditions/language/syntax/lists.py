"""Repeating what a list of counts shares, so that each count has a bound of its own."""

from dataclasses import replace

from dialectic_mcp.rules.conditions.language.tokens import COMPARISONS, Joiner, Sense, Tag, Token

_LISTING = (Joiner.COMMA, Joiner.AND)


def with_shared_bounds(terminals: list[Token]) -> list[Token]:
    """Copy a shared comparison forward through a list of counts, and a shared ending backward."""
    if [token.tag for token in terminals].count(Tag.COUNT) < 2:
        return terminals
    return _with_shared_endings(_with_shared_comparisons(terminals))


def _has_shape(tokens: list[Token], *tags: Tag) -> bool:
    """Whether the tokens have just these tags. A JOINER has to be one that lists: a comma or "and"."""
    if tuple(token.tag for token in tokens) != tags:
        return False
    return all(token.value in _LISTING for token in tokens if token.tag is Tag.JOINER)


def _with_shared_comparisons(terminals: list[Token]) -> list[Token]:
    """Repeat the "at most" of "at most 2 failures and 1 reject", and the "cap" of "cap failures at 2, rejects at 1"."""
    kept: list[Token] = []
    for place, token in enumerate(terminals):
        earlier = kept[-3:]
        if _is_bare_figure(terminals[place : place + 3]) and _has_shape(
            earlier, Tag.NUMBER, Tag.COUNT, Tag.JOINER
        ):
            if len(kept) > 3 and kept[-4].tag in COMPARISONS:
                kept.append(replace(kept[-4], before=_shared_modifiers(kept[-4])))
            else:
                token.before = _shared_modifiers(earlier[0])
        elif (
            not token.before
            and _has_shape(terminals[place : place + 2], Tag.COUNT, Tag.NUMBER)
            and _has_shape(earlier, Tag.COUNT, Tag.NUMBER, Tag.JOINER)
        ):
            token.before = _shared_modifiers(earlier[0])
        kept.append(token)
    return kept


def _is_bare_figure(tokens: list[Token]) -> bool:
    """Whether the tokens open as "1 reject" does, with nothing to say that it is a limit. Zero needs nothing."""
    if not _has_shape(tokens[:2], Tag.NUMBER, Tag.COUNT) or tokens[-1].tag is Tag.POSTFIX:
        return False
    return not tokens[0].before and tokens[0].numbers != (0,)


def _shared_modifiers(token: Token) -> tuple[Token, ...]:
    """Give the modifiers before a token that hold for the rest of its list too."""
    return tuple(modifier for modifier in token.before if modifier.value is not Sense.LEAD_IN)


def _with_shared_endings(terminals: list[Token]) -> list[Token]:
    """Repeat what follows the last count: "1 failure and 1 reject at most", "failures and rejects at 0"."""
    backward: list[Token] = []
    ending: list[Token] = []
    for place in reversed(range(len(terminals))):
        token = terminals[place]
        if token.tag is Tag.COUNT:
            following = terminals[place + 1 : place + 4]
            has_figure = place > 0 and terminals[place - 1].tag is Tag.NUMBER
            has_comparison = any(each.tag in COMPARISONS for each in terminals[max(place - 2, 0) : place])
            if not _list_goes_on(following, has_figure):
                ending = _shared_ending(following, has_figure)
            elif not token.after and not has_comparison:
                backward += [replace(each, after=()) for each in reversed(ending)]
        backward.append(token)
    return backward[::-1]


def _list_goes_on(following: list[Token], has_figure: bool) -> bool:
    """Whether another count follows that is written as this one is, with or without a figure before it."""
    if has_figure:
        return _has_shape(following, Tag.JOINER, Tag.NUMBER, Tag.COUNT)
    return _has_shape(following[:2], Tag.JOINER, Tag.COUNT)


def _shared_ending(following: list[Token], has_figure: bool) -> list[Token]:
    """Give the tokens after the last count of a list that hold for every count in it."""
    if has_figure:
        return [token for token in following[:1] if token.tag is Tag.POSTFIX]
    tags = [token.tag for token in following]
    if Tag.NUMBER not in tags[:2] or tags[0] not in (Tag.NUMBER, *COMPARISONS):
        return []
    number_at = tags.index(Tag.NUMBER)
    end = number_at + 1
    if tags[end : end + 1] == [Tag.POSTFIX]:
        end += 1
    bound = following[:end]
    senses = [modifier.value for token in bound for modifier in token.before + token.after]
    # A figure above zero needs "each", or it may limit the sum.
    if following[number_at].numbers == (0,) or Sense.APIECE in senses:
        return bound
    return []
