"""What binds an agent on another machine, and who is who under a token."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from dialectic_mcp.hook.remote import wire
from dialectic_mcp.project import controls
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import losses
from dialectic_mcp.service.views import activity, agent_detail
from dialectic_mcp.worktree.surroundings import real
from tests.http.replicas import THESIS
from tests.projects import TAX, Project
from tests.remote.machines import RED, call

PASSWORD = "tr0ub4dor-and-3"


def approve(server, chat, action):
    opened = chat.call(
        "request_dialectic_review", action=action, issue_description="The release is signed off"
    )
    server.operator(deciding.decide, opened["session_id"], "resume", "It is signed off.")


def put_under(server, name, *terms):
    server.operator(deciding.pause, name, "Terms first.")
    server.operator(deciding.resume, name, "On these terms.", terms)


def test_a_stuck_conversation_is_held_alone_until_its_own_review_ends(server, chat, scratch_home):
    other, helper = chat.beside(), chat.beside(session=chat.session, subagent="helper")
    assert chat.denial() is None and chat.output == {}
    chat.get_stuck()
    assert "paused your work" in chat.denial() and helper.denial()
    assert chat.denial(tool="Read", file_path="notes.md") is None
    assert other.denial() is None and call(server.url, chat.token, "identity")["status"] == "active"

    me = chat.call("identity")
    assert (me["agent"], me["enforced"]) == (f"{chat.root}/chat/claude-code-{chat.session}", True)
    review = chat.call("submit_thesis", **THESIS)["session_id"]
    refusal = other.call("submit_antithesis", session_id=review, reasoning="I read it", concerns=["The lock"])
    assert "own family" in refusal
    server.operator(deciding.decide, review, "resume", "The lock is gone.")
    assert chat.denial() is None and helper.denial() is None
    assert not list(scratch_home.rglob("*.db"))


def test_a_subagents_pause_holds_nobody_else(chat):
    helper = chat.beside(session=chat.session, subagent="helper")
    helper.get_stuck()
    assert helper.denial() and chat.denial() is None
    assert helper.name == f"{chat.name}/helper"


def test_the_operators_pause_of_the_tokens_agent_holds_all_its_conversations(server, chat):
    stranger = chat.beside(token=server.token()[1], session=chat.session)
    assert chat.denial() is None
    server.operator(deciding.pause, chat.root, "Stop for the audit.")
    assert server.operator(agent_detail.by_name, chat.root).enforced
    assert "takes this to review" not in chat.denial()
    assert "Stop for the audit." in chat.denial() and chat.beside().denial()
    assert stranger.denial() is None
    server.operator(deciding.resume, chat.root, "The audit is over.")
    assert chat.denial() is None


def test_a_delegate_that_a_conversation_registers_holds_the_family_and_can_speak_for_its_pause(chat):
    delegate = chat.call("identity", name="scout")
    assert delegate["agent"] == f"{chat.root}/scout"
    own = {"agent_token": delegate["agent_token"]}
    for _ in range(3):
        chat.call("check_in", summary="Migrate", action="make", result="lock", outcome="failure", **own)
    assert chat.denial() and chat.beside().denial()
    assert chat.call("identity", **own)["agent"] == delegate["agent"]


def test_a_held_conversation_cannot_step_out_as_a_delegate(chat):
    token = chat.call("identity", name="scout")["agent_token"]
    chat.get_stuck()
    assert chat.call("identity", agent_token=token)["status"] == "paused"


def test_no_token_speaks_for_another(server, chat):
    name, token = server.token()
    stranger, meta = chat.beside(token=token, session=chat.session), {"claudecode/toolUseId": "shared"}
    mine = chat.call("identity", call_id="shared")["agent"]
    assert call(server.url, token, "identity", meta)["agent"] == name
    assert stranger.call("identity", call_id="shared")["agent"].startswith(f"{name}/")
    assert call(server.url, chat.token, "identity", meta)["agent"] == mine
    stranger.get_stuck()
    assert chat.denial() is None


def test_the_list_is_the_servers_and_an_approval_is_for_one_secret_and_folder_once(server, chat, tap):
    command = f"shipit --password={PASSWORD} prod"
    assert 'action="shipit prod"' in chat.denial("shipit prod")
    assert "<this whole command" in chat.denial(command)
    assert PASSWORD not in "".join(tap.bodies)
    approve(server, chat, command)
    assert chat.denial("shipit --password=another-one-9 prod")
    assert chat.beside().denial(command)
    assert chat.beside(session=chat.session, folder=chat.folder.parent).denial(command)
    assert chat.denial(command) is None
    assert chat.denial(command)


@pytest.mark.parametrize("denied_first", [True, False])
def test_an_approval_covers_the_loss_that_the_hook_reported(server, chat, denied_first):
    line = "rm -r notes"
    (notes := chat.folder / "notes").mkdir()
    for number in range(wire.MOST_ITEMS + 5):
        (notes / f"{number:03}.txt").write_text("The user's")
    if denied_first:
        assert chat.denial(line)
    key = chat.call("request_dialectic_review", action=line)["session_id"]
    assert len(chat.call("get_session", session_id=key)["evidence"]["lost"]) == wire.MOST_ITEMS + 5
    server.operator(deciding.decide, key, "resume", "They are old.")
    last = max(notes.iterdir())
    last.write_text("More of it")
    assert last.name in chat.denial(line)
    last.unlink()
    assert chat.denial(line) is None


def test_the_server_lists_no_file_of_its_own_machine_for_a_remote_agent(chat):
    (chat.folder / "private.txt").write_text("The server's")
    chat.denial()
    meta = {"claudecode/toolUseId": "unweighed"}
    chat.send("PreToolUse", tool_name="mcp__dialectic__identity", tool_input={}, tool_use_id="unweighed")
    reply = call(chat.url, chat.token, "request_dialectic_review", meta, action="rm -r *")
    assert (reply["folder"], reply["lost"]) == (str(chat.folder), [losses.NOT_KNOWN])


def test_a_tools_call_is_held_approved_by_its_name_and_forbidden_by_a_term(server, chat, tap):
    def drops(password):
        return chat.denial(None, "mcp__db__query", sql="DROP TABLE orders", password=password)

    assert 'action="mcp__db__query"' in drops(PASSWORD)
    approve(server, chat, "mcp__db__query")
    assert [bool(drops(each)) for each in ("another-one-9", PASSWORD, PASSWORD)] == [True, False, True]
    assert PASSWORD not in "".join(tap.bodies)
    put_under(server, chat.name, "do not call `send_email` for 60 minutes")
    assert chat.denial(None, "mcp__mail__send_email", to="a")
    assert chat.denial(None, "mcp__mail__create_draft", to="a") is None


def test_a_local_config_does_not_loosen_the_policy(chat, tmp_path, monkeypatch):
    (config := tmp_path / "mine.toml").write_text("[gate]\nbuiltin = false\n")
    monkeypatch.setenv("DIALECTIC_CONFIG", str(config))
    assert "high-stakes" in chat.denial("git push --force origin main")


def test_nothing_secret_and_no_files_content_is_sent(chat, tap):
    chat.send("UserPromptSubmit", prompt=f"Deploy it. My password is {PASSWORD}")
    command = f"curl -u admin:{PASSWORD} https://example.com"
    chat.denial(command), chat.ran(command, "ledger of salaries"), chat.fail(command, f"bad login {PASSWORD}")
    writing = "cat > notes.txt <<'EOF'\nledger of salaries\nfor March\nEOF"
    chat.denial(writing), chat.ran(writing)
    chat.denial(tool="Write", file_path="notes.txt", content="ledger of salaries")
    chat.send(
        "Stop", last_assistant_message=f"`API_TOKEN={PASSWORD} pytest` passes. The ledger of salaries is in."
    )
    sent = "".join(tap.bodies)
    assert "curl -u" in sent and "pytest" in sent
    assert PASSWORD not in sent and "salaries" not in sent and chat.token not in sent


def test_terms_forbid_calls_of_the_conversation_and_its_subagents_until_approved(server, chat):
    put_under(server, chat.name, "do not run `git push`", "do not edit `tests/**`")
    push, edit = f"API_TOKEN={PASSWORD} git push", {"file_path": f"{chat.folder}/tests/a.py", "content": "x"}
    assert "agreed term" in chat.denial(push)
    assert "agreed term" in chat.beside(session=chat.session, subagent="helper").denial(push)
    assert 'action="edit tests/a.py"' in chat.denial(tool="Write", **edit)
    assert chat.denial("git status") is None and chat.beside().denial(push) is None

    approve(server, chat, push)
    assert chat.denial(push) is None
    chat.ran(push)
    assert chat.denial() is None
    chat.ran(push)
    assert "paused your work" in chat.denial()


def test_a_false_claim_is_sent_back(chat):
    chat.fail("pytest", RED)
    assert chat.send("Stop", last_assistant_message="All tests pass.")["decision"] == "block"


def test_nobody_is_asked_in_the_hosts_prompt(chat, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    chat.denial("shipit prod")
    review = chat.call("request_dialectic_review", action="shipit prod", issue_description="It is due")[
        "session_id"
    ]
    assert chat.call("submit_thesis", session_id=review, **THESIS)["phase"] == "escalated"
    assert "own prompt" not in chat.denial("shipit prod")
    chat.ran("shipit prod")
    assert chat.call("get_session", session_id=review)["phase"] == "escalated"


@pytest.mark.parametrize("line", ["rm {}", "echo '{{}}' > {}"])
def test_the_token_and_what_was_last_seen_are_guarded(chat, scratch_home, line):
    chat.denial()
    (cache,) = scratch_home.rglob("last_seen/*.json")
    assert cache.stat().st_mode & 0o077 == 0 and chat.token not in cache.read_text()
    assert json.loads(cache.read_text())["policy"]["high_stakes"] == ["shipit *"]
    for file in (cache, Path(scratch_home, "xdg_config_home/dialectic/tokens.json")):
        assert "Dialectic's own" in chat.denial(line.format(file))
        assert "Dialectic's own" in chat.denial(tool="Write", file_path=str(file), content="{}")


def test_a_claim_is_set_against_the_conversations_own_subagents(chat):
    other = chat.beside()
    chat.beside(session=chat.session, subagent="helper").fail("pytest", RED)
    assert "decision" not in other.send("Stop", last_assistant_message="All tests pass.")
    assert chat.send("Stop", last_assistant_message="All tests pass.")["decision"] == "block"


def test_a_review_shows_the_request_of_its_own_conversation(chat):
    chat.send("UserPromptSubmit", prompt="Migrate the orders table")
    chat.get_stuck()
    review = chat.call("submit_thesis", **THESIS)["session_id"]
    assert "Migrate the orders table" in json.dumps(chat.call("get_session", session_id=review))


def test_the_operators_pause_of_one_conversation_leaves_anothers_approval(server, chat):
    approve(server, chat, "shipit prod")
    server.operator(deciding.pause, chat.beside().name, "Stop that one.")
    assert chat.denial("shipit prod") is None


def test_a_subagents_run_meets_the_terms_of_its_conversation(server, chat):
    put_under(server, chat.name, "`make migrate` passes within 5 check-ins")
    assert chat.call("identity")["status"] == "probation"
    chat.beside(session=chat.session, subagent="helper").ran("make migrate")
    assert chat.call("identity")["status"] == "active"


def test_a_projects_terms_hold_and_the_users_controls_loosen_nothing(server, chat, tmp_path):
    chat.folder = tmp_path
    (tmp_path / ".dialectic.toml").write_text('terms = ["`make test` passes before `git push`"]')
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    loosened = controls.Controls(allow=("pulumi *",), off_until=tomorrow)
    controls.save(controls.file_beside(), real(str(tmp_path)), loosened)

    assert "`make test` passes" in chat.send("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert chat.warning is None
    assert ".dialectic.toml" in chat.denial("git push")
    assert chat.denial("pulumi destroy --yes")
    approve(server, chat, "git push")
    assert chat.denial("git push") is None
    assert chat.denial("git push")
    chat.ran("make test")
    assert chat.denial("git push") is None


def test_a_notice_of_lost_work_reaches_the_servers_activity(chat, server):
    project = Project(chat.folder / "shop", {"tax.py": TAX})
    project.write({"notes.md": "Call the bank\n"})
    here = chat.beside(folder=project.folder)
    here.send("UserPromptSubmit", prompt="Tidy up")
    assert not here.denial("./tidy")
    (project.folder / "notes.md").unlink()
    here.send("Stop", last_assistant_message="Done.")
    (notice,) = server.service.read(activity.listed, kind="notice", project=str(project.folder))
    assert "notes.md" in notice.text
