"""Figures that do not depend on the machine: the pause policy, and the reading of conditions."""

import json
from collections import defaultdict
from pathlib import Path

from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, Skipped, at_least
from dialectic_mcp.replay.figures import Figure, Share, figures
from dialectic_mcp.replay.runs import BASELINE_COUNT, read_runs, replay
from dialectic_mcp.rules.conditions.check import check
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.eisv.state import State, Thresholds

# For each label: what a right answer is, and the least share of them in percent.
LABELS = {
    "measured": ("measured texts read exactly", 95),
    "not_measured": ("look-alikes not read as a bound", 100),
    "vague": ("vague texts refused", 85),
    "attested": ("attested texts accepted", 80),
}

# Model-written and model-labelled without sight of the parser. Never tune on it.
HELD_OUT = Path(__file__).with_name("held_out_conditions.jsonl")


async def pauses(lab: Lab) -> list[Row]:
    if lab.traces is None:
        raise Skipped("give recorded runs with --traces FOLDER")
    runs = []
    for file in sorted(lab.traces.glob("*.jsonl")):
        with file.open("rb") as lines:
            runs += [replay(run, Thresholds()) for run in read_runs(lines)]
    if not runs:
        raise Failed(f"{lab.traces} is not a folder with runs in *.jsonl files")
    return [_pause_row(each) for each in figures(runs)]


def _pause_row(figure: Figure) -> Row:
    policy, rule = figure.policy, figure.baseline
    row = Row(f"pause policy: {figure.name.lower()}", _share(policy))
    if rule is None:
        return row
    baseline = f"{_share(rule)}, pause at {BASELINE_COUNT} identical failures"
    target, met = {
        "Failing runs caught": ("at least the baseline", policy.count >= rule.count),
        "False pauses": ("at most 1%", 100 * policy.count <= policy.total),
    }.get(figure.name, ("", None))
    return Row(row.work, row.figure, baseline, policy.count / rule.count if rule.count else None, target, met)


def _share(share: Share) -> str:
    interval = f"[{100 * share.low:.1f}, {100 * share.high:.1f}]"
    return f"{share.count} of {share.total}, {share.count / share.total:.1%} {interval}"


async def language(lab: Lab) -> list[Row]:
    return [row for file in lab.conditions or [HELD_OUT] for row in _scored(file)]


def _scored(file: Path) -> list[Row]:
    live, wrong = Live(State(), Thresholds()), 0
    right: dict[str, list[bool]] = defaultdict(list)
    for text, label, expected in _cases(file):
        (condition,) = check([text], live)
        if label == "measured":
            readings = [str(reading) for reading in condition.readings]
            good = _are(readings, expected)
            wrong += bool(readings) and not good
        else:
            good = condition.kind != "measured" if label == "not_measured" else condition.kind == label
        right[label].append(good)
    rows = [
        at_least(f"{file.name}: {what}", right[label], least)
        for label, (what, least) in LABELS.items()
        if right[label]
    ]
    return [*rows, Row(f"{file.name}: wrong readings", str(wrong), target="none", met=not wrong)]


def _cases(file: Path) -> list[tuple[str, str, list[str]]]:
    cases = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), 1):
        try:
            if line.strip():
                case = json.loads(line)
                if case["kind"] not in LABELS:
                    raise ValueError
                cases.append(
                    (case["text"], case["kind"], case["readings"] if case["kind"] == "measured" else [])
                )
        except (ValueError, KeyError, TypeError):
            needs = f"text, kind ({', '.join(LABELS)}) and, if measured, readings"
            raise Failed(f"{file.name}, line {number}: expected a JSON object with {needs}") from None
    if not cases:
        raise Failed(f"{file.name} holds no conditions")
    return cases


def _are(readings: list[str], expected: list[str]) -> bool:
    """In any order. A label leaves the window out where the text gives none."""
    found = (any(each == label or each.startswith(f"{label} ") for each in readings) for label in expected)
    return len(readings) == len(expected) and all(found)
