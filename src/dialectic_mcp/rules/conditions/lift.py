"""Which terms rule out the cause of a pause, and so may lift it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from dialectic_mcp.rules.conditions.bounds import is_upper, tightness, value_of
from dialectic_mcp.rules.conditions.clash import fits
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.passing import answers
from dialectic_mcp.rules.conditions.reading import COUNTS, LONGEST_WINDOW, PASSES, Quantity, Reading, decimal
from dialectic_mcp.rules.conditions.runs import Outlook
from dialectic_mcp.rules.conditions.suggest import DEFAULT_WINDOW, IMPROVEMENT, fitted, is_safe
from dialectic_mcp.rules.conditions.terms import covers, stricter, strictest
from dialectic_mcp.rules.detectors.policy import remedy_for
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.eisv.step import Cause

# A count must be kept for this many check-ins. Minutes will not do: they can pass with no work at all.
SHORTEST_COUNT_WINDOW = 5

_FURTHER: tuple[Quantity, ...] = ("failures", "repeats", "rejects", "S", "E", "I", "risk", "tests")


def lifts(
    conditions: Sequence[Condition], cause: Cause, live: Live, breached: Sequence[Reading] = ()
) -> bool:
    """Say whether some condition that passed its check rules out the cause."""
    readings = (reading for each in conditions if not each.problem for reading in each.readings)
    return any(rules_out(reading, cause, live, breached) for reading in readings)


def rules_out(reading: Reading, cause: Cause, live: Live, breached: Sequence[Reading] = ()) -> bool:
    """Say whether keeping this reading would show that the cause is gone, by its detector's remedy."""
    remedy = remedy_for(cause)
    if any(covers(reading, each) for each in breached):
        return True
    if reading.quantity == "command":
        return answers(reading, cause.commands)
    if reading.quantity == "tests":
        return remedy.passing_tests
    if reading.quantity in COUNTS:
        long_enough = reading.unit == "check-ins" and reading.window >= SHORTEST_COUNT_WINDOW
        return (
            reading.quantity in remedy.counts
            and long_enough
            and reading.value < _count(cause, live, breached)
        )
    return any(_improves(reading, goal, live) for goal in _goals(cause, live, breached))


def lifting_terms(
    cause: Cause, live: Live, breached: Sequence[Reading] = (), stricter_than: Sequence[Reading] = ()
) -> list[str]:
    """Return terms that lift this pause and that ordinary work meets.

    They keep each reading of `stricter_than` that ordinary work meets, and ask for something more.
    """
    outlook = Outlook(live)
    candidates = dict.fromkeys(_candidates(cause, outlook, breached))
    lifting = [each for each in candidates if rules_out(each, cause, live, breached)]
    ways = [each for each in lifting if is_safe(each, outlook)] or lifting
    terms = [each for each in dict.fromkeys(stricter_than) if is_safe(each, outlook)]
    if not any(rules_out(each, cause, live, breached) for each in terms):
        second = [each for each in ways if each.quantity not in (ways[0].quantity, *PASSES)]
        terms = strictest((ways[0], *second[:1]), terms)
    if stricter_than:
        terms = _tightened(terms, stricter_than, outlook)
    if live.failing_command and live.watched:
        passes = Reading("command", "within", DEFAULT_WINDOW, "check-ins", subject=live.failing_command)
        if rules_out(passes, cause, live) and not any(each.subject == passes.subject for each in terms):
            terms.insert(0, passes)
    return [str(each) for each in terms]


def how_to_lift(cause: Cause, live: Live, breached: Sequence[Reading] = ()) -> str:
    """Say in one sentence what would lift the pause, with this agent's numbers."""
    now = metrics(live.state)
    ways = [
        f"bring {goal.quantity} from {decimal(value_of(goal.quantity, now) or 0.0)} to "
        f"{decimal(goal.value)} or {'lower' if is_upper(goal) else 'higher'}"
        for goal in _goals(cause, live, breached)
    ]
    remedy = remedy_for(cause)
    if remedy.counts:
        counts = " or ".join(", ".join(remedy.counts).rsplit(", ", 1))
        below = _count(cause, live, breached)
        ways.append(f"keep {counts} below {below} for at least {SHORTEST_COUNT_WINDOW} check-ins")
    ways += [f'be "{each}" or stricter' for each in breached]
    if cause.commands and live.watched:
        ways.append('be "that command passes"')
    if remedy.passing_tests:
        ways.append("have the tests pass")
    return f"To lift the pause, one measured condition must {', or '.join(ways)}."


def _count(cause: Cause, live: Live, breached: Sequence[Reading]) -> int:
    """Return the count that paused the agent or broke its term, or else the one that would pause it."""
    broken = [int(each.value) + 1 for each in breached if each.quantity in COUNTS]
    return cause.count or min(broken, default=min(live.thresholds.stuck_count, live.thresholds.reject_count))


def _goals(cause: Cause, live: Live, breached: Sequence[Reading]) -> list[Reading]:
    """Return the loosest bound that rules out each metric that drove the pause, where there is room for one."""
    limits, now = live.thresholds, metrics(live.state)
    drivers = [cause.metric] if cause.metric else [each.quantity.strip("|") for each in breached]
    floors: dict[Quantity, float] = {"E": limits.e_pause, "I": limits.i_pause}
    ceilings: dict[Quantity, float] = {"S": limits.s_pause, "|V|": limits.v_pause}
    goals = []
    for quantity, limit in (floors | ceilings).items():
        name, rises = quantity.strip("|"), quantity in floors
        if name not in drivers:
            continue
        if rises:
            value = round(max(limit, now[name] + IMPROVEMENT), 9)
            if value <= 1:
                goals.append(Reading(quantity, "within", DEFAULT_WINDOW, "check-ins", ">=", value))
        else:
            value = round(min(limit, abs(now[name]) - IMPROVEMENT), 9)
            if value >= 0:
                goals.append(Reading(quantity, "within", DEFAULT_WINDOW, "check-ins", "<=", value))
    return goals


def _improves(reading: Reading, goal: Reading, live: Live) -> bool:
    """Say whether a reading asks for at least as much as the goal."""
    if reading.quantity == "V" and goal.quantity == "|V|":
        # A signed bound serves when it pulls V toward 0 from the side that it is on.
        return is_upper(reading) == (live.state.V > 0) and abs(reading.value) <= goal.value
    same_side = reading.quantity == goal.quantity and is_upper(reading) == is_upper(goal)
    return same_side and tightness(reading) >= tightness(goal)


def _candidates(cause: Cause, outlook: Outlook, breached: Sequence[Reading]) -> Iterator[Reading]:
    """Yield ways out, the nearest to the cause first."""
    remedy = remedy_for(cause)
    yield from breached
    for goal in _goals(cause, outlook.live, breached):
        yield fitted(goal.quantity, outlook)
        yield goal
    for suggested in remedy.suggested:
        yield fitted(suggested, outlook)
    about_claims = cause.metric == "I" or any(each.quantity in ("I", "rejects") for each in breached)
    count = fitted("rejects" if about_claims else "repeats", outlook)
    # The first of the identical failures that make an agent stuck is no repeat.
    most = _count(cause, outlook.live, breached) - (1 if about_claims else 2)
    yield replace(count, value=max(0, min(count.value, most)))
    yield fitted("tests", outlook)
    if count.quantity not in remedy.counts:
        yield from (replace(fitted(each, outlook), value=max(0, most)) for each in remedy.counts)


def _tightened(terms: list[Reading], old: Sequence[Reading], outlook: Outlook) -> list[Reading]:
    """Return the terms with a longer window or a further term, unless they already ask for more than `old`."""
    if stricter([*terms, *old], old):
        return terms
    lasting = (each for each in terms if each.mode == "for")
    longer = (replace(each, window=min(2 * each.window, LONGEST_WINDOW[each.unit])) for each in lasting)
    for more in chain(longer, (fitted(each, outlook) for each in _FURTHER)):
        if stricter([more, *old], old) and is_safe(more, outlook) and fits(more, terms, outlook):
            return strictest([more], terms)
    return terms
