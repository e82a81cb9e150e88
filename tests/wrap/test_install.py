"""Wrapping a host's other servers, unwrapping them, and what `doctor` says of them."""

import json
import os
import sys
from pathlib import Path

import pytest

from dialectic_mcp.cli.install import install, uninstall
from dialectic_mcp.hook.options import EMPTY_ARGS, read_options
from dialectic_mcp.hosts import find_host
from dialectic_mcp.install import doctor, probes
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.wrap.process import read_command_line

SERVERS = """{
    "%s": {
        "files": {"command": "npx", "args": ["-y", "files", "--", "/My Notes"], "env": {"KEY": "k"}, "cwd": "/"},
        "bare one": {
            "command": "/opt/bare"
        },
        "empty": {"command": "empty", "args": []},
        "empty first": {"args": [], "command": "empty"},
        "remote": {"type": "http", "url": "https://example.com/mcp"},
        "ours": {"command": "uvx", "args": ["dialectic-mcp"]}
    },
    "theme": "dark"
}
"""
LOCAL = ("files", "bare one", "empty", "empty first")


@pytest.fixture(params=["claude-desktop", "vscode"])
def host(request):
    return find_host(request.param)


@pytest.fixture
def file(host, tmp_path):
    (path := tmp_path / "mcp.json").write_text(SERVERS % host.servers_key)
    return path


def servers(host, file):
    return json.loads(file.read_text())[host.servers_key]


def argv(entry):
    return [entry["command"], *entry.get("args", [])]


def wrap_checks(host, file, monkeypatch):
    monkeypatch.setattr(probes, "try_server", lambda *_: (14, None))
    return [each for _, each in doctor.examine(host, file, []) if each.check == "wrap"]


def test_wrapping_keeps_each_entry_and_uninstall_puts_the_file_back(host, file, tmp_path):
    text, before, db = file.read_text(), servers(host, file), str(tmp_path / "second.db")
    install(host.name, file, wrap=True, db=str(tmp_path / "first.db"))
    # Installing again wraps nothing twice, and moves the relays along with the server.
    install(host.name, file, db=db)
    after = servers(host, file)
    for name in LOCAL:
        own = ["wrap", name, "--db", db, *([EMPTY_ARGS] if before[name].get("args") == [] else [])]
        assert argv(after[name]) == [*launcher.command(), *own, "--", *argv(before[name])]
        assert read_command_line([*own, "--", "server"])[0] == name
    assert (after["files"]["env"], after["files"]["cwd"]) == ({"KEY": "k"}, "/")
    assert (after["remote"], after["ours"]) == (before["remote"], before["ours"])
    uninstall(host.name, file)
    assert file.read_text() == text


def test_nothing_is_wrapped_unasked_and_no_wrap_takes_it_back(host, file):
    install(host.name, file)
    unwrapped = servers(host, file)
    assert unwrapped["files"]["command"] == "npx"
    install(host.name, file, wrap=True)
    install(host.name, file, wrap=False)
    assert servers(host, file) == unwrapped


@pytest.mark.parametrize("yes", [True, False])
def test_a_terminal_is_offered_it(host, file, monkeypatch, yes):
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: yes)
    install(host.name, file)
    assert ("wrap" in argv(servers(host, file)["files"])) is yes


@pytest.mark.parametrize(("name", "url"), [("cursor", None), ("claude-desktop", "https://example.com/mcp")])
def test_it_is_refused_beside_hooks_or_a_remote_server(tmp_path, name, url):
    with pytest.raises(Refusal, match="--wrap"):
        install(name, tmp_path / "mcp.json", wrap=True, url=url)
    assert not (tmp_path / "mcp.json").exists()


def test_doctor_names_what_is_not_wrapped_and_a_relay_on_another_database(host, file, monkeypatch):
    install(host.name, file)
    (warning,) = (each for each in wrap_checks(host, file, monkeypatch) if each.status != "ok")
    assert warning.status == "warn" and all(name in warning.detail for name in LOCAL)
    install(host.name, file, wrap=True)
    assert {each.status for each in wrap_checks(host, file, monkeypatch)} == {"ok"}
    file.write_text(file.read_text().replace('"KEY": "k"', '"DIALECTIC_DB": "/other.db"'))
    (fault,) = (each for each in wrap_checks(host, file, monkeypatch) if each.status != "ok")
    assert fault.status == "fail" and "files" in fault.detail


@pytest.mark.parametrize("has_config", [True, False])
def test_an_entry_with_a_home_of_its_own_keeps_the_database_and_the_config(
    host, file, tmp_path, monkeypatch, has_config
):
    moved = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path / "jail"))
    file.write_text(text := file.read_text().replace('{"KEY": "k"}', json.dumps(moved)))
    if has_config:
        config = Path(read_options([], host.server_variables(os.environ)).usual_config)
        config.parent.mkdir(parents=True, exist_ok=True)
        config.touch()
    for _ in range(2):
        install(host.name, file, wrap=True)
    assert {each.status for each in wrap_checks(host, file, monkeypatch)} == {"ok"}
    words = argv(servers(host, file)["files"])
    assert (words.count("--db"), words.count("--config")) == (1, int(has_config))
    uninstall(host.name, file)
    assert file.read_text() == text
