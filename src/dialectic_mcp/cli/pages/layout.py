"""Lines, labelled paragraphs and tables. Every text passes through `plain`, and none is read as markup."""

import os
from collections.abc import Callable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment, Segments
from rich.text import Text

from dialectic_mcp.cli.common import console, plain
from dialectic_mcp.rules.clipping import condensed
from dialectic_mcp.rules.immutable import immutable

# A text, or a text and its style.
Part = str | tuple[str, str]

LABEL = 11
GAP = "  "
NARROWEST = 8
# How much of a long text a list shows.
SHORT = 200


def cut_end(text: str, width: int) -> str:
    """Fit text into `width` terminal cells, with an ellipsis in place of its end."""
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def cut_start(text: str, width: int) -> str:
    """Fit text into `width` terminal cells, with an ellipsis in place of its start."""
    return cut_end(text[::-1], width)[::-1]


def cut_name(name: str, width: int) -> str:
    """Fit an agent's name into `width` cells, cutting a delegate's root before its own part."""
    root, slash, own = name.partition("/")
    own = cut_end(slash + own, max(width // 2, width - cell_len(root)))
    return cut_end(root, width - cell_len(own)) + own


def one_line(text: str) -> str:
    """Make text safe for a terminal, and collapse its white space."""
    return " ".join(plain(text).split())


def shortened(text: str, width: int = SHORT) -> str:
    """Put text on one line of at most `width` cells."""
    return cut_end(one_line(text), width)


@immutable
class Column:
    """A column of a table.

    Only a column that has `cut` gives way to a narrow terminal, and less so the greater its `weight`.
    """

    title: str
    cut: Callable[[str, int], str] | None = None
    right: bool = False
    weight: int = 1


class Page:
    """Prints to stdout, fitted to the terminal or to COLUMNS.

    In a pipe nothing is wrapped or cut, so that grep finds it.
    """

    def __init__(self) -> None:
        self.console = console()
        self.fitted = self.console.is_terminal or "COLUMNS" in os.environ
        self._day: str | None = None

    def blank(self) -> None:
        self.console.print()

    def line(self, *parts: Part, indent: int = 0) -> None:
        """Print a paragraph, wrapped to fit."""
        self._wrapped(Text(" " * indent), self._body(parts))

    def heading(self, title: str) -> None:
        """Print a bold title after an empty line."""
        self.blank()
        self.line((title, "bold"))

    def mark_day(self, day: str) -> None:
        """Print the date, if it is another than that of the lines before."""
        if self._day not in (None, day):
            self.line((day, "bold"))
        self._day = day

    def field(self, label: Part, *parts: Part | None, indent: int = 0, width: int = LABEL) -> None:
        """A label, and beside it a paragraph that never reaches the margin. Nothing, if that is empty."""
        body = self._body([part for part in parts if part])
        if body:
            lead = _text([" " * indent, (label, "dim") if isinstance(label, str) else label, " "])
            lead.pad_right(max(0, indent + width - lead.cell_len))
            self._wrapped(lead, body)

    def command(self, command: str) -> None:
        """Print a shell command on one line however long, so that it can be copied."""
        self._print(Text(plain(command), style="cyan"))

    def source(self, lines: Sequence[Sequence[Part]]) -> None:
        """Print lines of a file with their spaces as they are, however long they are."""
        pieces = []
        for parts in lines:
            text = _text(parts)
            text.rstrip()
            text.expand_tabs()
            pieces += [*text.render(self.console), Segment.line()]
        # Printing each line apart would take several times as long.
        self.console.print(Segments(pieces), soft_wrap=True, end="")

    def brief(self, *parts: Part) -> None:
        """One line, whose last part is cut to fit."""
        text = _text(parts[:-1])
        last, style = _styled(parts[-1])
        room = max(1, self.console.width - text.cell_len)
        self._print(text.append(cut_end(one_line(last), room) if self.fitted else one_line(last), style))

    def table(self, columns: Sequence[Column], rows: Sequence[Sequence[Part]]) -> None:
        """Print aligned rows under the columns' titles."""
        header = [(column.title, "dim") for column in columns]
        cells = [header]
        for parts in rows:
            cells.append([(one_line(text), style) for text, style in map(_styled, parts)])
        widest = [max(cell_len(text) for text, _ in each) for each in zip(*cells, strict=True)]
        widths = self._widths(columns, widest)
        lines = []
        for row in cells:
            line = Text()
            for column, width, (text, style) in zip(columns, widths, row, strict=True):
                text = column.cut(text, width) if column.cut and cell_len(text) > width else text
                space = " " * (width - cell_len(text))
                line.append(space if column.right else "").append(text, style)
                line.append(GAP if column.right else space + GAP)
            line.rstrip()
            lines.append(line)
        self._print(Text("\n").join(lines))

    def _widths(self, columns: Sequence[Column], widths: list[int]) -> list[int]:
        """Narrow the columns that may be cut, a cell at a time, until the table fits or none can give."""
        if not self.fitted:
            return widths
        room = self.console.width - len(GAP) * (len(columns) - 1)
        widths = [
            min(width, room) if column.cut else width for column, width in zip(columns, widths, strict=True)
        ]
        while sum(widths) > room:
            giving = [at for at, column in enumerate(columns) if column.cut and widths[at] > NARROWEST]
            if not giving:
                break
            widths[max(giving, key=lambda at: widths[at] / columns[at].weight)] -= 1
        return widths

    def _body(self, parts: Sequence[Part]) -> Text:
        """Join the parts of a paragraph. On a screen, no run of blanks may scroll a part of it away."""
        if self.fitted:
            parts = [(condensed(plain(text)), style) for text, style in map(_styled, parts)]
        return _text(parts)

    def _wrapped(self, lead: Text, body: Text) -> None:
        # An id is shorter than the least room, so it is never folded.
        room = max(20, self.console.width - lead.cell_len)
        lines = (
            body.wrap(self.console, room, overflow="fold") if self.fitted else body.split(allow_blank=True)
        )
        for line in lines:
            line.rstrip()
        self._print(lead + Text("\n" + " " * lead.cell_len).join(lines))

    def _print(self, text: Text) -> None:
        text.rstrip()
        self.console.print(text, soft_wrap=True)


def _styled(part: Part) -> tuple[str, str]:
    return (part, "") if isinstance(part, str) else part


def _text(parts: Sequence[Part]) -> Text:
    return Text.assemble(*((plain(text), style) for text, style in map(_styled, parts)))
