"""Claude Code's saved conversations, read back as the events that its hook would have been sent."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from dialectic_mcp.hosts.claude_code import AFTER, BEFORE, FAILED, REQUEST, TURN_END, read_event
from dialectic_mcp.hosts.host import HostEvent
from dialectic_mcp.hosts.payloads import text_at
from dialectic_mcp.rules.immutable import immutable

Entry = dict[str, Any]

# Entries in the user's name that are no prompt: the host's own commands, and their output.
_LOCAL = ("<command-name>", "<local-command", "<bash-")
_INTERRUPTED = "[Request interrupted"


@immutable
class PastEvent:
    """An event of a saved conversation: when it came, and at which tool call, counted from 1."""

    event: HostEvent
    step: int
    at: float


def usual_folder() -> Path:
    """Return the folder in which Claude Code keeps this user's conversations."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def subagent_files(transcript: Path) -> list[Path]:
    """List the files of a conversation's subagents."""
    return sorted((transcript.with_suffix("") / "subagents").rglob("*.jsonl"))


def is_entry(entry: Entry) -> bool:
    """Say whether a line shows that its file is one of Claude Code's."""
    said = entry.get("type") in ("user", "assistant") and isinstance(entry.get("message"), dict)
    return said or ("sessionId" in entry and "type" in entry)


def events(entries: Iterable[Entry]) -> Iterator[PastEvent]:
    """Yield a conversation's events, in order."""
    reader = _Reader()
    for entry in entries:
        if entry.get("type") in ("user", "assistant") and isinstance(entry.get("message"), dict):
            yield from reader.read(entry)
    yield from reader.end_turn()


@dataclass
class _Reader:
    calls: int = 0
    at: float = 0.0
    # The fields that every event has, as of the latest entry.
    common: Entry = field(default_factory=dict)
    # Calls that have no result yet, by their ids.
    waiting: dict[str, tuple[int, Entry]] = field(default_factory=dict)
    # A resumed conversation can repeat its earlier entries.
    seen: set[str] = field(default_factory=set)
    # What the agent has said since its last call.
    said: list[str] = field(default_factory=list)

    def read(self, entry: Entry) -> Iterator[PastEvent]:
        if uuid := text_at(entry, "uuid"):
            if uuid in self.seen:
                return
            self.seen.add(uuid)
        content = entry["message"].get("content")
        blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
        blocks = [each for each in blocks if isinstance(each, dict)]
        subagent = (text_at(entry, "agentId") or "subagent") if entry.get("isSidechain") else ""
        common = {
            "session_id": text_at(entry, "sessionId") or "unnamed",
            "agent_id": subagent,
            "cwd": entry.get("cwd"),
        }
        results = [each for each in blocks if each.get("type") == "tool_result"]
        if entry["type"] == "user" and not results:
            yield from self._prompt(entry, _text(blocks), common)
            return
        self._arrive(entry, common)
        for block in results:
            yield from self._result(block, entry.get("toolUseResult") if len(results) == 1 else None)
        if entry["type"] == "assistant":
            yield from self._reply(blocks)

    def end_turn(self) -> Iterator[PastEvent]:
        """End the turn, if the agent's last act was to say something."""
        said, self.said = self.said, []
        if said and not self.common["agent_id"]:
            yield self._past(TURN_END, self.calls, last_assistant_message="\n".join(said))

    def _arrive(self, entry: Entry, common: Entry) -> None:
        self.common = common
        with suppress(ValueError):
            self.at = datetime.fromisoformat(text_at(entry, "timestamp")).timestamp()

    def _prompt(self, entry: Entry, text: str, common: Entry) -> Iterator[PastEvent]:
        if text.startswith(_INTERRUPTED) or entry.get("isCompactSummary") or common["agent_id"]:
            self.said = []
            return
        yield from self.end_turn()
        self._arrive(entry, common)
        if not (entry.get("isMeta") or text.startswith(_LOCAL)):
            yield self._past(REQUEST, self.calls, prompt=text)

    def _reply(self, blocks: list[Entry]) -> Iterator[PastEvent]:
        for block in blocks:
            if block.get("type") == "text":
                self.said.append(text_at(block, "text"))
            elif block.get("type") == "tool_use" and text_at(block, "name"):
                self.calls, self.said, key = self.calls + 1, [], text_at(block, "id")
                call = {"tool_name": block["name"], "tool_input": block.get("input"), "tool_use_id": key}
                self.waiting[key] = self.calls, call
                yield self._past(BEFORE, self.calls, **call)

    def _result(self, block: Entry, response: object) -> Iterator[PastEvent]:
        step, call = self.waiting.pop(text_at(block, "tool_use_id"), (0, {}))
        if not call:
            return
        content = block.get("content")
        text = _text(content) if isinstance(content, list) else text_at(block, "content")
        if block.get("is_error"):
            yield self._past(FAILED, step, **call, error=text)
        else:
            yield self._past(AFTER, step, **call, tool_response=response or text)

    def _past(self, name: str, step: int, **fields: object) -> PastEvent:
        return PastEvent(read_event({"hook_event_name": name, **self.common, **fields}), step, self.at)


def _text(blocks: list[Any]) -> str:
    """Join the texts of a message, without those that an editor adds about its open files."""
    texts = (text_at(each, "text") for each in blocks)
    return "\n".join(text for text in texts if text and not text.startswith("<ide_"))
