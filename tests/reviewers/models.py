"""Stand-ins for a model: an endpoint on loopback, and programs."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio

from dialectic_mcp.reviewers.turn import ModelReviewer
from dialectic_mcp.service.reviews import model_turns
from tests.world import fresh

KEY = "sk-test/0123456789abcdef"


def answer(verdict="agree", **more):
    return {
        "analysis": fresh("The same migration failed three times"),
        "concerns": [{"text": "A live job may hold the lock", "claim": "claim-1"}],
        "defects": [],
        "addresses": [],
        "conditions": [],
        "reasoning": fresh("These terms would show whether the lock is gone"),
        "verdict": verdict,
        **more,
    }


def verdict(*defects, **more):
    """An answer about work, which disagrees if it has defects."""
    found = [{"severity": "major", **each} for each in defects]
    return answer("disagree" if defects else "agree", **{"concerns": [], "defects": found, **more})


def completion(content, model="judge", finish_reason="stop", **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, json.dumps({"model": model, "choices": [choice]})


class Endpoint(ThreadingHTTPServer):
    """Sends each of `replies` in turn: an answer, a (status, body), or a function of the request's handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.headers = [], [], []
        self.closing = threading.Event()
        self.settings = {"base_url": f"http://127.0.0.1:{self.server_port}/v1", "model": "judge"}

    def prompt(self, number=-1):
        return self.requests[number]["messages"][1]["content"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        reply = self.server.replies.pop(0)
        if reply := reply(self) if callable(reply) else reply:
            self.send(*(completion(reply) if isinstance(reply, dict) else reply))

    def send(self, status, body, missing=0):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body.encode()) + missing))
            self.send_header("location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    def hang(self):
        self.server.closing.wait()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def program(source):
    return {"command": [sys.executable, "-S", "-c", source], "model": "judge"}


def stuck_author(world, **thesis):
    """A lone paused agent whose thesis waits for the model."""
    author = world.agent("author")
    author.get_stuck()
    reply = author.thesis(**thesis)
    assert (reply["reviewer_kind"], reply["whose_move"]) == ("model", "reviewer")
    return author


def let_model_move(world):
    (review_id,) = world.service.read(model_turns.due)
    anyio.run(ModelReviewer(world.service).take_turn, review_id)
    assert world.dump()["leases"] == []


def entries(session, move):
    return [entry for entry in session["transcript"] if entry["move"] == move]


def by_model(session):
    return [entry["move"] for entry in session["transcript"] if entry.get("reviewer_kind") == "model"]


def is_running(pid):
    """A killed process that nobody has reaped yet does not count."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


async def until(condition):
    with anyio.fail_after(60):
        while not (found := condition()):
            await anyio.sleep(0.02)
    return found
