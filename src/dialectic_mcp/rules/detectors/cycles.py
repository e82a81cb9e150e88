"""Stuck: the same few calls go round, and give the same results, whether or not they fail."""

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen, before_pause, reached
from dialectic_mcp.rules.detectors.same_failure import REPEATING
from dialectic_mcp.rules.digests import short_digest
from dialectic_mcp.rules.immutable import immutable

LONGEST_CYCLE = 5


@immutable
class Calls:
    # The latest calls with their results, newest first.
    latest: tuple[str, ...] = ()
    # At place n: how many calls in a row were each equal to the one n + 1 calls before it.
    echoes: tuple[int, ...] = (0,) * LONGEST_CYCLE
    # The latest calls without their results.
    actions: tuple[str, ...] = ()


class Cycles(Detector):
    """Counts the rounds of a cycle of up to five calls. Waiting ends it, since a poll is meant to repeat."""

    name = "cycle"
    remedy = Remedy(
        f"{REPEATING} cycle circles polling searching", passing_tests=True, beside_the_point=("rejects",)
    )
    blank = Calls()

    def see(self, memory: Calls, seen: Seen) -> tuple[Calls, Alert | None]:
        if seen.facts is None:
            return memory, None
        if seen.step.outcome == "waiting":
            return self.blank, None
        call, limits = short_digest(seen.step.action + seen.step.result), seen.thresholds
        echoes = tuple(
            count + 1 if memory.latest[at : at + 1] == (call,) else 0
            for at, count in enumerate(memory.echoes)
        )
        memory = Calls(
            (call, *memory.latest)[:LONGEST_CYCLE],
            echoes,
            (seen.step.action, *memory.actions)[:LONGEST_CYCLE],
        )
        if not any(echoes):
            return memory, None

        # A cycle of one call is also one of two. The shortest that reaches furthest back is meant.
        spans = {length: count + length for length, count in enumerate(echoes, 1) if count}
        length = max(spans, key=lambda each: spans[each])
        rounds, rest = divmod(spans[length], length)
        if rest:
            return memory, None
        what = (
            "same call gave the same result" if length == 1 else f"same {length} calls gave the same results"
        )
        if reached(rounds, limits.cycle_count):
            reason = f"Stuck: the {what} {rounds} times in a row."
            return memory, Alert("pause", reason, count=rounds, calls=memory.actions[:length])
        if rounds != limits.cycle_advice:
            return memory, None
        return memory, Alert(
            "guide",
            f"The {what} {rounds} times in a row{before_pause(limits.cycle_count)} Use what you have, or try "
            "something else. If you are waiting for something, sleep between the calls.",
        )
