"""The pure rules: equal values, words, hints and bounded plans."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.knowledge import hints, ranking, words
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.values import subject_key, value_key


@pytest.mark.parametrize(
    "same",
    [
        ["30", "30.0", " 30. ", "+30", "3e1", "030", "３０", "30\0"],
        ["0", "-0.0", "0e9"],
        ["0.5", ".50", "5E-1"],
        ["1000", "1,000", "1e3"],
        ["30 s", "30s", "30.0 S"],
        ["true", "True", " TRUE"],
        ["read committed", "Read  Committed", "read\u00a0committed", "\ufeffread\tcommitted"],
        ["caf\u00e9", "cafe\u0301"],
    ],
)
def test_spellings_of_one_value_are_equal(same):
    assert len(set(map(value_key, same))) == 1


def test_different_values_stay_apart():
    apart = [
        "30",
        "-30",
        "3",
        "300",
        "30s",
        "30ms",
        "3 0",
        "3,0",
        "1.2.3",
        "1.2.30",
        "1",
        "true",
        "nan",
        "inf",
    ]
    apart += ["9007199254740992", "9007199254740993", "1" * 5000, "1" * 5000 + "2", "1e999999999"]
    assert len(set(map(value_key, apart))) == len(apart)


def test_subjects_ignore_case_and_spacing():
    assert subject_key("DB pool  size") == subject_key("db poolsize") != subject_key("db pool")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_a_text_has_its_own_terms_and_none_is_syntax(text):
    indexed = words.indexed([text], []).split()
    for term in words.terms(text):
        assert term in indexed
        assert all(char.isalnum() for char in term if char.isascii())


def test_a_long_query_keeps_its_ends_and_its_longest_words():
    filler = [f"w{number}" for number in range(500)]
    terms = words.terms(" ".join(["first", *filler[:250], "pgbouncer", *filler[250:], "last"]))
    assert len(terms) == words.MOST_TERMS
    assert {"first", "pgbouncer", "last"} <= set(terms)


@pytest.mark.parametrize("count", [100, 5_000, 40_000])
def test_common_words_are_looked_up_within_the_budget(count):
    groups = ranking.groups({f"w{number}": ranking.Postings({1}, count) for number in range(48)}, 50)
    assert 0 < sum(count * len(group) for group in groups) <= 50 * ranking.ENTRIES_A_TEXT


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("The rate limit is 100 requests per minute", "Rate limit is 500 requests a minute", True),
        (
            "The staging database supports transactions",
            "The staging database doesn't support transactions",
            True,
        ),
        ("The parser is thread safe", "The parser is never thread safe", True),
        ("Caching is enabled in production", "Caching is disabled in production", True),
        ("CI runs Python 3.11", "CI runs python 3.12.", True),
        ("The job retries three times", "The job retries 5 times", True),
        ("The job retries three times", "The job retries 3 times", False),
        ("The timeout is 30 seconds", "Timeout is 30.0 s", False),
        ("The timeout is 30", "The timeout is not 60", False),
        ("Caching is disabled", "Caching is not enabled", False),
        ("The API timeout is 30 seconds", "The API has 12 endpoints", False),
        ("The build takes 5 minutes", "The build is not reproducible on macOS", False),
    ],
)
def test_free_text_that_looks_like_a_conflict(one, other, expected):
    first, second = (Finding(text, "a", "a", "a", 0.0, text) for text in (one, other))
    assert hints.may_conflict(first, second) == hints.may_conflict(second, first) == expected
