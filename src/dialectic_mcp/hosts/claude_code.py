"""Claude Code: its hook events, its tools and its answers."""

import json
import re
from collections.abc import Mapping
from typing import Any

from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.hosts.payloads import command_in, flatten, json_object, pick, text_at
from dialectic_mcp.observation.calls import Ending, Purpose, ToolCall
from dialectic_mcp.observation.model import Answer

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"

_TOOLS: dict[Purpose, str] = {
    "shell": "Bash",
    "read": "Read Glob Grep LS LSP NotebookRead WebFetch WebSearch ToolSearch TodoRead TaskGet TaskList "
    "ListAgents ListMcpResourcesTool ReadMcpResourceTool",
    "edit": "Edit MultiEdit Write NotebookEdit",
    "poll": "BashOutput TaskOutput AgentOutputTool Monitor ScheduleWakeup Sleep",
}
_PURPOSES = {tool: purpose for purpose, tools in _TOOLS.items() for tool in tools.split()}
_OWN_TOOL = re.compile(r"mcp__dialectic__[a-z]+(?:_[a-z]+)*")
# With these a held agent can still read, find the review tools, ask the user and end its turn.
_HARMLESS = frozenset(
    "Read Glob Grep LS NotebookRead ToolSearch AskUserQuestion StructuredOutput SubagentHandback".split()
)
_RESOURCE_TOOLS = ("ListMcpResourcesTool", "ReadMcpResourceTool")

_EXIT = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\b\n?")
_INTERRUPTED = re.compile(
    rf"(?:{_EXIT.pattern})?(?:\[Request interrupted by user|The user doesn't want to (?:proceed|take))"
)


class ClaudeCode(Host):
    name = "claude-code"
    hook_events: tuple[str, ...] = (BEFORE, AFTER, FAILED)

    def parse(self, raw: bytes) -> HostEvent:
        text = raw.decode("utf-8-sig", errors="replace")
        if (fields := json_object(text)) is not None:
            return read_event(fields)
        picked = {key: pick(text, key) for key in ("hook_event_name", "tool_name")}
        fault = "the event is cut short, too large or not a JSON object" if raw else "no event came on stdin"
        return _faulty({**picked, "tool_input": {"command": pick(text, "command")}}, fault)

    def render(self, event: HostEvent, answer: Answer) -> bytes:
        output: dict[str, Any] = {}
        if answer.denial:
            decision = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
            output["hookSpecificOutput"] = {"hookEventName": BEFORE, **decision}
        elif answer.advice:
            output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.advice}
        if answer.notice:
            output["systemMessage"] = answer.notice
        return json.dumps(output).encode() if output else b""

    def conversation_of_server(self, variables: Mapping[str, str]) -> str | None:
        return variables.get("CLAUDE_CODE_SESSION_ID")

    def call_id(self, meta: Mapping[str, Any]) -> str | None:
        return text_at(meta, "claudecode/toolUseId") or None


def read_event(fields: dict[str, Any]) -> HostEvent:
    """Read an event that is a JSON object."""
    name = text_at(fields, "hook_event_name")
    if not name:
        return _faulty(fields, "the event has no hook_event_name")
    if name not in (BEFORE, AFTER, FAILED):
        return HostEvent(name, None)
    if not text_at(fields, "tool_name"):
        return _faulty(fields, "the event has no tool_name")
    where = (text_at(fields, "session_id"), text_at(fields, "agent_id"), text_at(fields, "cwd"))
    if name == BEFORE:
        return HostEvent(name, "before", *where, calls=(_call(fields),))
    ending = _ending(fields, failed=name == FAILED)
    return HostEvent(name, "after", *where, calls=(_call(fields, ending),) if ending else ())


def _faulty(fields: dict[str, Any], fault: str) -> HostEvent:
    """An event with no name may be one before a call, so its command is still guarded."""
    name = text_at(fields, "hook_event_name")
    if name in (BEFORE, ""):
        return HostEvent(name, "before", calls=(_call(fields),), fault=fault)
    return HostEvent(name, "after" if name in (AFTER, FAILED) else None, fault=fault)


def _call(fields: dict[str, Any], ending: Ending | None = None) -> ToolCall:
    key, tool, given = text_at(fields, "tool_use_id"), text_at(fields, "tool_name"), fields.get("tool_input")
    if _OWN_TOOL.fullmatch(tool):
        return ToolCall(key, tool, "server", harmless=True, ending=ending)
    own_resource = tool in _RESOURCE_TOOLS and text_at(given, "server") == "dialectic"
    harmless = own_resource or tool in _HARMLESS
    return ToolCall(
        key, tool, _PURPOSES.get(tool, "other"), command_in(given), flatten(given), harmless, ending
    )


def _ending(fields: dict[str, Any], *, failed: bool) -> Ending | None:
    """Read how a call ended. One that the user interrupted has no ending."""
    response, given = fields.get("tool_response"), fields.get("tool_input")
    reply = response if isinstance(response, dict) else {}
    error = flatten(fields.get("error")) if failed else ""
    if fields.get("is_interrupt") is True or reply.get("interrupted") is True or _INTERRUPTED.match(error):
        return None
    if _PURPOSES.get(fields["tool_name"]) != "shell":
        return Ending(1, error) if failed else Ending(0, flatten(response))
    if failed:
        stated = _EXIT.match(error)
        return Ending(int(stated[1]) or 1, error[stated.end() :]) if stated else Ending(1, error)
    output = flatten([reply.get("stdout"), reply.get("stderr")] if reply else response)
    if reply.get("backgroundTaskId") or (isinstance(given, dict) and given.get("run_in_background") is True):
        return Ending(None, output)
    excused = bool(reply.get("returnCodeInterpretation"))
    return Ending(int(excused), output, excused)
