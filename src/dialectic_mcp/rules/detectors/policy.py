"""The verdict on a check-in, and what a hold, a resume and a contested reject do to the state."""

from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from dialectic_mcp.rules.detectors.cycles import Cycles
from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen
from dialectic_mcp.rules.detectors.extremes import Extremes
from dialectic_mcp.rules.detectors.rejects import Rejects
from dialectic_mcp.rules.detectors.same_error import SameError
from dialectic_mcp.rules.detectors.same_failure import SameFailure
from dialectic_mcp.rules.detectors.undone_edits import UndoneEdits
from dialectic_mcp.rules.detectors.waiting import LongWait, Polls
from dialectic_mcp.rules.eisv.estimator import DIGITS, estimate
from dialectic_mcp.rules.eisv.state import State, Strain, Thresholds
from dialectic_mcp.rules.eisv.step import Cause, Effect, Step, Verdict
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Facts

# A reject can be contested while it is among this many latest check-ins.
CONTEST_WINDOW = 5

_WAITING = LongWait()
# Between alerts that are equally grave, the earlier detector speaks.
DETECTORS: list[Detector] = [
    Rejects(),
    SameFailure(),
    SameError(),
    UndoneEdits(),
    Cycles(),
    _WAITING,
    Extremes(),
]

_GRAVITY = {"guide": 1, "reject": 2, "pause": 3}
# For a pause that no detector made.
AFTER_BREACH = Remedy(
    "term terms condition promise promised agreed breach breached missed deadline window", passing_tests=True
)


@immutable
class Assessment:
    state: State
    verdict: Verdict
    reason: str
    effect: Effect
    cause: Cause | None = None


@immutable
class RejectCost:
    """What a reject took from I, with its check-in number and working step (0 if it was none)."""

    number: int
    integrity: float
    step: int = 0


def assess(
    state: State, step: Step, thresholds: Thresholds, *, watched: bool = False, facts: Facts | None = None
) -> Assessment:
    """Judge a check-in of an agent that is not held. `watched` says that a hook observes the agent."""
    after, effect = estimate(state, step, thresholds, watched=watched)
    seen = Seen(step, effect, state, after, thresholds, facts)
    alerts: list[tuple[Alert, Detector]] = []
    memories = dict(after.memories)
    for detector in DETECTORS:
        memory = recall(after, detector)
        remembered, alert = detector.see(memory, seen)
        if remembered is not memory:
            memories[detector.name] = remembered
        if alert:
            alerts.append((alert, detector))
    if memories:
        after = replace(after, memories=memories)
    if not alerts:
        return Assessment(after, "proceed", _all_well(effect), effect)
    alert, detector = max(alerts, key=lambda each: _GRAVITY[each[0].verdict])
    if alert.verdict != "pause":
        return Assessment(after, alert.verdict, alert.reason, effect)
    cause = Cause(detector.name, alert.reason, alert.metric, alert.count)
    if facts:
        cause = replace(cause, calls=alert.calls or ((step.action,) if effect.failed else ()))
    if facts and effect.failed:
        cause = replace(cause, error=facts.error, commands=facts.failed, folder=facts.folder)
    return Assessment(after, "pause", alert.reason, effect, cause)


def follows_a_sleep(state: State, facts: Facts) -> bool:
    """Say whether an observed call is a poll only because the call before it slept."""
    polls: Polls = recall(state, _WAITING)
    return polls.excuses(facts)


def recall(state: State, detector: Detector) -> Any:
    """Return what a detector remembers. A state that was just loaded has it as plain JSON."""
    memory = state.memories.get(detector.name, detector.blank)
    if isinstance(memory, type(detector.blank)):
        return memory
    cls: type = type(detector.blank)
    return _adapter(cls).validate_python(memory)


def remedy_for(cause: Cause) -> Remedy:
    """Return what lifts a pause with this cause."""
    return next((each.remedy for each in DETECTORS if each.name == cause.kind), AFTER_BREACH)


def while_held(state: State) -> State:
    """Count a check-in of a held agent, which moves nothing."""
    return replace(state, check_ins=state.check_ins + 1)


def after_resume(state: State, accepted: Cause | None = None) -> State:
    """Start every count toward a pause again. The metrics stay, and a repeat is still known as one.

    `accepted` is the pause's cause, if it is lifted with no term that the failing check pass.
    """
    memories = {
        detector.name: kept
        for detector in DETECTORS
        if (kept := detector.restart(recall(state, detector), accepted)) != detector.blank
    }
    return replace(
        state, resumed_check_in=state.check_ins, resumed_step=state.steps, strain=Strain(), memories=memories
    )


def after_request(state: State) -> State:
    """Start every count again for a new request, and forget the failures: the user may have mended them."""
    return replace(after_resume(state), failures=())


def contestable(state: State) -> int | None:
    """Return the check-in number of the latest reject that may still be contested."""
    since = state.check_ins - CONTEST_WINDOW
    return max((r.check_in for r in state.rejects if r.check_in > since and not r.contested), default=None)


def contest(state: State, number: int) -> tuple[State, RejectCost]:
    """Mark the reject that `contestable` named. It counts on until it is forgiven."""
    reject = {each.check_in: each for each in state.rejects}[number]
    rejects = tuple(each._replace(contested=True) if each is reject else each for each in state.rejects)
    return replace(state, rejects=rejects), RejectCost(number, reject.cost, reject.step)


def forgive(state: State, cost: RejectCost) -> State:
    """Give back what a reject took from I, and drop it from the counts of rejects and failures."""
    return replace(
        state,
        I=min(1.0, round(state.I + cost.integrity, DIGITS)),
        rejects=tuple(each for each in state.rejects if each.check_in != cost.number),
        failures=tuple(each for each in state.failures if each.step != cost.step),
    )


@cache
def _adapter(cls: type) -> TypeAdapter[Any]:
    return TypeAdapter(cls)


def _all_well(effect: Effect) -> str:
    if not effect.counts:
        return "Recorded. A hook observes your work, so your own check-ins affect only I."
    if not effect.advances:
        return "Waiting and reading move no metric."
    if effect.repeated:
        return "This action has failed the same way before."
    return "A new failure is part of ordinary work." if effect.failed else "Nothing is wrong."
