"""The words that all views share, and the labelled fact of which most are made."""

from datetime import datetime
from typing import Literal

from dialectic_mcp.rules.immutable import immutable

# How a word should look. Each renderer has a colour for each.
Tone = Literal["good", "warning", "bad", "author", "reviewer", "plain"]

_WORDS_OF_TONE: dict[Tone, str] = {
    "good": "ok resume resumed proceed active met kept current unopposed approval ran approved fixed on",
    "warning": "denied escalate escalated guide probation pending disputed back held waiting open major",
    "bad": "failed block pause paused reject rejected breached refuted revoked blocked critical",
    "author": "thesis antithesis synthesis request advised you copied",
    "reviewer": "review operator",
}
_TONE_OF_WORD = {word: tone for tone, words in _WORDS_OF_TONE.items() for word in words.split()}

METRIC_NAMES = {"E": "energy", "I": "integrity", "S": "entropy", "V": "valence"}


@immutable
class Fact:
    """A label and its text. `word` is a state to show before the text, and `remark` an aside after it."""

    label: str
    text: str
    remark: str = ""
    word: str = ""
    # A renderer that is short of room may cut prose, and fold a loss or a list, which have a thing on each line.
    kind: Literal["prose", "whole", "action", "loss", "list", "added", "removed"] = "prose"


def tone(state: str) -> Tone:
    """Return the tone of a state, such as "paused" or "terms kept". Its last word decides."""
    return _TONE_OF_WORD.get(state.rpartition(" ")[2], "plain")


def outcome_word(outcome: str | None, ended_by: str | None, unopposed: bool | None = None) -> str | None:
    """Name a review's outcome. One that was withdrawn, or won with nobody against it, is not called a block."""
    if unopposed:
        return "unopposed"
    if outcome == "block" and ended_by == "withdrawn":
        return "withdrawn"
    return outcome


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 review" or "1,200 reviews"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Write a duration in one unit, rounded down, such as "90m" or "3d"."""
    for unit, size, least in (("d", 86400, 2), ("h", 3600, 2), ("m", 60, 1)):
        if seconds >= least * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(0, int(seconds))}s"


def seconds_since(at: str, now: float) -> float:
    """Return how many seconds before `now` an ISO timestamp is."""
    return now - datetime.fromisoformat(at).timestamp()


def ago(at: str, now: float) -> str:
    """Write how long before `now` an ISO timestamp is, such as "20m ago"."""
    seconds = seconds_since(at, now)
    return "just now" if seconds < 60 else f"{span(seconds)} ago"
