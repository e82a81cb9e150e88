"""What the hosts have in common, since all of them took their hooks from Claude Code's."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectic_mcp.hosts.host import Host, HostEvent, Moment
from dialectic_mcp.hosts.payloads import json_object, pick, text_at
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.observation.calls import HostCall, Purpose

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer

Fields = dict[str, Any]

# How every send-back starts. Some hosts put it to the agent as if the user had written it.
_OWN_WORDS = "Dialectic: "


class JsonHost(Host):
    """A host that sends one JSON object and takes one back. A subclass reads and writes the fields."""

    # What each of its events is to this product.
    moments: Mapping[str, Moment]
    shell_tool = "Bash"
    # What the hook prints when it has nothing to say.
    silence = b""

    def read(self, name: str, fields: Fields) -> HostEvent:
        """Read an event whose name is in `moments`. One about a call has a tool_name."""
        raise NotImplementedError

    def write(self, event: HostEvent, answer: "Answer") -> Fields:
        """Return the fields of the answer; none to let a call through."""
        raise NotImplementedError

    def calls(self, fields: Fields) -> tuple[HostCall, ...]:
        """Read the call that an event is about, as it is before it is made. A patch is one for each file."""
        raise NotImplementedError

    def parse(self, raw: bytes) -> HostEvent:
        text = raw.decode("utf-8-sig", errors="replace")
        if (fields := json_object(text)) is not None:
            return self.event_of(fields)
        picked = {key: pick(text, key) for key in ("hook_event_name", "tool_name", "cwd")}
        fault = "the event is cut short, too large or not a JSON object" if raw else "no event came on stdin"
        return self._faulty({**picked, "tool_input": {"command": pick(text, "command")}}, fault)

    def event_of(self, fields: Fields) -> HostEvent:
        """Read an event that is a JSON object."""
        name = text_at(fields, "hook_event_name")
        if not name:
            return self._faulty(fields, "the event has no hook_event_name")
        if name not in self.moments:
            return HostEvent(name, None)
        if self.is_about_one_call(name) and not text_at(fields, "tool_name"):
            return self._faulty(fields, "the event has no tool_name")
        event = self.read(name, fields)
        if event.moment == "request" and event.text.lstrip().startswith(_OWN_WORDS):
            return replace(event, moment=None)
        return event

    def is_about_one_call(self, name: str) -> bool:
        """Say whether events of this name have a tool_name."""
        return self.moments.get(name) in ("before", "after")

    def render(self, event: HostEvent, answer: "Answer") -> bytes:
        output = self.write(event, answer)
        return json.dumps(output).encode() if output else self.silence

    def sample(self, command: str) -> bytes:
        name = next(name for name, moment in self.moments.items() if moment == "before")
        event = {"hook_event_name": name, "tool_name": self.shell_tool, "tool_input": {"command": command}}
        return json.dumps(event).encode()

    def _faulty(self, fields: Fields, fault: str) -> HostEvent:
        """An event whose name is missing or cut short may be one before a call, so it is still guarded."""
        name = text_at(fields, "hook_event_name")
        if any(each.startswith(name) for each, moment in self.moments.items() if moment == "before"):
            return HostEvent(name, "before", calls=self.calls(fields), fault=fault)
        return HostEvent(name, "after" if self.is_about_one_call(name) else None, fault=fault)


def purposes(**tools: str) -> dict[str, Purpose]:
    """Turn a list of tools for each purpose into the purpose of each tool."""
    found: dict[str, Any] = {tool: purpose for purpose, names in tools.items() for tool in names.split()}
    return found


def home_of(variables: Mapping[str, str]) -> str:
    """Return the user's home folder."""
    return variables.get("HOME") or str(Path.home())


def is_on_windows(folder: str) -> bool:
    """Say whether an event from this folder comes from Windows, where a host's shell tool runs PowerShell."""
    return launcher.WINDOWS or bool(re.match(r"[A-Za-z]:[/\\]|\\\\", folder))


def claudes_answer(event: HostEvent, answer: "Answer") -> Fields:
    """Write a denial, advice, a notice and a send-back in Claude Code's format. A question is a denial."""
    output: Fields = {}
    if reason := answer.denial or answer.question:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        output["hookSpecificOutput"] = {"hookEventName": "PreToolUse", **decision}
    elif answer.advice:
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.advice}
    if answer.notice:
        output["systemMessage"] = answer.notice
    if answer.send_back:
        output |= {"decision": "block", "reason": answer.send_back}
    return output


def ending_the_turn(answer: "Answer") -> Fields:
    """Write the fields that end the agent's turn, if the answer does."""
    return {"continue": False, "stopReason": answer.stop} if answer.stop else {}
