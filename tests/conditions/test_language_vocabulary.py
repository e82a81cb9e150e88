"""The language's data files are sound, and agree with its code."""

import re
from collections import Counter
from pathlib import Path

import pytest

from dialectic_mcp.rules.conditions import language
from dialectic_mcp.rules.conditions.language.draft import Form
from dialectic_mcp.rules.conditions.language.lexer import tokenize
from dialectic_mcp.rules.conditions.language.meaning.forms import RULES
from dialectic_mcp.rules.conditions.language.tokens import Tag
from dialectic_mcp.rules.conditions.language.vocabulary import (
    WORDS,
    load,
    pattern,
    phrases,
    wording,
    wordings,
)

PACKAGE = Path(language.__file__).parent
GRAMMAR = (PACKAGE / "syntax" / "grammar.lark").read_text(encoding="utf-8")
WORDINGS = [wording for phrase in phrases() for wording in phrase.wordings.items()]


def names_asked_for(function):
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    return set(re.findall(rf'\b{function}\("(\w+)"\)', source))


def test_each_example_is_matched_by_its_own_wording_and_no_earlier_one():
    scanner = re.compile("".join(f"(?:{source}) ()|" for _, source in WORDINGS) + "[^ ]+ ")
    unmatched = [
        example
        for number, (example, _) in enumerate(WORDINGS, start=1)
        if number not in [found.lastindex for found in scanner.finditer(f" {example} ")]
    ]
    assert unmatched == []


def test_no_wording_has_a_capturing_group():
    assert [example for example, source in WORDINGS if re.compile(source).groups] == []


def test_no_word_is_listed_twice_or_hidden_by_a_phrase():
    listed = Counter(word for words in load("words").values() for word in words.split())
    assert [word for word, times in listed.items() if times > 1] == []
    # With no bound after it, "i" is the speaker.
    found = {word: tokenize(f" {word} ")[0] for word in listed if word != "i"}
    assert [word for word, token in found.items() if (token.tag, token.value) != WORDS[word]] == []


def test_the_code_asks_for_just_the_word_classes_that_there_are():
    assert names_asked_for("word_class") == set(load("classes"))


def test_the_code_asks_for_just_the_patterns_that_there_are():
    names = names_asked_for("pattern")
    assert names == set(load("patterns")) - {"pieces"}
    assert all(pattern(name) for name in names)


def test_each_wording_about_the_work_is_used_and_compiles():
    text = (PACKAGE / "vocabulary" / "work.toml").read_text(encoding="utf-8")
    single, listed = names_asked_for("wording"), names_asked_for("wordings")
    assert [name for name in load("work") if name not in single | listed and f"{{{name}}}" not in text] == []
    assert all(map(wording, single))
    assert all(map(wordings, listed))


@pytest.mark.parametrize("file", ["phrases", "patterns"])
def test_every_piece_is_used(file):
    text = (PACKAGE / "vocabulary" / f"{file}.toml").read_text(encoding="utf-8")
    assert [name for name in load(file)["pieces"] if f"{{{name}}}" not in text] == []


def test_each_form_has_a_grammar_rule_and_a_meaning():
    choices = re.search(r"^_clause: (.*)$", GRAMMAR, flags=re.MULTILINE)[1].split(" | ")
    assert set(choices) == set(Form) == set(RULES)


def test_the_terminals_of_the_grammar_are_the_tags():
    declared = " ".join(re.findall(r"^%declare (.*)$", GRAMMAR, flags=re.MULTILINE)).split()
    assert set(declared) == set(Tag) - {Tag.MODIFIER, Tag.ORIGIN, Tag.UNKNOWN}
