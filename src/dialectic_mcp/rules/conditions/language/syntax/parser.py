"""Matching tokens against the grammar. Lark is slow to import, so it is loaded at the first condition."""

from collections.abc import Iterator
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from dialectic_mcp.rules.conditions.language.draft import ClauseDraft, Form
from dialectic_mcp.rules.conditions.language.once import once
from dialectic_mcp.rules.conditions.language.refusals import BAD_SHAPE, Unreadable
from dialectic_mcp.rules.conditions.language.syntax.lists import with_shared_bounds
from dialectic_mcp.rules.conditions.language.syntax.modifiers import with_modifiers_attached
from dialectic_mcp.rules.conditions.language.syntax.punctuation import without_inner_punctuation
from dialectic_mcp.rules.conditions.language.tokens import Joiner, Tag, Token

if TYPE_CHECKING:
    import lark

_UNKNOWN_WORD = "Part of it was not understood, such as an exception, a condition or a further promise."


def drafts_of(tokens: list[Token]) -> list[ClauseDraft]:
    """Group the tokens into clauses. Every token has to find a place."""
    if Tag.UNKNOWN in [token.tag for token in tokens]:
        raise Unreadable(_UNKNOWN_WORD)
    import lark

    terminals = with_modifiers_attached(tokens)
    terminals = with_shared_bounds(terminals)
    terminals = without_inner_punctuation(terminals)
    try:
        tree = _parser().parse(terminals)
    except lark.UnexpectedInput:
        raise Unreadable(BAD_SHAPE) from None
    drafts = []
    joiner = Joiner.STOP
    attached = False
    for child in tree.children:
        if isinstance(child, lark.Tree):
            leaves: Iterator[Any] = child.scan_values(lambda _: True)
            own = [leaf.value for leaf in leaves]
            drafts.append(ClauseDraft(Form(str(child.data)), own, joiner, attached))
        else:
            between: Token = child.value
            joiner = Joiner(between.value)
            attached = between.text in ("with", "while")
    return drafts


@once
def _parser() -> "lark.Lark":
    """Build the parser. Its input is a list of our tokens, each carried as the value of one of Lark's."""
    import lark

    class ReadyTokens(lark.lexer.Lexer):
        def __init__(self, _: object) -> None:
            pass

        def lex(self, tokens: list[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
            for token in tokens:
                carrier = lark.Token(token.tag, token.text)
                carrier.value = token
                yield carrier

    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", lexer=ReadyTokens, maybe_placeholders=False)
