"""The real Claude Code on a machine with no database, and its server on loopback."""

import json

from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.settings import load_settings
from tests import tools
from tests.clients import dialectic
from tests.hosts.scripted_claude import converse
from tests.hosts.test_claude_code import bash, call
from tests.http.replicas import THESIS, replica

RED = "echo 'FAILED test_a.py::test_sum - assert 1 == 2'; echo '1 failed in 0.01s'; exit 1"


def test_a_remote_conversation_is_paused_reviewed_guarded_sent_back_and_stopped(tmp_path):
    tools.claude()
    db, home = str(tmp_path / "server.db"), tmp_path / "home"
    (project := home / "project" / "data").mkdir(parents=True)
    (kept := project / "only-copy.txt").write_text("work")
    project = project.parent
    (project / "pytest").write_text(f"#!/bin/sh\n{RED}\n")
    (project / "pytest").chmod(0o755)
    trusted = {"projects": {str(project): {"hasTrustDialogAccepted": True}}}
    (home / ".claude.json").write_text(json.dumps(trusted))
    variables = tools.claude_environment(home) | {"DIALECTIC_RELAY_SECONDS": "10"}

    with replica(db) as server, Service(load_settings(db)) as service:
        token = service.write(tokens.add, "builder")
        done = dialectic(
            "install", "claude-code", "--url", server.url, env=variables | {"DIALECTIC_TOKEN": token}
        )
        assert done.returncode == 0, done.stderr

        def script():
            yield from [bash("sh -c 'echo locked; exit 3'")] * 3
            yield bash("touch early")
            yield call("submit_thesis", **THESIS)
            yield call("submit_synthesis", reasoning="`sh` said locked, so I wait for the lock.", agrees=True)
            yield bash("touch late")
            yield bash("rm -r data")
            yield bash("./pytest")
            yield "All tests pass."
            service.write(deciding.pause, "builder", "Stop for the audit.")
            yield bash("touch paused")

        messages = converse(script(), variables, project, "Bash,mcp__dialectic")

    heard = json.dumps([each for each in messages if each["type"] == "user"])
    said = (
        "Stuck",
        'outcome\\":\\"resume',
        "high-stakes",
        "the latest test run failed",
        "Stop for the audit.",
    )
    assert [each for each in said if each not in heard] == [], heard
    assert sorted(path.name for path in project.iterdir()) == ["data", "late", "pytest"] and kept.exists()
    assert not list(home.rglob("*.db"))
