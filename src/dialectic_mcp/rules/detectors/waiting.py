"""Waiting: polls that go on and on. They earn advice, never a pause, and count for no other detector."""

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Facts


@immutable
class Polls:
    count: int = 0
    # The latest call did nothing but sleep.
    slept: bool = False

    def excuses(self, facts: Facts) -> bool:
        """Say whether this call is a poll because the one before it slept. A check or an edit never is."""
        return self.slept and not (facts.checks or facts.edits or facts.commits)


class LongWait(Detector):
    """Counts polls until a working step. A sleep and the call after it are one poll."""

    name = "waiting"
    remedy = Remedy("")
    blank = Polls()

    def see(self, memory: Polls, seen: Seen) -> tuple[Polls, Alert | None]:
        if seen.facts is None:
            return memory, None
        if seen.step.outcome != "waiting":
            return Polls(0 if seen.effect.advances else memory.count), None
        if seen.facts.sleeps and not memory.slept:
            return Polls(memory.count, slept=True), None
        memory, every = Polls(memory.count + 1, seen.facts.sleeps), seen.thresholds.wait_advice
        if not every or memory.count % every:
            return memory, None
        return memory, Alert(
            "guide",
            f"You have polled {memory.count} times in a row. Check that what you wait for can still happen, "
            "or tell the user that it is taking long.",
        )
