"""A call that a hook saw: what it was, and how it came out."""

from collections.abc import Sequence
from dataclasses import replace

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.errors import headline
from dialectic_mcp.service.replies import StepView


@immutable
class StepLine:
    """One call. `result` is "denied", "failed", "ok" or "no result"."""

    at: str
    result: str
    call: str
    folder: str | None
    # Its counts of tests, and the exit code of a failure that printed nothing.
    remark: str
    error: str | None
    # Whether a list shows this error whole, and not by its `error_line`.
    is_last_error: bool = False

    @property
    def error_line(self) -> str:
        """The line of the error that tells most, with a sign if there are others."""
        error = (self.error or "").strip()
        telling = headline(error) if error else ""
        return telling if telling == error else f"{telling} …"


def line(step: StepView) -> StepLine:
    """Word one step."""
    call = step.command or " ".join(filter(None, (step.tool, step.path))) or step.summary or "a call"
    return StepLine(step.at, _result(step), call, step.folder, _remark(step), step.error)


def lines(steps: Sequence[StepView] | None) -> list[StepLine]:
    """Word a run of steps. Each names its folder only if the step before had another."""
    steps = steps or ()
    last_error = next((step for step in reversed(steps) if step.error), None)
    found, folder = [], None
    for step in steps:
        moved_to = step.folder if step.folder != folder else None
        found.append(replace(line(step), folder=moved_to, is_last_error=step is last_error))
        folder = step.folder
    return found


def _result(step: StepView) -> str:
    if step.denied:
        return "denied"
    if step.error or step.exit_code:
        return "failed"
    return "ok" if step.exit_code == 0 else "no result"


def _remark(step: StepView) -> str:
    counts = step.tests.model_dump(include={"passed", "failed", "skipped"}) if step.tests else {}
    parts = [f"{count} {name}" for name, count in counts.items() if count]
    if step.exit_code and not step.error:
        parts.append(f"exit code {step.exit_code}")
    return ", ".join(parts)
