"""The forms of term: one file and one row of `RULES` for each."""

from collections.abc import Callable

from dialectic_mcp.rules.conditions.language.draft import Bound, ClauseDraft, Form, Verb
from dialectic_mcp.rules.conditions.language.meaning.forms import (
    ban,
    cadence,
    chain,
    count,
    difference,
    level,
    tests,
)
from dialectic_mcp.rules.conditions.language.meaning.modes import metric_mode
from dialectic_mcp.rules.conditions.language.tokens import Token
from dialectic_mcp.rules.conditions.reading import Mode, Quantity
from dialectic_mcp.rules.immutable import immutable


@immutable
class FormRules:
    """How one form of term is read. Either function may raise `Unreadable`."""

    # From a draft and the draft before it: its quantities and its bounds.
    read: Callable[[ClauseDraft, ClauseDraft | None], tuple[list[Quantity], list[Bound]]]
    # From a draft and its verb and window, either of which may be borrowed: "for", "within" or still open.
    mode: Callable[[ClauseDraft, Verb | None, Token | None], Mode | None]
    # Whether it covers its whole window whatever the preposition, which decides what shares that window.
    always_held: bool = False


RULES = {
    Form.LEVEL: FormRules(level.read, metric_mode),
    Form.CHAIN: FormRules(chain.read, metric_mode),
    Form.DIFFERENCE: FormRules(difference.read, metric_mode),
    Form.COUNT: FormRules(count.read, count.mode, always_held=True),
    Form.TESTS: FormRules(tests.read, tests.mode),
    Form.CADENCE: FormRules(cadence.read, cadence.mode, always_held=True),
    Form.BAN: FormRules(ban.read, ban.mode, always_held=True),
}
