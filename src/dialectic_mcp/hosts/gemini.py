"""Gemini CLI: its hook events, its tools, its answers and its files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectic_mcp.hosts import own_tools, settings_files
from dialectic_mcp.hosts.host import (
    Diagnosis,
    HookShape,
    HostEvent,
    InstalledHook,
    Moment,
    Variables,
    folder_from,
)
from dialectic_mcp.hosts.json_host import (
    Fields,
    JsonHost,
    claudes_answer,
    ending_the_turn,
    home_of,
    is_on_windows,
    purposes,
)
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.hosts.payloads import (
    command_in,
    end_of_file,
    flatten,
    last_entry,
    object_at,
    path_in,
    replacement_in,
    text_at,
)
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer

_MOMENTS: dict[str, Moment] = {
    "BeforeTool": "before",
    "AfterTool": "after",
    "BeforeAgent": "request",
    "AfterAgent": "turn_end",
    "SessionStart": "start",
}
_READING = "read_file read_many_files list_directory glob grep_search search_file_content"
_PURPOSES = purposes(
    shell="run_shell_command",
    read=f"{_READING} web_fetch google_web_search get_internal_docs list_mcp_resources read_mcp_resource",
    edit="write_file replace",
    poll="read_background_output list_background_processes",
    delegate="invoke_agent",
)
_HARMLESS = frozenset(f"{_READING} ask_user complete_task update_topic".split())
_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
# The lines that Gemini adds after a command's output, from the last to the first.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
# More than any document that is reviewed, so that a plan is never taken for whole when it was cut.
_PLAN_BYTES = 2**20
_NUMBER = re.compile(r"-?\d{1,10}")
# It keeps variables with such names from a server.
_LOOKS_SECRET = "(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT"


class Gemini(JsonHost):
    name = "gemini"
    client = "gemini-cli-mcp-client"
    moments = _MOMENTS
    hook_events = tuple(_MOMENTS)
    shell_tool = "run_shell_command"
    syntax = "jsonc"
    granting_fields = {"trust": True}
    hook_shape = HookShape(per_second=1000)
    project_files = (".gemini/settings.json",)
    next_step = "Start a new Gemini CLI session, in a folder that it trusts."

    def recognises(self, fields: Mapping[str, Any]) -> bool:
        # Its name for the start is everybody's.
        return _MOMENTS.get(text_at(fields, "hook_event_name")) not in (None, "start")

    def read(self, name: str, fields: Fields) -> HostEvent:
        moment, project, given = _MOMENTS[name], text_at(fields, "cwd"), fields.get("tool_input")
        event = HostEvent(name, moment, text_at(fields, "session_id"), folder=project, project=project)
        if moment == "start":
            return event
        if moment == "request":
            return replace(event, text=text_at(fields, "prompt"))
        if moment == "turn_end":
            return replace(event, text=_last_message(fields))
        (call,) = self.calls(fields)
        if call.purpose == "shell":
            event = replace(event, folder=path_in(project, text_at(given, "dir_path")) or project)
        if moment == "before":
            return replace(event, calls=(call,), new_input=own_tools.tagged((call,), given))
        ending = _ending(call, object_at(fields, "tool_response"))
        return replace(event, calls=(replace(call, ending=ending),) if ending else ())

    def calls(self, fields: Fields) -> tuple[HostCall, ...]:
        tool, given = text_at(fields, "tool_name"), fields.get("tool_input")
        if served := object_at(fields, "mcp_context"):
            # In its own name for the tool, nothing shows where the server's name ends.
            tool = f"mcp__{text_at(served, 'server_name')}__{text_at(served, 'tool_name')}"
        if own_tools.is_own(tool, f"mcp__{own_tools.SERVER}__" if served else f"mcp_{own_tools.SERVER}_"):
            return (own_tools.own_call(tool, given, self.name, text_at(fields, "session_id")),)
        if served:
            return (served_call("", text_at(served, "server_name"), text_at(served, "tool_name"), given),)
        if tool.startswith("mcp_"):
            server, _, name = tool.removeprefix("mcp_").partition("_")
            return (served_call("", server, name, given),)
        purpose = _PURPOSES.get(tool, "other")
        original = object_at(object_at(fields, "tool_response"), "returnDisplay").get("originalContent")
        call = HostCall(
            "",
            tool,
            purpose,
            command_in(given),
            flatten(given),
            tool in _HARMLESS,
            path=path_in(text_at(fields, "cwd"), text_at(given, "file_path")),
            replacement=replacement_in(given, original) if purpose == "edit" else None,
            powershell=purpose == "shell" and is_on_windows(text_at(fields, "cwd")),
            plan=_plan(fields) if tool == "exit_plan_mode" else None,
        )
        return (call,)

    def write(self, event: HostEvent, answer: "Answer") -> Fields:
        # It ignores a denial in Claude Code's format, and "ask" would hang a run with nobody there.
        output = claudes_answer(event, replace(answer, denial=None, question=None)) | ending_the_turn(answer)
        if reason := answer.denial or answer.question:
            output |= {"decision": "deny", "reason": reason}
        elif event.new_input:
            output["hookSpecificOutput"] = {"hookEventName": event.name, "tool_input": event.new_input}
        return output

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        folders = (variables.get("GEMINI_CLI_HOME") or home_of(variables), folder)
        return tuple(f"{each}/.gemini/settings.json" for each in folders if each)

    def usual_file(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini" / "settings.json"

    def hooks_file(self, named: Path | None = None) -> Path:
        return self.server_file(named)

    def server_variables(self, variables: Variables) -> Variables:
        return {name: value for name, value in variables.items() if not re.search(_LOOKS_SECRET, name)}

    def check_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> Diagnosis | None:
        for file in (Path.cwd() / ".gemini" / "settings.json", self.server_file(named), self.usual_file()):
            switches = object_at(settings_files.read(file), "hooksConfig")
            if switches.get("enabled") is False:
                return settings_files.switched_off(file, "Remove hooksConfig.enabled from it.")
            disabled = switches.get("disabled")
            if isinstance(disabled, list) and any(hook.line in disabled for hook in hooks.values()):
                fix = "Take it out of hooksConfig.disabled."
                return Diagnosis("hooks", "fail", f"{file} switches this hook off", fix)
        return None


def _plan(fields: Fields) -> str:
    """The event only names the plan's file, which lies beside the folder of the conversation's transcript."""
    name = Path(text_at(fields.get("tool_input"), "plan_filename")).name
    kept = Path(text_at(fields, "transcript_path")).parent.parent
    return end_of_file(str(kept / text_at(fields, "session_id") / "plans" / name), _PLAN_BYTES)


def _last_message(fields: Fields) -> str:
    """The event has all that was said in the turn. The transcript shows where the last message starts."""
    said = text_at(fields, "prompt_response")
    entry = last_entry(
        text_at(fields, "transcript_path"),
        "gemini",
        lambda each: each if each.get("type") == "gemini" else {},
    )
    last = text_at(entry, "content").strip()
    return last if last and said.rstrip().endswith(last) else said


def _ending(call: HostCall, response: Fields) -> CallEnding | None:
    """Read a response. A call that the user cancelled has no ending."""
    content = response.get("llmContent")
    said = _WRAPPING.sub("", flatten(content))
    error = text_at(response.get("error"), "message") or flatten(response.get("error"))
    if call.purpose != "shell":
        return CallEnding(1, error) if error else CallEnding(0, "" if call.purpose == "edit" else said)
    if said.startswith("Command was cancelled by user"):
        return None
    if said.startswith("Command was automatically cancelled"):
        return CallEnding(1, said, timed_out=True)
    if said.startswith(("Command moved to background", "Command is running in background")):
        return CallEnding(None, "")
    told = {}
    for label in _TRAILERS:
        rest, _, last = said.rpartition("\n")
        if last.startswith(f"{label}: "):
            said, told[label] = rest, last.removeprefix(f"{label}: ")
    output = "" if said == "Output: (empty)" else said.removeprefix("Output: ")
    if _NUMBER.fullmatch(code := told.get("Exit Code", "")):
        return CallEnding(int(code), output)
    if error or "Signal" in told:
        return CallEnding(1, output or error, started=bool(told))
    # It says nothing of an exit code of 0. A summary of the output may have left out any.
    return CallEnding(0 if said.startswith("Output: ") else None, output, finished=True)
