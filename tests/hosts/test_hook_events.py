"""Events as Claude Code sends them, and the options that they are answered under."""

import itertools
import os

import pytest

from dialectic_mcp.hook.handover import service_name
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.machine.location import locate
from dialectic_mcp.settings import default_config

DEPLOY = "./deploy prod"
LIST = '[gate]\nhigh_stakes = ["./deploy *"]\n'
_ids = itertools.count()


def before(command=None, tool="Bash", **more):
    return {
        "hook_event_name": "PreToolUse",
        "session_id": "s1",
        "tool_name": tool,
        "tool_input": {"command": command} if command else {},
        "cwd": "/srv/project",
        "tool_use_id": f"toolu_{next(_ids)}",
    } | more


def after(command=None, **more):
    return before(command, **{"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}} | more)


def failure(command, **more):
    return before(command, hook_event_name="PostToolUseFailure", error="Exit code 2\nlock timeout", **more)


def denial(output):
    said = output["hookSpecificOutput"]
    assert (said["hookEventName"], said["permissionDecision"]) == ("PreToolUse", "deny")
    return said["permissionDecisionReason"]


def context(output):
    return output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("folder", [None, "", "/elsewhere/", "relative"])
def test_the_hook_finds_the_same_default_files_as_every_command(monkeypatch, folder):
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name) if folder is None else monkeypatch.setenv(name, folder)
    options = read_options(["hook"], os.environ)
    assert locate(options.db).target == locate(None).target
    assert os.path.abspath(options.usual_config) == str(default_config().absolute())  # noqa: PTH100


@pytest.mark.parametrize(
    "db", ["a.db", "./x/../a.db", "~/a.db", "sqlite:///a.db", "sqlite:////x/a.db", "postgres://u:p@h/d?a=b"]
)
def test_hook_and_server_name_a_database_alike(db):
    assert service_name(read_options(["--db", db], os.environ).db) == service_name(locate(db).target)


def test_a_flag_wins_over_its_variable():
    variables = {"DIALECTIC_DB": "/a.db", "DIALECTIC_AGENT": "a", "DIALECTIC_CONFIG": "/a.toml"}
    options = read_options(["--db=/b.db", "hook", "--agent", "b"], variables)
    assert (options.db, options.agent, options.config, options.problem) == ("/b.db", "b", "/a.toml", "")
