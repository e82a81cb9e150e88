"""Cursor: its hook events, its tools, its answers and its files. Written from its docs, and not tried on it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectic_mcp.hosts import own_tools, patches
from dialectic_mcp.hosts.host import (
    HookShape,
    HostEvent,
    Moment,
    Variables,
    without_our_variables,
)
from dialectic_mcp.hosts.json_host import Fields, JsonHost, home_of, is_on_windows, purposes
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.hosts.payloads import (
    command_in,
    flatten,
    json_object,
    path_in,
    path_of_uri,
    replacement_in,
    text_at,
    unpacked,
)
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer

_MOMENTS: dict[str, Moment] = {
    "preToolUse": "before",
    "postToolUse": "after",
    "postToolUseFailure": "after",
    "beforeSubmitPrompt": "request",
    # `stop` can send the agent back, but only this event has its words.
    "afterAgentResponse": "message",
    "stop": "turn_end",
    "sessionStart": "start",
}
# For a hook that was written for Claude Code, should Cursor keep the event's name.
_CLAUDES_NAMES = {
    "PreToolUse": "preToolUse",
    "PostToolUse": "postToolUse",
    "PostToolUseFailure": "postToolUseFailure",
    "UserPromptSubmit": "beforeSubmitPrompt",
    "Stop": "stop",
    "SessionStart": "sessionStart",
}
_READING = "Read Grep Glob LS List SemanticSearch ReadLints"
_PURPOSES = purposes(
    shell="Shell",
    read=f"{_READING} WebFetch WebSearch",
    edit="Write Edit StrReplace EditNotebook Delete ApplyPatch",
    poll="Await",
    delegate="Task",
)
_HARMLESS = frozenset(f"{_READING} AskQuestion".split())
_EXIT = re.compile(r"\bexit(?:ed with)? code:? (-?\d{1,10})\b", re.IGNORECASE)


class Cursor(JsonHost):
    name = "cursor"
    client = "cursor-vscode"
    moments = _MOMENTS
    hook_events = tuple(_MOMENTS)
    shell_tool = "Shell"
    speaks_apart = True
    # It may take empty output for invalid JSON, and block the call.
    silence = b"{}"
    hook_shape = HookShape(grouped=False)
    project_files = (".cursor/mcp.json",)
    next_step = "Restart Cursor."

    def recognises(self, fields: Mapping[str, Any]) -> bool:
        return "cursor_version" in fields or text_at(fields, "hook_event_name") in _MOMENTS

    def event_of(self, fields: Fields) -> HostEvent:
        name = text_at(fields, "hook_event_name")
        return super().event_of({**fields, "hook_event_name": _CLAUDES_NAMES.get(name, name)})

    def read(self, name: str, fields: Fields) -> HostEvent:
        moment, project, given = _MOMENTS[name], _project(fields), unpacked(fields.get("tool_input"))
        folder = _folder(fields)
        folder = path_in(folder, text_at(given, "working_directory")) or folder
        event = HostEvent(name, moment, _conversation(fields), folder=folder, project=project)
        if moment == "start":
            return event
        if moment in ("request", "message"):
            return replace(event, text=text_at(fields, "prompt") or text_at(fields, "text"))
        if moment == "turn_end":
            interrupted = fields.get("status") in ("aborted", "error")
            return replace(event, moment=None if interrupted else moment)
        calls = self.calls(fields)
        if moment == "before":
            return replace(event, calls=calls, new_input=own_tools.tagged(calls, given))
        ending = _failure(calls[0], fields) if name == "postToolUseFailure" else _success(calls[0], fields)
        return replace(event, calls=patches.ended(calls, ending) if ending else ())

    def calls(self, fields: Fields) -> tuple[HostCall, ...]:
        tool, given = text_at(fields, "tool_name"), unpacked(fields.get("tool_input"))
        # The event need not name the server, and then the tool's name has to do.
        server = text_at(fields, "mcp_server_name")
        if own_tools.is_own(tool, "MCP:") and server.rpartition("-")[2] in ("", own_tools.SERVER):
            return (own_tools.own_call(tool, given, self.name, _conversation(fields)),)
        key, folder, purpose = text_at(fields, "tool_use_id"), _folder(fields), _PURPOSES.get(tool, "other")
        if tool.startswith("MCP:"):
            return (served_call(key, server.removeprefix("user-"), tool.removeprefix("MCP:"), given),)
        path = text_at(given, "file_path") or text_at(given, "path") or text_at(given, "target_file")
        if tool == "ApplyPatch" and (edits := patches.edits_in(flatten(given), key, tool, folder)):
            return edits
        call = HostCall(
            key,
            tool,
            purpose,
            "" if purpose == "edit" else command_in(given),
            flatten(given),
            tool in _HARMLESS,
            path=path_in(folder, path),
            replacement=replacement_in(given, deletes=tool == "Delete") if purpose == "edit" else None,
            powershell=purpose == "shell" and is_on_windows(folder),
        )
        return (call,)

    def write(self, event: HostEvent, answer: "Answer") -> Fields:
        # It does not enforce "ask", and shows the user a message only with a denial.
        if reason := answer.denial or answer.question:
            shown = answer.stop or answer.notice or reason
            return {"permission": "deny", "agent_message": reason, "user_message": shown}
        output = {
            "updated_input": event.new_input,
            "additional_context": answer.advice,
            "followup_message": answer.send_back,
        }
        return {key: value for key, value in output.items() if value}

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        return tuple(f"{each}/.cursor/hooks.json" for each in (home_of(variables), folder) if each)

    def usual_file(self) -> Path:
        return Path.home() / ".cursor" / "mcp.json"

    def hooks_file(self, named: Path | None = None) -> Path | None:
        folder = self.server_file(named).parent
        return folder / "hooks.json" if folder.name == ".cursor" else None

    def server_variables(self, variables: Variables) -> Variables:
        return without_our_variables(variables)

    def hook_variables(self, variables: Variables) -> Variables:
        return without_our_variables(variables)


def _conversation(fields: Fields) -> str:
    return text_at(fields, "conversation_id") or text_at(fields, "session_id")


def _folder(fields: Fields) -> str:
    return path_of_uri(text_at(fields, "cwd")) or _project(fields)


def _project(fields: Fields) -> str:
    """Return the workspace's folder that the call is in, or else its first."""
    listed = fields.get("workspace_roots")
    roots = (
        [path_of_uri(each) for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    )
    folder = path_of_uri(text_at(fields, "cwd"))
    around = [each for each in roots if f"{folder}/".startswith(f"{each.rstrip('/')}/")]
    return next(iter(around + roots), "")


def _success(call: HostCall, fields: Fields) -> CallEnding:
    said = fields.get("tool_output")
    result = (json_object(said) if isinstance(said, str) else said) or {}
    result = result if isinstance(result, dict) else {}
    if call.purpose != "shell":
        failed = result.get("isError") is True
        return CallEnding(
            int(failed), "" if call.purpose == "edit" and not failed else flatten(result or said)
        )
    output = flatten([result.get(key) for key in ("stdout", "output", "stderr")] if result else said)
    code = result.get("exitCode")
    return CallEnding(code if isinstance(code, int) else None, output, finished=True)


def _failure(call: HostCall, fields: Fields) -> CallEnding | None:
    """Read an error. A call that was interrupted has no ending."""
    error, kind = text_at(fields, "error_message"), fields.get("failure_type")
    if fields.get("is_interrupt") is True:
        return None
    if kind == "permission_denied" or error.startswith("Dialectic: "):
        return CallEnding(1, "", refused=True)
    stated = _EXIT.search(error) if call.purpose == "shell" else None
    return CallEnding((int(stated[1]) if stated else 0) or 1, error, timed_out=kind == "timeout")
