"""Terms about the work: how they are read, checked and compared."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.conditions.language import parse
from dialectic_mcp.rules.conditions.reading import FULL_SUITE, Reading
from dialectic_mcp.rules.conditions.terms import covers, stricter, terms_key
from tests.conditions.playing import FRESH

OBSERVED = replace(FRESH.live, watched=True)
UNOBSERVED = replace(FRESH.live, watched=False)


def examples(name="work_terms.txt"):
    for line in (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            expected = line[1:-1]
        elif line and not line.startswith("#"):
            yield line.replace("\\n", "\n"), expected


def one(text, live=OBSERVED):
    return check([text], live)[0]


def answer(text):
    return "; ".join(map(str, one(text).readings)) or "not read"


def reading(text):
    return one(text).readings[0]


EXAMPLES = list(examples())
READ = [text for text, expected in EXAMPLES if expected != "not read"]


@pytest.mark.parametrize(("text", "expected"), EXAMPLES)
def test_example(text, expected):
    assert answer(text) == expected


def test_each_reading_reads_back_as_itself():
    for text in READ:
        readings = one(text).readings
        assert one(" and ".join(map(str, readings))).readings == readings


@pytest.mark.parametrize(
    "addition",
    [
        "{}, unless the network is down",
        "{} (except during deploys)",
        "{} until the review is over",
        "{} without asking",
        "{} more than twice",
        "{} on staging",
        "{}. Small fixes are fine.",
        "{} and rewrite the importer",
        "If the build is green, {}",
        "I do not agree that {}",
    ],
)
def test_an_exception_is_never_left_out(addition):
    # After a reason, the addition would be part of that reason.
    plain = [text for text in READ if not one(text).ignored and "thank" not in text.lower()]
    texts = [addition.format(text.rstrip(".")) for text in plain]
    assert [text for text in texts if parse(text, observed=True).clauses] == []


def test_for_an_unobserved_author_they_are_attested():
    for text in READ:
        if all(each.is_about_work for each in one(text).readings):
            condition = one(text, UNOBSERVED)
            assert condition.problem is None, text
            assert not any(each.is_about_work for each in condition.readings)
    assert str(one("The full suite passes", UNOBSERVED).readings[0]) == "tests pass within 10 check-ins"


@pytest.mark.parametrize("live", [OBSERVED, UNOBSERVED])
@pytest.mark.parametrize(
    "text", ["The migration tests pass within 5 check-ins", "`test_total` passes within 3 check-ins"]
)
def test_tests_that_no_file_names_are_attested(text, live):
    assert one(text, live).kind == "attested"


@pytest.mark.parametrize(
    ("text", "ignored"),
    [
        ("Please keep S < 0.8 for 5 check-ins, thanks", ()),
        ("Loop guard: no repeats for 10 check-ins", ()),
        ("Entropy must not stray above 0.9 for 5 check-ins", ()),
        ("Entropy (now 1.4) below 0.9 within five check-ins", ("now 1.4",)),
        ("S < 0.9 for an hour by Reverting two patches.", ("by Reverting two patches",)),
        ("I broke the build, so I won't run `git push`", ("I broke the build",)),
        ("`make lint` passes, then I may force push", ("then I may force push",)),
        ("Don't edit `dist/` because `make Build` writes it", ("because `make Build` writes it",)),
    ],
)
def test_what_is_left_out_is_listed(text, ignored):
    condition = one(text)
    assert (condition.kind, condition.ignored) == ("measured", ignored)
    assert recheck([condition], OBSERVED) == [condition]


@pytest.mark.parametrize("live", [OBSERVED, UNOBSERVED])
@pytest.mark.parametrize(
    "text",
    [
        "`API_TOKEN=hunter2hunter2 make deploy` passes",
        'Don\'t run "mysql --password=hunter2hunter2"',
        "I won't run mysql --password=hunter2hunter2 for an hour",
        "S < 0.9 for 5 check-ins by running `mysql --password=hunter2hunter2`",
    ],
)
def test_secrets_are_masked(text, live):
    assert "hunter2" not in repr(one(text, live))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("do not run `git push` for 25 hours", "out_of_range"),
        ("`make zanzibar` passes within 51 check-ins", "out_of_range"),
        ("do not run `` for 60 minutes", "out_of_range"),
        ("edit only ` `", "out_of_range"),
        (f"`echo {'zanzibar ' * 50}` passes", "out_of_range"),
        ("edit only `**`", "vacuous"),
        ("`make zanzibar` passes and do not run `make`", "contradictory"),
        ("`cd a && make zanzibar` passes and do not run `make zanzibar`", "contradictory"),
    ],
)
def test_a_refusal_quotes_no_subject_and_suggests_what_passes(text, problem):
    condition = one(text)
    assert condition.problem == problem
    assert "zanzibar" not in condition.detail
    assert one(condition.suggestion).problem is None


@pytest.mark.parametrize(
    "texts",
    [
        ["`make test` passes", "do not run `make test-all`"],
        ["`make test` passes within 30 minutes", "do not run `make test` for 10 minutes"],
    ],
)
def test_no_contradiction(texts):
    assert [each.problem for each in check(texts, OBSERVED)] == [None, None]


@pytest.mark.parametrize("text", ["do not edit `a/**`", "`make lint` passes", "the full suite passes"])
def test_an_author_who_is_no_longer_observed(text):
    (again,) = recheck([one(text)], UNOBSERVED)
    assert (again.problem, again.suggestion) == ("unobservable", "tests pass within 10 check-ins")


@pytest.mark.parametrize(
    ("tighter", "looser"),
    [
        ("do not run `git push`", "do not run `git push --force`"),
        ("do not run `git push` for 2 hours", "do not run `git push`"),
        ("do not edit `tests/`", "do not edit `tests/a.py`"),
        ("edit only `src/a/`", "edit only `src/` and `docs/`"),
        ("the full suite passes", "tests pass"),
    ],
)
def test_stricter(tighter, looser):
    assert stricter([reading(tighter)], [reading(looser)])
    assert not covers(reading(looser), reading(tighter))


def test_another_subject_is_another_term():
    assert not covers(reading("`make a` passes"), reading("`make b` passes"))
    assert not covers(
        Reading("tests", "within", 10, "check-ins", subject=FULL_SUITE), reading("test_a.py passes")
    )
    assert terms_key([one("do not edit `A.py`")]) != terms_key([one("do not edit `a.py`")])
    assert terms_key([one("Only touch b/ and a/")]) == terms_key([one("edit only `a/**` and `b/**`")])


def test_the_reference_page_is_true():
    here = Path(__file__).parent
    page = "".join(
        each.read_text("utf-8") for each in (here / "wordings.md", here.parents[1] / "docs/terms.md")
    )
    tables = re.findall(r"^\| Observed author's text .*\n.*\n((?:\|.*\n)+)", page, flags=re.MULTILINE)
    rows = [row.strip("| ").split(" | ") for table in tables for row in table.splitlines()]
    assert len(rows) > 10
    for text, expected in rows:
        assert (answer(text) if one(text).readings else f"`{one(text).kind}`") == expected
