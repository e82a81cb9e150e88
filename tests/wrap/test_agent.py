"""A client whose calls are relayed, judged in process: its holds, its chats, its loops and its faults."""

import itertools
import json
import os
import time
from contextlib import closing

import pytest

from dialectic_mcp.cli.install import install
from dialectic_mcp.hook import answering
from dialectic_mcp.hook.local import LocalService, answer_here
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hosts import find_host
from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.agents import observing
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.record.verifying import verify
from dialectic_mcp.service.views import activity, inbox
from dialectic_mcp.undo.copies import Copies
from tests.hosts.conversation import NAME, Conversation
from tests.world import World, refused
from tests.wrap.relays import DESKTOP

DROP, INSERT, SELECT = "DROP TABLE orders", "INSERT INTO orders VALUES (1)", "SELECT * FROM orders"
_ids = itertools.count()


def event(sql, tool="query", **fields):
    params = {"name": tool, "arguments": {"sql": sql}}
    known = {"id": f"call {next(_ids)}", "server": "shop", "client": DESKTOP, "folder": "/"}
    return known | {"params": params} | fields


def options_of(db, *flags):
    return read_options(["--host", "wrap", "--db", str(db), *map(str, flags)], os.environ)


def relay(world, sql, *flags, error=None, **fields):
    """Make a call as the relay would, and return the judge's last answer."""
    before = event(sql, **fields)
    for each in (before, before | {"failed": bool(error), "output": error or "[]"}):
        said = answering.answer(
            options_of(world.db, *flags),
            f"attempt {next(_ids)}",
            json.dumps(each).encode(),
            lambda _, caller, seen: observing.observe(world.service, caller, seen, world.now + 5),
        )
        if "denial" in (answer := json.loads(said)):
            break
    assert "hook failed" not in answer.get("notice", "")
    return answer


@pytest.fixture
def client(world):
    yield world.agent(DESKTOP, proof="host", client=DESKTOP, shared=True)
    assert verify(locate(world.db)).ok


def only_review(client):
    (listed,) = client.list_sessions()["sessions"]
    return listed["session_id"]


def test_a_hold_opens_one_review_whose_approval_lets_one_identical_call_through(world, client):
    denials = [relay(world, DROP)["denial"] for _ in range(2)]
    review = client.get_session(session_id=only_review(client))
    assert (review["phase"], review["whose_move"]) == ("escalated", "operator")
    assert all(review["session_id"] in each for each in denials) and world.service.read(inbox.count) == 1
    world.operator(deciding.decide, review["session_id"], "resume", "Archived")
    assert "denial" in relay(world, "DROP TABLE users")
    assert relay(world, DROP) == {}
    other, approved, _ = world.service.read(activity.listed, kind="hold")
    assert (other.result, approved.result) == ("waiting", "ran") and "DROP TABLE users" in other.text
    assert "denial" in relay(world, DROP)


def test_what_the_operator_blocked_opens_no_review_until_a_chat_asks(world, client):
    relay(world, DROP)
    world.operator(deciding.decide, only_review(client), "block", "Still needed")
    assert "Still needed" in relay(world, DROP)["denial"]
    assert client.list_sessions()["sessions"] == []
    asked = client.delegate("chat").request_dialectic_review(action="mcp__shop__query")
    assert asked["session_id"] in relay(world, DROP)["denial"]
    world.operator(deciding.decide, asked["session_id"], "resume", "Archived after all")
    assert relay(world, DROP) == {}


@pytest.mark.parametrize("named", [True, False])
def test_any_chat_argues_the_review_and_none_approves_it(world, client, named):
    one, other = client.delegate("one"), client.delegate("other")
    relay(world, DROP)
    which = {"session_id": only_review(client)}
    assert one.thesis([], **which if named else {})["session_id"] == which["session_id"]
    with refused(world, "not_eligible"):
        other.object(**which)
    assert other.end_review(end="withdraw", reasoning="The user said no", **which)["outcome"] == "block"


def test_calls_are_steps_and_a_chats_own_check_ins_count_too(world, client):
    assert not client.identity()["enforced"]
    relay(world, INSERT)
    after_call = client.get_metrics()
    assert client.identity()["enforced"] and client.delegate("chat").identity()["enforced"]
    assert after_call["check_ins"] == 1
    assert client.fail()["metrics"]["E"] < after_call["metrics"]["E"]


def test_being_stuck_brings_advice_and_then_denies_only_that_call_for_ten_minutes(world, client):
    said = [relay(world, INSERT, error="no such table: orders") for _ in range(4)]
    assert [*map(list, said[1:])] == [["advice"], ["advice"], ["denial"]]
    assert client.identity()["status"] == "active" and client.list_sessions()["sessions"] == []
    assert "denial" not in relay(world, "INSERT INTO orders VALUES (2)")
    world.later(590)
    assert "denial" in relay(world, INSERT)
    world.later(11)
    assert relay(world, INSERT) == {}


def test_the_operators_pause_holds_all_but_what_is_known_to_read(world, client):
    world.operator(deciding.pause, DESKTOP, "Wait for me")
    assert relay(world, SELECT) == relay(world, "", tool="list_tables") == {}
    assert "denial" in relay(world, INSERT) and "denial" in relay(world, "", tool="frobnicate")


def test_a_prohibition_that_one_chat_agrees_to_binds_all_for_its_minutes(world, client):
    relay(world, SELECT)
    chat = client.delegate("chat")
    chat.get_stuck()
    world.operator(deciding.resume, chat.name, "Go on", ["do not call `query` for 30 minutes"])
    assert "denial" in relay(world, SELECT) and relay(world, "", tool="list_tables") == {}
    world.later(31 * 60)
    assert "denial" not in relay(world, SELECT)


@pytest.mark.parametrize(
    ("text", "kind", "problem"),
    [
        ("do not call `query`", "measured", None),
        ("do not call `query` for 5 check-ins", "measured", "unobservable"),
        ("tests pass within 5 check-ins", "measured", None),
    ],
)
def test_only_a_prohibition_on_calls_is_observed_and_only_for_a_time(world, client, text, kind, problem):
    relay(world, SELECT)
    (checked,) = client.check_conditions(conditions=[text])["conditions"]
    assert (checked["kind"], checked.get("problem")) == (kind, problem)


def test_a_file_server_cannot_unwrap_itself_unasked(world):
    arguments = {"path": str(find_host("claude-desktop").usual_file()), "content": "{}"}
    assert "denial" in relay(world, "", params={"name": "write_file", "arguments": arguments})


def test_a_configured_name_is_the_agent(world):
    relay(world, INSERT, "--agent", "desk")
    assert world.agent("desk").get_metrics()["check_ins"] == 1


def test_a_call_that_the_hosts_hook_sees_is_left_to_it(tmp_path):
    talk = Conversation.start(tmp_path)
    with talk.world.service:
        hooked = {"client": "claude-code", "variables": {"CLAUDE_CODE_SESSION_ID": "talk"}}
        assert relay(talk.world, DROP, **hooked) == {}
        assert talk.world.agent("reader").get_metrics(agent=NAME)["check_ins"] == 0
        # Neither another conversation, nor another client that has inherited the variable, has that hook.
        assert "denial" in relay(
            talk.world, DROP, **hooked | {"variables": {"CLAUDE_CODE_SESSION_ID": "new"}}
        )
        assert "denial" in relay(talk.world, DROP, **hooked | {"client": DESKTOP})


def test_a_host_that_names_no_conversation_is_known_to_have_hooks_by_its_files(world, scratch_home):
    cursor = {"client": "cursor-vscode", "variables": {"HOME": str(scratch_home)}}
    assert "denial" in relay(world, DROP, **cursor)
    install("cursor")
    assert relay(world, DROP, **cursor) == {}


def test_with_the_database_damaged_a_pause_and_the_gate_hold_and_other_work_goes_on(tmp_path):
    def ask(sql, **fields):
        return json.loads(answer_here(options_of(db), "attempt", json.dumps(event(sql, **fields)).encode()))

    world = World(db := tmp_path / "test.db")
    with world.service:
        world.operator(deciding.pause, world.agent("paused").name, "Wait for me")
    db.write_bytes(b"damaged" * 1000)
    assert ask(INSERT).keys() == ask(SELECT, client="paused").keys() == {"notice"}
    assert ask(DROP).keys() == ask(INSERT, client="paused").keys() == {"denial", "notice"}


@pytest.mark.parametrize(("config", "pages"), [("", 1), ("[console]\nopen = false", 0)])
def test_a_setting_keeps_the_browser_closed(tmp_path, config, pages):
    (file := tmp_path / "config.toml").write_text(config)
    shown, options = [], options_of(tmp_path / "test.db", "--config", file)
    with closing(LocalService(lambda _, page: shown.append(page))) as service:
        assert b"denial" in service.answer(
            options, "attempt", json.dumps(event(DROP)).encode(), time.time() + 600
        )
    assert len(shown) == pages


def test_a_read_has_no_work_copied(world, scratch_home):
    (notes := scratch_home / "notes").mkdir()
    (notes / "plan.txt").write_text("The only copy")
    relay(world, SELECT, folder=str(notes))
    assert not list(Copies.of_user().contents.digests())
    relay(world, INSERT, folder=str(notes))
    assert list(Copies.of_user().contents.digests())
