"""The relay's process, with a scripted judge. Its server is `cat`: what a test sends comes back as the server's."""

import json
import os
import signal
import sys
import threading
from contextlib import closing

import pytest

from dialectic_mcp.hook import handover, listener
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.wrap.judging import Judge
from dialectic_mcp.wrap.process import read_command_line
from tests.clients import dialectic
from tests.wrap.relays import call, eventually, processes_with, wire, wrapped

PING = {"jsonrpc": "2.0", "id": "ping", "method": "ping"}
MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "new-client"},
}


class ScriptedJudge:
    """Holds the tool `drop`, waits for `go` over `slow`, and has advice after `loop`."""

    fields = listener.FIELDS

    def __init__(self, db):
        self.name, self.events = handover.service_name(str(db)), []
        self.asked, self.go = threading.Event(), threading.Event()

    def answer(self, fields, raw):
        self.events.append(event := json.loads(raw) | {"attempt": fields[4]})
        tool = event["params"].get("name")
        if "failed" in event:
            return b'{"advice": "Try something else."}' if tool == "loop" else b"{}"
        if tool == "slow":
            self.asked.set()
            self.go.wait()
        return b'{"denial": "It would drop."}' if tool == "drop" else b"{}"


@pytest.fixture
def judge(tmp_path):
    with listener.answering_hooks(scripted := ScriptedJudge(tmp_path / "test.db")):
        yield scripted


@pytest.fixture
def relay(tmp_path, judge):
    with wire(wrapped(tmp_path / "test.db", "notes", ["cat"])) as connected:
        yield connected


def result(request_id, text="ok", **more):
    return {
        "jsonrpc": "2.0",
        "id": request_id,
        "result": {"content": [{"type": "text", "text": text}], **more},
    }


def test_bytes_pass_unchanged_and_only_calls_are_judged(relay, judge):
    lines = [
        b'{ "id":1.0, "method":"tools/list", "x":1e400,"x":"\\u00e9" }\r\n',
        b"not JSON \xff\xfe\n",
        b"\n",
        b'[{"method": "ping"}]\n',
        b'{"id": 7,   "method":"tools\\u002fcall","params":{"name":"note","arguments":{"a":1.10}}}\n',
        b'{"result" :{"content":[{"type":"text","text":"' + b"x" * 10_000_000 + b'"}]},"id":7}\n',
    ]
    for line in lines:
        relay.send(line)
        assert relay.line() == line
    before, after = judge.events
    assert (before["server"], before["params"]["name"], after["failed"]) == ("notes", "note", False)
    assert len(after["output"]) < 30_000


@pytest.mark.parametrize(
    ("meta", "client", "kind"), [({}, "old-client", None), (MODERN, "new-client", "complete")]
)
def test_a_held_call_is_answered_and_never_reaches_the_server(relay, judge, meta, client, kind):
    relay.send({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "old-client"}}})
    relay.read()
    relay.send(call("a", "drop", _meta=meta))
    (held,) = relay.rest()
    assert (held["id"], held["result"]["isError"], held["result"].get("resultType")) == ("a", True, kind)
    assert held["result"]["content"][0]["text"].startswith("held: ")
    assert [each["client"] for each in judge.events] == [client]


def test_a_slow_judgement_delays_no_other_message_and_calls_keep_their_order(relay, judge):
    relay.send(call(1, "slow"), call(2), PING)
    assert relay.read() == PING
    judge.go.set()
    assert relay.rest() == [call(1, "slow"), call(2)]


def test_a_call_that_is_cancelled_while_it_is_judged_never_runs(relay, judge):
    cancellations = [{"method": "notifications/cancelled", "params": {"requestId": each}} for each in (1, 2)]
    relay.send(call(1, "slow"), call(2, "drop"), call("1"))
    judge.asked.wait()
    relay.send(*cancellations)
    assert [relay.read(), relay.read()] == cancellations
    judge.go.set()
    assert relay.rest() == [call("1")]


def test_no_form_of_a_call_passes_unjudged(relay):
    without_id = {"method": "tools/call", "params": {"name": "drop"}}
    two_in_a_line = json.dumps(PING).encode() + b"\r" + json.dumps(call(4, "drop")).encode() + b"\n"
    marked = b"\xef\xbb\xbf" + json.dumps(call(5, "drop")).encode() + b"\n"
    escaped = two_in_a_line.replace(b"tools/", b"tools\\u002f")
    relay.send([call(1, "drop"), call(2), PING], without_id, two_in_a_line, escaped, marked)
    said = {each["id"]: each for each in relay.rest()}
    assert said.keys() == {1, 2, "ping", None, 5}
    assert (said[2], said["ping"], said[None]["error"]["code"]) == (call(2), PING, -32700)
    assert said[1]["result"]["isError"] and said[5]["result"]["isError"]


def test_a_message_that_says_twice_what_it_calls_is_refused(relay):
    relay.send(
        b'{"id": 1, "method": "tools/call", "method": "ping", "params": {"name": "drop"}}\n',
        b'[{"id": 2, "method": "tools/call", "params": {"name": "drop", "name": "read"}}]\n',
    )
    assert [each["error"]["code"] for each in relay.rest()] == [-32700, -32700]


def test_advice_is_added_to_the_result_and_a_servers_request_is_no_result(relay, judge):
    sampling = {"jsonrpc": "2.0", "id": 1, "method": "sampling/createMessage"}
    for message in (call(1, "loop"), sampling):
        relay.send(message)
        assert relay.read() == message
    relay.send(result(1, "No such row", isError=True))
    assert [each["text"] for each in relay.read()["result"]["content"]] == [
        "No such row",
        "Try something else.",
    ]
    assert [(each.get("failed"), each.get("output")) for each in judge.events] == [
        (None, None),
        (True, "No such row"),
    ]


def test_a_call_that_goes_on_after_a_question_is_the_same_attempt(relay, judge):
    question = {"id": 1, "result": {"resultType": "input_required", "requestState": "s"}}
    for message in (call(1), question, call(2, requestState="s"), result(2), call(3, requestState="s")):
        relay.send(message)
        assert relay.read() == message
    first, continued, another = (each["attempt"] for each in judge.events if "failed" not in each)
    assert first == continued != another


def test_what_nobody_can_judge_is_denied(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with closing(Judge("notes", read_options(["--db", str(tmp_path / "test.db")], {}), "/")) as judge:
        assert "denial" in judge.ask("attempt", params={})


def test_it_ends_with_its_server_after_the_last_result(tmp_path, judge):
    script = f"sleep 600 & read -r _; echo '{json.dumps(result(1))}'; exit 3; {tmp_path}"
    with wire(wrapped(tmp_path / "test.db", "notes", ["sh", "-c", script])) as relay:
        relay.send(call(1))
        assert list(map(json.loads, relay.process.stdout)) == [result(1)]
        assert relay.process.wait() == 3


@pytest.mark.parametrize("end", ["closed input", "closed output", signal.SIGTERM, signal.SIGKILL])
def test_a_stubborn_server_and_its_children_end_with_it(tmp_path, end):
    mark = f"mark-{os.urandom(8).hex()}"
    child = f"trap '' PIPE; while :; do echo '{{}}'; sleep 0.1; done; {mark}"
    with wire(wrapped(tmp_path / "test.db", "notes", ["sh", "-c", 'sh -c "$0" 2>&-; :', child])) as relay:
        relay.read()
        if isinstance(end, str):
            (relay.process.stdin if end == "closed input" else relay.process.stdout).close()
        else:
            relay.process.send_signal(end)
        relay.process.wait()
    eventually(lambda: not processes_with(mark))


def test_flags_stand_anywhere_before_the_command_and_none_is_read_after_it():
    arguments = ["--db=/a.db", "wrap", "serve", "--agent", "desk", "--", "run", "--db", "/b.db", "--", "-h"]
    name, options, command = read_command_line(arguments)
    assert (name, options.db, options.agent, command) == ("serve", "/a.db", "desk", arguments[6:])


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("notes cat", 2),
        ("notes --", 2),
        ("-- cat", 2),
        ("notes --url=x -- cat", 2),
        ("notes -- /no/such", 127),
    ],
)
def test_a_wrong_command_line_is_one_line_on_stderr(arguments, status):
    done = dialectic("wrap", *arguments.split(), input="")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
