"""A report, and the rows that describe a tool's format."""

from enum import Enum, auto
from typing import Literal, NamedTuple

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.checks import Subject

Result = Literal["passed", "failed", "unknown"]


@immutable
class Report:
    """What one tool said about its run. Several runs of it in one output are summed.

    A count is None where the output does not show it. Without a summary, the counts are those of the
    tests that are listed. For other subjects than tests, `failed` counts the errors.
    """

    subject: Subject
    tool: str
    # A run that only skipped, ran nothing, or is cut before its verdict is "unknown".
    result: Result
    passed: int | None = None
    # Includes errors.
    failed: int | None = None
    # Includes todo, pending, ignored and expected failures, but not deselected tests.
    skipped: int | None = None
    # Without timings and line numbers. Where a tool prints the file apart, it is "file > name".
    failing: tuple[str, ...] = ()


class Says(Enum):
    """What a line tells about the run."""

    # The tool is there, no more. With a `file` group, the tests that follow are in that file.
    NOTHING = auto()
    # A run begins. Unless a closing line follows, the output was cut.
    STARTED = auto()
    # Some of the counts, but failures could still be on another line.
    COUNTS = auto()
    # Closes a run. Its counts decide: if it names no failures, there were none.
    SUMMARY = auto()
    # Closes a run that went well.
    PASSED = auto()
    # The run fails, whatever else is printed.
    FAILED = auto()
    # Some test really ran, though the line does not count it.
    RAN = auto()
    TEST_PASSED = auto()
    TEST_SKIPPED = auto()
    # The test in the `name` group failed.
    TEST_FAILED = auto()
    # The same, but a retry or log noise can look alike, so a later closing line overrules it.
    # Its name is used only where no TEST_FAILED line gives a better one.
    TEST_SUSPECT = auto()


class Row(NamedTuple):
    """One kind of line in a report.

    The pattern's named groups carry the facts: `name` and `file` of a test, a wrapper's `task`, and
    `counts`, which is any text like "2 passed, 1 failed" or "Failures: 1" (see `verdict.COUNT_WORDS`).
    """

    says: Says
    # Plain text that every such line contains; alternatives are separated by "|". Rare text is faster.
    marks: str
    # Matched from the start of the line, after any wrapper's prefix. It must take linear time.
    pattern: str
    # Too common a line to tell the tool by. It counts only beside one that is not weak.
    weak: bool = False
    # Where two tools print the same line: the row is off if the output contains one of these texts.
    unless: tuple[str, ...] = ()
    # How many lines the pattern sees, joined by line feeds.
    span: int = 1


class Format(NamedTuple):
    """The lines that one tool prints. A line may match several rows."""

    tool: str
    # None for a wrapper, whose subject is that of the task that failed.
    subject: Subject | None
    rows: tuple[Row, ...]
