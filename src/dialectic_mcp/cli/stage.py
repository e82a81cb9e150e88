"""The demo's stand-in for a host: it really runs commands and edits files, and tells the real hook of each."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from dialectic_mcp.hosts import claude_code
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable

Fields = dict[str, Any]

# What makes the project a repository, with a remote in the folder beside it.
_PUBLISHING = (
    "init -b main",
    "config user.name Demo",
    "config user.email demo@example.invalid",
    "add .",
    "commit -m Start",
    "init --bare ../remote.git",
    "remote add origin ../remote.git",
    "push -u origin main",
)


@immutable
class Aftermath:
    """What came of an act: the hook's answers by their kind, and the output of a command."""

    answers: dict[str, str]
    output: str = ""
    exit_code: int = 0


@immutable
class DemoStage:
    """A project, the hook that watches it, and a connection to the server."""

    project: Path
    hook: list[str]
    environment: dict[str, str]
    client: Client

    async def ask(self, prompt: str) -> Aftermath:
        """Give the agent a request of the user."""
        return Aftermath(await self._tell(claude_code.REQUEST, prompt=prompt))

    async def end_turn(self, message: str) -> Aftermath:
        """End the agent's turn with this message."""
        return Aftermath(await self._tell(claude_code.TURN_END, last_assistant_message=message))

    async def run(self, line: str) -> Aftermath:
        """Run one command in the project, unless the hook denies it. `python` is this very Python."""
        call = _call("Bash", command=line)
        if "denied" in (answers := await self._tell(claude_code.BEFORE, **call)):
            return Aftermath(answers)
        command = shlex.split(line)
        if command[0] == "python":
            # With no bytecode, an edit within the same second is not missed.
            command[:1] = [sys.executable, "-B"]
        done = await anyio.run_process(
            command, stderr=subprocess.STDOUT, check=False, cwd=self.project, env=self.environment
        )
        output, code = done.stdout.decode(errors="replace"), done.returncode
        if code:
            answers = await self._tell(claude_code.FAILED, **call, error=f"Exit code {code}\n{output}")
        else:
            answers = await self._tell(claude_code.AFTER, **call, tool_response={"stdout": output})
        return Aftermath(answers, output, code)

    async def edit(self, name: str, old: str, new: str) -> Aftermath:
        """Replace a text in a file of the project, unless the hook denies it."""
        path = self.project / name
        call = _call("Edit", file_path=str(path), old_string=old, new_string=new)
        if "denied" in (answers := await self._tell(claude_code.BEFORE, **call)):
            return Aftermath(answers)
        path.write_text(path.read_text().replace(old, new))
        return Aftermath(await self._tell(claude_code.AFTER, **call, tool_response={}))

    async def call(self, tool: str, *, subagent: str = "", **arguments: Any) -> Fields:
        """Call a tool of the server, and return its reply. The hook is what tells a subagent from its parent."""
        call = _call(f"mcp__dialectic__{tool}")
        if subagent:
            await self._tell(claude_code.BEFORE, **call, agent_id=subagent)
        meta: Any = {"claudecode/toolUseId": call["tool_use_id"]}
        result = await self.client.call_tool(tool, arguments, meta=meta)
        if result.is_error:
            why = " ".join(each.text for each in result.content if isinstance(each, TextContent))
            raise Refusal("internal_error", f"the demo's call of {tool} was refused: {why}")
        return result.structured_content or {}

    async def _tell(self, event: str, **fields: Any) -> dict[str, str]:
        """Run the hook on an event, as Claude Code does."""
        fields |= {"hook_event_name": event, "session_id": "demo", "cwd": str(self.project)}
        done = await anyio.run_process(self.hook, input=json.dumps(fields).encode(), env=self.environment)
        output = json.loads(done.stdout or "{}")
        specific = output.get("hookSpecificOutput", {})
        answers = {
            "denied": specific.get("permissionDecisionReason"),
            "advice": specific.get("additionalContext"),
            "sent back": output.get("reason"),
            "notice": output.get("systemMessage"),
        }
        return {kind: words for kind, words in answers.items() if words}


@asynccontextmanager
async def set_up(folder: Path, files: dict[str, str]) -> AsyncIterator[DemoStage]:
    """Write a project into the folder, and start a server on a database beside it."""
    project = folder.resolve() / "shop"
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    # A config of its own and none of the user's variables, so that their settings do not change the story.
    (folder / "config.toml").write_text('[review]\nbefore = ["push"]\n')
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DIALECTIC_", "CLAUDE", "GIT_"))
    }
    environment |= {"CLAUDE_PROJECT_DIR": str(project), "PYTHON_COLORS": "0"}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    environment["XDG_DATA_HOME"] = str(folder.resolve() / "data")
    if has_git():
        for line in _PUBLISHING:
            await anyio.run_process(["git", *line.split()], cwd=project, env=environment)
    program, *start = launcher.command()
    flags = ["--agent", "agent", "--db", str(folder / "demo.db"), "--config", str(folder / "config.toml")]
    server = StdioServerParameters(command=program, args=[*start, "serve", *flags], env=environment)
    async with Client(server) as client:
        yield DemoStage(project, [program, *start, "hook", *flags], environment, client)


def has_git() -> bool:
    """Say whether the project can be a repository."""
    return shutil.which("git") is not None


def _call(tool: str, **given: str) -> Fields:
    return {"tool_name": tool, "tool_input": given, "tool_use_id": uuid4().hex}
