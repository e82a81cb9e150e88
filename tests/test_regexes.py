"""Patterns that are compiled on first use."""

import gc
import importlib
import pkgutil
import re

from dialectic_mcp import rules
from dialectic_mcp.rules.regexes import regex


def test_a_pattern_acts_as_a_compiled_one():
    word = regex(r"(?P<word>[a-z]+)", re.IGNORECASE)
    assert word.search("1 Two")["word"] == "Two"
    assert word.sub("_", "a B 3") == "_ _ 3"


def test_every_pattern_of_the_rules_compiles():
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        importlib.import_module(module.name)
    lazy = type(regex(""))
    patterns = [each for each in gc.get_objects() if type(each) is lazy]
    assert len(patterns) > 100
    assert all(each.groups >= 0 for each in patterns)
