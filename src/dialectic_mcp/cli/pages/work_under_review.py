"""Changes or a document, with each defect below its line."""

from dialectic_mcp.cli.pages.layout import Page
from dialectic_mcp.cli.pages.parts import aside, coloured
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.service.views.work_under_review import File, Remark, WorkView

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
    for line in file.lines:
        if line.kind == "gap":
            page.line(("...", "dim"), indent=2)
            continue
        mark, colour = _MARKS[line.kind]
        page.source((f"{line.new or '':>5} ", "dim"), (f"{mark} {line.text}", colour))
        for remark in line.remarks:
            _remark(page, remark, quoting=False)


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
