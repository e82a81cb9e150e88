"""One event of Claude Code's, read as far as it can be."""

import json
import re
from dataclasses import dataclass
from typing import Any

BEFORE, AFTER = "PreToolUse", ("PostToolUse", "PostToolUseFailure")

_OWN_TOOL = re.compile(r"mcp__dialectic__[a-z]+(?:_[a-z]+)*")
# With these a held agent can still read, find the review tools, ask the user and end its turn.
_HARMLESS = frozenset(
    {"Read", "Glob", "Grep", "LS", "NotebookRead", "ToolSearch", "AskUserQuestion"}
    | {"StructuredOutput", "SubagentHandback"}
)
_RESOURCE_TOOLS = ("ListMcpResourcesTool", "ReadMcpResourceTool")
# The closing quote may be missing.
_STRING_AT = r'(?<!\\)"{}"\s*+:\s*+"((?:[^"\\]++|\\u[0-9a-fA-F]{{4}}|\\["\\/bfnrt])*+)'


@dataclass(frozen=True)
class Event:
    fields: dict[str, Any]
    # Why it cannot be acted on. `fields` then has what could be picked out of it.
    fault: str | None = None

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    @property
    def calls_server(self) -> bool:
        return bool(_OWN_TOOL.fullmatch(self.text("tool_name")))

    @property
    def allowed_when_held(self) -> bool:
        tool, given = self.text("tool_name"), self.fields.get("tool_input")
        own_resource = (
            tool in _RESOURCE_TOOLS and isinstance(given, dict) and given.get("server") == "dialectic"
        )
        return self.calls_server or own_resource or tool in _HARMLESS

    @property
    def command(self) -> str:
        """The shell line that is about to run. Bash is not the only tool that takes one."""
        if self.name not in (BEFORE, "") or self.calls_server:
            return ""
        given = self.fields.get("tool_input")
        if isinstance(given, str):
            return _pick(given, "command") or given
        command = given.get("command") if isinstance(given, dict) else None
        words = command if isinstance(command, list) else [command]
        return " ".join(word for word in words if isinstance(word, str))


def read_event(raw: bytes) -> Event:
    text = raw.decode("utf-8-sig", errors="replace")
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        picked = {key: _pick(text, key) for key in ("hook_event_name", "tool_name")}
        fault = "the event is cut short, too large or not a JSON object" if raw else "no event came on stdin"
        return Event({**picked, "tool_input": {"command": _pick(text, "command")}}, fault)
    event = Event(fields)
    needed = ("tool_name",) if event.name in (BEFORE, *AFTER) else ("hook_event_name",)
    return next((Event(fields, f"the event has no {key}") for key in needed if not event.text(key)), event)


def _pick(text: str, key: str) -> str:
    found = re.search(_STRING_AT.format(key), text)
    return str(json.loads(f'"{found[1]}"', strict=False)) if found else ""
