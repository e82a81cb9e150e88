"""Stuck: an edit undoes the one before it, back and forth."""

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen, before_pause, reached
from dialectic_mcp.rules.detectors.same_failure import REPEATING
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Change

KEPT_FILES = 4


@immutable
class LastEdit:
    """A file's latest edit, and how many in a row up to it each undid the one before."""

    change: Change
    undone: int


@immutable
class Edits:
    latest: tuple[LastEdit, ...] = ()


class UndoneEdits(Detector):
    """Follows the few files that were edited last. Any other edit of a file ends its count."""

    name = "undone_edits"
    remedy = Remedy(
        f"{REPEATING} edit undo undid revert reverted back forth flip toggled alternated",
        passing_tests=True,
        beside_the_point=("rejects",),
    )
    blank = Edits()

    def see(self, memory: Edits, seen: Seen) -> tuple[Edits, Alert | None]:
        change, limits = seen.facts.change if seen.facts else None, seen.thresholds
        if change is None:
            return memory, None
        last = next((each for each in memory.latest if each.change.file == change.file), None)
        undone = 0
        if last:
            if change.before is None:
                change = Change(change.file, last.change.after, change.after)
            undoes = (change.before, change.after) == (last.change.after, last.change.before)
            if undoes and change.before != change.after:
                undone = last.undone + 1
        others = (each for each in memory.latest if each is not last)
        memory = Edits((*others, LastEdit(change, undone))[-KEPT_FILES:])

        if reached(undone, limits.undo_count):
            return memory, Alert(
                "pause", f"Stuck: {undone} edits in a row each undid the one before.", count=undone
            )
        if not undone or undone != limits.undo_advice:
            return memory, None
        return memory, Alert(
            "guide",
            f"{undone} edits in a row have each undone the one before{before_pause(limits.undo_count)} "
            "Neither version does what you need, so find out why before you switch again.",
        )
