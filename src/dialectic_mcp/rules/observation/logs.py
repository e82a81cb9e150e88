"""What a log of background work shows. It may be old, so it can spare a claim, and never refutes one."""

from dialectic_mcp.rules.observation.reports import read_reports
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.shell.checks import Subject

_LOG = (
    r"(?i)\blogs\b|[./_-]log\b|\.(?:out|output)\b|watch[\w-]*+\.txt|/tmp/[\w-]++\.txt|capture-pane|journalctl"
)
_TROUBLE = r"(?<!\b0 )(?<!no )(?:error|fail)"
# How a development server or a compiler that watches ends a round that went well.
_REBUILT = (
    r"(?is)\b(?:(?:re)?(?:compiled|built)|(?:re)?build (?:succe|finished|complete)|hmr update|found 0 errors"
    rf"|finished .{{1,60}} target)(?!.*(?:{_TROUBLE}))"
)
_LAST_CHARACTERS = 1000


def is_named_in(text: str) -> bool:
    """Say whether a path or a shell line names a log."""
    return bool(compiled(_LOG).search(text))


def runs_well(output: str) -> bool:
    """Say whether a log ends without a sign of trouble, as that of a server which has restarted does."""
    end = output[-_LAST_CHARACTERS:].lower()
    return bool(end.strip()) and not compiled(_TROUBLE).search(end)


def passes_in(output: str) -> tuple[Subject, ...]:
    """List the checks that the end of a log shows to pass."""
    end = output[-_LAST_CHARACTERS:]
    found = {each.subject for each in read_reports(end) if each.result == "passed"}
    if compiled(_REBUILT).search(end):
        found |= {"build", "types"}
    return tuple(sorted(found))
