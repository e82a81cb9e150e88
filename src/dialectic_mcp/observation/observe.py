"""What a call that was made amounts to, as the facts of a check-in."""

import re

from dialectic_mcp.eisv.step import StepKind
from dialectic_mcp.observation.calls import Ending, ToolCall
from dialectic_mcp.observation.model import Done
from dialectic_mcp.observation.noise import bounded, denoise, plain, without_chance_names
from dialectic_mcp.shell.commands import Command, commands
from dialectic_mcp.shell.roles import Role, known_name, role, writes

# After a sleep, these ask whether something is ready yet.
_PROBES = frozenset(
    {"curl", "wget", "nc", "ping", "gh", "kubectl", "docker", "systemctl", "pg_isready", "kill"}
)
_CHECKS_PENDING = 8
_KINDS: "dict[Role, StepKind]" = {"test": "test", "run": "run", "edit": "edit", "wait": "other"}

_TESTS_FAILED = re.compile(
    r"(?<![\w.])[1-9]\d{0,8} (?:failed|failing|failures?|errors? in)\b|^(?:--- )?FAIL(?:ED)?\b"
    r"|test result: FAILED",
    re.MULTILINE,
)
_TESTS_PASSED = re.compile(
    r"(?<![\w.])[1-9]\d{0,8} (?:passed|passing|(?:tests?|examples?), 0 failures)\b|^OK(?:$| \()|^ok +\t",
    re.MULTILINE,
)
_TROUBLE = re.compile(r"error\b|\bfail|traceback|no such file|not found|permission denied", re.IGNORECASE)
_KINDS_OF_TOOLS: dict[str, StepKind] = {"read": "read", "edit": "edit"}


def observe(call: ToolCall, folder: str) -> Done | None:
    """Read a finished call. One that says nothing about the agent's work gives None."""
    if call.ending is None or call.purpose == "server":
        return None
    if call.purpose == "shell" and call.command:
        return _shell(call.command, call.ending, folder, call.id)
    return _tool(call, call.ending)


def _tool(call: ToolCall, ended: Ending) -> Done:
    name = call.tool if re.fullmatch(r"[\w.-]{1,64}", call.tool, re.ASCII) else "A tool"
    kind = _KINDS_OF_TOOLS.get(call.purpose, "other")
    # In an edit, a changed address is the very point.
    action = (bounded if kind == "edit" else without_chance_names)(f"{call.tool} {call.arguments}")
    if call.purpose == "poll":
        return Done(f"{name} is waiting", kind, None, action, denoise(ended.output), "waiting")
    summary = f"{name} {'failed' if ended.code else 'succeeded'}"
    return Done(summary, kind, int(bool(ended.code)), action, denoise(ended.output))


def _shell(line: str, ended: Ending, folder: str, call_id: str) -> Done:
    code, output, excused = ended.code, ended.output, ended.excused
    parts = [(command, role(command)) for command in commands(line)]
    roles = {each for _, each in parts}
    lead = next((each for each in _KINDS if each in roles), None)
    kind: StepKind = _KINDS[lead] if lead else "read"
    leaders = [command for command, each in parts if each == lead or (not lead and each != "glue")]
    program = known_name(leaders[0]) if leaders else None
    name = f"Bash ({program})" if program else "Bash"
    # The shell stays where a `cd` left it, and the same line in another folder is another action.
    action = " ".join(without_chance_names(f"Bash {folder} {line}").split())
    seen = Done(name, kind, code, action, denoise(output))
    if code is None:
        return seen._replace(summary=f"{name} runs in the background", outcome="waiting")
    if _polls(parts, code):
        return seen._replace(summary=f"{name} is waiting", kind="other", exit_code=None, outcome="waiting")
    if code and _found_nothing(parts, code, seen.result, excused):
        return seen._replace(summary="Bash found no match", kind="read", exit_code=0)
    if code:
        # Where the output went to a file, nothing shows that two failures are the same.
        unseen = not seen.result and lead != "edit" and any(map(writes, leaders))
        result = f"unseen {call_id}" if unseen else seen.result
        return seen._replace(summary=f"{name} failed with exit code {code}", result=result)
    if kind == "test" and not all(command.decides for command in leaders):
        return _by_report(seen, line, plain(output))
    return seen._replace(summary=f"{name} succeeded")


def _by_report(seen: Done, line: str, output: str) -> Done:
    """The line hides the tests' exit code, as `pytest | tail` does, so their own report counts."""
    name = seen.summary
    if _TESTS_FAILED.search(output):
        return seen._replace(summary=f"{name} reported failing tests", exit_code=None, outcome="failure")
    if (passed := _TESTS_PASSED.search(output)) and passed[0] not in line:
        return seen._replace(summary=f"{name} reported passing tests")
    return seen._replace(summary=f"{name} ran tests, but the line hides their exit code", exit_code=None)


def _polls(parts: list[tuple[Command, Role]], code: int) -> bool:
    working = [command for command, each in parts if each in ("test", "run", "edit")]
    if code == _CHECKS_PENDING and working and working[-1].argv[:3] == ("gh", "pr", "checks"):
        return True
    return any(each == "wait" for _, each in parts) and all(command.program in _PROBES for command in working)


def _found_nothing(parts: list[tuple[Command, Role]], code: int, output: str, excused: bool) -> bool:
    """Whether the exit code is a search's "no", and not the failure of something before it."""
    working = [(command, each) for command, each in parts if each != "glue"]
    if not working:
        return excused
    last, last_role = working[-1]
    # As in `ls *.lock 2>/dev/null`: whoever discards the error expects that nothing may be there.
    if all(each in ("question", "read") for _, each in working) and ("2>", "/dev/null") in last.redirects:
        return True
    through_xargs = code == 123 and "xargs" in last.words and not output
    if not (code == 1 or through_xargs):
        return False
    if not (excused or last_role == "question"):
        # As in `grep x file && cat file`.
        roles = {each for _, each in working}
        return not output and "question" in roles and roles <= {"question", "read"}
    may_not_have_run = any(command.after == "&&" for command, _ in parts if command is not last)
    return not (may_not_have_run and _TROUBLE.search(output))
