"""Windows's lines, paths and folders. These run on any system, and no agent's command in them is run."""

import json
import os
import shlex
import subprocess

import pytest
from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.hosts import find_host
from dialectic_mcp.install import probes
from dialectic_mcp.machine import launcher, location
from dialectic_mcp.rules.agents.approvals import folder_key
from dialectic_mcp.rules.conditions.prohibitions import forbids
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.rules.observation.actions import Edit
from dialectic_mcp.rules.shell import windows_lines
from dialectic_mcp.worktree.weighing import weigh, weigh_edit

PROGRAMS = [r"C:\py\Scripts\dialectic.EXE", r"C:\Users\Ann O'Neil\dialectic.EXE", r"C:\a $b's\dialectic.exe"]
HOME, SHOP = r"C:\Users\Ann", r"C:\Users\Ann\Shop"
DATA = rf"{HOME}\AppData\Local\dialectic"
OWN = OwnFiles(rf"{DATA}\config.toml", rf"{DATA}\dialectic.db", (rf"{HOME}/.claude/settings.json",))


@pytest.fixture
def windows(monkeypatch, tmp_path):
    monkeypatch.setattr(launcher, "WINDOWS", True)
    monkeypatch.setattr(probes, "try_server", lambda *_: (12, None))
    monkeypatch.setattr(location, "usual_database", lambda: tmp_path / "Local/dialectic/dialectic.db")
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


def cli(*words):
    return CliRunner().invoke(app, list(map(str, words))).stdout


def failures(*words):
    checks = json.loads(cli("doctor", "--json", *words))["checks"]
    return [each["detail"] for each in checks if each["status"] == "fail"]


def put(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("db", [r"C:\my data\d.db", r"\\nas\it's $5\d.db", "postgresql://h/d?a=1&b=%3D"])
def test_an_operators_command_reads_back_and_is_denied_to_an_agent(program, db):
    argv = [program, "resume", "cart", "--reason", "It is fine", "--db", db]
    line = windows_lines.join(argv)
    assert not line.startswith(("'", '"'))
    assert windows_lines.split(line)[1:] == argv[1:]
    for written in (line, subprocess.list2cmdline(argv).replace('"C', '& "C', program.count(" ") > 0)):
        assert operator_only(written) and operator_only(written, powershell=True)


@pytest.mark.parametrize("powershell", [False, True])
@pytest.mark.parametrize(
    ("line", "denied"),
    [
        (r".\dialectic.exe resume cart", True),
        (r'& "C:\Program Files\py\dialectic.exe" resume cart', True),
        ("Dialectic resume cart", True),
        ("DIALECTIC.EXE decide s1 resume", True),
        (r".venv\Scripts\Python.EXE -m dialectic_mcp resume cart", True),
        ('cmd /c "dialectic resume cart"', True),
        ('PowerShell.exe -NoProfile -Command "dialectic resume cart"', True),
        ("Start-Process -FilePath dialectic.exe -ArgumentList 'resume cart' -Wait", True),
        (r".\dialectic.exe status", False),
        (r"git commit -m 'Explain .\dialectic.exe resume'", False),
        (r"cd C:\src\Dialectic; git status", False),
    ],
)
def test_the_gate_knows_the_program_by_its_windows_names(line, denied, powershell):
    assert operator_only(line, powershell=powershell) is denied


def test_powershells_own_syntax_hides_nothing():
    assert operator_only(r"cd 'C:\'; $said = dialectic resume cart", powershell=True)
    assert operator_only("1..2 | ForEach-Object {dialectic resume cart}", powershell=True)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "copilot", "cursor"])
def test_installing_twice_adds_one_hook_and_uninstalling_removes_it(windows, monkeypatch, host, program):
    monkeypatch.setattr(launcher, "command", lambda: [program])
    cli("install", host)
    once = (file := find_host(host).hooks_file()).read_text()
    assert "Installed" not in cli("install", host)
    assert file.read_text() == once
    assert ('"powershell"' in once) is (host == "copilot")
    cli("uninstall", host)
    assert "dialectic." in once and "dialectic." not in file.read_text()


def test_released_entries_are_found_wanting_and_replaced(windows, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", str(tmp_path / "bash.exe"))
    cli("install", "claude-code")
    host = find_host("claude-code")
    old = {"matcher": "*", "hooks": [{"type": "command", "command": shlex.join([PROGRAMS[0], "hook"])}]}
    file = put(host.hooks_file(), json.dumps({"hooks": {event: [old, old] for event in host.hook_events}}))
    assert "PowerShell" in failures("claude-code")[0]
    cli("install", "claude-code")
    ((hook,),) = [group["hooks"] for group in json.loads(file.read_text())["hooks"]["PreToolUse"]]
    assert [hook["command"], *hook["args"]] == [*launcher.command(), "hook"]
    assert failures("claude-code") == []


def test_a_host_that_drops_the_args_is_not_told_to_deny():
    variables = os.environ | {"CLAUDE_PROJECT_DIR": SHOP}
    done = subprocess.run(launcher.command(), input=b"{}", env=variables, capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"nothing was checked" in done.stderr


def test_the_packaged_desktop_gets_its_own_config_and_the_shared_data_folder(windows, tmp_path):
    put(tmp_path / "Roaming/Claude/claude_desktop_config.json", "{}")
    cache = tmp_path / "Local/Packages/Claude_abc/LocalCache"
    config = put(cache / "Roaming/Claude/claude_desktop_config.json", "{}")
    cli("install", "claude-desktop")
    assert "dialectic" in json.loads(config.read_text())["mcpServers"]
    assert (tmp_path / "Local/dialectic").is_dir()

    private = put(cache / "Local/dialectic/dialectic.db")
    assert location.locate(None).path == private
    usual = put(location.usual_database())
    assert location.locate(None).path == usual
    cli("install", "claude-desktop", "--db", usual)
    assert str(private) in failures("claude-desktop", "--db", usual)[0]


@pytest.mark.parametrize(
    "line",
    [
        r"Set-Content c:\users\ann\appdata\local\DIALECTIC\Config.toml ''",
        r"Remove-Item $env:LocalAppData\dialectic\dialectic.db",
        r"cmd /c del %LOCALAPPDATA%\dialectic\config.toml",
        r"'' > ..\AppData\Local\dialectic\config.toml.",
        r"Remove-Item $env:USERPROFILE\.Claude\Settings.json",
        r"sqlite3.EXE ..\appdata\local\dialectic\dialectic.db 'delete from agents'",
    ],
)
def test_own_files_are_guarded_in_any_spelling(line):
    assert weigh(line, SHOP, OWN, (), powershell=True, ask_git=False).rule.startswith("own-")


@pytest.mark.parametrize("path", [OWN.config.upper(), rf"\\?\{OWN.config}", OWN.config[2:]])
def test_and_against_an_editing_tool(path):
    assert weigh_edit(path, None, "", SHOP, OWN, read_files=False).rule == "own-files"


def test_an_entry_with_args_is_guarded_as_a_line_is():
    before = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": PROGRAMS[0], "args": ["hook"]}]}]}})
    path = rf"{HOME}\.claude\SETTINGS.json"
    assert weigh_edit(path, before, before.replace('"hook"', '"status"'), SHOP, OWN, read_files=False)
    assert not weigh_edit(path, before, '{"model": "x", ' + before[1:], SHOP, OWN, read_files=False)


def test_terms_and_approvals_ignore_case_only_on_a_drive():
    def edit(path, root=SHOP):
        return Edit(path, folder=root, root=root)

    no_tests = Reading("no_edit", "for", 60, "minutes", subject="tests/**")
    only_src = Reading("edit_only", "for", 60, "minutes", subject="src/**")
    assert forbids(no_tests, edit(r"c:\users\ann\shop\Tests\test_cart.py"))
    assert not forbids(no_tests, edit("/shop/Tests/test_cart.py", "/shop"))
    assert not forbids(only_src, edit(r"SRC\cart.py"))
    assert not forbids(only_src, edit(rf"{HOME}\AppData\Local\Temp\try.py"))
    assert forbids(only_src, edit(r"D:\src\cart.py"))
    assert edit(r"c:\users\ann\shop\src\Cart.py").text == "edit src/Cart.py"
    assert folder_key(SHOP) == folder_key("c:/users/ann/shop/") != folder_key(r"D:\Users\Ann\Shop")
    assert folder_key("/shop") != folder_key("/Shop")
