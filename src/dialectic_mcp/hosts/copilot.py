"""Copilot CLI: its hook events, its tools, its answers and its files.

The spelling of an event in a hook's entry picks the payload. `install` uses the ones with Claude Code's names,
which a project's hooks for Claude Code get too. An event in Copilot's own spelling is read as one of those.
"""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectic_mcp.hosts import own_tools, patches, settings_files
from dialectic_mcp.hosts.host import (
    Diagnosis,
    HookShape,
    HostEvent,
    InstalledHook,
    Moment,
    folder_from,
)
from dialectic_mcp.hosts.json_host import Fields, JsonHost, claudes_answer, home_of, purposes
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.hosts.payloads import (
    command_in,
    flatten,
    last_entry,
    object_at,
    path_in,
    replacement_in,
    text_at,
    unpacked,
)
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer

_MOMENTS: dict[str, Moment] = {
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "UserPromptSubmit": "request",
    "Stop": "turn_end",
    "SessionStart": "start",
}
# An event in Copilot's own spelling has no name. The first of these fields that it has tells which it is.
_OWN_EVENTS = {
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "stopReason": "Stop",
    "prompt": "UserPromptSubmit",
}
_READING = "Read Grep Glob view grep rg glob list_bash list_powershell list_agents tool_search_tool"
_PURPOSES = purposes(
    shell="Bash PowerShell bash powershell",
    read=f"{_READING} WebFetch WebSearch web_fetch web_search fetch_copilot_cli_documentation",
    edit="Write Edit create edit apply_patch str_replace_editor",
    poll="read_bash read_powershell read_agent",
    delegate="Agent Task task",
)
_HARMLESS = frozenset(
    f"{_READING} AskUserQuestion ask_user stop_bash stop_powershell report_intent task_complete".split()
)
# A hyphen joins a server's name to its tool's, and either may have more. The server's is taken to end after "mcp"
# or "server", else before a last word with an underscore, else at the first.
_SERVED = re.compile(r"(.*(?:mcp|server)|.+(?=-[^-]*_[^-]*$)|[^-]*)-(.*)", re.DOTALL)
_EXIT = re.compile(r"\n?<(?:shellId: [^\n<>]{1,200} completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command (?:started in|with (?:shell)?[iI]d: [^\n]{1,200} is still running)")
# Characters at the end of a result in which its status is looked for.
_STATUS = 1000
# For so long after the end of a turn, its last message may not be in the transcript yet.
_WRITING_SECONDS = 0.5


class Copilot(JsonHost):
    name = "copilot"
    client = "copilot-cli"
    moments = _MOMENTS
    hook_events = tuple(_MOMENTS)
    server_fields = {"type": "local", "tools": ["*"]}
    hook_shape = HookShape("timeoutSec", grouped=False)
    project_files = (".github/mcp.json",)
    next_step = "Start a new Copilot CLI session."

    def recognises(self, fields: Mapping[str, Any]) -> bool:
        return "tool_result" in fields or ("timestamp" in fields and "permission_mode" not in fields)

    def event_of(self, fields: Fields) -> HostEvent:
        if _is_vs_codes(fields):
            return HostEvent(text_at(fields, "hook_event_name"), None)
        if "hook_event_name" in fields or not {"sessionId", "toolName"} & {*fields}:
            return super().event_of(fields)
        name = next((name for key, name in _OWN_EVENTS.items() if key in fields), "")
        if not name or "errorContext" in fields:
            return HostEvent(name, None)
        renamed = {"tool_input": fields.get("toolArgs"), **_in_snake_case(fields)}
        renamed["tool_result"] = _in_snake_case(object_at(fields, "toolResult"))
        event = super().event_of({**renamed, "hook_event_name": name})
        return replace(event, name=name[0].lower() + name[1:])

    def read(self, name: str, fields: Fields) -> HostEvent:
        moment, folder = _MOMENTS[name], text_at(fields, "cwd")
        event = HostEvent(name, moment, *_who(fields), folder, project=folder)
        if moment == "start":
            return event
        if moment in ("request", "turn_end") and event.subagent:
            return replace(event, moment=None)
        if moment == "request":
            return replace(event, text=text_at(fields, "prompt"))
        if moment == "turn_end":
            transcript = text_at(fields, "transcript_path")
            _wait_for_writing(transcript, _time_of(fields))
            message = last_entry(transcript, "assistant.message", _own_message)
            return replace(event, text=text_at(message, "content"))
        calls = self.calls(fields)
        if moment == "before":
            return replace(event, calls=calls, new_input=own_tools.tagged(calls, fields.get("tool_input")))
        return replace(event, calls=patches.ended(calls, _ending(calls[0], fields)))

    def calls(self, fields: Fields) -> tuple[HostCall, ...]:
        tool, given, folder = text_at(fields, "tool_name"), fields.get("tool_input"), text_at(fields, "cwd")
        if own_tools.is_own(tool, f"{own_tools.SERVER}-"):
            return (own_tools.own_call(tool, given, self.name, *_who(fields)),)
        given = unpacked(given)
        purpose, arguments = _PURPOSES.get(tool, "other"), flatten(given)
        at = flatten(fields.get("timestamp"))
        # A call has no id. Its time tells it from a repeat, and is the same for every hook that is told.
        key = at and digest(f"{at} {tool} {arguments}")
        path = path_in(folder, text_at(given, "path"))
        if purpose == "edit" and not path and (edits := patches.edits_in(arguments, key, tool, folder)):
            return edits
        if purpose == "edit" and text_at(given, "command") == "view":
            tool, purpose = "view", "read"
        if purpose == "other" and (served := _SERVED.fullmatch(tool)):
            return (served_call(key, served[1], served[2], given),)
        call = HostCall(
            key,
            tool,
            purpose,
            "" if purpose in ("edit", "read") else command_in(given),
            arguments,
            tool in _HARMLESS,
            path=path,
            replacement=replacement_in(given) if purpose == "edit" else None,
            powershell=tool.lower() == "powershell",
        )
        return (call,)

    def write(self, event: HostEvent, answer: "Answer") -> Fields:
        output = claudes_answer(event, replace(answer, advice=None, notice=answer.stop or answer.notice))
        if event.name not in _MOMENTS and (denial := object_at(output, "hookSpecificOutput")):
            # Under its own spelling it reads only the top level.
            output |= {key: denial[key] for key in ("permissionDecision", "permissionDecisionReason")}
        if answer.advice:
            output["additionalContext"] = answer.advice
        if event.new_input and not (answer.denial or answer.question):
            output["modifiedArgs"] = event.new_input
        return output

    def conversation_of_server(self, variables: Mapping[str, str]) -> str | None:
        return variables.get("COPILOT_AGENT_SESSION_ID")

    def project(self, variables: Mapping[str, str]) -> str:
        return variables.get("COPILOT_PROJECT_DIR", "")

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        own = variables.get("COPILOT_HOME") or f"{home_of(variables)}/.copilot"
        files = [f"{own}/{name}" for name in ("hooks/dialectic.json", "settings.json", "config.json")]
        in_project = ("hooks/dialectic.json", "copilot/settings.json", "copilot/settings.local.json")
        projects = dict.fromkeys(filter(None, (self.project(variables), folder)))
        return (*files, *(f"{each}/.github/{name}" for each in projects for name in in_project))

    def usual_file(self) -> Path:
        return folder_from("COPILOT_HOME", Path.home() / ".copilot") / "mcp-config.json"

    def hooks_file(self, named: Path | None = None) -> Path | None:
        servers = self.server_file(named)
        if servers.name == ".mcp.json":
            return servers.parent / ".github" / "hooks" / "dialectic.json"
        if servers.name == "mcp-config.json" or servers.parts[-2:] == (".github", "mcp.json"):
            return servers.parent / "hooks" / "dialectic.json"
        return None

    def hook_command(self, argv: list[str]) -> dict[str, Any]:
        return {"powershell" if launcher.WINDOWS else "bash": launcher.line(argv)}

    def check_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> Diagnosis | None:
        if off := settings_files.all_hooks_disabled([self.hooks_file(named)]):
            return off
        project, own = Path.cwd() / ".github" / "copilot", self.usual_file().parent
        return settings_files.all_hooks_disabled(
            (
                project / "settings.local.json",
                project / "settings.json",
                own / "settings.json",
                own / "config.json",
            )
        )


def _is_vs_codes(fields: Fields) -> bool:
    """VS Code's own agent runs Copilot's hooks too, with other tools, and gives the server no conversation."""
    if "hookEventName" in fields:
        return True
    if tool := text_at(fields, "tool_name"):
        # Copilot gives no call an id. Should it start to, its tools are still known by their names.
        known = tool in _PURPOSES or tool in _HARMLESS or own_tools.is_own(tool, f"{own_tools.SERVER}-")
        return "tool_use_id" in fields and "tool_result" not in fields and not known
    return "copilot-chat" in text_at(fields, "transcript_path").lower()


def _in_snake_case(fields: Fields) -> Fields:
    return {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in fields.items()}


def _who(fields: Fields) -> tuple[str, str]:
    """Return the conversation and the subagent. In a subagent's events, session_id is the subagent's own."""
    conversation = text_at(fields, "parent_agent_id") or text_at(fields, "session_id")
    subagent = text_at(fields, "agent_id")
    return conversation, "" if subagent == conversation else subagent


def _time_of(fields: Fields) -> float:
    """Return when the event happened, or 0. Copilot's own spelling gives milliseconds, and the other a date."""
    stamp = flatten(fields.get("timestamp"))
    try:
        return float(stamp) / 1000 if stamp.isdecimal() else datetime.fromisoformat(stamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _wait_for_writing(transcript: str, since: float) -> None:
    """Wait a moment until the transcript has been written to since an event. Copilot writes it in batches."""
    while transcript and since <= time.time() < since + _WRITING_SECONDS:
        with suppress(OSError, ValueError):
            if Path(transcript).stat().st_mtime >= since:
                return
        time.sleep(0.01)


def _own_message(entry: Fields) -> Fields:
    is_own = entry.get("type") == "assistant.message" and not entry.get("agentId")
    return object_at(entry, "data") if is_own else {}


def _ending(call: HostCall, fields: Fields) -> CallEnding:
    """Read a result. A command that failed is a "success" too, with its exit code at the end of the text."""
    result = object_at(fields, "tool_result")
    said, kind = text_at(result, "text_result_for_llm"), text_at(result, "result_type")
    if kind in ("denied", "rejected"):
        return CallEnding(1, "", refused=True)
    failed = fields["hook_event_name"] == "PostToolUseFailure" or kind not in ("success", "")
    if failed:
        said = said or flatten(fields.get("error"))
    if call.purpose != "shell":
        return CallEnding(1, said) if failed else CallEnding(0, "" if call.purpose == "edit" else said)
    end = max(0, len(said) - _STATUS)
    if stated := _EXIT.search(said, end):
        return CallEnding(int(stated[1]), said[: stated.start()])
    if failed:
        return CallEnding(1, said, timed_out=kind == "timeout", started=False)
    return CallEnding(None, said, finished=not _RUNNING.search(said, end))
