"""A figure beside its baseline and target, and the Markdown table of them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    figure: str
    baseline: str = ""
    ratio: float | None = None
    target: str = ""
    # None for a figure that has no target.
    met: bool | None = None


class Skipped(Exception):
    """This machine or command line lacks what a benchmark needs. The message says what."""


def compared(
    work: str, value: float, baseline: float, name: str, most: float | None = None, unit: str = "ms"
) -> Row:
    """`name` says what the baseline is, and `most` is the highest ratio that meets the target."""
    ratio = value / baseline
    target, met = (f"at most {most:g}x", ratio <= most) if most else ("", None)
    return Row(work, amount(value, unit), f"{amount(baseline, unit)}, {name}", ratio, target, met)


def at_least(work: str, right: list[bool], percent: int) -> Row:
    """`percent` is the least share of right answers that meets the target."""
    good, total = sum(right), len(right)
    target = "all" if percent == 100 else f"at least {percent}%"
    return Row(
        work, f"{good} of {total}, {good / total:.1%}", target=target, met=100 * good >= percent * total
    )


def amount(value: float, unit: str) -> str:
    decimals = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:,.{decimals}f} {unit}"


def markdown(rows: Iterable[Row]) -> str:
    lines = ["| Work | Figure | Baseline | Ratio | Target | Result |", "|---|---|---|---|---|---|"]
    for row in rows:
        ratio = "" if row.ratio is None else f"{row.ratio:.2f}x"
        result = {True: "met", False: "MISS", None: ""}[row.met]
        cells = (row.work, row.figure, row.baseline, ratio, row.target, result)
        lines.append("| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)
