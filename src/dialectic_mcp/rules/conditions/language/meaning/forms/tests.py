"""Passing tests: one successful test run by a deadline, as in "the tests pass within 20 minutes"."""

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Verb
from dialectic_mcp.rules.conditions.language.meaning.modes import require_preposition
from dialectic_mcp.rules.conditions.language.refusals import Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Preposition, Sense, Token
from dialectic_mcp.rules.conditions.reading import Mode, Quantity


def read(draft: ClauseDraft, _previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give the quantity `tests`. Its bound means nothing, and is the default of a `Clause`."""
    if draft.verb in (Verb.KEEP, Verb.CAP) or draft.has(
        Sense.MAY, Sense.ONLY, Sense.EVER, Sense.MAX, Sense.MIN
    ):
        raise Unreadable("Tests can be promised to pass once by a deadline, not to keep passing or to fail.")
    return ["tests"], [("<=", 0.0)]


def mode(draft: ClauseDraft, _verb: Verb | None, window: Token | None) -> Mode | None:
    """Give "within" for a window that is plainly a deadline, and refuse any other."""
    if window is None:
        return None
    require_preposition(draft, window)
    if "under" in window.text or "less than" in window.text:
        raise Unreadable("It is not clear whether the time is a deadline or how long the tests may run.")
    if window.value is Preposition.FOR or (window.value is Preposition.OVER and draft.verb is not Verb.MOVE):
        raise Unreadable("Tests can be promised to pass once by a deadline, not to keep passing.")
    return "within"
