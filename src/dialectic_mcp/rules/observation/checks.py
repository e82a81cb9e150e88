"""The result of each check in a shell line, from the tool's own report as well as the exit code."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dialectic_mcp.rules.digests import short_digest
from dialectic_mcp.rules.observation import invocations, tampering
from dialectic_mcp.rules.observation.calls import CallEnding
from dialectic_mcp.rules.observation.model import Check, FailingTest, TestRun
from dialectic_mcp.rules.observation.reports import Report, read_bare_counts, read_reports
from dialectic_mcp.rules.observation.reports.model import Result
from dialectic_mcp.rules.observation.reports.runners import BARE
from dialectic_mcp.rules.observation.reports.text import compiled, plain
from dialectic_mcp.rules.observation.reports.wrappers import GIVING_UP
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.checks import Subject, leaves_tests_out, subjects
from dialectic_mcp.rules.shell.commands import Command

# These give their verdict over several lines, so a part of the output can look like a whole pass.
_PIECEMEAL = frozenset({"go", "cargo", "mocha", "playwright", BARE.tool})
_LINE_COUNT = regex(r"(?:-n|--lines=|-)?(\d{1,9})")
MOST_NAMES = 50
_LAST_CHARACTERS, _LAST_LINES = 2000, 5
# These go into the agent's state, which must stay small.
_MOST_HASHES, _MOST_STEMS = 10, 40
_NO_TESTS = (
    r"(?i)\b(?:no|zero) (?:test|spec|example)s? (?:files? )?(?:(?:is|are|was|were) )?"
    r"(?:ran|found|to run|executed|available|match)|\[no test files\]|\b(?:running|ran|executed) 0 tests"
    r"|(?<![\w.])0 (?:passing|passed|examples)\b|\bpass 0\b|\bdeselected in |\b(?:tests run|total): 0,"
    r"|:test (?:NO-SOURCE|SKIPPED)|\btests are skipped"
)
_SOME_PASS = r"(?i)(?<!\b0 )\bpassed\b|[1-9]\d* pass"
_ONLY_BUILT = r"projects to restore|restore complete|build succeeded"


class Checked(NamedTuple):
    """A result for each subject that a line checked, and what its test runners reported."""

    checks: tuple[Check, ...]
    tests: TestRun | None
    # It looks like a run of tests, and plainly ran none.
    no_tests: bool


def read_checks(line: ShellLine, ended: CallEnding, folder: str, tree: str) -> Checked:
    """Read a finished line. `folder` and `tree` are the hashes of where it ran."""
    reports = _reports(line, ended.output)
    checked = dict.fromkeys([*(subject for _, subject in line.checks), *(each.subject for each in reports)])
    if ended.tests_failed:
        checked["tests"] = None
    no_tests = _ran_no_test(line, ended, reports)
    if no_tests:
        checked.pop("tests", None)
    failure_shown = any(each.result == "failed" for each in reports)
    found = []
    for subject in checked:
        own = [each for each in reports if each.subject == subject]
        ran = [command for command, each in line.checks if each == subject] or line.running
        check = Check(
            subject,
            _result(line, ended, subject, own, failure_shown),
            commands=tuple(map(invocations.key_of, ran[:_MOST_HASHES])),
            folder=folder,
            tree=tree,
            tools=tuple(
                each.tool
                for each in own
                if each.tool
                and (each.passed or each.failed or each.failing or each.tool == "go" or subject != "tests")
            ),
        )
        found.append(_with_tests(check, ran, _test_run(own), ended.output) if subject == "tests" else check)
    return Checked(tuple(found), _test_run([each for each in reports if each.subject == "tests"]), no_tests)


def _ran_no_test(line: ShellLine, ended: CallEnding, reports: Sequence[Report]) -> bool:
    """Say whether a line that did not fail was told to run no test, or found none."""
    own = [each for each in reports if each.subject == "tests"]
    some_ran = any(each.result != "unknown" or each.passed or each.skipped for each in own)
    if ended.code or ended.tests_failed or some_ran:
        return False
    named = [command for command, subject in line.checks if subject == "tests"]
    if not named:
        return bool(line.running) and all(map(leaves_tests_out, line.running))
    is_whole = line.shows_own_report and all(each.decides and each.after != "|" for each in named)
    if any(each.tool in _PIECEMEAL for each in own) and not is_whole:
        return False
    # Given a project without tests, dotnet only restores or builds it.
    is_dotnet = not own and all(each.program == "dotnet" for each in named)
    shows_end = line.shows_own_report and not _is_cut(line, ended.output)
    pattern = f"{_NO_TESTS}|{_ONLY_BUILT}" if is_dotnet and shows_end else _NO_TESTS
    # One package of several may have no tests, so any sign of a pass counts against it.
    end = ended.output[-_LAST_CHARACTERS:]
    return bool(compiled(pattern).search(end)) and not compiled(_SOME_PASS).search(end)


def _reports(line: ShellLine, output: str) -> tuple[Report, ...]:
    """Read the line's own reports. Of a test command whose runner is not recognised, plain counts will do."""
    if not line.shows_own_report:
        return ()
    output = _not_echoed(line, output)
    reports = read_reports(output)
    if _is_vetted(line, output):
        reports = tuple(
            replace(each, subject="lint") if each.tool == "go build" else each for each in reports
        )
    runs_tests = any(subject == "tests" for _, subject in line.checks)
    if runs_tests and not any(each.subject == "tests" for each in reports):
        return (*read_bare_counts(output), *reports)
    return reports


def _is_vetted(line: ShellLine, output: str) -> bool:
    """Say whether the findings are those of `go vet`. Only their heading tells them from the compiler's."""
    vets = any(each.argv[:2] == ("go", "vet") for each in line.running)
    return vets and ("\n# [" in output or not compiled(r"(?m)^# \w").search(output))


def _passed_when_rerun(line: ShellLine, subject: Subject, output: str) -> bool:
    """Say whether a line runs one check twice, as around a fix, and the last report in its output is a pass."""
    runs = [command.argv for command, each in line.checks if each == subject]
    if len(runs) < 2 or runs[-1] not in runs[:-1]:
        return False
    lines = output[-_LAST_CHARACTERS:].split("\n")
    for count in range(1, min(len(lines), 2 * _LAST_LINES) + 1):
        results = {each.result for each in read_reports("\n".join(lines[-count:]))} - {"unknown"}
        if results:
            return results == {"passed"}
    return False


def _with_tests(check: Check, ran: Sequence[Command], run: TestRun | None, output: str) -> Check:
    """Add which tests were picked out, and how they came out. Of several commands, a full one covers the rest."""
    picks = [invocations.selection(each) for each in ran if "tests" in subjects(each)]
    if picks and invocations.Selection() not in picks:
        paths = [path for each in picks for path in each.paths]
        check = replace(
            check,
            paths=tuple(short_digest(posixpath.basename(each)) for each in paths[:_MOST_HASHES]),
            names=tuple(short_digest(name) for each in picks for name in each.names)[:_MOST_HASHES],
            leaves_out=any(each.leaves_out for each in picks),
        )
    if run is None:
        return check
    failing = tuple(dict.fromkeys(map(_failing_test, run.failing)))[:_MOST_HASHES]
    check = replace(check, passed=run.passed, failed=run.failed, skipped=run.skipped, failing=failing)
    if not run.failing:
        return check
    # Go names the package of a failing test on a line of its own.
    packages = compiled(r"(?m)^FAIL\t(\S++)").findall(output)
    stems = tampering.stems(
        " ".join([*run.failing, *packages, *(word for each in ran for word in each.argv)])
    )
    return replace(check, stems=stems) if len(stems) <= _MOST_STEMS else check


def _failing_test(reported: str) -> FailingTest:
    """Hash a test's name. Some runners put its group before it with a mere space, so each ending may be it."""
    bare, file = tampering.bare_name(reported), tampering.file_of(reported)
    words = bare.split(" ") if " > " not in reported else [bare]
    names = [" ".join(words[at:]) for at in range(min(len(words), 4))] if bare else []
    folders = reported.partition(file)[0].strip("/").split("/")[-3:] if file else []
    return FailingTest(
        tuple(map(short_digest, names)), tuple(short_digest(each) for each in (file, *folders) if each)
    )


def _result(
    line: ShellLine, ended: CallEnding, subject: Subject, own: Sequence[Report], failure_shown: bool
) -> Result:
    """Judge one subject. A failure counts wherever it shows; a pass has to be shown."""
    # A task that exits with 0 after a linter's findings, and is no lint by its name, only reports them.
    if (
        subject == "lint"
        and not line.checks
        and ended.code == 0
        and all(each.decides for each in line.running)
    ):
        return "unknown"
    if any(each.result == "failed" for each in own) or (subject == "tests" and ended.tests_failed):
        return "unknown" if not ended.code and _passed_when_rerun(line, subject, ended.output) else "failed"
    if ended.timed_out:
        return "unknown"
    named = [command for command, each in line.checks if each == subject]
    if ended.code and _owns_exit_code(line, named, ended):
        return "failed"
    # A wrapper that ran only this check may name its failure as that of another subject.
    if failure_shown and not own and len(named) == len(line.running) == 1:
        return "failed"
    if ended.code == 0 and named and all(command.decides for command in named):
        nothing_ran = (
            subject == "tests" and own and not any(each.passed or each.result == "passed" for each in own)
        )
        return "unknown" if nothing_ran else "passed"
    passes = [each for each in own if each.result == "passed"]
    if passes and not any(each.tool in _PIECEMEAL and _is_cut(line, ended.output) for each in passes):
        return "passed"
    if not own and len(named) == len(line.running) and line.shows_own_report and _gave_up(line, ended.output):
        return "failed"
    return "unknown"


def _gave_up(line: ShellLine, output: str) -> bool:
    """Say whether a check whose report is of no known format ends by saying that it failed, or did not start."""
    if line.prints_a_file or line.prints_from_git or any(each.program == "grep" for each, _ in line.parts):
        return False
    last = plain(_not_echoed(line, output)[-_LAST_CHARACTERS:]).strip().split("\n")[-_LAST_LINES:]
    return any(compiled(GIVING_UP).match(each) for each in last)


def _owns_exit_code(line: ShellLine, named: Sequence[Command], ended: CallEnding) -> bool:
    """Say whether a failing exit code can only be that of these commands."""
    if not named or len(named) < len(line.running) or not named[-1].decides:
        return False
    return line.working[-1][0] is named[-1] or not (ended.excused or named[-1].after == "&&")


def _is_cut(line: ShellLine, output: str) -> bool:
    """Say whether `head` or `grep` may have kept a later failure out of the output."""
    for command, _ in line.parts:
        if command.program == "head":
            counts = [int(found[1]) for word in command.argv[1:] if (found := _LINE_COUNT.fullmatch(word))]
            if output.strip().count("\n") + 1 >= min(counts, default=10) - 1:
                return True
        elif command.program in ("grep", "egrep", "rg"):
            shows_failures = "-v" in command.argv or "fail" in " ".join(command.argv).lower()
            if not shows_failures:
                return True
    return False


def _not_echoed(line: ShellLine, output: str) -> str:
    """Leave out the lines that the command line prints itself, as with `echo 3 passed`."""
    echoes = (command for command, _ in line.parts if command.program in ("echo", "printf"))
    said = {" ".join(word for word in each.argv[1:] if word not in ("-e", "-n")) for each in echoes}
    if not said:
        return output
    echoed = {part.strip() for text in said for part in text.replace("\\n", "\n").split("\n")} - {""}
    return "\n".join(each for each in output.split("\n") if each.strip() not in echoed)


def _test_run(reports: Sequence[Report]) -> TestRun | None:
    """Add up the runners' reports. A wrapper's has neither counts nor names."""

    def total(counts: list[int | None]) -> int | None:
        known = [each for each in counts if each is not None]
        return sum(known) if known else None

    run = TestRun(
        passed=total([each.passed for each in reports]),
        failed=total([each.failed for each in reports]),
        skipped=total([each.skipped for each in reports]),
        failing=tuple(name for each in reports for name in each.failing)[:MOST_NAMES],
    )
    return None if run == TestRun() else run
