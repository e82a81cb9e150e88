"""The lines with which task runners and build systems say how a task ended."""

from dialectic_mcp.rules.observation.reports.model import Format, Row, Says

# npm and pnpm name a script before they run it, and not always when it fails.
_SCRIPT_HEADING = Row(Says.NOTHING, "> ", r"> @?[^\s@]++@\S*+ (?P<task>\S++)", weak=True)

WRAPPERS = (
    Format("make", None, (
        Row(Says.FAILED, ": *** ",
            r"g?make(?:\[\d++\])?: \*\*\* (?:\[(?:[^\]]*: )?(?P<task>[^\]:]++)\] (?!.*\(ignored\))|.*Stop\.$)"),
    )),
    Format("ninja", "build", (
        Row(Says.FAILED, "ninja: build stopped", r"ninja: build stopped: subcommand failed"),
    )),
    Format("npm", None, (
        Row(Says.FAILED, "npm error |npm ERR! ",
            r"npm (?:error|ERR!) (?:code (?:\d|ELIFECYCLE)"
            r"|(?:Lifecycle script `|Missing script: \")(?P<task>[^`\"]++))"),
        Row(Says.FAILED, "npm ERR! ", r"npm ERR! (?P<task>Test) failed"),
        _SCRIPT_HEADING,
    )),
    Format("pnpm", None, (
        Row(Says.FAILED, "ELIFECYCLE", r"\s*+\[?ELIFECYCLE\]?\s++(?:Command|(?P<task>Test)) failed"),
        Row(Says.FAILED, "ERR_PNPM_",
            r"\s*+\[?ERR_PNPM_(?:RECURSIVE_\w*FAIL|NO_SCRIPT)\]?(?:\s++\S++ (?P<task>\S++)(?<=:))?"),
        _SCRIPT_HEADING,
    )),
    Format("yarn", None, (
        Row(Says.FAILED, "error Command failed", r"error Command failed with (?:exit code|signal) "),
    )),
    Format("bun run", None, (
        Row(Says.FAILED, "error: script ", r'error: script "(?P<task>[^"]++)" (?:exited with code|was terminated)'),
    )),
    Format("mise", None, (
        Row(Says.FAILED, "ERROR task failed", r"(?:mise |\[(?P<task>[^\]]++)\] ++)?ERROR task failed"),
    )),
    Format("turbo", None, (
        Row(Says.FAILED, "run failed: ", r" *+ERROR ++run failed: "),
        Row(Says.FAILED, "Failed: ", r" *+Failed: ++[^\s#]++#(?P<task>[^\s,]++)"),
    )),
    Format("nx", None, (
        Row(Says.FAILED, "NX ", r"[ >]*+NX ++(?:Running|Ran) targets? (?P<task>\S++) for .* failed"),
    )),
    Format("just", None, (
        Row(Says.FAILED, "ecipe `", r"error: [Rr]ecipe `(?P<task>[^`]++)` failed"),
    )),
    Format("task", None, (
        Row(Says.FAILED, "Failed to run task", r'task: Failed to run task "(?P<task>[^"]++)"'),
    )),
    Format("maven build", None, (
        Row(Says.PASSED, "BUILD SUCCESS", r"\[INFO\] BUILD SUCCESS$"),
        Row(Says.FAILED, "BUILD FAILURE", r"\[(?:INFO|ERROR)\] BUILD FAILURE$"),
        Row(Says.FAILED, "Failed to execute goal", r"\[ERROR\] Failed to execute goal (?P<task>\S++)"),
    )),
    Format("gradle build", None, (
        Row(Says.PASSED, "BUILD SUCCESS", r"BUILD SUCCESSFUL in "),
        Row(Says.FAILED, "BUILD FAILED", r"BUILD FAILED in "),
        Row(Says.FAILED, " FAILED", r"> Task (?::[\w.-]++)*:(?P<task>[\w.-]++) FAILED$"),
        Row(Says.FAILED, "Execution failed for", r"Execution failed for task '(?::[\w.-]++)*:(?P<task>[\w.-]++)'"),
    )),
)  # fmt: skip

# Last words of a check that could not start, or whose tool has no format here. They are read only after such a command.
GIVING_UP = (
    r"(?:\S*sh|\(eval\)):(?: line)? ?(?:\d++: )?(?:\S++ (?:command )?not found$|command not found: )"
    r"|\S*python[\d.]*+: No module named |error: (?:Failed to spawn|no such command|Module not found|SyntaxError: )"
    # A compiler, sbt, mix, dart, XCTest, xcodebuild and Bazel
    r"|[^\s:]++:\d++:\d++: error: |\[error\] (?:\(\S++ / \S++\) |Total time)|\*\* \(\w*(?:Compile|Syntax)Error\) "
    r"|[\d:]++ [-+~\d ]++: Some tests failed|\s*+Executed \d++ tests?, with [1-9]\d*+ failure"
    r"|\*\* (?:BUILD|TEST) FAILED|Executed \d++ out of .* fails? locally|(?:FAILED|ERROR): Build did NOT complete"
)
