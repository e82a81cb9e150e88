"""`install --url`, and what `doctor` says of it."""

import json
import os

from dialectic_mcp.hook.options import read_options
from dialectic_mcp.install import remote
from dialectic_mcp.service.agents import tokens
from tests.clients import dialectic


def test_install_keeps_the_token_to_itself_and_doctor_follows_it(server, chat, tap, scratch_home):
    variables = {**os.environ, "DIALECTIC_RELAY_SECONDS": "0"}
    install = ("install", "claude-code", "--url", chat.url)
    refused = dialectic(*install, env=variables | {"DIALECTIC_TOKEN": "dlc_unknown"})
    assert refused.returncode and "refused the token" in refused.stderr
    assert not list(scratch_home.rglob("*.json"))

    done = dialectic(*install, env=variables | {"DIALECTIC_TOKEN": chat.token})
    assert done.returncode == 0 and chat.token not in done.stdout + done.stderr
    (kept,) = (each for each in scratch_home.rglob("*.json") if chat.token in each.read_text())
    assert kept.name == "tokens.json" and kept.stat().st_mode & 0o077 == 0

    report = json.loads(dialectic("doctor", "claude-code", "--json", env=variables).stdout)
    found = {each["check"]: each["status"] for each in report["checks"]}
    assert set(found.values()) == {"ok"} and {"remote", "token", "server", "hooks"} <= set(found), report
    assert not list(scratch_home.rglob("*.db"))

    def faults():
        checks = remote.checks(read_options(["--url", chat.url], variables).remote, [], variables, "")
        return [each.check for each in checks if each.status == "fail"]

    tap.fault = "drop"
    assert "high-stakes" in chat.beside(token="").denial("shipit prod")
    assert faults() == ["remote"]
    tap.fault = None
    server.operator(tokens.revoke, chat.root)
    assert faults() == ["token"]
