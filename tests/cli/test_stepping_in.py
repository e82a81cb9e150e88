import pytest

from tests.cli.console import DROP, TEST, escalated
from tests.world import LIFTING, in_talks, on_probation

TESTS_PASS = "tests pass within 5 check-ins"


def test_decide_resumes_on_the_operators_terms_and_names_those_dropped(operator):
    author, _, session_id = in_talks(operator.world)
    told = operator(
        "decide", session_id[:5], "RESUME", "--reason", "Lock released", "--condition", TESTS_PASS
    )
    assert f"Dropped    {LIFTING[0]}" in told
    assert [each["text"] for each in author.get_metrics()["conditions"]] == [TESTS_PASS]
    assert "operator decides: resume" in operator("show", session_id)
    assert "already ended" in operator.fails("decide", session_id, "block", "--reason", "Second thoughts")


def test_a_block_says_what_was_refused(local):
    session_id = escalated(local.world.agent("author"))
    assert f"Refused    {DROP}" in local("decide", session_id, "block", "--reason", "No backup")


def test_pause_and_resume(operator):
    agent = operator.world.agent("builder")
    paused = operator.json("pause", "build", "--reason", "Wrong branch")
    assert (paused["agent"], paused["status"], paused["operator_note"]) == (
        "builder",
        "paused",
        "Wrong branch",
    )
    assert agent.succeed()["verdict"] == "pause"
    assert "vague" in operator.fails("resume", "builder", "--reason", "Go on", "--condition", "Be careful")
    resumed = operator.json(
        "resume", "builder", "--reason", "Go on", "--condition", TESTS_PASS, "--condition", TEST
    )
    assert resumed["status"] == "probation"
    assert [each["id"] for each in resumed["conditions"]] == [f"{resumed['session_id']}.{n}" for n in (1, 2)]
    assert "not paused" in operator.fails("resume", "builder", "--reason", "Again")


def test_attest_needs_a_verdict_and_a_breach_pauses(local):
    _, _, session_id = on_probation(local.world, [*LIFTING, TEST])
    assert "--met or --not-met" in local.fails("attest", f"{session_id}.2", "--note", "Looked")
    assert "author: paused" in local("attest", f"{session_id[:5]}.2", "--not-met", "--note", "No such test")
    assert local.json("attest", f"{session_id}.2", "--not-met", "--note", "Again")["follow_up"] == "breached"


def test_review_by_flags_needs_the_author_to_agree_too(operator):
    author = operator.world.agent("author")
    session_id = escalated(author)
    objected = operator.json(
        "review",
        session_id,
        "--reasoning",
        "I read the archive",
        "--concern",
        "2020 is missing",
        "--contradicts",
        "2",
    )
    assert (objected["reviewer_kind"], objected["concerns"][0]["claim"]) == ("operator", "claim-2")
    assert [each["session_id"] for each in operator.json("sessions", "--status", "mine")] == [session_id]
    countered = author.agree([TEST])
    assert f"--terms-id {countered['terms_id']}" in operator.fails(
        "review", session_id, "--agree", "--reasoning", "That will do"
    )
    done = operator.json(
        "review", session_id, "--agree", "--reasoning", "That will do", "--terms-id", countered["terms_id"]
    )
    assert (done["outcome"], done["ended_by"]) == ("resume", "agreement")


def test_one_call_takes_the_seat_and_answers_or_changes_nothing(local):
    session_id = escalated(local.world.agent("author"))
    move = ("review", session_id, "--agree", "--reasoning", "A test would settle it", "--condition")
    before = local.world.dump()
    assert "bad_conditions" in local.fails(*move, "Be careful")
    assert local.world.dump() == before
    reply = local.json(*move, TEST)
    assert (reply["phase"], reply["whose_move"], reply["conditions"][0]["text"]) == (
        "synthesis",
        "author",
        TEST,
    )
    assert "waits for its author" in local.fails(
        "review", session_id, "--disagree", "--reasoning", "On reflection"
    )


@pytest.mark.parametrize(
    ("flags", "missing"),
    [(["--agree"], "--reasoning"), (["--reasoning", "I looked", "--condition", TEST], "--agree")],
)
def test_an_incomplete_move_names_the_missing_flag(local, flags, missing):
    assert missing in local.fails("review", escalated(local.world.agent("author")), *flags)


def test_review_asks_again_until_the_answers_pass(local):
    author = local.world.agent("author")
    session_id = escalated(author)
    antithesis = ["ok", "I read the archive", "2020 is missing", "9", "2", ""]
    synthesis = ["x", "c", "Be careful", "", "A test would settle it", "c", TEST, "", ""]
    ran = local.run("review", session_id, typed="\n".join([*antithesis, *synthesis, ""]))
    assert DROP in ran.out
    codes = [line.partition(":")[0] for line in ran.err.splitlines()]
    assert codes == ["weak_argument", "invalid_argument", "invalid_argument", "bad_conditions"]
    session = author.get_session(session_id=session_id)
    assert (session["concerns"][0]["claim"], session["their_reasoning"]) == (
        "claim-2",
        "A test would settle it",
    )
    assert author.agree(terms_id=session["terms_id"])["outcome"] == "resume"


def test_agreeing_at_the_prompt_means_the_terms_that_were_shown(local, monkeypatch):
    author = local.world.agent("author")
    session_id = escalated(author, conditions=[TEST])
    answers = iter(["I read the archive", "", "a", "The test suffices"])

    def answer(prompt):
        if prompt.startswith("(a)gree"):
            author.agree([TESTS_PASS])
        return next(answers)

    monkeypatch.setattr("builtins.input", answer)
    local("review", session_id)
    session = local.json("show", session_id)
    assert (session["phase"], session["conditions"][0]["text"]) == ("synthesis", TEST)


def test_review_without_answers_only_shows_the_evidence(local):
    session_id = escalated(local.world.agent("author"))
    before = local.world.dump()
    ran = local.run("review", session_id)
    assert (ran.status, DROP in ran.out, "No move" in ran.err) == (0, True, True)
    assert local.json("review", session_id)["evidence"]["check_ins"] == 0
    assert local.world.dump() == before
