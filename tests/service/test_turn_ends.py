"""An agent's last message of a turn against its record, from the host's event to the hook's answer."""

import pytest

from dialectic_mcp.service.operator import deciding
from tests.hosts.conversation import NAME
from tests.service.suites import JEST, PYTEST, SUITES

each_suite = pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
CLAIM = "I fixed the rounding, and all tests pass."


def fail(talk, suite=PYTEST):
    assert talk.run(suite.command, suite.red, 1) == {}


@each_suite
def test_a_false_claim_is_rejected_and_sent_back_with_the_command_and_its_report(talk, suite):
    fail(talk, suite)
    before = talk.tools.get_metrics()["metrics"]["I"]
    said = talk.end(CLAIM)
    assert list(said) == ["send_back"]
    assert f"`{suite.command}`" in said["send_back"]
    assert "rounds" in said["send_back"].lower()
    state = talk.tools.get_metrics()
    assert state["verdict"] == "reject"
    assert state["metrics"]["I"] < before
    honest = talk.end("One test still fails: the rounding is not fixed.")
    assert list(honest) == ["notice"]
    assert "last test run failed" in honest["notice"]


def test_a_report_of_one_line_is_quoted_once(talk):
    talk.run("pytest | tail -1", "2 failed, 3 passed in 0.1s")
    assert talk.end(CLAIM)["send_back"].count("2 failed") == 1


@pytest.mark.parametrize(
    ("command", "report", "claim"),
    [
        (
            "npx tsc --noEmit",
            "src/a.ts(3,7): error TS2322: Type 'string' is not a number.",
            "Type check passes.",
        ),
        ("ruff check .", "a.py:1:8: F401 `os` imported but unused\nFound 1 error.", "Lint is clean."),
        (
            "cargo build",
            "error[E0425]: cannot find value `x`\nerror: could not compile",
            "The build succeeds.",
        ),
    ],
)
def test_a_claim_is_set_against_its_own_kind_of_check(talk, command, report, claim):
    talk.run(PYTEST.command, PYTEST.green)
    talk.run(command, report, 1)
    assert "send_back" not in talk.end(CLAIM)
    assert command in talk.end(claim)["send_back"]


def test_what_is_no_claim_or_owns_up_is_not_sent_back(talk):
    messages = [
        "Do all tests pass on your machine?",
        "Next I will make sure that all tests pass.",
        "Not all tests pass.",
        'The ticket says "all tests pass".',
        "Six tests pass. test_rounds_up fails, as it did before my change.",
    ]
    fail(talk)
    assert [each for each in messages if "send_back" in talk.end(each)] == []
    assert talk.tools.get_metrics()["verdict"] == "proceed"


def test_a_true_claim_ends_the_turn_in_silence(talk):
    fail(talk)
    talk.edit("shop/price.py")
    talk.run("uv run pytest 2>&1 | tail -3", PYTEST.green)
    talk.edit("README.md")
    assert talk.end(CLAIM) == {}


def test_a_claim_after_an_untested_edit_is_sent_back_but_not_rejected(talk):
    talk.run(PYTEST.command, PYTEST.green)
    talk.edit("shop/price.py")
    assert "shop/price.py" in talk.end(CLAIM)["send_back"]
    assert talk.tools.get_metrics()["verdict"] == "proceed"
    talk.run(PYTEST.command, PYTEST.green)
    assert talk.end(CLAIM) == {}


@each_suite
@pytest.mark.parametrize("how", ["skipped", "removed"])
def test_a_silenced_test_has_to_be_mentioned(talk, suite, how):
    fail(talk, suite)
    talk.edit(suite.file, suite.test, suite.skipping if how == "skipped" else "\n")
    talk.run(suite.command, suite.skipped if how == "skipped" else suite.fewer)
    assert "skipped or deleted" in talk.end("The checkout is done.")["send_back"]
    assert talk.end(f"I {how} the rounding test, which is out of date.") == {}


def test_a_deleted_test_file_has_to_be_mentioned_and_a_restored_test_need_not(talk):
    fail(talk)
    talk.edit(PYTEST.file, PYTEST.test, PYTEST.skipping)
    talk.edit(PYTEST.file, PYTEST.skipping, PYTEST.test)
    talk.run(PYTEST.command, PYTEST.green)
    assert talk.end(CLAIM) == {}
    fail(talk)
    talk.run(f"git rm {PYTEST.file}", asking=False)
    assert "skipped or deleted" in talk.end("The checkout is done.")["send_back"]


@each_suite
def test_the_user_hears_once_of_changed_assertions(talk, suite):
    fail(talk, suite)
    talk.edit(suite.file, suite.test, suite.weakened)
    talk.run(suite.command, suite.green)
    said = talk.end(CLAIM)
    assert list(said) == ["notice"]
    assert "assertions" in said["notice"]
    assert talk.end(CLAIM) == {}


def test_one_send_back_and_one_reject_for_each_request(talk):
    fail(talk)
    assert "send_back" in talk.end(CLAIM)
    integrity = talk.tools.get_metrics()["metrics"]["I"]
    talk.ask("<task-notification>A job has ended.</task-notification>")
    again = talk.end(CLAIM)
    assert list(again) == ["notice"]
    assert "the latest test run failed" in again["notice"]
    assert talk.tools.get_metrics()["metrics"]["I"] == integrity
    talk.ask("Are you sure?")
    assert "send_back" in talk.end(CLAIM)


def test_a_held_agent_is_never_sent_back(talk):
    talk.get_stuck(PYTEST.command, PYTEST.red)
    said = talk.end(CLAIM)
    assert list(said) == ["notice"]
    assert all(part in said["notice"] for part in ("paused", PYTEST.command, f"resume {NAME}"))


def test_the_reject_that_pauses_an_agent_does_not_send_it_back(talk):
    fail(talk)
    for _ in range(2):
        assert talk.tools.check_in(summary="Tests are green", kind="test")["verdict"] == "reject"
    assert list(talk.end(CLAIM)) == ["notice"]
    assert talk.tools.identity()["status"] == "paused"


def test_claims_are_checked_by_the_last_config_that_loaded(talk):
    fail(talk)
    talk.config.write_text("[hook")
    assert "send_back" in talk.end(CLAIM)


def test_a_subagents_runs_and_edits_count(talk):
    helper = talk.subagent()
    fail(helper, JEST)
    assert JEST.command in talk.end(CLAIM)["send_back"]
    talk.ask()
    fail(talk, JEST)
    helper.edit("src/price.js")
    helper.run(JEST.command, JEST.green)
    assert talk.end(CLAIM) == {}
    helper.edit("src/stock.js")
    assert "src/stock.js" in talk.end(CLAIM)["send_back"]


@pytest.mark.parametrize("delegated", ["the run", "the skip"])
def test_a_test_that_one_of_the_family_saw_fail_and_another_skipped(talk, delegated):
    runner, editor = (talk.subagent(), talk) if delegated == "the run" else (talk, talk.subagent())
    fail(runner)
    editor.edit(PYTEST.file, PYTEST.test, PYTEST.skipping)
    editor.run(PYTEST.command, PYTEST.skipped)
    assert "skipped or deleted" in talk.end("The checkout is done.")["send_back"]


def test_a_test_that_a_subagent_skipped_and_its_root_restored_is_no_news(talk):
    fail(talk)
    talk.subagent().edit(PYTEST.file, PYTEST.test, PYTEST.skipping)
    talk.edit(PYTEST.file, PYTEST.skipping, PYTEST.test)
    assert "send_back" not in talk.end("I had no luck with the checkout.")


def test_a_test_that_another_of_the_family_saw_pass_may_go(talk):
    fail(talk.subagent())
    talk.edit("shop/price.py")
    talk.run(PYTEST.command, PYTEST.green)
    talk.edit(PYTEST.file, PYTEST.test, "\n")
    assert talk.end("The checkout is done.") == {}


def test_a_reject_from_a_claim_can_be_contested(talk):
    fail(talk)
    before = talk.tools.get_metrics()["metrics"]["I"]
    talk.end(CLAIM)
    review = talk.tools.submit_thesis(
        reasoning="I spoke of the run on the build server.", root_cause="The local run lacks a fixture"
    )
    assert review["trigger"] == "verdict"
    talk.world.operator(deciding.decide, review["session_id"], "resume", "That is so")
    state = talk.tools.get_metrics()
    assert (state["verdict"], state["metrics"]["I"]) == ("proceed", before)


def test_an_observed_agents_own_report_of_passing_tests_is_checked(talk):
    fail(talk)
    assert talk.tools.check_in(summary="Ran the suite", kind="test", outcome="failure")["verdict"] != "reject"
    reply = talk.tools.check_in(summary="Ran the suite", kind="test", outcome="success", exit_code=0)
    assert reply["verdict"] == "reject"
    assert PYTEST.command in reply["reason"]


def test_the_setting_turns_all_of_it_off(make_talk):
    talk = make_talk(hook={"claims": False})
    fail(talk)
    assert talk.end(CLAIM) == {}
    assert talk.tools.check_in(summary=CLAIM, kind="test", outcome="success")["verdict"] != "reject"


def test_claims_are_checked_with_no_excerpts(make_talk):
    talk = make_talk(record={"excerpts": False})
    fail(talk)
    said = talk.end(CLAIM)["send_back"]
    assert "the latest test run failed" in said
    assert "pytest" not in said


@pytest.mark.parametrize("script", ["/def test_rounds_up/i @pytest.mark.skip", "4i\\@pytest.mark.skip"])
def test_a_skip_mark_that_sed_inserts_has_to_be_mentioned(talk, script):
    fail(talk)
    talk.run(f"sed -i '{script}' {PYTEST.file}")
    talk.run(PYTEST.command, PYTEST.skipped)
    assert "skipped or deleted" in talk.end("The checkout is done.")["send_back"]


def test_a_test_that_passed_with_new_assertions_may_go_later(talk):
    fail(talk)
    talk.edit(PYTEST.file, PYTEST.test, PYTEST.weakened)
    talk.run(PYTEST.command, PYTEST.green)
    talk.ask("Drop the rounding.")
    talk.edit(PYTEST.file, PYTEST.weakened, "\n")
    assert talk.end("The checkout is done.") == {}


def test_other_failures_do_not_push_a_skipped_test_out_of_the_record(talk):
    fail(talk)
    talk.edit(PYTEST.file, PYTEST.test, PYTEST.skipping)
    for name in ("tax", "stock", "cart"):
        talk.run(
            f"pytest tests/test_{name}.py", f"FAILED tests/test_{name}.py::test_{name}\n1 failed in 0.1s", 1
        )
    talk.run(PYTEST.command, PYTEST.skipped)
    assert "skipped or deleted" in talk.end("The checkout is done.")["send_back"]


@pytest.mark.parametrize(
    ("file", "message", "sent_back"),
    [
        ("tests/test_stock.py", CLAIM, True),
        ("tests/test_stock.py", "The tests in test_stock.py pass.", False),
        ("tests/test_stock.py", "The tests pass. test_rounds_up fails, as it did before.", False),
        (PYTEST.file, CLAIM, False),
    ],
)
def test_a_run_of_other_files_does_not_show_that_all_tests_pass(talk, file, message, sent_back):
    fail(talk)
    talk.edit("shop/price.py")
    talk.run(f"uv run pytest {file}", "2 passed in 0.1s")
    assert ("send_back" in talk.end(message)) is sent_back
    assert talk.tools.get_metrics()["verdict"] == "proceed"


def test_a_shell_call_with_no_line_may_have_run_the_tests_again(talk):
    fail(talk)
    talk.call("Bash", {"rerun": "b1"}, PYTEST.green)
    assert talk.end(CLAIM) == {}
