"""A term: its words, how the server reads them, and what has become of it."""

from collections.abc import Iterable

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.replies import ConditionView
from dialectic_mcp.service.views.wording import Fact


@immutable
class TermLine:
    """One term. Only an agreed one has an id and a state."""

    id: str | None
    state: str | None
    text: str
    # How the server reads it, unless that is the text itself.
    remark: str
    notes: list[Fact]


def lines(conditions: Iterable[ConditionView] | None) -> list[TermLine]:
    """Word each term."""
    return [
        TermLine(each.id, each.state, each.text, _remark(each), _notes(each)) for each in conditions or ()
    ]


def record_of(record: dict[str, int]) -> str:
    """Say how an agent has kept its terms."""
    return f"terms: {record['kept']} kept, {record['breached']} breached"


def _remark(term: ConditionView) -> str:
    reading = " and ".join(term.readings)
    if not reading:
        return "not measured"
    return "" if reading == term.text else f"read as {reading}"


def _notes(term: ConditionView) -> list[Fact]:
    notes = [Fact("Not binding", stretch) for stretch in term.ignored or ()]
    if term.problem:
        notes.append(Fact("No longer passes, so a resume drops it", term.detail or term.problem, kind="loss"))
    if term.progress:
        notes.append(Fact("", term.progress.removeprefix(f"{term.text} was {term.state}: ")))
    if term.evidence:
        notes.append(Fact("Evidence", term.evidence))
    return notes
