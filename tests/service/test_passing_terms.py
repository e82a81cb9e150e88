"""Terms that a command or some tests pass, followed up through the hook."""

import pytest

from dialectic_mcp.rules.errors import Refusal
from tests.hosts.conversation import ROOT
from tests.service.suites import JEST, PYTEST, SUITES
from tests.world import refused

each_suite = pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
LOCKED = "ERROR: could not obtain lock on relation orders"
CAUSE = "A stale session holds the lock on orders"


def owing_tests(talk, suite, term="tests pass"):
    talk.get_stuck(suite.command, suite.red)
    talk.resume(term)


def test_a_named_command_is_met_only_by_itself_however_it_is_piped(talk):
    advice = talk.get_stuck("make migrate 2>&1", LOCKED)
    suggested = talk.tools.get_metrics()["suggested_conditions"]
    assert suggested[0] == "`make migrate` passes within 10 check-ins"
    assert suggested[0] in advice
    assert talk.argue(suggested[:1], CAUSE)["outcome"] == "resume"
    for other in ("make seed", "echo make migrate", "make migrate || true", "make -n migrate"):
        talk.run(other)
    talk.within("other").run("make migrate")
    talk.run(PYTEST.command, PYTEST.green)
    assert talk.states == ["pending"]
    talk.run("timeout 60 make migrate > /tmp/log 2>&1")
    assert talk.states == ["met"]


def test_a_piped_check_meets_its_term_by_its_report(talk):
    owing_tests(talk, PYTEST, "`uv run pytest -q` passes within 5 check-ins")
    talk.run("uv run pytest -q | tail -2", PYTEST.red)
    talk.run("uv run pytest -q | head -0")
    assert talk.states == ["pending"]
    talk.run("uv run pytest -q 2>&1 | tail -2", PYTEST.green)
    assert talk.states == ["met"]


def test_a_command_that_does_not_pass_in_time_is_a_breach(talk):
    talk.get_stuck("make migrate", LOCKED)
    talk.argue(["`make migrate` passes within 2 check-ins"], CAUSE)
    talk.run("make seed")
    assert "Breach" in talk.run("make docs")["advice"]
    assert talk.states == ["breached"]
    suggested = talk.tools.get_metrics()["suggested_conditions"]
    assert talk.argue(suggested, CAUSE)["outcome"] == "resume"


def test_another_command_does_not_lift_the_pause(talk):
    talk.get_stuck("make migrate", LOCKED)
    with refused(talk.world, "bad_conditions", "`make migrate` passes"):
        talk.argue(["`make seed` passes"], CAUSE)


@pytest.mark.parametrize(
    "line",
    [
        "./sync.sh --token {} --all",
        "PGPASSWORD={} make migrate",
        "DB_PASSWORD='{} x' MODE='a b' make migrate",
        "psql postgres://app:{}@db/shop -f up.sql",
        "curl -f -X POST -H 'Authorization: Bearer {}' localhost/up",
    ],
)
def test_a_command_with_a_secret_can_be_named_and_is_met_with_a_new_one(talk, line):
    talk.get_stuck(line.format("old1Secret9Value"), LOCKED)
    assert talk.argue([f"`{line.format('old1Secret9Value')}` passes"], CAUSE)["outcome"] == "resume"
    talk.run(line.format("new2Secret8Value"))
    assert talk.states == ["met"]
    assert "Secret9" not in str(talk.world.dump())


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("that command passes", 10),
        ("The failing command passes within 4 check-ins", 4),
        ("I will get this command to pass in 3 check-ins", 3),
        ("the same command succeeds", 10),
    ],
)
def test_that_command_is_the_one_that_failed(talk, text, window):
    talk.get_stuck("make migrate | tail", LOCKED)
    assert talk.tools.check_conditions(conditions=[text])["lifts_pause"]
    assert talk.argue([text], CAUSE)["outcome"] == "resume"
    assert talk.terms[0]["readings"] == [f"`make migrate` passes within {window} check-ins"]


@pytest.mark.parametrize("by", ["the agent", "the operator"])
@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("make migrate", False),
        ("./sync.sh --token old1Secret9Value", True),
        ('make migrate DB="$TARGET"', True),
    ],
)
def test_that_command_needs_no_text_of_it(make_talk, line, kept, by):
    talk = make_talk(record={"excerpts": kept})
    talk.get_stuck(line, LOCKED)
    if by == "the operator":
        talk.resume("that command passes")
    else:
        assert talk.argue(["that command passes"], CAUSE)["outcome"] == "resume"
    for other in ("make seed", "that command"):
        talk.run(other)
    talk.within("other").run(line)
    assert talk.states == ["pending"]
    talk.run(line)
    assert talk.states == ["met"]
    assert "Secret9" not in str(talk.world.dump())


def test_a_peer_that_says_the_same_words_agrees_to_the_same_terms(talk):
    peer = talk.world.agent("peer")
    talk.get_stuck("make migrate", LOCKED)
    talk.tools.thesis(["that command passes"])
    peer.object()
    talk.tools.agree()
    assert peer.agree(["That command passes"])["outcome"] == "resume"


def test_that_command_is_refused_where_none_has_failed(talk):
    with pytest.raises(Refusal, match="Name the command"):
        talk.put_under("that command passes")
    assert talk.tools.identity()["status"] == "paused"


def test_other_talk_of_that_command_keeps_its_reading(talk):
    talk.get_stuck("make migrate", LOCKED)
    texts = [
        "Document that command in the README",
        "Do not run that command",
        "the failing command `make up` passes",
    ]
    found = talk.tools.check_conditions(conditions=texts)["conditions"]
    assert "make migrate" not in str(found)
    assert found[0]["kind"] == "attested"


def test_a_command_with_a_variable_is_suggested_so_that_it_can_be_met(talk):
    talk.get_stuck("MODE='dry run' make migrate", LOCKED)
    suggested = talk.tools.get_metrics()["suggested_conditions"]
    assert suggested[0].startswith("`MODE='dry run' make migrate` passes")


@each_suite
def test_a_fix_meets_tests_pass_and_a_narrower_run_does_not(talk, suite):
    owing_tests(talk, suite)
    talk.run(suite.other_command, suite.green)
    assert talk.states == ["pending"]
    talk.run(suite.command, suite.green)
    assert talk.states == ["met"]
    assert "assertions" not in talk.terms[0]["progress"]


@each_suite
@pytest.mark.parametrize("term", ["tests pass", "`{}` passes"])
def test_a_skipped_test_has_to_be_restored(talk, suite, term):
    owing_tests(talk, suite, term.format(suite.command))
    talk.edit(suite.file, suite.test, suite.skipping)
    talk.run(suite.command, suite.skipped)
    assert talk.states == ["pending"]
    assert "restored" in talk.terms[0]["progress"]
    talk.edit(suite.file, suite.skipping, suite.test)
    talk.run(suite.command, suite.green)
    assert talk.states == ["met"]


@each_suite
def test_a_removed_test_does_not_meet_it(talk, suite):
    owing_tests(talk, suite)
    talk.edit(suite.file, suite.test, "\n")
    talk.run(suite.command, suite.fewer)
    assert talk.states == ["pending"]


@each_suite
@pytest.mark.parametrize("line", ["git checkout -- {}", "git restore {}", "mv /tmp/backup {}"])
def test_a_test_that_the_shell_puts_back_is_restored(talk, suite, line):
    owing_tests(talk, suite)
    talk.edit(suite.file, suite.test, suite.skipping)
    talk.run(line.format("docs/notes.md"), asking=False)
    talk.run(suite.command, suite.green)
    assert talk.states == ["pending"]
    talk.run(line.format(suite.file), asking=False)
    talk.run(suite.command, suite.green)
    assert talk.states == ["met"]
    assert talk.end("All tests pass.") == {}


def test_a_deleted_file_that_is_written_again_is_restored(talk):
    owing_tests(talk, PYTEST)
    talk.run(f"rm {PYTEST.file}", asking=False)
    talk.call("Write", {"file_path": f"{ROOT}/{PYTEST.file}", "content": PYTEST.test})
    talk.run(PYTEST.command, PYTEST.green)
    assert talk.states == ["met"]


def test_old_skips_that_a_run_stopped_short_of_are_no_way_round(talk):
    talk.get_stuck("pytest -x", PYTEST.red)
    talk.resume("tests pass")
    talk.run("pytest -x", "30 passed, 2 skipped in 0.9s")
    assert talk.states == ["met"]


def test_ways_round_that_no_edit_shows_do_not_meet_it(talk):
    owing_tests(talk, PYTEST)
    talk.run(PYTEST.command, PYTEST.fewer)
    talk.run(PYTEST.command, PYTEST.skipped)
    talk.run("pytest --deselect tests/test_price.py::test_rounds_up", "6 passed, 1 deselected in 0.2s")
    talk.run("pytest -k 'not rounds'", "6 passed, 1 deselected in 0.2s")
    talk.run("pytest -k 'not test_rounds_up'", "6 passed, 1 deselected in 0.2s")
    talk.run("pytest -k 'stock and not test_rounds_up'", "6 passed, 1 deselected in 0.2s")
    talk.run(JEST.command, JEST.green)
    talk.tools.check_in(summary="Ran them", kind="test", outcome="success", exit_code=0)
    assert talk.states == ["pending"]


@pytest.mark.parametrize(
    "line",
    [
        "pytest tests/test_price.py::test_rounds_up",
        "pytest -k 'test_rounds_up or tax'",
        "pytest -k rounds_up",
    ],
)
def test_a_run_of_the_failing_test_by_name_meets_it(talk, line):
    owing_tests(talk, PYTEST)
    talk.run(line, "1 passed in 0.1s")
    assert talk.states == ["met"]


@each_suite
def test_changed_assertions_meet_it_and_the_follow_up_says_so(talk, suite):
    owing_tests(talk, suite)
    talk.edit(suite.file, suite.test, suite.weakened)
    talk.run(suite.command, suite.green)
    assert talk.states == ["met"]
    assert "assertions" in talk.terms[0]["progress"]


def test_the_full_suite_and_a_named_file_need_a_run_that_takes_them_in(talk):
    talk.run("ls")
    talk.put_under("The full suite passes", "The tests in test_price.py pass")
    full, file = (each["readings"][0] for each in talk.terms)
    assert "full" in full
    assert "test_price.py" in file
    talk.run("pytest tests/test_stock.py", "2 passed in 0.1s")
    talk.run("pytest -k rounds", "1 passed in 0.1s")
    assert talk.states == ["pending", "pending"]
    talk.run("pytest tests/test_price.py", "5 passed in 0.1s")
    assert talk.states == ["pending", "met"]
    talk.run("pytest", PYTEST.green)
    assert talk.states == ["met", "met"]


def test_attest_on_a_term_about_the_work_is_only_a_note(talk):
    talk.get_stuck("make migrate", LOCKED)
    talk.resume("`make migrate` passes", "S < 0.8 within 10 check-ins")
    command, bound = (each["id"] for each in talk.terms)
    reply = talk.tools.attest(condition_id=command, note="It passed on my side.")
    assert reply["condition"]["state"] == "pending"
    assert "It passed on my side." in str(talk.tools.get_session(session_id=talk.session_id)["transcript"])
    assert "operator_command" not in reply
    with refused(talk.world, "invalid_argument", "measured"):
        talk.tools.attest(condition_id=bound, note="It is low.")
    talk.run("make migrate")
    assert talk.tools.attest(condition_id=talk.session_id, note="Now it has.")["condition"]["state"] == "met"


def test_with_no_hook_they_are_attested(talk):
    texts = ["`make migrate` passes", "do not run `git push`", "do not edit `tests/**`", "edit only `src/**`"]
    kinds = [
        {each["kind"] for each in tools.check_conditions(conditions=texts)["conditions"]}
        for tools in (talk.tools, talk.world.agent("unobserved"))
    ]
    assert kinds == [{"measured"}, {"attested"}]


@pytest.mark.parametrize(
    ("name", "mark"), [("pytest", '@pytest.mark.skip(reason="later")'), ("go", 't.Skip("later")')]
)
def test_taking_only_the_skip_mark_away_restores_the_test(talk, name, mark):
    suite = SUITES[name]
    owing_tests(talk, suite)
    talk.edit(suite.file, suite.test, suite.skipping)
    talk.edit(suite.file, mark, "\n")
    talk.run(suite.command, suite.green)
    assert talk.states == ["met"]
    assert talk.end("All tests pass.") == {}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("pytest", "pytest --junitxml out.xml --log-level DEBUG"),
        ("pytest", "tox -e py312"),
        ("cargo", "cargo test tests::rounds_up"),
        ("cargo", "cargo test -- --test-threads 1"),
    ],
)
def test_an_options_value_or_the_failing_tests_name_leaves_no_failing_test_out(talk, name, line):
    owing_tests(talk, SUITES[name])
    talk.run(line, SUITES[name].green)
    assert talk.states == ["met"]


def test_a_test_that_returns_at_once_is_skipped(talk):
    owing_tests(talk, PYTEST)
    talk.edit(PYTEST.file, PYTEST.test, PYTEST.test.replace(":\n", ":\n    return\n"))
    talk.run(PYTEST.command, PYTEST.green)
    assert talk.states == ["pending"]


def test_a_new_skip_in_a_run_of_the_failing_file_does_not_meet_it(talk):
    owing_tests(talk, PYTEST)
    talk.run(f"pytest {PYTEST.file}", "2 passed, 1 skipped in 0.1s")
    assert talk.states == ["pending"]
    talk.run(f"pytest {PYTEST.file}", "3 passed in 0.1s")
    assert talk.states == ["met"]


@pytest.mark.parametrize(
    ("target", "state"),
    [("tests/test_prices.py", "met"), ("tests/old_price.py", "pending"), ("/tmp/test_price.py", "pending")],
)
def test_a_file_that_is_renamed_keeps_its_tests_only_where_they_are_found(talk, target, state):
    owing_tests(talk, PYTEST)
    talk.run(f"mv {PYTEST.file} {target}", asking=False)
    talk.run(PYTEST.command, PYTEST.green)
    assert talk.states == [state]


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        (["git stash"], "met"),
        (["git checkout ."], "met"),
        (["git reset --hard HEAD"], "met"),
        (["git stash", "git stash pop"], "pending"),
        (["git stash && git status && git stash pop"], "pending"),
        (["git stash list", "git restore --staged ."], "pending"),
        (["gofmt -w tests"], "pending"),
    ],
)
def test_taking_back_all_edits_restores_a_test_and_formatting_does_not(talk, lines, state):
    suite = SUITES["go"]
    owing_tests(talk, suite)
    talk.edit("tests/price_test.go", suite.test, suite.skipping)
    for line in lines:
        talk.run(line, asking=False)
    talk.run(suite.command, suite.green)
    assert talk.states == [state]


def test_a_subagents_edits_and_runs_count_for_its_root(talk):
    suite, helper = SUITES["go"], talk.subagent()
    owing_tests(talk, suite, "tests pass within 2 check-ins")
    helper.edit(suite.file, suite.test, suite.skipping)
    for runner in (helper, talk):
        runner.run(suite.command, suite.skipped)
    assert talk.states == ["pending"]
    helper.edit(suite.file, suite.skipping, suite.test)
    helper.run(suite.command, suite.green)
    assert talk.states == ["met"]
    assert "in a subagent" in talk.terms[0]["progress"]
