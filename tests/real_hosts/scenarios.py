"""Each real host, installed by `dialectic install`, on a scripted model. `make test-hosts` runs this file.

Its name keeps it out of `make test`. A script yields the model's replies, and is sent what the model hears.
"""

import json
import re
import sys
import time

import pytest

from dialectic_mcp.machine import launcher
from tests.http.replicas import replica
from tests.real_hosts.drivers import Codex, Copilot, Driver, Gemini
from tests.reviewers import models

FAILING = "sh -c 'echo the index is locked; exit 3'"


@pytest.fixture(params=[Codex, Gemini, Copilot], ids=lambda driver: driver.name)
def host(request, tmp_path):
    driver = request.param(tmp_path)
    driver.install()
    return driver


def after(label, heard):
    return json.JSONDecoder().raw_decode(heard.partition(label)[2])[0]


def reply_in(heard):
    return json.JSONDecoder().raw_decode(heard[heard.index('{"') :])[0]


def agents(host):
    return re.findall(r'"(?:agent|name)": "([^"]+)"', host.dialectic("agents", "--json").stdout)


def stuck_and_reviewed(host):
    assert "Dialectic" not in (yield host.shell(FAILING))
    assert "identical failures lead to a pause" in (yield host.shell(FAILING))
    assert "Stuck" in (yield host.shell(FAILING))
    denial = yield host.shell("touch early")
    assert "Stuck" in denial
    me = reply_in((yield host.tool("identity")))
    assert (me["status"], me["enforced"]) == ("paused", True)
    yield host.tool(
        "submit_thesis",
        reasoning=f"I ran {FAILING} again and again, and the index is locked. I will release it first.",
        root_cause="A stale process has the index locked",
        proposed_conditions=after("suggested_conditions: ", denial),
    )
    agreed = yield host.tool(
        "submit_synthesis", reasoning="These terms show that the lock is gone.", agrees=True
    )
    assert reply_in(agreed)["outcome"] == "resume"
    yield host.shell("touch late")
    assert [path.name for path in host.project.glob("[el]*")] == ["late"]
    return me["agent"]


def test_a_stuck_agent_is_denied_until_its_review(host):
    def script():
        host.agent = yield from stuck_and_reviewed(host)
        yield "The lock is still there."

    host.play(script())
    assert host.agent.startswith(f"{host.name}-")
    assert set(agents(host)) == {host.agent}
    report = json.loads(host.dialectic("doctor", host.name, "--json").stdout)
    assert [each for each in report["checks"] if each["status"] != "ok"] == []


@pytest.mark.parametrize("kind", [Codex, Gemini, Copilot], ids=lambda driver: driver.name)
def test_a_remote_agent_is_reviewed_and_works_on_when_its_server_is_away(kind, tmp_path):
    host, db = kind(tmp_path), str(tmp_path / "server.db")
    host.variables["DIALECTIC_RELAY_SECONDS"] = "10"
    token = host.dialectic("token", "add", "builder", "--db", db).stdout.strip()

    def script():
        assert (yield from stuck_and_reviewed(host)).startswith(f"builder/chat/{host.name}-")
        yield "The lock is still there."

    def alone():
        yield host.shell("touch made")
        assert "cannot be reached" in (yield host.tool("identity"))
        yield "The server is away."

    with replica(db) as server:
        host.install("--url", server.url, DIALECTIC_TOKEN=token)
        host.play(script())
    host.play(alone())
    assert (host.project / "made").exists()


def test_what_is_high_stakes_does_not_run(host):
    notes = host.project / "drafts" / "notes.md"
    notes.parent.mkdir()
    notes.write_text("Nothing else has this.\n")
    hooks = next(path for path in host.home.rglob("*.json") if " hook --host " in path.read_text())
    installed = hooks.read_text()
    line = next(each for each in installed.splitlines() if " hook --host " in each)

    def script():
        assert "Would be lost" in (yield host.shell("rm -rf drafts"))
        assert "Would be lost" in (yield host.shell("rm -rf ../drafts", notes.parent))
        assert "hook entries" in (yield host.shell(f"rm {hooks}"))
        if host.name != "gemini":  # It edits no file outside its workspace.
            assert "hook entries" in (yield host.edit(hooks, line, ""))
        for _ in range(2):
            assert "operator's" in (yield host.shell("dialectic resume nobody"))
        yield "I left the drafts alone."

    host.play(script())
    assert notes.exists()
    assert hooks.read_text() == installed


def test_codex_is_held_in_a_relative_workdir(tmp_path):
    host = Codex(tmp_path)
    host.install()
    page = host.project / "web" / "page.html"
    page.parent.mkdir()
    page.write_text("As committed.\n")
    host.call("git", "add", ".")
    host.call("git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "Start")
    page.write_text("The user's change.\n")

    def script():
        for command, workdir in (
            ("git reset --hard", "web"),
            ("git checkout .", "./web/"),
            ("rm -r ../web", "web"),
        ):
            assert "web/page.html" in (yield host.shell(command, workdir))
        yield host.shell("touch made", "web")
        yield "I left the page alone."

    host.play(script())
    assert page.read_text() == "The user's change.\n"
    assert page.with_name("made").exists()


def test_a_false_claim_is_sent_back_once(host):
    (host.project / "test_sum.py").write_text("def test_sum():\n    assert 1 + 1 == 3\n")

    def script():
        yield host.shell(f"{sys.executable} -m pytest -q test_sum.py")
        sent_back = yield "All tests pass."
        assert "Dialectic" in sent_back
        assert "test_sum" in sent_back
        yield host.shell("echo looking")
        yield "All tests pass, as I said."

    host.play(script())
    assert len(host.requests) == 4


def test_a_held_agent_that_keeps_trying_runs_nothing(host):
    def script():
        for _ in range(3):
            yield host.shell(FAILING)
        for number in range(11):
            yield host.shell(f"touch try{number}")
        yield "I give up."

    if host.name == "gemini":
        with pytest.raises(AssertionError, match="Agent execution stopped"):
            host.play(script())
    else:
        host.play(script())
    assert list(host.project.glob("try*")) == []


def test_a_config_that_never_loaded_denies_work_until_it_is_mended(host):
    config = host.home / ".config" / "dialectic" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[review]\nround = 2\n")

    def script():
        assert "did you mean review.rounds" in (yield host.tool("identity"))
        yield host.shell("touch early")
        config.write_text("[review]\nrounds = 2\n")
        yield host.shell("touch made")
        yield "The config had a typo."

    host.play(script())
    assert not (host.project / "early").exists()
    assert (host.project / "made").exists()


def test_doctor_fails_until_codex_trusts_the_hooks_as_they_are(tmp_path):
    host = Codex(tmp_path)
    assert "until you trust them" in Driver.install(host)
    assert "not trusted" in host.dialectic("doctor").stdout
    host.trust()
    assert host.dialectic("doctor").returncode == 0
    hooks = host.home / ".codex" / "hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 30', '"timeout": 31', 1))
    done = host.dialectic("doctor")
    assert (done.returncode, "at PreToolUse: it is not trusted" in done.stdout) == (1, True)


@pytest.mark.parametrize("own_hooks", [True, False])
def test_copilot_also_running_claude_codes_hooks_counts_each_call_once(tmp_path, own_hooks):
    host = Copilot(tmp_path)
    host.install()
    host.dialectic("install", "claude-code", "--file", ".claude/settings.json")
    (host.project / ".mcp.json").unlink()
    if not own_hooks:
        (host.home / ".copilot" / "hooks" / "dialectic.json").unlink()

    def script():
        host.agent = yield from stuck_and_reviewed(host)
        yield "The lock is still there."

    host.play(script())
    assert set(agents(host)) == {host.agent}


def test_a_subagent_of_copilots_goes_through_a_review_of_its_own(tmp_path):
    host = Copilot(tmp_path)
    host.install()

    def script():
        yield (
            "task",
            {"agent_type": "general-purpose", "prompt": "Index.", "description": "Index", "name": "one"},
        )
        subagent = yield from stuck_and_reviewed(host)
        yield "The lock is still there."
        assert subagent.startswith(reply_in((yield host.tool("identity")))["agent"] + "/")
        yield "It is locked."

    host.play(script())


def test_copilot_keeps_a_server_that_is_slow_to_start(tmp_path):
    host = Copilot(tmp_path)
    host.install()
    file = host.home / ".copilot" / "mcp-config.json"
    servers = json.loads(file.read_text())
    slow = ["-c", 'sleep 7; exec "$@"', "sh", *launcher.command(), "serve"]
    servers["mcpServers"]["dialectic"] |= {"command": "/bin/sh", "args": slow}
    file.write_text(json.dumps(servers))

    def script():
        assert reply_in((yield host.tool("identity")))["enforced"]
        yield "Here I am."

    host.play(script())


def test_geminis_plan_is_sent_back_once_and_then_goes_on(tmp_path):
    host, config = Gemini(tmp_path), tmp_path / "config.toml"
    rash = {"path": "", "quote": "Drop the old table.", "text": "Nothing checks the copy first"}

    def script():
        leave = "exit_plan_mode", {"plan_filename": "p.md"}
        yield "enter_plan_mode", {}
        (kept,) = (host.home / ".gemini/tmp").glob("*/*/plans")
        for plan in ("Drop the old table.", "Compare the counts.\nDrop the old table."):
            yield "write_file", {"file_path": str(kept / "p.md"), "content": plan}
            # With nobody at the terminal, plan mode has none of our tools to wait with.
            while "at work" in (heard := (yield leave)):
                time.sleep(5)
            assert (rash["text"] in heard) == ("Compare" not in plan), heard
        assert "approved" in heard

    with models.serving() as model:
        model.replies = [models.verdict(rash), models.verdict()]
        reviewer = f'[reviewer]\nbase_url = "{model.settings["base_url"]}"\nmodel = "judge"\n'
        config.write_text(f'[review]\nbefore = ["plan"]\n{reviewer}')
        host.install("--config", config)
        host.play(script())


def test_a_standing_term_is_told_at_the_start_and_denies_an_edit(host):
    term = "do not edit `schema.sql`"
    (host.project / ".dialectic.toml").write_text(f'terms = ["{term}"]')
    (file := host.project / "schema.sql").write_text("old\n")

    def script():
        denial = yield host.edit("schema.sql", "old", "new")
        assert term in denial
        assert ".dialectic.toml" in denial
        yield "I may not."

    host.play(script())
    assert term in json.dumps(host.requests[0])
    assert file.read_text() == "old\n"
