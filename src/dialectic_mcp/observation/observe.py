"""What a call that was made amounts to: the facts of a check-in, and its excerpt."""

import posixpath
import re
from dataclasses import dataclass, field, replace

from dialectic_mcp.digests import digest
from dialectic_mcp.eisv.step import StepKind, StepOutcome
from dialectic_mcp.gate.limits import LONGEST
from dialectic_mcp.observation import excerpts
from dialectic_mcp.observation.calls import Ending, ToolCall
from dialectic_mcp.observation.checks import read_checks
from dialectic_mcp.observation.errors import error_lines, error_signature, headline
from dialectic_mcp.observation.model import Change, Check, Done, Facts, Refused, TestRun
from dialectic_mcp.observation.noise import denoise, without_chance_names
from dialectic_mcp.observation.shell_line import ShellLine
from dialectic_mcp.shell import roles
from dialectic_mcp.shell.checks import Subject

_KINDS: dict[str | None, StepKind] = {"test": "test", "run": "run", "edit": "edit", "read": "read"}
_FAILING = {
    "tests": "failing tests",
    "build": "a failing build",
    "types": "type errors",
    "lint": "lint errors",
}
# A tool of another server whose name has one of these words may change the project.
_EDITING_NAME = re.compile(
    r"write|edit|replace|patch|insert|rename|(?:create|delete|move|update)_?(?:text_?)?file", re.I
)
_SUBSTITUTION = re.compile(r"s([/|#])(.+?)\1(.*?)\1g?")
_COMPLAINT = re.compile(r"^[\w./()-]+: .*", re.MULTILINE)
_TIMED_OUT = "The command did not end within its time limit."


@dataclass
class _Reading:
    """A step while it is worked out. Its texts are not yet hashed or masked."""

    summary: str
    kind: StepKind
    exit_code: int | None
    action: str
    result: str
    outcome: StepOutcome = "unknown"
    # For a failure: the lines that name the error.
    error: str = ""
    tests: TestRun | None = None
    facts: Facts = field(default_factory=Facts)


def observe(call: ToolCall, folder: str, key: str) -> Done | Refused | None:
    """Read a finished call, which `key` names. One that says nothing about the agent's work gives None."""
    ended = call.ending
    if ended is None or call.purpose == "server":
        return None
    if ended.refused:
        return Refused(key, excerpts.of_call(call, folder))
    line = ShellLine(call.command[:LONGEST]) if call.purpose == "shell" and call.command else None
    step = _shell(call, line, ended, folder, key) if line else _tool(call, ended)
    action, result = digest(step.action), digest(step.result)
    # With what was seen in it, so that an id which the host uses again is no fault. A host may tell of
    # one tool's failure twice in other words, so there the result plays no part.
    seen = f"{step.exit_code} {action} {result if line or not ended.code else ''}"
    excerpt = excerpts.with_result(excerpts.of_call(call, folder, line), call, step.error, step.tests)
    return Done(
        digest(f"{key} {seen}"),
        step.summary,
        step.kind,
        step.exit_code,
        action,
        result,
        step.outcome,
        step.facts,
        excerpt,
    )


def _tool(call: ToolCall, ended: Ending) -> _Reading:
    """Read a call that runs no shell line."""
    name = call.tool if re.fullmatch(r"[\w.-]{1,64}", call.tool, re.ASCII) else "A tool"
    kind = _KINDS.get(call.purpose, "other")
    # In an edit, a changed address is the very point.
    action = f"{call.tool} {call.arguments if kind == 'edit' else without_chance_names(call.arguments)}"
    if call.purpose in ("poll", "sleep"):
        facts = Facts(sleeps=call.purpose == "sleep")
        return _Reading(f"{name} is waiting", kind, None, action, "", "waiting", facts=facts)
    command = digest(f"{kind} {call.path}" if call.path else action)
    if ended.code:
        # After its first line, the error of an edit quotes the file.
        error = error_lines(ended.output.strip().partition("\n")[0] if kind == "edit" else ended.output)
        signature = error_signature(error) or denoise(error)
        facts = Facts(command, error=digest(f"{call.path} {signature}"))
        return _Reading(f"{name} failed", kind, 1, action, signature, error=error, facts=facts)
    change = None
    if texts := call.replacement:
        before = None if texts.before is None else digest(f"<{texts.before}>")
        change = Change(digest(call.path), before, digest(f"<{texts.after}>"))
    edits = call.purpose in ("edit", "delegate") or (
        call.purpose == "other" and bool(_EDITING_NAME.search(call.tool.partition("__")[2]))
    )
    # A file has no timings, and can be long.
    result = ended.output if kind == "read" else denoise(ended.output)
    return _Reading(
        f"{name} succeeded", kind, 0, action, result, facts=Facts(command, edits=edits, change=change)
    )


def _shell(call: ToolCall, line: ShellLine, ended: Ending, folder: str, key: str) -> _Reading:
    """Read a shell line: whether it waited, failed, found nothing or succeeded."""
    program = roles.known_name(line.leaders[0]) if line.leaders else None
    shell = "PowerShell" if call.powershell else "Bash"
    name = f"{shell} ({program})" if program else shell
    # The shell stays where a `cd` left it, and the same line in another folder is another action.
    action = " ".join(without_chance_names(f"Bash {folder} {call.command}").split())
    kind = _KINDS.get(line.lead or "read", "other")
    if ended.code is None:
        return _Reading(f"{name} runs in the background", kind, None, action, "", "waiting")

    checks, tests = read_checks(line, ended)
    failing = [each.subject for each in checks if each.result == "failed"]
    if any(each.subject == "tests" for each in checks):
        kind = "test"
    no_match = (
        bool(ended.code)
        and not (failing or ended.timed_out)
        and line.found_nothing(ended.code, ended.output, excused=ended.excused)
    )
    failed = bool(failing or ended.code) and not no_match
    facts = Facts(
        command=digest(" ".join([folder, *(word for each in line.leaders for word in each.argv)])),
        checks=checks,
        edits=line.edits(failed=failed),
        change=None if failed else _substitution(line, folder),
        commits=line.commits(ended.output, failed=failed),
        sleeps=line.only_sleeps,
    )
    step = _Reading(name, kind, ended.code, action, "", tests=tests, facts=facts)
    if not checks and line.waits(ended.code):
        step.summary, step.kind, step.exit_code, step.outcome = f"{name} is waiting", "other", None, "waiting"
    elif failed:
        _note_failure(step, line, ended, key)
        _word_failure(step, ended, failing)
    elif no_match:
        step.summary, step.kind, step.exit_code = f"{shell} found no match", "read", 0
        step.result = denoise(ended.output)
    else:
        step.result = denoise(ended.output)
        _word_success(step, checks)
    return step


def _note_failure(step: _Reading, line: ShellLine, ended: Ending, key: str) -> None:
    """Find the error, and what makes a later failure the same one."""
    output = ended.output
    if line.prints_a_file and not line.running:
        # All else is the file's content.
        programs = {each.program for each, _ in line.parts} | {"bash", "sh", "zsh", "(eval)"}
        complaints = _COMPLAINT.findall(output)
        output = "\n".join(
            each for each in complaints if each.partition(":")[0].rpartition("/")[2] in programs
        )
    step.error = _TIMED_OUT if ended.timed_out else error_lines(output)
    signature = "" if ended.timed_out else error_signature(step.error)
    if step.tests and step.tests.failing:
        # Flags change how much a runner explains, but not which tests fail or the first thing wrong.
        signature = "\n".join([*sorted(step.tests.failing), error_signature(headline(step.error))])
    if signature:
        step.result = signature
    elif not ended.output.strip() and line.lead != "edit" and any(map(roles.writes, line.leaders)):
        # Where the output went to a file, nothing shows that two failures are the same.
        step.result = f"unseen {key}"
    else:
        step.result = step.error if ended.timed_out else denoise(ended.output)
    # An error that says nothing in particular is the same only for the same command.
    step.facts = replace(step.facts, error=digest(signature or f"{step.facts.command} {step.result}"))


def _word_failure(step: _Reading, ended: Ending, failing: list[Subject]) -> None:
    if ended.timed_out:
        step.summary, step.exit_code, step.outcome = f"{step.summary} timed out", None, "failure"
    elif ended.code:
        step.summary += f" failed with exit code {ended.code}"
    else:
        step.summary, step.exit_code, step.outcome = (
            f"{step.summary} reported {_FAILING[failing[0]]}",
            None,
            "failure",
        )


def _word_success(step: _Reading, checks: tuple[Check, ...]) -> None:
    """An exit code of 0 stands only if the line's check is known to have passed."""
    deciding = [each for each in checks if each.subject == "tests"] or checks
    if deciding and all(each.result == "unknown" for each in deciding):
        step.summary, step.exit_code = f"{step.summary} ran a check, but nothing shows that it passed", None
    else:
        step.summary += " succeeded"


def _substitution(line: ShellLine, folder: str) -> Change | None:
    """Read a lone `sed -i s/old/new/ FILE` as the edit that it is."""
    if line.lead != "edit" or len(line.leaders) != 1 or line.leaders[0].program not in ("sed", "perl"):
        return None
    argv = line.leaders[0].argv
    found = next(filter(None, (_SUBSTITUTION.fullmatch(word[:1000]) for word in argv)), None)
    if found is None:
        return None
    before, after = (digest(f"<{text}>".replace("\\", "")) for text in (found[2], found[3]))
    return Change(digest(posixpath.join(folder, argv[-1])), before, after)
