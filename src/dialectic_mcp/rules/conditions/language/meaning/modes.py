"""Whether a bound has to be held all through its window ("for") or reached in it ("within")."""

from dialectic_mcp.rules.conditions.language.draft import ClauseDraft, Verb
from dialectic_mcp.rules.conditions.language.refusals import UNCLEAR_MODE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import COMPARISONS, MOVES, Preposition, Sense, Tag, Token
from dialectic_mcp.rules.conditions.language.vocabulary import word_class
from dialectic_mcp.rules.conditions.reading import Mode

_CROSSING_STEMS = tuple(word_class("stems_of_crossing"))
_IN_A_ROW = ("consecutive", "in a row", "straight", "running")


def metric_mode(draft: ClauseDraft, verb: Verb | None, window: Token | None) -> Mode | None:
    """Give the mode of a bound on a metric, or None if the text leaves it open. `verb` may be borrowed."""
    holds = verb in (Verb.KEEP, Verb.CAP)
    if window is None:
        return "for" if holds else None
    require_preposition(draft, window)
    if window.value is Preposition.WITHIN:
        if draft.verb is not Verb.KEEP:
            return "within"
        if not _names_stretch(draft, window):
            raise Unreadable(UNCLEAR_MODE)
        return "for"
    if holds or window.value in (Preposition.FOR, Preposition.ANY):
        return "for"
    if verb is Verb.MOVE or window.value is Preposition.IN:
        return "within"
    return "for"


def require_preposition(draft: ClauseDraft, window: Token) -> None:
    """Refuse a window that does not say how it binds: a bare one, or "at any point" outside a denial."""
    if window.value is Preposition.BARE:
        raise Unreadable(UNCLEAR_MODE)
    if window.value is Preposition.ANY and not _is_denial(draft):
        raise Unreadable(UNCLEAR_MODE)


def refuse_deadline(window: Token | None) -> None:
    """Refuse a deadline on what can only be held. "No failures by my fifth check-in" may allow some before."""
    if window and window.value is Preposition.WITHIN and not window.text.startswith(("within", "in")):
        raise Unreadable(UNCLEAR_MODE)


def refuse_unclear_run(draft: ClauseDraft, window: Token | None) -> None:
    """Refuse a denial such as "never above 0.8 for 3 check-ins in a row"."""
    if window and draft.negated and any(words in window.text for words in _IN_A_ROW):
        raise Unreadable("It is not clear whether one lapse breaks the bound or only a run of them.")


def _is_denial(draft: ClauseDraft) -> bool:
    """Whether a clause is negated, or compares as "no higher than" does."""
    return draft.negated or any(token.text.startswith("no ") for token in draft.tagged(*COMPARISONS))


def _names_stretch(draft: ClauseDraft, window: Token) -> bool:
    """Whether "within" names the time that a bound is held for, and not a deadline to get there."""
    if not window.text.startswith("within") or "next" not in window.text or window is draft.tokens[0]:
        return False
    if not draft.negated:
        return not draft.has(*MOVES, Sense.UP, Sense.DOWN)
    crosses = any(token.text.startswith(_CROSSING_STEMS) for token in draft.tagged(Tag.COMPARISON))
    return crosses or draft.has(*MOVES)
