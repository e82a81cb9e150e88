"""A cadence: the longest gap between check-ins, as in "check in every 10 minutes"."""

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Verb
from dialectic_mcp.rules.conditions.language.meaning.modes import refuse_deadline
from dialectic_mcp.rules.conditions.language.meaning.sides import upper_limit_of
from dialectic_mcp.rules.conditions.language.refusals import UNCLEAR_SIDE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Sense, Tag, Token
from dialectic_mcp.rules.conditions.reading import Mode, Quantity


def read(draft: ClauseDraft, _previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give the quantity `cadence` and the longest gap in minutes."""
    if not _limits_gap_from_above(draft):
        raise Unreadable(UNCLEAR_SIDE)
    minutes = draft.tagged(Tag.EVERY, Tag.DURATION)[0].numbers[-1]
    return ["cadence"], [("<=", minutes)]


def mode(_draft: ClauseDraft, _verb: Verb | None, window: Token | None) -> Mode:
    """Give "for", since a cadence can only be held."""
    refuse_deadline(window)
    return "for"


def _limits_gap_from_above(draft: ClauseDraft) -> bool:
    """Whether the time given is the longest gap. In "check in only every 10 minutes" it is the shortest."""
    if draft.tagged(Tag.EVERY):
        return not draft.negated and not draft.has(Sense.MAY, Sense.ONLY, Sense.CAP, Sense.MAX, Sense.UP)
    # "Never let 15 minutes pass without a check-in" states the first gap that is too long.
    too_long = draft.negated and "without" in draft.tagged(Tag.GAP, Tag.CHECKIN)[0].text
    return upper_limit_of(draft, unstated=">=" if too_long else "<=") is not None
