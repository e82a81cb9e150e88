"""Passing lines between a client and its server. Each line is one message of MCP, in any of its revisions.

Four threads keep anything from waiting for a judgement that is not its own:

    client --> _read_client --------------------------> server
                   `--> tools/call --> _judge_calls --'      (a held call is answered from here)
    client <-- _read_server <-------------------------- server
          `--- _record_results <-- its result <--'

Calls reach the server in the order in which they came. A line is passed on as the bytes that came, except that
a result may gain advice, and that a batch with a call in it goes as single messages.
"""

import json
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from zlib import crc32

from dialectic_mcp.hook.options import EVENT_SECONDS
from dialectic_mcp.rules import json_keys
from dialectic_mcp.wrap.judging import Judge
from dialectic_mcp.wrap.server import GRACE, Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

# In the revision that has no handshake, each request names its client and its revision under these keys.
_CLIENT, _REVISION = "io.modelcontextprotocol/clientInfo", "io.modelcontextprotocol/protocolVersion"
# Characters of a result's start, and of its end, that are judged.
_EXCERPT = 10_000
# The method's name, or an escape by which JSON could spell one of its characters.
_MAY_BE_CALL = re.compile(rb"tools\\?/call|\\u00[267]")
_UNREADABLE = {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "Parse error"}}


class _Call:
    """One `tools/call`, from its request to its result."""

    def __init__(self, line: bytes, message: "dict[str, Any]", client: object) -> None:
        self.line, self.id, self.key = line, message.get("id"), _key(message.get("id"))
        self.params = _at(message, "params") or {}
        self.client = _at(self.params, "_meta", _CLIENT, "name") or client
        # An approval that is spent under this name covers no call with another.
        self.attempt = os.urandom(8).hex()
        self.cancelled = False
        # A warning for the user, which goes out with the result.
        self.notice = ""

    @property
    def action(self) -> str:
        """What it does, as a text that is equal for equal calls."""
        return json.dumps([_at(self.params, "name"), _at(self.params, "arguments")], sort_keys=True)


class Relay:
    """One client's connection to one server."""

    def __init__(self, incoming: "IO[bytes]", outgoing: "IO[bytes]", server: Server, judge: Judge) -> None:
        self._incoming, self._outgoing, self._server, self._judge = incoming, outgoing, server, judge
        self._to_client, self._to_server = threading.Lock(), threading.Lock()
        self._client: object = None
        # The calls that have no result yet, by their keys.
        self._open: dict[str, _Call] = {}
        # For each action whose server has asked the client for more input: its attempt.
        self._continued: dict[str, str] = {}
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._results: SimpleQueue[tuple[_Call, bytes, dict[str, Any]] | None] = SimpleQueue()
        self._warned = ""
        self._client_has_gone = False

    def run(self) -> int:
        """Relay until the server has ended and its last words are passed on. Returns its status."""
        for job in (self._read_client, self._judge_calls):
            _start(job)
        reading, recording = _start(self._read_server), _start(self._record_results)
        status = self._server.wait()
        # A process that the server has detached may keep its output open.
        reading.join(GRACE)
        self._results.put(None)
        recording.join(EVENT_SECONDS)
        return status

    def _read_client(self) -> None:
        with suppress(OSError):
            for line in self._incoming:
                self._from_client(line)
        self._calls.put(None)

    def _from_client(self, line: bytes) -> None:
        message = _parsed(line)
        if (message is None or _is_ambiguous(message)) and _MAY_BE_CALL.search(line):
            # The server might read a call in it all the same.
            self._send_client(_line(_UNREADABLE))
            return
        if isinstance(message, list) and any(_at(each, "method") == "tools/call" for each in message):
            for each in message:
                self._from_client(_line(each))
            return
        method = _at(message, "method")
        if method == "tools/call":
            call = _Call(line, message, self._client)
            self._open[call.key] = call
            self._calls.put(call)
            return
        if method == "initialize":
            self._client = _at(message, "params", "clientInfo", "name")
        elif method == "notifications/cancelled" and (
            cancelled := self._open.pop(_key(_at(message, "params", "requestId")), None)
        ):
            cancelled.cancelled = True
        with self._to_server:
            _write(self._server.input, line)

    def _judge_calls(self) -> None:
        """Judge the calls in turn. Once the client has sent its last, close the server's input."""
        while call := self._calls.get():
            if not call.cancelled:
                self._judge_call(call)
        self._server.stop(after=GRACE)
        with self._to_server, suppress(OSError):
            self._server.input.close()

    def _judge_call(self, call: _Call) -> None:
        if self._continued and (_at(call.params, "inputResponses") or _at(call.params, "requestState")):
            # This is the same run going on, so its approval still covers it.
            call.attempt = self._continued.pop(call.action, call.attempt)
        answer = self._judge.ask(call.attempt, id=call.attempt, client=call.client, params=call.params)
        call.notice = answer.get("notice", "")
        if "denial" not in answer:
            # Under the lock, so that a cancellation either stops the call or comes after it.
            with self._to_server:
                if not call.cancelled:
                    _write(self._server.input, call.line)
            return
        self._open.pop(call.key, None)
        if call.id is not None and not call.cancelled:
            texts = (f"held: {answer['denial']}", self._news(call.notice))
            result: dict[str, Any] = {"content": _content(texts), "isError": True}
            if _at(call.params, "_meta", _REVISION):
                result["resultType"] = "complete"
            self._send_client(_line({"jsonrpc": "2.0", "id": call.id, "result": result}))

    def _read_server(self) -> None:
        for line in self._server.output:
            message: Any = _parsed(line) if self._open else None
            # The server numbers its own requests too.
            is_reply = isinstance(message, dict) and "id" in message and "method" not in message
            if is_reply and (call := self._open.pop(_key(message["id"]), None)):
                self._results.put((call, line, message))
            else:
                self._send_client(line)
        self._server.stop(after=GRACE)

    def _record_results(self) -> None:
        while item := self._results.get():
            self._send_client(self._recorded(*item))

    def _recorded(self, call: _Call, line: bytes, reply: "dict[str, Any]") -> bytes:
        """Record a call that was made, and return its reply with whatever the agent is to be told."""
        if _at(reply, "result", "resultType") == "input_required":
            self._continued[call.action] = call.attempt
            return line
        failed = "error" in reply or _at(reply, "result", "isError") is True
        fields = {"id": call.attempt, "client": call.client, "params": call.params}
        answer = self._judge.ask(os.urandom(8).hex(), **fields, failed=failed, output=_output_of(reply))
        said = _content((answer.get("advice", ""), self._news(call.notice or answer.get("notice", ""))))
        content = _at(reply, "result", "content")
        if not (said and isinstance(content, list)):
            return line
        content += said
        return _line(reply)

    def _news(self, notice: str) -> str:
        """Log a warning, and return it unless it was the last. A result is the only way to the user."""
        is_new, self._warned = notice != self._warned, notice
        if notice and is_new:
            _write(sys.stderr.buffer, f"{notice}\n".encode(errors="replace"))
            return f"{notice} Tell the user."
        return ""

    def _send_client(self, line: bytes) -> None:
        with self._to_client:
            if not _write(self._outgoing, line) and not self._client_has_gone:
                self._client_has_gone = True
                self._server.stop()


def _start(job: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread


def _write(stream: "IO[bytes]", line: bytes) -> bool:
    """Write a line, and say whether its reader is still there."""
    try:
        stream.write(line)
        stream.flush()
    except (OSError, ValueError):
        return False
    return True


def _parsed(line: bytes) -> "Any":
    """Parse a line as leniently as any server would. One that is no JSON gives None."""
    try:
        return json_keys.loads(line.decode("utf-8", errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def _is_ambiguous(message: object) -> bool:
    """Say whether a message, or one of a batch, says twice what it asks for."""
    return any(
        json_keys.is_repeated(each, "method", "params")
        or json_keys.is_repeated(_at(each, "params"), "name", "arguments")
        for each in (message if isinstance(message, list) else [message])
    )


def _line(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _at(value: object, *keys: str) -> "Any":
    """Return what lies under these keys, or None if the value has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _key(request_id: object) -> str:
    """Tell requests apart by their ids, of which 1 and "1" are two."""
    return repr(request_id)


def _content(texts: tuple[str, ...]) -> list[dict[str, str]]:
    return [{"type": "text", "text": text} for text in texts if text]


def _output_of(reply: "dict[str, Any]") -> str:
    """Write what came of a call as text. A checksum stands for the middle of a long one."""
    content = _at(reply, "result", "content")
    parts = (
        content if isinstance(content, list) and content else [_at(reply, "result") or _at(reply, "error")]
    )
    text = "\n".join(str(_at(each, "text") or _at(each, "message") or each) for each in parts)
    if len(text) <= 2 * _EXCERPT:
        return text
    return f"{text[:_EXCERPT]}\n{crc32(text.encode(errors='replace'))}\n{text[-_EXCERPT:]}"
