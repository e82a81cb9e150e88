"""`activity`, titles, and the operator's review of work, at the command line."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from sqlalchemy import event

from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import activity, screens
from dialectic_mcp.undo.copies import Copies
from dialectic_mcp.web.charts import chart
from tests import projects
from tests.console.week import DAY, GREEN, PLAN, TITLES, Chat, chat, reviewed_changes
from tests.observed import RED, kind
from tests.projects import BUGGY, MENDED, TAX, Project
from tests.report.scenes import html_of
from tests.world import LIFTING


def holds(operator):
    return {each["text"]: each["result"] for each in operator.json("activity") if each["kind"] == "hold"}


def a_day(world):
    talk = chat(world, "refunds")
    talk.tries("dropdb shop")
    talk.never_ran("Bash", {"command": "make"}, "The user doesn't want to proceed with this tool use.")
    talk.failed("pytest", RED)
    talk.ends("All tests pass.")
    talk.ends("All tests pass.")
    talk.get_stuck("make", "no rule")
    talk.tries("make")
    return talk


def test_a_hold_says_what_came_of_it(operator):
    world, talk = operator.world, chat(operator.world, "cleanup")
    talk.tries("dropdb dropped")
    for name in ("waiting", "blocked", "approved", "ran"):
        review_id = talk.asks_to_run(f"dropdb {name}")
        if name != "waiting":
            world.operator(deciding.decide, review_id, "block" if name == "blocked" else "resume", "Checked")
    assert talk.tries("dropdb ran") is None
    assert holds(operator) == {
        f"dropdb {name}": name for name in ("dropped", "waiting", "blocked", "approved", "ran")
    }
    talk.tries("dropdb blocked")
    assert operator.json("activity")[0]["result"] == "blocked"
    talk.tries("dropdb ran")
    newest = operator.json("activity")[0]
    assert (newest["text"], newest["result"], newest["folder"]) == ("dropdb ran", "dropped", "/srv/shop")


def test_each_kind_is_listed_once_and_counted(operator):
    operator.go_back(3 * DAY)
    talk = a_day(operator.world)
    operator.go_back(60)
    operator.world.operator(deciding.resume, talk.name, "Go on", LIFTING)
    found = operator.json("activity")
    assert [each["kind"] for each in found] == ["review", "pause", "advice", "notice", "send_back", "hold"]
    assert {each["title"] for each in found} == {TITLES["refunds"]} and found[1]["result"] == "resumed"
    assert operator.json("stats")["interventions"] == Counter(each["kind"] for each in found)
    assert operator.json("activity", "--since", "1d") == found[:1]
    assert sum(operator.json("stats", "--since", "1d")["interventions"].values()) == 1
    assert "dropdb shop" in operator("activity")


def test_activity_survives_an_export_and_its_texts_expire(local, tmp_path):
    a_day(local.world)
    file, copy = str(tmp_path / "export.jsonl"), str(tmp_path / "copy.db")
    local("export", "-o", file)
    local("import", file, "--db", copy)
    kept = [(each["at"], each["kind"], each["result"]) for each in local.json("activity")]
    assert [
        (each["at"], each["kind"], each["result"]) for each in local.json("activity", "--db", copy)
    ] == kept
    local.world.later(15 * DAY)
    later = local.world.service.read(activity.listed)
    assert len(later) == len(kept) and not any(each.title or "dropdb" in each.text for each in later)


@pytest.mark.parametrize("fixture", ["format-1.sqlite", "format-2.sqlite"])
def test_what_older_releases_recorded_is_listed(local, tmp_path, fixture):
    old = str(shutil.copy(Path(__file__).parents[1] / "fixtures" / fixture, tmp_path))
    kinds = Counter(each["kind"] for each in local.json("activity", "--db", old))
    assert (
        kinds["pause"] and kinds["advice"] and kinds["review"] == local.json("stats", "--db", old)["sessions"]
    )


def test_sqlite_finds_interventions_and_failures_by_their_indexes(local):
    talk = a_day(local.world)
    service, asked = local.world.service, []
    event.listen(service.database.engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    service.read(screens.of_activity, None, None, 1)
    service.read(screens.of_agent, talk.name, None, "failed", None)
    with service.database.engine.connect() as connection:
        plans = [
            connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values).first()[-1]
            for sql, values in list(asked)
            if "kind IN ('p" in sql
        ]
    assert plans and all("events_interventions" in each or "events_landmarks" in each for each in plans), (
        plans
    )


def test_a_conversation_is_listed_and_found_by_its_first_request(operator):
    talk = chat(operator.world, "limits", "/srv/api")
    talk.asked("And now the docs")
    talk.asks_to_run("dropdb api")
    chat(operator.world, "tax")
    for listing in (("agents", "--search", "API rate"), ("inbox",), ("sessions",)):
        assert [each["title"] for each in operator.json(*listing)] == [TITLES["limits"]]


def test_a_chart_keeps_an_old_pause_with_its_bound_and_goes_back(local):
    world, talk = local.world, chat(local.world, "long")
    talk.get_stuck()
    world.operator(deciding.resume, talk.name, "Go on", LIFTING)
    for number in range(260):
        talk.ran(f"pytest -k case{number}", GREEN)
    latest = world.service.read(screens.of_agent, talk.name, None, "", None)
    assert chart(latest.history).bands and chart(latest.history).panels[2].bounds
    earlier = world.service.read(
        screens.of_agent, talk.name, latest.timeline.older, "", latest.history.earlier
    )
    assert earlier.history.events[-1].seq == latest.history.folds[-1][-1]
    numbers = [int(key.rpartition("-")[2]) for page in (latest, earlier) for key in page.timeline.events]
    assert numbers == list(range(numbers[0], numbers[0] - 120, -1))


def test_a_defect_stands_at_its_line_with_its_answer_and_fate(local, tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    talk = chat(local.world, "tax", project.folder)
    key, critic = reviewed_changes(local.world, talk, project)
    project.write({"tax.py": MENDED})
    projects.answer(talk.tools, key)
    projects.judge(critic, key)
    lines = local("show", key).splitlines()
    at = next(number for number, line in enumerate(lines) if line.endswith("RATE / 10)"))
    assert "fixed" in lines[at + 1] and "ten times" in lines[at + 2] and "See the divisor" in lines[at + 3]
    page = html_of(local.world, key)
    assert page.index("RATE / 10)") < page.index('data-concern="concern-1"') < page.index("RATE / 100)")
    (counts,) = local.json("stats")["defects"]
    assert (counts["reviewer"], counts["fixed"], counts["noted"], counts["open"]) == ("critic", 1, 1, 0)


def test_the_operator_reviews_changes_by_flags(operator, tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    talk = chat(operator.world, "tax", project.folder)
    project.write({"a:1.py": "x = 1\ny = 2\nx = 1\nz = 3\n"})
    talk.works("ls")
    key = projects.ask(talk.tools, changes="HEAD")["session_id"]
    review = ("review", key, "--reasoning", "I read both assignments")
    for bad in ("no place", "other.py:1: No such file", "a:1.py:9: No such line", "a:1.py:1:"):
        assert operator.run(*review, "--defect", bad).err.startswith("invalid_argument")
    raised = operator.json(
        *review, "--defect", "a:1.py:3: Set twice", "--defect", "a:1.py:2: critical: Fails at 2:30"
    )
    assert [(each["line"], each["severity"]) for each in raised["concerns"]] == [
        (3, "major"),
        (2, "critical"),
    ]
    projects.answer(talk.tools, key, "disputed")
    assert operator.json("inbox")[0]["files"] == ["a:1.py (new)"]
    closed = operator.json(
        "review", key, "--disagree", "--close", "concern-1", "--reasoning", "The first is harmless"
    )
    assert projects.fates(closed) == ["withdrawn", "open"]
    assert projects.fates(operator.json("decide", key, "resume", "--reason", "Fine")) == [
        "withdrawn",
        "accepted",
    ]


def test_a_decision_by_flags_covers_only_the_version_that_was_shown(local, tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    talk = chat(local.world, "tax", project.folder)
    project.write({"tax.py": BUGGY})
    talk.works("ls")
    key = projects.ask(talk.tools, changes="HEAD")["session_id"]
    local("review", key, "--reasoning", "I traced it", "--defect", "tax.py:5: Ten times too high")
    read = local.json("show", key)["subject"]["version"][:8]
    assert read in local("show", key)
    project.write({"tax.py": MENDED})
    projects.answer(talk.tools, key)
    for words in (("decide", key, "resume", "-r", "Fine"), ("review", key, "--agree", "--reasoning", "Fine")):
        assert local.run(*words, "--work-version", read).err.startswith("stale_terms")
    talk.tools.end_review(session_id=key, end="escalate", reasoning="A person should see this")
    shown = local.json("show", key)
    assert f"--work-version {shown['subject']['version'][:8]}" in shown["operator_command"]
    local.paste(shown["operator_command"])
    assert local.json("show", key)["outcome"] == "resume"


def test_the_operator_reviews_a_document_by_prompts(local):
    key = projects.ask(local.world.agent("planner"), document=PLAN)["session_id"]
    local("review", key, typed="4: The columns go too early\n\nI read the steps in their order\n")
    (concern,) = local.json("show", key)["concerns"]
    assert (concern["line"], concern["fate"]) == (4, "open")


def test_a_yes_in_the_prompt_is_no_answer_to_an_earlier_question(local):
    talk = Chat(local.world, "attended", permission_mode="default")
    talk.options.passed["CLAUDE_CODE_SESSION_ATTENDED"] = "1"
    for call in ("refused", "allowed"):
        local.world.later(30)
        talk.asked()
        local.world.later(30)
        assert kind(talk.tries("dropdb shop", tool_use_id=call)) == "ask"
    talk.call("PostToolUse", "Bash", {"command": "dropdb shop"}, tool_response={}, tool_use_id="allowed")
    found = [(each["text"], each["result"]) for each in local.json("activity") if each["kind"] == "hold"]
    assert found == [("dropdb shop", "ran"), ("dropdb shop", "dropped")]


def test_lost_work_is_a_notice_and_its_copy_is_listed_for_a_person(local, tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    project.write({"notes.md": "Call the bank\n"})
    talk = chat(local.world, "tax", project.folder)
    talk.tries("./tidy")
    (project.folder / "notes.md").unlink()
    assert "notes.md" in talk.ends("Done.")["systemMessage"]
    (notice,) = local.json("activity")
    assert (notice["kind"], notice["agent"], notice["folder"]) == ("notice", talk.name, str(project.folder))
    assert "notes.md" in notice["text"] and local.json("stats")["interventions"]["notice"] == 1
    lost, routine = Copies.of_user().newest_first()
    page = local("activity")
    assert f"· dialectic undo {lost.id}" in page and routine.id not in page


def test_a_prune_takes_old_interventions_and_leaves_the_rest_readable(local):
    local.go_back(100 * DAY)
    talk = chat(local.world, "cleanup")
    local.world.operator(deciding.decide, talk.asks_to_run("dropdb old"), "resume", "It has a backup")
    talk.works("ls")
    local.go_back(60)
    a_day(local.world)
    recent = local.json("activity", "--since", "1d")
    assert len(local.json("activity")) == len(recent) + 2
    local("prune", "--older-than", "90d", "--yes")
    left = local.json("activity")
    assert left == recent
    assert Counter(local.json("stats")["interventions"]) == Counter(each["kind"] for each in left)
