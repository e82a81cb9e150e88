"""What goes into the estimator, and why it may pause."""

from typing import Literal

from dialectic_mcp.rules.immutable import immutable

StepOutcome = Literal["success", "failure", "waiting", "unknown"]
StepKind = Literal["read", "edit", "test", "run", "other"]
Verdict = Literal["proceed", "guide", "reject", "pause"]
Metric = Literal["E", "I", "S", "V"]
Count = Literal["failures", "rejects", "repeats"]


@immutable
class Step:
    """One check-in. `action` and `result` are hashes; `observed` says that a hook reported it."""

    action: str
    result: str
    outcome: StepOutcome = "unknown"
    exit_code: int | None = None
    kind: StepKind = "other"
    confidence: float | None = None
    complexity: float | None = None
    observed: bool = False
    # It may have changed the project, though it is not of the kind "edit".
    edits: bool = False
    # It claims that a check passes, and a hook saw that check fail.
    refuted: bool = False
    # A hook saw a check in it, so a failure is that check's finding and no wrong guess.
    checks: bool = False


@immutable
class Effect:
    """What a check-in amounted to, for the terms in force."""

    # It counts toward terms at all: false for an agent's own word while a hook watches it.
    counts: bool
    # It uses up one check-in of a window: false also for polling and for a read that did not fail.
    advances: bool
    failed: bool = False
    rejected: bool = False
    repeated: bool = False
    tests_passed: bool = False


@immutable
class Cause:
    """The recorded cause of a pause. `reason` is the server's own sentence, with the real numbers."""

    # The name of a detector, or "breach" or "operator".
    kind: str
    reason: str
    # The metric that drove the pause (S for a stuck agent), and how many events it took.
    metric: Metric | None = None
    count: int | None = None
    # The key of the observed step that brought it, by which its excerpt is found; and that step's error, hashed.
    step: str | None = None
    error: str | None = None
    # The commands that failed in that step, and their folder, hashed.
    commands: tuple[str, ...] = ()
    folder: str | None = None
    # The observed calls that made the loop, hashed.
    calls: tuple[str, ...] = ()
