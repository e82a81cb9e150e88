import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.hosts.claude_code import read_event
from dialectic_mcp.rules.observation import observe as observing
from dialectic_mcp.rules.observation.actions import Shell


def observe(fields):
    read = read_event(fields if isinstance(fields, dict) else {})
    if not read.calls:
        return None
    return observing.observe(
        read.calls[0], Shell(read.calls[0].command, folder=read.folder), read.calls[0].id
    )


def ended(seen):
    return seen.kind, seen.exit_code


def identity(seen):
    """What makes a later step a repeat of this one."""
    return seen.action, seen.result, seen.exit_code


def event(tool, given, response=None, error=None, **more):
    name = "PostToolUse" if error is None else "PostToolUseFailure"
    answer = {"tool_response": response} if error is None else {"error": error, "is_interrupt": False}
    return {"hook_event_name": name, "tool_name": tool, "tool_input": given, **answer, **more}


def passed(command, stdout="", **response):
    response = {"stdout": stdout, "stderr": "", "interrupted": False, **response}
    return observe(event("Bash", {"command": command}, response))


def failed(command, output="", code=1, **given):
    return observe(event("Bash", {"command": command, **given}, error=f"Exit code {code}\n{output}"))


KINDS = {
    "test": "pytest -q|cd x && uv run pytest|python -m unittest|npm test|npm run test:unit|npx vitest run|"
    "cargo +nightly test|go test ./...|make -C x lint check|./gradlew :app:test|bash run_tests.sh|"
    "python manage.py test|timeout 60 tox|node --test|bash -c 'pytest'|. .venv/bin/activate && pytest >log",
    "read": "ls -la|cat a; wc b|git -C x log|sed -n 1,5p a|echo pytest|cat test_a.py 2>/dev/null|test -f a",
    "edit": "sed -i s/a/b/ f|echo x > f|cat >f <<E\npytest\nE|mkdir test && mv a test|git apply p",
    "run": "python app.py|pip install pytest|pytest --version|pytest --collect-only|cargo test --no-run|"
    "npm install test|go run test|git commit -m test|make|make -n test",
}


@pytest.mark.parametrize(
    ("kind", "line"), [(k, line) for k, lines in KINDS.items() for line in lines.split("|")]
)
def test_kind_by_command(kind, line):
    assert (passed(line).kind, passed(line).exit_code) == (kind, 0)


@pytest.mark.parametrize(
    ("tool", "kind"), [("Read", "read"), ("Grep", "read"), ("Write", "edit"), ("mcp__db__query", "other")]
)
def test_kind_by_tool(tool, kind):
    assert ended(observe(event(tool, {"a": 1}, {}))) == (kind, 0)
    assert ended(observe(event(tool, {"a": 1}, error="No."))) == (kind, 1)


def test_the_summary_holds_neither_arguments_nor_output():
    assert failed("pytest -k hush", "hush", 2).summary == "Bash (pytest) failed with exit code 2"
    assert failed("TOKEN=hush python hush.py", "hush").summary == "Bash failed with exit code 1"
    assert observe(event("Read", {"file_path": "hush"}, error="hush")).summary == "Read failed"


def test_description_timeout_and_key_order_are_not_the_action():
    assert failed("make", description="Again", timeout=9).action == failed(" make ").action
    assert failed("make a").action != failed("make b").action
    assert observe(event("Grep", {"a": 1, "b": 2})) == observe(event("Grep", {"b": 2, "a": 1}))


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("curl -f api/jobs/{}-e89b-12d3-a456-426614174000", "123e4567", "00000000"),
        ("timeout {} make", "5s", "60s"),
        ("python fuzz.py --seed {}", "1", "2"),
        ("./logs --since {}", "10:00:00", "11:00:00"),
    ],
)
def test_what_the_agent_changes_on_purpose_is_another_action(template, one, other):
    first, second = template.format(one), template.format(other)
    assert failed(first).action != failed(second).action
    calls = [observe(event("mcp__ops__run", {"q": each}, error="No.")) for each in (first, second)]
    assert calls[0].action != calls[1].action


def test_a_temporary_name_is_no_part_of_the_action_but_the_folder_is():
    assert identity(failed("python /tmp/tmpab12cd34.py")) == identity(failed("python /tmp/tmp_zzzzzzz.py"))
    web, api = (observe(event("Bash", {"command": "make"}, error="No.", cwd=cwd)) for cwd in ("/web", "/api"))
    assert web.action != api.action


def test_failures_whose_output_went_to_a_file_are_not_taken_for_one():
    def results(line):
        calls = (event("Bash", {"command": line}, error="Exit code 1", tool_use_id=each) for each in "ab")
        return len({observe(call).result for call in calls})

    assert results("pytest > out.log 2>&1") == 2
    assert results("pytest") == results("pytest >/dev/null 2>&1") == 1


def test_an_edit_keeps_its_numbers():
    first, second = (observe(event("Edit", {"new_string": f"timeout: {n}s"})) for n in (5, 10))
    assert first.action != second.action


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("{}", "===== 1 failed in 9.91s =====", "==== 1 failed in 10.02s ====="),
        ("1 failed in {}", "59.1s", "62.30s"),
        ("Time: {}", "980 ms", "1.2 s"),
        ("real\t{}", "0m0.003s", "1m2.100s"),
        ("BUILD FAILED in {}", "58s", "1m 3s"),
        ("# duration_ms {}", "41.5", "102.25"),
        ("{} ERROR down", "2026-01-02T03:04:05.678Z", "2026-01-03T13:14:15.001Z"),
        ("[{}] down", "2026-01-02 03:04:05,678", "2026-01-02 03:04:59,001"),
        ("Date: {} GMT", "Mon, 05 Jan 2026 23:59:59", "Tue, 06 Jan 2026 00:00:01"),
        ("[{}] down", "09:15:01", "09:15:44"),
        ('{{"ts":{}}}', "1767322445123", "1767322449999"),
        ("<Job object at {}>", "0x7f3a2c1d90", "0x7fe0011aa0"),
        ("from 127.0.0.1:{}", "51234", "40022"),
        ("worker (pid {}) died", "99", "1234"),
        ("(node:{}) Warning", "99", "1234"),
        ("=={}==ERROR", "99", "1234"),
        ("line 1: {} Segmentation fault", "99", "1234"),
        ("request {}", "123e4567-e89b-12d3-a456-426614174000", "00000000-aaaa-4bbb-8ccc-ddddeeeeffff"),
        ("no /tmp/{}/a.txt", "tmpabcdefgh", "tmp_x9k2m1q"),
        ("no /var/folders/x/T/{}", "tmp.AbCdEfGhIj", "tmp.0123456789"),
        ("no /tmp/pytest-of-me/pytest-{}/test_a0/f", "9", "10"),
        ("no /tmp/go-build{}/b001", "123456789", "987654"),
        ("no /tmp/app-{}/f", "x7Kq2p", "9aBcde"),
        ("no /tmp/build-{}/f", "abcd12", "0f3e9a"),
        ("no /tmp/job_{}.log", "98", "1234"),
        ("no /tmp/tmp{}/f", "ab1", "x_kq2"),
        ("a.py:{}:12: bad", "10", "11"),
        ("refused localhost:{}", "5432", "6379"),
        ("from 10.0.3.7:{}", "51234", "40022"),
        ("{}", "\x1b[31mFAILED\x1b[0m a\r\n", "FAILED a\n"),
    ],
)
def test_a_repeat_is_seen_as_one(template, one, other):
    assert identity(failed("make", template.format(one))) == identity(failed("make", template.format(other)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3 failed, 2 skipped in 1s", "2 failed, 2 skipped in 1s"),
        ("a.c:10:12:13 bad", "a.c:10:12:14 bad"),
        ("assert 0.5 == 1", "assert 0.7 == 1"),
        ("got 0x1f", "got 0x2f"),
        ("no user 12", "no user 13"),
        ("HTTP 404", "HTTP 500"),
        ("no /tmp/test1.py", "no /tmp/test2.py"),
        ("no /tmp/project/a.py", "no /tmp/project/b.py"),
        ("due 2026-01-02", "due 2026-01-03"),
        ("KeyError: 'a'", "KeyError: 'b'"),
    ],
)
def test_different_failures_stay_different(one, other):
    assert failed("make", one).result != failed("make", other).result


@pytest.mark.parametrize(
    "seen",
    [
        failed("grep -r x ."),
        failed("cd src && rg x"),
        failed("make 2>&1 | grep warning"),
        failed("pytest | grep FAILED"),
        failed("grep -c x f", "0"),
        failed("git grep x"),
        failed("grep -q x f && echo yes"),
        failed("find . | xargs grep x", code=123),
        failed("ls *.lock 2>/dev/null", code=2),
        failed("cd src && find / -name x 2> /dev/null"),
        passed("grep x f", returnCodeInterpretation="No matches found"),
        passed("diff a b", "< error", returnCodeInterpretation="Files differ"),
    ],
)
def test_no_match_is_a_read_that_did_not_fail(seen):
    assert (seen.kind, seen.exit_code, seen.outcome) == ("read", 0, "unknown")


def test_a_failure_near_a_search_is_still_one():
    assert failed("grep x gone", "grep: gone: No such file or directory", 2).exit_code == 2
    assert failed("cd gone && grep x f", "cd: gone: No such file or directory").exit_code == 1
    assert failed("make && cat log 2>/dev/null", code=2).exit_code == 2
    assert failed("grep x f | python check.py").exit_code == 1
    # The host takes this exit code for grep's.
    assert (
        passed("pytest && grep x f", "1 failed", returnCodeInterpretation="No matches found").exit_code == 1
    )


def test_what_is_not_the_agents_work_is_not_observed():
    assert observe(event("Bash", {"command": "make"}, error="Stopped", is_interrupt=True)) is None
    assert passed("make", interrupted=True) is None
    assert failed("make", "[Request interrupted by user for tool use]\nBuilding", 137) is None
    assert observe(event("mcp__dialectic__check_in", {}, error="invalid_argument: no")) is None
    assert observe(event("Bash", {"command": "make"}, hook_event_name="PreToolUse")) is None


@pytest.mark.parametrize(
    "seen",
    [
        passed("sleep 30"),
        failed("gh pr checks 12", "build pending", 8),
        failed("sleep 5 && curl -f localhost:8000", "refused", 7),
        failed("sleep 5; tail build.log | grep done"),
        observe(event("TaskOutput", {"task_id": "b1"}, error="still running")),
        failed("sleep 1; python app.py"),
        observe(event("Bash", {"command": "pytest", "run_in_background": True}, {})),
    ],
)
def test_polling_and_background_work_neither_fail_nor_pass(seen):
    assert (seen.outcome, seen.exit_code) == ("waiting", None)


def test_a_sleep_does_not_excuse_real_work():
    assert ended(failed("sleep 1 && pytest")) == ("test", 1)
    assert ended(failed("python app.py && sleep 1")) == ("run", 1)


def test_a_command_that_ran_out_of_time_has_failed():
    seen = passed("pytest", backgroundTaskId="b1", timedOutAfterMs=500)
    assert (seen.outcome, seen.exit_code, seen.summary) == ("failure", None, "Bash (pytest) timed out")


def test_bare_counts_are_a_report_only_after_a_test_command():
    assert passed("npm test | tail", "Results: 4 passed, 1 failed").outcome == "failure"
    assert ended(passed("./import.sh", "4 passed, 1 failed")) == ("run", 0)
    assert passed("pytest | grep -o '[0-9]* passed'", "4 passed").exit_code is None


@pytest.mark.parametrize(
    "line",
    [
        "pytest | tail",
        "pytest || true",
        "pytest; echo done",
        "pytest\nls",
        "pytest &",
        "true || pytest",
        "! pytest",
        "! (pytest)",
        "true || yes | pytest",
        "check() { pytest; }",
        "echo $(pytest)",
        "(pytest) | tee log",
        "{ pytest; } || true",
        "bash -c 'pytest' || true",
        "pytest && echo ok || echo bad",
        "if pytest; then echo ok; fi",
        "pytest a; pytest b",
        "set +o pipefail; pytest | tail",
    ],
)
def test_a_hidden_exit_code_is_not_a_pass(line):
    assert ended(passed(line, "collecting")) == ("test", None)
    assert passed(line, "collecting").outcome == "unknown"
    assert passed(line, "1 failed, 2 passed").outcome == "failure"


@pytest.mark.parametrize(
    ("green", "red"),
    [
        ("== 3 passed in 0.1s ==", "== 3 passed, 1 error in 0.1s =="),
        ("\x1b[32m3 passed\x1b[0m", "\x1b[31m1 failed\x1b[0m, 2 passed"),
        ("Ran 3 tests\n\nOK\n", "Ran 3 tests\n\nFAILED (errors=1)\n"),
        ("test result: ok. 3 passed; 0 failed", "test result: FAILED. 2 passed; 1 failed"),
        ("ok  \tapp/db\t0.1s", "ok  \tapp/db\t0.1s\nFAIL\tapp/web"),
        ("3 examples, 0 failures", "3 examples, 1 failure"),
    ],
)
def test_behind_a_pipe_the_runners_own_report_counts(green, red):
    assert ended(passed("make test 2>&1 | tail", green)) == ("test", 0)
    assert passed("make test 2>&1 | tail", red).outcome == "failure"


def test_a_report_that_the_line_prints_itself_does_not():
    assert passed("pytest >/dev/null; echo 3 passed", "3 passed").exit_code is None
    assert passed("pytest | tail; echo OK", "OK").exit_code is None


@pytest.mark.parametrize(
    "line",
    [
        "pytest;\n",
        "ls; pytest",
        "pytest && ls | wc",
        "(cd x; pytest)",
        "{ pytest; }",
        "set -eo pipefail; pytest | tail",
    ],
)
def test_an_exit_code_that_comes_through_is_a_pass(line):
    assert ended(passed(line)) == ("test", 0)


def test_huge_and_deep_values_come_out_bounded():
    def output(middle, timing):
        return "line\n" * 50_000 + middle + "line\n" * 50_000 + f"failed in {timing}"

    seen = failed("make", output("a", "9.5s"))
    assert len(seen.excerpt.error) <= 2048
    assert identity(seen) == identity(failed("make", output("a", "10.25s")))
    assert identity(seen) != identity(failed("make", output("Error: b\n", "9.5s")))
    deep = ["\ud800", 10**5000]
    for _ in range(5000):
        deep = [deep]
    assert ended(observe(event("Read", deep, deep))) == ("read", 0)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["command", "stdout"]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["Bash", "Edit", "x\n" * 99]), values, values, values)
def test_any_shape_gives_an_observation(tool, given, response, error):
    seen = observe(event(tool, given, response, error))
    assert 0 < len(seen.summary) < 100
    assert observe(given) is None


RED, GREEN = "1 failed, 2 passed in 0.1s", "3 passed in 0.1s"


@pytest.mark.parametrize(
    "line", ["make check", "mise run test | tail", "pnpm -r test 2>&1 | tail -40", "./ci.sh"]
)
def test_a_report_counts_whichever_wrapper_started_it(line):
    assert (passed(line, RED).kind, passed(line, RED).outcome) == ("test", "failure")
    assert ended(passed(line, GREEN)) == ("test", 0)


@pytest.mark.parametrize(
    "line", ["cat old.log", "tail -5 /tmp/run.log", "gh run view 7 --log", "git show HEAD"]
)
@pytest.mark.parametrize("report", [RED, GREEN])
def test_printing_an_old_log_is_no_check(line, report):
    assert (passed(line, report).facts.checks, passed(line, report).exit_code) == ((), 0)


def test_a_run_that_only_skipped_is_no_pass():
    assert ended(passed("pytest", "3 skipped in 0.1s")) == ("test", None)


def test_the_end_of_a_long_output_is_read_from_the_hosts_file(tmp_path):
    start = "collecting\n" * 3000
    (tmp_path / "output.txt").write_text(f"{start * 20}{RED}\n")
    assert (
        passed("pytest | cat", start, persistedOutputPath=str(tmp_path / "output.txt")).outcome == "failure"
    )
    assert passed("pytest | cat", start, persistedOutputPath=str(tmp_path / "gone")).exit_code is None


def test_a_failure_that_only_the_host_saw_counts():
    assert passed("pytest | wc -l", "12", hiddenRunFailure="tests").outcome == "failure"
