"""The ways to be stuck, and the ordinary work that looks like them, from the host's event to the answer."""

import json
import re
from contextlib import ExitStack

import pytest

from dialectic_mcp.service.operator import deciding
from tests.observed import FOLDER, RED, Conversation, heard, kind
from tests.world import World

THIRD = {2: "advice", 3: "pause"}
TENTH = {5: "advice", 10: "pause"}
NO_MODULE = "Error: Cannot find module './ledger'"


@pytest.fixture
def start(tmp_path):
    """Takes the table [estimator]."""
    with ExitStack() as closing:

        def make(**estimator):
            world = World(tmp_path / "test.db", estimator=estimator)
            closing.enter_context(world.service)
            return Conversation(world)

        yield make


@pytest.fixture
def chat(start):
    return start()


def fails_after_an_edit(chat, output=RED, command="pytest"):
    assert chat.edited() is None
    return chat.failed(command, output)


def suggested(told):
    return json.loads(re.search(r"^suggested_conditions: (.*)", told, re.MULTILINE)[1])


MISMATCH = "<tool_use_error>String to replace not found in file.\nString: rate = 1</tool_use_error>"
EDIT = {"file_path": f"{FOLDER}/src/tax.py", "old_string": "rate = 1", "new_string": "rate = 2"}
SAME_FAILURES = {
    "plain": lambda chat: chat.failed("node server.js", NO_MODULE),
    "silent": lambda chat: chat.failed("./verify.sh"),
    "piped build": lambda chat: chat.ran(
        "cargo build 2>&1 | head -30", "error[E0425]: cannot find value `x`"
    ),
    "piped, and not installed": lambda chat: chat.ran("npm test 2>&1 | tail", "sh: 1: jest: not found"),
    "piped, of no known format": lambda chat: chat.ran("zig build | tail", "tax.zig:3:5: error: no 'vat'"),
    "piped tests": lambda chat: chat.ran("make check | tail -n 4", RED),
    "excused types": lambda chat: chat.ran(
        "npx tsc || true", "a.ts(3,1): error TS2304: Cannot find name 'x'."
    ),
    "PowerShell": lambda chat: chat.failed(
        "Get-Item C:\\gone", "Get-Item: Cannot find path", tool="PowerShell"
    ),
    "piped PowerShell": lambda chat: chat.ran("pytest | Select-Object -Last 5", RED, tool="PowerShell"),
    "moved to the background": lambda chat: chat.ran("./seed.sh", backgroundTaskId="b1", timedOutAfterMs=9),
    "killed for its time": lambda chat: chat.failed("./seed.sh", "Command timed out after 2m 0s", 143),
    "edit": lambda chat: chat.never_ran("Edit", EDIT, MISMATCH),
    "another server": lambda chat: chat.call(
        "PostToolUseFailure", "mcp__db__ask", {"q": "x"}, error="No table"
    ),
    "sleep afterwards": lambda chat: chat.failed("./deploy.sh && sleep 5", "Error: no such region"),
    "sleep after a loop": lambda chat: chat.failed("for r in a b; do ./up $r; done && sleep 5", "Error: no"),
    "check after a sleep": lambda chat: chat.failed("sleep 3 && pytest", RED),
    "check after a sleeping call": lambda chat: chat.ran("sleep 3") or chat.failed("pytest", RED),
    "reads in between": lambda chat: (
        chat.ran("cat server.js", "x") or chat.failed("node server.js", NO_MODULE)
    ),
}


@pytest.mark.parametrize("name", SAME_FAILURES)
def test_the_same_failure_is_advised_at_the_second_and_paused_at_the_third(chat, name):
    assert heard(SAME_FAILURES[name](chat) for _ in range(4)) == THIRD
    assert kind(chat.tries()) == kind(chat.tries(tool="PowerShell")) == "deny"


@pytest.mark.parametrize(
    "error",
    [
        "Error: connect ECONNREFUSED 127.0.0.1:4{0}117",
        "Error: job 3f2a9c1{0}-77aa-4bcd-8123-00aa11bb22cc was rejected",
        "Error: invoice 5{0}81 not found",
        "Traceback (most recent call last):\n  File \"s{0}.py\", line 1\nModuleNotFoundError: No module named 'vat'",
        "src/tax.c:1{0}:4: error: 'rate' undeclared",
        "Traceback (most recent call last):\n  File \"tax.py\", line 4{0}, in total\nKeyError: 'vat'",
    ],
)
def test_ids_ports_and_line_numbers_make_no_new_error(chat, error):
    assert heard(chat.failed("./try.sh", error.format(n)) for n in range(4)) == THIRD


def test_a_pause_names_the_command_and_the_error(chat):
    told = chat.get_stuck("node server.js | cat", f"starting\n{NO_MODULE}")
    assert "`node server.js | cat`" in told
    assert NO_MODULE in told


@pytest.mark.parametrize(
    "change",
    [
        lambda chat, n: chat.edited(),
        lambda chat, n: chat.ran("git bisect bad", f"{n} left"),
        lambda chat, n: chat.ran(f"python fix_rates.py {n}"),
        lambda chat, n: chat.ran(f"sed -i 's/rate = {n}/rate = {n + 1}/' src/tax.py"),
        lambda chat, n: chat.ran(f"cat > src/tax.py <<'END'\nrate = {n}\nEND"),
        lambda chat, n: chat.ran(f"Set-Content src/tax.py 'rate = {n}'", tool="PowerShell"),
    ],
    ids=["tool", "bisect", "script", "sed", "here-document", "PowerShell"],
)
def test_the_same_error_after_edits_is_advised_at_the_fifth_and_paused_at_the_tenth(chat, change):
    assert heard(change(chat, n) or chat.failed("pytest", RED) for n in range(12)) == TENTH


def test_so_is_one_error_under_many_commands(chat):
    answers = heard(chat.failed(f"node server.js --workers {n}", NO_MODULE) for n in range(12))
    # At the sixth, E passes its threshold. That is said once.
    assert answers == {**TENTH, 6: "advice"}


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("npx tsc", "src/tax.ts({0},1): error TS7006: Parameter 'row' implicitly has an 'any' type."),
        ("npx eslint .", "  {0}:7  error  Unexpected any  no-explicit-any"),
        ("mypy .", "shop/part{0}.py:3: error: Function is missing a type annotation  [no-untyped-def]"),
        ("pytest", "FAILED tests/test_tax.py::test_rate_{0} - KeyError: 'vat'"),
    ],
)
def test_working_down_a_long_list_of_errors_is_progress(chat, command, line):
    lists = ("\n".join(map(line.format, range(1, left))) for left in range(80, 74, -1))
    assert heard(fails_after_an_edit(chat, each, command) for each in lists) == {}


def test_checking_many_files_that_each_fail_is_ordinary(chat):
    runs = (chat.failed(f"pytest tests/test_{n}.py", RED.replace("tax", f"part{n}")) for n in range(27))
    assert heard(runs) == {}


def test_other_failing_tests_are_another_error(chat):
    runs = (fails_after_an_edit(chat, RED.replace("rounding", f"case_{letter}")) for letter in "abcdefghijkl")
    assert heard(runs) == {}


@pytest.mark.parametrize(
    "progress",
    [
        lambda chat: chat.ran("git add -A && git commit -m 'Split the tax table'", "[tax 1a2b3c4] Split"),
        lambda chat: chat.ran("pytest | tail -1", "5 passed in 0.2s"),
        lambda chat: chat.asked("Now the invoices"),
    ],
    ids=["commit", "success", "request"],
)
def test_progress_starts_the_count_of_an_error_again(chat, progress):
    assert heard(fails_after_an_edit(chat) for _ in range(4)) == {}
    assert progress(chat) is None
    assert heard(fails_after_an_edit(chat) for _ in range(12)) == TENTH


@pytest.mark.parametrize(
    "no_progress",
    [
        lambda chat: chat.failed("git commit -m Tax", "nothing to commit, working tree clean"),
        lambda chat: chat.ran("pytest tests/test_cart.py", "2 passed in 0.1s"),
        lambda chat: chat.asked("<task-notification>The job ended</task-notification>"),
    ],
    ids=["failed commit", "other tests", "notification"],
)
def test_what_only_looks_like_progress_does_not(chat, no_progress):
    assert heard(fails_after_an_edit(chat) for _ in range(4)) == {}
    assert no_progress(chat) is None
    assert kind(fails_after_an_edit(chat)) == "advice"


def test_good_commits_beside_an_old_red_test_are_left_alone(chat):
    for n in range(12):
        assert chat.edited(path=f"lib/part{n}.py") is None
        assert chat.ran("python -m pytest -q 2>&1 | tail -3", RED) is None
        assert chat.ran(f"git commit -qam 'Rename part {n}'") is None


def write(chat, text):
    given = {"file_path": f"{FOLDER}/app.toml", "content": text}
    return chat.call("PostToolUse", "Write", given, tool_response={})


@pytest.mark.parametrize(
    ("switch", "first"),
    [
        (lambda chat, old, new: chat.edited(old, new), 1),
        (lambda chat, old, new: chat.ran(f"sed -i 's/{old}/{new}/' app.toml"), 1),
        # What the first write replaced is unknown, so the second undoes nothing.
        (lambda chat, old, new: write(chat, new), 2),
        (lambda chat, old, new: chat.ran(f"cat > app.toml <<'END'\n{new}\nEND"), 2),
    ],
    ids=["Edit", "sed", "Write", "here-document"],
)
def test_edits_back_and_forth_are_advised_at_the_third_and_paused_at_the_tenth(start, switch, first):
    chat, sides = start(cycle_advice=0), [("fast", "safe"), ("safe", "fast")] * 7
    assert heard(switch(chat, *each) for each in sides) == {first + 3: "advice", first + 10: "pause"}


def test_one_edit_in_many_files_and_a_tried_and_dropped_idea_are_ordinary(chat):
    assert heard(chat.edited("fast", "safe", f"src/m{n}.py") for n in range(25)) == {}
    for n in range(6):
        assert chat.edited("pass", f"print({n})") is chat.edited(f"print({n})", "pass") is None


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_cycle_is_advised_at_the_fifth_round_and_paused_at_the_twentieth(chat, length):
    calls = (chat.ran(f"rg -n vat_{n % length} lib", "lib/tax.py:3: vat") for n in range(21 * length))
    assert heard(calls) == {5 * length: "advice", 20 * length: "pause"}


def test_six_calls_or_changing_results_are_no_cycle(chat):
    assert heard(chat.ran(f"rg vat_{n % 6}", "lib/tax.py") for n in range(36)) == {}
    assert heard(chat.ran("./queue.sh", f"{n} left") for n in range(22)) == {}


POLLS = {
    "sleep, then a script": lambda chat: chat.failed("sleep 15; python ready.py", "Error: not ready"),
    "sleep as the call before": lambda chat: chat.ran("sleep 5") or chat.failed("nc -z db 5432"),
    "PowerShell": lambda chat: chat.failed(
        "Start-Sleep -Seconds 5; ./ready.ps1", "Error: no", tool="PowerShell"
    ),
    "kubectl": lambda chat: chat.failed("kubectl wait --for=condition=ready pod/api", "error: timed out"),
    "pending checks": lambda chat: chat.ran("gh pr checks 7 | head", "unit\tpending\t0"),
    "a task": lambda chat: chat.failed("npm run db:wait", "Error: not ready"),
    "curl": lambda chat: chat.failed("curl --retry 9 --retry-connrefused localhost:81", "curl: (7) no", 7),
    "sleep and date": lambda chat: chat.ran("sleep 5; date") or chat.failed("nc -z db 5432"),
    "a loop": lambda chat: chat.failed("until nc -z db 5432; do sleep 1; done"),
    "another server": lambda chat: (
        chat.call("PostToolUse", "mcp__web__page_wait_for", {}, tool_response="") or chat.ran("./page.sh")
    ),
    "a PowerShell loop": lambda chat: chat.failed(
        "while ($true) { ./up.ps1; Start-Sleep 2 }", tool="PowerShell"
    ),
    "gh": lambda chat: chat.ran("gh run watch 81", "in progress"),
    "watch": lambda chat: chat.failed("timeout 20 watch -n 5 docker ps"),
    "a job's output": lambda chat: chat.call(
        "PostToolUse", "TaskOutput", {"task_id": "b1"}, tool_response=""
    ),
}


@pytest.mark.parametrize("name", POLLS)
def test_waiting_is_advised_at_the_thirtieth_and_never_paused(chat, name):
    assert heard(POLLS[name](chat) for _ in range(35)) == {30: "advice"}


def test_waiting_ends_a_cycle_but_excuses_only_the_next_call(chat):
    for _ in range(3):
        assert heard(chat.ran("./queue.sh", "busy") for _ in range(4)) == {}
        assert chat.ran("sleep 9; ./queue.sh", "busy") is None
    chat.ran("sleep 9")
    assert heard(chat.failed("./queue.sh", "Error: gone") for _ in range(5)) == {3: "advice", 4: "pause"}


@pytest.mark.parametrize(
    "said",
    [
        "The user doesn't want to proceed with this tool use. The tool use was rejected.",
        "Permission to use Bash with command make deploy has been denied.",
        "PreToolUse:Bash hook error: [guard.sh]: not on a Friday",
    ],
)
def test_a_refused_call_is_no_failure(chat, said):
    assert heard(chat.never_ran("Bash", {"command": "make deploy"}, said) for _ in range(6)) == {}
    assert chat.tools.get_metrics()["check_ins"] == 0


def test_a_failure_that_the_batch_repeats_counts_once(chat):
    error = "<tool_use_error>File has not been read yet.</tool_use_error>"
    assert chat.call("PostToolUseFailure", "Edit", EDIT, error=error, tool_use_id="e1") is None
    assert chat.never_ran("Edit", EDIT, error, "e1") is None
    assert chat.tools.get_metrics()["check_ins"] == 1


@pytest.mark.parametrize(
    ("step", "quiet"),
    [
        (lambda chat, n: chat.failed("node server.js", NO_MODULE), 1),
        (lambda chat, n: chat.edited(*[("a", "b"), ("b", "a")][n % 2]), 3),
        (lambda chat, n: chat.ran("git status", "clean"), 4),
        (lambda chat, n: chat.ran("sleep 1; ./queue.sh", "busy"), 16),
    ],
    ids=["failure", "edits", "cycle", "waiting"],
)
def test_a_new_request_starts_every_count_again(chat, step, quiet):
    for n in range(3 * quiet):
        assert step(chat, n) is None
        if (n + 1) % quiet == 0:
            chat.asked("Try once more")


def test_a_new_request_lifts_no_pause(chat):
    chat.get_stuck()
    chat.asked("Go on")
    assert kind(chat.tries()) == "deny"


def test_only_the_first_row_applies_without_a_hook(chat):
    agent = chat.world.agent("alone")
    for _ in range(22):
        assert agent.succeed(action="git status", result="clean")["verdict"] == "proceed"
    for _ in range(12):
        agent.succeed(kind="edit")
        assert agent.fail(action="pytest", result=RED)["verdict"] == "proceed"
    assert [agent.fail(action="pytest", result=RED)["verdict"] for _ in range(2)] == ["guide", "pause"]


def test_zero_turns_a_row_off(start):
    rows = ("error_advice", "error_count", "undo_advice", "undo_count", "cycle_advice", "cycle_count")
    chat = start(**dict.fromkeys((*rows, "wait_advice", "denial_count"), 0))
    assert heard(fails_after_an_edit(chat) for _ in range(11)) == {}
    assert heard(chat.edited(*each) for each in [("a", "b"), ("b", "a")] * 21) == {}
    assert heard(chat.ran("sleep 1; ./queue.sh") for _ in range(31)) == {}
    chat.get_stuck("node server.js", NO_MODULE)
    assert {kind(chat.tries()) for _ in range(12)} == {"deny"}


def pause_on_an_old_failure(chat):
    outputs = [fails_after_an_edit(chat) for _ in range(10)]
    assert kind(outputs[-1]) == "pause"
    return suggested(outputs[-1]["hookSpecificOutput"]["additionalContext"])


def review(chat, terms):
    opened = chat.tools.submit_thesis(
        reasoning="test_rounding in tests/test_tax.py failed before my work, and pytest repeated that.",
        root_cause="An older rounding bug fails test_rounding, whatever I edit",
        proposed_conditions=terms,
    )
    assert chat.tools.agree(terms_id=opened["terms_id"])["outcome"] == "resume"


@pytest.mark.parametrize("by", ["review", "operator"])
def test_a_known_failure_costs_one_review(chat, by):
    passing, *others = pause_on_an_old_failure(chat)
    assert passing.startswith("`pytest` passes")
    if by == "review":
        review(chat, others)
    else:
        chat.world.operator(deciding.resume, chat.name, "That test is broken on main")
        assert "That test is broken on main" in chat.edited()["hookSpecificOutput"]["additionalContext"]
    assert heard(fails_after_an_edit(chat) for _ in range(15)) == {}
    chat.asked("Now the invoices")
    assert heard(fails_after_an_edit(chat) for _ in range(11)) == {}
    assert heard(fails_after_an_edit(chat, NO_MODULE, "node server.js") for _ in range(11)) == TENTH


def test_a_known_failure_still_counts_when_it_is_run_again_unchanged(chat):
    review(chat, pause_on_an_old_failure(chat)[1:])
    chat.edited()
    assert heard(chat.failed("pytest", RED) for _ in range(4)) == THIRD


def test_a_failure_that_was_promised_to_pass_is_not_known(chat):
    pause_on_an_old_failure(chat)
    chat.world.operator(deciding.resume, chat.name, "Mend it", ["`pytest` passes within 50 check-ins"])
    assert "Mend it" in chat.edited()["hookSpecificOutput"]["additionalContext"]
    assert heard(fails_after_an_edit(chat) for _ in range(11)) == TENTH


def test_no_suggestion_forbids_running_the_tests_after_a_change(chat):
    review(chat, suggested(chat.get_stuck("pytest"))[1:])
    assert heard(fails_after_an_edit(chat) for _ in range(12)) == {}


@pytest.mark.parametrize("tool", ["TaskStop", "KillShell"])
def test_a_held_agent_may_stop_its_jobs(chat, tool):
    chat.get_stuck()
    assert chat.call("PreToolUse", tool, {"task_id": "b1"}) is None
    assert kind(chat.tries("kill 1")) == "deny"


def test_the_tenth_denial_in_a_row_ends_the_turn_and_tells_the_user(chat):
    chat.get_stuck()
    outputs = []
    for n in range(10):
        outputs.append(chat.tries(f"make part{n}", tool_use_id=f"d{n}"))
        # The batch tells of our own denial again.
        said = outputs[-1]["hookSpecificOutput"]["permissionDecisionReason"]
        assert chat.never_ran("Bash", {"command": f"make part{n}"}, said, f"d{n}") is None
    assert list(map(kind, outputs)) == ["deny"] * 9 + ["stop"]
    assert outputs[-1]["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert all(
        part in outputs[-1]["stopReason"] for part in ("10 calls", "test_tax.py", f"resume {chat.name}")
    )


@pytest.mark.parametrize("between", [lambda chat: chat.tries(tool="Read"), Conversation.asked])
def test_an_allowed_call_or_a_request_ends_the_row_of_denials(chat, between):
    chat.get_stuck()
    for _ in range(2):
        assert {kind(chat.tries()) for _ in range(9)} == {"deny"}
        assert between(chat) is None


def test_the_denials_of_an_agent_that_is_not_held_end_no_turn(chat):
    assert {kind(chat.tries("terraform destroy")) for _ in range(12)} == {"deny"}


@pytest.mark.parametrize(
    "error",
    [
        "File has not been read yet. Read it first before writing to it.",
        "File has been modified since read, either by the user or by a linter.",
        "File content has changed since it was last read.",
    ],
)
def test_a_hosts_own_bookkeeping_is_no_failure(chat, error):
    said = f"<tool_use_error>{error}</tool_use_error>"
    assert heard(chat.never_ran("Edit", EDIT, said) for _ in range(20)) == {5: "advice", 20: "pause"}
