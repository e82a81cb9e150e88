"""Whether a clause is negated. A negation whose scope is in doubt makes the text unreadable."""

from dialectic_mcp.rules.conditions.language.draft import ClauseDraft, Form
from dialectic_mcp.rules.conditions.language.refusals import UNCLEAR_NEGATION, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import (
    BOUND_PARTS,
    DENIALS,
    EXTREMES,
    MOVES,
    Joiner,
    Sense,
    Tag,
    Value,
)

_NEGATING = DENIALS | {Sense.FROM}
# After a negation, these are what it denies: "I do not promise", "do not keep", "not capped".
_TAKE_THE_NEGATION = frozenset({Sense.LEAD_IN, Sense.KEEP, Sense.EACH_CHECKIN, *EXTREMES})


def is_negated(draft: ClauseDraft, previous: ClauseDraft | None) -> bool:
    """Decide whether a clause's bound is denied, by its own words or by those of the clause before."""
    negations = draft.senses.count(Sense.NOT)
    # "Prevent it from rising" is one negation, not two.
    if draft.has(Sense.PREVENT, Sense.FROM):
        negations += 1
    if negations:
        if negations > 1 or draft.joiner is Joiner.OR or not _denies_the_bound(draft):
            raise Unreadable(UNCLEAR_NEGATION)
        return True
    if draft.joiner is Joiner.OR:
        return _is_negated_after_or(draft, previous)
    if previous and previous.negated and _may_be_reached(draft, previous):
        raise Unreadable(UNCLEAR_NEGATION)
    return False


def _is_negated_after_or(draft: ClauseDraft, previous: ClauseDraft | None) -> bool:
    """Decide for a clause after "or", which has to go on with a denial. A true alternative is refused."""
    # "No failures or rejects": the second count takes over the bound of the first.
    if previous and previous.form is Form.COUNT and draft.is_bare_count():
        return False
    starts_afresh = draft.has(Sense.KEEP, Sense.LEAD_IN) or draft.tagged(Tag.NO)
    if not previous or not previous.negated or starts_afresh:
        raise Unreadable(UNCLEAR_NEGATION)
    return True


def _may_be_reached(draft: ClauseDraft, negated: ClauseDraft) -> bool:
    """Whether the negation of the clause before may or may not cover this one: "never let S rise and E fall"."""
    if draft.joiner is Joiner.STOP or draft.form is not Form.LEVEL or draft.has(Sense.KEEP):
        return False
    first = draft.tokens[0]
    has_own_verb = first.tag is Tag.METRIC and first.is_preceded_by(*MOVES)
    if has_own_verb:
        return False
    if not draft.tagged(Tag.METRIC):
        return True
    # In "S must not rise" the negation comes after its metric, and so stays with it.
    return any(token.is_preceded_by(*DENIALS) for token in negated.up_to({Tag.METRIC}))


def _denies_the_bound(draft: ClauseDraft) -> bool:
    """Whether a clause's negation is of the bound itself: not of a promise, a duty or an effort to get there."""
    said = _values_up_to_bound(draft)
    negations = [place for place, value in enumerate(said) if value in _NEGATING]
    if not negations:
        return False
    scope = said[negations[0] + 1 :]
    if not _TAKE_THE_NEGATION.isdisjoint(scope):
        return False
    metrics = draft.tagged(Tag.METRIC)
    if metrics and metrics[0].value in scope:
        # "I will not get entropy below 0.8" denies the effort.
        return MOVES.isdisjoint(scope[: scope.index(metrics[0].value)])
    return True


def _values_up_to_bound(draft: ClauseDraft) -> list[Value]:
    """List the values of a clause's tokens and modifiers as they were written, as far as its bound or count."""
    head = draft.up_to(BOUND_PARTS) or draft.up_to({Tag.COUNT})
    written = []
    for token in head:
        written += [*token.before, token]
        if token is not head[-1]:
            written += token.after
    return [token.value for token in written]
