"""The real Claude Code, driven by a model on loopback that makes a fixed list of tool calls."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import tools


def _turn(number, call):
    is_call = isinstance(call, tuple)
    if is_call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": call or "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if is_call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def scripted_model(calls):
    """Make a server on loopback whose model makes each call in turn. The caller runs it.

    A function in place of a call makes it from the request.
    """
    pending = enumerate(calls, 1)

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            number, call = next(pending, (0, None)) if request.get("tools") else (0, None)
            call = call(request) if callable(call) else call
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in _turn(number, call):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Model)


def converse(calls, environment, cwd, allowed="Bash", arguments=()):
    """Make each (tool, input) call in turn, and return the messages that Claude Code prints.

    A text in place of a call ends the turn with that message.
    """
    printing = ["-p", "Go.", "--output-format", "stream-json", "--verbose"]
    claude = [tools.claude(), *arguments, *printing, "--allowedTools", allowed]
    with scripted_model(calls) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        api = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}", "ANTHROPIC_API_KEY": "unused"}
        try:
            done = subprocess.run(
                claude, env=environment | api, cwd=cwd, input="", capture_output=True, text=True, timeout=120
            )
        finally:
            model.shutdown()
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]
