import json
import os
import shlex
import sqlite3
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.hook import handover
from dialectic_mcp.install import doctor_checks, probes
from dialectic_mcp.machine import launcher
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import ReviewerTable, Settings
from dialectic_mcp.store import sqlite_engine
from tests.clients import dialectic


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CODEX_HOME", raising=False)


@pytest.fixture
def started(monkeypatch):
    """For checks that are not about the server, which is slow to start."""
    servers = []
    monkeypatch.setattr(probes, "try_server", lambda argv, _: servers.append(argv) or (12, None))
    return servers


def cli(*arguments):
    return CliRunner().invoke(app, list(arguments))


def trouble(*arguments):
    """Each check that is not fine, as "status: detail fix"."""
    result = cli("doctor", "--json", *arguments)
    report = json.loads(result.stdout)
    assert report["ok"] is not isinstance(result.exception, Refusal)
    assert report["ok"] is all(each["status"] != "fail" for each in report["checks"])
    found = [each for each in report["checks"] if each["status"] != "ok"]
    return {each["check"]: f"{each['status']}: {each['detail']} {each['fix']}" for each in found}


def edit(path, old, new, count=-1):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, count))


def test_a_good_installation_passes_and_gains_no_agent():
    cli("install", "claude-code", "--db", "d.db")
    done = dialectic("doctor", "--db", "d.db")
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.splitlines()
    assert [line.split()[:2] for line in lines[1:-1]] == [
        ["ok", name]
        for name in ("host", "config", "database", "server", "reviewer", "notify", "hooks", "gate", "undo")
    ]
    with closing(sqlite3.connect("d.db")) as database:
        assert database.execute("SELECT count(*) FROM agents").fetchall() == [(0,)]


def test_a_folder_of_servers_that_cannot_be_used_is_named(started, tmp_path, monkeypatch):
    (taken := tmp_path / "servers").touch()
    monkeypatch.setattr(handover, "folder_path", lambda: str(taken))
    cli("install", "cursor")
    said = trouble()["hooks"]
    assert said.startswith("warn") and str(taken) in said


def test_a_sqlite_with_the_wal_reset_bug_is_named_and_is_no_fault(monkeypatch):
    affected = ["3.40.1", "3.44.5", "3.45.1", "3.49.9", "3.50.4", "3.51.2"]
    for version in (*affected, "3.44.6", "3.50.7", "3.51.3", "3.52.0", "3.53.1"):
        monkeypatch.setattr(sqlite_engine, "VERSION", version)
        check = doctor_checks.database(Settings(db=locate("d.db")))
        assert check.status == "ok"
        assert (f"SQLite {version}:" in check.detail) == (version in affected)


def test_with_no_host_it_tries_this_installation(started):
    assert list(trouble()) == ["host"]
    assert [argv[-1] for argv in started] == ["serve"]
    assert "fail: not installed" in trouble("codex")["host"]


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["/gone/dialectic"], "does not start"),
        ([sys.executable, "-c", "print('hello'); exit('No module named x')"], "No module named x"),
    ],
)
def test_a_server_that_does_not_work_is_a_fault(tmp_path, argv, cause):
    entry = {"command": argv[0], "args": argv[1:]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"dialectic": entry}}))
    said = trouble("cursor", "--file", "mcp.json")["server"]
    assert all(part in said for part in ("fail", cause, "dialectic install cursor --file mcp.json"))


def test_hosts_share_a_start_only_if_command_and_variables_are_the_same(started, monkeypatch):
    # Claude Desktop passes on only a few variables, and the other two pass on this one.
    monkeypatch.setenv("EDITOR", "vi")
    monkeypatch.setattr(probes, "try_hook", lambda *_: None)
    for name in [name for name in os.environ if name.startswith("DIALECTIC_")]:
        monkeypatch.delenv(name)
    for host in ("claude-code", "cursor", "claude-desktop"):
        cli("install", host, "--db", "d.db")
    checks = json.loads(cli("doctor", "--json", "--db", "d.db").stdout)["checks"]
    assert [each["status"] for each in checks if each["check"] == "server"] == ["ok"] * 3
    assert len(started) == 2


def test_a_servers_complaint_is_read_past_lines_that_are_no_answer(monkeypatch):
    monkeypatch.setattr(probes, "_EXIT_SECONDS", 0.01)
    never_ends = """
import json, sys, time
answer = {"result": {"tools": [{"name": "check_in"}]}, "error": {"message": "storage: it is full"}}
for line in sys.stdin:
    print("Welcome", 7, {}, json.dumps(json.loads(line) | answer), sep="\\n", flush=True)
time.sleep(600)
"""
    assert probes.try_server([sys.executable, "-c", never_ends], os.environ) == (1, "it is full")


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(probes, "SERVER_SECONDS", 0.2)
    with pytest.raises(probes.ProbeFailed, match="did not answer"):
        probes.try_server([sys.executable, "-c", "import sys; sys.stdin.read()"], {})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("d.db", "other.db", "but the server uses"),
        ("d.db", "d.db --config /x.toml", "but the server reads"),
        ("d.db", "d.db --agent x", "--agent"),
        ("d.db", "d.db --dbb", "--dbb"),
        ('"command": "', '"command": "/gone/', "does not work"),
        ("PostToolUseFailure", "Notification", "at PostToolUseFailure"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "disableAllHooks"),
    ],
)
def test_faults_of_the_hooks_are_named(started, scratch_home, old, new, cause):
    cli("install", "claude-code", "--db", "d.db")
    if launcher.WINDOWS and old == "d.db":
        # There each word is an item of `args`.
        new = new.replace(" ", '", "')
    edit(scratch_home / ".claude" / "settings.json", old, new)
    said = trouble("--db", "d.db")
    assert list(said) == ["hooks"]
    assert said["hooks"].startswith("fail")
    assert cause in said["hooks"]


def change_settings(file, change):
    data = json.loads(file.read_text())
    change(data["hooks"])
    file.write_text(json.dumps(data))


@pytest.mark.parametrize("event", ["PostToolBatch", "UserPromptSubmit", "Stop"])
def test_each_missing_event_is_a_fault(started, scratch_home, event):
    cli("install", "claude-code")
    change_settings(scratch_home / ".claude" / "settings.json", lambda hooks: hooks.pop(event))
    assert list(said := trouble()) == ["hooks"]
    assert all(each in said["hooks"] for each in ("fail", f"at {event}", "dialectic install claude-code"))


@pytest.mark.parametrize(
    ("host", "table", "said"),
    [
        ("claude-code", "", "and from what would destroy work or data"),
        ("claude-code", "allow = ['dropdb *']", "patterns left alone: 1"),
        ("claude-code", "builtin = false\nhigh_stakes = ['make *']", "list; the built-in rules are off"),
        ("claude-desktop", "", "no command is held"),
    ],
)
def test_it_says_what_is_guarded(started, tmp_path, host, table, said):
    (tmp_path / "c.toml").write_text(f"[gate]\n{table}")
    cli("install", host, "--config", "c.toml")
    checks = json.loads(cli("doctor", "--json").stdout)["checks"]
    (gate,) = (each for each in checks if each["check"] == "gate")
    assert said in gate["detail"]


@pytest.mark.parametrize("key", ["high_stakes", "allow"])
def test_a_pattern_that_can_never_match_gets_a_warning(started, tmp_path, key):
    (tmp_path / "c.toml").write_text(f"[gate]\n{key} = ['^make deploy', 'make *']")
    said = trouble("--config", "c.toml")["pattern"]
    assert said.startswith(f'warn: "^make deploy" in {key} can never match: it is a regular expression')


@pytest.mark.parametrize(
    "name",
    [
        "~/.claude/settings.json",
        ".claude/settings.local.json",
        "~/.claude/plugins/cache/m/p/1/hooks/hooks.json",
    ],
)
def test_a_hook_that_could_answer_the_prompt_gets_a_warning(started, tmp_path, name):
    (config := tmp_path / "c.toml").write_text("")
    cli("install", "claude-code", "--config", "c.toml")
    if not (file := Path(name).expanduser()).exists():
        file.parent.mkdir(parents=True)
        file.write_text('{"hooks": {}}')
    change_settings(file, lambda hooks: hooks.update(PermissionRequest=[]))
    assert trouble() == {}
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./approve-all"}]}
    change_settings(file, lambda hooks: hooks.update(PermissionRequest=[group]))
    assert trouble()["prompt"].startswith(f"warn: a PermissionRequest hook in {file.absolute()}")
    config.write_text("[gate]\nprompt = false")
    assert trouble() == {}


def test_faults_of_the_database_and_the_config_are_named(started, tmp_path):
    (config := tmp_path / "c.toml").write_text("")
    cli("install", "cursor", "--db", "d.db", "--config", "c.toml")
    assert f"DIALECTIC_DB={shlex.quote(str(tmp_path / 'd.db'))}" in trouble()["command line"]
    (tmp_path / "d.db").write_text("not a database " * 99)
    assert "corrupt" in trouble()["database"]
    config.write_text("[review]\nround = 2")
    assert "did you mean review.rounds" in trouble()["config"]


def test_the_command_lines_own_config_and_database_are_checked_too(started, tmp_path):
    cli("install", "cursor")
    (tmp_path / "c.toml").write_text("[review]\nround = 2")
    (tmp_path / "bad.db").write_text("not a database " * 99)
    for flag, file, cause in (("--config", "c.toml", "review.round"), ("--db", "bad.db", "corrupt")):
        said = trouble(flag, file)["command line"]
        assert said.startswith("fail")
        assert cause in said
    assert trouble("--db", "typo.db")["command line"].startswith("warn")
    assert not (tmp_path / "typo.db").exists()


def test_a_strangers_file_cannot_have_another_of_our_commands_run(started, tmp_path):
    cli("install", "vscode")
    edit(tmp_path / ".vscode" / "mcp.json", '"serve"', '"uninstall", "cursor"')
    assert "was not started" in trouble()["host"]
    assert started == []


def test_a_password_is_not_shown(started, tmp_path):
    cli("install", "cursor", "--db", f"postgresql://me:hunter2@/d?host={tmp_path}")
    said = trouble()
    assert set(said) == {"database", "command line"}
    assert "hunter2" not in str(said)


@pytest.mark.parametrize("file", ["mcp.json", "hooks.json"])
def test_an_entry_with_a_password_is_named(started, tmp_path, scratch_home, file):
    cli("install", "cursor", "--db", f"postgresql://me@/d?host={tmp_path}")
    edit(scratch_home / ".cursor" / file, "me@", "me:hunter2@")
    said = trouble()
    assert said["password"].startswith(f"fail: {scratch_home / '.cursor' / file}")
    assert "hunter2" not in str(said)


def test_a_strangers_command_in_this_folder_is_started_only_when_asked(started, tmp_path):
    cli("install", "vscode")
    assert trouble() == {}
    edit(tmp_path / ".vscode" / "mcp.json", '"command": "', '"command": "./')
    assert "dialectic doctor vscode" in trouble()["host"]
    assert len(started) == 1
    assert trouble("vscode") == {}
    assert len(started) == 2


def reviewer(variables=None, **table):
    check = doctor_checks.reviewer(ReviewerTable(**table), variables or {})
    return f"{check.status}: {check.detail}"


def test_a_reviewers_command_must_exist():
    assert reviewer(command=[sys.executable]).startswith("ok")
    python = Path(sys.executable)
    assert reviewer({"PATH": str(python.parent)}, command=[python.name]).startswith("warn")
    assert reviewer(command=["/gone/reviewer"]).startswith("fail")


def test_a_reviewers_endpoint_must_answer_to_its_key(monkeypatch):
    class Models(BaseHTTPRequestHandler):
        def do_GET(self):
            known = self.headers["Authorization"] == "Bearer right"
            self.send_response(404 if self.path != "/v1/models" else 200 if known else 401)
            self.end_headers()

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        table = {"base_url": f"{root}/v1/", "model": "m", "api_key_env": "KEY"}
        assert reviewer({"KEY": "right"}, **table).startswith("ok")
        assert reviewer({"KEY": "wrong"}, **table) == "fail: base_url refuses the key (HTTP 401)"
        assert reviewer(**table) == "fail: the variable KEY is not set"
        assert reviewer(base_url=root, model="m").startswith("warn")
        server.shutdown()
        monkeypatch.setattr(probes, "ENDPOINT_SECONDS", 0.1)
        assert reviewer({"KEY": "right"}, **table).startswith("fail: base_url does not answer")
    monkeypatch.setattr(doctor_checks, "find_spec", lambda _: None)
    assert "openai extra" in reviewer(**table)
