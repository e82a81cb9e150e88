"""An agent's machine, which has a URL and a token, and stand-ins for a server that misbehaves."""

import itertools
import json
import os
import threading
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hook.remote import asking, posting, wire
from dialectic_mcp.hook.stalls import Stalls
from dialectic_mcp.server import http_hook
from dialectic_mcp.service.agents import tokens

_numbers = itertools.count(1)
RED = "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed, 2 passed in 0.10s"


class Conversation:
    """Claude Code's events, answered in this process as a relay would."""

    def __init__(self, url, token, folder, session=None, subagent=None):
        self.url, self.token, self.folder, self.subagent = url, token, folder, subagent
        self.session = session or f"s{next(_numbers)}"

    def beside(self, **changes):
        return Conversation(**{"url": self.url, "token": self.token, "folder": self.folder, **changes})

    def event(self, name, **fields):
        known = {"session_id": self.session, "cwd": str(self.folder), "tool_use_id": f"t{next(_numbers)}"}
        return {"hook_event_name": name, "agent_id": self.subagent, **known, **fields}

    def send(self, name, **fields):
        options = read_options(["hook", "--url", self.url], {**os.environ, "DIALECTIC_TOKEN": self.token})
        raw = json.dumps(self.event(name, **fields)).encode()
        self.output = json.loads(asking.answer(options, f"a{next(_numbers)}", raw) or "{}")
        return self.output

    def denial(self, command="make build", tool="Bash", **given):
        """Why the call is denied, or None."""
        said = self.send("PreToolUse", tool_name=tool, tool_input=given or {"command": command})
        said = said.get("hookSpecificOutput", {})
        assert said.get("permissionDecision") in (None, "deny")
        return said.get("permissionDecisionReason")

    @property
    def warning(self):
        return self.output.get("systemMessage")

    def ran(self, command, output=""):
        given = {"tool_input": {"command": command}, "tool_response": {"stdout": output}}
        return self.send("PostToolUse", tool_name="Bash", **given)

    def fail(self, command="make migrate", error="lock timeout"):
        given = {"tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}
        return self.send("PostToolUseFailure", tool_name="Bash", **given)

    def get_stuck(self):
        for _ in range(3):
            self.fail()

    def call(self, tool, call_id=None, **arguments):
        """Call a tool over HTTP as the host does: first the hook, then the request with the same id."""
        call_id = call_id or f"t{next(_numbers)}"
        self.send(
            "PreToolUse", tool_name=f"mcp__dialectic__{tool}", tool_input=arguments, tool_use_id=call_id
        )
        return call(self.url, self.token, tool, {"claudecode/toolUseId": call_id}, **arguments)

    @property
    def name(self):
        return self.call("identity")["agent"]


def answer_in_process(monkeypatch, service, token):
    """Have this service answer remote hooks with no HTTP between, and no hurry. Returns the token's bearer."""
    bearer = tokens.bearer_of(service, token)

    def reply(_remote, body, _headers, _seconds):
        return posting.Response(200, wire.write(http_hook._reply(service, Stalls(), bearer, body)))

    monkeypatch.setattr(posting, "post", reply)
    monkeypatch.setattr(asking, "PATIENCE", 60.0)
    return bearer


def call(url, token, tool, meta=None, **arguments):
    """The reply's fields, or the text of its refusal."""
    params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
    result = json.loads(post(url, token, body, "application/json")[1])["result"]
    return result["content"][0]["text"] if result["isError"] else result["structuredContent"]


def post(url, token, body, media_type):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": media_type, "Accept": "application/json"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, body, headers), timeout=60) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read()


class Tap:
    """Passes requests on and keeps them. With a `fault` it answers that status, hangs, or drops the connection."""

    def __init__(self):
        self.url, self.fault, self.bodies, self.over = "", None, [], threading.Event()


@contextmanager
def tapped(url):
    tap = Tap()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            tap.bodies.append(body.decode())
            if tap.fault == "hang":
                tap.over.wait()
            if tap.fault in ("hang", "drop"):
                return
            token = self.headers["authorization"].removeprefix("Bearer ")
            status, reply = (
                (tap.fault, b"<html>") if tap.fault else post(url, token, body, self.headers["content-type"])
            )
            self.send_response(status)
            self.send_header("Location", tap.url)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        tap.url = f"http://127.0.0.1:{server.server_port}/mcp"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield tap
        finally:
            tap.over.set()
            server.shutdown()
