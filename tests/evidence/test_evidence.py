"""What is kept of an observed agent's work, who reads it, and how it goes away."""

import json

import pytest

from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.service.operator import deciding
from tests.cli.console import Operator
from tests.observed import FOLDER, RED, Conversation, heard, kind
from tests.record.story import verified
from tests.report.scenes import html_of
from tests.world import World

REQUEST, COMMAND, ERROR = "Mend the tax rounding", "pytest tests/test_tax.py", "assert 7 == 8"
TEXTS = (REQUEST, COMMAND, ERROR)


def paused(world):
    chat = Conversation(world)
    chat.asked(REQUEST)
    chat.ran("cat notes.txt", "PRIVATE output")
    chat.edited("PRIVATE old", "PRIVATE new")
    chat.get_stuck(COMMAND)
    chat.tries("make release")
    return chat


def in_review(world):
    """A paused conversation whose thesis waits for a peer."""
    chat, peer = paused(world), world.agent("peer")
    return chat, peer, chat.tools.thesis()["session_id"]


def shown(reply):
    return [text for text in TEXTS if text in str(reply)]


@pytest.fixture
def small(tmp_path):
    """A world on SQLite alone."""
    world = World(tmp_path / "small.db")
    with world.service:
        yield world


@pytest.fixture
def operator(small, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    return Operator(small, capsys, monkeypatch)


def test_a_review_shows_the_request_and_the_steps_that_led_to_it(world):
    _, peer, review_id = in_review(world)
    evidence = peer.get_session(session_id=review_id)["evidence"]
    assert evidence["request"] == REQUEST
    assert shown(evidence["cause"]) == [COMMAND, ERROR]
    look, edit, *runs, denied = evidence["steps"]
    assert (look["command"], look["folder"], look["exit_code"]) == ("cat notes.txt", FOLDER, 0)
    assert (edit["tool"], edit["path"]) == ("Edit", f"{FOLDER}/src/tax.py")
    assert [(each["command"], each["exit_code"]) for each in runs] == [(COMMAND, 1)] * 3
    assert ERROR in runs[0]["error"]
    tests = runs[0]["tests"]
    assert (tests["passed"], tests["failed"], tests["failing"]) == (
        4,
        1,
        ["tests/test_tax.py::test_rounding"],
    )
    assert (denied["command"], denied["denied"]) == ("make release", True)


def test_only_the_sides_and_whoever_may_take_the_seat_see_them(small):
    chat, peer, review_id = in_review(small)
    other = small.agent("other")
    for reader in (chat.tools, peer, other):
        assert shown(reader.get_session(session_id=review_id)) == list(TEXTS)
    peer.object(session_id=review_id)
    for reader in (chat.tools, peer):
        assert shown(reader.get_session(session_id=review_id)) == list(TEXTS)
    replies = [
        other.get_session(session_id=review_id),
        other.list_sessions(),
        other.get_metrics(agent=chat.name),
    ]
    assert shown(replies) == []
    assert "Stuck" in replies[0]["evidence"]["cause"]


def test_a_reviewer_gets_them_in_data_and_never_in_next(small):
    _, peer, review_id = in_review(small)
    replies = [peer.succeed(), peer.get_session(session_id=review_id), peer.object(session_id=review_id)]
    assert shown([each["next"] for each in replies]) == []


def test_the_evidence_reviewers_quotes_are_filled_in_on_reading(small):
    chat = paused(small)
    review = chat.tools.thesis()
    assert review["reviewer_kind"] == "evidence"
    assert shown(review["concerns"]) == [COMMAND, ERROR]
    small.operator(deciding.decide, review["session_id"], "resume", "Go on")
    assert shown(small.agent("other").get_session(session_id=review["session_id"])) == []
    assert shown({table: rows for table, rows in small.dump().items() if table != "excerpts"}) == []


def test_no_files_content_and_no_good_output_is_kept(small):
    chat = paused(small)
    given = {"file_path": "a.py", "old_string": "PRIVATE one", "new_string": "PRIVATE two"}
    chat.never_ran("Edit", given, "<tool_use_error>String not found.\nString: PRIVATE one</tool_use_error>")
    chat.call("PostToolUse", "Read", {"file_path": "a.py"}, tool_response="PRIVATE")
    chat.call("PostToolUse", "Write", {"file_path": "a.py", "content": "PRIVATE"}, tool_response={})
    chat.ran("cat > a.py <<END\nPRIVATE\nEND")
    chat.failed("cat a.py b.py", "error = 'PRIVATE'\ncat: b.py: No such file or directory")
    chat.failed("cat a.py && python a.py", "size = 'PRIVATE'")
    chat.failed("git show HEAD:a.py; ./verify.sh", "size = 'PRIVATE'")
    chat.ran("@'\nPRIVATE\n'@ | Set-Content a.py; ./then.ps1", tool="PowerShell")
    chat.tools.check_in(summary="A step", action="PRIVATE", result="PRIVATE")
    kept = str(small.dump())
    assert "PRIVATE" not in kept
    assert "b.py: No such file" in kept
    assert "./then.ps1" in kept


def test_a_long_error_is_cut_to_the_lines_that_name_it(small):
    chat = Conversation(small)
    noise = "".join(f"compiling part {n}\n" for n in range(2000))
    chat.get_stuck("./build.sh", f"{noise}Error: the linker ran out of mémoire\n{noise}")
    review_id = chat.tools.thesis()["session_id"]
    error = chat.tools.get_session(session_id=review_id)["evidence"]["steps"][-1]["error"]
    assert "ran out of mémoire" in error
    assert len(error.encode()) <= 2048


def test_the_operator_reads_them_everywhere(operator, monkeypatch):
    chat = paused(operator.world)
    assert shown(operator("inbox")) == shown(operator("agent", chat.name)) == list(TEXTS)
    assert shown(operator.json("inbox")) == shown(operator.json("agent", chat.name)) == list(TEXTS)
    assert shown(html_of(operator.world))[-2:] == [COMMAND, ERROR]
    operator.world.agent("peer")
    review_id = chat.tools.thesis()["session_id"]
    for page in (operator("show", review_id), html_of(operator.world, review_id)):
        assert shown(page) == list(TEXTS)
        assert "make release" in page

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("dialectic_mcp.cli.watching.time.sleep", interrupt)
    assert shown(operator("watch"))[-2:] == [COMMAND, ERROR]


def test_an_agents_text_stays_text(operator):
    chat, hostile = Conversation(operator.world), "[bold]<img src=x>\x1b]0;title\x07\u202e"
    chat.asked(hostile)
    chat.get_stuck(f"./run '{hostile}'", f"Error: {hostile}")
    review_id = chat.tools.thesis()["session_id"]
    for page in (operator("agent", chat.name), operator("show", review_id), operator("inbox")):
        assert not {"\x1b", "\x07", "\u202e"} & set(page)
    assert "[bold]<img src=x>" in operator("agent", chat.name)
    for page in (html_of(operator.world), html_of(operator.world, review_id)):
        assert "<img" not in page
        assert "&lt;img src=x&gt;" in page


def test_they_expire_and_the_record_stays_intact(world):
    chat = paused(world)
    review_id = chat.tools.thesis()["session_id"]
    world.later(13 * DAY)
    assert shown(chat.tools.get_session(session_id=review_id)) == list(TEXTS)
    world.later(2 * DAY)
    assert shown(chat.tools.get_session(session_id=review_id)) == []
    assert shown(world.dump()) == []
    assert verified(world.db).problems == []


@pytest.mark.parametrize("days", [0, 1])
def test_a_shorter_time_erases_what_is_stored_from_the_file_too(tmp_path, days):
    file = tmp_path / "test.db"
    first = World(file)
    with first.service:
        paused(first)
    later = World(file, record={"excerpt_days": days})
    with later.service:
        later.later(days * DAY + 60)
        later.agent("anyone")
        assert later.dump()["excerpts"] == []
    assert shown([each.read_bytes() for each in tmp_path.glob("test.db*")]) == []
    assert verified(file).problems == []


def test_with_excerpts_off_none_is_stored_and_every_detector_works(tmp_path):
    world = World(tmp_path / "test.db", record={"excerpts": False})
    with world.service:
        chat = paused(world)
        opened = chat.tools.thesis(["tests pass within 5 check-ins"])
        assert shown(opened) == []
        world.operator(deciding.resume, chat.name, "Go on")
        errors, edits, cycle, polls, claim = (Conversation(world, name) for name in "abcde")
        assert heard(errors.edited() or errors.failed(COMMAND, RED) for _ in range(10))[10] == "pause"
        assert heard(edits.edited(*each) for each in [("a", "b"), ("b", "a")] * 6)[11] == "pause"
        assert heard(cycle.ran("git status") for _ in range(20))[20] == "pause"
        assert heard(polls.ran("sleep 1; ./ready") for _ in range(30)) == {30: "advice"}
        assert kind(claim.tries("terraform destroy")) == "deny"
        claim.failed(COMMAND, RED)
        assert claim.send("Stop", last_assistant_message="All tests pass.")["decision"] == "block"
        assert world.dump()["excerpts"] == []
        assert shown(world.dump()) == []


def test_an_export_has_them_only_when_asked_and_an_import_brings_them_back(operator, db, tmp_path):
    chat, _, review_id = in_review(operator.world)
    assert shown(operator("export")) == []
    whole = operator("export", "--excerpts")
    assert json.loads(whole.splitlines()[-1])["excerpts"] == 7
    (tmp_path / "whole.jsonl").write_text(whole)
    operator("import", str(tmp_path / "whole.jsonl"), "--db", db)
    assert operator("export", "--excerpts", "--db", db) == whole
    assert shown(operator("show", review_id, "--db", db)) == list(TEXTS)
    operator("backup", str(tmp_path / "copy.db"), "--db", db)
    assert shown(operator("agent", chat.name, "--db", str(tmp_path / "copy.db"))) == list(TEXTS)


def test_an_export_leaves_out_what_has_expired(operator):
    operator.go_back(15 * DAY)
    paused(operator.world)
    assert shown(operator("export", "--excerpts")) == []


def test_an_observed_agent_is_never_asked_to_check_in(small):
    chat, peer, review_id = in_review(small)
    replies = [chat.tools.identity(), chat.tools.get_metrics()]
    peer.object(session_id=review_id)
    replies.append(chat.tools.agree())
    assert peer.agree()["outcome"] == "resume"
    replies += [chat.tools.get_session(session_id=review_id), chat.tools.get_metrics(), chat.tools.succeed()]
    for reply in replies:
        assert "check_in" not in reply["next"]
        assert "check in" not in reply["next"].lower()
    assert "check_in" in peer.identity()["next"]
