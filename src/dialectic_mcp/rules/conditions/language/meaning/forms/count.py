"""A count: an upper limit on failures, rejects or repeats, as in "at most 2 rejects"."""

import math

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Form, Verb
from dialectic_mcp.rules.conditions.language.meaning.modes import refuse_deadline
from dialectic_mcp.rules.conditions.language.meaning.sides import names_destination, upper_limit_of
from dialectic_mcp.rules.conditions.language.refusals import NOT_A_LEVEL, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Centre, Joiner, Sense, Tag, Token
from dialectic_mcp.rules.conditions.reading import Mode, Quantity

_NO_UPPER_LIMIT = "A count can only have an upper limit of its own, as a plain number."
_NONE_AT_ALL: Bound = ("<=", 0.0)


def read(draft: ClauseDraft, previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give a count and the largest whole number that it may reach."""
    count = draft.tagged(Tag.COUNT, Tag.FREE)[0].quantity
    if draft.is_bare_count():
        if not draft.negated and not _continues_list_of_none(draft, previous):
            raise Unreadable(_NO_UPPER_LIMIT)
        return [count], [_NONE_AT_ALL]
    limit = draft.bound_token()
    if not _is_plain_figure(limit) or draft.has(Sense.EACH_CHECKIN) or _counts_something_else(draft, limit):
        raise Unreadable(_NO_UPPER_LIMIT)
    value = limit.numbers[0] if limit.tag is Tag.NUMBER else 0.0
    # "0 failures" is a limit. "2 failures" could be a report or a quota.
    op = upper_limit_of(draft, unstated="<=" if value == 0 else None)
    if op is None:
        raise Unreadable(_NO_UPPER_LIMIT)
    if draft.has(Sense.FALL, Sense.RISE) and draft.tagged(Tag.AMOUNT) and not names_destination(draft):
        raise Unreadable(NOT_A_LEVEL)
    most = math.floor(value) if op == "<=" else math.ceil(value) - 1
    return [count], [("<=", float(most))]


def mode(draft: ClauseDraft, _verb: Verb | None, window: Token | None) -> Mode:
    """Give "for", since a count is taken over the whole window. Refuse a text that may mean otherwise."""
    if window is None:
        if draft.negated and not draft.tagged(Tag.NUMBER):
            raise Unreadable("It needs a number or a window.")
        return "for"
    refuse_deadline(window)
    _, most = draft.bounds[0]
    if most > 0 and {"each", "every"}.intersection(window.text.split()):
        raise Unreadable("A count is taken over the whole window, not at each check-in.")
    return "for"


def _continues_list_of_none(draft: ClauseDraft, previous: ClauseDraft | None) -> bool:
    """Whether a count with no bound goes on with a list such as "no failures, rejects or repeats"."""
    if not previous or previous.form is not Form.COUNT or previous.bounds != [_NONE_AT_ALL]:
        return False
    return draft.joiner is not Joiner.STOP and not draft.tokens[0].before


def _is_plain_figure(limit: Token) -> bool:
    """Whether a bound is "no", or a number with no "±" and no "%"."""
    if limit.tag not in (Tag.NUMBER, Tag.NO, Tag.FREE):
        return False
    return limit.value is not Centre.ZERO and "%" not in limit.text


def _counts_something_else(draft: ClauseDraft, limit: Token) -> bool:
    """Whether it is an order ("repeat at most 3 times") or about a run ("no 2 consecutive check-ins fail")."""
    windows = draft.tagged(Tag.WINDOW)
    if not windows:
        return draft.tokens[0].text in ("repeat", "reject") and not draft.tagged(Tag.COMPARISON)
    return limit.tag is Tag.NO and draft.tokens[1] is windows[0] and windows[0].text[0].isdigit()
