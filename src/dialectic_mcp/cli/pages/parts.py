"""What many pages have: states in their colours, local times, facts, terms and steps."""

import time
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from dialectic_mcp.cli.common import plain
from dialectic_mcp.cli.pages.layout import Page, Part, shortened
from dialectic_mcp.rules.clipping import flattened
from dialectic_mcp.rules.gate import loss
from dialectic_mcp.service.replies import ConditionView, StepView
from dialectic_mcp.service.views import steps, terms
from dialectic_mcp.service.views.terms import TermLine
from dialectic_mcp.service.views.wording import Fact, seconds_since, span, tone

COLOURS = {"good": "green", "warning": "yellow", "bad": "red", "reviewer": "magenta"}
_FACT_STYLES = {"action": "bold", "loss": "red", "added": "green", "removed": "red"}


def coloured(*words: str) -> tuple[str, str]:
    """Join the words of a state, and pair them with the colour of the last."""
    return ", ".join(words), COLOURS.get(tone(words[-1]), "")


def aside(remark: str) -> Part:
    """Set a remark apart from the text that it follows."""
    return (f" ({remark})", "dim") if remark else ""


def age(at: str) -> str:
    """Write how long ago an ISO timestamp was, for a column of a table."""
    return span(seconds_since(at, time.time()))


def local_time(at: str, form: str) -> str:
    """Write an ISO timestamp in this machine's time zone."""
    return datetime.fromisoformat(at).astimezone().strftime(form)


def day(at: str) -> str:
    """Write the local date of an ISO timestamp."""
    return local_time(at, "%Y-%m-%d")


def clock(at: str, among: Iterable[str] = ()) -> str:
    """Write a local time, with its date unless it and all the times that it stands `among` are today's."""
    local = local_time(at, "%H:%M:%S")
    if {day(each) for each in (at, *among)} == {date.today().isoformat()}:
        return local
    return f"{day(at)} {local}"


def show_facts(page: Page, facts: Iterable[Fact], *, indent: int = 0, brief: bool = False) -> None:
    """Print each fact beside its label. With `brief`, prose is cut to a line and a loss to its start."""
    for fact in facts:
        text = shortened(fact.text) if brief and fact.kind == "prose" else fact.text
        if brief and fact.kind == "loss":
            text = "\n".join(loss.shortened(text.split("\n"), "`dialectic show`"))
        lead: list[Part] = [coloured(fact.word), ": "] if fact.word else []
        page.field(
            fact.label, *lead, (text, _FACT_STYLES.get(fact.kind, "")), aside(fact.remark), indent=indent
        )


def show_terms(page: Page, label: str, conditions: Sequence[ConditionView] | None, indent: int = 0) -> None:
    """Print conditions under a label."""
    show_term_lines(page, label, terms.lines(conditions), indent)


def show_term_lines(page: Page, label: str, lines: Sequence[TermLine], indent: int = 0) -> None:
    """Print terms under a label. Agreed ones start with their id and state."""
    for number, term in enumerate(lines):
        lead: list[Part] = (
            [(term.id, "bold"), " ", coloured(term.state), ": "] if term.id and term.state else []
        )
        page.field("" if number else label, *lead, term.text, aside(term.remark), indent=indent)
        for note in term.notes:
            page.field("", note.label and (f"{note.label}: ", "dim"), note.text, indent=indent + 2)


def show_steps(page: Page, seen: Sequence[StepView] | None, *, indent: int = 0, brief: bool = False) -> None:
    """Print each call on a line, and its error below. Unless `brief`, the last error is whole."""
    lines = steps.lines(seen)
    times = [step.at for step in lines]
    for number, step in enumerate(lines):
        label = "" if number else "Steps"
        if step.folder and not brief:
            page.field(label, (f"in {step.folder}", "dim"), indent=indent)
            label = ""
        word, colour = coloured(step.result)
        call = flattened(plain(step.call))
        lead = ((f"{clock(step.at, times)} ", "dim"), (f"{word:<6} ", colour or "dim"))
        page.field(label, *lead, shortened(call) if brief else call, aside(step.remark), indent=indent)
        if step.is_last_error and not brief:
            page.field("", (step.error or "", "red"), indent=indent + 2)
        else:
            page.field("", (step.error_line, "dim"), indent=indent + 2)
