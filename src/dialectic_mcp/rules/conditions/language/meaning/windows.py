"""Which verb and which window belong to each clause, where a text gives one for several."""

from dialectic_mcp.rules.conditions.language.draft import ClauseDraft, Form, Verb
from dialectic_mcp.rules.conditions.language.meaning.forms import RULES
from dialectic_mcp.rules.conditions.language.refusals import UNCLEAR_MODE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Joiner, Preposition, Sense, Tag, Token


def verbs_of(drafts: list[ClauseDraft]) -> list[Verb | None]:
    """Give each clause's verb. In "keep S low and E high" the second clause borrows that of the first."""
    verbs = []
    lent = None
    for draft in drafts:
        if draft.joiner is Joiner.STOP:
            lent = None
        verbs.append(draft.verb or lent)
        if draft.verb:
            lends = not draft.negated and (draft.verb is Verb.KEEP or not _is_always_held(draft))
            lent = draft.verb if lends else None
    return verbs


def windows_of(drafts: list[ClauseDraft], verbs: list[Verb | None]) -> list[Token | None]:
    """Give each clause's window: its own, one that opened an earlier clause, or one that ends a later one."""
    windows = _own_or_earlier_windows(drafts)
    # The nearest later clause that ends in its window, while that window can still reach back.
    lender = None
    for place in reversed(range(len(drafts))):
        draft = drafts[place]
        if windows[place]:
            lender = draft if draft.tokens[-1] is windows[place] else None
        elif lender and _shares_window(draft, verbs[place], lender):
            windows[place] = lender.tokens[-1]
        if lender and draft.joiner is Joiner.STOP and not lender.has(Sense.SHARED):
            lender = None
    return windows


def spans_of(drafts: list[ClauseDraft], windows: list[Token | None]) -> list[Token | None]:
    """Give the window that sets each clause's length. An attached clause with none takes that of its host.

    It takes only the length: in "tests pass within 5 check-ins with at most 2 failures" the count is held.
    """
    spans = list(windows)
    is_attached = False
    for place, draft in enumerate(drafts):
        # "... with no failures and at most 1 reject" attaches both counts.
        goes_on = draft.form is Form.COUNT and draft.joiner is not Joiner.STOP and not draft.senses
        is_attached = draft.attached or (is_attached and goes_on)
        if is_attached and not spans[place]:
            spans[place] = spans[place - 1]
    return spans


def _own_or_earlier_windows(drafts: list[ClauseDraft]) -> list[Token | None]:
    """Give each clause its own window, or else one that carries forward to it."""
    windows: list[Token | None] = []
    leading = None
    for draft in drafts:
        own = draft.tagged(Tag.WINDOW)
        if len(own) > 1:
            raise Unreadable("A clause has more than one window.")
        if own:
            windows.append(own[0])
            if own[0] is draft.tokens[0]:
                leading = own[0]
        elif leading:
            windows.append(leading)
        elif draft.form is Form.LEVEL and not draft.verb and not draft.tagged(Tag.METRIC):
            # "... and below 0.8" goes on with the metric and the window before it.
            windows.append(windows[-1])
        else:
            windows.append(None)
    return windows


def _shares_window(draft: ClauseDraft, verb: Verb | None, lender: ClauseDraft) -> bool:
    """Whether the window that ends a later clause plainly covers this one too."""
    window = lender.tokens[-1]
    if lender.has(Sense.SHARED) or draft.form is lender.form is Form.COUNT:
        return True
    is_deadline = window.value is Preposition.WITHIN
    if is_deadline and lender.form is Form.LEVEL and (lender.verb or verb) is Verb.KEEP:
        raise Unreadable(UNCLEAR_MODE)
    lender_holds = lender.verb is Verb.KEEP or _is_always_held(lender)
    is_held = window.value is Preposition.FOR or (lender_holds and not is_deadline)
    if draft.form is Form.CADENCE:
        return is_held and "minutes" in window.text
    if draft.form is Form.BAN:
        return is_held or draft.form is lender.form
    if draft.form is Form.TESTS:
        return not is_held
    if verb is Verb.KEEP:
        may_be_held = not is_deadline and lender.verb is not Verb.MOVE
        return is_held or may_be_held or lender.form is Form.COUNT
    if verb is Verb.MOVE and is_held:
        return not lender.verb and not _is_always_held(lender)
    # In "S below 0.8 and no failures in 5 check-ins" the count is held, but the level may be only reached.
    is_open = not verb and draft.form is not Form.COUNT
    if is_open and _is_always_held(lender) and window.value in (Preposition.IN, Preposition.WITHIN):
        raise Unreadable(UNCLEAR_MODE)
    return True


def _is_always_held(draft: ClauseDraft) -> bool:
    return RULES[draft.form].always_held
