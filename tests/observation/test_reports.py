"""Reading the reports of test runners, compilers, type checkers, linters and wrappers."""

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectic_mcp.rules.observation.reports import Report, read_reports
from dialectic_mcp.rules.observation.reports.model import Says
from dialectic_mcp.rules.observation.reports.scan import FORMATS

SAMPLES = {
    path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("samples").glob("*.txt"))
}
FAILING = [name for name in SAMPLES if "-failed" in name]
RESULT_OF_OUTCOME = {
    "passed": "passed",
    "warned": "passed",
    "failed": "failed",
    "skipped": "unknown",
    "none": "unknown",
}

# The start of a sample's name, by subject. The tool follows a colon where it has another name.
TOOLS = {
    "tests": "pytest unittest jest vitest bun mocha node playwright go gotestsum:go cargo nextest rspec minitest"
    " phpunit maven gradle dotnet deno exunit ctest pnpm-failed-recursive:pnpm turbo",
    "build": "gcc clang:gcc rustc gobuild:go_build govet:go_build javac dotnetbuild:dotnet_build vite webpack next"
    " esbuild make ninja npm pnpm yarn just maven-failed-compile:maven_build",
    "types": "tsc mypy pyright denocheck:deno_check bunrun:bun_run",
    "lint": "clippy ruff flake8 pylint eslint biome oxlint prettier golangci:golangci-lint rubocop shellcheck"
    " mise nx task",
}
EXPECTED = {
    entry.partition(":")[0]: (subject, entry.rpartition(":")[2].replace("_", " "))
    for subject, entries in TOOLS.items()
    for entry in entries.split()
}

PYTEST_NAMES = ("test_cart.py::test_total", "test_cart.py::test_coupon[a - b]")
GO_NAMES = ("TestTotal", "TestTotal/two_items")
# passed, failed, skipped, failing
DETAILS = {
    "pytest-passed": (2, 0, 0, ()),
    "pytest-failed": (1, 2, 1, PYTEST_NAMES),
    "pytest-failed-quiet": (1, 2, 1, PYTEST_NAMES),
    "pytest-failed-verbose": (1, 2, 1, PYTEST_NAMES),
    "pytest-failed-xdist": (1, 2, 1, PYTEST_NAMES),
    "pytest-failed-collect": (None, 1, None, ("test_imp.py",)),
    "pytest-skipped": (None, 0, 1, ()),
    "unittest-failed": (1, 2, 1, ("test_coupon (u.Cart.test_coupon)", "test_total (u.Cart.test_total)")),
    "jest-failed": (1, 1, 1, ("j/cart.test.js > cart › adds up",)),
    "jest-failed-import": (0, 1, 0, ("j/imp.test.js > Test suite failed to run",)),
    "vitest-failed": (1, 1, 1, ("v/cart.test.mjs > cart > adds up",)),
    "vitest-failed-verbose": (1, 1, 1, ("v/cart.test.mjs > cart > adds up",)),
    "vitest-failed-unhandled": (1, 1, 0, ()),
    "bun-failed": (1, 1, 1, ("b/cart.test.ts > cart > adds up",)),
    "mocha-failed": (1, 1, 1, ("cart adds up",)),
    "node-failed": (1, 1, 1, ("adds up", "cart")),
    "node-failed-tap": (1, 1, 1, ("adds up", "cart")),
    "playwright-failed": (1, 1, 1, ("pw/cart.test.js > cart › adds up",)),
    "go-passed": (None, None, None, ()),
    "go-failed": (None, 2, None, GO_NAMES),
    "go-failed-verbose": (1, 2, 1, GO_NAMES),
    "go-failed-json": (1, 2, 1, GO_NAMES),
    "gotestsum-failed": (1, 2, 1, GO_NAMES),
    "cargo-failed": (1, 1, 1, ("total",)),
    "nextest-failed": (1, 1, 1, ("shop total",)),
    "nextest-failed-aborted": (1, 3, 0, ("shop segv", "shop total", "shop slow")),
    "nextest-failed-retried": (0, 1, 3, ("shop total",)),
    "rspec-failed": (1, 1, 1, ("./spec/cart_spec.rb > cart adds up",)),
    "minitest-failed": (1, 1, 1, ("CartTest#test_total",)),
    "phpunit-failed": (1, 1, 1, ("CartTest::testTotal",)),
    "maven-failed": (1, 1, 1, ("total(CartTest)",)),
    "gradle-failed": (1, 1, 1, ("CartTest > total()",)),
    "dotnet-failed": (1, 1, 1, ("Shop.CartTests.Total",)),
    "deno-failed": (1, 1, 1, ("total",)),
    "exunit-failed": (1, 1, 1, ("test total (CartTest)",)),
    "mypy-failed": (None, 2, None, ()),
    "eslint-failed": (None, 1, None, ()),
}

DECORATIONS: dict[str, Callable[[str], str]] = {
    "colours": lambda line: re.sub(r"\S+", "\x1b[1;31m\\g<0>\x1b[0m", line),
    "crlf": lambda line: f"{line}\r",
    "mise": lambda line: f"[check:all] {line}",
    "pnpm": lambda line: f"packages/cart test: {line}",
    "turbo": lambda line: f"@shop/cart:test: {line}",
    "ci": lambda line: f"2026-03-01T10:00:00.1234567Z {line}",
    "gh": lambda line: f"unit (3.11)\tRun it\t2026-03-01T10:00:00.1234567Z {line}",
    "grep -n": lambda line: f"17:{line}",
    "compose": lambda line: f"web-1  | {line}",
}


def summary(output: str) -> list[tuple[str, str, str]]:
    return [(report.subject, report.tool, report.result) for report in read_reports(output)]


def expected(name: str) -> tuple[str, str]:
    return EXPECTED.get(name) or EXPECTED[name.split("-")[0]]


def results(output: str) -> set[str]:
    return {report.result for report in read_reports(output)}


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"gcc-warned"}))
def test_a_sample_is_read_as_its_name_says(name: str) -> None:
    assert (*expected(name), RESULT_OF_OUTCOME[name.split("-")[1]]) in summary(SAMPLES[name])


def test_every_format_has_a_sample() -> None:
    seen = {report.tool for output in SAMPLES.values() for report in read_reports(output)}
    assert seen == {form.tool for form in FORMATS}


def test_every_row_is_well_formed() -> None:
    for row in (row for form in FORMATS for row in form.rows):
        groups = set(re.compile(row.pattern).groupindex)
        assert groups <= {"name", "file", "task", "counts"}
        assert ("name" in groups) == (row.says in (Says.TEST_FAILED, Says.TEST_SUSPECT))
        assert all(row.marks.split("|"))


@pytest.mark.parametrize("name", DETAILS)
def test_counts_and_names(name: str) -> None:
    report = read_reports(SAMPLES[name])[0]
    *counts, failing = DETAILS[name]
    assert [report.passed, report.failed, report.skipped] == counts
    assert sorted(report.failing) == sorted(failing)


@pytest.mark.parametrize("decoration", DECORATIONS)
def test_colours_and_prefixes_change_nothing(decoration: str) -> None:
    for name, output in SAMPLES.items():
        decorated = "\n".join(map(DECORATIONS[decoration], output.splitlines()))
        assert read_reports(decorated) == read_reports(output), name


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - set(FAILING)))
def test_no_cut_of_a_run_without_failures_fails(name: str) -> None:
    lines = SAMPLES[name].splitlines()
    for at in range(len(lines)):
        for kept in (lines[:at], lines[at:], lines[at : at + 1]):
            assert "failed" not in results("\n".join(kept)), kept


# In these, a part shows a whole pass and no trace of the failure: another package, or counts on separate lines.
PARTLY_PASSING = {"go-failed", "pnpm-failed-recursive", "mocha-failed", "playwright-failed"}


@pytest.mark.parametrize("name", sorted(set(FAILING) - PARTLY_PASSING))
def test_no_head_or_tail_of_a_failing_run_passes(name: str) -> None:
    lines = SAMPLES[name].splitlines()
    for at in range(len(lines)):
        for kept in (lines[:at], lines[at:]):
            assert (*expected(name), "passed") not in summary("\n".join(kept)), kept


@pytest.mark.parametrize("name", FAILING)
def test_a_failure_shows_in_the_tail_and_after_a_long_log(name: str) -> None:
    assert "failed" in results("\n".join(SAMPLES[name].splitlines()[-20:]))
    assert read_reports("served a request\n" * 5000 + SAMPLES[name]) == read_reports(SAMPLES[name])


@pytest.mark.parametrize("name", [name for name in FAILING if name in DETAILS])
def test_a_failure_survives_grep(name: str) -> None:
    kept = [line for line in SAMPLES[name].splitlines() if re.search("fail|error|pass", line, re.IGNORECASE)]
    assert "failed" in results("\n".join(kept))


@pytest.mark.parametrize(
    "output",
    [
        "",
        SAMPLES["gcc-warned"],
        "ERROR: could not connect, retrying\nerror: 0 failed\nFAILED to open the cache",
        '+    assert "1 failed, 2 passed in 0.1s" in output\n-FAILED tests/test_a.py::test_b\n+--- FAIL: TestA (0.00s)',
        '    print("--- FAIL: TestA")\nsrc/a.py:3:    # FAIL if 1 failed',
        "Synced 12 users, 3 failed\n2 failed attempts in 5s",
        "make: [Makefile:2: clean] Error 1 (ignored)",
        "1) open the page\n  2) press the button:\nOK\nPASS",
    ],
)
def test_other_text_is_no_report(output: str) -> None:
    assert read_reports(output) == ()


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("1 failed, 8 passed in 0.2s", "failed"),
        ("8 passed, 2 deselected, 1 warning in 61.20s (0:01:01)", "passed"),
        ("2 xfailed in 0.1s", "unknown"),
        ("tests/test_a.py ..F.   [ 40%]", "failed"),
        ("=== 3 passed in 0.1s ===\n=== test session starts ===\ntests/test_b.py ..", "unknown"),
        (" Test Files  4 passed (4)\n      Tests  27 passed (27)\n     Errors  2 errors", "failed"),
        (" Test Files  1 failed | 3 passed (4)\n      Tests  27 passed (27)", "failed"),
        (" Test Files  4 passed (4)", "passed"),
        (" 0 fail\n 31 expect() calls\nRan 12 tests across 2 files. [40.00ms]", "passed"),
        (" 12 pass", "unknown"),
        ("ok  \tshop/a\t(cached)\n=== RUN   TestB", "unknown"),
        ("=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS", "passed"),
        ("not ok 1 - taxes # TODO later\n# pass 1\n# fail 0", "passed"),
        (
            "  ✘  1 a.spec.ts:3:1 › pays (5ms)\n  1 flaky\n    a.spec.ts:3:1 › pays\n  2 passed (1.0s)",
            "passed",
        ),
        ("    [chromium] › a.spec.ts:3:1 › pays ───\n  2 passed (1.0s)", "failed"),
        ("Tests:       2 passed, 2 total\n●  (SSG)  prerendered as static HTML", "passed"),
        ("Found 3 errors (3 fixed, 0 remaining).", "passed"),
        ("Found 3 errors (2 fixed, 1 remaining).", "failed"),
        ("1 file inspected, 2 offenses detected, 2 offenses corrected", "passed"),
        ("✖ 1 problem (0 errors, 1 warning)\nESLint found too many warnings (maximum: 0).", "failed"),
        ("   Creating an optimized production build ...\n ✓ Compiled successfully", "unknown"),
    ],
)
def test_a_fragment(output: str, result: str) -> None:
    assert results(output) == {result}


def test_runs_of_one_tool_are_summed() -> None:
    output = SAMPLES["pytest-failed"] + SAMPLES["pytest-passed"]
    assert read_reports(output) == (Report("tests", "pytest", "failed", 3, 2, 1, PYTEST_NAMES),)


def test_several_tools_each_have_their_report() -> None:
    output = SAMPLES["ruff-passed"] + SAMPLES["pytest-passed"] + SAMPLES["mypy-failed"]
    assert summary(output + "make: *** [Makefile:3: check] Error 1") == [
        ("tests", "pytest", "passed"),
        ("types", "mypy", "failed"),
        ("lint", "ruff", "passed"),
        ("types", "make", "failed"),
    ]


def test_a_wrapper_takes_its_subject_from_the_last_script() -> None:
    output = "> shop@1.0.0 test\n> shop@1.0.0 lint\n ELIFECYCLE  Command failed with exit code 1."
    assert summary(output) == [("lint", "pnpm", "failed")]


def test_the_recap_of_bun_names_no_test_twice() -> None:
    output = "a.test.ts:\n(fail) pays [1.00ms]\nb.test.ts:\n\n1 tests failed:\n(fail) pays [1.00ms]\n 1 fail"
    assert read_reports(output)[0].failing == ("a.test.ts > pays",)


def test_names_are_limited_but_the_count_is_not() -> None:
    (report,) = read_reports("".join(f"--- FAIL: Test{n} (0.00s)\n" for n in range(80)))
    assert (len(report.failing), report.failed) == (50, 80)


@pytest.mark.parametrize(
    "unit", ["a", " ", "1", "[a] ", "a:b: ", "\x1b[", "\x1b]", "1 passed, ", '{"Time":"Output":"']
)
def test_a_hostile_line_hides_no_report(unit: str) -> None:
    # A quadratic pattern would take hours over this.
    assert results(unit * (1_000_000 // len(unit)) + "\n1 failed in 0.1s") == {"failed"}


@given(st.lists(st.sampled_from("\n".join(SAMPLES.values()).splitlines()) | st.text(), max_size=12))
def test_any_mix_of_lines_gives_consistent_reports(lines: list[str]) -> None:
    reports = read_reports("\n".join(lines))
    assert len({report.tool for report in reports}) == len(reports)
    for report in reports:
        assert report.result == "failed" or not (report.failed or report.failing)


@pytest.mark.parametrize(
    ("output", "subject", "failing"),
    [
        ("Test run summary: Failed!\n  error: 1\n  total: 3\n  failed: 0\n  succeeded: 3\n", "tests", ()),
        (
            "Check a.ts\nerror: TS2322 [ERROR]: Type 'string' is not assignable to type 'number'.\n",
            "types",
            (),
        ),
        ("Test run summary: Zero tests ran\n  error: 1\n\n  total: 0\n  failed: 0\n", "tests", ()),
        (
            "Test run summary: Minimum expected tests policy violation\n  failed: 0\n  succeeded: 1\n",
            "tests",
            (),
        ),
        ("  duration: 1s\nTest run completed with non-success exit code: 134 (see: x)\n", "tests", ()),
        ("  failed: 2\n  succeeded: 1\n  skipped: 0\n  duration: 1s\n", "tests", ()),
        ("failed Total (12ms)\n\nTest run summary: Failed!\n", "tests", ("Total",)),
        ("Found 2 errors.\n\nerror: Type checking failed.\n", "types", ()),
        ("     SIGABRT [   0.004s] shop tests::overflows\n", "tests", ("shop tests::overflows",)),
        ("     Summary [   0.046s] 2 tests run: 1 passed, 1 exec failed, 0 skipped\n", "tests", ()),
        ("       ABORT [   0.021s] (2/3) shop tests::overflows\n", "tests", ("shop tests::overflows",)),
    ],
)
def test_a_failure_without_a_count_of_failed_tests_is_read(output, subject, failing):
    [report] = read_reports(output)
    assert (report.subject, report.result, report.failing) == (subject, "failed", failing)
