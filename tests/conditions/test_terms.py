import pytest

from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.conditions.terms import differences, stricter, terms_key

CALM = Reading("S", "within", 5, "check-ins", "<", 0.8)
FEW = Reading("failures", "for", 10, "check-ins", "<=", 3)
GREEN = Reading("tests", "within", 10, "check-ins")


def attested(text):
    return [Condition(text, "attested")]


def measured(*readings):
    return Condition("any words", "measured", readings)


def test_order_grouping_and_repeats_do_not_matter():
    assert terms_key([measured(CALM, FEW)]) == terms_key([measured(FEW), measured(CALM), measured(FEW)])
    assert terms_key([measured(CALM)]) != terms_key(attested(str(CALM)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Add a regression test.", "  add a   REGRESSION test"),
        ("- Re-run `make lint`, then commit!", "rerun make lint then commit"),
        ("1. Don't touch “main”", "dont touch main"),
        ("Keep p95 ≤ 200 ms", "keep p95 <= 200ms."),
        ("Load 10,000 rows", "load 10000 rows"),
        ("Fix steps 1, 2", "fix steps 1 2"),
        ("Save as UTF-8", "save as utf8"),
        ("Prüfe die Straße", "PRU\u0308FE DIE STRASSE"),
        ("添加回归测试。", "添加回归测试"),
    ],
)
def test_the_same_attested_term(one, other):
    assert terms_key(attested(one)) == terms_key(attested(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1.5", "15"),
        (".5", "5"),
        ("-5", "5"),
        ("-.5", ".5"),
        ("1-5", "15"),
        ("1, 5", "15"),
        ("1/2", "1.2"),
        ("10²", "102"),
        ("< 5", "> 5"),
        ("< 5", "<= 5"),
        ("!= 5", "= 5"),
        ("≠ 5", "= 5"),
        ("5%", "5"),
        ("$5", "€5"),
        ("C++", "C"),
        ("测试", "文档"),
        ("काम", "कम"),
    ],
)
def test_signs_keep_terms_apart(one, other):
    assert terms_key(attested(f"Set it to {one}")) != terms_key(attested(f"Set it to {other}"))


def test_differences():
    mine, theirs = (
        [measured(CALM, FEW), *attested("Add a test.")],
        [measured(FEW, GREEN), *attested("Add docs")],
    )
    assert differences(mine, theirs) == ([str(CALM), "Add a test."], [str(GREEN), "Add docs"])


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([CALM, FEW], False),
        ([CALM, FEW, GREEN], True),
        ([CALM, GREEN], False),
        ([Reading("S", "within", 5, "check-ins", "<", 0.7), FEW], True),
        ([Reading("S", "within", 9, "check-ins", "<", 0.7), FEW], True),
        ([Reading("S", "within", 4, "check-ins", "<", 0.8), FEW], False),
        ([Reading("S", "within", 5, "check-ins", "<=", 0.8), FEW, GREEN], False),
        ([Reading("S", "for", 5, "check-ins", "<", 0.8), FEW], True),
        ([CALM, Reading("failures", "for", 11, "check-ins", "<=", 3)], True),
        ([CALM, Reading("failures", "for", 5, "check-ins", "<=", 2)], False),
        ([CALM, Reading("failures", "for", 11, "minutes", "<=", 3)], False),
        ([CALM, FEW, Reading("failures", "for", 5, "check-ins", "<=", 4)], False),
    ],
)
def test_stricter(new, expected):
    assert stricter(new, [CALM, FEW]) is expected
