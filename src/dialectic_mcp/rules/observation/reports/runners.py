"""The formats of test runners."""

from dialectic_mcp.rules.observation.reports.model import Format, Row, Says

# A test's name, up to the timing that may follow it.
_TIMED_NAME = r"(?P<name>\S.*?)(?: [(\[]?\d[\d.]*+ ?m?s[)\]]?)?$"
_SCRIPT = r"\S+\.[cm]?[jt]sx?"
# "2 passed, 1 failed", in any order and with any words.
_TALLY = r"\d++ [a-z]++(?: [a-z]++){0,4}+(?:(?:,| \|) \d++ [a-z]++(?: [a-z]++){0,4}+)*+"
_PYTEST_ID = r"[^\s:]++(?<=\.py)(?:::[^\s\[]++(?:\[.*?\](?= |$))?)?|[^\s:]++::\S++"
_PYTEST_COUNT = r"\d++ (?:subtests )?(?:passed|failed|errors?|skipped|x[a-z]++|deselected|warnings?|reruns?)"
_PLAYWRIGHT_TEST = (
    r"(?:\[[^\]]++\] › )?(?P<file>[^\s:]++):\d++:\d++ › "
    r"(?P<name>.+?)(?: \(retry #\d++\))?(?: \([\d.]++m?[sm]\)| ─++)?$"
)
_NEXTEST_TEST = r"\[ *+[\d.]++s\] (?:\([^)]++\) )?(?P<name>.++)"
_MAVEN = r"(?:\[[A-Z]++\] )?"

RUNNERS = (
    Format("pytest", "tests", (
        Row(Says.STARTED, "= test session starts", r"=++ test session starts"),
        Row(Says.SUMMARY, " passed| failed| error| skipped|xfailed|xpassed|deselected",
            rf"(?:=++ )?(?P<counts>{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*+) in [\d.]++ ?s(?:econds)?(?: \(|[ =]*+$)"),
        Row(Says.NOTHING, "no tests ran", r"(?:=++ )?no tests ran in "),
        Row(Says.TEST_FAILED, "FAILED|ERROR",
            rf"(?:\[ *+\d++%\] )?(?:FAILED|ERROR) (?P<name>{_PYTEST_ID})(?: - |$)"),
        Row(Says.TEST_FAILED, "FAILED|ERROR", r"(?P<name>[^\s:]++::\S.*?) (?:FAILED|ERROR)(?: ++\[[ \d/%]++\])?$"),
        Row(Says.TEST_PASSED, " PASSED", r"[^\s:]++::\S.*? PASSED(?: ++\[[ \d/%]++\])?$"),
        Row(Says.FAILED, "%]", r"(?:\S++(?<=\.py) )?[.sxXR]*+[FE][.sxXRFE]*+ ++\[ *+\d++%\]$"),
        Row(Says.FAILED, "= FAILURES =|= ERRORS =|ERROR collecting|during collection|Error while loading conf",
            r"=++ (?:FAILURES|ERRORS) =|_++ ERROR collecting |!++ Interrupted: |ImportError while loading conftest"),
        Row(Says.FAILED, "INTERNALERROR>", r"INTERNALERROR>"),
        Row(Says.FAILED, "E   ", r"E {3,}+(?:assert |[\w.]++(?<=Error):)"),
        Row(Says.NOTHING, "ERROR: ", r"ERROR: (?:file or directory )?not found: "),
    )),
    Format("unittest", "tests", (
        Row(Says.COUNTS, "Ran ", r"Ran (?P<counts>\d++ tests?)(?: in [\d.]++s)?$"),
        Row(Says.SUMMARY, "OK", r"OK(?P<counts>(?: \([a-z ]++=.*\))?)$", weak=True),
        Row(Says.SUMMARY, "FAILED (", r"FAILED \((?P<counts>[a-z ]++=\d.*)\)$"),
        Row(Says.FAILED, "FAILED (", r"FAILED \([a-z ]++=\d"),
        Row(Says.TEST_FAILED, "FAIL: |ERROR: ", r"(?:FAIL|ERROR): (?P<name>\w++ \(\w++\.[\w.]++\))"),
        Row(Says.TEST_FAILED, "... FAIL|... ERROR", r"(?P<name>\w++ \([\w.]++\)) \.\.\. (?:FAIL|ERROR)$"),
    )),
    Format("jest", "tests", (
        Row(Says.SUMMARY, "Tests: ", rf"Tests: ++(?P<counts>{_TALLY})(?<= total)$"),
        Row(Says.FAILED, "Test Suites: ", r"Test Suites: ++[1-9]\d*+ failed"),
        Row(Says.FAILED, "FAIL ", rf" ?FAIL ++(?:\S++ ++)?(?P<file>{_SCRIPT})(?: \([\d.]++ ?m?s.*)?$"),
        Row(Says.NOTHING, "PASS ", rf" ?PASS ++(?:\S++ ++)?(?P<file>{_SCRIPT})(?: \([\d.]++ ?m?s.*)?$"),
        Row(Says.TEST_SUSPECT, "●", r" *+● (?P<name>Test suite failed to run|\S.*? › .++)$"),
        Row(Says.TEST_SUSPECT, "●", r"  ● (?!Console$)(?P<name>\S.*+)", weak=True),
        Row(Says.TEST_SUSPECT, "✕", rf" *+✕ {_TIMED_NAME}", unless=("●",)),
        Row(Says.NOTHING, "No tests found", r"No tests found, exiting"),
    )),
    Format("vitest", "tests", (
        Row(Says.STARTED, "RUN  v", r" *+RUN  v\d"),
        Row(Says.SUMMARY, "Tests  ", rf" *+Tests  (?P<counts>{_TALLY}) \(\d++\)$"),
        Row(Says.FAILED, "Test Files  ", r" *+Test Files  [1-9]\d*+ failed"),
        Row(Says.PASSED, "Test Files  ", r" *+Test Files  [1-9]\d*+ passed", unless=("Tests  ",)),
        Row(Says.COUNTS, "Errors  ", r" *+(?:Type )?Errors  (?P<counts>\d++ (?:errors?|failed))$"),
        Row(Says.FAILED, "⎯", r"⎯++ (?:Failed (?:Tests|Suites)|Unhandled (?:Error|Rej)|Startup Error)"),
        Row(Says.TEST_FAILED, "FAIL  ",
            rf" *+FAIL  ++(?:\|\S++ |\S++  )?(?P<name>{_SCRIPT}(?: > .++|(?= \[ )))"),
        Row(Says.FAILED, "❯", r" *+❯ [^(]++\(\d++ tests? \| [1-9]\d*+ failed"),
        Row(Says.TEST_SUSPECT, "×", rf" *+× (?=.*\dms$|{_SCRIPT} > ){_TIMED_NAME}"),
        Row(Says.NOTHING, "No test files found", r"No test files found"),
    )),
    Format("bun", "tests", (
        # Not STARTED: this line goes to stdout and the rest to stderr, so it can come last.
        Row(Says.NOTHING, "bun test v", r"bun test v\d"),
        Row(Says.COUNTS, " pass", r" *+(?P<counts>\d++ pass)$"),
        Row(Says.SUMMARY, " fail", r" *+(?P<counts>\d++ fail)$"),
        Row(Says.COUNTS, " skip| todo| error", r" *+(?P<counts>\d++ (?:skip|todo|errors?))$", weak=True),
        Row(Says.RAN, " expect() calls", r" *+(?:\d++ snapshots, )?[1-9]\d*+ expect\(\) calls$", weak=True),
        Row(Says.NOTHING, " across ", r"Ran \d++ tests? across \d"),
        Row(Says.NOTHING, "test.|spec.", rf"(?:::group::)?(?P<file>{_SCRIPT}):$", weak=True),
        # The failures are listed once more at the end, under no file.
        Row(Says.NOTHING, " failed:", r"\d++ tests? failed:$(?P<file>)", weak=True),
        Row(Says.TEST_FAILED, "(fail) ", rf"\(fail\) {_TIMED_NAME}"),
        Row(Says.TEST_SUSPECT, "✗", rf"✗ {_TIMED_NAME}", weak=True),
        Row(Says.FAILED, "# Unhandled error", r"# Unhandled error between tests"),
    )),
    Format("mocha", "tests", (
        Row(Says.SUMMARY, " passing", r" *+(?P<counts>\d++ passing) \(\d++\w++\)$"),
        Row(Says.COUNTS, " failing", r" *+(?P<counts>\d++ failing)$"),
        Row(Says.COUNTS, " pending", r" *+(?P<counts>\d++ pending)$", weak=True),
        Row(Says.TEST_SUSPECT, ") ", r"  \d++\) (?P<name>(?:.++\n {5})*?.+):(?:\n|$)", weak=True, span=8),
        Row(Says.FAILED, "Exception during run", r" *+Exception during run:"),
    )),
    Format("node", "tests", (
        Row(Says.STARTED, "TAP version", r"TAP version \d"),
        Row(Says.COUNTS, " pass", r"[#ℹ] (?P<counts>pass \d++)$"),
        Row(Says.SUMMARY, " fail", r"[#ℹ] (?P<counts>fail \d++)$"),
        Row(Says.COUNTS, " cancelled | skipped | todo ", r"[#ℹ] (?P<counts>(?:cancelled|skipped|todo) \d++)$",
            weak=True),
        Row(Says.FAILED, "✖", r"✖ failing tests:$", unless=("ℹ fail 0",)),
        Row(Says.TEST_SUSPECT, "✖", r" *+✖ (?P<name>\S.*?) \([\d.]++ms\)$"),
        Row(Says.TEST_FAILED, "not ok ", r" *+not ok \d++ (?:- )?+(?!.*# (?i:todo|skip))(?P<name>.++)"),
    )),
    Format("playwright", "tests", (
        Row(Says.STARTED, " using ", r"Running \d++ tests? using \d++ worker"),
        Row(Says.SUMMARY, " passed (", r" *+(?P<counts>\d++ passed) \([\d.]++(?:ms|s|m|h)\)$"),
        Row(Says.SUMMARY, " failed", r" {0,2}(?P<counts>\d++ failed)$"),
        Row(Says.COUNTS, " skipped| flaky| did not run| interrupted",
            r" *+(?P<counts>\d++ (?:skipped|flaky|did not run|interrupted))$", weak=True),
        Row(Says.NOTHING, "Error: No tests found", r"Error: No tests found"),
        # A test file that does not load ends the run before it starts.
        Row(Says.FAILED, "Error: ", r"\w*Error: (?!No tests found)", weak=True, unless=(" using ", " passed")),
        Row(Says.FAILED, "not a part of any test", r" *+\d++ errors? w(?:as|ere) not a part of any test"),
        Row(Says.TEST_SUSPECT, "›", rf" *+(?:✘ ++\d++|\d++\)) {_PLAYWRIGHT_TEST}"),
        # The list under "1 failed". That under "1 flaky" looks the same.
        Row(Says.TEST_FAILED, "›", rf"    {_PLAYWRIGHT_TEST}", unless=(" flaky",)),
    )),
    Format("go", "tests", (
        Row(Says.STARTED, "=== RUN ", r"=== RUN "),
        Row(Says.PASSED, "ok  ", r"ok  \s*+\S++\s++(?:[\d.]++s|\(cached\))(?!.*\[no tests to run\])"),
        Row(Says.PASSED, "PASS", r"PASS$", weak=True, unless=("no tests to run",)),
        Row(Says.NOTHING, "[no test", r"(?:ok|\?) .*\[no test(?: files|s to run)\]$"),
        Row(Says.FAILED, "FAIL", r"FAIL(?:$|\t|\s++\S++\s++(?:[\d.]++s$|\[(?:build|setup) failed\]))"),
        Row(Says.FAILED, '"Action":"fail"|panic: test timed', r'\{.*"Action":"fail"|panic: test timed out'),
        Row(Says.TEST_FAILED, "--- FAIL: ", r" *+--- FAIL: (?P<name>\S++)"),
        Row(Says.TEST_PASSED, "--- PASS: ", r" *+--- PASS: "),
        Row(Says.TEST_SKIPPED, "--- SKIP: ", r" *+--- SKIP: "),
        # gotestsum
        Row(Says.SUMMARY, "DONE ", r"DONE (?:\d++ runs, )?(?P<counts>\d++ tests?(?:, \d++ [a-z]++)*+) in \d"),
        Row(Says.TEST_FAILED, "=== FAIL: ", r"=== FAIL: \S++ (?P<name>[^\s(]\S*+)"),
    )),
    Format("cargo", "tests", (
        Row(Says.STARTED, "running ", r"running \d++ tests?$", unless=("Nextest run ID",)),
        Row(Says.SUMMARY, "test result: ", r"test result: \w++\. (?P<counts>\d++ passed; .*)"),
        Row(Says.TEST_FAILED, "... FAILED", r"test (?P<name>.+?)(?: \(line \d++\))? \.\.\. FAILED$"),
        Row(Says.TEST_SUSPECT, " stdout ----", r"---- (?P<name>.+?)(?: \(line \d++\))? stdout ----$"),
        Row(Says.FAILED, "test failed, to rerun", r"error: (?:doc)?test failed, to rerun"),
        Row(Says.FAILED, "could not compile", r"error: could not compile `[^`]++` \([^)]*test", unless=("clippy",)),
    )),
    Format("nextest", "tests", (
        Row(Says.STARTED, " across ", r" *+Starting \d++ tests? across \d"),
        Row(Says.SUMMARY, "Summary [", r" *+Summary \[[^\]]++\] [\d/]++ tests? run: (?P<counts>.*)"),
        Row(Says.TEST_FAILED, "FAIL [|TIMEOUT [|ABORT [| SIG",
            rf" *+(?:FAIL|LEAK-FAIL|TIMEOUT|ABORT|(?:ABORT )?SIG ?\w++) {_NEXTEST_TEST}"),
        Row(Says.TEST_SUSPECT, "TRY ", rf" *+TRY \d++ (?!PASS|SLOW|LEAK )\S++ {_NEXTEST_TEST}"),
        Row(Says.FAILED, "error: test run failed", r"error: test run failed"),
    )),
    Format("rspec", "tests", (
        Row(Says.SUMMARY, " failure", r"(?P<counts>\d++ examples?, \d++ failures?\b.*)"),
        Row(Says.TEST_FAILED, "rspec ", r"rspec '?(?P<file>\.[^\s:\[]++)\S++ # (?P<name>.++)"),
        Row(Says.FAILED, "error occurred while loading", r"An error occurred while loading \./"),
        Row(Says.TEST_SUSPECT, "(FAILED - ", r" *+(?P<name>\S.*?) \(FAILED - \d++\)$"),
    )),
    Format("minitest", "tests", (
        Row(Says.SUMMARY, " failures, ", r"(?P<counts>\d++ (?:runs|tests), \d++ assertions, \d++ failures, .*)"),
        Row(Says.TEST_SUSPECT, "Failure:|Error:", r" *+(?:\d++\) )?(?:Failure|Error):\n(?P<name>[\w:]++#[^\s:]++)",
            weak=True, span=2),
    )),
    Format("phpunit", "tests", (
        Row(Says.STARTED, "PHPUnit ", r"PHPUnit \d\S++ by "),
        Row(Says.SUMMARY, "OK (", r"OK \((?P<counts>\d++ tests?), \d++ assertions?\)"),
        Row(Says.SUMMARY, "Tests: ", r"(?P<counts>Tests: \d++, Assertions: .*)"),
        Row(Says.FAILED, "FAILURES!|ERRORS!", r"(?:FAILURES|ERRORS)!$"),
        Row(Says.FAILED, "There w", r"There w(?:as|ere) \d++ (?:failure|error)s?:$", weak=True),
        Row(Says.TEST_SUSPECT, "::", r"\d++\) (?P<name>[\w\\]++::\w.*)", weak=True),
    )),
    Format("maven", "tests", (
        Row(Says.STARTED, "T E S T S", rf"{_MAVEN} *+T E S T S$"),
        # Each class has a line like this too, but with the time that it took.
        Row(Says.SUMMARY, "Tests run: ", rf"{_MAVEN}(?P<counts>Tests run: \d++(?:, \w++: \d++)++)$"),
        Row(Says.FAILED, "Tests run: ", rf"{_MAVEN}Tests run: .*<<< (?:FAILURE|ERROR)!"),
        Row(Says.TEST_SUSPECT, "<<< FAILURE!|<<< ERROR!",
            rf"{_MAVEN}(?P<name>\S++)(?: --)? ++Time elapsed: [^<]++<<< (?:FAILURE|ERROR)!"),
        Row(Says.FAILED, "There are test failures", r"\[ERROR\] .*There are test failures"),
    )),
    Format("gradle", "tests", (
        Row(Says.SUMMARY, " completed, ", r"(?P<counts>\d++ tests? completed, \d++ failed.*)"),
        Row(Says.TEST_FAILED, " FAILED", r"(?P<name>[\w.$]++ > .+) FAILED$"),
        Row(Says.FAILED, "There were failing tests", r"> There were failing tests"),
        Row(Says.STARTED, "> Task :", r"> Task (?::[\w-]++)*:(?:test|\w+Test)(?: UP-TO-DATE| FROM-CACHE)?$"),
        Row(Says.PASSED, "BUILD SUCCESSFUL", r"BUILD SUCCESSFUL in ", weak=True),
    )),
    Format("dotnet", "tests", (
        Row(Says.SUMMARY, "- Failed: ", r"(?:Passed|Failed|Skipped)! ++- (?P<counts>Failed: .*?Total: ++\d++)"),
        Row(Says.SUMMARY, "Test summary: ", r"Test summary: (?P<counts>total: .*?skipped: \d++)"),
        Row(Says.NOTHING, "Test run summary: |Total tests: ", r"Test run summary: |Total tests: \d"),
        Row(Says.SUMMARY, "ailed: ", r" ++(?P<counts>[Ff]ailed: \d++)$", weak=True),
        Row(Says.COUNTS, "Passed: |succeeded: |kipped: ",
            r" ++(?P<counts>(?:Passed|succeeded|[Ss]kipped): \d++)$", weak=True),
        Row(Says.FAILED, "Test run summary: ", r"Test run summary: (?:Failed!|Aborted|Minimum expected)"),
        # A test program that crashed fails no test. Exit code 8 only says that there was none.
        Row(Says.FAILED, " error: ", r" ++error: [1-9]\d*+$", weak=True),
        Row(Says.FAILED, "non-success exit code", r"Test run completed with non-success exit code: (?!8\b)"),
        Row(Says.FAILED, " failed: ", r" ++failed: [1-9]\d*+\n ++succeeded: \d", span=2),
        Row(Says.TEST_SUSPECT, "failed ", r"failed (?P<name>\S.*?) \(\d[\dhms ]*+\)$", weak=True),
        Row(Says.PASSED, "Test Run Successful", r"Test Run Successful\.$"),
        Row(Says.FAILED, "Test Run Failed|test run was aborted", r"Test Run Failed\.$|The active test run was aborted"),
        Row(Says.TEST_FAILED, "Failed ", r" *+Failed (?P<name>\S.*?) \[(?:< )?\d[\d ms]*+\]$"),
    )),
    Format("deno", "tests", (
        Row(Says.SUMMARY, " passed", r"(?:ok|FAILED) \| (?P<counts>\d++ passed.*)"),
        Row(Says.FAILED, "error: Test failed", r"error: Test failed$"),
        Row(Says.TEST_FAILED, "... FAILED (", r" *+(?P<name>\S.*?) \.\.\. FAILED \(\d++m?s\)$"),
    )),
    Format("exunit", "tests", (
        Row(Says.SUMMARY, " failure",
            r"(?P<counts>(?:\d++ doctests?, )?\d++ tests?, \d++ failures?(?:, \d++ \w++)*+)$"),
        Row(Says.TEST_SUSPECT, ") test ", r" *+\d++\) (?P<name>test .+ \([\w.]++\))$", weak=True),
    )),
    Format("ctest", "tests", (
        Row(Says.PASSED, "% tests passed", r"100% tests passed(?:, 0 tests failed)? out of [1-9]"),
        Row(Says.FAILED, "% tests passed", r"\d++% tests passed, [1-9]\d*+ tests? failed"),
        Row(Says.TEST_FAILED, "***Failed", r" *+\d++/\d++ Test ++#\d++: (?P<name>\S++) \.*+\*\*\*Failed"),
    )),
)  # fmt: skip

# The counts of a home-made runner. Any program may print such a line, so it is read only after a test command.
BARE = Format("", "tests", (
    Row(Says.SUMMARY, " passed| failed",
        rf"[ =]*+(?:[A-Za-z]++: ++)?(?P<counts>{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*+)[ =.]*+$"),
))  # fmt: skip
