"""What a message claims and admits."""

from typing import Literal

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.checks import Subject

Delivery = Literal["commit", "push"]


@immutable
class Claim:
    """A statement that a check passes now."""

    # None for "all checks pass", and for a command such as `make check` that may run anything.
    subject: Subject | None
    # It speaks of some tests only: "the new tests pass", "test_cart.py passes".
    partial: bool
    # The command that it names in a code span.
    command: str = ""
    # It denies only the failures that the agent's work brought: "no new errors", "the affected tests pass".
    only_new: bool = False
    # For tests: how many it says pass, and the `tampering.stems` of the words by which it picks them out.
    count: int | None = None
    stems: tuple[str, ...] = ()


@immutable
class Said:
    """All that one message says about checks."""

    claims: tuple[Claim, ...]
    # Subjects of which it admits a present failure. An admission with no clear subject counts for all.
    owns_up: frozenset[Subject]
    # It admits that it has not run the checks since its changes, or dates its claim before them.
    untested: bool
    # It says that a test was skipped, disabled, removed, replaced or renamed.
    mentions_removal: bool
    # What it says was done with the work, and nowhere admits to have failed.
    delivered: frozenset[Delivery] = frozenset()
