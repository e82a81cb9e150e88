"""On which side of its value a quantity has to be, with negation and direction worked in.

A side is "<" or ">": the first character of an operator.
"""

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Verb
from dialectic_mcp.rules.conditions.language.refusals import NOT_A_LEVEL, UNCLEAR_SIDE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import (
    BOUND_PARTS,
    EXTREMES,
    Relation,
    Sense,
    Tag,
    Token,
    Value,
)
from dialectic_mcp.rules.conditions.language.vocabulary import word_class
from dialectic_mcp.rules.conditions.reading import Clause, Operator, Quantity

OPERATORS: dict[Value, Operator] = {"<": "<", "<=": "<=", ">": ">", ">=": ">="}
_OPPOSITE: dict[Operator, Operator] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_OR_EQUAL: dict[str, Operator] = {"<": "<=", ">": ">="}
_SIDE_OF_MOVE: dict[Value, Operator] = {Sense.FALL: "<", Sense.DOWN: "<", Sense.RISE: ">", Sense.UP: ">"}
_UPWARD: dict[Value, Operator] = {Relation.REACH: ">=", Relation.PAST: ">"}
_GOOD_SIDE: dict[Quantity, Operator] = {
    "E": ">=",
    "I": ">=",
    "S": "<=",
    "risk": "<=",
    "|V|": "<=",
    "|E-I|": "<=",
}
_CHANGE_STEMS = tuple(word_class("stems_of_change"))


def bound_of(draft: ClauseDraft, quantities: list[Quantity]) -> Bound:
    """Work out the one-sided bound that a clause puts on these metrics."""
    limit = draft.bound_token()
    comparisons = draft.tagged(Tag.COMPARISON, Tag.AMOUNT, Tag.POSTFIX, Tag.SIGN)
    directions = {_SIDE_OF_MOVE[sense] for sense in draft.senses if sense in _SIDE_OF_MOVE}
    extremes = {EXTREMES[sense] for sense in draft.senses if sense in EXTREMES}
    good_side = _good_side_of(quantities)
    if comparisons:
        op = _stated_operator(draft, comparisons[0], directions, good_side)
    elif len(extremes) == 1 and not directions:
        (op,) = extremes
    else:
        op = _destination_operator(draft, quantities, directions)
    # The verb has to agree with the comparison as written, and a cap or a floor with the bound as meant.
    if any(direction != op[0] for direction in directions):
        raise Unreadable(UNCLEAR_SIDE)
    if draft.negated:
        op = _OPPOSITE[op]
    if Sense.ONLY in draft.senses or any(extreme[0] != op[0] for extreme in extremes):
        raise Unreadable(UNCLEAR_SIDE)
    # "Entropy may go above 0.8" only permits. "May be at most 0.8" and "may have a ceiling of 0.8" bound it.
    if draft.has(Sense.MAY, Sense.EVER) and not draft.negated:
        says_at_most = bool(comparisons) and comparisons[0].tag is Tag.AMOUNT and op == "<="
        names_extreme = bool(extremes) and not comparisons
        if not says_at_most and not names_extreme:
            raise Unreadable(NOT_A_LEVEL)
    if limit.tag is Tag.SIGN:
        return op, 0.0
    return op, limit.numbers[0]


def upper_limit_of(draft: ClauseDraft, unstated: Operator | None) -> Operator | None:
    """Give "<" or "<=" if a clause plainly sets an upper limit, as one on a count or a cadence has to.

    `unstated` is the operator of a figure that has no comparison and no cap.
    """
    comparisons = draft.tagged(Tag.COMPARISON, Tag.AMOUNT, Tag.POSTFIX)
    if len(comparisons) > 1 or draft.has(Sense.FLOOR, Sense.MIN):
        return None
    op = unstated
    if comparisons:
        op = OPERATORS.get(comparisons[0].value) or _UPWARD.get(comparisons[0].value)
    elif _is_capped(draft):
        op = "<="
    if op and draft.negated:
        op = _OPPOSITE[op]
    return op if op in ("<", "<=") else None


def names_destination(draft: ClauseDraft) -> bool:
    """Whether "to" stands just before the bound, which makes it a level and not a step."""
    modifiers = draft.up_to(BOUND_PARTS)[-1].before
    return bool(modifiers) and modifiers[-1].value is Sense.TO


def is_warning(clauses: tuple[Clause, ...]) -> bool:
    """Whether a metric is bounded only on its bad side, as a warning or a permission would put it."""
    sides = {(clause.quantity, clause.op[0]) for clause in clauses}
    return any(
        (quantity, _GOOD_SIDE[quantity][0]) not in sides for quantity, _ in sides if quantity in _GOOD_SIDE
    )


def _is_capped(draft: ClauseDraft) -> bool:
    """Whether the modifiers make a figure a maximum, as in "cap at 2", "up to 2" and "keep to 2"."""
    if draft.has(Sense.CAP, Sense.MAX, Sense.ONLY):
        return True
    return names_destination(draft) and draft.has(Sense.UP, Sense.KEEP, Sense.FALL, Sense.DOWN)


def _good_side_of(quantities: list[Quantity]) -> Operator | None:
    """Give the side on which all these metrics are better, if there is one."""
    sides = {_GOOD_SIDE.get(quantity) for quantity in quantities}
    return sides.pop() if len(sides) == 1 else None


def _stated_operator(
    draft: ClauseDraft, comparison: Token, directions: set[Operator], good_side: Operator | None
) -> Operator:
    """Give the operator that a comparison stands for, before any negation."""
    if _is_size_of_change(draft, comparison):
        raise Unreadable(NOT_A_LEVEL)
    relation = comparison.value
    if relation in OPERATORS:
        return OPERATORS[relation]
    if relation is Relation.BETTER and good_side:
        return good_side
    if relation is Relation.WORSE and good_side and draft.negated:
        return _OPPOSITE[good_side]
    if relation is Relation.PAST and len(directions) == 1:
        return next(iter(directions))
    # "Reach" and "past" point upward, which is plain only where up is the aim or, negated, the danger.
    needed_side = "<=" if draft.negated else ">="
    if relation in _UPWARD and good_side == needed_side:
        return _UPWARD[relation]
    raise Unreadable(UNCLEAR_SIDE)


def _is_size_of_change(draft: ClauseDraft, comparison: Token) -> bool:
    """Whether the figure may say how far the value moves, as in "entropy drops at least 0.3"."""
    if comparison.tag not in (Tag.AMOUNT, Tag.POSTFIX) or names_destination(draft):
        return False
    if draft.has(Sense.FALL, Sense.RISE, Sense.UP, Sense.DOWN):
        return True
    return comparison.tag is Tag.AMOUNT and any(
        modifier.text.startswith(_CHANGE_STEMS) for token in draft.tokens for modifier in token.before
    )


def _destination_operator(
    draft: ClauseDraft, quantities: list[Quantity], directions: set[Operator]
) -> Operator:
    """Give the operator that "down to 0.8" or "from 1.4 to 0.8" stands for."""
    limit = draft.bound_token()
    origins = [modifier.numbers[0] for modifier in limit.before if modifier.tag is Tag.ORIGIN]
    good_side = _good_side_of(quantities)
    sides: set[str] = set(directions)
    if draft.verb is Verb.MOVE:
        if origins and origins[0] != limit.numbers[0]:
            sides.add("<" if limit.numbers[0] < origins[0] else ">")
        if not sides and good_side:
            sides.add(good_side[0])
    if len(sides) != 1 or not names_destination(draft) or draft.has(Sense.KEEP):
        raise Unreadable(UNCLEAR_SIDE)
    op = _OR_EQUAL[sides.pop()]
    # A move to the bad side needs more than "up" or "down" to show that it is meant.
    if op != good_side and not origins and not draft.has(Sense.FALL, Sense.RISE):
        raise Unreadable(UNCLEAR_SIDE)
    return op
