"""What goes into the estimator, and why it may pause."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["success", "failure", "waiting", "unknown"]
Kind = Literal["read", "edit", "test", "run", "other"]
Verdict = Literal["proceed", "guide", "reject", "pause"]


@dataclass(frozen=True)
class Step:
    """One check-in. `action` and `result` are hashes; `observed` says that a hook reported it."""

    action: str
    result: str
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    kind: Kind = "other"
    confidence: float | None = None
    complexity: float | None = None
    observed: bool = False


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Cause:
    """The recorded cause of a pause. `reason` is the server's own sentence, with the real numbers."""

    kind: Literal["stuck", "rejects", "metric", "breach", "operator"]
    reason: str
    # The metric that drove the pause (S for a stuck agent), and how many events it took.
    metric: Literal["E", "I", "S", "V"] | None = None
    count: int | None = None
