import codecs
import json
import os
import shlex
import subprocess
import tomllib

import pytest
import typer
from typer.testing import CliRunner

from dialectic_mcp.cli.install import install, uninstall
from dialectic_mcp.hosts import all_hosts, find_host
from dialectic_mcp.hosts.claude_code import ClaudeCode
from dialectic_mcp.install.plans import installed_hooks, installed_server, plan, removals
from dialectic_mcp.machine import launcher, passwords
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store import engines
from tests import tools
from tests.hosts.scripted_claude import converse
from tests.hosts.test_observe import observe

app = typer.Typer()
app.command()(install)
app.command()(uninstall)
SERVE = [*launcher.command(), "serve"]
CLAUDE = find_host("claude-code")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("DB", "AGENT", "CONFIG"):
        monkeypatch.delenv(f"DIALECTIC_{name}", raising=False)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def refused(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert isinstance(result.exception, Refusal)
    return result.exception.message, result.stdout


def entry(*options):
    """How Claude Code's entry starts the hook on this system."""
    argv = [*launcher.command(), "hook", *options]
    return {"command": argv[0], "args": argv[1:]} if launcher.WINDOWS else {"command": shlex.join(argv)}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def saved(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("host", "path", "key", "extra"),
    [
        ("claude-desktop", "**/Claude/claude_desktop_config.json", "mcpServers", {}),
        ("claude-code", ".claude.json", "mcpServers", {"type": "stdio"}),
        ("cursor", ".cursor/mcp.json", "mcpServers", {}),
        ("vscode", "project/.vscode/mcp.json", "servers", {"type": "stdio"}),
        (
            "codex",
            ".codex/config.toml",
            "mcp_servers",
            {"required": True, "default_tools_approval_mode": "approve"},
        ),
    ],
)
def test_each_host_from_nothing_and_back(home, host, path, key, extra):
    assert json.dumps(SERVE[0]) in run("install", host, "--dry-run")
    assert "Nothing to change" in run("uninstall", host)
    assert files(home) == {}

    run("install", host)
    [file] = home.glob(path)
    data = (tomllib if host == "codex" else json).loads(file.read_text())
    assert data == {key: {"dialectic": {"command": SERVE[0], "args": SERVE[1:], **extra}}}
    assert installed_server(find_host(host)).argv == SERVE

    before = files(home)
    assert "Nothing to change" in run("install", host)
    assert "Would remove" in run("uninstall", host, "--dry-run")
    assert files(home) == before

    run("uninstall", host)
    assert (installed_server(find_host(host)), installed_hooks(find_host(host))) == (None, {})


JSON = """{
\t"n": [1.10, 1e999,  "\\u00e9 é // \\ud800"],
\t"mcpServers": {
\t\t"other": {"command": "x"}
\t}
}
"""
TOML = """# Mine
model = "x"  # why
t = nan

[mcp_servers.other]
command = 'x'

# Next
[profiles.a]
b = 1
"""


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("host", "text"), [("cursor", JSON), ("codex", TOML)], ids=["json", "toml"])
def test_all_else_is_kept(home, host, text, newline, mark):
    original = mark + text.replace("\n", newline).encode()
    real = saved(home / "dotfiles" / "real", original)
    real.chmod(0o640)
    link = home / "link"
    link.symlink_to(real)

    run("install", host, "--file", link)
    changed = real.read_bytes()
    assert installed_server(find_host(host), link).argv == SERVE
    assert changed.startswith(mark + text[0].encode())
    assert changed.count(b"\n") == changed.count(newline.encode())
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)

    run("uninstall", host, "--file", link)
    assert real.read_bytes() == original
    assert [path.read_bytes() for path in sorted(home.glob("*.bak"))] == [original, changed]
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize("host", ["cursor", "codex"])
@pytest.mark.parametrize("content", [b"", b" \r\n\r\n", codecs.BOM_UTF8])
def test_an_empty_file(home, host, content):
    run("install", host, "--file", file := saved(home / "f", content))
    assert installed_server(find_host(host), file).argv == SERVE


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }  # keep',
        'mcp_servers.other.command = "x"\n# keep\n[z]\na = 1\n',
        '[mcp_servers]\nother = { command = "x" }\ndialectic = { command = "old" }\n# keep\n',
        '[mcp_servers.other]\ncommand = "x"\n[z]\n# keep\n[mcp_servers.third]\ncommand = "y"\n',
        '[mcp_servers.dialectic]\ncommand = "old"\n[mcp_servers.dialectic.env]\nA = "1"\n\n# keep\n[z]\n',
        '[mcp_servers.dialectic]\ncommand = "old"\n\n# keep\n[z]\n[mcp_servers.other]\ncommand = "x"\n',
    ],
)
def test_toml_in_any_layout(home, text):
    file = saved(home / "config.toml", text)
    expected = tomllib.loads(text)
    expected["mcp_servers"].pop("dialectic", None)
    run("install", "codex", "--file", file)
    assert installed_server(find_host("codex"), file).argv == SERVE
    run("uninstall", "codex", "--file", file)
    assert {"mcp_servers": {}, **tomllib.loads(file.read_text())} == expected
    assert "# keep" in file.read_text()


def test_extra_keys_on_the_entry_are_kept(home):
    file = saved(home / "f", '{"mcpServers":{"dialectic":{"command":"old","args":["x"],"env":{"A":"1"}}}}')
    run("install", "cursor", "--file", file)
    server = installed_server(find_host("cursor"), file)
    assert (server.argv, server.env) == (SERVE, {"A": "1"})


@pytest.mark.parametrize(
    ("host", "content", "cause"),
    [
        ("vscode", '{\r\n  // mine\r\n  "servers": {}\r\n}', "line 2 has a comment"),
        ("cursor", '{"a": {"b": 1},\n"b": 1,\n"\\u0061": 2}', 'line 3 repeats the key "a"'),
        ("cursor", '{"a": 1,}', "line 1 closes a list or object after a trailing comma"),
        ("cursor", '{\n"a": }', "line 2 is not valid JSON"),
        ("cursor", '{"a": NaN}', "line 1 is not valid JSON"),
        ("cursor", "\n[]", "line 2 does not start a JSON object"),
        ("cursor", '{"mcpServers": []}', '"mcpServers" does not hold'),
        ("cursor", '{"mcpServers": {"dialectic": {"url": "x"}}}', "remote server"),
        ("cursor", b'{\n"a": "\xe9"}', "line 2 is not UTF-8"),
        ("codex", "a = 1\na = 2\n", "line 2"),
        ("codex", "a = 1\nb = [", "line 2"),
    ],
)
def test_a_file_that_would_lose_something_is_left_alone(home, host, content, cause):
    file = saved(home / "f", content)
    before = files(home)
    message, output = refused("install", host, "--file", file)
    assert cause in message
    assert json.dumps(SERVE[0]) in output
    assert files(home) == before


def test_other_refusals_name_their_cause(home):
    assert "Choose from claude-desktop" in refused("install", "emacs")[0]
    of_folder = "Permission denied" if launcher.WINDOWS else "Is a directory"
    assert of_folder in refused("install", "cursor", "--file", home)[0]
    assert "gone.toml" in refused("install", "cursor", "--config", "gone.toml")[0]
    assert "line 1 has a comment" in refused("uninstall", "cursor", "--file", saved(home / "f", "// a"))[0]


def test_a_change_by_another_program_is_not_overwritten(home):
    run("install", "cursor", "--file", file := home / "f")
    planned = plan(removals(find_host("cursor"), file)[0])
    file.write_text("{}")
    with pytest.raises(Refusal, match="another program"):
        planned.carry_out()
    assert files(home) == {file: b"{}"}


def test_server_and_hook_get_the_same_absolute_options(home, monkeypatch):
    project = home / "project"
    saved(project / "my.toml", "")
    monkeypatch.setenv("DIALECTIC_CONFIG", "my.toml")
    run("install", "claude-code", "--file", ".mcp.json", "--db", "it's $(a).db", "--agent", "builder")
    options = [
        "--db",
        str(project / "it's $(a).db"),
        "--config",
        str(project / "my.toml"),
        "--agent",
        "builder",
    ]
    assert installed_server(CLAUDE, project / ".mcp.json").argv == SERVE + options
    hook = {"type": "command", **entry(*options), "timeout": 30}
    assert json.loads((project / ".claude" / "settings.json").read_text()) == {
        "hooks": {event: [{"matcher": "*", "hooks": [hook]}] for event in ClaudeCode.hook_events},
        "permissions": {"allow": ["mcp__dialectic"]},
    }


def test_naming_a_settings_file_puts_the_server_where_it_is_read(home):
    run("install", "claude-code", "--file", ".claude/settings.local.json")
    assert set(files(home)) == {home / "project/.mcp.json", home / "project/.claude/settings.local.json"}


def test_the_users_own_hooks_stay_and_an_old_installation_is_replaced(home):
    mine = {"type": "command", "command": "echo dialectic hook"}
    old = {"type": "command", "command": "/old/python -m dialectic_mcp hook --db x", "timeout": 5}
    hooks = {
        "PreToolUse": [{"matcher": "Bash", "hooks": [mine, old]}],
        "PostToolUse": [{"hooks": [old, old]}],
        "Stop": [{"hooks": [mine]}],
    }
    file = saved(home / ".claude" / "settings.json", json.dumps({"model": "x", "hooks": hooks}, indent=2))
    run("install", "claude-code")
    command = launcher.line([*launcher.command(), "hook"])
    lines = {event: hook.line for event, hook in installed_hooks(CLAUDE).items()}
    assert lines == dict.fromkeys(ClaudeCode.hook_events, command)
    assert json.loads(file.read_text())["hooks"]["PostToolUse"] == [{"hooks": [{**old, **entry()}]}]
    assert "/old/" not in file.read_text()
    run("uninstall", "claude-code")
    left = {"PreToolUse": [{"matcher": "Bash", "hooks": [mine]}], "Stop": [{"hooks": [mine]}]}
    assert json.loads(file.read_text()) == {"model": "x", "hooks": left}


def test_one_bad_file_changes_neither(home):
    saved(home / ".claude" / "settings.json", "{")
    assert "PostToolUseFailure" in refused("install", "claude-code")[1]
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize("permissions", [{"allow": ["Read"]}, {"deny": ["Bash"]}])
def test_the_servers_tools_are_granted_beside_the_users_own_rules(home, permissions):
    file = saved(home / ".claude" / "settings.json", json.dumps({"permissions": permissions}))
    run("install", "claude-code")
    assert json.loads(file.read_text())["permissions"]["allow"][-1] == "mcp__dialectic"
    run("uninstall", "claude-code")
    assert json.loads(file.read_text()) == {"permissions": permissions}


def holding_the_password(home):
    return {path for path, content in files(home).items() if b"ter2" in content}


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@db.test/x",
        "POSTGRES://me:hun%40ter2@db.test:5433/x?sslmode=require",
        "postgresql+psycopg://me:hun@/?#:ter2@db.test/x",
        "postgresql://me@corp:hun/ter2@db.test/x",
        "postgresql://:hunter2@[::1]/x",
        "postgresql://db.test/x?user=me&password=hun@ter2&sslmode=require",
        "postgresql://db.test/x?pass%77ord=hunter2",
        "postgresql://me@db.test/x?sslpassword=hunter2",
    ],
)
def test_a_password_is_only_in_a_private_file(home, url):
    outputs = [run("install", "claude-code", "--db", url, "--dry-run")]
    assert files(home) == {}
    for host in all_hosts():
        outputs.append(run("install", host, "--db", url))
        assert passwords.restored(locate(installed_server(find_host(host)).argv[-1])) == locate(url).target
    outputs += refused("install", "cursor", "--db", url, "--file", saved(home / "f", "{"))
    assert "ter2" not in "".join(outputs)
    assert holding_the_password(home) == {passwords.file()}
    assert os.name == "nt" or passwords.file().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("db", ["host=db.test password=hunter2", "jdbc:postgresql://me:hunter2@db.test/x"])
def test_an_address_that_is_no_url_is_not_written_as_a_files_name(home, db):
    assert "hunter2" not in "".join(refused("install", "cursor", "--db", db))
    assert files(home) == {}


def test_the_kept_password_goes_to_its_own_database_alone(postgres_url, monkeypatch):
    url = postgres_url if passwords.is_in(locate(postgres_url)) else f"{postgres_url}&password=hunter2"
    monkeypatch.setenv("PGPASSWORD", "another database's")
    run("install", "cursor", "--db", url)
    installed = installed_server(find_host("cursor")).argv[-1]
    engine = engines.connect(locate(installed), create=True, patience=30)
    with engine.connect() as connection:
        assert f"{connection.connection.driver_connection.info.password}" in url
    engine.dispose()
    assert not passwords.is_in(locate(passwords.restored(locate(f"{installed}&port=1"))))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX: file modes")
@pytest.mark.parametrize("again", ["postgresql://me@db.test/x", "postgresql://me:hunter2@db.test/x"])
def test_installing_again_takes_a_password_out_of_the_entries(home, again):
    clean, whole = "postgresql://me@db.test/x", "postgresql://me:hunter2@db.test/x"
    run("install", "claude-code", "--db", clean)
    for path in files(home):
        for each in (path, path.with_name(f"{path.name}.dialectic-1.bak")):
            saved(each, path.read_text().replace(clean, whole)).chmod(0o644)
    run("install", "claude-code", "--db", again)
    assert passwords.restored(locate(clean)) == whole
    assert holding_the_password(home) == {passwords.file()}
    assert all(path.stat().st_mode & 0o077 == 0 for path in files(home) if path.suffix == ".bak")


@pytest.mark.parametrize("host", all_hosts())
def test_no_backup_keeps_a_password_that_an_entry_had(home, host):
    run("install", host, "--db", "postgresql://me@db.test/x")
    for path in files(home):
        saved(path, path.read_text().replace("//me@", "//me:hunter2@"))
    run("uninstall", host)
    assert holding_the_password(home) == set()


def test_a_backup_keeps_another_servers_password(home):
    other = '{"mcpServers": {"db": {"command": "x", "args": ["--db", "postgresql://me:hunter2@db.test/x"]}}}'
    run("install", "cursor", "--file", saved(home / "mcp.json", other))
    assert (home / "mcp.json.dialectic-1.bak").read_text() == other


def test_the_password_goes_with_the_last_host_that_uses_it(home):
    for host in ("cursor", "codex"):
        run("install", host, "--db", "postgresql://me:hunter2@db.test/x")
    run("uninstall", "cursor")
    run("uninstall", "codex", "--dry-run")
    assert holding_the_password(home) == {passwords.file()}
    run("uninstall", "codex")
    assert not passwords.file().exists()


def test_claude_code_connects(home):
    run("install", "claude-code", "--db", home / "d.db")
    environment = tools.claude_environment(home)
    messages = converse([], environment, home / "project")
    start = next(message for message in messages if message.get("subtype") == "init")
    assert [(each["name"], each["status"]) for each in start["mcp_servers"]] == [("dialectic", "connected")]


@pytest.mark.parametrize("place", ["user", "config folder", "project"])
def test_claude_code_lists_the_server_and_runs_the_hooks(home, monkeypatch, place):
    environment = tools.claude_environment(home)
    if place == "config folder":
        environment["CLAUDE_CONFIG_DIR"] = str(home / "elsewhere")
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    recorder = saved(home / "it's my $bin" / "dialectic", '#!/bin/sh\n[ "$1" = hook ] && cat >> "$3"\n')
    recorder.chmod(0o755)
    monkeypatch.setattr(launcher, "command", lambda: [str(recorder)])
    log = home / "all events"
    run("install", "claude-code", "--db", log, *(["--file", ".mcp.json"] if place == "project" else []))

    listing = subprocess.run([tools.claude(), "mcp", "list"], env=environment, capture_output=True, text=True)
    assert f"dialectic: {recorder} serve --db {log}" in listing.stdout

    lines = ["grep x /dev/null", "ls gone"]
    converse([("Bash", {"command": line}) for line in lines], environment, home / "project")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    calls = [("PreToolUse", ended, "PostToolBatch") for ended in ("PostToolUse", "PostToolUseFailure")]
    names = ["SessionStart", "UserPromptSubmit", *calls[0], *calls[1], "Stop"]
    assert [event["hook_event_name"] for event in events] == names
    assert [observe(event).exit_code == 0 for event in events[3::3]] == [True, False]


def test_a_vscode_file_with_comments_is_read_though_never_rewritten(home):
    run("install", "vscode")
    path = find_host("vscode").server_file()
    mine = '"servers": { // "a", }\r\n/* b\n*/ "web": {"url": "http://a.test/*,}", },'
    before = saved(path, path.read_text().replace('"servers": {', mine)).read_bytes()
    assert installed_server(find_host("vscode")).argv == SERVE
    assert "Nothing to change" in run("install", "vscode")
    assert "line 2 has a comment" in refused("uninstall", "vscode")[0]
    assert path.read_bytes() == before


def test_a_toml_comment_stays_with_the_table_below_it(home):
    text = '[mcp_servers.a]\ncommand = "a"\n\n# Looks\n[tui]\nwide = true\n'
    path = saved(home / "config.toml", text)
    run("install", "codex", "--file", path)
    assert path.read_text().startswith(f"{text}\n[mcp_servers.dialectic]\n")
    run("uninstall", "codex", "--file", path)
    assert path.read_text() == text


def test_installing_again_adds_the_events_that_an_older_installation_lacks(home):
    run("install", "claude-code")
    path = home / ".claude" / "settings.json"
    whole = json.loads(path.read_text())
    older = {name: whole["hooks"][name] for name in ("PreToolUse", "PostToolUse", "PostToolUseFailure")}
    saved(path, json.dumps({"hooks": older}))
    run("install", "claude-code")
    assert json.loads(path.read_text()) == whole
    assert set(whole["hooks"]) - set(older) == {"PostToolBatch", "UserPromptSubmit", "Stop", "SessionStart"}
