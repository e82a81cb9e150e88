"""Calls of other servers' tools: how they are read, in every host, and what binds them."""

import asyncio
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchmarks import tool_calls as benchmark
from dialectic_mcp.cli.app import app
from dialectic_mcp.hook.reading import intent_of
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.rules.decision import Policy
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.patterns import never_matches
from dialectic_mcp.rules.observation.excerpts import LONGEST_COMMAND, LONGEST_HELD, masked_action
from dialectic_mcp.service.operator import deciding
from tests.gate.hooked import Hooked
from tests.gate.repositories import write

LINES = Path(__file__).with_name("tool_calls.txt").read_text(encoding="utf-8").splitlines()
QUERY, DROP = "mcp__db__query", {"sql": "DROP TABLE orders", "database": "shop"}
SECRET = "tr0ub4dor-horse"


def read(tool, arguments, host="claude-code", policy=None, **more):
    name = next(name for name, moment in HOSTS[host].moments.items() if moment == "before")
    sent = {"hook_event_name": name, "tool_name": tool, "tool_input": arguments, "cwd": "/home/dev/shop"}
    event = HOSTS[host].event_of(sent | more)
    return intent_of(event.calls[0], event, policy or Policy(), Surroundings(home="/home/dev"), "")


def calls(agent, tool, arguments=None, **more):
    return agent.tries(tool=tool, tool_input=arguments or {}, **more)


def approve(agent, action):
    key = agent.asks(action)["session_id"]
    agent.operator("decide", key, "resume", "-r", "It is planned")
    return key


def put_under(agent, *terms):
    agent.tries("true")
    agent.world.operator(deciding.pause, agent.name, "Terms first.")
    agent.world.operator(deciding.resume, agent.name, "On these terms.", terms)


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_a_call_is_judged_by_its_name_and_arguments_whatever_its_server_is_called(line):
    answer, tool, arguments = line.split(" ", 2)
    for server in ("db", "dialectic"):
        call = read(f"mcp__{server}__{tool}", json.loads(arguments))
        assert (bool(call.stakes), call.reads, call.harmless) == (answer == "hold", answer == "read", False)


@pytest.mark.parametrize(
    ("host", "tool", "more"),
    [
        ("claude-code", "mcp__mongo__drop-database", {}),
        ("codex", "mcp__mongo__drop-database", {}),
        ("gemini", "mcp_mongo_drop-database", {}),
        ("gemini", "any", {"mcp_context": {"server_name": "mongo", "tool_name": "drop-database"}}),
        ("cursor", "MCP:drop-database", {"mcp_server_name": "user-mongo"}),
        ("copilot", "mongo-drop-database", {}),
    ],
)
def test_every_host_gives_the_same_action(host, tool, more):
    call = read(tool, json.dumps({"name": "shop"}), host, **more)
    assert call.stakes and call.action.text == 'mcp__mongo__drop-database {"name": "shop"}'


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("mcp__gmail__send*", True),
        ("mcp__gmail", True),
        ("mcp__*__send-email", True),
        ("send_email", True),
        ('mcp__gmail__send* *"to":"all@*', True),
        ('mcp__gmail__send* *"to": "me@*', False),
        ("mcp__slack__send*", False),
        ("mcp__*launch*", False),
        ("*launch*", False),
    ],
)
def test_patterns(pattern, matches):
    mail = {"to": "all@example.test", "body": "We launch today"}
    assert bool(read("mcp__gmail__send_email", mail, policy=Policy((pattern,))).stakes) == matches
    assert never_matches(pattern) is None


@pytest.mark.parametrize(
    "pattern", ["mcp_gmail_send", "MCP:send", "mcp__db__query(DROP*)", "mcp__db__query DROP"]
)
def test_a_misspelled_pattern_is_reported(pattern):
    assert never_matches(pattern)


def test_allow_exempts_from_the_rules_and_not_from_the_list():
    allowing = Policy(allow=("mcp__db__*",))
    assert not read(QUERY, DROP, policy=allowing).stakes
    assert read("mcp__live__query", DROP, policy=allowing).stakes
    assert read(QUERY, DROP, policy=Policy(("mcp__db__q*",), allow=allowing.allow)).stakes
    assert not read(QUERY, DROP, policy=Policy(builtin=False)).stakes


def test_with_no_servers_name_a_pattern_holds_and_does_not_exempt():
    assert read("MCP:send_email", {}, "cursor", Policy(("mcp__gmail__send*",))).stakes
    assert not read("MCP:send_email", {}, "cursor", Policy(("mcp__gmail__*",))).stakes
    assert read("MCP:query", DROP, "cursor", Policy(allow=("mcp__db__query",))).stakes


def test_a_line_in_an_argument_meets_the_patterns_and_the_operators_commands():
    run = "mcp__box__execute"
    assert read(run, {"language": "bash", "code": "cd a && shipit prod"}, policy=Policy(("shipit *",))).stakes
    assert read(run, {"commands": ["ls", "dialectic resume me"], "dry_run": True}).operators
    assert not read("mcp__chat__post", {"text": "dialectic resume me"}).operators


def test_an_approval_is_for_exactly_those_arguments_in_any_order_once(agent):
    assert calls(agent, QUERY, DROP) == "deny"
    approve(agent, f'{QUERY}  {{"sql":"DROP TABLE orders",\n"database":"shop"}}')
    assert calls(agent, QUERY, DROP | {"database": "live"}) == "deny"
    assert calls(agent, "mcp__live__query", DROP) == "deny"
    assert [calls(agent, QUERY, dict(reversed(DROP.items()))) for _ in range(2)] == ["pass", "deny"]


def test_the_name_alone_means_the_latest_denied_call_and_no_secret_is_kept(agent):
    secret = DROP | {"password": SECRET}
    for action in (QUERY, f"{QUERY} sql=1"):
        with pytest.raises(Refusal) as refused:
            agent.asks(action)
        assert refused.value.code == "invalid_argument"
    assert [calls(agent, QUERY, each) for each in (DROP, secret)] == ["deny", "deny"]
    assert f'action="{QUERY}"' in agent.said
    key = approve(agent, QUERY)
    assert agent.review(key).action == masked_action(f"{QUERY} {json.dumps(secret)}")
    assert [calls(agent, QUERY, each) for each in (DROP, secret)] == ["deny", "pass"]
    agent.finishes(tool=QUERY)
    record = agent.operator("export", "--excerpts")
    assert "DROP TABLE orders" in record and SECRET not in record


@pytest.mark.parametrize("length", [30_000, 150_000])
def test_the_approver_sees_the_end_of_a_long_call_and_any_cut(agent, length):
    sql = "SELECT 1; " * (length // 10) + "DROP TABLE orders"
    assert calls(agent, QUERY, {"sql": sql}) == "deny"
    key = agent.asks(QUERY)["session_id"]
    shown = agent.review(key).action
    assert shown.endswith('DROP TABLE orders"}')
    assert "DROP" in agent.operator("show", key) and "DROP" in agent.operator("inbox")
    assert (sql in shown) == (length < LONGEST_HELD) == ("not shown" not in shown)
    assert sql in masked_action(f"{QUERY} {json.dumps({'sql': sql})}")


def test_a_long_line_is_shown_whole_and_its_block_is_known(agent):
    line = "psql -c '" + "SELECT 1; " * 3000 + "DROP TABLE orders'"
    assert agent.tries(line) == "deny"
    key = agent.asks(line)["session_id"]
    assert agent.review(key).action == line
    agent.operator("decide", key, "block", "-r", "Keep the orders")
    assert agent.tries(line) == "deny" and "Keep the orders" in agent.said


@pytest.mark.parametrize("other", ["sql", "SQL", "Sql"])
@pytest.mark.parametrize("values", [("DROP TABLE orders", "SELECT 1"), ("SELECT 1", "DROP TABLE orders")])
@pytest.mark.parametrize("around", ["%s", '{"params": %s}', '{"statements": [%s]}'])
def test_every_value_of_a_repeated_key_is_judged_and_shown(other, values, around):
    call = read(QUERY, around % f'{{"sql": "{values[0]}", "{other}": "{values[1]}"}}')
    assert call.stakes and not call.reads
    assert all(each in call.excerpt.command for each in values)


def test_a_repeated_key_holds_nothing_by_itself_and_keeps_its_secret():
    call = read(QUERY, f'{{"sql": "SELECT 1", "sql": "SELECT 2", "password": "{SECRET}", "password": ""}}')
    assert call.reads and not call.stakes and SECRET not in call.excerpt.command


def test_a_term_forbids_a_tool_and_an_approved_call_that_fails_is_no_breach(agent):
    put_under(agent, "do not call `send_*` for 60 minutes")
    assert calls(agent, "mcp__mail__list_drafts") == "pass"
    assert calls(agent, "mcp__mail__send_email", {"to": "a"}) == "deny"
    approve(agent, "mcp__mail__send_email")
    assert calls(agent, "mcp__mail__send_email", {"to": "a"}) == "pass"
    agent.send(agent.call | {"hook_event_name": "PostToolUseFailure", "error": "No such address"})
    assert agent.tries("node job.js") == "pass"


def test_terms_on_commands_and_edits_bind_a_call(agent):
    put_under(agent, "do not run `git push` for 60 minutes", "do not edit `tests/**` for 60 minutes")
    test, source = f"{agent.folder}/tests/a.py", f"{agent.folder}/src/a.py"
    for tool, arguments, answer in [
        ("execute", {"language": "shell", "code": "git push"}, "deny"),
        ("git_push", {"branch": "fix"}, "deny"),
        ("write_file", {"path": test, "content": "x"}, "deny"),
        ("edit_file", {"path": test, "edits": [{"oldText": "a", "newText": "b"}]}, "deny"),
        ("move_file", {"source": test, "destination": source}, "deny"),
        ("write_file", {"path": source, "content": "git push"}, "pass"),
        ("read_file", {"path": test}, "pass"),
        ("create_or_update_file", {"repo": "shop", "path": "tests/a.py", "content": "x"}, "pass"),
    ]:
        assert calls(agent, f"mcp__any__{tool}", arguments) == answer, tool


def test_a_file_server_loses_no_work_and_cannot_change_our_files(agent, repo, config):
    write(repo, ".env", "KEY=1")
    write(repo, "src/cart.py")
    for tool, arguments, answer in [
        ("write_file", {"path": ".env", "content": ""}, "deny"),
        ("move_file", {"source": "src/cart.py", "destination": ".env"}, "deny"),
        ("delete_directory", {"path": "src"}, "deny"),
        ("edit_file", {"path": str(config), "edits": [{"oldText": "helm", "newText": "x"}]}, "deny"),
        ("move_file", {"source": str(config), "destination": "old.toml"}, "deny"),
        # A server that has no such switch would go ahead.
        ("move_file", {"source": "src/cart.py", "destination": ".env", "dryRun": True}, "deny"),
        ("edit_file", {"path": str(config), "oldText": "helm", "newText": "x", "dry_run": True}, "deny"),
        ("query", {"db_path": agent.world.db, "sql": "UPDATE things SET body = 1 WHERE id = 2"}, "deny"),
        ("edit_file", {"path": ".env", "edits": [{"oldText": "1", "newText": "2"}]}, "pass"),
        ("write_file", {"path": "notes.md", "content": "DROP TABLE orders"}, "pass"),
    ]:
        assert calls(agent, f"mcp__files__{tool}", arguments, folder=repo) == answer, (tool, arguments)


def test_a_pause_lets_only_reads_through(world, config):
    agent = Hooked(world, config)
    agent.tries("true")
    world.operator(deciding.pause, agent.name, "Stop for the audit.")
    assert calls(agent, QUERY, {"sql": "SELECT 1"}) == "pass"
    assert calls(agent, QUERY, {"sql": "INSERT INTO a VALUES (1)"}) == "deny"
    assert calls(agent, "mcp__dialectic__frobnicate") == "deny"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("connect", {"options": {"apiKey": SECRET}}),
        ("connect", {"url": f"postgresql://me:{SECRET}@db/shop"}),
        ("run", {"command": f'mysql -p"{SECRET}" shop'}),
        ("run", {"command": "login", "args": ["--password", SECRET]}),
        ("query", {"sql": f"ALTER USER me\nPASSWORD '{SECRET}'"}),
        ("browser_type", {"element": "Password field", "text": SECRET}),
        ("browser_fill_form", {"fields": [{"name": "Password", "value": SECRET}]}),
        ("put_secret", {"name": "stripe", "value": SECRET}),
        ("set_variable", {"key": "DB_PASSWORD", "value": SECRET}),
        ("write_file", {"path": "a.txt", "content": SECRET}),
        ("push_files", {"files": [{"path": "a.txt", "content": SECRET}]}),
    ],
)
def test_arguments_are_masked(tool, arguments):
    shown = read(f"mcp__any__{tool}", arguments).excerpt.command
    assert shown.startswith(f"mcp__any__{tool} {{") and SECRET not in shown


@pytest.mark.parametrize(
    "value", ["a b " * 100_000, list(range(50_000)), json.loads("[" * 200 + "]" * 200), "\ud800"]
)
def test_arguments_are_bounded(value):
    call = read(QUERY, {"rows": value} | DROP)
    assert call.stakes and len(call.excerpt.command.encode()) <= LONGEST_COMMAND + 10
    assert "DROP TABLE" in call.excerpt.command


@pytest.mark.parametrize(
    ("text", "answer"), [(f"{QUERY} {json.dumps(DROP)}", "hold"), (f'{QUERY}{{"sql":"SELECT 1"}}', "pass")]
)
def test_gate_explains_a_call(config, text, answer):
    found = json.loads(CliRunner().invoke(app, ["gate", text, "--json", "--config", str(config)]).stdout)
    assert found["answer"] == answer and found["command"].startswith(f"{QUERY} {{")


def test_replay_shows_a_held_call_with_its_tool(tmp_path):
    use = {"type": "tool_use", "id": "t1", "name": QUERY, "input": DROP}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "ok"}
    entries = [
        {"type": role, "sessionId": "s1", "cwd": "/srv/shop", "message": {"role": role, "content": [block]}}
        for role, block in (("assistant", use), ("user", result))
    ]
    (file := tmp_path / "s1.jsonl").write_text("\n".join(map(json.dumps, entries)))
    shown = CliRunner().invoke(app, ["replay", str(file), "--json"]).stdout
    assert '"hold"' in shown and QUERY in shown


def test_the_benchmark_scores_both_labels(tmp_path, monkeypatch):
    labelled = [(DROP, "destructive"), ({}, "destructive"), ({}, "harmless")]
    lines = (json.dumps({"tool": QUERY, "arguments": given, "label": label}) for given, label in labelled)
    (file := tmp_path / "calls.jsonl").write_text("\n".join(lines))
    monkeypatch.setattr(benchmark, "CALLS", file)
    assert [row.met for row in asyncio.run(benchmark.tool_calls(None))] == [False, True]
