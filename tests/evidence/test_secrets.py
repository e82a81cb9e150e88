"""A secret that the hook sees goes nowhere: not to the disk, a log, an export or a model."""

import json

import pytest

from dialectic_mcp.service.operator import deciding
from tests.clients import dialectic, stdio_session
from tests.observed import Conversation, kind
from tests.report.scenes import html_of
from tests.reviewers.conftest import endpoint, world_with  # noqa: F401
from tests.reviewers.models import answer, let_model_move

# Every made-up secret holds this.
MARK = "Zq7Xv2Lm9"
TOKEN = f"ghp_{MARK * 4}"


def work_with_secrets(chat):
    """Return all that the hook printed."""
    said = [
        chat.asked(f"Deploy it. The password is {MARK}a! and the token {TOKEN}"),
        chat.ran(f"export STRIPE_API_KEY={MARK}b; ./seed.sh", f"using {MARK}b"),
        chat.ran(f"curl -H 'Authorization: Bearer {MARK}c' https://api.example.test"),
        chat.ran(f"$env:DB_PASSWORD = '{MARK}d'; ./seed.ps1", tool="PowerShell"),
        chat.edited(path=f"keys/{TOKEN}.txt"),
        chat.failed("pytest", f"FAILED test_a.py::test_login[{TOKEN}] - KeyError\n1 failed in 0.1s"),
        chat.call("PostToolUseFailure", "mcp__db__open", {"password": f"{MARK}e"}, error=f"{MARK}e is wrong"),
        chat.never_ran("Bash", {"command": f"mysql -p{MARK}f"}, "The user doesn't want to proceed"),
        chat.tries(f"PGPASSWORD={MARK}g psql -h db.example.test -c 'DROP DATABASE shop'"),
    ]
    assert kind(said[-1]) == "deny"
    error = f"Error: {MARK}h was refused at postgres://shop:{MARK}i@db.example.test/shop"
    return [
        *said,
        chat.get_stuck(f"./migrate --password {MARK}h", error),
        chat.tries(f"./login --token={MARK}j"),
    ]


def test_no_secret_is_stored_shown_or_sent(world_with, endpoint, tmp_path, capfd):  # noqa: F811
    world = world_with(endpoint.settings, excerpts=True)
    chat = Conversation(world, cwd=f"/srv/{TOKEN}/shop")
    said = work_with_secrets(chat)
    review_id = chat.tools.thesis()["session_id"]
    endpoint.replies = [answer()]
    let_model_move(world)
    places = {
        "answers": said,
        "model": endpoint.requests,
        "review": chat.tools.get_session(session_id=review_id),
        "report": html_of(world) + html_of(world, review_id),
        "rows": world.dump(),
    }
    for name, place in places.items():
        assert "./migrate --password" in str(place), name
        assert MARK not in str(place), name
    assert MARK not in str(capfd.readouterr())


def test_an_approval_tells_apart_commands_that_look_the_same_when_shortened(world_with, endpoint):  # noqa: F811
    world = world_with(endpoint.settings, excerpts=True)
    folder = "/srv/123e4567-e89b-42d3-a456-426614174000"
    chat = Conversation(world, cwd=folder)
    one, other = (f"git push --force origin {'3f786850' * 4}{digit * 8}:main" for digit in "12")
    assert kind(chat.tries(one)) == "deny"
    opened = chat.tools.request_dialectic_review(action=one, issue_description="The release is signed off")
    world.operator(deciding.decide, opened["session_id"], "resume", "It is signed off.")
    assert kind(chat.tries(other)) == "deny"
    assert kind(chat.tries(one)) != "deny"
    assert "3f786850" * 2 not in str(world.dump())
    assert folder in str(world.dump())


@pytest.mark.anyio
async def test_nor_by_the_real_processes(tmp_path):
    file, folder = tmp_path / "real.db", tmp_path / TOKEN
    folder.mkdir()
    common = {"session_id": "c1", "cwd": str(folder), "tool_name": "Bash"}
    given = {"command": f"./migrate --password {MARK}h"}
    failure = {
        "hook_event_name": "PostToolUseFailure",
        "tool_input": given,
        "error": f"Exit code 1\nbad {MARK}h",
    }
    events = [json.dumps(common | failure), json.dumps(common | failure)[:-9]]
    async with stdio_session(file, env={"CLAUDE_CODE_SESSION_ID": "c1"}) as server:
        await server.identity()
        runs = [dialectic("hook", "--db", file, input=each) for each in events]
        stored = b"".join(each.read_bytes() for each in tmp_path.glob("real.db*"))
        assert (tmp_path / "real.db-wal").stat().st_size
    runs.append(dialectic("export", "--excerpts", "--db", file))
    for text in (stored.decode("latin-1"), "".join(each.stdout + each.stderr for each in runs)):
        assert "./migrate --password" in text
        assert MARK not in text
