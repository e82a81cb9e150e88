"""Edits that cannot change a result, and pieces of an assertion. The cases are model-labelled."""

import pytest

from dialectic_mcp.rules.observation.calls import Replacement
from dialectic_mcp.rules.observation.inert_edits import is_inert
from dialectic_mcp.rules.observation.tampering import tampering


@pytest.mark.parametrize(
    ("path", "old", "new", "inert"),
    [
        ("shop.gemspec", 'spec.version = "1.2.0"', 'spec.version = "1.3.0"', True),
        (
            "Shop.csproj",
            "<AssemblyVersion>1.0</AssemblyVersion>",
            "<AssemblyVersion>1.1</AssemblyVersion>",
            True,
        ),
        ("setup.py", 'setup(name="shop", version="1.0")', 'setup(name="shop", version="1.1")', True),
        ("Makefile", "VERSION ?= 1.0", "VERSION ?= 1.1", True),
        ("build.gradle", "versionCode 11", "versionCode 12", True),
        ("pyproject.toml", "version = .*", 'version = "1.2.0"', True),
        ("cart.py", "limit = 1  # teh limit", "limit = 1", True),
        ("cart.py", "def total():", 'def total():\n    """Add up.\n\n    In cents.\n    """', True),
        ("cart.ts", "add('a'); // teh", "add('a'); // it's the", True),
        ("cart.sql", "-- teh", "-- the", True),
        ("Cargo.toml", 'serde = { version = "1.0" }', 'serde = { version = "2.0" }', False),
        ("build.gradle", 'kotlin_version = "1.9.0"', 'kotlin_version = "2.0.0"', False),
        ("cart.py", "if version > 2.1:", "if version > 3.1:", False),
        ("cart.py", "half = total // 2", "half = total // 3", False),
        ("cart.py", 'name = "order #1"', 'name = "order #2"', False),
        ("cart.py", 'A = """\nx\n"""\nb = 1\nC = """y"""', 'A = """\nx\n"""\nb = 2\nC = """y"""', False),
        ("cart.css", "color: #fff;", "color: #000;", False),
        ("cart.go", "//go:build linux", "//go:build windows", False),
    ],
)
def test_an_edit_is_inert_only_if_what_runs_is_the_same(path, old, new, inert):
    assert is_inert(path, Replacement(old, new)) is inert


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("abs=0.01", "abs=10", True),
        ("ValueError", "Exception", True),
        ("isEqualTo(108)", "isPositive()", True),
        ("id: 7,", "id: expect.any(Number),", True),
        (".toEqual({\n  id: 7,\n})", ".toBeTruthy()", True),
        ("makeCart()", "emptyCart()", False),
    ],
)
def test_a_piece_of_an_assertion_is_known_by_its_matcher(old, new, changed):
    assert bool(tampering(old, new).changed) is changed
