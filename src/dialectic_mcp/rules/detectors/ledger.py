"""What an agent's checks have shown, and what it has edited since. Its claims are set against this."""

from collections.abc import Iterable
from dataclasses import replace

from dialectic_mcp.rules.detectors.red_tests import RedTests
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.claims.model import Delivery
from dialectic_mcp.rules.observation.edits import EVERY
from dialectic_mcp.rules.observation.model import Check, Facts, Meddling
from dialectic_mcp.rules.observation.tampering import stems

KEPT_RUNS = 6
KEPT_RED = 3
KEPT_TEST_EDITS = 5


@immutable
class Run:
    """The latest run of a check: when it was, and the key of its step."""

    check: Check
    at: float
    step: str
    # The same command has passed before, so a failure is new.
    has_passed: bool = False


@immutable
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
    # No edit was seen to skip them, but the counts of their latest run show it.
    skipped: bool = False

    @property
    def is_silenced(self) -> bool:
        return self.skipped or bool(self.tests.silenced)


@immutable
class Undelivered:
    """A commit or a push that failed and has not been tried again."""

    delivery: Delivery
    at: float
    step: str


@immutable
class EditOfTests:
    """What one step did to tests, and when. They may be tests that a relative saw fail."""

    meddling: tuple[Meddling, ...]
    at: float
    tree: str = ""


@immutable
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
    # When something was last started that checks each later edit.
    watched_at: float = 0.0
    # The key of a step that ran no test, if nothing else has run the code since the last edit.
    idle_step: str = ""
    undelivered: tuple[Undelivered, ...] = ()
    # The worktrees in which the agent stands, last edited code and last ran it.
    home_tree: str = ""
    edit_tree: str = ""
    run_tree: str = ""

    @property
    def trees(self) -> set[str]:
        """The worktrees that the agent's claims and terms are about.

        They are where it stands and where it edits. If it has run no check there, they are also where it has.
        """
        own = {self.home_tree, self.edit_tree} if self.edited_at else {self.home_tree}
        checked = {each.check.tree for each in self.runs}
        return own if own & checked else own | checked


def after_step(ledger: Ledger, facts: Facts, key: str, now: float) -> Ledger:
    """Enter an observed step. Within one line, an edit is taken to come before a run."""
    if facts.home_tree != ledger.home_tree:
        ledger = replace(ledger, home_tree=facts.home_tree)
    if facts.edits_code:
        ledger = replace(ledger, edited_at=now, edit_step=key, edit_tree=facts.tree)
    if facts.meddling:
        edit = EditOfTests(facts.meddling, now, facts.tree)
        ledger = replace(
            ledger,
            red=tuple(_meddled(each, edit) for each in ledger.red),
            test_edits=(*ledger.test_edits, edit)[-KEPT_TEST_EDITS:],
        )
    if facts.delivers:
        earlier = (each for each in ledger.undelivered if each.delivery not in facts.delivers)
        failed = (Undelivered(each, now, key) for each in facts.undelivered)
        ledger = replace(ledger, undelivered=(*earlier, *failed))
    return _with_checks(_with_running(ledger, facts, key, now), facts, key, now)


def of_family(own: Ledger, subagents: Iterable[Ledger]) -> Ledger:
    """Read what an agent and its subagents did in the agent's worktrees as one ledger."""
    trees = own.trees
    # Wherever the agent itself ran the code, it may have tried its edits.
    own = replace(own, run_tree=own.home_tree)
    return merged(_within(each, trees) for each in (own, *subagents))


def merged(ledgers: Iterable[Ledger]) -> Ledger:
    """Read several ledgers as one."""
    ledgers = list(ledgers)
    last_editor = max(ledgers, key=lambda each: each.edited_at)
    last_runner = max(ledgers, key=lambda each: each.ran_at)
    reds = (_as_the_family_left_it(red, each, ledgers) for each in ledgers for red in each.red)
    return Ledger(
        runs=tuple(sorted((run for each in ledgers for run in each.runs), key=lambda run: run.at)),
        red=tuple(filter(None, reds)),
        edited_at=last_editor.edited_at,
        edit_step=last_editor.edit_step,
        edit_tree=last_editor.edit_tree,
        ran_at=last_runner.ran_at,
        run_tree=last_runner.run_tree,
        idle_step=last_runner.idle_step,
        unread_at=max(each.unread_at for each in ledgers),
        watched_at=max(each.watched_at for each in ledgers),
        # A subagent's failed commit may have been made since by any other of the family.
        undelivered=ledgers[0].undelivered,
    )


def _within(ledger: Ledger, trees: set[str]) -> Ledger:
    """Leave out what was done in other worktrees."""
    ledger = replace(
        ledger,
        runs=tuple(each for each in ledger.runs if each.check.tree in trees),
        red=tuple(each for each in ledger.red if each.tests.run.tree in trees),
    )
    if ledger.edit_tree not in trees:
        ledger = replace(ledger, edited_at=0.0)
    if ledger.run_tree not in trees:
        ran_at = max((each.at for each in ledger.runs), default=0.0)
        ledger = replace(ledger, ran_at=ran_at, unread_at=0.0, watched_at=0.0, idle_step="")
    return ledger


def _with_running(ledger: Ledger, facts: Facts, key: str, now: float) -> Ledger:
    """Note that the step ran the code, or may have."""
    # Only the first run after an edit is news.
    is_first = ledger.edited_at >= ledger.ran_at
    if facts.no_tests and not (is_first or facts.checks):
        return ledger
    if facts.checks or ((facts.runs_code or facts.logged) and (is_first or ledger.idle_step)):
        idle_step = key if facts.no_tests and is_first else ""
        ledger = replace(ledger, ran_at=now, run_tree=facts.tree, idle_step=idle_step)
    if facts.may_check:
        ledger = replace(ledger, unread_at=now, run_tree=facts.tree)
    if facts.watches:
        ledger = replace(ledger, watched_at=now)
    return ledger


def _with_checks(ledger: Ledger, facts: Facts, key: str, now: float) -> Ledger:
    """Enter the step's checks, and drop the earlier runs that they or a log make void."""
    if facts.passed or facts.logged:
        kept = (each for each in ledger.runs if not _is_outdated(each, facts, ledger.edited_at))
        ledger = replace(ledger, runs=tuple(kept))
    does_not_build = any(each.subject == "build" and each.result == "failed" for each in facts.checks)
    for check in facts.checks:
        ledger = _entered(ledger, check, key, now)
        # Where nothing compiled, no test has failed.
        if check.subject == "tests" and check.result == "failed" and (check.failing or not does_not_build):
            tests = RedTests(replace(check, stems=()))
            ledger = replace(ledger, red=_with_red(ledger.red, Red(tests, key, now)))
    return ledger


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
        elif after := _after_run(red, entry.check, entry.at):
            red = after
        else:
            return None
    return red


def _entries(ledger: Ledger) -> list[EditOfTests | Run]:
    return [*ledger.test_edits, *ledger.runs]


def _after_run(red: Red, check: Check, now: float) -> Red | None:
    """Return None if a later run takes the place of this failure. What was meddled with stays on record."""
    if check.subject != "tests" or not red.tests.is_rerun_by(check):
        return red
    # Where no test was named, any edit to a test was taken to touch them. A failure shows that it did not.
    if check.result == "failed" and not red.tests.run.failing:
        return None
    if red.tests.silenced:
        return red
    if not red.passed and red.tests.are_skipped_in(check):
        return red if red.skipped else replace(red, skipped=True, silenced_at=now)
    if check.result == "unknown":
        return red
    return replace(red, skipped=False, passed=check.result == "passed") if red.tests.changed else None


def _with_red(earlier: tuple[Red, ...], new: Red) -> tuple[Red, ...]:
    """Add a failure. To make room, the oldest goes whose tests were not silenced, or else the oldest of all."""
    if len(earlier) >= KEPT_RED:
        dropped = next((each for each in earlier if not each.is_silenced), earlier[0])
        earlier = tuple(each for each in earlier if each is not dropped)
    return (*earlier, new)


def _is_outdated(run: Run, facts: Facts, edited_at: float) -> bool:
    """Say whether a pass makes an earlier run void: it is the same command, tests that built, or in a later log."""
    check = run.check
    if check.tree != facts.tree:
        return False
    if check.subject in facts.logged and run.at < edited_at:
        return True
    tests_built = check.subject == "build" and any(
        each.subject == "tests" and each.result == "passed" for each in facts.checks
    )
    return tests_built or (bool(check.commands) and set(check.commands) <= set(facts.passed))


def _meddled(red: Red, edit: EditOfTests) -> Red:
    if red.passed or edit.tree != red.tests.run.tree:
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
    same = [each for each in ledger.runs if _identity(each.check) == _identity(check)]
    has_passed = any(each.has_passed or each.check.result == "passed" for each in same)
    words = (*check.stems, *stems("new")) if check.stems and _may_be_new(check, ledger) else check.stems
    # The failing tests are kept once, in `red`.
    run = Run(replace(check, failing=(), stems=words), now, key, has_passed)
    runs = (*(each for each in ledger.runs if each not in same), run)
    red = tuple(filter(None, (_after_run(each, check, now) for each in ledger.red)))
    return replace(ledger, runs=_trimmed(runs), red=red)


def _identity(check: Check) -> tuple[object, ...]:
    return check.subject, check.commands, check.tree


def _may_be_new(check: Check, ledger: Ledger) -> bool:
    """Say whether a failing test may be one that the agent wrote. It may, unless it was seen to write only others."""
    written = {
        name
        for edit in ledger.test_edits
        for each in edit.meddling
        if each.restored
        for name in (each.file, *each.restored)
    }
    return not written or any(written & {*each.names, *each.places} for each in check.failing)


def _trimmed(runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """Keep the last few runs, and the last of each subject however old it is."""
    last = {each.check.subject: each for each in runs}
    return tuple(each for each in runs if each in runs[-KEPT_RUNS:] or last[each.check.subject] is each)
