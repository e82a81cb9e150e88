"""The readers of claims, terms about the work and deliverables, on texts that were written without sight of them."""

import json
from pathlib import Path

from benchmarks.lab import Fields, Lab
from benchmarks.table import Row, at_least
from dialectic_mcp.rules.conditions.check import check
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reading import FULL_SUITE, Reading
from dialectic_mcp.rules.eisv.state import State, Thresholds
from dialectic_mcp.rules.observation.claims.message import read_message

# Model-written and model-labelled. Never tune on them.
CLAIMS = Path(__file__).with_name("held_out_claims.jsonl")
TERMS = Path(__file__).with_name("held_out_work_terms.jsonl")
DELIVERABLES = Path(__file__).with_name("held_out_deliverables.jsonl")
QUANTITIES = {
    "passes": "command",
    "do_not_run": "no_run",
    "do_not_edit": "no_edit",
    "edit_only": "edit_only",
    "suite_passes": "tests",
    "file_passes": "tests",
}


async def claims(_: Lab) -> list[Row]:
    """Count each labelled claim that is read, and each other message in which one is."""
    read: list[bool] = []
    mistaken: list[bool] = []
    for case in cases(CLAIMS):
        subjects = {each.subject for each in read_message(case["text"]).claims}
        read += [label in subjects or None in subjects for label in case["claims"]]
        if not case["claims"]:
            mistaken.append(bool(subjects))
    figure, met = f"{sum(mistaken)} of {len(mistaken)}", 100 * sum(mistaken) <= len(mistaken)
    return [
        at_least("held-out claims read", read, 90),
        Row("held-out other messages taken for claims", figure, target="at most 1%", met=met),
    ]


async def work_terms(_: Lab) -> list[Row]:
    """Count the terms that are read exactly, and the texts that get a reading which they do not mean."""
    scored = [(case, *score(case)) for case in cases(TERMS)]
    wrong = sum(was_read and not right for _, was_read, right in scored)
    return [
        at_least(
            "held-out terms about the work read", [right for case, _, right in scored if case["form"]], 95
        ),
        Row("held-out terms about the work: wrong readings", str(wrong), target="none", met=not wrong),
    ]


async def deliverables(_: Lab) -> list[Row]:
    """Count the everyday deliverables that are accepted, and the vague texts that are refused."""
    refused: dict[str, list[bool]] = {"deliverable": [], "vague": []}
    for case in cases(DELIVERABLES):
        (condition,) = check([case["text"]], Live(State(), Thresholds()))
        refused[case["label"]].append(condition.problem is not None)
    return [
        at_least("held-out deliverables accepted", [not each for each in refused["deliverable"]], 90),
        at_least("held-out vague texts beside them refused", refused["vague"], 85),
    ]


def cases(file: Path) -> list[Fields]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]


def score(case: Fields) -> tuple[bool, bool]:
    """Say whether an observed author's text gets a reading, and whether that is the labelled one."""
    (condition,) = check([case["text"]], Live(State(), Thresholds(), watched=True))
    readings = condition.readings
    expected = [FULL_SUITE] if case["form"] == "suite_passes" else case["subjects"]
    subjects = {_plain(each) for reading in readings for each in reading.subject.split("\n")}
    right = all(_has_form(each, case) for each in readings) and subjects == set(map(_plain, expected))
    return bool(readings), bool(readings) and right


def _has_form(reading: Reading, case: Fields) -> bool:
    in_time = case["window"] is None or (reading.window, reading.unit) == (case["window"], case["unit"])
    return reading.quantity == QUANTITIES.get(case["form"]) and in_time


def _plain(subject: str) -> str:
    """A folder means the same with or without what follows it."""
    return subject.removeprefix("./").removesuffix("/**").rstrip("/")
