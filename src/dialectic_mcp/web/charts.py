"""The geometry of the charts. Positions are percentages of a panel, from its top left corner.

Steps are spaced evenly, whatever the time between them: a night's rest would flatten a day's work.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dialectic_mcp.conditions.bounds import RANGES, is_metric, value_of
from dialectic_mcp.conditions.reading import Quantity, Reading, decimal
from dialectic_mcp.events import Event
from dialectic_mcp.events.of_agents import CheckedIn, Paused, Resumed
from dialectic_mcp.review.model import Agreed
from dialectic_mcp.service.operator.report_contents import History
from dialectic_mcp.store.chain import Logged

TITLES: dict[Quantity, str] = {
    "E": "energy",
    "I": "integrity",
    "S": "entropy",
    "V": "valence",
    "risk": "",
    "|E-I|": "gap",
}
# The others get a panel only if a term bounds them.
ALWAYS = ("E", "I", "S", "V")
MOST_BOUNDS = 20


@dataclass
class Band:
    """A stretch in which the agent was held."""

    left: float
    right: float
    reason: str | None = None


@dataclass(frozen=True)
class Bound:
    """The line that a term's limit draws on a panel.

    It runs from the agreement to the term's settlement. A bound on |V| has two heights.
    """

    left: float
    right: float
    heights: list[float]
    reading: Reading
    state: str

    @property
    def label(self) -> str:
        """The limit as text, such as "S < 0.8"."""
        return f"{self.reading.quantity} {self.reading.op} {decimal(self.reading.value)}"


@dataclass(frozen=True)
class Dot:
    """One check-in's place on a panel."""

    x: float
    y: float
    check_in: Logged[CheckedIn]


@dataclass(frozen=True)
class Panel:
    """The plot of one quantity."""

    quantity: Quantity
    title: str
    ticks: list[tuple[float, str]]
    dots: list[Dot]
    last: float
    bounds: list[Bound]


@dataclass(frozen=True)
class Chart:
    """An agent's panels, which share one axis and the bands of its pauses."""

    panels: list[Panel]
    bands: list[Band]
    check_ins: int
    began: float
    ended: float


class Axis:
    """The horizontal scale.

    Each check-in, pause and resume is a step. One spare step at the end shows what still goes on.
    """

    def __init__(self, events: Sequence[Logged[Event]]) -> None:
        self.times = sorted({event.at for event in events})
        self.step = 100 / len(self.times)

    def x(self, at: float) -> float:
        """Return the position of the last step at or before this time."""
        return round(max(bisect_right(self.times, at) - 1, 0) * self.step, 2)


def chart(history: History) -> Chart | None:
    """Lay out an agent's history, or return None if there is no check-in to draw."""
    steps = [each for each in history.events if isinstance(each.event, CheckedIn | Paused | Resumed)]
    check_ins = [Logged(each.seq, each.at, each.event) for each in steps if isinstance(each.event, CheckedIn)]
    if not check_ins:
        return None
    axis = Axis(steps)
    terms = [
        (agreed_at, term)
        for agreed_at, term in history.terms
        if (term.settled_at is None or term.settled_at >= axis.times[0])
        and not (history.later_left_out and agreed_at > history.events[-1].at)
    ]
    panels = [_panel(quantity, check_ins, terms, axis) for quantity in TITLES]
    shown = [panel for panel in panels if panel.quantity in ALWAYS or panel.bounds]
    return Chart(shown, _bands(steps, axis), len(check_ins), axis.times[0], axis.times[-1])


def _panel(
    quantity: Quantity, check_ins: list[Logged[CheckedIn]], terms: list[tuple[float, Agreed]], axis: Axis
) -> Panel:
    low, high = RANGES[quantity]
    values = [value_of(quantity, each.event.metrics) or 0.0 for each in check_ins]
    bounds = [bound for at, term in terms for bound in _bounds(quantity, at, term, axis)][:MOST_BOUNDS]
    return Panel(
        quantity,
        TITLES[quantity],
        ticks=[(_y(quantity, tick), decimal(tick)) for tick in (high, (low + high) / 2, low)],
        dots=[Dot(axis.x(e.at), _y(quantity, value), e) for e, value in zip(check_ins, values, strict=True)],
        last=values[-1],
        bounds=bounds,
    )


def _y(quantity: Quantity, value: float) -> float:
    low, high = RANGES[quantity]
    return round(100 * (high - value) / (high - low), 1)


def _bounds(quantity: Quantity, agreed_at: float, term: Agreed, axis: Axis) -> Iterator[Bound]:
    left = axis.x(agreed_at)
    right = 100.0 if term.settled_at is None else max(axis.x(term.settled_at), left + axis.step / 2)
    for reading in filter(is_metric, term.condition.readings):
        if reading.quantity == quantity:
            yield Bound(left, right, [_y(quantity, reading.value)], reading, term.state)
        elif (reading.quantity, quantity) == ("|V|", "V"):
            yield Bound(left, right, [_y("V", reading.value), _y("V", -reading.value)], reading, term.state)


def _bands(steps: Sequence[Logged[Event]], axis: Axis) -> list[Band]:
    """Find the stretches in which the agent was paused.

    A pause that began before the chart, or that is a relative's, shows only in the verdicts.
    """
    bands: list[Band] = []
    held: Band | None = None
    for step in steps:
        event = step.event
        if isinstance(event, Paused) or (isinstance(event, CheckedIn) and event.verdict == "pause"):
            if held is None:
                bands.append(held := Band(axis.x(step.at), 100.0))
            if isinstance(event, Paused):
                held.reason = event.reason
        elif held:
            held.right, held = axis.x(step.at), None
    return bands
