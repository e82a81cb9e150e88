"""A model on loopback that speaks the API of each agent CLI."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic(reply):
    if isinstance(reply, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        ending = "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{reply[0]}", "name": reply[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}
        ending = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id(reply)}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(reply):
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    elif isinstance(reply[1], str):
        item = {"type": "custom_tool_call", "call_id": reply[0], "name": reply[0], "input": reply[1]}
    else:
        arguments = json.dumps(reply[1])
        item = {"type": "function_call", "call_id": reply[0], "name": reply[0], "arguments": arguments}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1"}},
    ]


def google(reply):
    part = {"text": reply}
    if not isinstance(reply, str):
        part = {"functionCall": {"name": reply[0], "args": reply[1]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.headers.append(str(self.headers))
        path = self.path.partition("?")[0]
        self.server.paths.append(path)
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if api is None or not self.server.replies:
            self.send_response(400)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"error": {"code": 400, "message": "The script has no answer"}}).encode()
            )
            return
        with suppress(OSError):
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            reply = self.server.replies.pop(0)
            for event in api(reply(request) if callable(reply) else reply):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """A server that sends each of its `replies` in turn: a text, a tool call as (name, input), or a function
    from the request to one of those.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.headers, server.paths = [], [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
