"""The steps that a hook saw: each call on a line, and under a failure its error."""

from collections.abc import Sequence

from dialectic_mcp.cli.common import plain
from dialectic_mcp.cli.pages.layout import Page, Part, shortened
from dialectic_mcp.cli.pages.phrases import clock
from dialectic_mcp.rules.clipping import flattened
from dialectic_mcp.rules.observation.errors import headline
from dialectic_mcp.service.replies import StepView, TestsView

_MARKS = {"denied": "yellow", "failed": "red", "ok": "green", "": "dim"}


def show_steps(
    page: Page, request: str | None, steps: Sequence[StepView] | None, *, indent: int = 0, brief: bool = False
) -> None:
    """Show the request and the steps. The last error is shown whole, or if `brief` by one line."""
    page.field("Request", request and (shortened(request) if brief else request), indent=indent)
    last_error = next((each for each in reversed(steps or ()) if each.error), None)
    times = [each.at for each in steps or ()]
    folder = None
    for number, step in enumerate(steps or ()):
        label = "" if number else "Steps"
        if step.folder != folder and not brief:
            folder = step.folder
            page.field(label, (f"in {folder or 'an unknown folder'}", "dim"), indent=indent)
            label = ""
        word = _word(step)
        lead: list[Part] = [(f"{clock(step.at, times)} ", "dim"), (f"{word or '...':<7}", _MARKS[word])]
        page.field(
            label,
            *lead,
            shortened(call_of(step)) if brief else call_of(step),
            (_counts(step.tests), "dim"),
            indent=indent,
        )
        if step.error and step is last_error and not brief:
            page.field("", (step.error, "red"), indent=indent + 2)
        elif step.error:
            line = headline(step.error)
            page.field("", (line if line == step.error.strip() else f"{line} …", "dim"), indent=indent + 2)


def call_of(step: StepView) -> str:
    """Return a step's command, or else its tool and file, on one line."""
    return flattened(plain(step.command or " ".join(filter(None, (step.tool, step.path)))))


def _word(step: StepView) -> str:
    if step.denied:
        return "denied"
    if step.error or step.exit_code:
        return "failed"
    return "ok" if step.exit_code == 0 else ""


def _counts(tests: TestsView | None) -> str:
    counts = tests.model_dump(include={"passed", "failed", "skipped"}) if tests else {}
    told = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    return f"  ({told})" if told else ""
