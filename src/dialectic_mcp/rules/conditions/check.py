"""The check: what each condition says, whether it can stand, and what to offer if it cannot."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dialectic_mcp.rules.conditions.bounds import holds, is_metric
from dialectic_mcp.rules.conditions.clash import clashes
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.passing import THAT_COMMAND
from dialectic_mcp.rules.conditions.problems import fault
from dialectic_mcp.rules.conditions.reach import is_comfortable
from dialectic_mcp.rules.conditions.reading import (
    CONVERSATION_MINUTES,
    COUNTS,
    LONGEST_WINDOW,
    PASSES,
    PROHIBITIONS,
    Clause,
    Mode,
    Parsed,
    Reading,
    Unit,
)
from dialectic_mcp.rules.conditions.runs import Outlook
from dialectic_mcp.rules.conditions.suggest import DEFAULT_MINUTES, DEFAULT_WINDOW, fitted, replacement
from dialectic_mcp.rules.conditions.terms import strictest
from dialectic_mcp.rules.regexes import regex

_MOST_EXAMPLES = 3
_THAT_COMMAND = regex(
    r"(?<![\w`])(?:(?:that|this|the) (?:same|failing|failed)|that|this) command\b(?!:? ?[`\"'“‘(])",
    re.IGNORECASE,
)
_THIS_CONVERSATION = regex(
    r"\b(?:for|during|in|throughout|until the end of) (?:the (?:rest|remainder|duration) of )?"
    r"(?:this|the|our) (?:whole |entire |current )?(?:conversation|session|chat)\b",
    re.IGNORECASE,
)


def check(texts: Sequence[str], live: Live) -> list[Condition]:
    """Read and check a list of conditions against its author's live values."""
    # Most processes only show conditions, and have no need to load their language.
    from dialectic_mcp.rules.conditions.language import masked

    outlook = Outlook(live)
    read = [_read(masked(text), _parsed(text, live), outlook) for text in texts]
    judged = _judged(read, outlook)
    return [each if each.problem else _warned(each, outlook) for each in judged]


def recheck(conditions: Sequence[Condition], live: Live) -> list[Condition]:
    """Run the same check on conditions that were read earlier. Their readings and warnings stay as they are."""
    cleared = [
        replace(each, problem=None, detail=None, suggestion=None) if each.readings else each
        for each in conditions
    ]
    return _judged(cleared, Outlook(live))


def _parsed(text: str, live: Live) -> Parsed:
    """Parse a text. In "that command passes", the command is the one that paused an observed author."""
    from dialectic_mcp.rules.conditions.language import parse

    if live.relayed and not live.watched:
        observed = _parsed(text, replace(live, watched=True))
        if any(each.quantity == "no_call" for each in observed.clauses):
            return observed
    if live.watched and (lasting := _for_conversation(text, live)):
        return lasting
    marked = _THAT_COMMAND.sub(f"`{THAT_COMMAND}`", text) if live.watched else text
    parsed = parse(marked, observed=live.watched)
    if {each.quantity for each in parsed.clauses if each.subject == THAT_COMMAND} != {"command"}:
        return parsed if marked == text else parse(text, observed=live.watched)
    named = live.failing_command or THAT_COMMAND
    clauses = (
        replace(each, subject=named) if each.subject == THAT_COMMAND else each for each in parsed.clauses
    )
    return replace(parsed, clauses=tuple(clauses))


def _for_conversation(text: str, live: Live) -> Parsed | None:
    """Parse a text whose prohibitions last "for this conversation", or return None if it is no such text."""
    # The phrase is read as a window that nobody could mean otherwise, so the grammar says which clauses it covers.
    marked, found = _THIS_CONVERSATION.subn(f"for {CONVERSATION_MINUTES} minutes", text)
    if not found:
        return None
    parsed = _parsed(marked, live)
    lasting = [each for each in parsed.clauses if each.window == CONVERSATION_MINUTES]
    if not lasting or any(each.quantity not in PROHIBITIONS for each in lasting):
        return None
    window = CONVERSATION_MINUTES if live.is_conversation else LONGEST_WINDOW["minutes"]
    marks = {each: replace(each, window=window, for_conversation=True) for each in lasting}
    return replace(parsed, clauses=tuple(marks.get(each, each) for each in parsed.clauses))


def _read(text: str, parsed: Parsed, outlook: Outlook) -> Condition:
    """Make a condition of a parsed text. A refused one gets examples for the quantities that it speaks of."""
    if parsed.kind != "vague":
        readings = dict.fromkeys(_settled(clause, outlook) for clause in parsed.clauses)
        return Condition(text, parsed.kind, tuple(readings), ignored=parsed.ignored)
    if not parsed.mentions:
        return Condition(text, "vague", problem=parsed.problem, detail=parsed.detail)
    examples = replacement([fitted(each, outlook) for each in parsed.mentions[:_MOST_EXAMPLES]], (), outlook)
    shown = ", ".join(f'"{each}"' for each in examples)
    detail = f"{parsed.detail} Terms that suit the live values: {shown}."
    return Condition(text, "vague", problem=parsed.problem, detail=detail, suggestion=str(examples[0]))


def _settled(clause: Clause, outlook: Outlook) -> Reading:
    """Fill in the window and the mode where the text left them open."""
    default: tuple[float, Unit] = (DEFAULT_WINDOW, "check-ins")
    if clause.quantity in (*PROHIBITIONS, "cadence"):
        default = (DEFAULT_MINUTES, "minutes")
    window, unit = default if clause.window is None else (clause.window, clause.unit or default[1])
    reading = Reading(clause.quantity, "for", window, unit, clause.op, clause.value, clause.subject)
    return replace(reading, mode=_mode(clause, reading, outlook), for_conversation=clause.for_conversation)


def _mode(clause: Clause, reading: Reading, outlook: Outlook) -> Mode:
    """Choose the mode. Where the text is silent, a metric's bound is kept if it holds now, and else reached."""
    if clause.quantity in PASSES:
        return "within"
    if clause.quantity in (*COUNTS, *PROHIBITIONS, "cadence"):
        return "for"
    if clause.mode:
        return clause.mode
    if is_metric(reading) and not holds(reading, outlook.now):
        return "within"
    return "for"


def _judged(conditions: list[Condition], outlook: Outlook) -> list[Condition]:
    """Mark the conditions that fail alone or together, and give each a suggestion."""
    conditions = [_alone(each, outlook) for each in conditions]
    groups = list(clashes(_sound_readings(conditions), outlook))
    conditions = [each if each.problem else _together(each, groups) for each in conditions]
    # Each suggestion fits with the sound conditions and the earlier suggestions, so all can be taken at once.
    beside = strictest(_sound_readings(conditions))
    for index, each in enumerate(conditions):
        if each.problem and each.readings:
            better = replacement(each.readings, beside, outlook)
            conditions[index] = replace(each, suggestion=" and ".join(map(str, better)))
            beside = strictest(better, beside)
    return conditions


def _sound_readings(conditions: Iterable[Condition]) -> list[Reading]:
    return [reading for each in conditions if not each.problem for reading in each.readings]


def _alone(condition: Condition, outlook: Outlook) -> Condition:
    """Mark a condition with the first fault of any of its readings."""
    for reading in condition.readings:
        if found := fault(reading, outlook):
            return replace(condition, problem=found[0], detail=found[1])
    return condition


def _together(condition: Condition, groups: Sequence[Sequence[Reading]]) -> Condition:
    """Mark a condition as contradictory if one of its readings is in a group that clashes."""
    for group in groups:
        if any(each in group for each in condition.readings):
            named = " and ".join(f'"{each.without_subject()}"' for each in group)
            detail = f"{named} cannot hold together. Change or drop one of them."
            return replace(condition, problem="contradictory", detail=detail)
    return condition


def _warned(condition: Condition, outlook: Outlook) -> Condition:
    """Add a warning to a condition that ordinary good work can miss."""
    for reading in condition.readings:
        if not is_comfortable(reading, outlook):
            warning = (
                f"Ordinary good work, with one failure in four steps, can miss {reading.without_subject()}."
            )
            return replace(condition, warning=warning)
    return condition
