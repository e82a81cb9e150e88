"""Codex: its hook events, its tools, its answers and its files.

What its events leave out, such as a command's exit code, comes from its transcript.
`trust.py` finds out whether it runs our hooks. The hook itself never loads that.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from dialectic_mcp.hosts import own_tools, patches, settings_files
from dialectic_mcp.hosts.host import (
    Diagnosis,
    HostEvent,
    InstalledHook,
    Moment,
    Variables,
    folder_from,
    only_basic_variables,
)
from dialectic_mcp.hosts.json_host import Fields, JsonHost, claudes_answer, home_of, is_on_windows, purposes
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.hosts.payloads import (
    command_in,
    first_entry,
    flatten,
    is_absolute,
    json_object,
    last_entry,
    object_at,
    path_in,
    path_of_uri,
    text_at,
)
from dialectic_mcp.rules.gate.tools import spelling
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer

_MOMENTS: dict[str, Moment] = {
    "PreToolUse": "before",
    "PostToolUse": "after",
    "UserPromptSubmit": "request",
    "Stop": "turn_end",
    "SessionStart": "start",
}
_PURPOSES = purposes(
    shell="Bash",
    read="view_image tool_search web_search list_agents list_agent_models "
    "list_mcp_resources list_mcp_resource_templates read_mcp_resource",
    edit="apply_patch",
    poll="wait wait_agent write_stdin",
    sleep="sleep",
    delegate="spawn_agent",
)
_HARMLESS = frozenset("view_image tool_search request_user_input close_agent interrupt_agent".split())
_EXIT = re.compile(r"Exit code: (-?\d{1,10})\n")
# Codex takes such a line for a call of the tool, and starts no shell.
_PATCH_BY_SHELL = re.compile(r"""\s*(?:cd\s+["']?([^&\n"']{1,4096}?)["']?\s*&&\s*)?apply_?patch\s*<<""")


class Codex(JsonHost):
    name = "codex"
    client = "codex-mcp-client"
    moments = _MOMENTS
    hook_events = tuple(_MOMENTS)
    syntax = "toml"
    servers_key = "mcp_servers"
    # Without it, Codex silently leaves out a server that takes over a second to start.
    server_fields = {"required": True}
    granting_fields = {"default_tools_approval_mode": "approve"}
    forwarding_key = "env_vars"
    folder_variable = "CODEX_HOME"
    expands_variables = False
    project_files = (".codex/config.toml",)
    next_step = "Start a new Codex session."
    how_to_trust = (
        'Start `codex`, and trust the dialectic hooks when it says "Hooks need review", or under /hooks.'
    )

    def recognises(self, fields: Mapping[str, Any]) -> bool:
        return "turn_id" in fields and "model" in fields

    def read(self, name: str, fields: Fields) -> HostEvent:
        moment, project = _MOMENTS[name], text_at(fields, "cwd")
        subagent = text_at(fields, "agent_id")
        event = HostEvent(name, moment, text_at(fields, "session_id"), subagent, project, project=project)
        if moment == "start":
            return event
        if moment == "request":
            # A subagent's prompt is its parent's word, not the user's.
            return replace(event, moment=None if subagent else moment, text=text_at(fields, "prompt"))
        if moment == "turn_end":
            return replace(event, text=text_at(fields, "last_assistant_message"))
        is_shell = fields["tool_name"] == "Bash"
        request = _request(fields) if is_shell else {}
        run = _finished_run(fields) if is_shell and moment == "after" else {}
        folder = project
        if workdir := text_at(request, "workdir"):
            project, folder = _folders(fields, workdir)
        if ran_in := text_at(run, "cwd"):
            folder = path_of_uri(unquote(ran_in.removeprefix("file://")))
        calls = self.calls({**fields, "cwd": folder, "shell": text_at(request, "shell")})
        if moment == "after":
            calls = tuple(replace(call, ending=_ending(call, fields, run)) for call in calls)
        return replace(event, folder=folder, project=project, calls=calls)

    def calls(self, fields: Fields) -> tuple[HostCall, ...]:
        key, tool = text_at(fields, "tool_use_id"), text_at(fields, "tool_name")
        given, folder = fields.get("tool_input"), text_at(fields, "cwd")
        if own_tools.is_own(tool, f"mcp__{own_tools.SERVER}__"):
            who = (text_at(fields, "session_id"), text_at(fields, "agent_id"))
            return (own_tools.own_call(tool, given, self.name, *who),)
        if tool.startswith(spelling.PREFIX):
            return (served_call(key, *spelling.parts_of(tool), given),)
        tool = _without_namespace(tool)
        purpose, command = _PURPOSES.get(tool, "other"), command_in(given)
        if purpose == "edit":
            unread = HostCall(key, tool, purpose, arguments=flatten(given))
            return patches.edits_in(command, key, tool, folder) or (unread,)
        harmless = tool in _HARMLESS or (purpose == "read" and text_at(given, "server") == own_tools.SERVER)
        call = HostCall(key, tool, purpose, command, flatten(given), harmless, text_at(given, "path"))
        if purpose != "shell":
            return (call,)
        call = replace(call, powershell=_is_powershell(text_at(fields, "shell"), folder))
        if found := _PATCH_BY_SHELL.match(command):
            return (call, *patches.edits_in(command, key, "apply_patch", path_in(folder, found[1] or ".")))
        return (call,)

    def write(self, event: HostEvent, answer: "Answer") -> Fields:
        # Beside `continue`, "ask" or a key that it does not know, Codex drops a denial and makes the call.
        return claudes_answer(event, replace(answer, notice=answer.stop or answer.notice))

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        own = variables.get("CODEX_HOME") or f"{home_of(variables)}/.codex"
        folders = (own, f"{folder}/.codex") if folder else (own,)
        # config.toml says which hooks are trusted.
        return tuple(f"{each}/{name}" for each in folders for name in ("hooks.json", "config.toml"))

    def conversation_of_call(self, meta: Mapping[str, Any]) -> str | None:
        return text_at(meta, "threadId") or text_at(meta, "sessionId") or None

    def call_id(self, meta: Mapping[str, Any]) -> str | None:
        thread = text_at(meta, "threadId")
        session = text_at(meta, "sessionId") or thread
        return own_tools.tag(self.name, session, "" if thread == session else thread) if session else None

    def usual_file(self) -> Path:
        return folder_from("CODEX_HOME", Path.home() / ".codex") / "config.toml"

    def hooks_file(self, named: Path | None = None) -> Path | None:
        servers = self.server_file(named)
        return servers.with_name("hooks.json") if servers.name == "config.toml" else None

    def server_variables(self, variables: Variables) -> Variables:
        return only_basic_variables(variables)

    def untrusted_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> list[str]:
        from dialectic_mcp.hosts.codex import trust

        config = self.server_file(named)
        hooks_file = config.with_name("hooks.json")
        if config.parent == Path.cwd() / ".codex":
            # A project's hooks are trusted in the user's own config.
            config = self.usual_file()
        return trust.untrusted_by_record(config, hooks_file, hooks)

    def check_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> Diagnosis | None:
        from dialectic_mcp.hosts.codex import trust

        for config in (self.server_file(named), self.usual_file()):
            if trust.switched_off(config):
                return settings_files.switched_off(config, "Remove hooks = false from [features].")
        # Codex itself can speak only of the files that it would read from here.
        is_read = self.server_file(named) in (self.usual_file(), Path.cwd() / ".codex" / "config.toml")
        said = trust.untrusted_by_codex(hooks) if is_read else None
        untrusted = self.untrusted_hooks(named, hooks) if said is None else said
        if untrusted:
            detail = (
                f"Codex skips the hook at {', '.join(untrusted)}: it is not trusted as it is now, or is off"
            )
            return Diagnosis("hooks", "fail", detail, self.how_to_trust)
        if said is None:
            detail = "they were trusted once, but Codex could not be asked whether it still trusts them"
            fix = "Put `codex` on PATH and run this again, or look under /hooks."
            return Diagnosis("hooks", "warn", detail, fix)
        return None


def _finished_run(fields: Fields) -> Fields:
    """Find the transcript's account of the command, or nothing."""
    key = text_at(fields, "tool_use_id")

    def run_in(entry: Fields) -> Fields:
        payload = object_at(entry, "payload")
        item = object_at(payload, "item")
        return item if payload.get("type") == "item_completed" and item.get("id") == key else {}

    return last_entry(text_at(fields, "transcript_path"), key, run_in)


def _request(fields: Fields) -> Fields:
    """Find the arguments with which the model asked for the command, or nothing."""
    key = text_at(fields, "tool_use_id")

    def request_in(entry: Fields) -> Fields:
        payload = object_at(entry, "payload")
        return payload if payload.get("type") == "function_call" and payload.get("call_id") == key else {}

    request = last_entry(text_at(fields, "transcript_path"), key, request_in, patient=False)
    return json_object(text_at(request, "arguments")) or {}


def _folders(fields: Fields, workdir: str) -> tuple[str, str]:
    """Return the folder that Codex was started in, and the one for a command that has a `workdir`."""
    cwd = text_at(fields, "cwd")
    started_in = text_at(object_at(first_entry(text_at(fields, "transcript_path")), "payload"), "cwd")
    # The event's cwd usually is the workdir already. A relative one must not be joined on a second time.
    if cwd == started_in or is_absolute(workdir):
        return started_in or cwd, path_in(cwd, workdir)
    return started_in or cwd, cwd


def _without_namespace(tool: str) -> str:
    """Codex glues a built-in tool's namespace to its name, as in `clocksleep`."""
    endings = (known for known in (*_PURPOSES, *_HARMLESS) if tool.endswith(known))
    return next((known for known in endings if tool.removesuffix(known).isalpha()), tool)


def _is_powershell(shell: str, folder: str) -> bool:
    """Say whether PowerShell reads a command, given the shell that the model has named, if any."""
    if shell:
        return bool(re.search(r"(?i)(?:powershell|pwsh|cmd)(?:\.exe)?\Z", shell))
    return is_on_windows(folder)


def _ending(call: HostCall, fields: Fields, run: Fields) -> CallEnding:
    response = fields.get("tool_response")
    output = flatten(response)
    if call.purpose == "shell":
        if run.get("status") == "declined":
            return CallEnding(1, "", refused=True)
        code = run.get("exit_code")
        return CallEnding(code if isinstance(code, int) else None, output, finished=True)
    if call.purpose == "edit":
        stated = _EXIT.match(output)
        failed = run.get("exit_code") or (stated and int(stated[1]))
        return CallEnding(1, output.partition("Output:\n")[2] or output) if failed else CallEnding(0, "")
    return CallEnding(int(isinstance(response, dict) and response.get("isError") is True), output)
