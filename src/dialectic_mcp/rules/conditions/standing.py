"""Standing terms: those of a project's file, which bind every agent there and never run out."""

import json
import re

from dialectic_mcp.rules.clipping import clipped, printable
from dialectic_mcp.rules.conditions.reading import LONGEST_SUBJECT, PROHIBITIONS, Parsed, Reading
from dialectic_mcp.rules.immutable import immutable

LONGEST_TERM = 1000
_FORMS = (
    "do not edit `PATH`, edit only `PATH`, do not run `COMMAND`, do not call `TOOL`, `A` passes before `B`"
)


@immutable
class StandingTerm:
    """A term as it was written, with secrets masked, and what it forbids. The readings' windows mean nothing."""

    text: str
    readings: tuple[Reading, ...]


def read_term(text: str) -> StandingTerm:
    """Read a standing term. Raises ValueError, with a form that would do, if a hook cannot enforce all of it."""
    # The grammar takes long to load, and the hook seldom needs it.
    from dialectic_mcp.rules.conditions.bounds import subjects_of
    from dialectic_mcp.rules.conditions.language import masked, parse

    if len(text) > LONGEST_TERM:
        raise ValueError(f"a term has at most {LONGEST_TERM} characters. Split it into several")
    parsed, text = parse(text, observed=True), printable(" ".join(masked(text).split()))
    readings = _readings(parsed)
    bans = [each for each in readings if each.quantity in PROHIBITIONS and all(subjects_of(each))]
    shown = json.dumps(clipped(text, 100), ensure_ascii=False)
    if not readings:
        # A bare name may have been meant as a folder.
        readings = _readings(parse(re.sub(r"`([\w.-]+)`", r"`\1/**`", text), observed=True))
    if not bans or bans != readings:
        raise ValueError(f"{shown} cannot be enforced. {_offer(readings)}")
    if any(each.window is not None for each in parsed.clauses):
        raise ValueError(f"{shown} has an end, and a standing term never runs out. {_offer(bans)}")
    if any(len(each.subject) > LONGEST_SUBJECT for each in bans):
        raise ValueError(f"{shown} names a command or paths of over {LONGEST_SUBJECT} characters")
    return StandingTerm(text, tuple(dict.fromkeys(bans)))


def _readings(parsed: Parsed) -> list[Reading]:
    return [Reading(each.quantity, "for", 0, "minutes", subject=each.subject) for each in parsed.clauses]


def _offer(readings: list[Reading]) -> str:
    """Offer the nearest terms that can be enforced, or else the forms that they take."""
    offers = [each.promise for each in readings if each.quantity in PROHIBITIONS and each.subject]
    offers += [
        f"`{each.subject}` passes before `git push`" for each in readings if each.quantity == "command"
    ]
    if not offers:
        return f"Write one of these forms: {_FORMS}. Advice for reviewers goes in [review] guidance"
    return f"Write {' and '.join(json.dumps(each, ensure_ascii=False) for each in offers)}"
