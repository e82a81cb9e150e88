"""The short phrases that several pages share."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from dialectic_mcp.cli.pages.layout import Page, Part
from dialectic_mcp.service.operator.operator_views import Whereabouts
from dialectic_mcp.service.replies import ConditionView

_STYLES = {
    "green": "resume proceed active met kept current unopposed",
    "yellow": "escalate escalated guide probation pending disputed",
    "red": "block pause paused reject breached refuted",
}
_STYLE_OF = {word: style for style, words in _STYLES.items() for word in words.split()}


def coloured(word: str) -> tuple[str, str]:
    """Pair a status word with its colour."""
    return word, _STYLE_OF.get(word, "")


def count(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 review" or "1,200 reviews"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Write a duration in one unit, rounded down, such as "90m" or "3d"."""
    for unit, size, least in (("d", 86400, 2), ("h", 3600, 2), ("m", 60, 1)):
        if seconds >= least * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(0, int(seconds))}s"


def age(at: str) -> str:
    """Write how long ago an ISO timestamp was."""
    return span(time.time() - datetime.fromisoformat(at).timestamp())


def day(at: str) -> str:
    """Write the local date of an ISO timestamp."""
    return datetime.fromisoformat(at).astimezone().strftime("%Y-%m-%d")


def clock(at: str, among: Iterable[str] = ()) -> str:
    """Write a local time, with its date unless it and all the times that it stands `among` are today's."""
    local = datetime.fromisoformat(at).astimezone().strftime("%H:%M:%S")
    if {day(each) for each in (at, *among)} == {date.today().isoformat()}:
        return local
    return f"{day(at)} {local}"


def values(metrics: Mapping[str, float]) -> str:
    """Write metrics on one line, such as "E 0.70  I 0.81"."""
    return "  ".join(f"{name} {value:.2f}" for name, value in metrics.items())


def whereabouts(agent: Whereabouts) -> str:
    """Write an agent's host and directory, and when it was last seen."""
    seen = f"last seen {age(agent.last_activity)} ago" if agent.last_activity else "never seen"
    place = " in ".join(filter(None, (agent.host, agent.cwd)))
    return f"{place}, {seen}" if place else seen


def term(text: str, readings: Sequence[object]) -> list[Part]:
    """A condition's words, and how the server reads them if that differs."""
    read = " and ".join(map(str, readings))
    if read == text:
        return [text]
    remark = f" (read as {read})" if read else " (attested)"
    return [text, (remark, "dim")]


def show_terms(page: Page, label: str, conditions: Sequence[ConditionView], indent: int = 0) -> None:
    """Print terms under a label.

    Proposed terms take a line each. Agreed ones add their id, state and evidence.
    """
    for number, each in enumerate(conditions):
        said = term(each.text, each.readings)
        if each.id and each.state:
            said = [(each.id, "bold"), " ", coloured(each.state), ": ", *said]
        page.field("" if number else label, *said, indent=indent)
        for stretch in each.ignored or ():
            page.field("", ("Not binding: ", "dim"), stretch, indent=indent + 2)
        page.field("", each.progress and (each.progress, "dim"), indent=indent + 2)
        if each.evidence:
            page.field("", ("Evidence: ", "dim"), each.evidence, indent=indent + 2)
