"""A level: a metric on one side of a value or inside a band, as in "entropy below 0.8"."""

import math
from decimal import Decimal

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Form
from dialectic_mcp.rules.conditions.language.meaning.sides import bound_of
from dialectic_mcp.rules.conditions.language.refusals import (
    BAD_SHAPE,
    TOO_LARGE,
    UNCLEAR_NEGATION,
    UNCLEAR_SIDE,
    Unreadable,
)
from dialectic_mcp.rules.conditions.language.tokens import (
    BANDS,
    COMPARISONS,
    MOVES,
    Centre,
    Joiner,
    Sense,
    Tag,
    Token,
)
from dialectic_mcp.rules.conditions.reading import Quantity

# These do not run from 0 to 1, so a percentage of them means nothing definite.
NOT_FRACTIONS = frozenset({"S", "V", "|V|"})


def read(draft: ClauseDraft, previous: ClauseDraft | None) -> tuple[list[Quantity], list[Bound]]:
    """Give the metrics of a level and their bounds."""
    metrics = metrics_of(draft, previous)
    limit = draft.bound_token()
    # "3 times" and "once" count events.
    if "time" in limit.text or limit.text == "once":
        raise Unreadable(BAD_SHAPE)
    if "%" in limit.text and NOT_FRACTIONS.intersection(metrics):
        raise Unreadable("A percentage is ambiguous for a quantity that does not run from 0 to 1.")
    valence_around_zero = metrics == ["V"] and _is_around_zero(limit)
    if Sense.ABSOLUTE in draft.senses or limit.value is Centre.ZERO or valence_around_zero:
        metrics = _absolute(metrics)
    if limit.tag in BANDS:
        return _read_band(draft, metrics, limit)
    if limit.tag is Tag.SIGN and metrics != ["V"]:
        raise Unreadable(UNCLEAR_SIDE)
    return metrics, [bound_of(draft, metrics)]


def metrics_of(draft: ClauseDraft, previous: ClauseDraft | None) -> list[Quantity]:
    """Give the metrics that a clause names or, as in "... and below 0.8", takes from the level before it."""
    metrics = draft.tagged(Tag.METRIC)
    if not metrics:
        compares = draft.tagged(*COMPARISONS, Tag.POSTFIX, *BANDS)
        if not previous or previous.form is not Form.LEVEL or not compares:
            raise Unreadable(BAD_SHAPE)
        return previous.quantities
    if len(metrics) > 1:
        _require_plain_list(draft, metrics)
    # After its value, a name may be a unit ("5 V") or a manner ("with 90% confidence").
    up_to_number = draft.up_to({Tag.NUMBER})
    follows_value = bool(up_to_number) and metrics[0] not in up_to_number
    if follows_value and (draft.joiner is Joiner.WITH or len(metrics[0].text) == 1):
        raise Unreadable(BAD_SHAPE)
    return [metric.quantity for metric in metrics]


def _require_plain_list(draft: ClauseDraft, metrics: list[Token]) -> None:
    """Refuse several metrics unless the one bound is plainly meant for them all."""
    joiners = [joiner.value for joiner in draft.tagged(Tag.JOINER)]
    is_list = joiners[-1] in (Joiner.AND, Joiner.OR) and Joiner.STOP not in joiners
    if Joiner.OR in joiners and not (is_list and draft.negated):
        raise Unreadable(UNCLEAR_NEGATION)
    if not is_list:
        raise Unreadable(BAD_SHAPE)
    # In "lower S and keep E above 0.5" each metric has its own verb.
    if any(metric.after for metric in metrics[:-1]):
        raise Unreadable(BAD_SHAPE)
    if any(metric.is_preceded_by(Sense.KEEP, Sense.NOT, Sense.LEAD_IN, *MOVES) for metric in metrics[1:]):
        raise Unreadable(BAD_SHAPE)


def _is_around_zero(limit: Token) -> bool:
    return limit.tag is Tag.AROUND and limit.numbers[1] == 0


def _absolute(metrics: list[Quantity]) -> list[Quantity]:
    """Give the absolute value of a metric. Only valence and the gap between E and I have one."""
    if metrics == ["V"]:
        return ["|V|"]
    if metrics not in (["|V|"], ["|E-I|"]):
        raise Unreadable(BAD_SHAPE)
    return metrics


def _read_band(
    draft: ClauseDraft, metrics: list[Quantity], band: Token
) -> tuple[list[Quantity], list[Bound]]:
    """Read a band as one bound on a distance, or else as two bounds on the metric."""
    if draft.negated or draft.has(Sense.MAY, Sense.ONLY):
        raise Unreadable(UNCLEAR_NEGATION)
    if band.tag is Tag.NEAR and band.value is not Centre.ZERO:
        pair = metrics if band.value is Centre.EACH_OTHER else [*metrics, band.quantity]
        if sorted(pair) != ["E", "I"]:
            raise Unreadable(BAD_SHAPE)
        metrics = ["|E-I|"]
    is_distance = metrics[0].startswith("|")
    if band.tag is Tag.NEAR or (is_distance and _is_around_zero(band)):
        return metrics, [("<=", band.numbers[0])]
    ends = _ends_of(band)
    if not math.isfinite(ends[0] - ends[1]):
        raise Unreadable(TOO_LARGE)
    return metrics, [(">=", min(ends)), ("<=", max(ends))]


def _ends_of(band: Token) -> tuple[float, float]:
    """Give the two ends of a band, in either order. Decimals keep 0.3 - 0.1 at exactly 0.2."""
    first, second = Decimal(repr(band.numbers[0])), Decimal(repr(band.numbers[-1]))
    if band.tag is Tag.MARGIN:
        return float(first - second), float(first + second)
    if band.tag is Tag.AROUND:
        return float(second - first), float(second + first)
    # In "between 40 and 60%" the one sign serves both numbers.
    if band.text.count("%") == 1 and first > 1:
        first /= 100
    return float(first), float(second)
