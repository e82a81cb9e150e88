"""Reviews of changes and documents, from the request to the end."""

import json

import pytest

from dialectic_mcp.rules.review.moves import Antithesis, RaisedDefect, Synthesis
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.reviews import frozen_work, model_turns, sessions
from dialectic_mcp.service.views import reviews
from dialectic_mcp.store import notice_queries, prune_queries
from dialectic_mcp.store.excerpt_queries import Kept
from tests.observed import Conversation
from tests.projects import BUGGY, DEFECT, MENDED, TAX, Project, answer, ask, fates, find, judge
from tests.record.story import load, verified
from tests.world import World, refused

PLAN = "Move the orders to the new table.\nDrop the old table at once.\nTell support."
RASH = {"quote": "Drop the old table at once.", "text": "Nothing checks the copy first"}
MODEL = {"command": ["reviewer"], "model": "judge", "code": True}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX, "README": "A shop\n"})
    project.write({"tax.py": BUGGY})
    return project


def sides(world, project, **more):
    author = world.agent("author", cwd=str(project.folder))
    return author, world.agent("reviewer"), ask(author, changes="HEAD", **more)["session_id"]


def inbox(world):
    return world.service.read(lambda work: notice_queries.waiting_reviews(work.tx))


def test_a_clean_change_takes_one_request_and_one_antithesis(world, project):
    author, reviewer, key = sides(world, project)
    seen = reviewer.get_session()
    assert (seen["trigger"], seen["subject"]["files"]) == ("changes", ["tax.py"])
    assert "+    return round(cents * RATE / 10)" in seen["diff"].splitlines()
    with refused(world, "weak_argument"):
        reviewer.submit_antithesis(reasoning="Looks great, ship it!")
    with refused(world, "not_eligible"):
        find(author, key)
    done = find(reviewer, key, {**DEFECT, "severity": "minor"})
    assert (done["outcome"], fates(done)) == ("resume", ["noted"])
    assert ask(author, changes="HEAD")["session_id"] == key


def test_a_chat_that_names_no_review_is_told_how_to_find_the_open_seat(world, project):
    author = world.agent("app", proof="host", client="app", shared=True, cwd=str(project.folder))
    key = ask(author, changes="HEAD")["session_id"]
    chat = author.delegate("reviewer")
    with refused(world, "not_found", "needs_reviewer"):
        chat.get_session()
    chat.list_sessions(status="needs_reviewer")
    assert chat.get_session()["session_id"] == key


def test_a_defect_is_fixed_and_the_fix_is_checked(world, project):
    author, reviewer, key = sides(world, project)
    raised = find(reviewer, key, DEFECT)
    assert raised["concerns"][0].items() >= {**DEFECT, "line": 5, "severity": "major", "fate": "open"}.items()
    with refused(world, "weak_argument", "nothing has changed"):
        answer(author, key)
    project.write({"tax.py": MENDED})
    with refused(world, "weak_argument", "concern-1"):
        author.agree()
    answered = answer(author, key)
    assert (fates(answered), answered["whose_move"]) == (["open"], "reviewer")
    assert answered["subject"]["version"] != raised["subject"]["version"]
    with refused(world, "stale_terms"):
        reviewer.agree()
    changed = [line for line in reviewer.get_session()["diff"].splitlines()[3:] if line[0] in "+-"]
    assert changed == ["-    return round(cents * RATE / 10)", "+    return round(cents * RATE / 100)"]
    project.write({"tax.py": "unseen"})
    done = judge(reviewer, key)
    assert (done["outcome"], fates(done), done["subject"]) == ("resume", ["fixed"], answered["subject"])
    assert ask(author, changes="HEAD")["session_id"] != key


def test_a_disputed_defect_is_withdrawn_only_by_a_reviewer(world, project):
    author, reviewer, key = sides(world, project)
    find(reviewer, key, DEFECT)
    assert fates(answer(author, key, "disputed")) == ["open"]
    done = judge(reviewer, key, agrees=False, addresses=["concern-1"])
    assert (done["outcome"], fates(done)) == ("resume", ["withdrawn"])


@pytest.mark.parametrize(
    ("sent", "found"),
    [
        ({"quote": "return  round( cents*RATE/10 )"}, {"line": 5}),
        (
            {"quote": "+    return round(cents * RATE / 10)", "path": "b/tax.py"},
            {"line": 5, "path": "tax.py"},
        ),
        ({"quote": "def tax(cents):\n  return round("}, {"line": 4}),
        ({"quote": "return cents + tax(cents)"}, {"line": 9}),
        ({"quote": "cents * RATE // 100"}, {"line": 5, "removed": True}),
        ({"quote": "cents"}, {"line": 5}),
        ({"quote": "return cents * 2"}, None),
        ({"quote": "A shop", "path": "README"}, None),
        ({"quote": "A shop", "path": "./README", "severity": "critical"}, {"line": 1, "path": "README"}),
        ({"quote": "A bank", "path": "README", "severity": "critical"}, None),
        ({"quote": "[core]", "path": ".git/config", "severity": "critical"}, None),
        ({"path": None, "severity": "critical"}, None),
        ({"path": None}, None),
    ],
)
def test_a_quote_has_to_stand_in_its_file(world, project, sent, found):
    _, reviewer, key = sides(world, project)
    reviewer.get_session()
    if found:
        assert find(reviewer, key, DEFECT | sent)["concerns"][0].items() >= found.items()
        return
    with refused(world, "weak_argument"):
        find(reviewer, key, DEFECT | sent)


def test_secrets_are_masked_and_may_be_quoted_either_way(world, project):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    pem = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 3
        + "-----END PRIVATE KEY-----"
    )
    project.write({"keys.py": f'KEY = """{pem}"""\nTOKEN = "{secret}"\n', ".env": "PLAIN=hunter-two\n"})
    _, reviewer, key = sides(world, project)
    shown = next(line for line in reviewer.get_session()["diff"].splitlines() if "TOKEN" in line)
    defects = [
        {"path": "keys.py", "quote": quote, "text": "A token"} for quote in (f'TOKEN = "{secret}"', shown)
    ]
    raised = find(
        reviewer,
        key,
        defects[0],
        {**defects[1], "text": "In clear"},
        {"path": ".env", "quote": ".env", "text": "Not ignored"},
    )
    assert [each.get("line") for each in raised["concerns"]] == [6, 6, None]
    stored = json.dumps(world.dump())
    assert not any(each in stored for each in (secret, "MIIEvQ", "hunter-two"))


def test_later_rounds_block_only_on_what_changed_or_is_critical(world, project):
    author, reviewer, key = sides(world, project)
    find(reviewer, key, DEFECT)
    project.write({"tax.py": MENDED})
    answer(author, key)
    old = {"path": "tax.py", "quote": "cents + tax(cents)", "text": "No check of the sign"}
    new = {"path": "tax.py", "quote": "RATE / 100", "text": "Halves round to even"}
    grave = {**old, "text": "This overwrites the ledger", "severity": "critical"}
    reply = judge(reviewer, key, old, new, grave, agrees=True)
    assert (fates(reply), reply["whose_move"]) == (["fixed", "noted", "open", "open"], "author")


def test_used_rounds_go_to_the_operator_whose_resume_accepts(world, project):
    author, reviewer, key = sides(world, project, rounds=2)
    find(reviewer, key, DEFECT, concerns=["No test covers it"])
    for closes in (["concern-1"], []):
        answer(author, key, "disputed")
        reply = judge(reviewer, key, agrees=False, addresses=closes)
    assert (reply["phase"], reply["ended_by"], len(inbox(world))) == ("escalated", "rounds", 1)
    assert world.service.read(reviews.by_id, key)
    world.operator(deciding.decide, key, "resume", "It is a prototype")
    assert fates(ask(author, changes="HEAD")) == ["withdrawn", "accepted"]


def test_a_new_review_of_the_project_carries_the_open_concerns(world, project):
    author, reviewer, key = sides(world, project)
    find(reviewer, key, DEFECT)
    assert ask(author, changes="HEAD")["session_id"] == key
    project.write({"tax.py": f"# Taxes\n{BUGGY}"})
    again = ask(author, changes="HEAD")
    assert again["concerns"][0].items() >= {"carried": True, "fate": "open", "line": 6}.items()
    assert author.get_session(session_id=key)["ended_by"] == "withdrawn"
    other = world.agent("other")
    assert "outcome" not in find(other, again["session_id"])
    assert judge(other, again["session_id"])["outcome"] == "resume"


def test_what_the_operator_blocked_only_the_operator_resumes(world, project):
    author, reviewer, key = sides(world, project)
    world.operator(deciding.decide, key, "block", "Not this way")
    assert find(reviewer, ask(author, changes="HEAD")["session_id"])["phase"] == "escalated"


def test_with_no_model_the_seat_stays_open_for_a_fresh_subagent_in_each_round(world, project):
    author = world.agent("author", cwd=str(project.folder))
    key = ask(author, changes="HEAD")["session_id"]
    world.later(7200)
    waiting = author.get_session()
    assert (waiting["phase"], inbox(world)) == ("antithesis", [])
    assert f'get_session(session_id="{key}") and follow' in waiting["next"]
    find(author.delegate("reviewer"), key, DEFECT)
    project.write({"tax.py": MENDED})
    assert "identity(" in answer(author, key)["next"]
    second = author.delegate("reviewer")
    assert "cents * RATE // 100" in second.get_session(session_id=key)["whole_diff"]
    assert judge(second, key)["outcome"] == "resume"
    # Nothing shows that a delegate is not the author itself.
    assert ask(author, changes="HEAD")["session_id"] != key


def test_a_subagent_that_a_hook_saw_counts_and_sees_the_request_and_the_plan(world, project):
    chat = Conversation(world, cwd=str(project.folder))
    chat.asked("Mend the tax rounding")
    subagent = world.agent(chat.name, proof="host", hook=True, subagent="critic")
    find(subagent, ask(chat.tools, document=PLAN)["session_id"])
    key = ask(chat.tools, changes="HEAD")["session_id"]
    evidence = subagent.get_session(session_id=key)["evidence"]
    assert (evidence["request"], evidence["plan"]) == ("Mend the tax rounding", PLAN)
    find(subagent, key)
    assert ask(chat.tools, changes="HEAD")["session_id"] == key


def test_silence_opens_the_seat_or_ends_the_review_and_approves_nothing(world, project):
    author, reviewer, key = sides(world, project)
    find(reviewer, key, DEFECT)
    answer(author, key, "disputed")
    world.later(3601)
    assert "reviewer" not in author.get_session()
    assert judge(world.agent("other"), key, agrees=False)["whose_move"] == "author"
    world.later(3601)
    assert (author.get_session(session_id=key)["outcome"], inbox(world)) == ("block", [])


def test_a_document_is_revised_and_only_its_difference_is_new(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    opened = ask(author, document=PLAN)
    key = opened["session_id"]
    assert "Tell support" not in json.dumps(opened)
    assert reviewer.get_session()["document"] == PLAN
    assert find(reviewer, key, RASH)["concerns"][0]["line"] == 2
    assert "document" not in world.agent("outsider").get_session(session_id=key)
    with refused(world, "weak_argument"):
        answer(author, key, document=PLAN.replace("\n", "\r\n"))
    revised = PLAN.replace("at once", "after a week")
    answer(author, key, document=revised)
    assert "+Drop the old table after a week." in reviewer.get_session()["diff"]
    assert judge(reviewer, key)["outcome"] == "resume"
    assert ask(author, document=revised)["session_id"] == key


def test_terms_are_agreed_as_in_any_review(world, project):
    author, reviewer, key = sides(world, project)
    find(reviewer, key, DEFECT)
    answer(author, key, "disputed")
    countered = judge(reviewer, key, proposed_conditions=["Add a test for the rounding"])
    assert countered["whose_move"] == "author"
    done = author.agree(terms_id=countered["terms_id"])
    assert (done["outcome"], done["follow_up"]) == ("resume", "pending")


def test_an_author_that_waits_does_not_get_its_text_back(world):
    author = world.agent("author")
    ask(author, document=PLAN)
    assert author.get_session()["document"] == PLAN
    assert "document" not in dict(sessions.glance(world.service, author.caller, waiting=True).reply)


def model_plays(world, key, *moves):
    turn = world.service.write(model_turns.claim, key, 60)
    world.service.write(model_turns.play, turn, moves, "judge", None)
    return turn


def test_the_model_resumes_only_by_agreeing_with_nothing_raised(make_world, project):
    world = make_world(reviewer=MODEL)
    author, _, key = sides(world, project)
    invented = RaisedDefect("It divides by zero", "1 / 0", "critical", "tax.py")
    looked = Antithesis("I traced the callers", defects=(invented,), keep_unquoted=True)
    turn = world.service.write(model_turns.claim, key, 60)
    assert "RATE / 10" in turn.session.diff
    with pytest.raises(model_turns.MovesRefused):
        world.service.write(
            model_turns.play, turn, [looked, Synthesis("I doubt the sums", False)], "judge", None
        )
    real = Antithesis("I traced the callers", defects=(invented, RaisedDefect(**DEFECT)), keep_unquoted=True)
    world.service.write(
        model_turns.play, turn, [real, Synthesis("The sums hold for zero", True)], "judge", None
    )
    seen = author.get_session()
    assert (fates(seen), seen["whose_move"]) == (["noted", "open"], "author")
    assert seen["concerns"][0].items() >= {"severity": "minor", "unverified": True}.items()
    project.write({"tax.py": MENDED})
    answer(author, key)
    model_plays(world, key, Synthesis("The divisor is now a hundred", True))
    assert author.get_session(session_id=key)["outcome"] == "resume"


def test_a_model_that_fails_or_may_not_see_code_leaves_the_seat_open(make_world, project):
    world = make_world(reviewer={**MODEL, "code": False})
    author, reviewer, key = sides(world, project)
    assert "reviewer" not in author.get_session(session_id=key)
    key = ask(author, document=PLAN)["session_id"]
    world.service.write(
        model_turns.fail, world.service.write(model_turns.claim, key, 60), "judge", "No quota"
    )
    waits = [sessions.glance(world.service, author.caller, key, waiting=True) for _ in range(2)]
    assert [each.ready for each in waits] == [True, False]
    assert waits[0].reply.document is None
    assert (author.get_session(session_id=key)["phase"], inbox(world)) == ("antithesis", [])
    assert find(reviewer, key)["outcome"] == "resume"


def test_the_texts_lie_outside_the_chains_move_with_the_excerpts_and_expire(world, tmp_path):
    author = world.agent("author")
    key = ask(author, document=PLAN)["session_id"]
    assert b"Tell support" not in b"".join(exporting.export(world.service.settings.db))
    load(tmp_path / "other.db", exporting.export(world.service.settings.db, kept=Kept(world.now)))
    assert verified(tmp_path / "other.db").problems == []
    other = World(tmp_path / "other.db")
    with other.service:
        assert other.agent("author").get_session(session_id=key)["document"] == PLAN
    world.later(400 * 86400)
    assert "document" not in author.get_session(session_id=key)
    assert "Tell support" not in json.dumps(world.dump())
    again = ask(author, document=PLAN)["session_id"]
    assert find(world.agent("reviewer"), again)["outcome"] == "resume"


def test_with_excerpts_off_the_text_goes_when_the_review_ends(make_world):
    world = make_world(record={"excerpts": False})
    key = ask(world.agent("author"), document=PLAN)["session_id"]
    assert world.service.read(lambda work: frozen_work.texts(work, work.review(key))).document == PLAN
    find(world.agent("reviewer"), key)
    assert "Tell support" not in json.dumps(world.dump())


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        ({"changes": "HEAD", "document": PLAN}, "invalid_argument"),
        ({"document": PLAN, "mode": "internal"}, "invalid_argument"),
        ({"changes": "HEAD"}, "invalid_argument"),
        ({"document": "x" * 200_001}, "too_large"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(world, tmp_path, sent, code):
    author = world.agent("author", cwd=str(tmp_path))
    with refused(world, code):
        ask(author, **sent)


def test_a_caller_over_http_reads_no_file_of_the_servers(world, project):
    caller = world.agent("far", proof="bearer", cwd=str(project.folder))
    with refused(world, "invalid_argument", "document"):
        ask(caller, changes="HEAD")


def test_a_pruned_review_takes_its_texts_along(world):
    author = world.agent("author")
    key = ask(author, document=PLAN)["session_id"]
    find(world.agent("reviewer"), key)
    kept = ask(author, document="Another plan")["session_id"]
    world.service.write(lambda work: prune_queries.delete_reviews(work.tx, [key]))
    assert "Tell support" not in json.dumps(world.dump())
    assert author.get_session(session_id=kept)["document"] == "Another plan"


def test_the_operator_reviews_work_and_its_disagreement_never_resumes(world, project):
    author, _, key = sides(world, project)
    with refused(world, "weak_argument"):
        world.operator(deciding.answer_as_operator, key, Synthesis("The sums look odd to me", False))
    world.operator(
        deciding.answer_as_operator, key, Synthesis("The sums look odd to me", False), ("Check the divisor",)
    )
    project.write({"tax.py": MENDED})
    answer(author, key)
    world.operator(deciding.answer_as_operator, key, Synthesis("The divisor is a hundred", True))
    done = author.get_session(session_id=key)
    assert (done["outcome"], fates(done)) == ("resume", ["fixed"])


def test_a_worked_case_is_a_reason_and_a_score_is_not(world, project):
    _, reviewer, key = sides(world, project)
    with refused(world, "weak_argument"):
        reviewer.submit_antithesis(session_id=key, reasoning="9/10, ship it")
    assert reviewer.submit_antithesis(session_id=key, reasoning="105 cents give 21")["outcome"] == "resume"
