"""A difference: how far E and I may lie apart, as in "E and I differ by at most 0.2"."""

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft
from dialectic_mcp.rules.conditions.language.meaning.forms.level import metrics_of
from dialectic_mcp.rules.conditions.language.meaning.sides import bound_of
from dialectic_mcp.rules.conditions.language.refusals import BAD_SHAPE, Unreadable
from dialectic_mcp.rules.conditions.language.tokens import Tag
from dialectic_mcp.rules.conditions.reading import Quantity


def read(draft: ClauseDraft, previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give the bound on the gap between E and I, which is the only difference that is tracked."""
    if sorted(metrics_of(draft, previous)) != ["E", "I"] or draft.bound_token().tag is not Tag.NUMBER:
        raise Unreadable(BAD_SHAPE)
    gap: list[Quantity] = ["|E-I|"]
    return gap, [bound_of(draft, gap)]
