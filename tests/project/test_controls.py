"""`trust`, `allow`, `off` and `on`, and asking the person who is there at once."""

import json
import shlex

import pytest

from dialectic_mcp.install import doctor_checks
from dialectic_mcp.project import controls
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.operator import deciding
from tests.gate.repositories import git, make, write
from tests.hosts.test_hook_events import before
from tests.project.team import RULES, call, edits, user

DOWN, DESTROY = "docker compose down -v", "pulumi destroy --yes"


def reviews(agent):
    return json.loads(agent.operator("sessions", "--json"))


def test_a_files_allow_counts_only_while_that_list_is_trusted(agent, repo, tmp_path):
    assert agent.tries(DOWN) == "deny"
    assert "docker compose down*" in user("trust", typed="y\n")
    assert agent.tries(DOWN) == "pass"

    write(clone := make(tmp_path / "clone"), ".dialectic.toml", RULES)
    assert agent.tries(DOWN, clone) == "deny"
    assert agent.tries(f"cd {clone} && {DOWN}") == "deny"
    write(repo, ".dialectic.toml", RULES.replace("migrations", "vendor"))
    assert agent.tries(DOWN) == "pass"
    write(repo, ".dialectic.toml", RULES.replace('down*"', 'down*", "pulumi *"'))
    assert agent.tries(DOWN) == agent.tries(DESTROY) == "deny"


def test_allow_is_for_this_project_and_its_worktrees_unless_everywhere(agent, repo, tmp_path):
    other = make(tmp_path / "other")
    git(repo, "worktree", "add", tree := tmp_path / "topic")
    user("allow", "pulumi destroy*")
    assert [agent.tries(DESTROY, each) for each in (repo / "src", tree, other)] == ["pass", "pass", "deny"]
    assert (repo / ".dialectic.toml").read_text() == RULES
    user("allow", "pulumi destroy*", "--remove")
    assert agent.tries(DESTROY) == "deny"

    agent.config.write_text("# Mine\n[gate]\nprompt = true\n")
    user("allow", "pulumi destroy*", "--everywhere", "--config", agent.config)
    assert agent.tries(DESTROY, other) == "pass"
    assert agent.config.read_text().startswith("# Mine")


def test_allow_names_the_file_that_still_holds_a_command(agent):
    agent.config.write_text('[gate]\nhigh_stakes = ["pulumi up*"]')
    assert ".dialectic.toml" in user("allow", "./deploy*")
    assert ".dialectic.toml" in user("allow", "git commit --no-verify*")
    assert "high_stakes" in user("allow", "pulumi up --yes", "--config", agent.config)
    assert "still" not in user("allow", "pulumi destroy*", "--config", agent.config)
    assert agent.tries("./deploy.sh") == "deny"


def test_off_stops_interruptions_here_and_keeps_the_record(agent, repo, tmp_path):
    other = make(tmp_path / "other")
    write(other, "notes/draft.md")
    user("off")
    assert agent.tries(DESTROY) == edits(agent, repo / "migrations/1.sql") == "pass"
    assert [agent.fails("make build") for _ in range(12)] == [{}] * 12
    write(other, ".dialectic.toml", RULES)
    assert agent.tries(DESTROY, other) == edits(agent, other / "migrations/1.sql") == "deny"
    assert agent.tries(f"{DESTROY} > /tmp/destroy.log") == "pass"
    for line in ("dialectic on", f"{DESTROY} && rm .dialectic.toml"):
        assert agent.tries(line) == "deny"
    assert repo.name in agent.operator("inbox")
    assert any("dialectic on" in (each.fix or "") for each in doctor_checks.project(loosens=True))

    user("on")
    assert (agent.tries(DESTROY), agent.tries("make build")) == ("deny", "pass")
    assert agent.tools.get_metrics()["check_ins"] == 12
    assert controls.switched_off() == []


def test_off_passes_an_automatic_pause_but_not_the_operators(agent):
    for _ in range(12):
        agent.fails("make build")
    assert agent.tries("make build") == "deny"
    user("off", "20m")
    assert agent.tries("make build") == "pass"
    agent.world.operator(deciding.pause, agent.name, "Wait")
    assert agent.tries("make build") == "deny"


def test_off_runs_out(agent):
    user("off", "0.001s")
    assert agent.tries(DESTROY) == "deny"


def test_a_home_is_no_project(agent, scratch_home, monkeypatch):
    monkeypatch.chdir(scratch_home)
    with pytest.raises(Refusal):
        user("off")


@pytest.mark.parametrize("words", [("off",), ("trust", "--yes"), ("allow", "pulumi *")])
def test_with_a_remote_server_nothing_is_loosened(agent, monkeypatch, words):
    monkeypatch.setenv("DIALECTIC_URL", "http://127.0.0.1:1/mcp")
    assert "remote" in user(*words)
    assert controls.read(controls.file_beside()) == {}


def test_the_user_is_asked_at_once_and_a_yes_is_a_review_that_the_operator_resolved(agent, repo):
    agent.attended = True
    write(repo, "src/cart.py")
    assert agent.tries("git reset --hard") == "ask"
    assert "src/cart.py" in agent.said
    assert "dialectic undo" in agent.said
    assert reviews(agent) == []
    assert agent.tries("git reset --hard") == "ask"
    agent.finishes()
    (review,) = (agent.review(each["session_id"]) for each in reviews(agent))
    assert (review.action, review.outcome, review.ended_by) == ("git reset --hard", "resume", "operator")
    assert agent.other(attended=False).tries("git reset --hard") == "deny"


def test_terms_and_what_the_operator_blocked_are_denied_though_somebody_is_there(agent, repo):
    agent.attended = True
    assert edits(agent, repo / "migrations/1.sql") == agent.tries("git push --force origin main") == "deny"
    agent.world.operator(deciding.decide, agent.asks(DESTROY)["session_id"], "block", "Never")
    assert agent.tries(DESTROY) == agent.tries("pulumi  destroy '--yes'") == "deny"
    assert agent.tries(f"cd src && {DESTROY} 2>&1 | tail") == "deny"
    helper = agent.other(subagent="helper")
    assert helper.tries(DESTROY) == "deny"
    helper.tries(DOWN)
    agent.world.operator(deciding.decide, helper.asks(DOWN)["session_id"], "block", "Never")
    assert (agent.tries(DOWN), agent.tries("./deploy.sh")) == ("deny", "ask")


def test_nobody_is_asked_in_a_mode_that_shows_no_prompt(agent):
    agent.attended = True
    event = before(DESTROY, cwd=agent.folder, **agent.who) | {"permission_mode": "dontAsk"}
    assert agent.send(event)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "line",
    [
        f"cd src && ls && sudo {DOWN} 2>&1 | tail",
        f"{DOWN} && {DESTROY}",
        f"cd .. && {DESTROY}",
        "rm -r src/*",
    ],
)
def test_the_prompts_allow_command_stops_the_asking(agent, repo, line, monkeypatch):
    monkeypatch.setenv("DIALECTIC_CONFIG", str(agent.config))
    write(repo, "src/cart.py")
    agent.attended = True
    assert agent.tries(line) == "ask"
    user("allow", *shlex.split(agent.said.partition("dialectic allow ")[2]))
    assert agent.tries(line) == "pass"


def test_a_tool_call_is_offered_by_its_name_and_a_listed_command_not_at_all(agent):
    agent.attended = True
    assert agent.tries("./deploy.sh") == "ask"
    assert "dialectic allow" not in agent.said
    drop = ("mcp__db__query", {"sql": "DROP TABLE users"})
    assert call(agent, *drop) == "ask"
    user("allow", *shlex.split(agent.said.partition("dialectic allow ")[2]))
    assert call(agent, *drop) == "pass"
