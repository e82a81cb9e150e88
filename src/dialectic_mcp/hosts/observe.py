"""What Claude Code reports after a tool call, as the facts of a check-in."""

import re
from typing import TYPE_CHECKING, NamedTuple

from dialectic_mcp.hosts.command_kinds import Role, known_name, role, writes
from dialectic_mcp.hosts.noise import bounded, denoise, plain, without_chance_names
from dialectic_mcp.hosts.shell import Command, commands

if TYPE_CHECKING:
    from dialectic_mcp.eisv.step import Kind, Outcome

_READING_TOOLS = frozenset(
    {"Read", "Glob", "Grep", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch"}
    | {"TodoRead", "TaskGet", "TaskList", "ListAgents", "ListMcpResourcesTool", "ReadMcpResourceTool"}
)
_EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_POLLING_TOOLS = frozenset(
    {"BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "ScheduleWakeup", "Sleep"}
)
# After a sleep, these ask whether something is ready yet.
_PROBES = frozenset(
    {"curl", "wget", "nc", "ping", "gh", "kubectl", "docker", "systemctl", "pg_isready", "kill"}
)
_CHECKS_PENDING = 8
_KINDS: "dict[Role, Kind]" = {"test": "test", "run": "run", "edit": "edit", "wait": "other"}

_EXIT = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\b\n?")
_INTERRUPTED = re.compile(
    rf"(?:{_EXIT.pattern})?(?:\[Request interrupted by user|The user doesn't want to (?:proceed|take))"
)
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
_TIMING_KEY = re.compile(r"duration|elapsed|timestamp", re.IGNORECASE)


class Observation(NamedTuple):
    """`action` and `result` are to be hashed. `summary` holds nothing of either, and may be stored."""

    summary: str
    kind: "Kind"
    # None where the event does not show it: the command still runs, or the line hides its status.
    exit_code: int | None
    action: str
    result: str
    # "waiting" for polling and background work; "failure" for tests that fail behind a hidden status.
    outcome: "Outcome" = "unknown"


class _Ending(NamedTuple):
    # None while the command runs in the background.
    code: int | None
    output: str
    # The host reports exit code 1 of grep, diff and the like as a success, with its meaning.
    excused: bool = False


def observe(event: object) -> Observation | None:
    """None for an event that says nothing about the agent's work."""
    if not isinstance(event, dict) or event.get("hook_event_name") not in (
        "PostToolUse",
        "PostToolUseFailure",
    ):
        return None
    tool, given, response = event.get("tool_name"), event.get("tool_input"), event.get("tool_response")
    if not isinstance(tool, str) or not tool or tool.startswith("mcp__dialectic__"):
        return None
    reply = response if isinstance(response, dict) else {}
    error = _flatten(event.get("error")) if event["hook_event_name"] == "PostToolUseFailure" else None
    if (
        event.get("is_interrupt") is True
        or reply.get("interrupted") is True
        or _INTERRUPTED.match(error or "")
    ):
        return None
    if tool == "Bash" and isinstance(given, dict) and isinstance(given.get("command"), str):
        ended = _ending(given, response, error)
        return _shell(given["command"], ended, _flatten(event.get("cwd")), _flatten(event.get("tool_use_id")))
    return _tool(tool, _flatten(given), _flatten(response) if error is None else error, error is not None)


def _ending(given: dict[str, object], response: object, error: str | None) -> _Ending:
    if error is not None:
        stated = _EXIT.match(error)
        return _Ending(int(stated[1]) or 1, error[stated.end() :]) if stated else _Ending(1, error)
    reply = response if isinstance(response, dict) else {}
    background = given.get("run_in_background") is True or bool(reply.get("backgroundTaskId"))
    output = _flatten([reply.get("stdout"), reply.get("stderr")] if reply else response)
    excused = bool(reply.get("returnCodeInterpretation"))
    return _Ending(None if background else int(excused), output, excused)


def _tool(tool: str, given: str, output: str, failed: bool) -> Observation:
    name = tool if re.fullmatch(r"[\w.-]{1,64}", tool, re.ASCII) else "A tool"
    kind: Kind = "read" if tool in _READING_TOOLS else "edit" if tool in _EDITING_TOOLS else "other"
    # In an edit, a changed address is the very point.
    action = (bounded if kind == "edit" else without_chance_names)(f"{tool} {given}")
    if tool in _POLLING_TOOLS:
        return Observation(f"{name} is waiting", kind, None, action, denoise(output), "waiting")
    summary = f"{name} {'failed' if failed else 'succeeded'}"
    return Observation(summary, kind, int(failed), action, denoise(output))


def _shell(line: str, ended: _Ending, folder: str, call_id: str) -> Observation:
    code, output, excused = ended
    parts = [(command, role(command)) for command in commands(line)]
    roles = {each for _, each in parts}
    lead = next((each for each in _KINDS if each in roles), None)
    kind: Kind = _KINDS[lead] if lead else "read"
    leaders = [command for command, each in parts if each == lead or (not lead and each != "glue")]
    program = known_name(leaders[0]) if leaders else None
    name = f"Bash ({program})" if program else "Bash"
    # The shell stays where a `cd` left it, and the same line in another folder is another action.
    action = " ".join(without_chance_names(f"Bash {folder} {line}").split())
    seen = Observation(name, kind, code, action, denoise(output))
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


def _by_report(seen: Observation, line: str, output: str) -> Observation:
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


def _flatten(value: object) -> str:
    """Any JSON value as text, whatever its depth and the order of its keys."""
    pieces: list[str] = []
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            for key in sorted((key for key in item if isinstance(key, str)), reverse=True):
                stack += [] if _TIMING_KEY.search(key) else [item[key], f"{key}:"]
        elif isinstance(item, list):
            stack += reversed(item)
        elif isinstance(item, int) and item.bit_length() > 64:
            pieces.append(hex(item))
        elif item is not None and item != "":
            pieces.append(str(item))
    return "\n".join(pieces)
