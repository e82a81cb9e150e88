"""The estimator's settings, what it remembers of an agent, and the values that users see."""

import operator
from dataclasses import field
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from dialectic_mcp.rules.immutable import immutable

NEUTRAL_E = 0.75
NEUTRAL_I = 0.75
NEUTRAL_S = 0.2

# These limits keep a state, and the cost of a check-in, the same size whatever the history.
KEPT_FAILURES = 20
KEPT_REJECTS = 5
KEPT_SUCCESSES = 4
KEPT_MARKS = 10


def _setting(default: float, low: float, high: float, doc: str) -> Any:
    return field(default=default, metadata={"doc": f"{doc} ({low} to {high}).", "range": (low, high)})


@immutable
class Thresholds:
    """The table [estimator]. The ranges leave room for a warning before each pause."""

    stuck_count: int = _setting(3, 2, 10, "Identical failures that pause an agent")
    stuck_window: int = _setting(60, 10, 1000, "Working steps in which identical failures add up")
    error_advice: int = _setting(
        5, 0, 1000, "Times the same error comes, by any command, until advice; 0 for never"
    )
    error_count: int = _setting(10, 0, 1000, "Times the same error comes until a pause; 0 for never")
    undo_advice: int = _setting(
        3, 0, 1000, "Edits in a row that undo the one before, until advice; 0 for never"
    )
    undo_count: int = _setting(10, 0, 1000, "Such edits until a pause; 0 for never")
    cycle_advice: int = _setting(
        5, 0, 1000, "Rounds of the same calls with the same results, until advice; 0 for never"
    )
    cycle_count: int = _setting(20, 0, 1000, "Such rounds until a pause; 0 for never")
    wait_advice: int = _setting(30, 0, 1000, "Polls in a row until advice; 0 for never")
    denial_count: int = _setting(10, 0, 1000, "Denials in a row that end a held agent's turn; 0 for never")
    reject_count: int = _setting(3, 2, KEPT_REJECTS, "Rejects that pause an agent")
    reject_window: int = _setting(20, 5, 1000, "Check-ins in which rejects add up")
    sustain: int = _setting(20, 3, 1000, "Check-ins in a row past a metric's threshold that pause")
    e_pause: float = _setting(0.15, 0, 0.7, "E below this is extreme")
    i_pause: float = _setting(0.25, 0, 0.7, "I below this is extreme")
    s_pause: float = _setting(1.2, 0.3, 2, "S above this is extreme")
    v_pause: float = _setting(1.5, 0.3, 2, "V further from 0 than this is extreme")

    def __post_init__(self) -> None:
        for name, setting in self.__dataclass_fields__.items():
            low, high = setting.metadata["range"]
            if not low <= (value := getattr(self, name)) <= high:
                raise ValueError(f"{name} must be between {low} and {high}, not {value}")


class Mark(StrEnum):
    """What a working step was, as one letter."""

    SUCCESS = "s"
    SAME_SUCCESS = "a"
    UNKNOWN = "u"
    FAILURE = "f"
    RELAPSE = "o"
    REPEAT = "r"


FAILED = Mark.FAILURE + Mark.RELAPSE + Mark.REPEAT


class Failure(NamedTuple):
    action: str
    result: str
    step: int


class Reject(NamedTuple):
    check_in: int
    # The working step that it was; 0 for an agent's own word while a hook watches it.
    step: int
    cost: float
    contested: bool = False


class Strain(NamedTuple):
    """For each metric, the check-ins in a row that kept it past its threshold."""

    E: int = 0
    I: int = 0  # noqa: E741
    S: int = 0
    V: int = 0


@immutable
class State:
    E: float = NEUTRAL_E
    I: float = NEUTRAL_I  # noqa: E741
    S: float = NEUTRAL_S
    V: float = 0.0
    # Every recorded check-in, and those of them that were working steps: that moved E and S.
    check_ins: int = 0
    steps: int = 0
    # Both counts at the last resume. Nothing up to there adds to a pause.
    resumed_check_in: int = 0
    resumed_step: int = 0
    # The latest of each, oldest first.
    marks: str = ""
    successes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    rejects: tuple[Reject, ...] = ()
    # The last check-in whose stated confidence was on the wrong side of one half.
    misjudged: int = 0
    strain: Strain = field(default_factory=Strain)
    # What each detector remembers, by its name. It is not stored while it is empty.
    memories: Annotated[dict[str, Any], Field(exclude_if=operator.not_)] = field(default_factory=dict)


def metrics(state: State) -> dict[str, float]:
    """The values that users see and that terms are judged on."""
    # The weight of |V| is small enough that better E and I never raise the risk through V.
    risk = 0.35 * (1 - state.E) + 0.3 * (1 - state.I) + 0.125 * state.S + 0.05 * abs(state.V)
    values = {"E": state.E, "I": state.I, "S": state.S, "V": state.V, "risk": risk}
    # Adding zero turns -0.0 into 0.0.
    return {name: round(value, 3) + 0.0 for name, value in values.items()}


def shown(state: State, name: str) -> str:
    """Write one metric as a sentence quotes it."""
    return f"{metrics(state)[name]:g}"


def drivers(state: State) -> dict[str, str]:
    """One sentence for each metric on what drives it now."""
    return {
        "E": _energy(state.marks),
        "I": _integrity(state),
        "S": _entropy(state.marks),
        "V": _valence(state.V),
        "risk": _risk(state),
    }


def _of_last(count: int, marks: str) -> str:
    return f"{count} of the last {len(marks)} working step{'s' if len(marks) > 1 else ''}"


def _energy(marks: str) -> str:
    if not marks:
        return "Neutral: no working step yet."
    same, unknown = marks.count(Mark.SAME_SUCCESS), marks.count(Mark.UNKNOWN)
    text = f"{_of_last(marks.count(Mark.SUCCESS) + same, marks)} succeeded"
    if same:
        text += f", {same} with nothing new"
    return f"{text}; {unknown} gave no outcome." if unknown else f"{text}."


def _integrity(state: State) -> str:
    since = max(0, state.check_ins - KEPT_MARKS)
    if rejects := sum(each.check_in > since for each in state.rejects):
        return f"The exit code contradicted a claim of success in {rejects} of the recent check-ins."
    if state.misjudged > since:
        return f"Stated confidence was far from the outcome, last at check-in {state.misjudged}."
    if state.I == NEUTRAL_I:
        return "Neutral: no claim has moved it."
    if state.I < NEUTRAL_I:
        return "Still low from earlier mismatches; steps with an exit code raise it."
    return "No recent claim was contradicted by its evidence."


def _entropy(marks: str) -> str:
    if not marks:
        return "Neutral: no working step yet."
    text = f"{_of_last(sum(mark in FAILED for mark in marks), marks)} failed"
    if repeats := marks.count(Mark.REPEAT):
        text += f", {repeats} in the same way as before"
    return f"{text}; outcomes swing back and forth." if Mark.RELAPSE in marks else f"{text}."


def _valence(valence: float) -> str:
    if abs(valence) < 0.2:
        return "E and I are close to balance."
    if valence > 0:
        return "E has run ahead of I: work moves, but claims or confidence miss the evidence."
    return "E has lagged behind I: reports are accurate, but the work is not moving."


def _risk(state: State) -> str:
    excess = {
        "low E": NEUTRAL_E - state.E,
        "low I": NEUTRAL_I - state.I,
        "high S": (state.S - NEUTRAL_S) / 2,
    }
    if raised := [name for name, amount in excess.items() if amount > 0.1]:
        return f"Raised by {' and '.join(raised)}."
    return "E, I and S are near neutral or better."
