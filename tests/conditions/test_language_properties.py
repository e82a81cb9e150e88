"""What holds for every text and every reading."""

import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.conditions.language import parse
from dialectic_mcp.rules.conditions.language.vocabulary import WORDS
from dialectic_mcp.rules.conditions.reading import COUNTS, Clause, Reading

seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)

numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-200, 200).map(lambda n: n / 100)
windows = {
    "window": st.integers(0, 2000).map(float) | numbers,
    "unit": st.sampled_from(["check-ins", "minutes"]),
}
readings = st.one_of(
    st.builds(
        Reading,
        quantity=st.sampled_from(["E", "I", "S", "V", "|V|", "|E-I|", "risk", "complexity", "confidence"]),
        mode=st.sampled_from(["within", "for"]),
        op=st.sampled_from(["<", "<=", ">", ">="]),
        value=numbers,
        **windows,
    ),
    st.builds(
        Reading, st.sampled_from(COUNTS), st.just("for"), value=st.integers(-1, 99).map(float), **windows
    ),
    st.builds(Reading, st.just("tests"), st.just("within"), **windows),
    st.builds(Reading, st.just("cadence"), st.just("for"), value=numbers, **windows),
)
PIECES = ["0.8", "2", "-1", "40%", "(", ")", "within 5 check-ins", "for an hour", "between", "±", "at most"]
PIECES += ["failures", "tests", "every", "10 minutes", "because", "from", "or less", "apart", "[", "]", "|"]
PIECES += [",", ":", ".", ";", "?", "my plan is", "budget", "thanks", "rejects", "check in", "stray"]
soup = st.lists(st.sampled_from(sorted(WORDS)) | st.sampled_from(PIECES), max_size=12).map(" ".join)


def clause(reading):
    return Clause(reading.quantity, reading.op, reading.value, reading.mode, reading.window, reading.unit)


def assert_answered(text):
    parsed = parse(text)
    assert (parsed.kind == "measured") == bool(parsed.clauses)
    assert (parsed.kind == "vague") == (parsed.problem is not None) == (parsed.detail is not None)
    assert all(math.isfinite(found.value) and math.isfinite(found.window or 0) for found in parsed.clauses)


@seeded
@given(readings)
def test_a_reading_parses_back_to_itself(reading):
    assert parse(str(reading)).clauses == (clause(reading),)


@seeded
@given(st.lists(readings, min_size=2, max_size=4), st.sampled_from([" and ", "; ", ", ", "\n"]))
def test_joined_readings_parse_back_in_order(several, joint):
    assert parse(joint.join(map(str, several))).clauses == tuple(map(clause, several))


@seeded
@given(st.text(max_size=60) | soup)
def test_any_text_gets_an_answer(text):
    assert_answered(text)


@pytest.mark.parametrize(
    "piece",
    [
        "goal: ",
        "1 reject, ",
        "my plan is ",
        "2) a ",
        "9",
        "(",
        "i ",
        "1,",
        "a-",
        "`",
        "- ",
        "S < 1 and ",
        "S < 1 so ",
        "0.",
        "\n",
        "_",
    ],
)
def test_a_long_repetitive_text_gets_an_answer(piece):
    assert_answered(f"S < 1 {piece * 2000}"[:2000])
    assert_answered((piece * 2000)[:2000])


def test_importing_the_language_does_not_load_lark():
    code = "import sys, dialectic_mcp.rules.conditions.language; sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
