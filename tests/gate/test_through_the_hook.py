"""The built-in rules as an agent meets them, in scratch repositories. What it tries is never run."""

import json
import re

import pytest

from dialectic_mcp.hook.local import answer_here
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.service.agents import own_files
from dialectic_mcp.store.last_seen import usual_folder
from tests.gate.hooked import BUILT_IN, CONFIG, LISTED
from tests.gate.repositories import git, write
from tests.hosts.test_hook_events import before, denial

DISCARD = "git restore src/cart.py"


@pytest.fixture
def dev(agent, repo):
    agent.folder, agent.repo = str(repo), repo
    return agent


def edits(dev, name, text):
    given = {"file_path": str(dev.repo / name), "content": text}
    assert dev.tries(tool="Write", tool_input=given) != "deny"
    write(dev.repo, name, text)
    dev.finishes()


def alone(event, config, db):
    """What the hook's own process prints."""
    options = read_options(["--db", str(db), "--config", str(config)], {})
    return json.loads(answer_here(options, "attempt", json.dumps(event).encode()) or "{}")


@pytest.mark.parametrize("line", ["git reset --hard", "git checkout .", DISCARD, "rm -r src"])
def test_a_discard_is_held_only_over_the_users_changes(dev, line):
    assert dev.tries(line) == "pass"
    write(dev.repo, "src/cart.py")
    assert dev.tries(line) == "deny"
    assert all(each in dev.said for each in ("src/cart.py", "git stash", "request_dialectic_review"))
    assert dev.tries(f"git stash && {line}") == "pass"
    git(dev.repo, "stash")
    assert dev.tries(line) == "pass"


def test_the_review_and_the_prompt_show_what_would_be_lost(dev):
    dev.attended = True
    write(dev.repo, "src/cart.py")
    dev.tries("git reset --hard")
    key = dev.asks("git reset --hard")["session_id"]
    for page in (
        dev.operator("show", key),
        dev.operator("inbox"),
        str(dev.tools.get_session(session_id=key)),
    ):
        assert "src/cart.py" in page
    write(dev.repo, "docs/guide.md")
    assert dev.tries("git reset --hard") == "ask"
    assert "docs/guide.md" in dev.said


def test_an_approval_is_spent_even_by_a_run_that_no_longer_needed_it(dev):
    write(dev.repo, "src/cart.py")
    dev.is_approved("git reset --hard")
    git(dev.repo, "stash")
    assert dev.tries("git reset --hard") == "pass"
    write(dev.repo, "docs/guide.md")
    assert dev.tries("git reset --hard") == "deny"


def test_an_agent_may_discard_named_files_that_only_it_changed(dev):
    edits(dev, "src/cart.py", "first try")
    edits(dev, "src/cart.py", "second try")
    assert dev.tries(DISCARD) == dev.tries("git checkout -- cart.py", dev.repo / "src") == "pass"
    assert dev.tries("git reset --hard") == dev.other(session="s2").tries(DISCARD) == "deny"
    write(dev.repo, "docs/guide.md")
    assert dev.tries(f"{DISCARD} docs/guide.md") == dev.tries(f"{DISCARD} && {BUILT_IN}") == "deny"
    dev.config.write_text('[gate]\nhigh_stakes = ["git restore*"]\n')
    assert dev.tries(DISCARD) == "deny"


@pytest.mark.parametrize("line", ["git reset --hard", "git checkout .", "rm -r src"])
def test_a_change_that_git_was_told_to_overlook_is_work(dev, line):
    git(dev.repo, "update-index", "--assume-unchanged", "src/cart.py")
    assert dev.tries(line) == "pass"
    write(dev.repo, "src/cart.py", "the user's")
    assert dev.tries(line) == "deny"
    assert "src/cart.py" in dev.said


def test_a_file_that_the_shell_wrote_is_the_agents_too(dev):
    assert dev.tries("sed -i s/old/mine/ src/cart.py") == "pass"
    write(dev.repo, "src/cart.py", "mine")
    dev.finishes()
    assert dev.tries(DISCARD) == "pass"


@pytest.mark.parametrize(
    "edit", ["sed -i s/old/mine/ src/cart.py &&", "cat >> src/cart.py <<'END'\nmine\nEND\n"]
)
def test_a_file_is_not_the_agents_after_a_line_that_went_on(dev, edit):
    assert dev.tries(f"{edit} npm test") == "pass"
    write(dev.repo, "src/cart.py", "mine, and the user's")
    dev.finishes()
    assert dev.tries(DISCARD) == "deny"


def test_a_file_is_not_the_agents_after_a_line_that_may_have_waited_in_a_prompt(dev):
    dev.tries("sed -i s/old/mine/ src/cart.py")
    dev.world.later(own_files.QUICK + 1)
    write(dev.repo, "src/cart.py", "mine, and the user's")
    dev.finishes()
    assert dev.tries(DISCARD) == "deny"


@pytest.mark.parametrize("seconds", [0, 600])
@pytest.mark.parametrize(("saved", "answer"), [("", "pass"), ("the user's", "deny")])
def test_a_tools_edit_is_the_agents_if_it_left_just_what_it_said(dev, seconds, saved, answer):
    file = dev.repo / "src/cart.py"
    old = file.read_text()
    dev.tries(tool="Edit", tool_input={"file_path": str(file), "old_string": old, "new_string": "mine"})
    dev.world.later(seconds)
    file.write_text(f"mine{saved}")
    dev.finishes()
    assert dev.tries(DISCARD) == answer


@pytest.mark.parametrize("order", [("user", "agent"), ("agent", "user"), ("agent", "user", "agent")])
def test_a_file_that_the_user_changed_too_is_not_the_agents(dev, order):
    for at, who in enumerate(order):
        if who == "agent":
            edits(dev, "src/cart.py", f"version {at}")
        else:
            write(dev.repo, "src/cart.py", f"version {at}")
    assert dev.tries(DISCARD) == "deny"


def test_an_edit_that_the_prompt_let_through_does_not_make_the_users_work_the_agents(dev):
    dev.attended = True
    edits(dev, "src/cart.py", "mine")
    for _ in range(3):
        dev.fails("make migrate")
    key = dev.tools.thesis(["`make migrate` passes within 5 check-ins"])["session_id"]
    dev.tools.end_review(end="escalate", session_id=key, reasoning="I need a person for this")
    write(dev.repo, "src/cart.py", "mine, and the user's")
    edits(dev, "src/cart.py", "mine, the user's, and mine again")
    assert dev.review(key).outcome == "resume"
    assert dev.tries(DISCARD) == "ask"


def test_the_guards_own_files_are_held_and_the_rest_of_the_settings_is_not(agent, scratch_home):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "dialectic hook"}]}]}
    write(scratch_home, ".claude/settings.json", json.dumps({"model": "small", "hooks": hooks}))
    settings = str(scratch_home / ".claude/settings.json")

    def replaces(path, old, new):
        return agent.tries(
            tool="Edit", tool_input={"file_path": str(path), "old_string": old, "new_string": new}
        )

    assert replaces(agent.config, "helm", "nothing") == replaces(settings, "PreToolUse", "Never") == "deny"
    assert replaces(settings, '"model"', '"disableAllHooks": true, "model"') == "deny"
    assert replaces(settings, "small", "large") == "pass"
    for line in (
        f": > {agent.config.as_posix()}",
        f"mv '{agent.world.db}' old.db",
        "echo {} | tee ~/.claude/settings.json",
    ):
        assert agent.tries(line) == "deny"
    assert agent.tries(f"cat {agent.config}") == "pass"


def test_what_was_last_seen_is_guarded(agent):
    folder = usual_folder().as_posix()
    for line in (f"rm {folder}/*.json", f"rm -r {folder}", f"echo > {folder}/a.json"):
        assert agent.tries(line) == "deny" and "Dialectic's own" in agent.said
    assert agent.tries(tool="Write", tool_input={"file_path": f"{folder}/a.json", "content": ""}) == "deny"
    assert agent.tries(f"ls {folder}") == "pass"


def test_an_edit_of_the_config_can_be_approved(agent):
    edit = {"tool": "Write", "tool_input": {"file_path": str(agent.config), "content": "[gate]"}}
    assert agent.tries(**edit) == "deny"
    assert f'action="edit {agent.config.as_posix()}"' in agent.said
    agent.pastes(agent.asks(f"edit {agent.config.as_posix()}")["operator_command"])
    assert [agent.tries(**edit) for _ in range(2)] == ["pass", "deny"]


@pytest.mark.parametrize(
    ("setting", "line", "default", "then"),
    [
        ("builtin = false", BUILT_IN, "deny", "pass"),
        ('allow = ["pulumi destroy:*"]', BUILT_IN, "deny", "pass"),
        ('allow = ["pulumi destroy:*"]', f"{BUILT_IN}; dropdb shop", "deny", "deny"),
        ('allow = ["helm *"]', LISTED, "deny", "deny"),
    ],
)
def test_the_settings_change_what_is_held(agent, setting, line, default, then):
    listed = '[gate]\nhigh_stakes = ["Bash(helm upgrade:*)"]\n'
    agent.config.write_text(listed)
    assert agent.tries(line) == default
    agent.config.write_text(listed + setting)
    assert agent.tries(line) == then


def test_with_the_database_away_the_rules_still_hold(dev, tmp_path):
    (db := tmp_path / "damaged.db").write_text("not a database " * 99)
    discard = before("git reset --hard", cwd=dev.folder)
    assert list(alone(discard, dev.config, db)) == ["systemMessage"]
    write(dev.repo, "src/cart.py")
    assert "src/cart.py" in denial(alone(discard, dev.config, db))
    for line in (BUILT_IN, LISTED):
        assert "cannot look up an approval" in denial(alone(before(line), dev.config, db))


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CONFIG.encode("utf-16"), "line 1"),
        (CONFIG.encode("utf-16-be"), "line 1"),
        (CONFIG.replace('["', "[“").replace('"]', "”]").encode(), "line 2"),
        (CONFIG.replace('["', "[‘").replace('"]', "’]").encode(), "line 2"),
        (CONFIG.replace(" = ", "\u00a0=\u00a0").encode(), "line 2"),
        (CONFIG.replace("high_stakes", "high-stakes").encode(), "did you mean gate.high_stakes"),
        (CONFIG.replace("high_stakes", "highStakes").encode(), "did you mean gate.high_stakes"),
        (CONFIG.replace("[gate]\n", "").encode(), "did you mean gate.high_stakes"),
        (CONFIG.replace(" =", ":").encode(), "line 2"),
        (CONFIG.encode() + b"builtin = false\nallow = ['*']\nprompt = maybe\n", "line 5"),
        (CONFIG.encode() + b"whole_line = true\n", r"line 3: gate.whole_line is gone.*\*"),
    ],
)
def test_a_config_that_cannot_be_read_names_its_cause_and_turns_nothing_off(config, tmp_path, saved, cause):
    assert not alone(before("ls"), config, tmp_path / "d.db")
    config.write_bytes(saved)
    ordinary = alone(before("ls"), config, tmp_path / "d.db")
    assert list(ordinary) == ["systemMessage"]
    assert re.search(f"config.toml: .*{cause}", ordinary["systemMessage"])
    for line in (BUILT_IN, LISTED):
        assert "high-stakes" in denial(alone(before(line), config, tmp_path / "d.db"))
