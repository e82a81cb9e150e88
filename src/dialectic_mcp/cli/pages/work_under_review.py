"""Changes or a document, with each defect below its line."""

from collections.abc import Sequence

from dialectic_mcp.cli.pages.layout import Page, Part
from dialectic_mcp.cli.pages.parts import aside, coloured
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.service.views.work_under_review import File, Line, Remark, WorkView

_MARKS = {"same": (" ", ""), "added": ("+", "green"), "removed": ("-", "red")}
_GUTTER = 8


def show_work(page: Page, work: WorkView) -> None:
    """Print each round's files, and then the concerns that stand at no line."""
    if not work.rounds:
        page.heading("The text of the work has expired")
    for each in work.rounds:
        page.heading(each.heading)
        if not each.files:
            page.line(("Nothing changed.", "dim"))
        for file in each.files:
            _file(page, file)
    if work.unplaced and work.rounds:
        page.heading("At no line above")
    for remark in work.unplaced:
        _remark(page, remark, quoting=True)


def _file(page: Page, file: File) -> None:
    if file.path:
        page.blank()
        page.line((printable(file.path), "bold"), aside(file.note))
    unprinted: list[Sequence[Part]] = []
    for line in file.lines:
        unprinted.append(_parts(line))
        if line.remarks:
            page.source(unprinted)
            unprinted = []
        for remark in line.remarks:
            _remark(page, remark, quoting=False)
    page.source(unprinted)


def _parts(line: Line) -> Sequence[Part]:
    if line.kind == "gap":
        return ["  ", ("...", "dim")]
    mark, colour = _MARKS[line.kind]
    return [(f"{line.new or '':>5} ", "dim"), (f"{mark} {line.text}", colour)]


def _remark(page: Page, remark: Remark, *, quoting: bool) -> None:
    bar = ("|", coloured(remark.fate)[1])
    source = ", ".join(filter(None, (remark.id, remark.place, remark.reviewer and f"by {remark.reviewer}")))
    rows = [
        (coloured(remark.severity), ", ", coloured(remark.fate), aside(source)),
        (f"Quotes: {remark.quote}" if quoting and remark.quote else None,),
        (remark.text,),
        (remark.answered,),
    ]
    for parts in rows:
        page.field(bar, *parts, indent=_GUTTER - 2, width=2)
