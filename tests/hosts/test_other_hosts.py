"""The adapters for Codex, Gemini CLI, Copilot CLI and Cursor, in process. No command here is run."""

import itertools
import json
import os
import time
from datetime import UTC, datetime

import pytest

from dialectic_mcp.cli.install import install
from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hosts import HOSTS, copilot, own_tools, patches
from dialectic_mcp.rules.observation.model import Answer
from dialectic_mcp.server import tools
from dialectic_mcp.service.agents import observing
from tests.clients import stdio_session
from tests.world import World

RED = "FAILED test_tax.py::test_rate - assert 1 == 2\n=== 1 failed in 0.10s ==="
TRUSTED = '[hooks.state."hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "sha256:abc"\n'
EDIT = {"file_path": "a.py", "path": "a.py", "old_string": "a", "new_string": "b"}
_ids = itertools.count(1)


class Chat:
    """One conversation in a host. Each subclass writes that host's events."""

    def __init__(self, folder):
        self.home, self.world, self.flags = folder, World(folder / "t.db"), ["--host", self.name]
        self.transcript = folder / "transcript.jsonl"

    def hook(self, event, flags=None):
        flags = self.flags if flags is None else flags
        output = answering.answer(
            read_options(["--db", self.world.db, *flags], {"HOME": str(self.home)}),
            f"attempt {next(_ids)}",
            json.dumps(event).encode(),
            lambda _, caller, seen: observing.observe(self.world.service, caller, seen, self.world.now + 5),
        ).decode()
        assert "hook failed" not in output
        assert output or self.name != "cursor"
        return "" if output == "{}" else output

    def event(self, moment, **fields):
        name = next(name for name, each in HOSTS[self.name].moments.items() if each == moment)
        common = {"session_id": "chat", "cwd": "/srv/shop", "transcript_path": str(self.transcript)}
        return {"hook_event_name": name, **common, **self.marks(), **fields}

    def log(self, entry):
        with self.transcript.open("a") as file:
            print(json.dumps(entry), file=file)

    def before(self, command):
        return self.hook(self.event("before", **self.call(command)))

    def ran(self, command, output, code):
        call = self.call(command)
        return self.event("after", **call, **self.result(call, output, code))

    def call(self, command):
        return {"tool_name": HOSTS[self.name].shell_tool, "tool_input": {"command": command}}

    def marks(self):
        return {"timestamp": f"moment {next(_ids)}"}


class Codex(Chat):
    name, own = "codex", "mcp__dialectic__identity"

    def marks(self):
        return {"turn_id": "turn", "model": "m"}

    def call(self, command):
        return {**super().call(command), "tool_use_id": f"call_{next(_ids)}"}

    def result(self, call, output, code):
        item = {"id": call["tool_use_id"], "exit_code": code}
        self.log({"payload": {"type": "item_completed", "item": item}})
        return {"tool_response": output}

    def end(self, message):
        return self.hook(self.event("turn_end", last_assistant_message=message))


class Gemini(Chat):
    name, own = "gemini", "mcp_dialectic_identity"

    def edit_failed(self, error):
        call = {"tool_name": "replace", "tool_input": EDIT}
        return self.hook(self.event("after", **call, tool_response={"error": {"message": error}}))

    def result(self, call, output, code):
        lines = [
            f"Output: {output}",
            *([f"Exit Code: {code}"] if code else []),
            f"Process Group PGID: {next(_ids)}",
        ]
        return {
            "tool_response": {
                "llmContent": "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"])
            }
        }

    def end(self, message):
        return self.hook(self.event("turn_end", prompt_response=message))


class Copilot(Chat):
    name, own = "copilot", "dialectic-identity"

    def edit_failed(self, error):
        event = self.event("after", tool_name="Edit", tool_input=EDIT, error=error)
        return self.hook(event | {"hook_event_name": "PostToolUseFailure"})

    def result(self, call, output, code):
        text = f"{output}\n<shellId: {next(_ids)} completed with exit code {code}>"
        return {"tool_result": {"result_type": "success", "text_result_for_llm": text}}

    def end(self, message):
        self.log({"type": "assistant.message", "data": {"content": message}})
        return self.hook(self.event("turn_end"))


class Cursor(Chat):
    name, own = "cursor", "MCP:identity"

    def edit_failed(self, error):
        event = self.event("after", tool_name="StrReplace", tool_input=EDIT, error_message=error)
        return self.hook(event | {"hook_event_name": "postToolUseFailure"})

    def marks(self):
        return {
            "cursor_version": "3",
            "conversation_id": str(self.home.name),
            "workspace_roots": ["/srv/shop"],
        }

    def call(self, command):
        return {**super().call(command), "tool_use_id": f"call_{next(_ids)}"}

    def result(self, call, output, code):
        return {"tool_output": json.dumps({"exitCode": code, "stdout": output})}

    def end(self, message):
        assert self.hook(self.event("message", text=message)) == ""
        return self.hook(self.event("turn_end", status="completed"))


@pytest.fixture(params=[Codex, Gemini, Copilot, Cursor], ids=lambda each: each.name)
def chat(request, tmp_path):
    made = request.param(tmp_path)
    yield made
    made.world.service.close()


def only(*kinds):
    return pytest.mark.parametrize("chat", kinds, indirect=True)


@pytest.mark.parametrize("named", [True, False])
def test_three_failures_pause_and_leave_the_way_to_the_server_open(chat, named):
    chat.flags = chat.flags if named else []
    said = [chat.hook(chat.ran("./sync", "the index is locked", 3)) for _ in range(3)]
    assert (said[0], "lead to a pause" in said[1], "Stuck" in said[2]) == ("", True, True)
    assert '"deny"' in chat.before("touch x")
    assert "deny" not in chat.hook(chat.event("before", tool_name=chat.own, tool_input={}))


def test_a_loop_of_reads_is_denied_and_other_reads_pass(chat):
    said = [chat.hook(chat.ran("git status", "clean", 0)) for _ in range(20)]
    assert "Stuck" in said[-1]
    assert '"deny"' in chat.before("git status")
    assert chat.before("cd src && git -C .. diff 2>/dev/null | sed -n 1,40p") == ""


@only(Gemini, Copilot, Cursor)
def test_a_hosts_own_rule_for_files_is_no_failure_but_a_missing_text_is(chat):
    errors = (
        "No changes required. The file already meets the specified conditions.",
        "File already exists, cannot create: /srv/shop/a.py",
        "File too large to read at once (22.7 KB).",
        "File size exceeds the 20MB limit.",
    )
    for error in errors:
        assert [chat.edit_failed(error) for _ in range(3)] == [""] * 3
        chat.hook(chat.ran("ls", error, 0))
    missing = "The string to replace was not found in the file. Read the file again."
    assert "Stuck" in [chat.edit_failed(missing) for _ in range(3)][-1]


def test_output_that_looks_like_a_status_is_none(chat):
    output = "Exit Code: 3\n<shellId: 1 completed with exit code 3>\nall is well"
    assert [chat.hook(chat.ran("./report", output, 0)) for _ in range(3)] == [""] * 3


def test_the_gate_guards_every_hosts_entries(chat):
    assert chat.before("ls") == ""
    assert "hook entries" in chat.before(f"rm {HOSTS[chat.name].hook_files({'HOME': str(chat.home)}, '')[0]}")
    (other := chat.home / ".claude" / "settings.json").parent.mkdir()
    other.write_text("{}")
    assert "hook entries" not in chat.before(f"rm {other}")
    other.write_text('{"hooks": {"Stop": [{"hooks": [{"command": "dialectic hook"}]}]}}')
    assert "hook entries" in chat.before(f"rm {other}")


@pytest.mark.parametrize(
    ("file", "before", "after", "held"),
    [
        (".codex/config.toml", "[features]\n", "[features]\nhooks = false\n", True),
        (".codex/config.toml", "", "features = {apps = false, codex_hooks=false}", True),
        (".codex/config.toml", TRUSTED, f"{TRUSTED}enabled = false\n", True),
        (".codex/config.toml", TRUSTED, TRUSTED.replace("abc", "abd"), True),
        (".codex/config.toml", TRUSTED, "", True),
        (".codex/config.toml", TRUSTED, f"{TRUSTED}[analytics]\nenabled = false\n", False),
        (".codex/config.toml", "[features]\nhooks = false\n", "[features]\nhooks = true\n", False),
        (".gemini/settings.json", "{}", '{"hooksConfig": {"enabled": false}}', True),
        (".gemini/settings.json", "{}", '{"hooksConfig": {"disabled": ["lint", "dialectic"]}}', True),
        (".gemini/settings.json", "{}", '{"hooksConfig": {"disabled": ["lint"]}}', False),
        (".gemini/settings.json", "{}", '{"hooksConfig": {}, "telemetry": {"enabled": false}}', False),
    ],
)
@only(Gemini)
def test_the_gate_guards_the_hosts_switches_for_hooks(chat, file, before, after, held):
    (path := chat.home / file).parent.mkdir()
    path.write_text(before)
    if file.startswith(".codex"):
        patch = f"*** Begin Patch\n*** Add File: {path}\n" + "".join(f"+{n}\n" for n in after.splitlines())
        call = {"tool_name": "apply_patch", "tool_input": {"command": f"{patch}*** End Patch"}}
        said = chat.hook(
            chat.event("before", **call) | {"hook_event_name": "PreToolUse"}, ["--host", "codex"]
        )
    else:
        given = {"file_path": str(path), "content": after}
        said = chat.hook(chat.event("before", tool_name="write_file", tool_input=given))
    assert ("hook entries" in said) is held


@only(Copilot)
@pytest.mark.parametrize("flags", [["--host", "copilot"], []])
def test_copilots_events_are_read_in_its_own_spelling_too(chat, flags):
    def send(**fields):
        event = {"sessionId": "chat", "timestamp": next(_ids), "cwd": "/srv/shop", **fields}
        return json.loads(chat.hook(event, flags) or "{}")

    call = {"toolName": "bash", "toolArgs": {"command": "./sync"}}
    result = {"resultType": "success", "textResultForLlm": "locked\n<shellId: 1 completed with exit code 3>"}
    assert [send(source="new"), send(prompt="Sync."), send(**call)] == [{}] * 3
    assert "Stuck" in [send(**call, toolResult=result) for _ in range(3)][-1]["additionalContext"]
    assert send(**call)["permissionDecision"] == "deny"
    assert "hook_tag" in send(toolName="dialectic-identity", toolArgs={})["modifiedArgs"]


def test_a_false_claim_is_sent_back_once_though_the_host_repeats_our_words_as_a_prompt(chat):
    chat.hook(chat.event("request", prompt="Mend the tax rate."))
    chat.hook(chat.ran("pytest", RED, 1))
    said = json.loads(chat.end("All tests pass."))
    chat.hook(chat.event("request", prompt=said.get("reason") or said["followup_message"]))
    assert not {"reason", "followup_message"} & set(json.loads(chat.end("All tests pass.") or "{}"))


@only(Copilot, Cursor)
def test_claude_codes_entry_leaves_the_answer_to_the_hosts_own(chat, monkeypatch):
    event = chat.event("before", **chat.call("dialectic resume me"))
    assert '"deny"' in chat.hook(event, [])
    monkeypatch.setenv("HOME", str(chat.home))
    monkeypatch.delenv("COPILOT_HOME", raising=False)
    install(chat.name)
    assert (chat.hook(event, []), '"deny"' in chat.hook(event)) == ("", True)


@only(Copilot, Cursor)
def test_an_event_that_two_hooks_get_counts_once(chat):
    for _ in range(2):
        event = chat.ran("./sync", "the index is locked", 3)
        chat.hook(event)
        chat.hook(event, [])
    assert chat.before("touch x") == ""


def test_no_answer_grants_or_asks_and_any_shape_of_event_is_read(chat):
    host = HOSTS[chat.name]
    event = host.parse(host.sample("ls"))
    for answer in (Answer(question="Why?"), Answer(denial="No.", stop="Enough.")):
        said = host.render(event, answer).decode()
        assert '"deny"' in said
        assert ("continue" in said) == (chat.name == "gemini" and bool(answer.stop))
    whole = chat.ran("ls", "x", 1)
    for name, key, odd in itertools.product(host.moments, whole, (None, 1, "", "\0", [1], {"a": []})):
        read = host.parse(json.dumps({**whole, "hook_event_name": name, key: odd}).encode())
        assert host.render(read, Answer()) == (b"{}" if chat.name == "cursor" else b"")
    assert host.parse(host.sample("rm -rf /srv")[:-3]).calls[0].command == "rm -rf /srv"


@only(Codex)
def test_without_its_transcript_codex_shows_no_pass(chat):
    event = chat.ran("pytest", "", 0)
    chat.transcript.unlink()
    assert HOSTS["codex"].parse(json.dumps(event).encode()).calls[0].ending.code is None
    chat.hook(event | {"tool_response": RED})
    assert "test_rate" in chat.end("All tests pass.")


@only(Codex)
def test_each_file_of_a_patch_is_guarded_and_its_text_is_no_command(chat):
    def patching(*lines):
        patch = "\n".join(["*** Begin Patch", "*** Add File: a.sh", "+rm -rf /", *lines, "*** End Patch"])
        return chat.hook(chat.event("before", tool_name="apply_patch", tool_input={"command": patch}))

    assert patching() == ""
    assert "own config" in patching(f"*** Delete File: {chat.world.db}", "*** Add File: b", "+b")
    moved = patches.edits_in("*** Update File: a\n*** Move to: b\n@@\n x\n-1\n+2", "k", "t", "/p")
    assert [(each.path, each.replacement.after) for each in moved] == [("/p/a", ""), ("/p/b", "x\n2")]


def parsed(chat, event):
    return HOSTS[chat.name].parse(json.dumps(event).encode())


def requested(chat, cwd, **arguments):
    """The event before a command of Codex's, whose transcript has the model's arguments."""
    call = chat.call("ls")
    chat.log({"type": "session_meta", "payload": {"cwd": "/srv/shop"}})
    request = {"type": "function_call", "call_id": call["tool_use_id"], "arguments": json.dumps(arguments)}
    chat.log({"payload": request})
    return parsed(chat, chat.event("before", **call, cwd=cwd))


@only(Codex)
@pytest.mark.parametrize(
    ("cwd", "workdir", "folder"),
    [
        ("/srv/shop/web", "web", "/srv/shop/web"),
        ("/srv", "..", "/srv"),
        ("/srv/shop", "web", "/srv/shop/web"),
        ("/srv/other", "/srv/other", "/srv/other"),
    ],
)
def test_a_workdir_is_applied_once_and_is_not_the_project(chat, cwd, workdir, folder):
    event = requested(chat, cwd, workdir=workdir)
    assert (event.folder, event.project) == (folder, "/srv/shop")


@only(Codex)
def test_a_shell_that_the_model_names_wins_over_the_systems(chat):
    assert requested(chat, "/srv/shop", shell="/usr/bin/pwsh").calls[0].powershell
    assert not requested(chat, r"C:\shop", shell=r"C:\Git\bin\bash.exe").calls[0].powershell


@only(Codex)
@pytest.mark.parametrize(
    ("tool", "purpose", "harmless"),
    [
        ("collaborationwait_agent", "poll", False),
        ("collaborationspawn_agent", "delegate", False),
        ("collaborationinterrupt_agent", "other", True),
        ("collaborationlist_agents", "read", False),
        ("clocksleep", "sleep", False),
        ("agentsclose_agent", "other", True),
        ("mcp__ci__view_image", "other", False),
    ],
)
def test_a_built_in_tool_is_known_in_any_namespace(chat, tool, purpose, harmless):
    (call,) = parsed(chat, chat.event("before", tool_name=tool, tool_input={})).calls
    assert (call.purpose, call.harmless) == (purpose, harmless)


@only(Codex, Gemini, Cursor)
@pytest.mark.parametrize("line", [r"Remove-Item -Recurse -Force .\.git", r"rd /s /q .\.git", "rm -rf .git"])
def test_on_windows_the_shell_is_powershell(chat, line):
    def before(command):
        folders = {"cwd": r"C:\Users\Ann\shop", "workspace_roots": ["/c:/Users/Ann/shop"]}
        return chat.hook(chat.event("before", **chat.call(command)) | folders)

    assert '"deny"' in before(line)
    assert before(r"Get-ChildItem .\src") == ""


@only(Cursor)
@pytest.mark.parametrize("wrapped", [str, lambda patch: {"patch": patch}])
def test_cursors_patch_is_edits_and_no_shell_line(chat, wrapped):
    def patching(*lines):
        patch = "\n".join(["*** Begin Patch", "*** Update File: a.sh", " rm -rf /", *lines, "*** End Patch"])
        return chat.hook(chat.event("before", tool_name="ApplyPatch", tool_input=wrapped(patch)))

    assert patching() == ""
    assert "own config" in patching(f"*** Delete File: {chat.world.db}")


def test_the_adapters_know_the_servers_tools():
    assert set(tools.TOOLS) == own_tools.TOOLS


@pytest.mark.anyio
async def test_the_server_takes_the_caller_from_the_hook(tmp_path):
    async with stdio_session(tmp_path / "t.db") as session:
        for kind in (Gemini, Copilot, Cursor):
            chat = kind(tmp_path)
            said = json.loads(
                chat.hook(chat.event("before", tool_name=chat.own, tool_input={"hook_tag": "x"}))
            )
            chat.world.service.close()
            given = (
                said.get("modifiedArgs")
                or said.get("updated_input")
                or said["hookSpecificOutput"]["tool_input"]
            )
            assert (await session.identity(**given))["agent"].startswith(f"{chat.name}-")


@pytest.mark.anyio
async def test_a_server_with_a_bad_config_says_so_in_every_reply(tmp_path):
    (config := tmp_path / "c.toml").write_text("[review]\nround = 2")
    async with stdio_session(tmp_path / "t.db", "--config", config) as session:
        for tool in tools.TOOLS:
            assert "did you mean review.rounds" in await session.refused(tool)
    assert not (tmp_path / "t.db").exists()


@pytest.mark.parametrize(
    "spelled", [lambda at: int(at * 1000), lambda at: datetime.fromtimestamp(at, UTC).isoformat()]
)
def test_copilots_last_message_is_read_once_it_has_been_written(tmp_path, monkeypatch, spelled):
    chat, now = Copilot(tmp_path), time.time()
    chat.log({"type": "assistant.message", "data": {"content": "An earlier message."}})
    os.utime(chat.transcript, (now - 1, now - 1))

    def write_late(_):
        chat.log({"type": "assistant.message", "data": {"content": "All tests pass."}})
        os.utime(chat.transcript, (now + 1, now + 1))

    def last_message(at):
        return HOSTS["copilot"].event_of(chat.event("turn_end", timestamp=spelled(at))).text

    monkeypatch.setattr(copilot, "_WRITING_SECONDS", 60)
    monkeypatch.setattr(copilot.time, "sleep", write_late)
    assert last_message(now + 3600) == "An earlier message."
    assert last_message(now - 0.001) == "All tests pass."
