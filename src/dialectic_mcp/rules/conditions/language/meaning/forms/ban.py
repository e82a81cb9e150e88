"""A prohibition, as in "do not run `git push` for an hour". Its token already holds its denial."""

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Verb
from dialectic_mcp.rules.conditions.language.meaning.modes import refuse_deadline
from dialectic_mcp.rules.conditions.language.refusals import UNCLEAR_MODE, UNCLEAR_NEGATION, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Preposition, Sense, Token
from dialectic_mcp.rules.conditions.reading import Mode, Quantity

_IDLE = (Sense.LEAD_IN, Sense.TO, Sense.SO, Sense.SHARED)


def read(draft: ClauseDraft, _previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give what is forbidden. Any further verb or negation, as in "you may stop running it", is refused."""
    if draft.negated or any(sense not in _IDLE for sense in draft.senses):
        raise Unreadable(UNCLEAR_NEGATION)
    return [quantity for quantity, _ in draft.about], [("<=", 0.0)]


def mode(_draft: ClauseDraft, _verb: Verb | None, window: Token | None) -> Mode:
    """Give "for". Refuse a window that may say when the prohibition starts, as "in 10 minutes" does."""
    refuse_deadline(window)
    if window and window.value is Preposition.IN and "next" not in window.text:
        raise Unreadable(UNCLEAR_MODE)
    return "for"
