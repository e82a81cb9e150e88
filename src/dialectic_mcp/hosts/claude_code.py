"""Claude Code: its hook events, its tools, its answers and its files."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectic_mcp.hosts import own_tools, settings_files
from dialectic_mcp.hosts.host import (
    Diagnosis,
    HostEvent,
    InstalledHook,
    Moment,
    folder_from,
)
from dialectic_mcp.hosts.json_host import Fields, JsonHost, claudes_answer, ending_the_turn, home_of, purposes
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.hosts.own_tools import asked_about
from dialectic_mcp.hosts.payloads import command_in, end_of_file, flatten, object_at, replacement_in, text_at
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.gate.tools import spelling
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall, Purpose

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
# A batch is the only event that tells of a failed edit, or of a call that was refused.
BATCH, REQUEST, TURN_END = "PostToolBatch", "UserPromptSubmit", "Stop"
# It also comes after a compaction.
START = "SessionStart"

_MOMENTS: dict[str, Moment] = {
    BEFORE: "before",
    AFTER: "after",
    FAILED: "after",
    BATCH: "after",
    REQUEST: "request",
    TURN_END: "turn_end",
    START: "start",
}
_PURPOSES = purposes(
    shell="Bash PowerShell",
    read="Read Glob Grep LS LSP NotebookRead WebFetch WebSearch ToolSearch TodoRead TaskGet TaskList "
    "ListAgents ListMcpResourcesTool ReadMcpResourceTool",
    edit="Edit MultiEdit Write NotebookEdit",
    poll="BashOutput TaskOutput AgentOutputTool Monitor",
    sleep="ScheduleWakeup Sleep",
    delegate="Agent Task",
)
_OWN_SERVER = re.compile(r"(?:plugin_[\w-]+_)?dialectic")
# With these a held agent can still read, find the review tools, ask the user, stop its jobs and end its turn.
_HARMLESS = frozenset(
    "Read Glob Grep LS NotebookRead ToolSearch AskUserQuestion StructuredOutput SubagentHandback "
    "TaskStop KillShell KillBash".split()
)
_SETTINGS = ("settings.json", "settings.local.json")
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
_PLUGIN_HOOKS = "plugins/cache/*/*/*/hooks/hooks.json"
_RESOURCE_TOOLS = ("ListMcpResourcesTool", "ReadMcpResourceTool")

_EXIT = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\b\n?")
_INTERRUPTED = re.compile(rf"(?:{_EXIT.pattern})?\[Request interrupted by user")
# How the host says that the user, a permission rule or a hook did not let a call run.
_REFUSED = re.compile(
    r"(?:Error: )?(?:The user doesn't want to|User rejected|Permission (?:to use|for this \w+)"
    r"|Claude requested permissions|Hook \S+ denied|PreToolUse:\S+ hook"
    r"|Blocked: |Dialectic[: ]|This command requires approval"
    r"|[^\n]{0,300}(?:denied by your permission settings|blocked by (?:a )?hook|requires? approval))"
)
_CANCELLED = ("Sibling tool call errored", "Cancelled: ")
# The host wraps the error of a call that it did not even start.
_NOT_STARTED, _NOT_STARTED_END = "<tool_use_error>", "</tool_use_error>"
# What the host puts to the agent as a prompt, though no user wrote it.
_NO_REQUEST = ("<task-notification>", "<system-reminder>")


class ClaudeCode(JsonHost):
    name = "claude-code"
    client = "claude-code"
    moments = _MOMENTS
    hook_events: tuple[str, ...] = tuple(_MOMENTS)
    server_fields = {"type": "stdio"}
    project_files = (".mcp.json", ".claude/settings.json", ".claude/settings.local.json")
    # With `claude -p` nobody could grant these tools, and a held agent could not ask for its review.
    permission = "mcp__dialectic"
    next_step = "Start a new Claude Code session."

    def is_about_one_call(self, name: str) -> bool:
        return name in (BEFORE, AFTER, FAILED)

    def read(self, name: str, fields: Fields) -> HostEvent:
        where = (text_at(fields, "session_id"), text_at(fields, "agent_id"), text_at(fields, "cwd"))
        if name == START:
            return HostEvent(name, "start", *where)
        if name == REQUEST:
            prompt = text_at(fields, "prompt")
            return HostEvent(
                name, None if prompt.lstrip().startswith(_NO_REQUEST) else "request", *where, text=prompt
            )
        if name == TURN_END:
            return HostEvent(name, "turn_end", *where, text=text_at(fields, "last_assistant_message"))
        if name == BATCH:
            return HostEvent(name, "after", *where, calls=_never_run(fields.get("tool_calls")))
        if name == BEFORE:
            hides_prompts = text_at(fields, "permission_mode") == "dontAsk"
            return HostEvent(name, "before", *where, calls=self.calls(fields), hides_prompts=hides_prompts)
        ending = _failure(fields, flatten(fields.get("error"))) if name == FAILED else _success(fields)
        return HostEvent(name, "after", *where, calls=(_call(fields, ending),) if ending else ())

    def calls(self, fields: Fields) -> tuple[HostCall, ...]:
        return (_call(fields),)

    def write(self, event: HostEvent, answer: "Answer") -> Fields:
        output = claudes_answer(event, answer) | ending_the_turn(answer)
        if answer.question and not answer.denial:
            output["hookSpecificOutput"]["permissionDecision"] = "ask"
        return output

    def conversation_of_server(self, variables: Mapping[str, str]) -> str | None:
        return variables.get("CLAUDE_CODE_SESSION_ID")

    def project(self, variables: Mapping[str, str]) -> str:
        return variables.get("CLAUDE_PROJECT_DIR", "")

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        own = variables.get("CLAUDE_CONFIG_DIR") or f"{home_of(variables)}/.claude"
        folders = [own, *(f"{each}/.claude" for each in (self.project(variables), folder) if each)]
        return tuple(dict.fromkeys(f"{each}/{name}" for each in folders for name in _SETTINGS))

    def can_ask(self, variables: Mapping[str, str]) -> bool:
        return variables.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"

    def call_id(self, meta: Mapping[str, Any]) -> str | None:
        return text_at(meta, "claudecode/toolUseId") or None

    def usual_file(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

    def server_file(self, named: Path | None = None) -> Path:
        file = super().server_file(named)
        if not _is_settings(file):
            return file
        # It reads no servers from a settings file.
        return self.usual_file() if file.parent == _own_folder() else file.parent.parent / ".mcp.json"

    def hooks_file(self, named: Path | None = None) -> Path:
        file = super().server_file(named)
        if _is_settings(file):
            return file
        folder = _own_folder() if file == self.usual_file() else file.parent / ".claude"
        return folder / "settings.json"

    def private_hooks_file(self, named: Path | None = None) -> Path:
        return self.hooks_file(named).with_name("settings.local.json")

    def hook_flags(self) -> list[str]:
        # Other hosts run its entries too, so the hook tells the sender by the event.
        return []

    def hook_command(self, argv: list[str]) -> dict[str, Any]:
        if launcher.WINDOWS:
            # Its shell there is Git Bash or PowerShell, whichever it finds. This form needs neither.
            return {"command": argv[0], "args": argv[1:]}
        return super().hook_command(argv)

    def runs_hooks_in_powershell(self) -> bool:
        return launcher.WINDOWS and not _has_git_bash()

    def check_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> Diagnosis | None:
        in_project = [Path.cwd() / ".claude" / name for name in reversed(_SETTINGS)]
        return settings_files.all_hooks_disabled([*in_project, self.hooks_file(named), self.hooks_file()])

    def check_prompt(self, named: Path | None) -> Iterator[Diagnosis]:
        files = [
            *map(Path, self.hook_files(os.environ, str(Path.cwd()))),
            self.hooks_file(named),
            *sorted(_own_folder().glob(_PLUGIN_HOOKS)),
            *(Path(folder, "managed-settings.json") for folder in _MANAGED),
        ]
        distinct = {os.path.realpath(file): file for file in files}
        for file in filter(_answers_prompts, distinct.values()):
            detail = f"a PermissionRequest hook in {file} could answer the approval prompt in your place"
            fix = "If it ever allows a call, remove it, or set [gate] prompt = false."
            yield Diagnosis("prompt", "warn", detail, fix)


def read_event(fields: Fields) -> HostEvent:
    """Read an event that is a JSON object."""
    return ClaudeCode().event_of(fields)


def _call(fields: dict[str, Any], ending: CallEnding | None = None) -> HostCall:
    key, tool, given = text_at(fields, "tool_use_id"), text_at(fields, "tool_name"), fields.get("tool_input")
    if tool.startswith(spelling.PREFIX):
        server, name = spelling.parts_of(tool)
        if _OWN_SERVER.fullmatch(server) and name in own_tools.TOOLS:
            return HostCall(
                key, tool, "server", harmless=True, ending=ending, asks_about=asked_about(tool, given)
            )
        return served_call(key, server, name, given, ending)
    own_resource = tool in _RESOURCE_TOOLS and text_at(given, "server") == "dialectic"
    harmless = own_resource or tool in _HARMLESS
    purpose = _purpose(fields)
    original = object_at(fields, "tool_response").get("originalFile")
    return HostCall(
        key,
        tool,
        purpose,
        _removal_of_worktree(fields) if tool == "ExitWorktree" else command_in(given),
        flatten(given),
        harmless,
        path=text_at(given, "file_path") or text_at(given, "notebook_path") or text_at(given, "path"),
        replacement=replacement_in(given, original) if purpose == "edit" else None,
        powershell=tool == "PowerShell",
        ending=ending,
        plan=text_at(given, "plan") if tool == "ExitPlanMode" else None,
    )


def _purpose(fields: Fields) -> Purpose:
    tool = text_at(fields, "tool_name")
    if tool == "Monitor" and command_in(fields.get("tool_input")):
        return "shell"
    return _PURPOSES.get(tool, "other")


def _removal_of_worktree(fields: Fields) -> str:
    """Spell out what `ExitWorktree` does. Without `discard_changes` the host itself refuses to lose work."""
    given, folder = object_at(fields, "tool_input"), text_at(fields, "cwd")
    if given.get("action") != "remove" or given.get("discard_changes") not in (True, "true"):
        return ""
    # The command line loads the hosts for their names, and has no need of these.
    from dialectic_mcp.rules.shell.places import normal
    from dialectic_mcp.worktree.surroundings import top_of

    top = top_of(normal(folder)) or folder
    branch = f"worktree-{top.rpartition('/')[2]}"
    return f"git worktree remove --force {shlex.quote(top)} && git branch -D {shlex.quote(branch)}"


def _never_run(batch: object) -> tuple[HostCall, ...]:
    """Pick the calls of a batch that had no event of their own."""
    calls = []
    for fields in batch if isinstance(batch, list) else ():
        said = text_at(fields, "tool_response")
        if not (text_at(fields, "tool_name") and said):
            continue
        if (said.startswith(_NOT_STARTED) or _REFUSED.match(said)) and (ending := _failure(fields, said)):
            calls.append(_call(fields, ending))
    return tuple(calls)


def _failure(fields: dict[str, Any], said: str) -> CallEnding | None:
    """Read an error. A call that was interrupted or cancelled has no ending."""
    error = said.removeprefix(_NOT_STARTED).removesuffix(_NOT_STARTED_END)
    if fields.get("is_interrupt") is True or _INTERRUPTED.match(error) or error.startswith(_CANCELLED):
        return None
    stated = _EXIT.match(error)
    if not stated and _REFUSED.match(error):
        return CallEnding(1, "", refused=True)
    if _purpose(fields) != "shell":
        return CallEnding(1, error, started=error == said)
    if stated:
        return CallEnding(int(stated[1]) or 1, error[stated.end() :])
    return CallEnding(1, error, started=False)


def _success(fields: dict[str, Any]) -> CallEnding | None:
    """Read a response. A command may have failed all the same: behind a pipe, or by running out of time."""
    response = fields.get("tool_response")
    reply = response if isinstance(response, dict) else {}
    purpose = _purpose(fields)
    if fields.get("is_interrupt") is True or reply.get("interrupted") is True:
        return None
    if purpose != "shell":
        # The response to an edit only repeats the file.
        return CallEnding(0, "" if purpose == "edit" else flatten(response))
    output = flatten([reply.get("stdout"), reply.get("stderr")] if reply else response)
    if path := text_at(reply, "persistedOutputPath"):
        output = _with_its_end(output, end_of_file(path))
    if reply.get("timedOutAfterMs"):
        return CallEnding(1, output, timed_out=True)
    in_background = object_at(fields, "tool_input").get("run_in_background") is True
    if in_background or reply.get("backgroundTaskId") or fields["tool_name"] == "Monitor":
        return CallEnding(None, output)
    excused = bool(reply.get("returnCodeInterpretation"))
    return CallEnding(int(excused), output, excused, tests_failed=reply.get("hiddenRunFailure") == "tests")


def _with_its_end(start: str, end: str) -> str:
    """Join the start of a long output and its end, so that what they share is not counted twice."""
    shared = start[-200:]
    _, found, rest = end.partition(shared) if shared else ("", "", "")
    return start + rest if found else f"{start}\n{end}"


def _own_folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _is_settings(file: Path) -> bool:
    return file.name in _SETTINGS and (file.parent.name == ".claude" or file.parent == _own_folder())


def _answers_prompts(file: Path) -> bool:
    groups = object_at(settings_files.read(file), "hooks").get("PermissionRequest")
    return isinstance(groups, list) and any(isinstance(each, dict) and each.get("hooks") for each in groups)


def _has_git_bash() -> bool:
    if named := os.environ.get("CLAUDE_CODE_GIT_BASH_PATH"):
        return Path(named).is_file()
    git = shutil.which("git")
    return git is not None and any((each / "bin" / "bash.exe").is_file() for each in Path(git).parents[1:3])
