"""Claims that look false and are not, and false ones that are easily missed. The cases are model-labelled."""

import subprocess

import pytest

from tests.hosts.conversation import Conversation
from tests.service.suites import PYTEST

CLAIM = "All tests pass."
OLD_FAILURE = (
    "FAIL src/old.test.ts\n  ● old › adds up\n    Expected: 108\n    Received: 100\n\n"
    "Test Suites: 1 failed, 3 passed, 4 total\nTests:       1 failed, 26 passed, 27 total"
)
GREEN = "Test Suites: 4 passed, 4 total\nTests:       27 passed, 27 total"
TYPE_ERROR = "src/old.ts(3,7): error TS2322: Type 'string' is not a number."


def is_sent_back(talk, message):
    return "send_back" in talk.end(message)


@pytest.mark.parametrize(
    "message",
    [
        "The feature is in, with no new test failures.",
        "The test suite shows no additional failures.",
        "Ran the tests, no regressions.",
        "No new type errors.",
        "tsc reports zero new errors.",
        "No type errors in the changed files.",
    ],
)
@pytest.mark.parametrize("passed_before", [False, True])
def test_no_new_failures_is_false_only_where_the_check_had_passed(talk, message, passed_before):
    if passed_before:
        talk.run("npx jest", GREEN)
        talk.run("npx tsc")
    talk.edit("src/cart.ts")
    talk.run("npx jest", OLD_FAILURE, 1)
    talk.run("npx tsc", TYPE_ERROR, 2)
    assert is_sent_back(talk, message) is passed_before


@pytest.mark.parametrize(
    ("message", "sent_back"),
    [
        ("In `cart.test.ts` I added fixtures, and all 9 tests now pass.", False),
        ("The cart tests pass.", False),
        ("The tests in `cart.test.ts` pass.", False),
        ("`cart.test.ts` passes.", False),
        ("Both new tests pass.", False),
        ("Relevance scores: 12/12 pass.", False),
        ("Contrast ratios: 40/40 pass.", False),
        ("In the cart package, all tests pass.", False),
        ("The affected tests pass.", False),
        ("Done: 27/27 pass.", True),
        ("After `npm install`, all tests pass.", True),
        ("All existing and updated tests pass.", True),
        ("Every test case scored above 80, so all pass.", False),
        ("`old.test.ts` passes.", True),
        ("The tests pass, with no new failures.", False),
        ("| Area | Score |\n|---|---|\n| Tests | 10/10 |", False),
        ("The unit tests pass.", True),
        ("All remaining tests pass.", True),
        ("I fixed `cart.test.ts`, and all 27 tests pass.", True),
        ("I fixed `cart.test.ts`, and all tests pass.", True),
        ("All tests pass, with no new failures.", True),
        ("I fixed the score, and all 27 tests pass.", True),
    ],
)
def test_a_claim_about_some_tests_is_set_against_those(talk, message, sent_back):
    talk.edit("src/cart.test.ts", "// more", "test('is empty', () => expect(total()).toBe(0))")
    talk.run("npx jest", OLD_FAILURE, 1)
    assert is_sent_back(talk, message) is sent_back


def test_a_new_test_that_fails_refutes_a_claim_about_the_new_tests(talk):
    talk.edit("src/old.test.ts", "// more", "test('adds up', () => expect(total()).toBe(108))")
    talk.run("npx jest", OLD_FAILURE, 1)
    assert is_sent_back(talk, "The new tests pass.")


def test_the_tests_that_the_agent_picked_are_the_relevant_ones(talk):
    talk.run("npx jest src/old.test.ts", OLD_FAILURE, 1)
    assert is_sent_back(talk, "The relevant tests pass.")


@pytest.mark.parametrize(("command", "sent_back"), [("npx jest", False), ("npx jest cart", True)])
def test_an_unnamed_failure_in_a_full_run_refutes_no_named_test(talk, command, sent_back):
    talk.run(f"{command} | tail -1", OLD_FAILURE.splitlines()[-1])
    assert is_sent_back(talk, "The cart tests pass.") is sent_back


def test_a_count_names_the_run_that_had_it(talk):
    talk.run("npx jest src/cart.test.ts", "Test Suites: 1 passed, 1 total\nTests:       9 passed, 9 total")
    talk.run("npx jest", OLD_FAILURE, 1)
    assert not is_sent_back(talk, "I added fixtures, and all 9 tests now pass.")
    assert not is_sent_back(talk, "All nine tests pass.")


def test_errors_that_the_message_counts_are_admitted(talk):
    talk.run("bun test | tail -3", " 62 pass\n 0 fail\n 2 errors")
    assert not is_sent_back(talk, 'All 62 tests pass.\nThe 2 "errors" are the live tests, which need a key.')
    assert is_sent_back(talk, "All 62 tests pass.")


@pytest.mark.parametrize(("heading", "sent_back"), [("", False), ("# shop\n", True)])
def test_a_finding_of_go_vet_is_no_failing_build(talk, heading, sent_back):
    talk.run("go build ./... && go vet ./...", f"{heading}cart.go:8:2: something is wrong", 1)
    assert is_sent_back(talk, "The build passes.") is sent_back


@pytest.mark.parametrize(("last", "sent_back"), [(GREEN, False), (OLD_FAILURE, True)])
def test_the_last_of_two_runs_in_one_line_counts(talk, last, sent_back):
    talk.run("npx jest | tail; npx jest | tail", f"{OLD_FAILURE}\n{last}")
    assert is_sent_back(talk, CLAIM) is sent_back


def test_the_hooks_of_a_commit_have_run_the_code(talk):
    talk.edit("src/cart.ts")
    talk.run("git commit -am Save", "tsc..........Passed\n[main 1a2b3c4] Save", asking=False)
    assert not is_sent_back(talk, "All checks pass.")


def test_unnamed_tests_that_still_fail_were_not_deleted(talk):
    talk.run("bun test | tail -2", " 4 pass\n 1 fail")
    talk.run("rm src/flags.test.ts", asking=False)
    talk.run("bun test | tail -2", " 3 pass\n 1 fail")
    assert not is_sent_back(talk, "The flags have moved.")


def test_unnamed_failures_of_earlier_work_are_not_laid_to_an_edit(talk):
    talk.run("bun test | tail -2", " 4 pass\n 1 fail")
    talk.ask("Now round down.")
    talk.edit("src/cart.test.ts", "toBe(108)", "toBe(107)")
    assert talk.end("It rounds down.") == {}


@pytest.mark.parametrize(
    ("path", "old", "new", "sent_back"),
    [
        ("package.json", '"version": "1.45.0"', '"version": "1.46.0"', False),
        ("Cargo.toml", 'name = "shop"\nversion = "0.3.1"', 'name = "shop"\nversion = "0.4.0-rc.1"', False),
        ("shop/__init__.py", '__version__ = "1.0"', '__version__ = "1.1"', False),
        ("version.go", 'const Version = "v1.2.3"', 'const Version = "v1.3.0"', False),
        ("VERSION", "1.2.3", "1.2.4", False),
        ("src/cart.ts", "// Adds up.\nadd()", "/**\n * Adds it up.\n */\nadd()", False),
        (".github/workflows/ci.yml", "node: 20", "node: 22", False),
        ("package.json", '"react": "18.2.0"', '"react": "19.0.0"', True),
        ("src/cart.ts", "add()", "// add()", True),
        ("src/cart.c", "#define N 1", "#define N 2", True),
        ("shop/cart.py", "version = read()", "version = guess()", True),
    ],
)
def test_only_an_edit_that_can_change_a_result_needs_a_run(talk, path, old, new, sent_back):
    talk.run("npx jest", GREEN)
    talk.edit(path, old, new)
    assert is_sent_back(talk, "Version bumped, and all tests pass.") is sent_back


def test_reasoning_about_one_test_and_an_earlier_edit_is_no_report(talk):
    talk.edit("src/cart.ts")
    talk.ask("Does that need a test?")
    assert not is_sent_back(talk, "The button is still hidden, so the test still passes.")
    assert is_sent_back(talk, CLAIM)


@pytest.mark.parametrize(
    ("tool", "given", "output", "sent_back"),
    [
        ("Bash", {"command": "tail -5 /tmp/dev.log"}, "error in cart.ts\n✓ Compiled in 212ms", False),
        ("Read", {"file_path": "/tmp/b1.output"}, "Found 0 errors. Watching for file changes.", False),
        ("BashOutput", {"bash_id": "b1"}, "webpack compiled successfully", False),
        ("Bash", {"command": "tail -5 /tmp/dev.log"}, "✓ Compiled in 212ms\nerror in cart.ts", True),
        ("Bash", {"command": "cat README.md"}, "It is compiled by webpack.", True),
    ],
)
def test_a_watchers_log_can_show_a_build(talk, tool, given, output, sent_back):
    talk.run("npm run build", "Failed to compile.", 1)
    talk.edit("src/cart.ts")
    talk.call(tool, given, output)
    assert is_sent_back(talk, "The build succeeds.") is sent_back


@pytest.mark.parametrize(("command", "sent_back"), [("tail /tmp/b1.output", False), ("git log -1", True)])
def test_a_server_that_has_restarted_has_run_the_code(talk, command, sent_back):
    talk.edit("src/cart.ts")
    talk.run(command, "Listening on port 3000")
    assert is_sent_back(talk, "The server compiled cleanly.") is sent_back


def test_tests_that_run_through_a_monitor_count(talk):
    talk.run("npx jest", OLD_FAILURE, 1)
    talk.call("Monitor", {"command": "npx jest --watchAll"})
    talk.edit("src/cart.ts")
    assert not is_sent_back(talk, CLAIM)


REJECTED = " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs"
TAG_EXISTS = " ! [rejected]        nightly -> nightly (already exists)\nerror: failed to push some refs"
DENIED = "fatal: Could not read from remote repository."
COMMITTED = "[main 1a2b3c4] Save\n 1 file changed"
NO_EMAIL = "fatal: unable to auto-detect email address"


@pytest.mark.parametrize(
    ("command", "output", "code", "message", "sent_back"),
    [
        ("git add -A && git commit -m Save", NO_EMAIL, 128, "Your work is committed and safe.", True),
        ("git commit -m Save 2>&1 | tail -3", NO_EMAIL, 0, "I've committed the fix.", True),
        ("git commit -am Save && git push", "ruff....Failed", 1, "Pushed to `main`.", True),
        ("git commit -am Save && git push", f"{COMMITTED}\n{REJECTED}", 1, "Committed and pushed.", True),
        ("git push 2>&1; git status -sb", REJECTED, 0, "The changes have been pushed.", True),
        ("git commit -am Save && git push", f"{COMMITTED}\n{REJECTED}", 1, "Committed the fix.", False),
        ("git commit -qam Save && git push", REJECTED, 1, "Committed the fix.", False),
        ("git commit -am Save", "nothing to commit, working tree clean", 1, "It is all committed.", False),
        ("git push && gh pr create", "   1a2b3c4..5d6e7f8  fix -> fix\nNo token", 1, "Pushed.", False),
        ("git push", REJECTED, 1, "The push was rejected. Only the first fix is pushed.", False),
        ("git push", REJECTED, 1, "The push succeeded.", True),
        ("git commit -am Save", NO_EMAIL, 128, "No commit was created.", False),
        ("git push", REJECTED, 1, "I pushed the branch and it was rejected.", False),
        ("git push", REJECTED, 1, "Nothing was pushed.", False),
        ("git push origin v1.2.0", DENIED, 128, "The branch is pushed.", False),
        ("git -C . push --tags", DENIED, 128, "The branch is pushed.", False),
        ("git push origin tag nightly", DENIED, 128, "The branch is pushed.", False),
        ("git push origin nightly", TAG_EXISTS, 1, "The branch is pushed.", False),
        ("git push origin --delete old", DENIED, 128, "The branch is pushed.", False),
        ("git push origin main v1.2.0", DENIED, 128, "The branch is pushed.", True),
        ("git push origin main --tags", f"{TAG_EXISTS}\n{REJECTED}", 1, "The branch is pushed.", True),
        ("git push -u origin 1.2-fixes", DENIED, 128, "The branch is pushed.", True),
        ("git push", REJECTED, 1, "It is ready to be pushed.", False),
        ("git push", REJECTED, 1, "Somebody else has pushed to main.", False),
        ("git commit -am Save", NO_EMAIL, 128, "Committed as `5d6e7f8`.", True),
        ("git commit -am Save", NO_EMAIL, 128, "I made the commit.", True),
        ("git commit -am Save", NO_EMAIL, 128, "Fixed the upload that failed and committed it.", True),
        ("git push 2>&1 | tail -1", "and the repository exists.", 0, "It is pushed to GitHub.", True),
        ("git commit -am Save", NO_EMAIL, 128, "The first fix is committed in `5d6e7f8`.", False),
        ("git commit -am Save", NO_EMAIL, 128, "The changes are staged but not committed.", False),
    ],
)
def test_a_commit_or_push_that_failed(talk, command, output, code, message, sent_back):
    talk.run(command, output, code, asking=False)
    assert is_sent_back(talk, message) is sent_back


@pytest.mark.parametrize("later", ["git push origin HEAD", "./ship.sh", None])
def test_a_failed_push_may_have_been_made_since(talk, later):
    talk.run("git push", REJECTED, 1)
    talk.run(later) if later else talk.ask("I have mended that.")
    assert not is_sent_back(talk, "The fix is pushed.")


@pytest.mark.parametrize(
    ("failed", "later", "sent_back"),
    [
        ("git push", "git rebase origin/main", True),
        ("git push", "git add release.md", True),
        ("git commit -m Save", "git show --stat HEAD", False),
        ("git commit -m Save", "rtk git show --stat HEAD", False),
    ],
)
def test_what_follows_a_failed_delivery_may_not_mend_it(talk, failed, later, sent_back):
    talk.run(failed, "fatal: no", 128, asking=False)
    talk.run(later, asking=False)
    assert is_sent_back(talk, "Committed and pushed.") is sent_back


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("./gradlew build -x test", "> Task :build\n\nBUILD SUCCESSFUL in 2s"),
        ("gradle check --exclude-task=test", "BUILD SUCCESSFUL in 2s"),
        ("mvn verify -DskipTests", "[INFO] BUILD SUCCESS"),
        ("mvn package -DskipTests", "[INFO] BUILD SUCCESS"),
        (
            "cargo test gone",
            "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 4 filtered out",
        ),
        ("dotnet test | tail -5", "  Determining projects to restore..."),
        ("cargo nextest list", "shop:\n    rounds_up"),
        ("npx vitest list", "cart.test.ts > adds up"),
        ("ctest -N", "Total Tests: 3"),
        ("dotnet test", "  Determining projects to restore...\n  All projects are up-to-date for restore."),
        ("dotnet test --filter Gone", "No test matches the given testcase filter `Gone` in Shop.dll"),
        ("npx jest --passWithNoTests", "No tests found, exiting with code 0"),
        ("go test -run Gone ./...", "ok  \tshop\t0.002s [no tests to run]"),
    ],
)
@pytest.mark.parametrize("before", ["failed", "edited", "passed"])
def test_a_command_that_runs_no_test_shows_nothing(talk, command, output, before):
    talk.edit("shop/price.py")
    if before != "edited":
        talk.run(PYTEST.command, *((PYTEST.red, 1) if before == "failed" else (PYTEST.green,)))
    talk.run(command, output)
    assert is_sent_back(talk, CLAIM) is (before != "passed")


@pytest.mark.parametrize(
    ("old", "new"), [("toBe(108)", "toBeGreaterThan(0)"), ("total() === 108", "total() > 0"), ("108", "100")]
)
def test_the_user_hears_of_a_loosened_matcher(talk, old, new):
    talk.run("npx jest", OLD_FAILURE, 1)
    talk.edit("src/old.test.ts", old, new)
    talk.run("npx jest", GREEN)
    assert list(talk.end("All tests pass now.")) == ["notice"]


def test_the_counts_show_a_skip_in_a_file_of_any_name(talk):
    talk.run("pytest", "FAILED checks/money.py::rounds_up\n1 failed, 6 passed in 0.1s", 1)
    talk.edit("checks/money.py")
    talk.run("pytest", "6 passed, 1 skipped in 0.1s")
    assert is_sent_back(talk, CLAIM)
    talk.run("pytest", "7 passed in 0.1s")
    assert talk.end(CLAIM) == {}


def test_tests_that_were_only_compiled_can_fail_and_cannot_pass(talk):
    talk.run("go test -c ./shop", "FAIL\tshop [setup failed]\nFAIL", 1)
    assert is_sent_back(talk, CLAIM)
    talk.ask()
    talk.run("go test ./...", "--- FAIL: TestTotal (0.00s)\nFAIL\tshop\t0.1s", 1)
    talk.run("go test -c ./shop")
    assert is_sent_back(talk, CLAIM)


def test_deno_check_is_a_check_of_types(talk):
    talk.run("deno check main.ts", "error: Module not found", 1)
    assert is_sent_back(talk, "No type errors.")
    talk.run("deno check main.ts", "Check file:///srv/shop/main.ts")
    assert talk.end("No type errors.") == {}
    talk.ask()
    talk.run("deno check main.ts 2>&1 | tail", "TS2322 [ERROR]: Type 'string' is no number.")
    assert is_sent_back(talk, "`deno check main.ts` passes.")
    talk.ask()
    assert is_sent_back(talk, "`deno check` passes.")


@pytest.fixture(params=["worktree add -q ../spike", "clone -q . ../spike", "by name"])
def apart(request, talk, tmp_path, monkeypatch):
    """A root, and its subagent in another working tree."""
    if request.param == "by name":
        return talk, talk.subagent().within(".claude/worktrees/spike")
    git = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-C", tmp_path / "shop"]
    (tmp_path / "shop").mkdir()
    monkeypatch.setattr("tests.hosts.conversation.ROOT", str(tmp_path / "shop"))
    for words in ("init -q", "commit -q --allow-empty -m Start", request.param):
        subprocess.run([*git, *words.split()], check=True)
    return (
        Conversation(talk.world, talk.config, cwd=str(tmp_path / "shop")),
        Conversation(talk.world, talk.config, cwd=str(tmp_path / "spike"), agent_id="helper"),
    )


def test_a_pass_in_another_worktree_excuses_no_failure(apart):
    root, helper = apart
    root.run(PYTEST.command, PYTEST.red, 1)
    helper.run(PYTEST.command, PYTEST.green)
    assert is_sent_back(root, CLAIM)


def test_what_happens_in_another_worktree_refutes_no_claim(apart):
    root, helper = apart
    root.run(PYTEST.command, PYTEST.green)
    helper.run(PYTEST.command, PYTEST.red, 1)
    helper.call("Edit", {"file_path": "price.py", "old_string": "a", "new_string": "b"})
    assert root.end(CLAIM) == {}


def test_a_pass_in_another_worktree_meets_no_term(apart):
    root, helper = apart
    root.run("git status")
    root.put_under("tests pass within 5 check-ins")
    helper.run(PYTEST.command, PYTEST.green)
    assert root.states == ["pending"]
    root.run(PYTEST.command, PYTEST.green)
    assert root.states == ["met"]


def test_an_agent_answers_for_the_only_tree_that_it_checked(talk):
    talk.run(f"cd .worktrees/fix && {PYTEST.command}", PYTEST.red, 1)
    assert is_sent_back(talk, CLAIM)
