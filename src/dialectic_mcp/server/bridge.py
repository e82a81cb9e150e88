"""`dialectic serve --url`: a stdio server that passes each message on to a remote one.

So any host reaches that server with no token in its settings, and the server is told which conversation calls.
"""

import json
import os
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mcp import types
from mcp.shared.inbound import encode_header_value
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION

from dialectic_mcp import __version__
from dialectic_mcp.hook.options import Remote
from dialectic_mcp.hook.remote import posting, wire
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.rules.agents.names import conversation_name
from dialectic_mcp.rules.errors import Refusal

# Longer than `get_session` waits.
PATIENCE = 90.0
# For the requests that a host waits on as it starts.
OPENING_PATIENCE = 2.0
_OPENING = ("server/discover", "initialize", "ping", "tools/list")
# How long calls in flight get to finish once the host has left.
GRACE_SECONDS = 2.0
_FREEZING = ("request_dialectic_review", "submit_synthesis")
_REVISION = "io.modelcontextprotocol/protocolVersion"


def serve(remote: Remote) -> None:
    """Pass on the messages of stdin until it ends. Each has a thread, since a call may wait."""
    bridge = _Bridge(remote)
    calls: list[threading.Thread] = []
    for line in filter(bytes.strip, sys.stdin.buffer):
        call = threading.Thread(target=bridge.pass_on, args=(line,), daemon=True)
        call.start()
        calls = [*(each for each in calls if each.is_alive()), call]
    for call in calls:
        call.join(GRACE_SECONDS / len(calls))


class _Bridge:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._writing = threading.Lock()
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        for host in HOSTS.values():
            if conversation := host.conversation_of_server(os.environ):
                self._headers[wire.CONVERSATION_HEADER] = quote(conversation_name(host.name, conversation))
                break

    def pass_on(self, line: bytes) -> None:
        """Send a request on, and print its reply. The server keeps no session, so it needs no other message."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            self._print(None, {"error": {"code": types.PARSE_ERROR, "message": "That is no JSON object."}})
        elif "id" in message and "method" in message:
            try:
                reply = self._ask(message, line)
                reply = self._with_changes(message, reply)
            except Refusal as refusal:
                reply = _in_the_servers_place(message) or _failure(message, refusal)
            if message["method"] == "initialize" and (agreed := _at(reply, "result", "protocolVersion")):
                self._headers = {**self._headers, "MCP-Protocol-Version": agreed}
            self._print(message["id"], reply)

    def _with_changes(self, message: dict[str, Any], reply: dict[str, Any]) -> dict[str, Any]:
        """If the server needs the agent's changes for this call, freeze them on this machine and call again."""
        if _at(message, "params", "name") not in _FREEZING:
            return reply
        from dialectic_mcp.server.arguments import ATTACHED_CHANGES, NEEDS_CHANGES
        from dialectic_mcp.worktree import changes

        revision = _at(reply, "result", "_meta", NEEDS_CHANGES, "revision")
        if not revision:
            return reply
        folder = _at(reply, "result", "_meta", NEEDS_CHANGES, "folder") or str(Path.cwd())
        try:
            message["params"]["arguments"][ATTACHED_CHANGES] = asdict(changes.freeze(folder, revision))
        except Refusal as refusal:
            return _tool_error(str(refusal))
        return self._ask(message, json.dumps(message).encode())

    def _ask(self, message: dict[str, Any], line: bytes) -> dict[str, Any]:
        patience = OPENING_PATIENCE if message["method"] in _OPENING else PATIENCE
        response = posting.post(self._remote, line, {**self._headers, **_routing(message)}, patience)
        try:
            reply = json.loads(response.body)
        except ValueError:
            reply = None
        if not isinstance(reply, dict) or reply.get("id") != message["id"]:
            raise response.refusal()
        return reply

    def _print(self, request_id: object, reply: dict[str, Any]) -> None:
        with self._writing:
            sys.stdout.buffer.write(
                json.dumps({**reply, "jsonrpc": "2.0", "id": request_id}).encode() + b"\n"
            )
            sys.stdout.buffer.flush()


def _routing(message: dict[str, Any]) -> dict[str, str]:
    """Return the headers that repeat a request's body over HTTP, from revision 2026-07-28 on."""
    revision = _at(message, "params", "_meta", _REVISION)
    name = _at(message, "params", "name") or _at(message, "params", "uri")
    found = {"MCP-Protocol-Version": revision, "Mcp-Method": _at(message, "method"), "Mcp-Name": name}
    return {key: encode_header_value(value) for key, value in found.items() if value and revision}


def _at(value: object, *path: str) -> str:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _in_the_servers_place(message: dict[str, Any]) -> dict[str, Any] | None:
    """Open the session and list the tools while the server is away.

    Otherwise the agent would have no tools when it is back, and Codex would not start at all.
    """
    from dialectic_mcp.server import tools

    result: types.Result
    match message["method"]:
        case "initialize":
            asked = _at(message, "params", "protocolVersion")
            result = types.InitializeResult(
                protocol_version=asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION,
                capabilities=types.ServerCapabilities(tools=types.ToolsCapability()),
                server_info=types.Implementation(name="dialectic", version=__version__),
                instructions=tools.instructions(observed=False),
            )
        case "tools/list":
            result = types.ListToolsResult(tools=tools.listed())
        case "ping":
            result = types.EmptyResult()
        case _:
            return None
    return {"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}


def _failure(message: dict[str, Any], refusal: Refusal) -> dict[str, Any]:
    """Say that the server was not reached. The agent is shown a tool's error, and the user any other."""
    text = f"{refusal} Nothing is approved by this. Tell the user: `dialectic doctor` checks the set-up."
    if message["method"] != "tools/call":
        return {"error": {"code": types.INTERNAL_ERROR, "message": text}}
    return _tool_error(text)


def _tool_error(text: str) -> dict[str, Any]:
    return {
        "result": {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}
    }
