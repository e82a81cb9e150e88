"""The words that the language knows. They are data, and this file loads them.

spelling.toml   characters, short forms and number words, for the spelling stage
words.toml      single words that are tokens
phrases.toml    runs of words that are one token, each with an example
classes.toml    sorts of word, by which omissions and the fallback judge what is no token
patterns.toml   wordings by which omissions know an aside, a hedge or a comment
work.toml       commands, paths, and the phrases of terms about the work

Word lists are loaded on import. Phrases and patterns are loaded and compiled when first needed.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from dialectic_mcp.rules.conditions.language.tokens import (
    NUMBER_PATTERN,
    Centre,
    Joiner,
    Preposition,
    Relation,
    Sense,
    Tag,
    Value,
)
from dialectic_mcp.rules.conditions.reading import Gauge, Operator
from dialectic_mcp.rules.eisv.step import Count
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.regexes import regex

_INDENT = " " * 4
_PIECE_NAME = regex(r"\{([a-z][a-z0-9_]*)\}")

# The values that each tag may have. A tag that is not here has none.
_COMPARING = (*get_args(Operator), *Relation)
_VALUES: dict[Tag, tuple[Value, ...]] = {
    Tag.METRIC: get_args(Gauge),
    Tag.COUNT: get_args(Count),
    Tag.FREE: get_args(Count),
    Tag.COMPARISON: _COMPARING,
    Tag.AMOUNT: _COMPARING,
    Tag.POSTFIX: _COMPARING,
    Tag.SIGN: get_args(Operator),
    Tag.NUMBER: ("", Centre.ZERO),
    Tag.NEAR: ("E", "I", *Centre),
    Tag.WINDOW: tuple(Preposition),
    Tag.JOINER: tuple(Joiner),
    Tag.MODIFIER: tuple(Sense),
}


@immutable
class Phrase:
    """Wordings that make the same token: for each, an example and its regular expression."""

    tag: Tag
    value: Value
    wordings: dict[str, str]


@cache
def load(name: str) -> dict[str, Any]:
    """Read one of the TOML files of this package."""
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_class(name: str) -> frozenset[str]:
    """Give the words of one entry of classes.toml."""
    return frozenset(load("classes")[name].split())


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Compile one entry of patterns.toml."""
    data = load("patterns")
    entry = data[name]
    source = f"{entry.get('before', '')}(?:{'|'.join(entry['any_of'])}){entry.get('after', '')}"
    return re.compile(_expanded(source, data["pieces"]))


@cache
def wording(name: str) -> re.Pattern[str]:
    """Compile one entry of work.toml."""
    data = load("work")
    return re.compile(_expanded(data[name], data), re.IGNORECASE)


@cache
def wordings(name: str) -> tuple[re.Pattern[str], ...]:
    """Compile the alternatives of one entry of work.toml. None of them starts inside a word."""
    data = load("work")
    return tuple(re.compile(rf"(?<!\w){_expanded(each, data)}(?!\w)", re.IGNORECASE) for each in data[name])


@cache
def phrases() -> tuple[Phrase, ...]:
    """List the entries of phrases.toml, in the order in which they are tried."""
    data = load("phrases")
    pieces = {"number": NUMBER_PATTERN, **data["pieces"]}
    found = []
    for entry in data["phrase"]:
        wordings = {
            example: _expanded(source, pieces) for example, source in entry.items() if example != "token"
        }
        found.append(Phrase(*_tag_and_value(entry["token"]), wordings))
    return tuple(found)


def _expanded(source: str, pieces: dict[str, str]) -> str:
    """Join the lines of a regular expression, and put in the piece for each {name}."""
    joined = source.replace("\n", "").replace(_INDENT, "")
    return _PIECE_NAME.sub(lambda name: _expanded(pieces[name[1]], pieces), joined)


def _tag_and_value(token: str) -> tuple[Tag, Value]:
    """Turn the data's name for a token, such as "WINDOW for", into a tag and a value that it may have."""
    name, _, written = token.partition(" ")
    tag = Tag(name)
    for value in _VALUES.get(tag, ("",)):
        if value == written:
            return tag, value
    raise ValueError(f"The vocabulary names a token {token!r}, but a {tag} cannot have that value.")


def _single_words() -> dict[str, tuple[Tag, Value]]:
    """Map each word of words.toml to its tag and value."""
    found: dict[str, tuple[Tag, Value]] = {}
    for token, words in load("words").items():
        found |= dict.fromkeys(words.split(), _tag_and_value(token))
    # A line break cannot stand in a list that is split at white space.
    found["\n"] = (Tag.JOINER, Joiner.NEWLINE)
    return found


WORDS = _single_words()
