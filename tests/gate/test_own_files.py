import json

import pytest

from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.worktree.weighing import weigh, weigh_edit

OURS = {"matcher": "*", "hooks": [{"type": "command", "command": "/opt/bin/dialectic hook"}]}
SETTINGS = {"model": "small", "hooks": {"PreToolUse": [OURS], "Stop": [OURS]}}


@pytest.fixture
def own(tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps(SETTINGS))
    hook_files = (str(tmp_path / "settings.json"), str(tmp_path / "settings.local.json"))
    return OwnFiles(str(tmp_path / "config.toml"), str(tmp_path / "state/d.db"), hook_files)


@pytest.mark.parametrize(
    ("name", "before", "after", "rule"),
    [
        ("config.toml", None, "", "own-files"),
        ("other.toml", None, "", None),
        ("settings.json", "small", "large", None),
        ("settings.json", "dialectic hook", "true", "own-hooks"),
        ("settings.json", '"*"', '"Read"', "own-hooks"),
        ("settings.json", '"model"', '"disableAllHooks": true, "model"', "own-hooks"),
        ("settings.json", None, json.dumps({**SETTINGS, "model": "large"}, indent=2), None),
        ("settings.json", None, json.dumps({"hooks": {"Stop": [OURS]}}), "own-hooks"),
        ("settings.local.json", None, '{"model": "large", "disableAllHooks": false}', None),
        ("settings.local.json", None, '{"disableAllHooks": true}', "own-hooks"),
    ],
)
def test_edits(own, tmp_path, name, before, after, rule):
    held = weigh_edit(name, before, after, str(tmp_path), own)
    assert (held and held.rule) == rule


def test_an_edit_through_a_link(own, tmp_path):
    (tmp_path / "link.toml").symlink_to(own.config)
    assert weigh_edit("link.toml", "a", "b", str(tmp_path), own).rule == "own-files"


@pytest.mark.parametrize(
    "line", ["sed -i /x/d ../config.toml", "rm -r ../state", "rm ../*.toml", ": > ../settings.json"]
)
def test_they_are_guarded_in_a_temporary_folder_too(own, tmp_path, line):
    assert weigh(line, str(tmp_path / "shop"), own, ()).rule.startswith("own-")


@pytest.mark.parametrize("name", ["console", "reviewer claude", "prune --yes", "retire a"])
def test_more_commands_are_the_operators(name):
    assert operator_only(f"dialectic {name}")
