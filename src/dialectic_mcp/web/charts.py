"""The geometry of the charts. Positions are percentages of a panel, from its top left corner.

Steps are spaced evenly, whatever the time between them: a night's rest would flatten a day's work.
Only a pause or a bound that would be too narrow to see is given more room.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from dialectic_mcp.rules.conditions.bounds import RANGES, is_metric, value_of
from dialectic_mcp.rules.conditions.reading import Quantity, Reading, decimal
from dialectic_mcp.rules.events import Event
from dialectic_mcp.rules.events.of_agents import CheckedIn, Paused, Resumed
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.model import Agreed
from dialectic_mcp.service.views.history import History
from dialectic_mcp.service.views.wording import METRIC_NAMES
from dialectic_mcp.store.chain import Logged

# Each metric has a panel. The other quantities get one only if a term bounds them.
QUANTITIES: tuple[Quantity, ...] = ("E", "I", "S", "V", "risk", "|E-I|")
TITLES = METRIC_NAMES | {"risk": "", "|E-I|": "gap"}
# With more check-ins than this, only those that did not get `proceed` have a dot.
MOST_DOTS = 50
# A pause or a bound is widened to this share of the steps' room.
NARROWEST = 0.08
VERDICTS = ("proceed", "guide", "reject", "pause")

# From when to when something lasted. No end means that it goes on.
Period = tuple[float, float | None]


@immutable
class Band:
    """A stretch in which the agent was held."""

    left: float
    right: float


@immutable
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


@immutable
class Dot:
    """One check-in's place on a panel."""

    x: float
    y: float
    check_in: Logged[CheckedIn]


@immutable
class Panel:
    """The plot of one quantity."""

    quantity: Quantity
    title: str
    ticks: list[tuple[float, str]]
    dots: list[Dot]
    last: float
    bounds: list[Bound]

    @property
    def marked(self) -> list[Dot]:
        """The check-ins that are drawn as dots."""
        if len(self.dots) <= MOST_DOTS:
            return self.dots
        return [dot for dot in self.dots if dot.check_in.event.verdict != "proceed"]

    @property
    def keys(self) -> list[tuple[str, str]]:
        """Each different bound in words, with its state, from the highest line to the lowest."""
        ordered = sorted(self.bounds, key=lambda bound: bound.heights[0])
        return list(dict.fromkeys((str(bound.reading), bound.state) for bound in ordered))


@immutable
class Chart:
    """An agent's panels, which share one axis and the bands of its pauses."""

    panels: list[Panel]
    bands: list[Band]
    check_ins: int
    began: float
    ended: float
    # Whether some steps have more room than others.
    widened: bool
    # Where the middle of a long wait is left out.
    folds: list[float]

    @property
    def verdicts(self) -> list[str]:
        """The verdicts that some dot has, for the legend."""
        drawn = {dot.check_in.event.verdict for dot in self.panels[0].marked}
        return [verdict for verdict in VERDICTS if verdict in drawn]


class Axis:
    """The horizontal scale.

    Each check-in, pause and resume is a step, with room up to the next. The last step's room shows what
    still goes on. The steps of a short span get more room than the others.
    """

    def __init__(self, events: Sequence[Logged[Event]], spans: Sequence[Period]) -> None:
        self.times = sorted({event.at for event in events})
        rooms = [1.0] * len(self.times)
        for steps in map(self._steps, spans):
            for step in steps:
                rooms[step] = max(rooms[step], NARROWEST * len(rooms) / len(steps))
        self.widened = max(rooms) > min(rooms)
        whole = sum(rooms)
        self.edges = [round(100 * edge / whole, 2) for edge in accumulate(rooms, initial=0.0)]

    def x(self, at: float) -> float:
        """Return the position of the last step at or before this time."""
        return self.edges[self._step(at)]

    def ends(self, span: Period) -> tuple[float, float]:
        """Return where a span begins and ends. It covers at least one step."""
        steps = self._steps(span)
        return self.edges[steps.start], self.edges[steps.stop]

    def middle(self, at: float) -> float:
        """Return the position halfway from the last step at or before this time to the next."""
        return round(sum(self.ends((at, at))) / 2, 2)

    def _step(self, at: float) -> int:
        return max(bisect_right(self.times, at) - 1, 0)

    def _steps(self, span: Period) -> range:
        began, ended = span
        first = self._step(began)
        if ended is None:
            return range(first, len(self.times))
        return range(first, max(self._step(ended), first + 1))


def chart(history: History) -> Chart | None:
    """Lay out an agent's history, or return None if there is no check-in to draw."""
    steps = _steps(history)
    check_ins = [Logged(each.seq, each.at, each.event) for each in steps if isinstance(each.event, CheckedIn)]
    if not check_ins:
        return None
    pauses, terms = _pauses(steps), _drawn(history)
    axis = Axis(steps, [*pauses, *((agreed_at, term.settled_at) for agreed_at, term in terms)])
    panels = [_panel(quantity, check_ins, terms, axis) for quantity in QUANTITIES]
    times = {each.seq: each.at for each in history.events}
    return Chart(
        panels=[panel for panel in panels if panel.quantity in METRIC_NAMES or panel.bounds],
        bands=[Band(*axis.ends(pause)) for pause in pauses],
        check_ins=len(check_ins),
        began=axis.times[0],
        ended=axis.times[-1],
        widened=axis.widened,
        folds=[axis.middle(times[fold.start - 1]) for fold in history.folds if fold.start - 1 in times],
    )


def undrawn(history: History) -> list[Agreed]:
    """List the terms of which the chart shows nothing, or only a part."""
    whole = {term.id for _, term in _drawn(history) if all(map(is_metric, term.condition.readings))}
    return [term for _, term in history.terms if term.id not in whole]


def _steps(history: History) -> list[Logged[Event]]:
    return [each for each in history.events if isinstance(each.event, CheckedIn | Paused | Resumed)]


def _drawn(history: History) -> list[tuple[float, Agreed]]:
    """Choose the terms that bound a metric at some time within the chart."""
    steps = _steps(history)
    if not any(isinstance(each.event, CheckedIn) for each in steps):
        return []
    return [
        (agreed_at, term)
        for agreed_at, term in history.terms
        if any(map(is_metric, term.condition.readings))
        and (term.settled_at is None or term.settled_at >= steps[0].at)
        and not (history.later_left_out and agreed_at > history.events[-1].at)
    ]


def _panel(
    quantity: Quantity, check_ins: list[Logged[CheckedIn]], terms: list[tuple[float, Agreed]], axis: Axis
) -> Panel:
    low, high = RANGES[quantity]
    values = [value_of(quantity, each.event.metrics) or 0.0 for each in check_ins]
    bounds = [bound for at, term in terms for bound in _bounds(quantity, at, term, axis)]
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
    left, right = axis.ends((agreed_at, term.settled_at))
    for reading in filter(is_metric, term.condition.readings):
        if reading.quantity == quantity:
            yield Bound(left, right, [_y(quantity, reading.value)], reading, term.state)
        elif (reading.quantity, quantity) == ("|V|", "V"):
            yield Bound(left, right, [_y("V", reading.value), _y("V", -reading.value)], reading, term.state)


def _pauses(steps: Sequence[Logged[Event]]) -> list[Period]:
    """Find the stretches in which the agent was paused.

    A pause that began before the chart, or that is a relative's, shows only in the verdicts.
    """
    spans: list[Period] = []
    began = None
    for step in steps:
        event = step.event
        held = isinstance(event, Paused) or (isinstance(event, CheckedIn) and event.verdict == "pause")
        if held and began is None:
            began = step.at
        elif not held and began is not None:
            spans.append((began, step.at))
            began = None
    if began is not None:
        spans.append((began, None))
    return spans
