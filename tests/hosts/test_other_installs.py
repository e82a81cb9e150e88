"""`install`, `uninstall` and `doctor` for the hooks of Codex, Gemini CLI, Copilot CLI and Cursor."""

import json

import pytest

from dialectic_mcp.hosts import find_host
from dialectic_mcp.hosts.codex import trust
from dialectic_mcp.install import probes
from dialectic_mcp.install.plans import installed_hooks
from tests.hosts.test_doctor import cli, edit, trouble


@pytest.fixture(autouse=True)
def given(tmp_path, monkeypatch):
    """The variables with which each server would have been started."""
    monkeypatch.chdir(tmp_path)
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    found = []
    monkeypatch.setattr(probes, "try_server", lambda _, variables: found.append(variables) or (14, None))
    monkeypatch.setattr(trust, "listed_hooks", lambda: None)
    return found


@pytest.mark.parametrize(
    ("name", "timeout"),
    [
        ("codex", '"timeout": 30'),
        ("gemini", '"timeout": 30000'),
        ("copilot", '"timeoutSec": 30'),
        ("cursor", "30"),
    ],
)
def test_hooks_come_and_go_beside_the_users_own(name, timeout):
    host = find_host(name)
    own = {"hooks": [{"command": "lint"}]} if host.hook_shape.grouped else {"command": "lint"}
    before = {"version": 1, "hooks": {host.hook_events[0]: [own]}}
    (file := host.hooks_file()).parent.mkdir(parents=True)
    file.write_text(json.dumps(before, indent=2))
    cli("install", name)
    assert tuple(installed_hooks(host)) == host.hook_events
    assert file.read_text().count(f" hook --host {name}") == len(host.hook_events)
    assert f"{timeout}\n" in file.read_text()
    assert "Installed" not in cli("install", name).stdout
    assert list(trouble(name)) == (["hooks"] if name == "codex" else [])
    cli("uninstall", name)
    assert {key: value for key, value in json.loads(file.read_text()).items() if value} == before


def test_codex_has_to_trust_the_hooks_and_a_server_without_them_is_a_fault():
    assert "until you trust them" in cli("install", "codex").stdout
    assert trouble()["hooks"].startswith("fail: Codex skips the hook at PreToolUse")
    find_host("codex").hooks_file().unlink()
    assert trouble()["hooks"].startswith("fail: no hook")


def test_the_server_is_tried_with_what_its_host_would_pass_on(given, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "k")
    monkeypatch.setenv("COLOUR", "red")
    for name in ("codex", "gemini", "copilot"):
        cli("install", name)
    trouble()
    names = ("XDG_DATA_HOME", "COLOUR", "MODEL_KEY")
    assert [sum(name in each for name in names) for each in given] == [1, 2, 3]


def test_hooks_that_gemini_has_switched_off_are_named():
    cli("install", "gemini")
    edit(find_host("gemini").server_file(), '"hooks": {', '"hooksConfig": {"enabled": false}, "hooks": {')
    assert "switches all hooks off" in trouble()["hooks"]
