"""Making tokens of a line with markers, and of the tests that a text singles out."""

from dialectic_mcp.rules.conditions.language.lexer import tokenize
from dialectic_mcp.rules.conditions.language.spelling import spell
from dialectic_mcp.rules.conditions.language.tokens import Tag, Token
from dialectic_mcp.rules.conditions.language.vocabulary import word_class, wording
from dialectic_mcp.rules.conditions.language.work.phrases import Phrases
from dialectic_mcp.rules.conditions.reading import FULL_SUITE

# The subject of tests that are named by no file, as "the migration tests" are. No run can be held to them.
NAMED_GROUP = "\0"

_LONGEST_NAME = 3
_ACTIONS = word_class("actions")
_NO_NAMES = word_class("function_words") | word_class("statistics") | word_class("distancing_words")


def tokens_of(phrases: Phrases) -> list[Token]:
    """Cut a marked line into tokens. Those that are about the work say so in `about`."""
    tokens: list[Token] = []
    for token in tokenize(spell(phrases.line)):
        if token.text in phrases.found:
            tokens.append(phrases.found[token.text].token)
        elif token.tag is Tag.TESTS and wording("full_suite").search(token.text):
            tokens.append(Token(Tag.TESTS, "", token.text, about=(("tests", FULL_SUITE),)))
        else:
            tokens.append(token)
    return tokens


def with_named_groups(tokens: list[Token]) -> list[Token]:
    """Make one token of each "migration tests" and "test_total"."""
    kept: list[Token] = []
    for token in tokens:
        length = 0
        if token.text == "test" or (token.tag is Tag.TESTS and not token.about):
            length = _length_of_name(kept)
        if length or wording("is_test_name").fullmatch(token.text):
            del kept[len(kept) - length :]
            kept.append(Token(Tag.TESTS, "", token.text, about=(("tests", NAMED_GROUP),)))
        else:
            kept.append(token)
    return kept


def _length_of_name(before: list[Token]) -> int:
    """Count the words at the end that name a group of tests."""
    length = 0
    for token in reversed(before[-_LONGEST_NAME:]):
        if token.tag is not Tag.UNKNOWN or token.text in _NO_NAMES or not token.text[0].isalnum():
            break
        if wording("some_tests").fullmatch(token.text):
            return 0
        length += 1
    # "Skip tests" is an order, and "the export tests" a name.
    has_article = len(before) > length and before[-length - 1].text in ("the", "all", "both", "my")
    if length and before[-length].text in _ACTIONS and not has_article:
        return 0
    return length
