"""Add up the lines of one format to a report."""

from collections import Counter

from dialectic_mcp.rules.observation.reports.model import Format, Report, Result, Says
from dialectic_mcp.rules.observation.reports.scan import Hit
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.shell.checks import Subject

MOST_NAMES = 50

# The words beside a number in a `counts` group. Other words, such as "deselected" or "warnings", count nothing.
COUNT_WORDS = {
    "passed": "pass passed passing succeeded xpassed flaky",
    "failed": "fail failed failing failure failures error errors errored cancelled timed aborted exec"
    " issue issues offense offenses remaining",
    "skipped": "skip skipped pending todo ignored xfailed incomplete skips expected did interrupted excluded",
    "total": "test tests example examples run runs total specs",
}
_KIND_OF_WORD = {word: kind for kind, words in COUNT_WORDS.items() for word in words.split()}
_COUNT = r"\b(?:(\d{1,9}) ([a-z]++)|(expected failures|[a-z]++)(?:[:=] *+| (?=\d++$))(\d{1,9})\b(?! [a-z]))"

# What a wrapper's task is about, by a word in its name. The first that fits decides.
_TASK_WORDS: dict[Subject, str] = {
    "types": "type tsc mypy pyright",
    "lint": "lint fmt format vet clippy ruff style spotless",
    "build": "compile build bundle",
    "tests": "test spec e2e cover surefire failsafe jest",
}
_CLOSING = (Says.SUMMARY, Says.PASSED)
_LISTED = {Says.TEST_PASSED: "passed", Says.TEST_SKIPPED: "skipped"}


def judge(form: Format, hits: list[Hit], earlier: list[Report]) -> Report:
    """Make the report of one format from its lines. `earlier` has the reports of the tools it may wrap."""
    # Where the last line of each kind is.
    last = {hit.says: hit.position for hit in hits}
    closed = max(last.get(says, -1) for says in _CLOSING)
    counts = _counts(hits, Says.SUMMARY in last)

    result: Result = "unknown"
    failing: list[str] = []
    if counts.get("failed") or Says.FAILED in last or Says.TEST_FAILED in last:
        result = "failed"
        failing = _names(hits, Says.TEST_FAILED) or _names(hits, Says.TEST_SUSPECT)
    elif last.get(Says.TEST_SUSPECT, -1) > closed:
        result = "failed"
        failing = _names(hits, Says.TEST_SUSPECT)
    elif closed > last.get(Says.STARTED, -1) and (form.subject != "tests" or _ran(last, counts)):
        result = "passed"

    failed = counts.get("failed")
    if result == "failed" and not failed:
        failed = len(failing) or None
    subject = form.subject or _task_subject(hits, result, earlier)
    names = tuple(failing[:MOST_NAMES])
    return Report(subject, form.tool, result, counts.get("passed"), failed, counts.get("skipped"), names)


def _ran(last: dict[Says, int], counts: dict[str, int]) -> bool:
    """Tell whether at least one test ran and passed."""
    if counts.get("passed") or Says.RAN in last:
        return True
    return Says.PASSED in last and not counts.get("skipped") and counts.get("passed") is None


def _counts(hits: list[Hit], summarised: bool) -> dict[str, int]:
    """Sum the counts that the lines state. If there are none, count the tests that are listed."""
    counts: dict[str, int] = {}
    for hit in hits:
        if "counts" not in hit.match.re.groupindex:
            continue
        for before, word_after, word_before, after in compiled(_COUNT).findall(hit.match["counts"].lower()):
            kind = _KIND_OF_WORD.get((word_after or word_before).split()[0])
            if kind:
                counts[kind] = counts.get(kind, 0) + int(before or after)
    if not counts:
        return dict(Counter(_LISTED[hit.says] for hit in hits if hit.says in _LISTED))
    if summarised:
        counts.setdefault("failed", 0)
        if "total" in counts:
            counts.setdefault("passed", max(0, counts["total"] - counts["failed"] - counts.get("skipped", 0)))
        if "passed" in counts:
            counts.setdefault("skipped", 0)
    return counts


def _names(hits: list[Hit], says: Says) -> list[str]:
    """List the distinct tests on lines of one kind, each with the file that was last named."""
    names: dict[str, None] = {}
    with_file = set()
    file = ""
    for hit in hits:
        groups = hit.match.groupdict("")
        file = groups.get("file", file)
        if hit.says is not says:
            continue
        name = " ".join(groups["name"].split())
        if file:
            with_file.add(name)
            names[f"{file} > {name}"] = None
        elif name not in with_file:
            names[name] = None
    return list(names)


def _task_subject(hits: list[Hit], result: Result, earlier: list[Report]) -> Subject:
    """Tell what a wrapper failed at: by the task's name, else by the tool that failed inside it."""
    if result != "failed":
        return "build"
    for hit in reversed(hits):
        task = hit.match.groupdict("").get("task", "").lower()
        for subject, words in _TASK_WORDS.items():
            if any(word in task for word in words.split()):
                return subject
        if task and hit.says is not Says.FAILED:
            # A heading: those before it are of tasks that went well.
            break
    return next((report.subject for report in earlier if report.result == "failed"), "build")
