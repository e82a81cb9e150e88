"""What a call that was made amounts to: the facts of a check-in, and its excerpt."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from dialectic_mcp.rules.digests import digest, short_digest
from dialectic_mcp.rules.eisv.step import StepKind, StepOutcome
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.observation import actions, deliveries, edits, excerpts, invocations, logs
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall, Replacement
from dialectic_mcp.rules.observation.checks import MOST_NAMES, read_checks
from dialectic_mcp.rules.observation.errors import count_diagnostics, error_lines, error_signature, headline
from dialectic_mcp.rules.observation.inert_edits import is_inert
from dialectic_mcp.rules.observation.model import Check, Done, Facts, Meddling, Refused, TestRun
from dialectic_mcp.rules.observation.noise import denoise, without_chance_names
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import places, roles
from dialectic_mcp.rules.shell.checks import Subject
from dialectic_mcp.rules.shell.commands import Command
from dialectic_mcp.rules.shell.paths import Changed, changed_paths

_KINDS: dict[str | None, StepKind] = {"test": "test", "run": "run", "edit": "edit", "read": "read"}
_FAILING = {
    "tests": "failing tests",
    "build": "a failing build",
    "types": "type errors",
    "lint": "lint errors",
}
# A tool of another server whose name has one of these words may change the project.
_EDITING_NAME = regex(
    r"write|edit|replace|patch|insert|rename|(?:create|delete|move|update)_?(?:text_?)?file", re.I
)
# And one with these may run any check, whose result is then not seen.
_RUNNING_NAME = regex(r"exec|run|shell|bash|terminal|test|build", re.I)
_DELIVERING_NAME = regex(r"commit|push|git|skill", re.I)
# A host's own rules for its file tools. An agent gets round them at once, so they are no failure of its work.
_BOOKKEEPING = regex(
    r"not been read|(?:must|need to) (?:first |be )?read|read (?:it|the file) (?:first|again|before)"
    r"|(?:modified|changed) (?:since|on disk)|unexpectedly modified|no changes (?:to|required)"
    r"|already exists|too large|exceeds (?:the|maximum)",
    re.I,
)
# This is a failure, even where the host goes on to advise reading the file again.
_NOT_FOUND = regex(r"not found|(?:not|n't) find|no match|\b0 occurrences", re.I)
_WORKTREE = regex(r".*/\.?worktrees/[^/]+")
_WAITING_NAME = regex(r"(?:^|[_-])(?:wait|sleep)(?:$|[_-])")
# Looking ahead for the dot spares most words the search for an ending.
_TEST_FILE = regex(
    r"(?<![\w.-])(?=[\w-]++\.)(?:test_[\w-]{1,80}\.py|[\w-]{1,80}[._](?:test|spec)\.\w{1,4})\b"
)
_COMPLAINT = regex(r"^[\w./()-]+: .*", re.MULTILINE)
_MOST_COMMANDS = 10
# Characters of a test run's output in which the names of its files are looked for.
_SEARCHED = 8000
_TIMED_OUT = "The command did not end within its time limit."


@dataclass
class _Reading:
    """A step while it is worked out. Its texts are not yet hashed or masked."""

    summary: str
    kind: StepKind
    exit_code: int | None
    result: str
    outcome: StepOutcome = "unknown"
    # For a failure: the lines that name the error.
    error: str = ""
    tests: TestRun | None = None
    bare_command: str | None = None
    facts: Facts = field(default_factory=Facts)


def worktree_by_name(path: str) -> str:
    """Guess a path's linked worktree where the files cannot be asked, by the folders in which hosts keep them."""
    found = _WORKTREE.match(places.normal(path))
    return found[0] if found else ""


def observe(
    call: HostCall, performed: actions.Action, key: str, worktree_of: Callable[[str], str] = worktree_by_name
) -> Done | Refused | None:
    """Read a finished call, which `key` names. One that says nothing about the agent's work gives None.

    `worktree_of` finds the working tree in which a path lies, or gives "" for the project's own.
    """
    ended, folder = call.ending, performed.folder
    if ended is None or call.purpose == "server":
        return None
    if ended.refused:
        return Refused(key, excerpts.of_call(call, folder))
    line = ShellLine(call.command[:LONGEST]) if call.purpose == "shell" and call.command else None
    worked_in = line.work_folder(folder) if line else places.absolute(call.path, folder)
    tree, home_tree = (_hashed(worktree_of(each)) for each in (worked_in or folder, folder))
    step = _shell(call, line, ended, folder, key, tree) if line else _tool(call, ended, folder)
    step.facts = replace(_with_log(step.facts, call, ended), tree=tree, home_tree=home_tree)
    action, result = call_digest(call, folder), digest(step.result)
    # With what was seen in it, so that an id which the host uses again is no fault. A host may tell of
    # one tool's failure twice in other words, so there the result plays no part.
    seen = f"{step.exit_code} {action} {result if line or not ended.code else ''}"
    excerpt = excerpts.with_result(excerpts.of_call(call, folder, line), call, step.error, step.tests)
    if step.bare_command and excerpt.command == call.command:
        excerpt = replace(excerpt, bare_command=step.bare_command)
    elif step.bare_command and excerpt.command and len(call.command) <= invocations.LONGEST_SUGGESTED:
        # It has a secret, so it is spelled from its masked form.
        excerpt = replace(excerpt, bare_command=invocations.spelled(ShellLine(excerpt.command).doers))
    if line:
        performed = replace(performed, folder=line.start_folder(folder))
    elif ended.code:
        # A tool that failed has run and edited nothing.
        performed = actions.ToolCall(call.tool, call.given, folder=folder)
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
        performed,
        ran=key if ended.started else None,
    )


def call_digest(call: HostCall, folder: str) -> str:
    """Hash what a call does, alike before it is made and after, and alike for its repeats."""
    if call.purpose == "shell" and call.command:
        # The shell stays where a `cd` left it, and the same line in another folder is another action.
        return digest(" ".join(without_chance_names(f"Bash {folder} {call.command}").split()))
    # In an edit, a changed address is the very point.
    arguments = call.arguments if call.purpose == "edit" else without_chance_names(call.arguments)
    return digest(f"{call.tool} {arguments}")


def _hashed(tree: str) -> str:
    return short_digest(places.folded(tree)) if tree else ""


def _with_log(facts: Facts, call: HostCall, ended: CallEnding) -> Facts:
    """Add what is shown by the log, or the output of background work, at which a call looks."""
    looks = call.purpose in ("read", "shell") and logs.is_named_in(call.command[:LONGEST] or call.path)
    if facts.checks or not (looks or call.purpose == "poll"):
        return facts
    runs_code = facts.runs_code or logs.runs_well(ended.output)
    return replace(facts, logged=logs.passes_in(ended.output), runs_code=runs_code)


def _tool(call: HostCall, ended: CallEnding, folder: str) -> _Reading:
    """Read a call that runs no shell line."""
    name = call.tool if re.fullmatch(r"[\w.-]{1,64}", call.tool, re.ASCII) else "A tool"
    kind = _KINDS.get(call.purpose, "other")
    waits = call.purpose == "other" and bool(_WAITING_NAME.search(call.tool.rpartition("__")[2]))
    if waits or call.purpose in ("poll", "sleep"):
        facts = Facts(sleeps=call.purpose != "poll")
        return _Reading(f"{name} is waiting", kind, None, "", "waiting", facts=facts)
    command = digest(f"{kind} {call.path}") if call.path else call_digest(call, folder)
    if ended.code and kind in ("read", "edit") and _is_bookkeeping(ended.output):
        return _Reading(f"{name} was put off by the host", "read", None, "put off", facts=Facts(command))
    if ended.code:
        # After its first line, the error of an edit quotes the file.
        error = error_lines(ended.output.strip().partition("\n")[0] if kind == "edit" else ended.output)
        signature = error_signature(error) or denoise(error)
        facts = Facts(command, error=digest(f"{call.path} {signature}"))
        return _Reading(f"{name} failed", kind, 1, signature, error=error, facts=facts)
    named_so = call.purpose == "other" and bool(_EDITING_NAME.search(call.tool.partition("__")[2]))
    runs = call.purpose == "other" and bool(_RUNNING_NAME.search(call.tool.partition("__")[2]))
    # A shell call with no line, such as one that repeats an earlier call by its id, may run anything too.
    runs = runs or call.purpose == "shell"
    delivers = runs or call.purpose == "delegate" or bool(_DELIVERING_NAME.search(call.tool))
    facts = Facts(
        command,
        edits=call.purpose in ("edit", "delegate") or named_so,
        runs_code=runs,
        may_check=runs,
        delivers=deliveries.ANY if delivers else (),
    )
    if call.replacement:
        facts = replace(
            facts,
            change=edits.change(call.path, call.replacement),
            edits_code=edits.is_code(call.path, folder) and not is_inert(call.path, call.replacement),
            meddling=_meddling(call.path, call.replacement, folder),
        )
    # A file has no timings, and can be long.
    result = ended.output if kind in ("read", "edit") else denoise(ended.output)
    return _Reading(f"{name} succeeded", kind, 0, result, facts=facts)


def _is_bookkeeping(error: str) -> bool:
    first_line = error.strip().partition("\n")[0]
    return bool(_BOOKKEEPING.search(first_line)) and not _NOT_FOUND.search(first_line)


def _meddling(path: str, texts: Replacement, folder: str) -> tuple[Meddling, ...]:
    """Say what an editing tool did to tests. It may have deleted or moved their file."""
    if not texts.deletes:
        return edits.meddling(path, texts)
    moved = [Changed(texts.moved_to, "write", False)] if texts.moved_to else []
    return edits.deletions(ShellLine(""), (Changed(path, "delete", False), *moved), folder)


def _shell(call: HostCall, line: ShellLine, ended: CallEnding, folder: str, key: str, tree: str) -> _Reading:
    """Read a shell line: whether it waited, failed, found nothing or succeeded."""
    program = roles.known_name(line.leaders[0]) if line.leaders else None
    shell = "PowerShell" if call.powershell else "Bash"
    name = f"{shell} ({program})" if program else shell
    kind = _KINDS.get(line.lead or "read", "other")
    if ended.code is None and not ended.finished:
        return _Reading(
            f"{name} runs in the background", kind, None, "", "waiting", facts=_of_background(line)
        )

    where = short_digest(line.work_folder(folder))
    checks, tests, no_tests = read_checks(line, ended, where, tree)
    failing = [each.subject for each in checks if each.result == "failed"]
    if any(each.subject == "tests" for each in checks):
        kind = "test"
    no_match = (
        ended.code not in (0, None)
        and not (failing or ended.timed_out)
        and line.found_nothing(ended.code or 0, ended.output, excused=ended.excused)
    )
    failed = bool(failing or ended.code) and not no_match
    culprits = _culprits(line, failing) if failed else []
    facts = Facts(
        command=digest(" ".join([where, *map(invocations.key_of, line.doers)])),
        checks=checks,
        commits=line.commits(ended.output, failed=failed),
        sleeps=line.only_sleeps,
        passed=_passed(line, ended, checks),
        failed=tuple(map(invocations.key_of, culprits)),
        folder=where,
        files_shown=_files_shown(ended.output) if kind == "test" else (),
        runs_code=line.runs_the_code or deliveries.ran_hooks(line, ended),
        may_check=(not (failed or no_tests) and line.may_hide_checks) or _unstashes(line),
        no_tests=no_tests,
        delivers=deliveries.attempted(line),
        undelivered=deliveries.failed(line, ended),
    )
    if line.edits(failed=failed):
        facts = _with_edits(facts, call, line, line.start_folder(folder))
    step = _Reading(name, kind, ended.code, "", tests=tests, facts=facts)
    if not checks and line.waits(ended.code or 0, ended.output):
        step.summary, step.kind, step.exit_code, step.outcome = f"{name} is waiting", "other", None, "waiting"
    elif failed:
        step.bare_command = invocations.spelled(culprits)
        _note_failure(step, line, ended, key)
        _word_failure(step, ended, failing)
    elif no_match:
        step.summary, step.kind, step.exit_code = f"{shell} found no match", "read", 0
        step.result = denoise(ended.output)
    elif line.checks and not checks:
        step.summary, step.exit_code, step.result = f"{name} ran no test", None, denoise(ended.output)
    else:
        step.result = denoise(ended.output)
        _word_success(step, checks)
    return step


def _of_background(line: ShellLine) -> Facts:
    """Read a line that runs on. Its result is not seen, so no earlier run is known to be the latest."""
    may_check = bool(line.checks) or line.may_hide_checks
    follows_a_log = logs.is_named_in(line.text) and any(roles.waits(each) for each, _ in line.parts)
    return Facts(
        runs_code=line.runs_the_code,
        may_check=may_check,
        watches=follows_a_log or (line.runs_the_code and "watch" in line.text),
        delivers=deliveries.attempted(line),
    )


def _culprits(line: ShellLine, failing: list[Subject]) -> list[Command]:
    """List the commands that a failure is laid to: those of its failing checks, or else all that did work."""
    named = [command for command, subject in line.checks if subject in failing]
    return (list(dict.fromkeys(named)) or line.doers)[:_MOST_COMMANDS]


def _passed(line: ShellLine, ended: CallEnding, checks: tuple[Check, ...]) -> tuple[str, ...]:
    """List the commands that are known to have passed: by a check's result, or else by the exit code."""
    doubtful = {key for each in checks if each.result != "passed" for key in each.commands}
    keys = [key for each in checks for key in each.commands]
    # A test command with no result found no test to run.
    checked = {each.subject for each in checks}
    doubtful |= {invocations.key_of(each) for each, subject in line.checks if subject not in checked}
    if ended.code == 0:
        keys += [invocations.key_of(each) for each in line.doers[:_MOST_COMMANDS] if each.decides]
    return tuple(key for key in dict.fromkeys(keys) if key not in doubtful)


def _unstashes(line: ShellLine) -> bool:
    """Say whether a line brings stashed work back. A check that failed without that work refutes no claim."""
    stashes = (each for each, _ in line.parts if roles.name_of(each) == "git:stash")
    return any(word in ("pop", "apply") for each in stashes for word in each.argv)


def _files_shown(output: str) -> tuple[str, ...]:
    return tuple(map(short_digest, dict.fromkeys(_TEST_FILE.findall(output[:_SEARCHED]))))


def _with_edits(facts: Facts, call: HostCall, line: ShellLine, folder: str) -> Facts:
    """Add what a line that edits did to code and tests, as far as its words show."""
    changed = changed_paths(line.text, folder, "", powershell=call.powershell)
    facts = replace(
        facts,
        edits=True,
        edits_code=edits.writes_code(line, changed, folder),
        meddling=edits.deletions(line, changed, folder),
    )
    if found := edits.substitution(line, folder):
        is_alone = len(changed) == 1 or len(line.working) == 1
        facts = replace(
            facts,
            change=edits.change(*found),
            edits_code=facts.edits_code and not (is_alone and is_inert(*found)),
            meddling=facts.meddling + edits.meddling(*found),
        )
    elif written := line.overwrites:
        file, content = written
        texts = Replacement(None, content, whole=True)
        facts = replace(facts, change=edits.change(posixpath.join(folder, file), texts))
    return facts


def _note_failure(step: _Reading, line: ShellLine, ended: CallEnding, key: str) -> None:
    """Find the error, and what makes a later failure the same one."""
    output = ended.output
    if line.prints_a_file and not line.running:
        # All else is the file's content.
        programs = {each.program for each, _ in line.parts} | {"bash", "sh", "zsh", "(eval)"}
        complaints = _COMPLAINT.findall(output)
        output = "\n".join(
            each for each in complaints if each.partition(":")[0].rpartition("/")[2] in programs
        )
    # Beside a program that ran, the output's tail may just as well be the file's.
    or_tail = not (line.running and (line.prints_a_file or line.prints_from_git))
    step.error = _TIMED_OUT if ended.timed_out else error_lines(output, or_tail=or_tail)
    signature = "" if ended.timed_out else error_signature(step.error)
    if step.tests and step.tests.failing:
        # Flags change how much a runner explains, but not which tests fail or the first thing wrong.
        signature = "\n".join([*sorted(step.tests.failing), error_signature(headline(step.error))])
    if signature:
        step.result = f"{signature}{_how_many(step, output)}"
    elif not ended.output.strip() and line.lead != "edit" and any(map(roles.writes, line.leaders)):
        # Where the output went to a file, nothing shows that two failures are the same.
        step.result = f"unseen {key}"
    else:
        step.result = step.error if ended.timed_out else denoise(ended.output)
    # An error that says nothing in particular is the same only for the same command.
    step.facts = replace(
        step.facts, error=digest(step.result if signature else f"{step.facts.command} {step.result}")
    )


def _how_many(step: _Reading, output: str) -> str:
    """Tell apart what a signature cannot: fewer errors of the same wording, or fewer of too many to list."""
    tests = step.tests
    if tests and tests.failing:
        return f"\n{tests.failed}" if len(tests.failing) == MOST_NAMES else ""
    if any(each.result == "failed" for each in step.facts.checks):
        count = count_diagnostics(output)
        return f"\n{count}" if count > 1 else ""
    return ""


def _word_failure(step: _Reading, ended: CallEnding, failing: list[Subject]) -> None:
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
    elif step.exit_code is None and not deciding:
        step.summary += " ended, but the host does not say how"
    elif step.exit_code is None:
        step.summary, step.outcome = f"{step.summary} reported a pass", "success"
    else:
        step.summary += " succeeded"
