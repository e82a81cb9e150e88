"""Recorded runs, played through the server's own policy and through a baseline rule."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast, get_args

from dialectic_mcp.rules.detectors.policy import assess
from dialectic_mcp.rules.eisv.state import State, Thresholds
from dialectic_mcp.rules.eisv.step import Cause, Step, StepKind
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable

BASELINE_COUNT = 3
KINDS = get_args(StepKind)


@immutable
class RecordedRun:
    name: str
    steps: tuple[Step, ...]
    success: bool | None = None


@immutable
class Replayed:
    """Where each rule first paused a run, as 1-based steps. `guided` covers the steps up to a pause."""

    run: str
    success: bool | None
    length: int
    paused_at: int | None
    cause: Cause | None
    baseline_at: int | None
    guided: bool


def replay(run: RecordedRun, thresholds: Thresholds) -> Replayed:
    paused_at, cause, guided = _play(run.steps, thresholds)
    return Replayed(run.name, run.success, len(run.steps), paused_at, cause, baseline(run.steps), guided)


def _play(steps: Sequence[Step], thresholds: Thresholds) -> tuple[int | None, Cause | None, bool]:
    state, guided = State(), False
    for number, step in enumerate(steps, 1):
        found = assess(state, step, thresholds)
        if found.cause:
            return number, found.cause, guided
        state, guided = found.state, guided or found.verdict == "guide"
    return None, None, guided


def baseline(steps: Sequence[Step]) -> int | None:
    """The step at which one action has failed with one result three times, anywhere in the run."""
    seen: Counter[tuple[str, str]] = Counter()
    for number, step in enumerate(steps, 1):
        if step.exit_code:
            seen[step.action, step.result] += 1
            if seen[step.action, step.result] == BASELINE_COUNT:
                return number
    return None


def read_runs(lines: Iterable[bytes]) -> Iterator[RecordedRun]:
    """The runs of a JSON Lines file, one at a time."""
    for number, line in enumerate(lines, 1):
        try:
            if (text := line.decode("utf-8-sig")).strip():
                yield _run(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise Refusal("invalid_argument", f"line {number}: {_explain(error)}.") from None


def _explain(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8 text. Save the file as UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON at character {error.pos + 1}. Write each run as one object on one line"
    if isinstance(error, RecursionError):
        return "it is nested too deeply to be a run"
    return str(error)


def _run(record: Any) -> RecordedRun:
    if not isinstance(record, dict):
        raise ValueError('expected an object with "run" and "steps"')
    name, steps, success = record.get("run"), record.get("steps"), record.get("success")
    if not isinstance(name, str):
        raise ValueError('"run" must be the name of the run, as a string')
    if not isinstance(steps, list):
        raise ValueError('"steps" must be a list')
    if not isinstance(success, bool | None):
        raise ValueError('"success" must be true or false, or be left out')
    return RecordedRun(name, tuple(_step(each, number) for number, each in enumerate(steps, 1)), success)


def _step(record: Any, number: int) -> Step:
    if not isinstance(record, dict):
        raise ValueError(f'step {number} must be an object with "action" and "ok"')
    action, result, kind, ok = map(record.get, ("action", "result", "kind", "ok"))
    if not isinstance(action, str):
        raise ValueError(f'"action" of step {number} must be a string')
    if not isinstance(result, str | None):
        raise ValueError(f'"result" of step {number} must be a string, or be left out')
    if not isinstance(ok, bool):
        raise ValueError(f'"ok" of step {number} must be true or false')
    known = ("" if kind is None else str(kind)).strip().lower() or "other"
    if known not in KINDS:
        raise ValueError(f'"kind" of step {number} must be one of {", ".join(KINDS)}')
    return Step(action, result or "", exit_code=0 if ok else 1, kind=cast(StepKind, known))
