"""A chain: a metric after a number and a sign, or between two, as in "0.2 <= complexity <= 0.6"."""

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft
from dialectic_mcp.rules.conditions.language.meaning.forms.level import NOT_FRACTIONS
from dialectic_mcp.rules.conditions.language.meaning.sides import OPERATORS
from dialectic_mcp.rules.conditions.language.refusals import UNCLEAR_SIDE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Centre, Sense, Tag
from dialectic_mcp.rules.conditions.reading import Operator, Quantity

_MIRRORED: dict[Operator, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def read(draft: ClauseDraft, _previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give the metric of a chain and its one or two bounds."""
    metric = draft.tagged(Tag.METRIC)[0].quantity
    comparisons = draft.tagged(Tag.COMPARISON)
    numbers = draft.tagged(Tag.NUMBER)
    if draft.negated or draft.has(Sense.MAY):
        raise Unreadable(UNCLEAR_SIDE)
    for number in numbers:
        if number.value is Centre.ZERO or ("%" in number.text and metric in NOT_FRACTIONS):
            raise Unreadable(UNCLEAR_SIDE)
    # The first has to be a sign, since "0.2 below entropy" is a distance. Both have to point the same way.
    side = comparisons[0].text[0]
    if side not in "<>" or not all(comparison.value.startswith(side) for comparison in comparisons):
        raise Unreadable(UNCLEAR_SIDE)
    ops = [OPERATORS[comparison.value] for comparison in comparisons]
    ops[0] = _MIRRORED[ops[0]]
    return [metric], [(op, number.numbers[0]) for op, number in zip(ops, numbers, strict=True)]
