"""Stuck: the same error keeps coming, across different commands or after edits."""

from dataclasses import replace

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen, before_pause, reached
from dialectic_mcp.rules.detectors.same_failure import REPEATING
from dialectic_mcp.rules.eisv.step import Cause
from dialectic_mcp.rules.immutable import immutable

KEPT_ERRORS = 8
KEPT_COMMANDS = 4
KEPT_KNOWN = 16


@immutable
class Streak:
    """One error, how often it has come, and the latest commands that met it."""

    error: str
    count: int
    commands: tuple[str, ...]


@immutable
class Errors:
    streaks: tuple[Streak, ...] = ()
    # Errors that a review has let the agent live with. Each costs one review at most.
    known: tuple[str, ...] = ()


class SameError(Detector):
    """Counts each error until a commit, or until a command that met it succeeds."""

    name = "same_error"
    # No bound on failures or on S is suggested: either would forbid running the tests after a change.
    remedy = Remedy(
        f"{REPEATING} error failure fails older existing", passing_tests=True, beside_the_point=("rejects",)
    )
    blank = Errors()

    def see(self, memory: Errors, seen: Seen) -> tuple[Errors, Alert | None]:
        facts, limits = seen.facts, seen.thresholds
        if facts is None:
            return memory, None
        if facts.commits and memory.streaks:
            memory = replace(memory, streaks=())
        if not seen.effect.failed:
            solved = seen.step.exit_code == 0
            left = tuple(each for each in memory.streaks if not (solved and facts.command in each.commands))
            return (memory if left == memory.streaks else replace(memory, streaks=left)), None
        if facts.error in memory.known:
            return memory, None

        memory = _counted(memory, facts.error, facts.command)
        count = memory.streaks[-1].count
        if reached(count, limits.error_count):
            reason = f"Stuck: the same error came {count} times, across different commands or edits."
            return memory, Alert("pause", reason, count=count)
        if count != limits.error_advice:
            return memory, None
        return memory, Alert(
            "guide",
            f"The same error has now come {count} times{before_pause(limits.error_count)} What you changed has not "
            "reached its cause: read the error again, and test another explanation. If it is older than your "
            "work, tell the user.",
        )

    def restart(self, memory: Errors, accepted: Cause | None) -> Errors:
        known = memory.known
        if accepted and accepted.error and accepted.error not in known:
            known = (*known, accepted.error)[-KEPT_KNOWN:]
        return Errors(known=known)


def _counted(memory: Errors, error: str, command: str) -> Errors:
    """Add one to the error's streak, and move that to the end."""
    streak = next((each for each in memory.streaks if each.error == error), Streak(error, 0, ()))
    commands = (*(each for each in streak.commands if each != command), command)
    # The first command is the likeliest to be run again once the error is mended.
    commands = commands if len(commands) <= KEPT_COMMANDS else (commands[0], *commands[2:])
    others = (each for each in memory.streaks if each is not streak)
    return replace(memory, streaks=(*others, Streak(error, streak.count + 1, commands))[-KEPT_ERRORS:])
