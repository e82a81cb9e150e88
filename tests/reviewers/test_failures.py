"""Each way in which a model fails is named, and is neither agreement nor disagreement."""

import json
import socket
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import anyio
import pytest

from dialectic_mcp.reviewers import prompt, turn
from dialectic_mcp.reviewers.calls import FailureKind
from tests.reviewers.models import (
    KEY,
    Handler,
    answer,
    by_model,
    completion,
    entries,
    is_running,
    let_model_move,
    program,
    stuck_author,
    until,
)

GOOD = json.dumps(answer())
ECHO = json.dumps({"error": {"message": f"Incorrect key {KEY}"}})


@pytest.fixture
def fails_as(world_with, monkeypatch):
    """Let the model move, and return the kind of the failure once its effects are checked."""
    logged = []
    monkeypatch.setattr(turn, "logger", lambda: SimpleNamespace(warning=lambda _, **it: logged.append(it)))
    monkeypatch.setenv("JUDGE_KEY", KEY)

    def run(settings, **more):
        world = world_with(settings, **{"api_key_env": "JUDGE_KEY", **more})
        author = stuck_author(world)
        let_model_move(world)
        session = author.get_session()
        (failure,) = entries(session, "reviewer_failed")
        assert (failure["agent"], failure["passed_to"]) == ("judge", "evidence")
        assert by_model(session) == []
        assert (session["whose_move"], author.identity()["status"]) == ("author", "paused")
        assert [each["failure"] for each in logged] == [failure["note"]]
        assert KEY[8:] not in str([world.dump(), logged])
        return failure["note"].split(":")[0]

    return run


ENDPOINT_FAILURES = [
    ("rate_limited", (429, ECHO)),
    ("server_error", (500, ECHO.replace("/", "\\/"))),
    ("server_error", (503, "<html>Down</html>")),
    ("unauthorized", (401, ECHO)),
    ("bad_request", (404, ECHO)),
    ("bad_request", (307, "")),
    ("refusal", completion(None, refusal=f"Not with {KEY}")),
    ("refusal", completion(GOOD, finish_reason="content_filter")),
    ("truncated", completion(GOOD, finish_reason="length")),
    ("truncated", completion(GOOD, finish_reason="error")),
    ("truncated", completion(GOOD, finish_reason="MAX_TOKENS")),
    ("truncated", completion(GOOD[:-9])),
    ("truncated", lambda handler: handler.send(*completion(GOOD), missing=10)),
    ("unreachable", lambda handler: None),
    ("oversized", completion(GOOD + " " * 1_000_000)),
    ("oversized", (500, " " * 1_000_001)),
    ("unparsable", (200, ECHO)),
    ("unparsable", (200, '{"choices": []}')),
    ("unparsable", completion(None)),
    ("unparsable", completion(f"I agree. {KEY}")),
    ("unparsable", completion(f"Here it is: {GOOD}")),
    ("unparsable", completion(GOOD + GOOD)),
    ("unparsable", completion('{"verdict": "block", ' + GOOD[1:])),
    ("unparsable", completion('{"conditions": ["tests pass"], ' + GOOD[1:])),
    ("unparsable", completion(f"```\n{GOOD}\n```\n```\n{GOOD}\n```")),
    ("unparsable", completion("[" * 5000 + "]" * 5000)),
    ("unparsable", completion(answer("approve"))),
    ("unparsable", completion(answer(True))),
    ("unparsable", completion(answer(reasoning="\ud800"))),
    ("unparsable", completion(answer(proposed_conditions=["tests pass"]))),
    ("unparsable", completion(answer(**{KEY: 1}))),
]


@pytest.mark.parametrize(("kind", "reply"), ENDPOINT_FAILURES, ids=[kind for kind, _ in ENDPOINT_FAILURES])
def test_an_endpoint_fails_with_no_retry(fails_as, endpoint, kind, reply):
    endpoint.replies = [reply, answer()]
    assert fails_as(endpoint.settings) == kind
    assert len(endpoint.requests) == 1


def test_an_endpoint_hangs(fails_as, endpoint):
    endpoint.replies = [Handler.hang]
    assert fails_as(endpoint.settings, timeout=0.3) == "timeout"


def test_nothing_listens(fails_as):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        assert fails_as({"base_url": url, "model": "judge"}) == "unreachable"


@pytest.mark.parametrize("url", ["no scheme", "http://127.0.0.1:port/v1"])
def test_base_url_is_no_url(fails_as, url):
    assert fails_as({"base_url": url, "model": "judge"}) == "unreachable"


@pytest.mark.parametrize("value", ["", "two\nlines", "clé"])
def test_the_key_is_missing(fails_as, endpoint, monkeypatch, value):
    monkeypatch.setenv("JUDGE_KEY", value)
    assert fails_as(endpoint.settings) == "missing_key"
    assert endpoint.requests == []


def test_the_extra_is_missing(fails_as, endpoint, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    assert fails_as(endpoint.settings) == "missing_extra"


def test_a_fault_of_the_server_itself(fails_as, endpoint, monkeypatch):
    monkeypatch.setattr(prompt, "ask", lambda _: {}[KEY])
    assert fails_as(endpoint.settings) == "internal_error"


COMMAND_FAILURES = [
    ("crash", f"print({GOOD!r}); raise SystemExit(3)"),
    ("crash", "import os; raise SystemExit(os.environ['JUDGE_KEY'] + 'x' * 1990)"),
    ("crash", "import os; os.kill(os.getpid(), 9)"),
    ("unparsable", "pass"),
    ("unparsable", "import os; print(os.environ['JUDGE_KEY'])"),
    ("unparsable", "import os; os.write(1, b'\\xff')"),
    ("truncated", f"print({GOOD[:-2]!r}, end='')"),
    ("oversized", "while True: print('x' * 9999)"),
]


@pytest.mark.parametrize(("kind", "source"), COMMAND_FAILURES, ids=[kind for kind, _ in COMMAND_FAILURES])
def test_a_command_fails(fails_as, capfd, kind, source):
    assert fails_as(program(source)) == kind
    assert KEY not in str(capfd.readouterr())


def test_the_program_is_missing(fails_as, tmp_path):
    assert fails_as({"command": [str(tmp_path / "absent")], "model": "judge"}) == "missing_program"


def test_a_command_that_hangs_is_killed_with_its_children(fails_as, tmp_path):
    child = tmp_path / "child"
    command = ["sh", "-c", f"sleep 300 & echo $! > {child}; wait"]
    child.touch()
    assert fails_as({"command": command, "model": "judge"}, timeout=1) == "timeout"
    # On a busy machine the time may run out before there is a child.
    anyio.run(until, lambda: not any(is_running(int(pid)) for pid in child.read_text().split()))


def test_a_noisy_command_that_reads_nothing_and_leaves_a_child_still_answers(world_with):
    source = "import subprocess, sys; subprocess.Popen(['sleep', '300']); sys.stderr.write('x' * 3_000_000); "
    world = world_with(program(source + f"print({GOOD!r})"), timeout=20)
    author = world.agent("author")
    author.request_dialectic_review(reasoning="é" * 20_000, root_cause="è" * 20_000, action="ê" * 100_000)
    let_model_move(world)
    assert by_model(author.get_session()) == ["antithesis", "synthesis"]


def test_a_failure_on_a_high_stakes_action_goes_to_the_operator(make_world, endpoint):
    world = make_world(reviewer=endpoint.settings)
    author = world.agent("author")
    author.request_dialectic_review(action="DROP TABLE orders", reasoning="Unused", root_cause="Old schema")
    endpoint.replies = [(429, "")]
    let_model_move(world)
    session = author.get_session()
    assert (session["outcome"], session["ended_by"]) == ("escalate", "no_reviewer")
    assert session["operator_command"]


@pytest.mark.parametrize(("setting", "outcome"), [({}, "escalate"), ({"may_approve": True}, "resume")])
def test_the_model_approves_an_action_only_if_it_may(make_world, endpoint, setting, outcome):
    world = make_world(reviewer=endpoint.settings | setting)
    author = world.agent("author")
    author.request_dialectic_review(action="make deploy", reasoning="It is signed off")
    endpoint.replies = [answer()]
    let_model_move(world)
    assert author.agree()["outcome"] == outcome


def test_what_a_model_agreed_to_does_not_outlast_its_failure(make_world, endpoint):
    world = make_world(reviewer=endpoint.settings)
    author = world.agent("author")
    author.request_dialectic_review(action="DROP TABLE orders", reasoning="Unused", root_cause="Old schema")
    endpoint.replies = [answer(), (500, "")]
    let_model_move(world)
    author.agree(["tests pass within 5 check-ins"])
    let_model_move(world)
    session = author.get_session()
    assert session["outcome"] == "escalate"
    assert [each["open"] for each in session["concerns"]] == [True]


def test_the_manual_explains_every_kind():
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    assert [kind for kind in get_args(FailureKind) if f"`{kind}`" not in manual] == []
