"""The language on example texts, and on the tables of its reference page."""

import re
from pathlib import Path

import pytest

from dialectic_mcp.rules.conditions.language import parse
from dialectic_mcp.rules.conditions.reading import decimal

HERE = Path(__file__).parent


def written(clause):
    """A clause in canonical form, without what the text left open."""
    bound = {
        "tests": "tests pass",
        "cadence": f"check in every {decimal(clause.value)} minutes",
    }.get(clause.quantity, f"{clause.quantity} {clause.op} {decimal(clause.value)}")
    window = None if clause.window is None else decimal(clause.window)
    return " ".join(part for part in (bound, clause.mode, window, clause.unit) if part)


def answer(text):
    parsed = parse(text)
    return "; ".join(map(written, parsed.clauses)) or parsed.problem or parsed.kind


def lines(name):
    text = (HERE / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def examples():
    for line in lines("language_measured.txt") + lines("language_framed.txt"):
        text, expected = line.split(" ==> ")
        yield text.replace("\\n", "\n").replace("\\r", "\r"), expected
    for line in lines("language_other.txt"):
        if line.startswith("["):
            expected = line.strip("[]")
        else:
            yield line, expected


def documented():
    page = "".join(
        each.read_text("utf-8") for each in (HERE / "wordings.md", HERE.parents[1] / "docs/terms.md")
    )
    for table in re.findall(r"^\| Text \|.*\n\|[-|]+\n((?:\|.*\n)+)", page, flags=re.MULTILINE):
        for row in table.splitlines():
            text, expected = (cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:3])
            yield text, expected.replace("`", "")


EXAMPLES = list(examples())


@pytest.mark.parametrize(("text", "expected"), EXAMPLES)
def test_example(text, expected):
    assert answer(text) == expected


@pytest.mark.parametrize("retype", [str.upper, str.lower, "- **{}**".format, "  {}\r\n".format])
def test_case_and_markup_change_no_answer(retype):
    assert [text for text, expected in EXAMPLES if answer(retype(text)) != expected] == []


@pytest.mark.parametrize(
    "addition",
    [
        "{}, unless the network is down",
        "{} (except during deploys)",
        "{}, because it matters, if time permits",
        "{}. Flaky runs do not count.",
        "{} and rewrite the importer",
        "If the build is green, {}",
        "I do not agree that {}",
    ],
)
def test_a_plain_exception_or_further_promise_is_not_left_out(addition):
    texts = [addition.format(text.rstrip(".")) for text, _ in EXAMPLES if parse(text).clauses]
    assert [text for text in texts if parse(text).clauses] == []
    assert [
        text for text in texts if parse(text).kind == "attested" and re.search(r"\d check-ins", text)
    ] == []


@pytest.mark.parametrize(
    "frame",
    ["Exit criterion: {}", "Having found the cause, {}", "I hear you. {}", "{}. Does that work for you?"],
)
def test_a_frame_changes_no_reading(frame):
    bounds = ["S < 0.8 within 5 check-ins", "no rejects for 9 check-ins", "tests pass within 3 check-ins"]
    assert [answer(frame.format(bound)) for bound in bounds] == list(map(answer, bounds))


@pytest.mark.parametrize("frame", ["Goal: {}", "Here is my plan: {}", "For the record, {}", "{}, thanks"])
def test_a_frame_makes_nothing_readable(frame):
    refused = [text for text, expected in EXAMPLES if expected == "unreadable"]
    assert [text for text in refused if parse(frame.format(text.rstrip("."))).clauses] == []


def test_the_reference_page_is_true():
    rows = list(documented())
    assert len(rows) > 40
    assert [(text, answer(text)) for text, _ in rows] == rows


def test_a_refusal_names_the_quantities_and_never_quotes_the_text():
    parsed = parse("Keep entropy and risk below 0.4 unless zanzibar calls")
    assert (parsed.kind, parsed.problem, parsed.mentions) == ("vague", "unreadable", ("S", "risk"))
    assert "zanzibar" not in parsed.detail
    assert parse("I will improve my energy").mentions == ("E",)
    assert parse("I will be more careful").mentions == ()
