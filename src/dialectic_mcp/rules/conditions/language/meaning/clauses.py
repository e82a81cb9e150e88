"""Turning drafts into clauses."""

import math

from dialectic_mcp.rules.conditions.language.draft import ClauseDraft, Form, Verb
from dialectic_mcp.rules.conditions.language.meaning.forms import RULES
from dialectic_mcp.rules.conditions.language.meaning.modes import refuse_unclear_run
from dialectic_mcp.rules.conditions.language.meaning.negation import is_negated
from dialectic_mcp.rules.conditions.language.meaning.windows import spans_of, verbs_of, windows_of
from dialectic_mcp.rules.conditions.language.refusals import BAD_SHAPE, TOO_LARGE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import MOVES, Sense, Tag, Token
from dialectic_mcp.rules.conditions.reading import Clause, Unit


def clauses_of(drafts: list[ClauseDraft]) -> tuple[Clause, ...]:
    """Work out what the drafts of one text say: one clause for each quantity and bound."""
    previous = None
    for draft in drafts:
        _fill_in(draft, previous)
        previous = draft
    verbs = verbs_of(drafts)
    clauses = []
    windows = windows_of(drafts, verbs)
    for draft, verb, window, span in zip(drafts, verbs, windows, spans_of(drafts, windows), strict=True):
        refuse_unclear_run(draft, window)
        mode = RULES[draft.form].mode(draft, verb, window)
        length, unit = _length_of(span)
        if draft.about:
            clauses += [
                Clause(quantity, mode=mode, window=length, unit=unit, subject=subject)
                for quantity, subject in draft.about
            ]
            continue
        for quantity in draft.quantities:
            clauses += [Clause(quantity, op, value, mode, length, unit) for op, value in draft.bounds]
    return tuple(clauses)


def _fill_in(draft: ClauseDraft, previous: ClauseDraft | None) -> None:
    """Set a draft's negation, verb, quantities and bounds."""
    if not all(math.isfinite(number) for token in draft.tokens for number in token.numbers):
        raise Unreadable(TOO_LARGE)
    draft.negated = is_negated(draft, previous)
    draft.verb = _verb_of(draft)
    if Sense.ABSOLUTE in draft.senses and draft.form not in (Form.LEVEL, Form.DIFFERENCE):
        raise Unreadable(BAD_SHAPE)
    draft.quantities, draft.bounds = RULES[draft.form].read(draft, previous)


def _verb_of(draft: ClauseDraft) -> Verb | None:
    """Say what a clause's own modifiers ask for. Not to cross a line is to keep to one side of it."""
    if draft.negated or draft.has(Sense.KEEP, Sense.EACH_CHECKIN) or _only_stops_short(draft):
        return Verb.KEEP
    if draft.has(Sense.CAP, Sense.FLOOR):
        return Verb.CAP
    # "Up to 2 failures" tells of no move.
    if draft.has(*MOVES, Sense.DOWN) or (Sense.UP in draft.senses and draft.form is not Form.COUNT):
        return Verb.MOVE
    return None


def _only_stops_short(draft: ClauseDraft) -> bool:
    """Whether a verb of motion tells of no move to make, as in "entropy goes no higher than 1.2"."""
    return any(
        token.before[-1].text.startswith(("go", "get"))
        for token in draft.tokens[1:]
        if token.before and token.tag is Tag.COMPARISON and token.text.startswith("no ")
    )


def _length_of(window: Token | None) -> tuple[float | None, Unit | None]:
    """Give a window's length and unit, which are open if there is no window."""
    if window is None:
        return None, None
    if "minutes" in window.text:
        return window.numbers[-1], "minutes"
    return window.numbers[-1], "check-ins"
