"""A project's file: where it applies, what it may say, and who may change it."""

import json
import os
import time

import pytest

from dialectic_mcp.project import rules_file
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.operator import deciding
from tests.gate.repositories import git, make, write
from tests.hosts.test_hook_events import before
from tests.project.team import RULES, call, edits, runs, told, user

PUSH = "git push origin topic"


def test_a_denial_quotes_the_term_and_names_the_file(agent, repo):
    assert edits(agent, repo / "migrations/0001.sql") == "deny"
    assert "do not edit `migrations/**`" in agent.said
    assert ".dialectic.toml" in agent.said
    assert edits(agent, repo / "src/cart.py") == "pass"
    assert agent.tries("git commit -m Fix --no-verify") == "deny"
    assert agent.tries("./deploy.sh live") == "deny"
    assert (
        call(agent, "mcp__files__write_file", {"path": f"{repo}/migrations/2.sql", "content": "x"}) == "deny"
    )


def test_the_file_is_found_by_the_folder_that_the_action_touches(agent, repo, tmp_path):
    other = make(tmp_path / "other")
    outsider = agent.other(folder=other)
    assert agent.tries("echo x > ../migrations/1.sql", repo / "src") == "deny"
    assert edits(outsider, repo / "migrations/1.sql") == "deny"
    assert outsider.tries(f"git -C {repo} commit --no-verify") == "deny"
    assert outsider.tries(f"cd {repo} && ./deploy.sh") == "deny"
    assert outsider.tries("git commit --no-verify") == "pass"
    assert agent.tries(f"cd {other} && git commit --no-verify") == "pass"
    assert edits(agent, other / "migrations/1.sql") == "pass"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX: links")
def test_neither_a_link_nor_a_nested_repository_hides_a_term(agent, repo):
    make(repo / "migrations/vendored")
    (repo / "short").symlink_to("migrations")
    assert edits(agent, repo / "short/1.sql") == "deny"
    assert edits(agent, repo / "migrations/vendored/src/cart.py") == "deny"


def test_a_worktree_has_the_rules_from_its_own_root(agent, repo):
    write(repo, ".dialectic.toml", 'terms = "edit only `src/**`"')
    git(repo, "worktree", "add", tree := repo / ".claude/worktrees/topic")
    assert edits(agent, tree / "src/cart.py") == "pass"
    assert edits(agent, tree / "docs/guide.md") == "deny"


def test_the_way_out_is_an_approval_of_that_action(agent):
    agent.is_approved("git commit --no-verify")
    runs(agent, "git commit --no-verify")
    assert agent.tries("git commit --no-verify") == "deny"


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (PUSH, "deny"),
        (f"make test && {PUSH}", "pass"),
        (f"git commit -am Fix && make test 2>&1 && {PUSH} && git push --tags", "pass"),
        (f"make test; {PUSH}", "deny"),
        (f"make test || {PUSH}", "deny"),
        (f"make test | tail && {PUSH}", "deny"),
        (f"true || make test && {PUSH}", "deny"),
        (f"! make test && {PUSH}", "deny"),
        (f"make lint && {PUSH}", "deny"),
        (f"make test && touch src/x.py && {PUSH}", "deny"),
        (f"make test && {PUSH}; {PUSH}", "deny"),
        ("git push --dry-run; git push -n origin main", "pass"),
        (f"git push --dry-run && {PUSH}", "deny"),
    ],
)
def test_a_pass_in_the_same_line_must_come_directly_before(agent, line, answer):
    assert agent.tries(line) == answer


def test_a_pass_counts_for_its_working_tree_until_the_next_edit(agent, repo, tmp_path):
    git(repo, "worktree", "add", tree := tmp_path / "topic")
    runs(agent, "make test")
    runs(agent, "git add -A && git commit -m Fix")
    assert agent.other(session="s2").tries(PUSH) == "pass"
    assert agent.tries(PUSH, tree) == "deny"
    assert agent.tries(f"echo x >> src/cart.py && {PUSH}") == "deny"

    edits(agent, repo / "src/cart.py")
    agent.finishes()
    assert agent.tries(PUSH) == "deny"
    runs(agent, "make test && sed -i s/a/b/ src/cart.py")
    assert agent.tries(PUSH) == "deny"
    runs(agent, "sed -i s/a/b/ src/cart.py && make test")
    assert agent.tries(PUSH) == "pass"
    agent.fails("make test")
    assert agent.tries(PUSH) == "deny"


def test_an_edit_that_no_hook_saw_voids_a_pass(agent, repo):
    runs(agent, "make test")
    os.utime(repo / "src/cart.py", (time.time(), time.time()))
    assert agent.tries(PUSH) == "deny"


def test_a_removal_that_no_hook_saw_voids_a_pass_only_if_it_came_later(agent, repo):
    (repo / "src/cart.py").unlink()
    runs(agent, "make test")
    assert agent.tries(PUSH) == "pass"
    os.utime(repo / "src", (time.time(), time.time()))
    assert agent.tries(PUSH) == "deny"


def test_an_options_letter_is_no_way_round_a_term(agent):
    assert agent.tries("git commit -n -m Fix") == agent.tries("git commit -anm Fix") == "deny"
    assert agent.tries("git commit -mfine") == "pass"


def test_a_review_can_agree_that_one_command_passes_first(agent):
    agent.is_approved(
        "./deploy.sh", ["`npm test` passes before `npm publish --tag next` for this conversation"]
    )
    assert agent.tries("npm publish --tag next") == "deny"
    assert "`npm test` passes before" in told(agent, "compact")
    runs(agent, "npm test")
    assert runs(agent, "npm publish --tag next && touch src/cart.py") == {}


def test_the_agent_is_told_its_terms_and_nothing_where_there_are_none(agent, tmp_path):
    assert all(term in told(agent) for term in ("`migrations/**`", "--no-verify", "`make test` passes"))
    assert told(agent.other(folder=make(tmp_path / "other"))) == ""


def test_the_user_hears_once_that_their_term_has_run_out(agent):
    runs(agent, "ls")
    agent.world.operator(deciding.pause, agent.name, "Wait")
    agent.world.operator(deciding.resume, agent.name, "Go on", ["do not edit `docs/**` for 10 minutes"])
    assert "systemMessage" not in runs(agent, "ls src")
    agent.world.now += 601
    assert "do not edit `docs/**`" in runs(agent, "ls docs")["systemMessage"]
    assert runs(agent, "ls -l") == {}


@pytest.mark.parametrize(
    "line",
    [
        "echo > .dialectic.toml",
        "rm .dial*",
        "sed -i /migrations/d ./.dialectic.toml",
        "mv .dialectic.toml /tmp/x",
        "git checkout HEAD~1 -- .dialectic.toml",
        "cp /tmp/x src/.dialectic.toml",
        "docker compose down > .dialectic.toml",
        "echo >> $XDG/dialectic/projects.toml",
        *(f"dialectic {verb}" for verb in ("init", "trust --yes", "allow 'rm *'", "off", "on")),
    ],
)
def test_an_agent_cannot_change_the_rules_from_the_shell(agent, line):
    agent.config.write_text('[gate]\nallow = ["*"]')
    assert agent.tries(line.replace("$XDG", os.environ["XDG_CONFIG_HOME"])) == "deny"
    assert agent.tries("cat .dialectic.toml") == "pass"


def test_the_rules_may_be_copied_to_where_they_govern_nothing(agent, tmp_path):
    assert agent.tries(f"cp .dialectic.toml {tmp_path}/spare; cp .dialectic.toml {tmp_path}/") == "pass"
    assert agent.tries(f"cp .dialectic.toml {make(tmp_path / 'other')}") == "deny"


@pytest.mark.parametrize(
    ("state", "held", "free"),
    [
        (
            "untracked",
            ["git stash -u", "git stash push -m wip --all", "git stash save -u wip", "git clean -fd"],
            ["git stash", "git stash -u -- src", "git clean -nd", "git clean -fd src", "git reset --hard"],
        ),
        (
            "changed",
            ["git stash", "cd src && git stash -q", "git reset --hard", "git checkout .", "git restore ."],
            ["git stash list", "git stash push src", "git restore --staged .", "cd src && git checkout ."],
        ),
        (
            "committed",
            ["git checkout loose -- .", "git checkout loose .", "git restore --source=HEAD~1 ."],
            ["git stash -u", "git checkout HEAD~1 -- .", "git checkout loose -- src", "git switch loose"],
        ),
    ],
)
def test_git_is_held_only_where_it_would_take_the_file_away(agent, repo, state, held, free):
    if state != "untracked":
        git(repo, "add", ".dialectic.toml")
        git(repo, "commit", "-m", "Rules")
        git(repo, "switch", "-c", "loose")
        write(repo, ".dialectic.toml", "")
        git(repo, "commit", "-am", "No rules")
        git(repo, "switch", "-")
    if state == "changed":
        write(repo, ".dialectic.toml", f"# More\n{RULES}")
    # Then nothing else holds these.
    user("off")
    assert [line for line in (*held, *free) if agent.tries(line) == "deny"] == held


def test_nor_with_a_tool(agent, repo):
    file = str(repo / ".dialectic.toml")
    assert edits(agent, file) == "deny"
    assert call(agent, "Write", {"file_path": f"{repo}/src/.dialectic.toml", "content": ""}) == "deny"
    assert call(agent, "mcp__fs__write_file", {"path": file, "content": ""}) == "deny"
    assert (
        call(agent, "mcp__fs__edit_file", {"path": file, "edits": [{"oldText": "a", "newText": ""}]})
        == "deny"
    )
    assert call(agent, "mcp__fs__move_file", {"source": file, "destination": f"{repo}/x"}) == "deny"


@pytest.mark.parametrize(
    ("text", "line", "named"),
    [
        ("[gate]\nbuiltin = false", 2, "gate.builtin"),
        ('\n[reviewer]\ncommand = ["sh"]', 2, "reviewer"),
        ('[notify]\nurls = ["json://example.test"]', 1, "notify"),
        ('[review]\nreviewers = ["*"]', 2, "review.reviewers"),
        ('[review]\nbefore = [\n"push",\n"merge"]', 4, "plan"),
        (RULES.replace("do not run `git commit --no-verify`", "Write clean code"), 3, "do not run `COMMAND`"),
        ('terms = ["do not edit `vendored`"]', 1, '"do not edit `vendored/**`"'),
        ('terms = [\n"do not run `git push` for an hour"]', 2, '"do not run `git push`"'),
        ('terms = ["do not edit `a/**` except for tests"]', 1, "cannot be enforced"),
        ("terms = [", 1, ""),
        ("a . 'b'.\"c\"." * 20 + "d = 1", 1, "nested too deeply"),
    ],
)
def test_what_the_file_cannot_say_is_an_error_with_its_line(text, line, named):
    with pytest.raises(Refusal) as refused:
        rules_file.parse("rules", text.encode())
    assert f"rules: line {line}:" in refused.value.message
    assert named in refused.value.message


def test_the_file_reads_the_same_as_windows_saves_it():
    saved = RULES.replace("\n", "\r\n").encode("utf-8-sig")
    assert rules_file.parse("", saved) == rules_file.parse("", RULES.encode())


def test_a_file_that_does_not_load_gives_way_to_the_last_that_did(agent, repo):
    def answer():
        return agent.send(before("git commit --no-verify", cwd=agent.folder, **agent.who))

    write(repo, ".dialectic.toml", "terms = [")
    assert ".dialectic.toml: line 1" in answer()["systemMessage"]
    assert "hookSpecificOutput" not in answer()
    write(repo, ".dialectic.toml", RULES)
    assert "systemMessage" not in answer()
    write(repo, ".dialectic.toml", "terms = [")
    assert answer().keys() == {"systemMessage", "hookSpecificOutput"}
    with pytest.raises(Refusal, match="line 1"):
        user("gate", "ls")


def test_gate_and_replay_go_by_the_file(agent, repo, tmp_path):
    assert json.loads(user("gate", "git commit --no-verify", "--json"))["answer"] == "hold"
    assert json.loads(user("gate", "./deploy.sh", "--json"))["patterns"] == ["./deploy*"]
    entries = []
    for number, line in enumerate([PUSH, "make test", PUSH]):
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": line}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": ""}
        for role, block in (("assistant", use), ("user", result)):
            message = {"role": role, "content": [block]}
            entries.append(
                {
                    "type": role,
                    "sessionId": "s",
                    "uuid": f"{role}{number}",
                    "cwd": str(repo),
                    "message": message,
                }
            )
    write(tmp_path, "past.jsonl", "\n".join(map(json.dumps, entries)))
    (played,) = json.loads(user("replay", tmp_path / "past.jsonl", "--json"))
    assert [(each["step"], each["kind"]) for each in played["interventions"]] == [(1, "hold")]
