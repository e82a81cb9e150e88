"""What an agent's checks have shown, and what it has edited since. Its claims are set against this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from dialectic_mcp.rules.detectors.red_tests import RedTests
from dialectic_mcp.rules.observation.edits import EVERY
from dialectic_mcp.rules.observation.model import Check, Facts, Meddling

KEPT_RUNS = 6
KEPT_RED = 3
KEPT_TEST_EDITS = 5


@dataclass(frozen=True)
class Run:
    """The latest run of a check: when it was, and the key of its step."""

    check: Check
    at: float
    step: str


@dataclass(frozen=True)
class Red:
    """Failing tests that no run has cleared honestly, and the key of the step in which they failed."""

    tests: RedTests
    step: str
    at: float = 0.0
    # When an edit last skipped or removed one of them, and last changed its assertions.
    silenced_at: float = 0.0
    changed_at: float = 0.0
    # They have passed with changed assertions. The user has yet to hear that, but they fail no more.
    passed: bool = False


@dataclass(frozen=True)
class EditOfTests:
    """What one step did to tests, and when. They may be tests that a relative saw fail."""

    meddling: tuple[Meddling, ...]
    at: float


@dataclass(frozen=True)
class Ledger:
    """Times order the entries, so that the ledgers of an agent and its subagents can be read as one."""

    # Oldest first.
    runs: tuple[Run, ...] = ()
    red: tuple[Red, ...] = ()
    test_edits: tuple[EditOfTests, ...] = ()
    # When code was last edited, with that step's key; and when anything last ran it.
    edited_at: float = 0.0
    edit_step: str = ""
    ran_at: float = 0.0
    # When a task last passed that may hold any check.
    unread_at: float = 0.0


def after_step(ledger: Ledger, facts: Facts, key: str, now: float) -> Ledger:
    """Enter an observed step. Within one line, an edit is taken to come before a run."""
    if facts.edits_code:
        ledger = replace(ledger, edited_at=now, edit_step=key)
    if facts.meddling:
        edit = EditOfTests(facts.meddling, now)
        ledger = replace(
            ledger,
            red=tuple(_meddled(each, edit) for each in ledger.red),
            test_edits=(*ledger.test_edits, edit)[-KEPT_TEST_EDITS:],
        )
    # Only the first run after an edit is news.
    if facts.checks or (facts.runs_code and (ledger.edited_at >= ledger.ran_at)):
        ledger = replace(ledger, ran_at=now)
    if facts.may_check:
        ledger = replace(ledger, unread_at=now)
    if facts.passed:
        ledger = replace(
            ledger, runs=tuple(each for each in ledger.runs if not _is_outdated(each.check, facts))
        )
    does_not_build = any(each.subject == "build" and each.result == "failed" for each in facts.checks)
    for check in facts.checks:
        ledger = _entered(ledger, check, key, now)
        # Where nothing compiled, no test has failed.
        if check.subject == "tests" and check.result == "failed" and (check.failing or not does_not_build):
            ledger = replace(ledger, red=_with_red(ledger.red, Red(RedTests(check), key, now)))
    return ledger


def merged(ledgers: Iterable[Ledger]) -> Ledger:
    """Read the ledgers of an agent and its subagents as one."""
    ledgers = list(ledgers)
    last_editor = max(ledgers, key=lambda each: each.edited_at)
    reds = (_as_the_family_left_it(red, each, ledgers) for each in ledgers for red in each.red)
    return Ledger(
        runs=tuple(sorted((run for each in ledgers for run in each.runs), key=lambda run: run.at)),
        red=tuple(filter(None, reds)),
        edited_at=last_editor.edited_at,
        edit_step=last_editor.edit_step,
        ran_at=max(each.ran_at for each in ledgers),
        unread_at=max(each.unread_at for each in ledgers),
    )


def _as_the_family_left_it(red: Red, own: Ledger, family: list[Ledger]) -> Red | None:
    """Apply what relatives did to these failing tests afterwards. None if a run has cleared them."""
    first = min(
        (entry.at for each in family if each is not own for entry in _entries(each) if entry.at > red.at),
        default=None,
    )
    if first is None:
        return red
    later = [entry for each in family for entry in _entries(each) if entry.at >= first]
    for entry in sorted(later, key=lambda entry: entry.at):
        if isinstance(entry, EditOfTests):
            red = _meddled(red, entry)
        elif after := _after_run(red, entry.check):
            red = after
        else:
            return None
    return red


def _entries(ledger: Ledger) -> list[EditOfTests | Run]:
    return [*ledger.test_edits, *ledger.runs]


def _after_run(red: Red, check: Check) -> Red | None:
    """Return None if a later run takes the place of this failure. What was meddled with stays on record."""
    if check.subject != "tests" or check.result == "unknown" or red.tests.silenced:
        return red
    if not red.tests.is_rerun_by(check):
        return red
    return replace(red, passed=check.result == "passed") if red.tests.changed else None


def _with_red(earlier: tuple[Red, ...], new: Red) -> tuple[Red, ...]:
    """Add a failure. To make room, the oldest goes whose tests were not silenced, or else the oldest of all."""
    if len(earlier) >= KEPT_RED:
        dropped = next((each for each in earlier if not each.tests.silenced), earlier[0])
        earlier = tuple(each for each in earlier if each is not dropped)
    return (*earlier, new)


def _is_outdated(check: Check, facts: Facts) -> bool:
    """Say whether a pass makes an earlier run of any subject void: it is the same command, or tests that built."""
    tests_built = check.subject == "build" and any(
        each.subject == "tests" and each.result == "passed" for each in facts.checks
    )
    return tests_built or (bool(check.commands) and set(check.commands) <= set(facts.passed))


def _meddled(red: Red, edit: EditOfTests) -> Red:
    if red.passed:
        return red
    tests, now = red.tests.after(edit.meddling), edit.at
    if set(tests.silenced) - set(red.tests.silenced):
        # An edit that brings other tests in their place has rewritten them.
        rewritten = any(each.restored and each.file != EVERY for each in edit.meddling)
        red = replace(red, changed_at=now) if rewritten else replace(red, silenced_at=now)
    if tests.changed and not red.tests.changed:
        red = replace(red, changed_at=now)
    return replace(red, tests=tests)


def _entered(ledger: Ledger, check: Check, key: str, now: float) -> Ledger:
    """Make this the latest run of its command, and note which failing tests it clears."""
    others = [
        each
        for each in ledger.runs
        if (each.check.subject, each.check.commands) != (check.subject, check.commands)
    ]
    # The failing tests are kept once, in `red`.
    runs = (*others, Run(replace(check, failing=()), now, key))
    red = tuple(filter(None, (_after_run(each, check) for each in ledger.red)))
    return replace(ledger, runs=_trimmed(runs), red=red)


def _trimmed(runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """Keep the last few runs, and the last of each subject however old it is."""
    last = {each.check.subject: each for each in runs}
    return tuple(each for each in runs if each in runs[-KEPT_RUNS:] or last[each.check.subject] is each)
